// Patches of a height field: instances of one grid, which has no vertex buffer.

#import frame::{frame, safe_normalize}
#import instance::{headlight_shading, wireframe_depth}
#import lighting::{SUN, ambient, apply_haze, tone_map}
#import pipeline::{
    SHADING_ALBEDO, SHADING_LEVEL_COLOR, SHADING_LIT, SHADING_MASK, SHADING_SHADOW_CASTER, SHADING_VERTEX_COLOR,
    SHADING_WIREFRAME, shading_mode,
}
#import shadows::sun_visibility

// The cells along a side of a patch. Its skirt adds a ring of vertices around them.
const PATCH_CELLS = 8u;
// How far a skirt leans out, in cells, so that it also shows from straight above.
const FLARE = 0.03;

struct TerrainUniform {
    // The column and row of the last sample.
    last: vec2u,
    spacing: vec2f,
    lowest: f32,
    relief: f32,
    // Samples fill the texture in row-major order, wrapped at a width of `1 << row_shift`.
    row_shift: u32,
    _padding: u32,
}

@group(1) @binding(0) var heights: texture_2d<f32>;
@group(1) @binding(1) var noise_map: texture_2d<f32>;
@group(1) @binding(2) var noise_sampler: sampler;
@group(1) @binding(3) var<uniform> terrain: TerrainUniform;

struct Patch {
    @location(0) first_sample: vec2u,
    @location(1) level: u32,
    @location(2) skirt: f32,
    // How far the patch has morphed at its corners, edges and middle: three rows of three.
    @location(3) north: vec4f,
    @location(4) middle: vec4f,
    @location(5) south: vec4f,
}

struct Fragment {
    @builtin(position) @invariant position: vec4f,
    @location(0) offset: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) tint: vec3f,
}

fn height(sample: vec2u) -> f32 {
    let index = sample.y * (terrain.last.x + 1u) + sample.x;
    let row = index >> terrain.row_shift;
    return textureLoad(heights, vec2u(index - (row << terrain.row_shift), row), 0).r;
}

fn point_at(sample: vec2u) -> vec3f {
    let place = (vec2f(sample) - 0.5 * vec2f(terrain.last)) * terrain.spacing;
    return vec3f(place.x, height(sample), place.y);
}

fn normal_at(sample: vec2u, step: u32) -> vec3f {
    let before = max(sample, vec2u(step)) - step;
    let after = min(sample + step, terrain.last);
    let rise = vec2f(
        height(vec2u(after.x, sample.y)) - height(vec2u(before.x, sample.y)),
        height(vec2u(sample.x, after.y)) - height(vec2u(sample.x, before.y)),
    );
    let slope = rise / (vec2f(after - before) * terrain.spacing);
    return normalize(vec3f(-slope.x, 1.0, -slope.y));
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, instance: Patch) -> Fragment {
    let ringed = vec2u(index % (PATCH_CELLS + 3u), index / (PATCH_CELLS + 3u));
    let corner = clamp(ringed, vec2u(1u), vec2u(PATCH_CELLS + 1u)) - 1u;
    let row = select(select(instance.middle, instance.south, corner.y == PATCH_CELLS), instance.north, corner.y == 0u);
    let morph = select(select(row.y, row.z, corner.x == PATCH_CELLS), row.x, corner.x == 0u);

    // An odd vertex slides onto the even one before it. Once there it is that vertex to the last
    // bit, which leaves the rasteriser no T-junction to leak through.
    let step = 1u << instance.level;
    let end = min(instance.first_sample + (corner & vec2u(~1u)) * step, terrain.last);
    let start = select(min(instance.first_sample + corner * step, terrain.last), end, morph > 0.999);
    var point = point_at(start);
    var normal: vec3f;
    if shading_mode() != SHADING_SHADOW_CASTER && shading_mode() != SHADING_MASK {
        normal = mix(normal_at(start, step), normal_at(end, 2u * step), morph);
    }
    if any(start != end) {
        point += (point_at(end) - point) * morph;
    }
    let outwards = vec2i(ringed) - vec2i(corner) - 1;
    let beyond = vec2i(start) + outwards;
    if any(outwards != vec2i(0)) && all(beyond >= vec2i(0)) && all(beyond <= vec2i(terrain.last)) {
        let flare = vec2f(outwards) * terrain.spacing * f32(step) * FLARE;
        point += vec3f(flare.x, -instance.skirt, flare.y);
    }

    var out: Fragment;
    out.offset = point - frame.eye;
    out.position = frame.clip_from_offset * vec4f(out.offset, 1.0);
    out.normal = normal;
    out.tint = mix(frame.level_colors[instance.level % 16u], frame.level_colors[(instance.level + 1u) % 16u], morph).rgb;
    if shading_mode() == SHADING_WIREFRAME {
        out.position.z = wireframe_depth(out.position.z);
    }
    return out;
}

// Grass in the lowlands, scrub above it, rock where it is steep or high, and snow on top.
fn ground_cover(point: vec3f, normal: vec3f) -> vec3f {
    let place = point.xz / terrain.spacing.x;
    let patches = textureSample(noise_map, noise_sampler, place / 310.0).r - 0.5;
    // The fine noise is warped, or its tiling would show from afar.
    let tufts = textureSample(noise_map, noise_sampler, mat2x2f(0.8, 0.6, -0.6, 0.8) * place / 23.0 + 4.0 * patches).g - 0.5;
    let altitude = (point.y - terrain.lowest) / terrain.relief + 0.25 * patches + 0.1 * tufts;
    let steepness = 1.0 - normal.y + 0.12 * tufts;

    let grass = mix(vec3f(0.075, 0.14, 0.025), vec3f(0.20, 0.22, 0.05), saturate(0.5 + 2.2 * patches + 1.6 * tufts));
    let green = mix(grass, vec3f(0.06, 0.09, 0.035), smoothstep(0.15, 0.45, altitude));
    let rock = vec3f(0.21, 0.19, 0.17) * (1.0 + 1.4 * tufts + patches);
    let bare = max(smoothstep(0.14, 0.26, steepness), smoothstep(0.52, 0.68, altitude));
    let snow = smoothstep(0.68, 0.76, altitude) * (1.0 - smoothstep(0.25, 0.4, steepness));
    return mix(mix(green, rock, bare), vec3f(0.8, 0.82, 0.86), snow);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    let normal = safe_normalize(in.normal);
    var color = vec3f(1.0);
    if shading_mode() == SHADING_LIT || shading_mode() == SHADING_ALBEDO {
        color = ground_cover(in.offset + frame.eye, normal);
    }
    if shading_mode() == SHADING_LIT {
        let sun = saturate(dot(normal, frame.to_sun)) * sun_visibility(in.offset, normal, 0.0, vec2f(0.0, 1.0), false);
        color = tone_map(apply_haze(color * (SUN * sun + ambient(normal)), length(in.offset) * frame.haze));
    } else if shading_mode() == SHADING_LEVEL_COLOR || shading_mode() == SHADING_VERTEX_COLOR {
        color = headlight_shading(select(color, in.tint, shading_mode() == SHADING_LEVEL_COLOR), normal, in.offset);
    } else if shading_mode() == SHADING_WIREFRAME {
        color = in.tint * 0.08;
    }
    return vec4f(color, 1.0);
}
