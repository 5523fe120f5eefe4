// Hi-Z occlusion culling: a box against the depth pyramid. It has no counterpart on the CPU.

#import depth_bias::wireframe_depth_factor
#import select::uniform::{CAMERA_VIEW, selection}

// The pixels along the side of a texel of the pyramid's first mip.
const PYRAMID_BLOCK = 2u;

// The box is in object space, and `rows` are those of `world_from_object`.
fn is_box_occluded(
    pyramid: texture_2d<f32>,
    box_center: vec3f,
    box_half: vec3f,
    rows: array<vec4f, 3>,
    clip_from_offset: mat4x4f,
) -> bool {
    let linear = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let origin = vec3f(rows[0].w, rows[1].w, rows[2].w) - selection.views[CAMERA_VIEW].eye;

    var ndc_min = vec3f(3e38);
    var ndc_max = vec3f(-3e38);
    for (var corner = 0u; corner < 8u; corner++) {
        let side = 2.0 * vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) - 1.0;
        let clip = clip_from_offset * vec4f((box_center + side * box_half) * linear + origin, 1.0);
        let crosses_near_plane = clip.z >= clip.w;
        if crosses_near_plane {
            return false;
        }
        ndc_min = min(ndc_min, clip.xyz / clip.w);
        ndc_max = max(ndc_max, clip.xyz / clip.w);
    }
    // Depth is reversed. The factor is the wireframe's depth bias, so that no line is culled.
    let nearest = ndc_max.z * wireframe_depth_factor(selection.views[CAMERA_VIEW].orthographic != 0u);

    let size = selection.views[CAMERA_VIEW].size_px;
    let top_left = vec2u(clamp((vec2f(ndc_min.x, -ndc_max.y) * 0.5 + 0.5) * size - 0.5, vec2f(0.0), size - 1.0)) / PYRAMID_BLOCK;
    let bottom_right = vec2u(clamp((vec2f(ndc_max.x, -ndc_min.y) * 0.5 + 0.5) * size + 0.5, vec2f(0.0), size - 1.0)) / PYRAMID_BLOCK;
    // The test reads up to 9×9 texels. The usual 2×2 reach so far past the box that few boxes are culled.
    let extent = bottom_right - top_left;
    let mip = min(32u - countLeadingZeros(max(extent.x, extent.y) / 8u), textureNumLevels(pyramid) - 1u);
    let first = top_left >> vec2u(mip);
    let last = bottom_right >> vec2u(mip);
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            if textureLoad(pyramid, vec2u(x, y), i32(mip)).r <= nearest {
                return false;
            }
        }
    }
    return true;
}
