// Culling one instance and measuring it on screen. CPU: `select/visible_instance.rs`.
//
// Every pass calls `cull_instance` again, which costs less than storing its result would.

#import select::bindings::{Instance, bases, chunk_instances, hlod_dither_shares, hlod_leaves, levels, objects}
#import select::counters::Workload
#import select::frustum::frustum_cull
#import select::uniform::{CAMERA_VIEW, LOD_VIEW, project, px_per_unit_at, selection}

struct VisibleInstance {
    instance: Instance,
    first_level: u32,
    coarsest_level: u32,
    radius: f32,
    // From `frustum_cull`; zero if it is culled.
    view_mask: u32,
    center_distance: f32,
    // At the sphere's nearest point, per unit of the object. A level's screen-space error is ε times this.
    px_per_object_unit: f32,
    // The sphere's diameter.
    size_px: f32,
    covered_px: f32,
    // The share of the dither values that HLOD proxies leave to it.
    dither_share: f32,
}

// The last cell is padded with slots that have no instance, and these are culled.
fn cull_instance(slot: u32) -> VisibleInstance {
    var visible: VisibleInstance;
    visible.instance = chunk_instances[min(slot, arrayLength(&chunk_instances) - 1u)];
    let center = visible.instance.center;
    let object = visible.instance.object;
    visible.first_level = objects[object].first_level;
    visible.coarsest_level = objects[object].coarsest_level;
    visible.radius = objects[object].radius * visible.instance.scale;
    visible.dither_share = 1.0;
    if selection.has_hlod != 0u {
        visible.dither_share = hlod_dither_shares[hlod_leaves[min(slot, arrayLength(&hlod_leaves) - 1u)]];
    }
    let may_be_drawn = slot < arrayLength(&chunk_instances) && visible.dither_share > 0.0;
    visible.view_mask = select(0u, frustum_cull(center, visible.radius), may_be_drawn);
    visible.center_distance = distance(center, selection.views[LOD_VIEW].eye);
    visible.px_per_object_unit = visible.instance.scale * px_per_unit_at(LOD_VIEW, visible.center_distance - visible.radius);
    visible.size_px = 2.0 * visible.radius * px_per_unit_at(LOD_VIEW, visible.center_distance);
    visible.covered_px = objects[object].disc_coverage * disc_area_px(center, visible.radius) * f32(visible.view_mask & 1u);
    return visible;
}

// Roughly how many pixels of a sphere's disc lie inside the viewport.
fn disc_area_px(center: vec3f, radius: f32) -> f32 {
    let center_px = project(CAMERA_VIEW, center, radius);
    let radius_px = radius * px_per_unit_at(CAMERA_VIEW, max(distance(center, selection.views[CAMERA_VIEW].eye), radius));
    let half_screen = selection.views[CAMERA_VIEW].size_px / 2.0;
    let square = max(min(center_px + radius_px, half_screen) - max(center_px - radius_px, -half_screen), vec2f(0.0));
    return 0.785398 * square.x * square.y;
}

// The triangles of one level, summed over the views that draw the instance.
fn triangles_in_all_views(visible: VisibleInstance, level: u32) -> u32 {
    let caster = min(level + selection.caster_offset, visible.coarsest_level);
    return levels[visible.first_level + level].triangles * (visible.view_mask & 1u)
        + levels[visible.first_level + caster].triangles * countOneBits(visible.view_mask >> 1u);
}

// What the instance costs in all its views when it rests at one level.
fn settled_workload(visible: VisibleInstance, level: u32, shading_tier: f32) -> Workload {
    let cheap_pixels = vec2f(vec2f(shading_tier) >= vec2f(1.0, 2.0)) * visible.covered_px;
    return Workload(f32(countOneBits(visible.view_mask)), f32(triangles_in_all_views(visible, level)), visible.covered_px, cheap_pixels);
}

// ε at a fractional level.
fn shape_error_at(visible: VisibleInstance, level: f32) -> f32 {
    return mix(levels[visible.first_level + u32(level)].shape_error, levels[visible.first_level + u32(ceil(level))].shape_error, fract(level));
}

fn world_from_object_rows(instance: Instance) -> array<vec4f, 3> {
    let basis = bases[instance.basis_and_mirror / 2u];
    let turn = instance.turn;
    let w = vec4f(0.0, 0.0, 0.0, 1.0);
    return array(
        turn.x * basis[0] + turn.y * basis[2] + w * instance.center.x,
        length(turn) * basis[1] + w * instance.center.y,
        turn.x * basis[2] - turn.y * basis[0] + w * instance.center.z,
    );
}
