// An octahedral impostor: a quad that faces the eye, and blends the three nearest views of its
// atlas.
//
// Each view is sampled where the line of sight crosses that view's own plane, along that view's own
// axes. So the quad's roll does not matter, and nothing flips at the poles.

#import frame::{frame, safe_normalize, to_eye}
#import instance::{DrawInstance, headlight_shading, instance_transform, is_dithered_away, tier_fade}
#import lighting::{SUN, SurfacePoint, ambient, apply_haze, matte_albedo, shade, tone_map}
#import pipeline::{
    SHADING_LEVEL_COLOR, SHADING_LIT, SHADING_MASK, SHADING_VERTEX_COLOR, SHADING_WIREFRAME, TIER_MATTE_TO_VERTEX,
    dithers, shading_mode, shading_tier,
}
#import shadows::sun_visibility

struct ImpostorUniform {
    center: vec3f,
    // Half the side of the square that each view shows.
    half_side: f32,
    // The object's bounding box, about `center`.
    box_center: vec3f,
    // Views along a side of the atlas. A billboard has one.
    grid: f32,
    box_half: vec3f,
    view_px: f32,
    metallic: f32,
    roughness: f32,
    hemisphere: u32,
    unlit: u32,
}

// Albedo and coverage.
@group(1) @binding(0) var color_map: texture_2d<f32>;
@group(1) @binding(1) var color_sampler: sampler;
// The mean normal in the object's space, and the depth towards the eye.
@group(1) @binding(2) var surface_map: texture_2d<f32>;
@group(1) @binding(3) var surface_sampler: sampler;
@group(1) @binding(4) var<uniform> impostor: ImpostorUniform;

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) offset: vec3f,
    // The texture coordinates within each of the three views.
    @location(1) us: vec3f,
    @location(2) vs: vec3f,
    // In xyz, the three views' cells in the atlas. In w, the pixel that anchors the alpha test's
    // noise.
    @location(3) @interpolate(flat, either) columns: vec4f,
    @location(4) @interpolate(flat, either) rows: vec4f,
    // In xyz, the three views' weights. In w, the mip.
    @location(5) @interpolate(flat, either) weights: vec4f,
    // In xyz, the vector from the quad to the front of the sphere. In w, the shadow's normal bias.
    @location(6) @interpolate(flat, either) front: vec4f,
    // In xyz, the rows that transform a normal. In w: the level, the shading tier's fade, and a
    // seed.
    @location(7) @interpolate(flat, either) normal_x: vec4f,
    @location(8) @interpolate(flat, either) normal_y: vec4f,
    @location(9) @interpolate(flat, either) normal_z: vec4f,
    @location(10) @interpolate(flat, either) dither_ranges: vec4f,
}

