// Testing a box against the depth pyramid.

// The pixels along the side of a texel of its first mip.
const PYRAMID_BLOCK = 2u;

// The box is in the space that `rows` take to the world.
fn is_box_occluded(box_center: vec3f, box_half: vec3f, rows: array<vec4f, 3>, clip_from_offset: mat4x4f) -> bool {
    let linear = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let origin = vec3f(rows[0].w, rows[1].w, rows[2].w) - request.lenses[0].eye;

    var least = vec3f(3e38);
    var most = vec3f(-3e38);
    for (var corner = 0u; corner < 8u; corner++) {
        let side = 2.0 * vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) - 1.0;
        let clip = clip_from_offset * vec4f((box_center + side * box_half) * linear + origin, 1.0);
        if clip.z >= clip.w {
            return false;
        }
        least = min(least, clip.xyz / clip.w);
        most = max(most, clip.xyz / clip.w);
    }
    // Lines are drawn this much nearer than their faces.
    let nearest = most.z * select(1.002, 1.00005, request.lenses[0].orthographic != 0u);

    let size = request.lenses[0].size_px;
    let top_left = vec2u(clamp((vec2f(least.x, -most.y) * 0.5 + 0.5) * size - 0.5, vec2f(0.0), size - 1.0)) / PYRAMID_BLOCK;
    let bottom_right = vec2u(clamp((vec2f(most.x, -least.y) * 0.5 + 0.5) * size + 0.5, vec2f(0.0), size - 1.0)) / PYRAMID_BLOCK;
    // Up to nine texels a side. The usual two reach so far past the box that most tests fail.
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
