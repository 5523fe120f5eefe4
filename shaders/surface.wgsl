// Triangles with one material, wherever their vertices come from.

const BASE_COLOR_MAP = 0u;
const METALLIC_ROUGHNESS_MAP = 1u;
const NORMAL_MAP = 2u;
const OCCLUSION_MAP = 3u;
const EMISSIVE_MAP = 4u;

const CUT_NOTHING = 0u;
const CUT_BELOW_CUTOFF = 1u;
const CUT_TRANSLUCENT = 2u;
const CUT_SOLID = 3u;
const CUT_DITHERED = 4u;

// Blended texels at least this opaque are drawn as solid.
const SOLID = 0.98;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) tangent: vec4f,
    // Two sets.
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
}

// The same vertex in the next level.
struct Target {
    @location(5) position: vec3f,
    @location(6) normal: vec4f,
    @location(7) tangent: vec4f,
    @location(8) uvs: vec4f,
    @location(9) color: vec4f,
}

// Picks one of the two UV sets and transforms it.
struct UvMap {
    u: vec4f,
    v: vec4f,
    offset: vec4f,
}

struct Material {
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
@group(1) @binding(10) var<uniform> material: Material;

// Centroid sampling keeps MSAA from extrapolating off the edge of a tiny triangle.
struct Fragment {
    // Invariant, since a ghost is drawn where an earlier draw has left its depth.
    @builtin(position) @invariant position: vec4f,
    @location(0) offset: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) color: vec4f,
    @location(3) uvs: vec4f,
    @location(4) tangent: vec4f,
    @location(5) @interpolate(flat, either) masks: vec4f,
    // A ghost's opacity, the lift, and the fade of its tier.
    @location(6) @interpolate(flat, either) amounts: vec3f,
    // The light on the front with the air's clarity, and the light on the back.
    @location(7) @interpolate(perspective, centroid) front_light: vec4f,
    @location(8) @interpolate(perspective, centroid) back_light: vec3f,
}

fn has_map(slot: u32) -> bool {
    return (MAPS & (1u << slot)) != 0u;
}

// What every vertex function of a mesh ends with. `t` is how far it has morphed.
fn placed(v: Vertex, instance: DrawInstance, t: f32) -> Fragment {
    let placement = placement_of(instance);
    var out: Fragment;
    out.offset = v.position * placement.rows + placement.origin;
    out.position = frame.clip_from_offset * vec4f(out.offset, 1.0);
    out.normal = unit(v.normal.xyz * placement.normal_rows);
    out.color = v.color;
    out.masks = instance.masks;
    out.amounts = vec3f(instance.amount_and_lift, tier_fade(instance));
    if TIER >= TIER_MATTE_TO_VERTEX {
        let normal = select(to_eye(out.offset), out.normal, dot(out.normal, out.normal) > 0.5);
        let slant = dot(normal, frame.to_sun);
        let sun = SUN * sunlight(out.offset, normal * sign(slant), out.amounts.y, out.masks.zw, DITHERS);
        out.front_light = vec4f(sun * saturate(slant) + ambient(normal), clarity(length(out.offset) * frame.haze));
        out.back_light = sun * saturate(-slant) + ambient(-normal);
    }
    if MAPS != 0u {
        out.uvs = v.uvs;
    }
    if has_map(NORMAL_MAP) {
        out.tangent = vec4f(unit(v.tangent.xyz * placement.rows), v.tangent.w * placement.handedness);
    }
    if LOOK == LOOK_LEVEL || LOOK == LOOK_LINES {
        let level = instance.level_and_fade.x;
        let tint = mix(frame.level_colors[level], frame.level_colors[min(level + 1u, 15u)], t);
        out.color = vec4f(tint.rgb, v.color.a);
    }
    if LOOK == LOOK_LINES {
        out.position.z = depth_of_lines(out.position.z);
    }
    if RECEDES {
        out.position.z *= 0.99998;
    }
    return out;
}

// White where the material has no such map.
fn texel(slot: u32, map: texture_2d<f32>, filtering: sampler, uvs: vec4f) -> vec4f {
    if has_map(slot) {
        let m = material.uv_maps[slot];
        return textureSample(map, filtering, vec2f(dot(m.u, uvs), dot(m.v, uvs)) + m.offset.xy);
    }
    return vec4f(1.0);
}

fn facing_normal(in: Fragment, front: bool) -> vec3f {
    let face = unit(cross(unit(dpdy(in.offset)), unit(dpdx(in.offset))));
    return select(face, unit(in.normal) * select(-1.0, 1.0, front), dot(in.normal, in.normal) > 1e-8);
}

