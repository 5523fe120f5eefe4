// What a frame asks for, and how its views see a point. Chains and clusters share it.

// A `View`.
struct Lens {
    view_from_offset: mat3x3f,
    sides: array<vec4f, 4>,
    eye: vec3f,
    focal_px: f32,
    size_px: vec2f,
    near: f32,
    orthographic: u32,
}

// The lenses are the camera's, the cascades', and then these.
const LOD_LENS = 4u;
const LAST_LOD_LENS = 5u;

const RULE_LEVEL = 0u;
const RULE_THRESHOLDS = 1u;
const RULE_BUDGET = 2u;
const RULE_PRICE = 3u;

const TRANSITION_HARD = 0u;
const TRANSITION_BLEND = 2u;
const TRANSITION_MORPH = 3u;

const METRIC_ERROR = 0u;
const METRIC_SIZE = 1u;

// Costs are in triangles.
struct Request {
    lenses: array<Lens, 6>,
    clip_from_offset: mat4x4f,
    // The centre and object of the instance whose place in its chain is reported.
    watched: vec4f,
    // Zero unless shading is priced.
    saved_per_pixel: vec2f,
    // The sizes at which the two finer tiers are given up.
    shading_px: vec2f,
    constant: f32,
    per_instance: f32,
    per_pixel: f32,
    rule: u32,
    // The rule's level, c, limit or price.
    value: f32,
    hysteresis: f32,
    loyalty: f32,
    cull_px: f32,
    style: u32,
    // Negative if transitions take no time.
    progress: f32,
    // Zero if time drives them.
    band: f32,
    focus: f32,
    motion_per_px: f32,
    drops: u32,
    frustum_culling: u32,
    occlusion_culling: u32,
    caster_offset: u32,
    lifts: u32,
    views: u32,
    tiers: u32,
    frame: u32,
    // Of all objects together.
    runs: u32,
    ground_height: f32,
    // Whether `shares` and `leaves` are in use.
    hierarchical: u32,
}

@group(0) @binding(0) var<uniform> request: Request;

fn px_per_unit(lens: u32, distance: f32) -> f32 {
    let depth = select(max(distance, request.lenses[lens].near), 1.0, request.lenses[lens].orthographic != 0u);
    return request.lenses[lens].focal_px / depth;
}

fn project(lens: u32, point: vec3f, least_depth: f32) -> vec2f {
    let in_view = request.lenses[lens].view_from_offset * (point - request.lenses[lens].eye);
    return in_view.xy * px_per_unit(lens, max(-in_view.z, least_depth));
}

// How far inside each of the four sides it is.
fn clearances(lens: u32, point: vec3f) -> vec4f {
    let sides = request.lenses[lens].sides;
    return vec4f(point - request.lenses[lens].eye, 1.0) * mat4x4f(sides[0], sides[1], sides[2], sides[3]);
}

const LOOKUP_TEXELS = 8.0;
const OVERLAP_TEXELS = 80.0;

fn views_of(center: vec3f, radius: f32) -> u32 {
    let in_view = clearances(0u, center);
    var views = u32(request.frustum_culling == 0u || all(in_view >= vec4f(-radius)));
    for (var view = 1u; view < request.views; view++) {
        let texel = 1.0 / request.lenses[view].focal_px;
        let light = vec3f(0.0, 0.0, -1.0) * request.lenses[view].view_from_offset;
        let reach = radius + LOOKUP_TEXELS * texel;
        let fall = max(center.y + reach - request.ground_height, 0.0);
        let end = center + light * fall / max(-light.y, 1e-3);
        let shows = request.frustum_culling == 0u || all(max(in_view, clearances(0u, end)) >= vec4f(-reach));
        let in_cascade = clearances(view, center);
        views |= u32(shows && all(in_cascade >= vec4f(-radius))) << view;
        if all(in_cascade >= vec4f(radius + OVERLAP_TEXELS * texel)) {
            break;
        }
    }
    return views;
}
