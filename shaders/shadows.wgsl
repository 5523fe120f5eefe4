// Looking up the sun's cascades.

override SHADOWS: bool = false;

@group(0) @binding(1) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// Casters dither with a period of four texels, which the filter's box averages exactly.
fn caster_dither_value(texel: vec2u) -> f32 {
    return dither_value(texel & vec2u(3u));
}

// The lit share of a box of 4×4 texels. If `masked`, only texels within the mask count.
fn filter_shadow(clip: vec3f, cascade: u32, mask: vec2f, masked: bool) -> f32 {
    let size = vec2f(textureDimensions(shadow_maps));
    let corner = (clip.xy * vec2f(0.5, -0.5) + 0.5) * size - 2.0;
    let first = floor(corner);
    // Lit, and the weight that it is a share of.
    var every = vec2f(0.0);
    var own = vec2f(0.0);
    for (var block = 0u; block < 9u; block++) {
        let start = first + 2.0 * vec2f(vec2u(block % 3u, block / 3u));
        let lit = textureGatherCompare(shadow_maps, shadow_sampler, (start + 1.0) / size, cascade, saturate(clip.z));
        let x = start.x + vec4f(0.0, 1.0, 1.0, 0.0);
        let y = start.y + vec4f(1.0, 1.0, 0.0, 0.0);
        let weights = saturate(2.5 - abs(x - corner.x - 1.5)) * saturate(2.5 - abs(y - corner.y - 1.5));
        every += vec2f(dot(lit, weights), dot(vec4f(1.0), weights));
        for (var i = 0u; masked && i < 4u; i++) {
            let counts = is_within(mask, caster_dither_value(vec2u(vec2f(x[i], y[i]))));
            own += vec2f(lit[i], 1.0) * select(0.0, weights[i], counts);
        }
    }
    return select(every.x / every.y, own.x / own.y, own.y > 0.0);
}

// The share of the sun that reaches a point, looked up at least `lift` along its normal.
fn sunlight(offset: vec3f, normal: vec3f, lift: f32, mask: vec2f, masked: bool) -> f32 {
    if !SHADOWS {
        return 1.0;
    }
    // In texels: far enough for a slanting plane to clear the corners of the filter.
    let clearance = 0.5 + 3.2 * length(cross(normal, frame.to_sun));
    var clip: vec3f;
    var rim: f32;
    var cascade = 0u;
    loop {
        let lifted = offset + normal * (lift + clearance * frame.cascade_texels[cascade]);
        clip = (frame.cascade_from_offset[cascade] * vec4f(lifted, 1.0)).xyz;
        rim = max(abs(clip.x), abs(clip.y));
        if rim < 0.99 {
            break;
        }
        cascade++;
        // Not `frame.cascades`: with a loop that a uniform ends, Mesa 22's lavapipe compiles the
        // shader anew for each frame, and frees none of them.
        if cascade == 3u {
            return 1.0;
        }
    }
    let fade = select(0.0, smoothstep(0.85, 0.99, rim), cascade + 1u == frame.cascades);
    return mix(filter_shadow(clip, cascade, mask, masked), 1.0, fade);
}
