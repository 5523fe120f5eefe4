// Transforming and shading triangles that have a glTF material. Meshes and clusters both use it.

#import frame::{dither_value, frame, safe_normalize, to_eye}
#import instance::{DrawInstance, headlight_shading, instance_transform, is_dithered_away, tier_fade, wireframe_depth}
#import lighting::{SUN, SurfacePoint, ambient, apply_haze, haze_color, matte_albedo, shade, tone_map, transmittance}
#import pipeline::{
    ALPHA_TEST_CUTOFF, ALPHA_TEST_KEEP_TRANSLUCENT, ALPHA_TEST_NONE, ALPHA_TEST_SCREEN_DOOR, ALPHA_TEST_STOCHASTIC,
    SHADING_LEVEL_COLOR,
    SHADING_LIT, SHADING_MASK, SHADING_NORMAL_AND_DEPTH, SHADING_SHADOW_CASTER, SHADING_VERTEX_COLOR, SHADING_WIREFRAME,
    TIER_FULL_TO_MATTE, TIER_MATTE_TO_VERTEX, alpha_test, blends, dithers, is_depth_biased, sampled_maps, shading_mode,
    shading_tier,
}
#import shadows::{caster_dither_value, sun_visibility}

const BASE_COLOR_MAP = 0u;
const METALLIC_ROUGHNESS_MAP = 1u;
const NORMAL_MAP = 2u;
const OCCLUSION_MAP = 3u;
const EMISSIVE_MAP = 4u;

// Blended texels with at least this alpha are drawn as opaque.
const OPAQUE_ALPHA = 0.98;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) tangent: vec4f,
    // The first UV set is in xy, and the second in zw.
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
}

// Picks one of the two UV sets and transforms it.
struct UvMap {
    u: vec4f,
    v: vec4f,
    offset: vec4f,
}

struct MaterialUniform {
    base_color: vec4f,
    emissive: vec4f,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    uv_maps: array<UvMap, 5>,
    // Alpha cutoff in x.
    cutoff: vec4f,
}

@group(1) @binding(0) var base_color_map: texture_2d<f32>;
@group(1) @binding(1) var base_color_sampler: sampler;
@group(1) @binding(2) var metallic_roughness_map: texture_2d<f32>;
@group(1) @binding(3) var metallic_roughness_sampler: sampler;
@group(1) @binding(4) var normal_map: texture_2d<f32>;
@group(1) @binding(5) var normal_sampler: sampler;
@group(1) @binding(6) var occlusion_map: texture_2d<f32>;
@group(1) @binding(7) var occlusion_sampler: sampler;
@group(1) @binding(8) var emissive_map: texture_2d<f32>;
@group(1) @binding(9) var emissive_sampler: sampler;
@group(1) @binding(10) var<uniform> material: MaterialUniform;

// Centroid sampling keeps MSAA from extrapolating off the edge of a tiny triangle.
struct Fragment {
    // The position is invariant, since a blended level is drawn over its own depth prepass.
    @builtin(position) @invariant position: vec4f,
    @location(0) offset: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) color: vec4f,
    @location(3) uvs: vec4f,
    @location(4) tangent: vec4f,
    @location(5) @interpolate(flat, either) dither_ranges: vec4f,
    // The opacity under `blends()`, the shadow's normal bias, and the fade of the shading tier.
    @location(6) @interpolate(flat, either) amounts: vec3f,
    // Per-vertex light for each side. The haze's transmittance is in `front_light.a`.
    @location(7) @interpolate(perspective, centroid) front_light: vec4f,
    @location(8) @interpolate(perspective, centroid) back_light: vec3f,
}

fn has_map(slot: u32) -> bool {
    return (sampled_maps() & (1u << slot)) != 0u;
}

