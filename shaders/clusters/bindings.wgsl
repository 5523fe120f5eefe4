// The buffers that selection of clusters reads and writes, and a group's screen-space error.
//
// A group's *quantised error* is its screen-space error over the tolerance, in sixteenths of an
// octave above 1. It never falls towards a root. A group is *open*, so that its clusters replace
// those simplified from it, if that is above the frame's *cut threshold* and its page is resident.

#import clusters::layout::{ClusterCullParams, ClusterInstance, VisibleCluster}
#import select::bindings::DrawIndexedIndirectArgs
#import select::uniform::{LOD_VIEW, RULE_FORCED_LEVEL, px_per_unit_at, selection}

const WORKGROUP_SIZE = 64u;
const ROOT_QUANTISED_ERROR = 512u;
const QUANTISATION_SHIFT = 19u;
const ROOT_ERROR = 1e30;
const NONE = 0xffffffffu;

struct BvhNode {
    center: vec3f,
    radius: f32,
    // The greatest error of any group below it. Over instances, it is their greatest radius.
    error: f32,
    depth: u32,
    // For an inner node, its children. For a group, its page's address (or `NONE`) and its number
    // of clusters. For an instance, `first` is the root of its object's BVH.
    first: u32,
    count: u32,
}

struct ClusterStatCounters {
    cut_threshold: u32,
    over_budget: u32,
    // Whether a full buffer raised the cut threshold.
    buffers_full: u32,
    draws: u32,
    // The lowest cut threshold at which no open group was lost to a full queue.
    min_cut_threshold: atomic<u32>,
    queued: atomic<u32>,
    visible_cluster_count: atomic<u32>,
    instance_count: atomic<u32>,
    // The instances' summed areas, in units of 16 pixels.
    pixels: atomic<u32>,
    triangles: atomic<u32>,
    occluded_triangles: atomic<u32>,
    drawn_clusters: atomic<u32>,
    starved_clusters: atomic<u32>,
    // The bits of a float, which sort as the float does.
    max_error_px: atomic<u32>,
    can_refine: atomic<u32>,
    can_coarsen: atomic<u32>,
}

struct ClusterCounters {
    stats: ClusterStatCounters,
    // The range of the queue that this level of the traversal expands.
    level_start: u32,
    level_end: u32,
    // By how much the triangles and the clusters change as the cut threshold rises to each value.
    histogram: array<array<atomic<u32>, 2>, ROOT_QUANTISED_ERROR + 1u>,
    // Each group's streaming priority, and then each bucket's triangles.
    counts: array<atomic<u32>>,
}

// A node that the traversal has reached. Above the instances, `instance` is `NONE`.
struct QueuedNode {
    instance: u32,
    node: u32,
}

// Binding 0 is in `select/uniform.wgsl`.
@group(0) @binding(1) var<uniform> params: ClusterCullParams;
@group(0) @binding(2) var<storage> nodes: array<BvhNode>;
@group(0) @binding(3) var<storage> instances: array<ClusterInstance>;
@group(0) @binding(4) var<storage> pool: array<u32>;
@group(0) @binding(5) var<storage, read_write> counters: ClusterCounters;
@group(0) @binding(6) var<storage, read_write> queue: array<QueuedNode>;
@group(0) @binding(7) var<storage, read_write> visible_clusters: array<VisibleCluster>;
@group(0) @binding(8) var<storage, read_write> indices: array<u32>;
@group(0) @binding(9) var<storage, read_write> indirect_args: array<DrawIndexedIndirectArgs>;
@group(0) @binding(10) var depth_pyramid: texture_2d<f32>;

fn queue_length() -> u32 {
    return min(atomicLoad(&counters.stats.queued), arrayLength(&queue));
}

fn to_world(instance: ClusterInstance, point: vec3f) -> vec3f {
    return vec4f(point, 1.0) * mat3x4f(instance.rows[0], instance.rows[1], instance.rows[2]);
}

// The eye is subtracted first, so that rounding stays far below the margins between groups.
fn screen_space_error(instance: ClusterInstance, node: BvhNode) -> f32 {
    let rows = instance.rows;
    let origin = vec3f(rows[0].w, rows[1].w, rows[2].w) - selection.views[LOD_VIEW].eye;
    let offset = node.center * mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz) + origin;
    return node.error * instance.scale * px_per_unit_at(LOD_VIEW, length(offset) - node.radius * instance.scale);
}

fn quantised_error(instance: ClusterInstance, node: BvhNode) -> u32 {
    if node.error >= ROOT_ERROR {
        return ROOT_QUANTISED_ERROR;
    }
    var ratio = screen_space_error(instance, node) * params.error_ratio_per_px;
    if selection.rule == RULE_FORCED_LEVEL {
        ratio = exp2(min(f32(node.depth) - floor(selection.rule_value) + 0.5, 40.0));
    }
    let steps_above_one = (bitcast<u32>(ratio) - bitcast<u32>(1.0)) >> QUANTISATION_SHIFT;
    return select(0u, min(steps_above_one + 1u, ROOT_QUANTISED_ERROR - 1u), ratio > 1.0);
}
