// Predictive selection, as auctions: of steps of detail or, if nothing fits, of being drawn at
// all; and then of the transitions in progress.

const MAX_RESERVE = 0.25;
const RESERVE_RATE = 0.15;
const MIN_GEOMETRY = 0.1;

fn geometry_cost(workload: Workload) -> f32 {
    return request.per_instance * workload.instances + workload.triangles;
}

fn share_showing(areas: Workload) -> f32 {
    let layers = areas.pixels / (request.lenses[0].size_px.x * request.lenses[0].size_px.y);
    return select(1.0 - layers / 2.0, (1.0 - exp(-layers)) / layers, layers > 1e-2);
}

fn cost_of(areas: Workload) -> f32 {
    let shading = request.per_pixel * areas.pixels - dot(request.saved_per_pixel, areas.spared);
    return geometry_cost(areas) + request.constant + shading * share_showing(areas);
}

fn weight_of(s: Sighting) -> f32 {
    let corner_px = length(request.lenses[LOD_LENS].size_px) / 2.0;
    let now = project(LOD_LENS, s.instance.center, s.radius);
    let moved_px = min(distance(now, project(LAST_LOD_LENS, s.instance.center, s.radius)), corner_px);
    let off_center = saturate((length(now) - s.size_px / 2.0) / corner_px);
    let attention = (1.0 - request.focus * off_center) / (1.0 + request.motion_per_px * moved_px);
    return objects[s.instance.object].importance * attention * min(s.size_px, 2.0 * corner_px) * s.px_per_unit;
}

fn shading_is_priced() -> bool {
    return any(request.saved_per_pixel != vec2f(0.0));
}

fn shading_values(s: Sighting, weight: f32) -> vec2f {
    let errors = 2.0 * objects[s.instance.object].radius / request.shading_px;
    let costs = max(ledger.market.shading_cost * s.covered_px, vec2f(1e-6));
    let values = min(weight * errors * sqrt(s.size_px / request.shading_px) / costs, vec2f(3e38));
    return vec2f(min(values.x, values.y), values.y);
}

fn presence_lot(s: Sighting, state: State) -> Lot {
    let cost = geometry_cost(workload(s, state.plan.level, 0.0));
    let bonus = select(1.0, request.loyalty, state.seen && state.choice.shown);
    return Lot(weight_of(s) * objects[s.instance.object].radius * bonus / cost, cost);
}

// It costs nothing unless ending it would save something.
fn transition_lot(s: Sighting, state: State) -> Lot {
    if is_settled(state) {
        return Lot(0.0, 0.0);
    }
    let goal = settled(state, state.choice);
    let cost = geometry_cost(workload_in(s, state, s.views, 0.0)) - geometry_cost(workload_in(s, goal, s.views, 0.0));
    let error = levels[s.first_level + u32(ceil(max(state.position, goal.position)))].error;
    let jump = error * abs(goal.position - state.position) + objects[s.instance.object].radius * abs(goal.presence - state.presence);
    return Lot(weight_of(s) * jump / max(cost, 1.0), max(cost, 0.0));
}

// Walks up the hull from the planned level, bidding on each step or else buying it. Returns the
// level that it reached.
fn climb(s: Sighting, state: State, weight: f32, cap: f32, buying: bool) -> u32 {
    var level = state.plan.level;
    var value = 3e38;
    loop {
        let finer = levels[s.first_level + level].finer;
        let cost = max(f32(triangles_of(s, finer)) - f32(triangles_of(s, level)), 1.0);
        let removed = levels[s.first_level + level].error - levels[s.first_level + finer].error;
        let bonus = select(1.0, request.loyalty, state.seen && finer >= state.choice.level);
        value = min(value, weight * removed * bonus / cost);
        if finer == level || cost > cap {
            break;
        } else if !buying {
            bid_on(Lot(value, cost));
        } else if !wins(Lot(value, cost)) {
            break;
        }
        level = finer;
    }
    return level;
}

