// The layouts that selecting clusters and drawing them share.
//
// A page in the pool begins with a header for each of its clusters. After the headers come each
// cluster's triangles, one word each, and its vertices. Rust: `render/clusters/page.rs`.

// Offsets into a header, in words. The first four words are the cluster's bounding sphere.
const HEADER_CONE = 4u;
// How many groups before the cluster's own is the group that it was simplified from; 0 for none.
const HEADER_SOURCE_GROUP = 5u;
const HEADER_MATERIAL = 6u;
const HEADER_TRIANGLE_COUNT = 7u;
// The distance from the header to the cluster's triangles.
const HEADER_TRIANGLES_OFFSET = 8u;
const HEADER_WORDS = 9u;

// A vertex has a position and a normal, then UV sets, a tangent and a colour if its object has
// them. In a vertex format, the two lowest bits are the number of UV sets.
const HAS_TANGENTS = 4u;
const HAS_COLORS = 8u;
// `VisibleCluster::flags` is the vertex format with these added. The first marks a cluster that is
// too coarse because a page is missing.
const IS_STARVED = 16u;
// The last frame's depth pyramid hid it, so it waits for the late pass.
const IS_DEFERRED = 32u;
// The cluster's depth in the DAG is above the flags.
const DEPTH_SHIFT = 8u;

// An index holds a visible cluster's number, and in this many low bits a vertex of that cluster.
const VERTEX_BITS = 9u;

// What the debug views colour by. With none of these, it is the depth in the DAG.
const TINT_CLUSTER = 1u;
const TINT_TRIANGLE = 2u;
const TINT_RESIDENCY = 3u;

struct ClusterCullParams {
    // Takes this frame's offsets from the eye into the last frame's depth pyramid.
    previous_clip_from_offset: mat4x4f,
    // Turns a screen-space error into a ratio to the tolerance. Under thresholds it is c / τ.
    error_ratio_per_px: f32,
    // The traversal skips groups whose quantised error is no greater than this.
    traversal_threshold: u32,
    // The nodes are: groups, the BVH over groups, instances, and the BVH over instances.
    group_count: u32,
    first_instance_node: u32,
    material_count: u32,
    tint: u32,
    has_previous_pyramid: u32,
    _padding: u32,
}

struct ClusterInstance {
    // The rows of `world_from_object`.
    rows: array<vec4f, 3>,
    scale: f32,
    disc_coverage: f32,
    first_material: u32,
    vertex_format: u32,
}

// One cluster of one instance, to be drawn in one view.
struct VisibleCluster {
    instance: u32,
    // The addresses in the pool of its header and of its vertices.
    header: u32,
    vertices: u32,
    flags: u32,
    bucket: u32,
    // Its offset among the triangles of its bucket.
    first_triangle: u32,
}

fn triangle_corner(triangle: u32, corner: u32) -> u32 {
    return extractBits(triangle, 10u * corner, 10u);
}
