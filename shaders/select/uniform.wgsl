// A frame's `SelectionInput` as the GPU reads it, and projection through its views. Selection of
// chains and of clusters both use it.

struct ViewUniform {
    view_from_offset: mat3x3f,
    // Left, right, bottom and top, facing inwards, on offsets from the eye.
    frustum_planes: array<vec4f, 4>,
    eye: vec3f,
    focal_px: f32,
    size_px: vec2f,
    near: f32,
    orthographic: u32,
}

// Indices into `SelectionUniform::views`. The shadow cascades are 1 to 3.
const CAMERA_VIEW = 0u;
// The view that levels are chosen for, in this frame and in the last.
const LOD_VIEW = 4u;
const PREVIOUS_LOD_VIEW = 5u;

const RULE_FORCED_LEVEL = 0u;
const RULE_THRESHOLDS = 1u;
const RULE_BUDGET = 2u;
const RULE_VALUE_THRESHOLD = 3u;

const TRANSITION_HARD = 0u;
const TRANSITION_BLEND = 2u;
const TRANSITION_MORPH = 3u;

// Costs and the budget are in triangles: milliseconds divided by the cost of one triangle.
struct SelectionUniform {
    views: array<ViewUniform, 6>,
    clip_from_offset: mat4x4f,
    // The centre and object id of the instance whose level is read back.
    inspected: vec4f,
    // What a pixel saves in each of the two cheaper shading tiers; zero unless the budget buys shading.
    saved_per_pixel: vec2f,
    // The instance sizes below which the two cheaper shading tiers begin.
    shading_px: vec2f,
    constant_cost: f32,
    cost_per_instance: f32,
    cost_per_pixel: f32,
    rule: u32,
    // By `rule`: the forced level, the LOD bias, the budget or the value threshold.
    rule_value: f32,
    hysteresis: f32,
    hysteresis_weight: f32,
    cull_px: f32,
    draw_distance: f32,
    transition_style: u32,
    // The share of a transition that this frame covers; negative if transitions take no time.
    transition_step: f32,
    // Zero if time drives transitions, and not distance.
    transition_band: f32,
    focus: f32,
    motion_per_px: f32,
    drops_instances: u32,
    frustum_culling: u32,
    occlusion_culling: u32,
    caster_offset: u32,
    uses_normal_bias: u32,
    // The camera's view and the cascades.
    view_count: u32,
    shading_tiers: u32,
    frame_number: u32,
    // The submeshes of all levels of all objects.
    submesh_count: u32,
    ground_height: f32,
    has_hlod: u32,
    // A frame that selects more draws only a share of each bucket, so that it cannot trip the watchdog.
    max_triangles: f32,
}

@group(0) @binding(0) var<uniform> selection: SelectionUniform;

// The pixels that a unit length covers at this distance.
fn px_per_unit_at(view: u32, distance: f32) -> f32 {
    let depth = select(max(distance, selection.views[view].near), 1.0, selection.views[view].orthographic != 0u);
    return selection.views[view].focal_px / depth;
}

// Where a point lands, in pixels from the middle of the view.
fn project(view: u32, point: vec3f, min_depth: f32) -> vec2f {
    let in_view = selection.views[view].view_from_offset * (point - selection.views[view].eye);
    return in_view.xy * px_per_unit_at(view, max(-in_view.z, min_depth));
}
