// Choosing a level by an object's thresholds. CPU: `select/thresholds.rs`, which also derives the
// thresholds from τ, so τ itself never reaches these shaders.

#import select::bindings::{levels, objects}
#import select::transition::{InstanceState, LodChoice, advance_towards, hysteresis_scale}
#import select::uniform::{LOD_VIEW, selection}
#import select::visible_instance::VisibleInstance

const METRIC_ERROR = 0u;
const METRIC_SIZE = 1u;

// What the thresholds are compared with. Under every metric it grows as the instance comes nearer.
fn metric_value(visible: VisibleInstance) -> f32 {
    let object = visible.instance.object;
    if objects[object].metric == METRIC_ERROR {
        return visible.px_per_object_unit;
    } else if objects[object].metric == METRIC_SIZE {
        return visible.size_px / selection.views[LOD_VIEW].size_px.y;
    }
    return select(1.0, visible.instance.scale, objects[object].follows_scale != 0u) / max(visible.center_distance, 1e-30);
}

// The instance's state after this frame.
fn choose_by_thresholds(visible: VisibleInstance, previous: InstanceState) -> InstanceState {
    let object = visible.instance.object;
    let lod_bias = selection.rule_value;
    let value = lod_bias * metric_value(visible);

    var coarsest_allowed = 0u;
    var coarsest_past_hysteresis = 0u;
    var level_in_band = 0.0;
    for (var level = 1u; level <= objects[object].coarsest_level_in_use; level++) {
        let threshold = levels[visible.first_level + level].threshold;
        coarsest_allowed += u32(value <= threshold);
        coarsest_past_hysteresis += u32(value <= threshold * (1.0 - selection.hysteresis));
        level_in_band += saturate((1.0 - value / threshold) / max(selection.transition_band, 1e-6));
    }
    let with_hysteresis = clamp(previous.choice.level, coarsest_past_hysteresis, coarsest_allowed);
    let level = select(coarsest_allowed, with_hysteresis, previous.was_in_view);
    let shown = visible.size_px >= selection.cull_px * hysteresis_scale(previous)
        && visible.center_distance <= selection.draw_distance
        && value >= objects[object].cull_threshold * hysteresis_scale(previous);

    let uses_band = selection.transition_band > 0.0;
    var state = advance_towards(previous, LodChoice(select(level, u32(level_in_band), uses_band), shown));
    state.fractional_level = select(state.fractional_level, level_in_band, uses_band);
    return state;
}
