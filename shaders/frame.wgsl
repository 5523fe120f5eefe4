// The uniforms that every draw shares. An "offset" is a world position minus the eye's.

struct FrameUniform {
    clip_from_offset: mat4x4f,
    offset_from_clip: mat4x4f,
    eye: vec3f,
    exposure: f32,
    forward: vec3f,
    orthographic: u32,
    to_sun: vec3f,
    // The haze's density, per unit of length.
    haze: f32,
    // The ambient light that bounces off the ground.
    bounce: vec3f,
    dither_px: u32,
    level_colors: array<vec4f, 16>,
    cascade_from_offset: array<mat4x4f, 3>,
    // The side of a shadow map's texel in world units, for each cascade.
    cascade_texels: vec4f,
    size_px: vec2f,
    cascades: u32,
    _padding: u32,
}

@group(0) @binding(0) var<uniform> frame: FrameUniform;

// Unlike `normalize`, it leaves a zero vector zero.
fn safe_normalize(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-36));
}

fn to_eye(offset: vec3f) -> vec3f {
    return select(safe_normalize(-offset), -frame.forward, frame.orthographic != 0u);
}

// A corner of one triangle that covers the screen, at infinite depth.
fn fullscreen_triangle_corner(index: u32) -> vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// An 8×8 Bayer matrix: the bits of x ^ y and y, interleaved in reverse.
fn dither_value(pixel: vec2u) -> f32 {
    let both = vec2u(pixel.x ^ pixel.y, pixel.y);
    let bits = ((both & vec2u(1u)) << vec2u(4u)) | ((both & vec2u(2u)) << vec2u(1u)) | ((both & vec2u(4u)) >> vec2u(2u));
    return (f32(2u * bits.x + bits.y) + 0.5) / 64.0;
}

fn is_in_dither_range(dither_range: vec2f, value: f32) -> bool {
    return value >= dither_range.x && value < dither_range.y;
}
