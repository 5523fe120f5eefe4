// Sampling the sun's cascaded shadow maps.

#import frame::{dither_value, frame, is_in_dither_range}

override SHADOWS: bool = false;

@group(0) @binding(1) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// Casters dither with a period of four texels, which the filter's box averages exactly.
fn caster_dither_value(texel: vec2u) -> f32 {
    return dither_value(texel & vec2u(3u));
}

// Percentage-closer filtering over 4×4 texels. If `dithered`, only texels whose dither value is in
// the dither range count.
fn filter_shadow(clip: vec3f, cascade: u32, dither_range: vec2f, dithered: bool) -> f32 {
    let size = vec2f(textureDimensions(shadow_maps));
    let corner = (clip.xy * vec2f(0.5, -0.5) + 0.5) * size - 2.0;
    let first = floor(corner);
    // Each holds the lit weight in x, and the total weight in y.
    var all_texels = vec2f(0.0);
    var masked_texels = vec2f(0.0);
    for (var block = 0u; block < 9u; block++) {
        let start = first + 2.0 * vec2f(vec2u(block % 3u, block / 3u));
        let lit = textureGatherCompare(shadow_maps, shadow_sampler, (start + 1.0) / size, cascade, saturate(clip.z));
        let x = start.x + vec4f(0.0, 1.0, 1.0, 0.0);
        let y = start.y + vec4f(1.0, 1.0, 0.0, 0.0);
        let weights = saturate(2.5 - abs(x - corner.x - 1.5)) * saturate(2.5 - abs(y - corner.y - 1.5));
        all_texels += vec2f(dot(lit, weights), dot(vec4f(1.0), weights));
        for (var i = 0u; dithered && i < 4u; i++) {
            let counts = is_in_dither_range(dither_range, caster_dither_value(vec2u(vec2f(x[i], y[i]))));
            masked_texels += vec2f(lit[i], 1.0) * select(0.0, weights[i], counts);
        }
    }
    return select(all_texels.x / all_texels.y, masked_texels.x / masked_texels.y, masked_texels.y > 0.0);
}

// The share of the sun's light that reaches a point, sampled at least `normal_bias` along its
// normal.
fn sun_visibility(offset: vec3f, normal: vec3f, normal_bias: f32, dither_range: vec2f, dithered: bool) -> f32 {
    if !SHADOWS {
        return 1.0;
    }
    // This bias, in texels, lets a slanting plane clear the corners of the filter.
    let slope_bias = 0.5 + 3.2 * length(cross(normal, frame.to_sun));
    var clip: vec3f;
    var edge_distance: f32;
    var cascade = 0u;
    loop {
        let biased = offset + normal * (normal_bias + slope_bias * frame.cascade_texels[cascade]);
        clip = (frame.cascade_from_offset[cascade] * vec4f(biased, 1.0)).xyz;
        edge_distance = max(abs(clip.x), abs(clip.y));
        if edge_distance < 0.99 {
            break;
        }
        cascade++;
        // The bound is a constant and not `frame.cascades`: if a uniform ends the loop, Mesa 22's
        // lavapipe compiles the shader again in each frame, and leaks it.
        if cascade == 3u {
            return 1.0;
        }
    }
    let fade = select(0.0, smoothstep(0.85, 0.99, edge_distance), cascade + 1u == frame.cascades);
    return mix(filter_shadow(clip, cascade, dither_range, dithered), 1.0, fade);
}
