// What meshes and impostors share: an instance as it is drawn.

#import depth_bias::wireframe_depth_factor
#import frame::{dither_value, frame, is_in_dither_range, safe_normalize, to_eye}
#import pipeline::{SHADING_SHADOW_CASTER, shading_mode}
#import shadows::caster_dither_value

struct DrawInstance {
    @location(10) row_x: vec4f,
    @location(11) row_y: vec4f,
    @location(12) row_z: vec4f,
    // Two ranges of dither values: the pixels that it keeps, and the shadow texels that hold its
    // level.
    @location(13) dither_ranges: vec4f,
    // In x, how far it has morphed or, under `blends()`, its opacity. In y, the shadow's normal bias.
    @location(14) amount_and_normal_bias: vec2f,
    // In x, its level. In y, how far its shading tier has faded into the next, in 65,535ths.
    @location(15) level_and_fade: vec2u,
}

// Matrices are stored as rows, so `vector * rows` transforms a vector.
struct InstanceTransform {
    rows: mat3x3f,
    // The rows that transform a normal, which comes out facing the right way but not of unit
    // length.
    normal_rows: mat3x3f,
    // -1 if the transform mirrors, and otherwise 1.
    handedness: f32,
    origin: vec3f,
}

fn instance_transform(instance: DrawInstance) -> InstanceTransform {
    let rows = mat3x3f(instance.row_x.xyz, instance.row_y.xyz, instance.row_z.xyz);
    let cofactors = mat3x3f(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    let handedness = select(1.0, -1.0, dot(rows[0], cofactors[0]) < 0.0);
    let origin = vec3f(instance.row_x.w, instance.row_y.w, instance.row_z.w) - frame.eye;
    return InstanceTransform(rows, cofactors * handedness, handedness, origin);
}

fn tier_fade(instance: DrawInstance) -> f32 {
    return f32(instance.level_and_fade.y) / 65535.0;
}

fn is_dithered_away(position: vec4f, dither_range: vec2f) -> bool {
    let pixel = vec2u(position.xy);
    let value = select(dither_value(pixel / frame.dither_px), caster_dither_value(pixel), shading_mode() == SHADING_SHADOW_CASTER);
    return !is_in_dither_range(dither_range, value);
}

// Lights a debug colour from above the eye, so that no side is too dark to read.
fn headlight_shading(color: vec3f, normal: vec3f, offset: vec3f) -> vec3f {
    return color * (0.3 + 0.7 * saturate(dot(normal, safe_normalize(to_eye(offset) + vec3f(0.0, 0.7, 0.0)))));
}

// Biases a line's depth to just in front of the face that it outlines.
fn wireframe_depth(depth: f32) -> f32 {
    return depth * wireframe_depth_factor(frame.orthographic != 0u);
}
