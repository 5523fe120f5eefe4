// Each instance's choice of level and shading under the frame's rule.

const SHADING_FADE = 1.5;

fn shading_for(demands: vec2f) -> f32 {
    let given_up = saturate(1.0 - log2(max(demands, vec2f(1e-30))) / log2(SHADING_FADE));
    return select(given_up.x, 1.0 + given_up.y, given_up.x >= 1.0);
}

fn shading_of(s: Sighting, shown: bool) -> f32 {
    if request.tiers == 1u || request.rule == RULE_LEVEL {
        return 0.0;
    } else if shading_is_priced() {
        return select(2.0, shading_for(shading_values(s, weight_of(s)) / max(ledger.market.price, 1e-30)), shown);
    }
    return shading_for(select(1.0, request.value, request.rule == RULE_THRESHOLDS) * s.size_px / request.shading_px);
}

fn demand_of(s: Sighting) -> f32 {
    let metric = objects[s.instance.object].metric;
    if metric == METRIC_ERROR {
        return s.px_per_unit;
    } else if metric == METRIC_SIZE {
        return s.size_px / request.lenses[LOD_LENS].size_px.y;
    }
    return select(1.0, s.instance.scale, objects[s.instance.object].follows_scale != 0u) / max(s.distance, 1e-30);
}

// The state after this frame, by `Ladder::choose` or `Ladder::position`.
fn by_thresholds(s: Sighting, before: State) -> State {
    let demand = request.value * demand_of(s);
    var allowed = 0u;
    var with_room = 0u;
    var banded = 0.0;
    for (var level = 1u; level <= objects[s.instance.object].coarsest_in_use; level++) {
        let limit = levels[s.first_level + level].limit;
        allowed += u32(demand <= limit);
        with_room += u32(demand <= limit * (1.0 - request.hysteresis));
        banded += saturate((1.0 - demand / limit) / max(request.band, 1e-6));
    }
    let level = select(allowed, clamp(before.choice.level, with_room, allowed), before.seen);
    let shown = s.size_px >= request.cull_px * leeway(before) && demand >= objects[s.instance.object].least_demand * leeway(before);
    var state = adopt(before, Choice(select(level, u32(banded), request.band > 0.0), shown));
    state.position = select(state.position, banded, request.band > 0.0);
    return state;
}

fn is_noticed(before: State, choice: Choice) -> bool {
    return before.seen && (before.presence > 0.0 || choice.shown);
}

fn adopt(before: State, choice: Choice) -> State {
    if request.progress < 0.0 || !is_noticed(before, choice) {
        return settled(before, choice);
    }
    return advanced(before, choice);
}

@compute @workgroup_size(THREADS)
fn advance(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    var at_rest: Workload;
    var uncut: Workload;
    var switches = 0u;
    var can_refine = false;
    var can_coarsen = false;
    for (var walk = start_walk(id, groups); walk_on(&walk); ) {
        let s = survey(walk.slot);
        if s.views == 0u {
            states[walk.slot] = vec2u(0u);
            continue;
        }
        let before = load(walk.slot);
        var state: State;
        if request.rule == RULE_LEVEL {
            let position = min(request.value, f32(s.coarsest));
            state = settled(before, Choice(u32(position), true));
            state.position = position;
        } else {
            if request.rule == RULE_THRESHOLDS {
                state = by_thresholds(s, before);
            } else {
                state = adopt(before, before.plan);
            }
            let changed = state.choice.level != before.choice.level || state.choice.shown != before.choice.shown;
            switches += u32(changed && is_noticed(before, state.choice));
        }
        store(walk.slot, state);

        let shading = shading_of(s, state.choice.shown);
        if state.choice.shown {
            at_rest = plus(at_rest, workload(s, state.choice.level, shading));
            can_refine |= state.choice.level > 0u;
            can_coarsen |= state.choice.level < s.coarsest;
        }
        if request.rule == RULE_BUDGET {
            uncut = plus(uncut, workload_in(s, state, s.views, shading));
            bid_on(transition_lot(s, state));
        }
    }
    add_to_sum(SUM_SETTLED, at_rest);
    add_to_sum(SUM_UNCUT, uncut);
    if switches > 0u {
        atomicAdd(&ledger.tally.switches, switches);
    }
    if can_refine {
        atomicStore(&ledger.tally.can_refine, 1u);
    }
    if can_coarsen {
        atomicStore(&ledger.tally.can_coarsen, 1u);
    }
}