// Takes a vertex from object space to a fragment's inputs. `t` is how far it has morphed.
fn transform_vertex(v: Vertex, instance: DrawInstance, t: f32) -> Fragment {
    let transform = instance_transform(instance);
    var out: Fragment;
    out.offset = v.position * transform.rows + transform.origin;
    out.position = frame.clip_from_offset * vec4f(out.offset, 1.0);
    out.normal = safe_normalize(v.normal.xyz * transform.normal_rows);
    out.color = v.color;
    out.dither_ranges = instance.dither_ranges;
    out.amounts = vec3f(instance.amount_and_normal_bias, tier_fade(instance));
    if shading_tier() >= TIER_MATTE_TO_VERTEX {
        let normal = select(to_eye(out.offset), out.normal, dot(out.normal, out.normal) > 0.5);
        let n_dot_l = dot(normal, frame.to_sun);
        let sun = SUN * sun_visibility(out.offset, normal * sign(n_dot_l), out.amounts.y, out.dither_ranges.zw, dithers());
        out.front_light = vec4f(sun * saturate(n_dot_l) + ambient(normal), transmittance(length(out.offset) * frame.haze));
        out.back_light = sun * saturate(-n_dot_l) + ambient(-normal);
    }
    if sampled_maps() != 0u {
        out.uvs = v.uvs;
    }
    if has_map(NORMAL_MAP) {
        out.tangent = vec4f(safe_normalize(v.tangent.xyz * transform.rows), v.tangent.w * transform.handedness);
    }
    if shading_mode() == SHADING_LEVEL_COLOR || shading_mode() == SHADING_WIREFRAME {
        let level = instance.level_and_fade.x;
        let tint = mix(frame.level_colors[level], frame.level_colors[min(level + 1u, 15u)], t);
        out.color = vec4f(tint.rgb, v.color.a);
    }
    if shading_mode() == SHADING_WIREFRAME {
        out.position.z = wireframe_depth(out.position.z);
    }
    if is_depth_biased() {
        out.position.z *= 0.99998;
    }
    return out;
}

// Returns white if the material has no such map.
fn sample_map(slot: u32, map: texture_2d<f32>, filtering: sampler, uvs: vec4f) -> vec4f {
    if has_map(slot) {
        let m = material.uv_maps[slot];
        return textureSample(map, filtering, vec2f(dot(m.u, uvs), dot(m.v, uvs)) + m.offset.xy);
    }
    return vec4f(1.0);
}

fn facing_normal(in: Fragment, front: bool) -> vec3f {
    let face = safe_normalize(cross(safe_normalize(dpdy(in.offset)), safe_normalize(dpdx(in.offset))));
    return select(face, safe_normalize(in.normal) * select(-1.0, 1.0, front), dot(in.normal, in.normal) > 1e-8);
}

fn mapped_normal(in: Fragment, front: bool) -> vec3f {
    let normal = facing_normal(in, front);
    if !has_map(NORMAL_MAP) {
        return normal;
    }
    let bump = sample_map(NORMAL_MAP, normal_map, normal_sampler, in.uvs).xyz * 2.0 - 1.0;
    // On a back face the whole tangent frame is negated. The bitangent follows the normal by
    // itself.
    let tangent = safe_normalize(in.tangent.xyz);
    let bitangent = cross(normal, tangent) * select(1.0, -1.0, in.tangent.w < 0.0);
    let across = tangent * bump.x * select(-1.0, 1.0, front) + bitangent * bump.y;
    return safe_normalize(across * material.normal_scale + normal * bump.z);
}

