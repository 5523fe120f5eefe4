// What choosing clusters and drawing them share.
//
// A page in the pool begins with a header for each of its clusters. After them come each cluster's
// triangles, a word each, and its vertices.

// The words of a header. The first four are its sphere.
const CONE = 4u;
// How many groups before its own is the one that it was made from, or 0.
const SOURCE = 5u;
const MATERIAL = 6u;
const TRIANGLES = 7u;
// From the header to the triangles.
const BODY = 8u;
const HEADER_WORDS = 9u;

// A vertex has a position and a normal, and then those of these that its object has. The number
// of its UV sets is in the two lowest bits.
const HAS_TANGENTS = 4u;
const HAS_COLORS = 8u;
// A pick adds these, and its depth in the DAG.
const IS_STARVED = 16u;
const IS_DEFERRED = 32u;
const DEPTH_SHIFT = 8u;

// An index is the number of a pick, then this many bits for a vertex or a corner of its cluster.
const CORNER_BITS = 9u;

// With none of these, the tint is by depth.
const TINT_CLUSTER = 1u;
const TINT_TRIANGLE = 2u;
const TINT_RESIDENCY = 3u;

struct Survey {
    // With this frame's offsets, for the depth pyramid of the frame before.
    last_clip_from_offset: mat4x4f,
    demand_per_px: f32,
    // No group of this rank or lower is looked at.
    floor: u32,
    // Nodes are groups, then those above groups, then instances, then those above instances.
    groups: u32,
    first_instance: u32,
    materials: u32,
    tint: u32,
    has_last_pyramid: u32,
    _padding: u32,
}

struct Placed {
    // Of `world_from_object`.
    rows: array<vec4f, 3>,
    scale: f32,
    // The share of its sphere's disc that it covers.
    fill: f32,
    first_material: u32,
    format: u32,
}

// One cluster of one instance, to be drawn in one view.
struct Pick {
    instance: u32,
    // The addresses of its header and its vertices.
    header: u32,
    vertices: u32,
    flags: u32,
    bucket: u32,
    // Among its bucket's.
    first_triangle: u32,
}

fn corner_of(triangle: u32, corner: u32) -> u32 {
    return extractBits(triangle, 10u * corner, 10u);
}
