// Shading LOD: 0 is the full material, 1 is matte, and 2 is lit at the vertices. A fraction fades
// from one tier into the next. CPU: `select/shading.rs`.

#import select::benefit::benefit_weight
#import select::bindings::objects
#import select::counters::counters
#import select::uniform::{RULE_FORCED_LEVEL, RULE_THRESHOLDS, selection}
#import select::visible_instance::VisibleInstance

const SHADING_FADE = 1.5;

// `ratios` are to the thresholds of the full material and of per-pixel light. Each is given up at 1.
fn shading_tier_for(ratios: vec2f) -> f32 {
    let given_up = saturate(1.0 - log2(max(ratios, vec2f(1e-30))) / log2(SHADING_FADE));
    return select(given_up.x, 1.0 + given_up.y, given_up.x >= 1.0);
}

// Whether the knapsack chooses shading tiers as well as levels.
fn is_shading_in_budget() -> bool {
    return any(selection.saved_per_pixel != vec2f(0.0));
}

// The benefit per triangle of the full material, and of per-pixel light.
fn shading_upgrade_values(visible: VisibleInstance, weight: f32) -> vec2f {
    let errors = 2.0 * objects[visible.instance.object].radius / selection.shading_px;
    let costs = max(counters.knapsack.shading_cost * visible.covered_px, vec2f(1e-6));
    let values = min(weight * errors * sqrt(visible.size_px / selection.shading_px) / costs, vec2f(3e38));
    return vec2f(min(values.x, values.y), values.y);
}

fn choose_shading(visible: VisibleInstance, shown: bool) -> f32 {
    if selection.shading_tiers == 1u || selection.rule == RULE_FORCED_LEVEL {
        return 0.0;
    } else if is_shading_in_budget() {
        let values = shading_upgrade_values(visible, benefit_weight(visible));
        return select(2.0, shading_tier_for(values / max(counters.knapsack.value_threshold, 1e-30)), shown);
    }
    let lod_bias = select(1.0, selection.rule_value, selection.rule == RULE_THRESHOLDS);
    return shading_tier_for(lod_bias * visible.size_px / selection.shading_px);
}
