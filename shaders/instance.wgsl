// What meshes and impostors share: an instance as it is drawn, and the ways to draw it.

// A pipeline leaves out what its draws do not need.
override MORPHS: bool;
override DITHERS: bool;
override GHOSTS: bool;
override RECEDES: bool;
override MAPS: u32;
override LOOK: u32;
override CUT: u32;
override TIER: u32;

const LOOK_SHADED = 0u;
const LOOK_ALBEDO = 1u;
const LOOK_LEVEL = 2u;
const LOOK_PAINTED = 3u;
const LOOK_MASK = 4u;
const LOOK_LINES = 5u;
const LOOK_CASTER = 6u;
const LOOK_SURFACE = 7u;

const TIER_FULL = 0u;
const TIER_FULL_TO_MATTE = 1u;
const TIER_MATTE_TO_VERTEX = 2u;
const TIER_VERTEX = 3u;

struct DrawInstance {
    @location(10) row_x: vec4f,
    @location(11) row_y: vec4f,
    @location(12) row_z: vec4f,
    // The dither values of the pixels that it keeps, and of the shadow texels that hold it.
    @location(13) masks: vec4f,
    // How far it has morphed, or a ghost's opacity; and how far out it looks for shadow.
    @location(14) amount_and_lift: vec2f,
    // The second is how far its tier of shading has faded into the next.
    @location(15) level_and_fade: vec2u,
}

// A vector times a matrix of rows is that matrix times the vector.
struct Placement {
    rows: mat3x3f,
    // The same for normals, which come out the right way round but not of unit length.
    normal_rows: mat3x3f,
    // -1 if it mirrors.
    handedness: f32,
    origin: vec3f,
}

fn placement_of(instance: DrawInstance) -> Placement {
    let rows = mat3x3f(instance.row_x.xyz, instance.row_y.xyz, instance.row_z.xyz);
    let cofactors = mat3x3f(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    let handedness = select(1.0, -1.0, dot(rows[0], cofactors[0]) < 0.0);
    let origin = vec3f(instance.row_x.w, instance.row_y.w, instance.row_z.w) - frame.eye;
    return Placement(rows, cofactors * handedness, handedness, origin);
}

fn tier_fade(instance: DrawInstance) -> f32 {
    return f32(instance.level_and_fade.y) / 65535.0;
}

fn is_dithered_away(position: vec4f, mask: vec2f) -> bool {
    let pixel = vec2u(position.xy);
    let value = select(dither_value(pixel / frame.dither_px), caster_dither_value(pixel), LOOK == LOOK_CASTER);
    return !is_within(mask, value);
}

// Lit from above the eye, so that no side is too dark to read its colour.
fn under_a_headlight(color: vec3f, normal: vec3f, offset: vec3f) -> vec3f {
    return color * (0.3 + 0.7 * saturate(dot(normal, unit(to_eye(offset) + vec3f(0.0, 0.7, 0.0)))));
}

// Just in front of the faces that they outline.
fn depth_of_lines(depth: f32) -> f32 {
    return depth * select(1.002, 1.00005, frame.orthographic != 0u);
}