struct Output {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

fn fold_octahedron(p: vec2f) -> vec2f {
    return (1.0 - abs(p.yx)) * select(vec2f(-1.0), vec2f(1.0), p >= vec2f(0.0));
}

// The direction that a cell of the atlas was baked from. Rust: `Viewpoints::direction`.
fn direction(cell: vec2f) -> vec3f {
    let square = 2.0 * cell / (impostor.grid - 1.0) - 1.0;
    let p = select(square, vec2f(square.x + square.y, square.x - square.y) / 2.0, impostor.hemisphere != 0u);
    let height = 1.0 - abs(p.x) - abs(p.y);
    let across = select(p, fold_octahedron(p), height < 0.0);
    return normalize(vec3f(across.x, height, across.y));
}

// The inverse of `direction`.
fn cell_of_direction(toward: vec3f) -> vec2f {
    let p = toward.xz / dot(abs(toward), vec3f(1.0));
    let square = select(select(p, fold_octahedron(p), toward.y < 0.0), vec2f(p.x + p.y, p.x - p.y), impostor.hemisphere != 0u);
    return (square + 1.0) / 2.0 * (impostor.grid - 1.0);
}

// A view's axes: right, up and towards the eye. Rust: `Viewpoints::axes`.
fn axes(toward: vec3f) -> mat3x3f {
    let level = vec3f(toward.z, 0.0, -toward.x);
    let right = select(vec3f(1.0, 0.0, 0.0), safe_normalize(level), dot(level, level) > 1e-8);
    return mat3x3f(right, cross(toward, right), toward);
}

fn to_screen_px(offset: vec3f) -> vec2f {
    let clip = frame.clip_from_offset * vec4f(offset, 1.0);
    return (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * frame.size_px;
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, instance: DrawInstance) -> Fragment {
    let transform = instance_transform(instance);
    let center = impostor.center * transform.rows + transform.origin;
    var toward = safe_normalize(transform.normal_rows * to_eye(center));
    if impostor.hemisphere != 0u {
        toward = safe_normalize(vec3f(toward.x, max(toward.y, 1e-3), toward.z));
    }
    let facing = axes(toward);
    let billboard = impostor.grid == 1.0;

    let center_px = to_screen_px(center);
    let size_px = 2.0 * distance(center_px, to_screen_px(center + facing[1] * impostor.half_side * transform.rows));
    let mip = clamp(log2(impostor.view_px / size_px), 0.0, f32(textureNumLevels(color_map) - 1u));

    // The quad is cut down to the box, with room for the filter and for parallax.
    let baked_axes = axes(select(toward, vec3f(0.0, 0.0, 1.0), billboard));
    let margin = impostor.half_side * (2.0 * exp2(mip) / impostor.view_px + select(0.5 / impostor.grid, 0.0, billboard));
    let reach = vec2f(dot(abs(baked_axes[0]), impostor.box_half), dot(abs(baked_axes[1]), impostor.box_half)) + margin;
    let side = 2.0 * vec2f(vec2u(index & 1u, index >> 1u)) - 1.0;
    let corner = clamp((impostor.box_center * baked_axes).xy + side * reach, vec2f(-impostor.half_side), vec2f(impostor.half_side));
    let point = facing * vec3f(corner, 0.0);

    var out: Fragment;
    out.offset = center + point * transform.rows;
    out.position = frame.clip_from_offset * vec4f(out.offset, 1.0);

    // The corners of the grid's triangle that holds this direction.
    let place = cell_of_direction(toward);
    let first = clamp(floor(place), vec2f(0.0), vec2f(max(impostor.grid - 2.0, 0.0)));
    let within = place - first;
    let steps = select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 1.0), within.x > within.y);
    out.columns = vec4f(first.x + steps, floor(center_px.x));
    out.rows = vec4f(first.y + vec3f(0.0, 1.0 - steps.y, 1.0), floor(center_px.y));
    out.weights = vec4f(1.0 - max(within.x, within.y), abs(within.x - within.y), min(within.x, within.y), mip);
    for (var k = 0u; k < 3u; k++) {
        let view = axes(select(direction(vec2f(out.columns[k], out.rows[k])), toward, billboard));
        let crossing = (point - toward * dot(point, view[2]) / dot(toward, view[2])) * view;
        out.us[k] = 0.5 + 0.5 * crossing.x / impostor.half_side;
        out.vs[k] = 0.5 - 0.5 * crossing.y / impostor.half_side;
    }

    // A billboard's normals turn with it.
    let turned = facing * transpose(baked_axes);
    let normal_rows = transpose(turned) * transform.normal_rows;
    let seed = fract(dot(vec3f(instance.row_x.w, instance.row_y.w, instance.row_z.w), vec3f(7.31, 3.17, 5.93)));
    out.normal_x = vec4f(normal_rows[0], f32(instance.level_and_fade.x));
    out.normal_y = vec4f(normal_rows[1], tier_fade(instance));
    out.normal_z = vec4f(normal_rows[2], seed);
    out.front = vec4f(toward * impostor.half_side * transform.rows, instance.amount_and_normal_bias.y);
    out.dither_ranges = instance.dither_ranges;
    return out;
}

// Interleaved gradient noise (Jimenez 2014). A Bayer matrix would correlate with the transition's
// dither.
fn noise(pixel: vec2f, seed: f32) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))) + seed);
}

