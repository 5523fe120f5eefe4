// The pass in which each instance takes its level under the frame's rule, and its transition
// advances. CPU: `select/chunk.rs`.

#import select::benefit::transition_candidate
#import select::bindings::{WORKGROUP_SIZE, next_slot, states, visible_slots}
#import select::counters::{SUM_SETTLED, SUM_WITH_TRANSITIONS, Workload, accumulate_workload, add_workloads, counters}
#import select::knapsack::add_to_histogram
#import select::shading::choose_shading
#import select::thresholds::choose_by_thresholds
#import select::transition::{
    InstanceState, LodChoice, advance_towards, is_change_visible, load_state, settled, state_workload, store_state,
}
#import select::uniform::{RULE_BUDGET, RULE_FORCED_LEVEL, RULE_THRESHOLDS, selection}
#import select::visible_instance::{VisibleInstance, cull_instance, settled_workload}

fn next_state(visible: VisibleInstance, previous: InstanceState) -> InstanceState {
    if selection.rule == RULE_FORCED_LEVEL {
        let level = min(selection.rule_value, f32(visible.coarsest_level));
        var state = settled(previous, LodChoice(u32(level), true));
        state.fractional_level = level;
        return state;
    } else if selection.rule == RULE_THRESHOLDS {
        return choose_by_thresholds(visible, previous);
    }
    return advance_towards(previous, previous.planned);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn choose_levels(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    var at_rest: Workload;
    var with_transitions: Workload;
    var switches = 0u;
    var can_refine = false;
    var can_coarsen = false;
    for (var slots = visible_slots(thread, workgroups); next_slot(&slots); ) {
        let visible = cull_instance(slots.slot);
        if visible.view_mask == 0u {
            states[slots.slot] = vec2u(0u);
            continue;
        }
        let previous = load_state(slots.slot);
        let state = next_state(visible, previous);
        store_state(slots.slot, state);

        let changed = state.choice.level != previous.choice.level || state.choice.shown != previous.choice.shown;
        switches += u32(selection.rule != RULE_FORCED_LEVEL && changed && is_change_visible(previous, state.choice));
        let shading = choose_shading(visible, state.choice.shown);
        if state.choice.shown {
            at_rest = add_workloads(at_rest, settled_workload(visible, state.choice.level, shading));
            can_refine |= state.choice.level > 0u;
            can_coarsen |= state.choice.level < visible.coarsest_level;
        }
        if selection.rule == RULE_BUDGET {
            with_transitions = add_workloads(with_transitions, state_workload(visible, state, visible.view_mask, shading));
            add_to_histogram(transition_candidate(visible, state));
        }
    }
    accumulate_workload(SUM_SETTLED, at_rest);
    accumulate_workload(SUM_WITH_TRANSITIONS, with_transitions);
    if switches > 0u {
        atomicAdd(&counters.stats.switches, switches);
    }
    if can_refine {
        atomicStore(&counters.stats.can_refine, 1u);
    }
    if can_coarsen {
        atomicStore(&counters.stats.can_coarsen, 1u);
    }
}
