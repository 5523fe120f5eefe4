// Frustum culling of a sphere against the camera and the shadow cascades. CPU: `select/frustum.rs`.

#import select::uniform::{CAMERA_VIEW, selection}

const SHADOW_LOOKUP_TEXELS = 8.0;
const CASCADE_OVERLAP_TEXELS = 80.0;

// How far a point is inside each of a view's four frustum planes.
fn plane_distances(view: u32, point: vec3f) -> vec4f {
    let planes = selection.views[view].frustum_planes;
    return vec4f(point - selection.views[view].eye, 1.0) * mat4x4f(planes[0], planes[1], planes[2], planes[3]);
}

// A bit for each view that must draw the sphere: bit 0 for the camera, then one for each cascade.
fn frustum_cull(center: vec3f, radius: f32) -> u32 {
    let in_camera = plane_distances(CAMERA_VIEW, center);
    var view_mask = u32(selection.frustum_culling == 0u || all(in_camera >= vec4f(-radius)));
    for (var cascade = 1u; cascade < selection.view_count; cascade++) {
        let texel = 1.0 / selection.views[cascade].focal_px;
        let light = vec3f(0.0, 0.0, -1.0) * selection.views[cascade].view_from_offset;
        let shadow_radius = radius + SHADOW_LOOKUP_TEXELS * texel;
        let height = max(center.y + shadow_radius - selection.ground_height, 0.0);
        let shadow_end = center + light * height / max(-light.y, 1e-3);
        let shadow_in_camera = max(in_camera, plane_distances(CAMERA_VIEW, shadow_end));
        let shadow_shows = selection.frustum_culling == 0u || all(shadow_in_camera >= vec4f(-shadow_radius));
        let in_cascade = plane_distances(cascade, center);
        view_mask |= u32(shadow_shows && all(in_cascade >= vec4f(-radius))) << cascade;
        if all(in_cascade >= vec4f(radius + CASCADE_OVERLAP_TEXELS * texel)) {
            break;
        }
    }
    return view_mask;
}
