// The passes of predictive selection, which set each instance's `planned` choice.
// CPU: `select/predictive.rs`.
//
// One knapsack chooses upgrades or, if even the cheapest levels do not fit, the instances to keep.
// After `choose_levels`, a second chooses the transitions that may go on.

#import select::benefit::{benefit_weight, frame_cost, geometry_cost, instance_candidate, unoccluded_share}
#import select::bindings::{WORKGROUP_SIZE, levels, next_slot, objects, visible_slots}
#import select::counters::{
    BINS, FIRST_BIN, SUM_CHEAPEST, SUM_SETTLED, SUM_WITH_TRANSITIONS, Workload,
    accumulate_workload, add_workloads, counters, load_sum, total_workload,
}
#import select::knapsack::{
    BIN_SHIFT, CANDIDATES_INSTANCES, CANDIDATES_TRANSITIONS, CANDIDATES_UPGRADES, Candidate,
    add_to_histogram, bin_of, max_cost_in_next_round, needs_another_round, remaining_budget, start_knapsack, try_accept,
}
#import select::shading::{choose_shading, is_shading_in_budget, shading_upgrade_values}
#import select::transition::{InstanceState, LodChoice, hysteresis_scale, load_state, store_state}
#import select::uniform::{RULE_VALUE_THRESHOLD, selection}
#import select::visible_instance::{VisibleInstance, cull_instance, settled_workload, triangles_in_all_views}

const MAX_RESERVE = 0.25;
const RESERVE_RATE = 0.15;
const MIN_GEOMETRY = 0.1;

@compute @workgroup_size(WORKGROUP_SIZE)
fn plan_cheapest_levels(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    var cheapest: Workload;
    for (var slots = visible_slots(thread, workgroups); next_slot(&slots); ) {
        let visible = cull_instance(slots.slot);
        var state = load_state(slots.slot);
        let shown = visible.view_mask != 0u
            && visible.size_px >= selection.cull_px * hysteresis_scale(state)
            && visible.center_distance <= selection.draw_distance;
        state.planned = LodChoice(objects[visible.instance.object].cheapest_level, shown);
        store_state(slots.slot, state);
        if shown {
            cheapest = add_workloads(cheapest, settled_workload(visible, state.planned.level, choose_shading(visible, false)));
        }
    }
    accumulate_workload(SUM_CHEAPEST, cheapest);
}

// What the cheapest levels leave of the budget; negative if they do not fit.
fn spare_budget() -> f32 {
    return selection.rule_value - frame_cost(total_workload(SUM_CHEAPEST));
}

@compute @workgroup_size(1)
fn start_level_knapsack() {
    let cheapest = total_workload(SUM_CHEAPEST);
    counters.knapsack.shading_cost = selection.saved_per_pixel * unoccluded_share(cheapest);
    if selection.rule == RULE_VALUE_THRESHOLD {
        // The threshold is given, so no histogram is needed.
        start_knapsack(CANDIDATES_UPGRADES, 0.0);
        counters.knapsack.value_threshold = selection.rule_value;
        counters.knapsack.threshold_bin = i32(bin_of(selection.rule_value)) - 1;
        counters.knapsack.max_cost = 3e38;
        counters.knapsack.round_ran = 1u;
        return;
    }
    let spare = spare_budget();
    counters.knapsack.overloaded = u32(spare < 0.0);
    if spare < 0.0 && selection.drops_instances != 0u {
        start_knapsack(CANDIDATES_INSTANCES, -min(-spare, geometry_cost(cheapest) - MIN_GEOMETRY * selection.rule_value));
    } else {
        start_knapsack(CANDIDATES_UPGRADES, max(spare - min(counters.knapsack.reserve, MAX_RESERVE * spare), 0.0));
    }
}