fn light_impostor(in: Fragment, albedo: vec3f, mean_normal: vec3f, offset: vec3f) -> vec3f {
    let normal = safe_normalize(mean_normal);
    // A short mean normal stands for many normals that disagree, some of which face the sun from
    // any side.
    let n_dot_l = dot(mean_normal, frame.to_sun);
    let scatter = saturate(1.0 - dot(mean_normal, mean_normal)) / 3.0;
    let shadow = sun_visibility(offset, frame.to_sun, in.front.w, in.dither_ranges.zw, dithers());
    let sun = 0.5 * (n_dot_l + sqrt(n_dot_l * n_dot_l + scatter)) * shadow;
    var light = matte_albedo(albedo) * (SUN * sun + ambient(mean_normal));
    if shading_tier() < TIER_MATTE_TO_VERTEX {
        // Only light that reaches the mean normal is specular, or a grazing normal would flare.
        let direct = min(sun, saturate(dot(normal, frame.to_sun)) * shadow);
        let scattered = albedo * (1.0 - impostor.metallic) * SUN * (sun - direct);
        let full = shade(SurfacePoint(albedo, normal, impostor.metallic, impostor.roughness, 1.0), to_eye(offset), direct) + scattered;
        light = mix(full, light, in.normal_y.w);
    }
    return tone_map(apply_haze(light, length(offset) * frame.haze));
}

@fragment
fn fragment(in: Fragment) -> Output {
    // Samples stay half a texel of the coarser mip inside their view, or they would bleed into the
    // next.
    let border = 0.5 * exp2(ceil(in.weights.w)) / impostor.view_px;
    var uvs: array<vec2f, 3>;
    var weights: vec3f;
    var albedo = vec3f(0.0);
    for (var k = 0u; k < 3u; k++) {
        let within = vec2f(in.us[k], in.vs[k]);
        uvs[k] = (vec2f(in.columns[k], in.rows[k]) + clamp(within, vec2f(border), vec2f(1.0 - border))) / impostor.grid;
        let color = textureSampleLevel(color_map, color_sampler, uvs[k], in.weights.w);
        weights[k] = select(0.0, in.weights[k] * color.a, all(within == saturate(within)));
        albedo += weights[k] * color.rgb;
    }
    let coverage = weights.x + weights.y + weights.z;
    // A fixed cutoff would fatten dense leaves and lose sparse ones.
    let threshold = noise(in.position.xy - vec2f(in.columns.w, in.rows.w), in.normal_z.w);
    if (coverage <= threshold && shading_mode() != SHADING_WIREFRAME) || (dithers() && is_dithered_away(in.position, in.dither_ranges.xy)) {
        discard;
    }
    // Most of a quad is empty, so the second map is read only after the discard.
    var surface = vec4f(0.0);
    for (var k = 0u; k < 3u; k++) {
        surface += weights[k] * textureSampleLevel(surface_map, surface_sampler, uvs[k], in.weights.w);
    }
    albedo /= max(coverage, 1e-6);
    surface = 2.0 * surface / max(coverage, 1e-6) - 1.0;

    let offset = in.offset + in.front.xyz * select(surface.w, 0.0, shading_mode() == SHADING_WIREFRAME);
    let normal = safe_normalize(surface.xyz * mat3x3f(in.normal_x.xyz, in.normal_y.xyz, in.normal_z.xyz)) * min(length(surface.xyz), 1.0);
    let tint = frame.level_colors[u32(in.normal_x.w)].rgb;
    var color = albedo;
    if shading_mode() == SHADING_LIT && impostor.unlit == 0u {
        color = light_impostor(in, albedo, normal, offset);
    } else if shading_mode() == SHADING_LEVEL_COLOR || shading_mode() == SHADING_VERTEX_COLOR {
        color = headlight_shading(select(tint, vec3f(0.35), shading_mode() == SHADING_VERTEX_COLOR), safe_normalize(normal), offset);
    } else if shading_mode() == SHADING_MASK {
        color = vec3f(1.0);
    } else if shading_mode() == SHADING_WIREFRAME {
        color = tint * 0.08;
    }
    let clip = frame.clip_from_offset * vec4f(offset, 1.0);
    return Output(vec4f(color, 1.0), saturate(clip.z / clip.w));
}