fn mapped_normal(in: Fragment, front: bool) -> vec3f {
    let normal = facing_normal(in, front);
    if !has_map(NORMAL_MAP) {
        return normal;
    }
    let bump = texel(NORMAL_MAP, normal_map, normal_sampler, in.uvs).xyz * 2.0 - 1.0;
    // From behind, the whole frame turns over; the bitangent follows the normal by itself.
    let tangent = unit(in.tangent.xyz);
    let bitangent = cross(normal, tangent) * select(1.0, -1.0, in.tangent.w < 0.0);
    let across = tangent * bump.x * select(-1.0, 1.0, front) + bitangent * bump.y;
    return unit(across * material.normal_scale + normal * bump.z);
}

fn lit_per_pixel(in: Fragment, front: bool, albedo: vec3f) -> vec3f {
    let normal = facing_normal(in, front);
    let shadow = sunlight(in.offset, normal, in.amounts.y, in.masks.zw, DITHERS);
    let occlusion = mix(1.0, texel(OCCLUSION_MAP, occlusion_map, occlusion_sampler, in.uvs).r, material.occlusion_strength);
    let plain = matte(albedo) * (SUN * saturate(dot(normal, frame.to_sun)) * shadow + ambient(normal) * occlusion);
    if TIER == TIER_MATTE_TO_VERTEX {
        return plain;
    }
    let finish = texel(METALLIC_ROUGHNESS_MAP, metallic_roughness_map, metallic_roughness_sampler, in.uvs);
    let shading = Shading(
        albedo,
        mapped_normal(in, front),
        saturate(material.metallic * finish.b),
        saturate(material.roughness * finish.g),
        occlusion,
    );
    let full = shade(shading, to_eye(in.offset), saturate(dot(shading.normal, frame.to_sun)) * shadow);
    return select(full, mix(full, plain, in.amounts.z), TIER == TIER_FULL_TO_MATTE);
}

fn shaded(in: Fragment, front: bool, albedo: vec3f) -> vec3f {
    let emissive = texel(EMISSIVE_MAP, emissive_map, emissive_sampler, in.uvs).rgb * material.emissive.rgb;
    if TIER < TIER_MATTE_TO_VERTEX {
        return tone_map(through_haze(lit_per_pixel(in, front, albedo) + emissive, length(in.offset) * frame.haze));
    }
    var light = matte(albedo) * select(in.back_light, in.front_light.rgb, front);
    if TIER == TIER_MATTE_TO_VERTEX {
        light = mix(lit_per_pixel(in, front, albedo), light, in.amounts.z);
    }
    return tone_map(mix(HORIZON, light + emissive, in.front_light.a));
}

fn white_noise(position: vec3f) -> f32 {
    var bits = dot(vec3u(vec2u(position.xy), bitcast<u32>(position.z)), vec3u(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du));
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    bits = (bits ^ (bits >> 13u)) * 0x297a2d39u;
    return f32(bits >> 8u) / 16777216.0;
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = material.base_color * in.color * texel(BASE_COLOR_MAP, base_color_map, base_color_sampler, in.uvs);

    var color = base.rgb;
    var alpha = select(1.0, base.a, CUT == CUT_SOLID) * select(1.0, in.amounts.x, GHOSTS);
    if LOOK == LOOK_SHADED {
        color = shaded(in, front, base.rgb);
    } else if LOOK == LOOK_LEVEL || LOOK == LOOK_PAINTED {
        color = under_a_headlight(in.color.rgb, facing_normal(in, front), in.offset);
    } else if LOOK == LOOK_MASK {
        color = vec3f(1.0);
    } else if LOOK == LOOK_LINES {
        color = in.color.rgb * 0.08;
    } else if LOOK == LOOK_SURFACE {
        color = 0.5 + 0.5 * mapped_normal(in, front);
        alpha = in.position.z;
    }

    if DITHERS && is_dithered_away(in.position, in.masks.xy) {
        discard;
    }
    if CUT == CUT_DITHERED {
        // In an atlas, each layer has noise of its own, so that layers add up. A shadow must hold still.
        if base.a <= select(white_noise(in.position.xyz), caster_dither_value(vec2u(in.position.xy)), LOOK == LOOK_CASTER) {
            discard;
        }
    } else if CUT != CUT_NOTHING {
        let below = base.a < select(SOLID, material.cutoff.x, CUT == CUT_BELOW_CUTOFF);
        if below != (CUT == CUT_SOLID) {
            discard;
        }
    }
    return vec4f(color, alpha);
}
