// Compares the frame with a picture of the reference level, as a wipe or as a difference.

#import frame::fullscreen_triangle_corner

struct CompareUniform {
    // The reference shows to the left of this.
    wipe_px: f32,
    difference: u32,
}

@group(0) @binding(0) var reference: texture_2d<f32>;
@group(0) @binding(2) var current: texture_2d<f32>;
@group(0) @binding(4) var<uniform> comparison: CompareUniform;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return fullscreen_triangle_corner(index);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let a = textureLoad(reference, vec2u(position.xy), 0).rgb;
    let b = textureLoad(current, vec2u(position.xy), 0).rgb;
    if comparison.difference == 0u {
        return vec4f(select(b, a, position.x < comparison.wipe_px), 1.0);
    }
    // Square roots are roughly perceptual. The picture stays dimly visible, to show where
    // differences lie.
    let apart = abs(sqrt(a) - sqrt(b));
    let heat = 4.0 * max(apart.r, max(apart.g, apart.b));
    let glow = saturate(vec3f(2.5 * heat - 0.4, 2.0 * heat - 1.0, 2.0 * min(heat, abs(heat - 0.55))));
    return vec4f(0.04 * dot(b, vec3f(0.3, 0.6, 0.1)) + glow * glow, 1.0);
}