// Goes through the upgrades from the planned level. With `accepting` it takes those that fit and
// returns the level reached; otherwise it only adds them to the histogram.
fn visit_upgrades(visible: VisibleInstance, state: InstanceState, weight: f32, max_cost: f32, accepting: bool) -> u32 {
    var level = state.planned.level;
    var value = 3e38;
    loop {
        let finer = levels[visible.first_level + level].upgrade;
        let cost = max(f32(triangles_in_all_views(visible, finer)) - f32(triangles_in_all_views(visible, level)), 1.0);
        let error_removed = levels[visible.first_level + level].error - levels[visible.first_level + finer].error;
        let hysteresis = select(1.0, selection.hysteresis_weight, state.was_in_view && finer >= state.choice.level);
        value = min(value, weight * error_removed * hysteresis / cost);
        if finer == level || cost > max_cost {
            break;
        } else if !accepting {
            add_to_histogram(Candidate(value, cost));
        } else if !try_accept(Candidate(value, cost)) {
            break;
        }
        level = finer;
    }
    return level;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn build_budget_histogram(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    if !needs_another_round() {
        return;
    }
    let max_cost = max_cost_in_next_round();
    for (var slots = visible_slots(thread, workgroups); next_slot(&slots); ) {
        let state = load_state(slots.slot);
        if !state.planned.shown {
            continue;
        }
        let visible = cull_instance(slots.slot);
        if counters.knapsack.candidate_kind == CANDIDATES_INSTANCES {
            add_to_histogram(instance_candidate(visible, state));
            continue;
        }
        let weight = benefit_weight(visible);
        _ = visit_upgrades(visible, state, weight, max_cost, false);
        if is_shading_in_budget() && counters.knapsack.finished_rounds == 0u {
            let values = shading_upgrade_values(visible, weight);
            let costs = counters.knapsack.shading_cost * visible.covered_px;
            add_to_histogram(Candidate(values.x, costs.x));
            add_to_histogram(Candidate(values.y, costs.y));
        }
    }
}

const SCAN_THREADS = 128u;
const BINS_PER_THREAD = BINS / SCAN_THREADS;
var<workgroup> thread_costs: array<f32, SCAN_THREADS>;

// A prefix sum over the histogram, from the most valuable bin down, that finds where the budget
// runs out. It also clears the histogram for the next round.
@compute @workgroup_size(SCAN_THREADS)
fn find_value_threshold(@builtin(local_invocation_index) thread: u32) {
    let top_bin = BINS - 1u - thread * BINS_PER_THREAD;
    let round_runs = needs_another_round();
    let max_cost = max_cost_in_next_round();
    var budget = remaining_budget();
    var bin_costs: array<f32, BINS_PER_THREAD>;
    var own_cost = 0.0;
    for (var i = 0u; round_runs && i < BINS_PER_THREAD; i++) {
        bin_costs[i] = load_sum(FIRST_BIN + top_bin - i);
        own_cost += bin_costs[i];
        atomicStore(&counters.sums[FIRST_BIN + top_bin - i][0], 0u);
        atomicStore(&counters.sums[FIRST_BIN + top_bin - i][1], 0u);
    }
    thread_costs[thread] = own_cost;
    workgroupBarrier();
    storageBarrier();

    var cost_above = 0.0;
    var total_cost = 0.0;
    for (var other = 0u; other < SCAN_THREADS; other++) {
        cost_above = select(cost_above, total_cost, other == thread);
        total_cost += thread_costs[other];
    }
    // Instances and transitions may keep their total cost, less what must be saved.
    budget = max(budget + select(total_cost, 0.0, counters.knapsack.candidate_kind == CANDIDATES_UPGRADES), 0.0);
    // One thread goes on: that in whose bins the budget runs out, or else the last.
    if cost_above > budget || (cost_above + own_cost <= budget && thread < SCAN_THREADS - 1u) {
        return;
    }
    counters.knapsack.round_ran = u32(round_runs);
    if !round_runs {
        return;
    }

    var threshold_bin = i32(top_bin);
    for (var i = 0u; i < BINS_PER_THREAD && cost_above + bin_costs[i] <= budget; i++) {
        cost_above += bin_costs[i];
        threshold_bin--;
    }
    if counters.knapsack.finished_rounds == 0u && counters.knapsack.candidate_kind != CANDIDATES_TRANSITIONS {
        let min_whole_value = bitcast<f32>(u32(threshold_bin + 1) << BIN_SHIFT);
        counters.knapsack.value_threshold = select(3e38, min_whole_value, counters.knapsack.candidate_kind == CANDIDATES_UPGRADES);
    }
    counters.knapsack.threshold_bin = threshold_bin;
    counters.knapsack.max_cost = max_cost;
    counters.knapsack.bin_budget = select(budget - cost_above, 0.0, threshold_bin < 0);
    counters.knapsack.finished_rounds++;
    atomicStore(&counters.knapsack.bin_spent, 0u);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn accept_candidates(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    if counters.knapsack.round_ran == 0u {
        return;
    }
    for (var slots = visible_slots(thread, workgroups); next_slot(&slots); ) {
        var state = load_state(slots.slot);
        if !state.planned.shown {
            continue;
        }
        let visible = cull_instance(slots.slot);
        if counters.knapsack.candidate_kind == CANDIDATES_UPGRADES {
            state.planned.level = visit_upgrades(visible, state, benefit_weight(visible), counters.knapsack.max_cost, true);
        } else if !try_accept(instance_candidate(visible, state)) {
            state.planned.shown = false;
            atomicAdd(&counters.stats.dropped, 1u);
        }
        store_state(slots.slot, state);
    }
}

// `choose_levels` has filled the histogram with the transitions. This also updates the reserve.
@compute @workgroup_size(1)
fn start_transition_knapsack() {
    let cost = frame_cost(total_workload(SUM_WITH_TRANSITIONS));
    let transition_cost = clamp(cost - frame_cost(total_workload(SUM_SETTLED)), 0.0, MAX_RESERVE * max(spare_budget(), 0.0));
    let reserve = mix(counters.knapsack.reserve, transition_cost, RESERVE_RATE);
    counters.knapsack.reserve = select(reserve, 0.0, transition_cost == 0.0 && reserve < 0.01 * selection.rule_value);
    start_knapsack(CANDIDATES_TRANSITIONS, selection.rule_value - cost);
}
