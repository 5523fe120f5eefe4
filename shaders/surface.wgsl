// Instances of one level of one object, with one material.

// A pipeline leaves out what its draws do not need.
override MORPHS: bool;
override DITHERS: bool;
override GHOSTS: bool;
override RECEDES: bool;
override MAPS: u32;
override LOOK: u32;
override CUT: u32;

const BASE_COLOR_MAP = 0u;
const METALLIC_ROUGHNESS_MAP = 1u;
const NORMAL_MAP = 2u;
const OCCLUSION_MAP = 3u;
const EMISSIVE_MAP = 4u;

const LOOK_SHADED = 0u;
const LOOK_ALBEDO = 1u;
const LOOK_LEVEL = 2u;
const LOOK_PAINTED = 3u;
const LOOK_MASK = 4u;
const LOOK_LINES = 5u;

const CUT_NOTHING = 0u;
const CUT_BELOW_CUTOFF = 1u;
const CUT_TRANSLUCENT = 2u;
const CUT_SOLID = 3u;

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

struct DrawInstance {
    @location(10) row_x: vec4f,
    @location(11) row_y: vec4f,
    @location(12) row_z: vec4f,
    @location(13) mask: vec2f,
    // How far it has morphed, or a ghost's opacity.
    @location(14) amount: f32,
    @location(15) level: f32,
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
    // The dither mask, and the opacity.
    @location(5) @interpolate(flat, either) mask: vec3f,
}

fn has_map(slot: u32) -> bool {
    return (MAPS & (1u << slot)) != 0u;
}

@vertex
fn vertex(start: Vertex, end: Target, instance: DrawInstance) -> Fragment {
    let t = select(0.0, instance.amount, MORPHS);
    var v = start;
    if MORPHS {
        v = Vertex(
            mix(start.position, end.position, t),
            mix(start.normal, end.normal, t),
            mix(start.tangent, end.tangent, t),
            mix(start.uvs, end.uvs, t),
            mix(start.color, end.color, t),
        );
    }

    // A vector times a matrix of rows is that matrix times the vector.
    let rows = mat3x3f(instance.row_x.xyz, instance.row_y.xyz, instance.row_z.xyz);
    let cofactors = mat3x3f(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    let handedness = select(1.0, -1.0, dot(rows[0], cofactors[0]) < 0.0);
    let origin = vec3f(instance.row_x.w, instance.row_y.w, instance.row_z.w) - frame.eye;

    var out: Fragment;
    out.offset = v.position * rows + origin;
    out.position = frame.clip_from_offset * vec4f(out.offset, 1.0);
    out.normal = unit(v.normal.xyz * cofactors) * handedness;
    out.color = v.color;
    out.mask = vec3f(instance.mask, instance.amount);
    if MAPS != 0u {
        out.uvs = v.uvs;
    }
    if has_map(NORMAL_MAP) {
        out.tangent = vec4f(unit(v.tangent.xyz * rows), v.tangent.w * handedness);
    }
    if LOOK == LOOK_LEVEL || LOOK == LOOK_LINES {
        let level = u32(instance.level);
        let tint = mix(frame.level_colors[level], frame.level_colors[min(level + 1u, 15u)], t);
        out.color = vec4f(tint.rgb, v.color.a);
    }
    if LOOK == LOOK_LINES {
        // Just in front of the faces that they outline.
        out.position.z *= select(1.002, 1.00005, frame.orthographic != 0u);
    }
    if RECEDES {
        out.position.z *= 0.99998;
    }
    return out;
}

// An 8×8 Bayer matrix: the bits of x ^ y and y, interleaved in reverse.
fn dither_value(pixel: vec2u) -> f32 {
    let both = vec2u(pixel.x ^ pixel.y, pixel.y);
    let spread = ((both & vec2u(1u)) << vec2u(4u)) | ((both & vec2u(2u)) << vec2u(1u)) | ((both & vec2u(4u)) >> vec2u(2u));
    return (f32(2u * spread.x + spread.y) + 0.5) / 64.0;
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

fn shaded(in: Fragment, front: bool, albedo: vec3f) -> vec3f {
    let finish = texel(METALLIC_ROUGHNESS_MAP, metallic_roughness_map, metallic_roughness_sampler, in.uvs);
    let occlusion = texel(OCCLUSION_MAP, occlusion_map, occlusion_sampler, in.uvs).r;
    let emissive = texel(EMISSIVE_MAP, emissive_map, emissive_sampler, in.uvs).rgb * material.emissive.rgb;
    let shading = Shading(
        albedo,
        mapped_normal(in, front),
        saturate(material.metallic * finish.b),
        saturate(material.roughness * finish.g),
        mix(1.0, occlusion, material.occlusion_strength),
    );
    return tone_map(through_haze(shade(shading, to_eye(in.offset)) + emissive, length(in.offset) * frame.haze));
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = material.base_color * in.color * texel(BASE_COLOR_MAP, base_color_map, base_color_sampler, in.uvs);

    var color = base.rgb;
    if LOOK == LOOK_SHADED {
        color = shaded(in, front, base.rgb);
    } else if LOOK == LOOK_LEVEL || LOOK == LOOK_PAINTED {
        // Lit from above the eye, so that no side is too dark to read its colour.
        let light = unit(to_eye(in.offset) + vec3f(0.0, 0.7, 0.0));
        color = in.color.rgb * (0.3 + 0.7 * saturate(dot(facing_normal(in, front), light)));
    } else if LOOK == LOOK_MASK {
        color = vec3f(1.0);
    } else if LOOK == LOOK_LINES {
        color = in.color.rgb * 0.08;
    }

    if DITHERS {
        let value = dither_value(vec2u(in.position.xy) / frame.dither_px);
        if value < in.mask.x || value >= in.mask.y {
            discard;
        }
    }
    if CUT != CUT_NOTHING {
        let below = base.a < select(SOLID, material.cutoff.x, CUT == CUT_BELOW_CUTOFF);
        if below != (CUT == CUT_SOLID) {
            discard;
        }
    }
    return vec4f(color, select(1.0, base.a, CUT == CUT_SOLID) * select(1.0, in.mask.z, GHOSTS));
}
