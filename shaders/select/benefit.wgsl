// The benefits and costs that predictive selection weighs. CPU: `select/predictive.rs` and
// `select/cost.rs`.

#import select::bindings::{levels, objects}
#import select::counters::Workload
#import select::knapsack::Candidate
#import select::transition::{InstanceState, is_settled, settled, state_workload}
#import select::uniform::{CAMERA_VIEW, LOD_VIEW, PREVIOUS_LOD_VIEW, project, selection}
#import select::visible_instance::{VisibleInstance, settled_workload}

fn geometry_cost(workload: Workload) -> f32 {
    return selection.cost_per_instance * workload.instances + workload.triangles;
}

// The share of the summed areas that shows, if they overlap at random.
fn unoccluded_share(workload: Workload) -> f32 {
    let screen = selection.views[CAMERA_VIEW].size_px;
    let depth_complexity = workload.pixels / (screen.x * screen.y);
    return select(1.0 - depth_complexity / 2.0, (1.0 - exp(-depth_complexity)) / depth_complexity, depth_complexity > 1e-2);
}

fn frame_cost(workload: Workload) -> f32 {
    let shading = selection.cost_per_pixel * workload.pixels - dot(selection.saved_per_pixel, workload.cheap_pixels);
    return geometry_cost(workload) + selection.constant_cost + shading * unoccluded_share(workload);
}

// The benefit of removing one unit of error from the instance.
fn benefit_weight(visible: VisibleInstance) -> f32 {
    let corner_px = length(selection.views[LOD_VIEW].size_px) / 2.0;
    let center_px = project(LOD_VIEW, visible.instance.center, visible.radius);
    let moved_px = min(distance(center_px, project(PREVIOUS_LOD_VIEW, visible.instance.center, visible.radius)), corner_px);
    let off_center = saturate((length(center_px) - visible.size_px / 2.0) / corner_px);
    let attention = (1.0 - selection.focus * off_center) / (1.0 + selection.motion_per_px * moved_px);
    return objects[visible.instance.object].importance * attention * min(visible.size_px, 2.0 * corner_px) * visible.px_per_object_unit;
}

// Drawing the instance at all, against dropping it.
fn instance_candidate(visible: VisibleInstance, state: InstanceState) -> Candidate {
    let cost = geometry_cost(settled_workload(visible, state.planned.level, 0.0));
    let hysteresis = select(1.0, selection.hysteresis_weight, state.was_in_view && state.choice.shown);
    return Candidate(benefit_weight(visible) * objects[visible.instance.object].radius * hysteresis / cost, cost);
}

// Letting the instance's transition run, against ending it at once. Its cost is what ending it saves.
fn transition_candidate(visible: VisibleInstance, state: InstanceState) -> Candidate {
    if is_settled(state) {
        return Candidate(0.0, 0.0);
    }
    let goal = settled(state, state.choice);
    let cost = geometry_cost(state_workload(visible, state, visible.view_mask, 0.0))
        - geometry_cost(state_workload(visible, goal, visible.view_mask, 0.0));
    let error = levels[visible.first_level + u32(ceil(max(state.fractional_level, goal.fractional_level)))].error;
    let jump = error * abs(goal.fractional_level - state.fractional_level)
        + objects[visible.instance.object].radius * abs(goal.visibility - state.visibility);
    return Candidate(benefit_weight(visible) * jump / max(cost, 1.0), max(cost, 0.0));
}