@compute @workgroup_size(THREADS)
fn weigh(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    var cheapest: Workload;
    for (var walk = start_walk(id, groups); walk_on(&walk); ) {
        let s = survey(walk.slot);
        var state = load(walk.slot);
        state.plan = Choice(objects[s.instance.object].cheapest, s.views != 0u && s.size_px >= request.cull_px * leeway(state));
        store(walk.slot, state);
        if state.plan.shown {
            cheapest = plus(cheapest, workload(s, state.plan.level, shading_of(s, false)));
        }
    }
    add_to_sum(SUM_CHEAPEST, cheapest);
}

fn room() -> f32 {
    return request.value - cost_of(sum_of(SUM_CHEAPEST));
}

@compute @workgroup_size(1)
fn offer_detail() {
    let cheapest = sum_of(SUM_CHEAPEST);
    ledger.market.shading_cost = request.saved_per_pixel * share_showing(cheapest);
    if request.rule == RULE_PRICE {
        open_market(LOT_DETAIL, 0.0);
        ledger.market.price = request.value;
        ledger.market.margin = i32(bin_of(request.value)) - 1;
        ledger.market.cap = 3e38;
        ledger.market.selling = 1u;
        return;
    }
    let spare = room();
    ledger.market.overloaded = u32(spare < 0.0);
    if spare < 0.0 && request.drops != 0u {
        open_market(LOT_PRESENCE, -min(-spare, geometry_cost(cheapest) - MIN_GEOMETRY * request.value));
    } else {
        open_market(LOT_DETAIL, max(spare - min(ledger.market.reserve, MAX_RESERVE * spare), 0.0));
    }
}

@compute @workgroup_size(THREADS)
fn bid(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if !is_open() {
        return;
    }
    let cap = next_cap();
    for (var walk = start_walk(id, groups); walk_on(&walk); ) {
        let state = load(walk.slot);
        if !state.plan.shown {
            continue;
        }
        let s = survey(walk.slot);
        if ledger.market.lot == LOT_PRESENCE {
            bid_on(presence_lot(s, state));
            continue;
        }
        let weight = weight_of(s);
        _ = climb(s, state, weight, cap, false);
        if shading_is_priced() && ledger.market.rounds == 0u {
            let values = shading_values(s, weight);
            let costs = ledger.market.shading_cost * s.covered_px;
            bid_on(Lot(values.x, costs.x));
            bid_on(Lot(values.y, costs.y));
        }
    }
}

@compute @workgroup_size(THREADS)
fn buy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if ledger.market.selling == 0u {
        return;
    }
    for (var walk = start_walk(id, groups); walk_on(&walk); ) {
        var state = load(walk.slot);
        if !state.plan.shown {
            continue;
        }
        let s = survey(walk.slot);
        if ledger.market.lot == LOT_DETAIL {
            state.plan.level = climb(s, state, weight_of(s), ledger.market.cap, true);
        } else if !wins(presence_lot(s, state)) {
            state.plan.shown = false;
            atomicAdd(&ledger.tally.dropped, 1u);
        }
        store(walk.slot, state);
    }
}

@compute @workgroup_size(1)
fn offer_transitions() {
    let cost = cost_of(sum_of(SUM_UNCUT));
    let asked = clamp(cost - cost_of(sum_of(SUM_SETTLED)), 0.0, MAX_RESERVE * max(room(), 0.0));
    let reserve = mix(ledger.market.reserve, asked, RESERVE_RATE);
    ledger.market.reserve = select(reserve, 0.0, asked == 0.0 && reserve < 0.01 * request.value);
    open_market(LOT_TRANSITION, request.value - cost);
}

// Ends the transition if it lost its auction.
fn kept_or_cut_short(s: Sighting, state: State) -> State {
    let lot = transition_lot(s, state);
    if lot.cost < 0.5 || wins(lot) {
        return state;
    }
    atomicAdd(&ledger.tally.cut_short, 1u);
    return settled(state, state.choice);
}