fn lit_per_pixel(in: Fragment, front: bool, albedo: vec3f) -> vec3f {
    let normal = facing_normal(in, front);
    let shadow = sun_visibility(in.offset, normal, in.amounts.y, in.dither_ranges.zw, dithers());
    let occlusion = mix(1.0, sample_map(OCCLUSION_MAP, occlusion_map, occlusion_sampler, in.uvs).r, material.occlusion_strength);
    let plain = matte_albedo(albedo) * (SUN * saturate(dot(normal, frame.to_sun)) * shadow + ambient(normal) * occlusion);
    if shading_tier() == TIER_MATTE_TO_VERTEX {
        return plain;
    }
    let metallic_roughness = sample_map(METALLIC_ROUGHNESS_MAP, metallic_roughness_map, metallic_roughness_sampler, in.uvs);
    let shading = SurfacePoint(
        albedo,
        mapped_normal(in, front),
        saturate(material.metallic * metallic_roughness.b),
        saturate(material.roughness * metallic_roughness.g),
        occlusion,
    );
    let full = shade(shading, to_eye(in.offset), saturate(dot(shading.normal, frame.to_sun)) * shadow);
    return select(full, mix(full, plain, in.amounts.z), shading_tier() == TIER_FULL_TO_MATTE);
}

fn shaded(in: Fragment, front: bool, albedo: vec3f) -> vec3f {
    let emissive = sample_map(EMISSIVE_MAP, emissive_map, emissive_sampler, in.uvs).rgb * material.emissive.rgb;
    if shading_tier() < TIER_MATTE_TO_VERTEX {
        return tone_map(apply_haze(lit_per_pixel(in, front, albedo) + emissive, length(in.offset) * frame.haze));
    }
    var light = matte_albedo(albedo) * select(in.back_light, in.front_light.rgb, front);
    if shading_tier() == TIER_MATTE_TO_VERTEX {
        light = mix(lit_per_pixel(in, front, albedo), light, in.amounts.z);
    }
    return tone_map(mix(haze_color(), light + emissive, in.front_light.a));
}

fn white_noise(position: vec3f) -> f32 {
    var bits = dot(vec3u(vec2u(position.xy), bitcast<u32>(position.z)), vec3u(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du));
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    bits = (bits ^ (bits >> 13u)) * 0x297a2d39u;
    return f32(bits >> 8u) / 16777216.0;
}

fn shade_fragment(in: Fragment, front: bool) -> vec4f {
    let base = material.base_color * in.color * sample_map(BASE_COLOR_MAP, base_color_map, base_color_sampler, in.uvs);

    var color = base.rgb;
    var alpha = select(1.0, base.a, alpha_test() == ALPHA_TEST_KEEP_TRANSLUCENT) * select(1.0, in.amounts.x, blends());
    if shading_mode() == SHADING_LIT {
        color = shaded(in, front, base.rgb);
    } else if shading_mode() == SHADING_LEVEL_COLOR || shading_mode() == SHADING_VERTEX_COLOR {
        color = headlight_shading(in.color.rgb, facing_normal(in, front), in.offset);
    } else if shading_mode() == SHADING_MASK {
        color = vec3f(1.0);
    } else if shading_mode() == SHADING_WIREFRAME {
        color = in.color.rgb * 0.08;
    } else if shading_mode() == SHADING_NORMAL_AND_DEPTH {
        color = 0.5 + 0.5 * mapped_normal(in, front);
        alpha = in.position.z;
    }

    if dithers() && is_dithered_away(in.position, in.dither_ranges.xy) {
        discard;
    }
    if alpha_test() == ALPHA_TEST_STOCHASTIC {
        // In an impostor's atlas each layer needs its own noise, so that coverage adds up. A
        // shadow's noise must not move.
        if base.a <= select(white_noise(in.position.xyz), caster_dither_value(vec2u(in.position.xy)), shading_mode() == SHADING_SHADOW_CASTER) {
            discard;
        }
    } else if alpha_test() == ALPHA_TEST_SCREEN_DOOR {
        if base.a <= dither_value(vec2u(in.position.xy) / frame.dither_px) {
            discard;
        }
    } else if alpha_test() != ALPHA_TEST_NONE {
        let below = base.a < select(OPAQUE_ALPHA, material.cutoff.x, alpha_test() == ALPHA_TEST_CUTOFF);
        if below != (alpha_test() == ALPHA_TEST_KEEP_TRANSLUCENT) {
            discard;
        }
    }
    return vec4f(color, alpha);
}
