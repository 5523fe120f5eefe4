// Walking the hierarchy over instances and groups, a level to each dispatch.
//
// A group's *rank* is its demand for detail in sixteenths of an octave above 1. It never falls
// towards a root. A group is open if its rank is above the *bar* and its page is in the pool.

const THREADS = 64u;
const ROOT_RANK = 512u;
const RANK_SHIFT = 19u;
const ROOT_ERROR = 1e30;
const NONE = 0xffffffffu;

// Above others, `first` and `count` are its children. For a group they are its page's address and
// its clusters, and for an instance `first` is its object's root.
struct Node {
    center: vec3f,
    radius: f32,
    // The most of any group below it. Over instances, the largest of their radii.
    error: f32,
    depth: u32,
    first: u32,
    count: u32,
}

struct Tally {
    bar: u32,
    overran: u32,
    crowded: u32,
    draws: u32,
    // The least bar at which every open group found room in the queue.
    least_bar: atomic<u32>,
    queued: atomic<u32>,
    picked: atomic<u32>,
    instances: atomic<u32>,
    // In sixteens.
    pixels: atomic<u32>,
    triangles: atomic<u32>,
    occluded: atomic<u32>,
    clusters: atomic<u32>,
    starved: atomic<u32>,
    max_error_px: atomic<u32>,
    can_refine: atomic<u32>,
    can_coarsen: atomic<u32>,
}

struct Ledger {
    tally: Tally,
    // The part of the queue that this level of the walk expands.
    level_start: u32,
    level_end: u32,
    // How triangles and picks change as the bar rises to each rank.
    changes: array<array<atomic<u32>, 2>, ROOT_RANK + 1u>,
    // How much each group is wanted, and then each bucket's triangles.
    counts: array<atomic<u32>>,
}

struct Arguments {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(0) @binding(1) var<uniform> survey: Survey;
@group(0) @binding(2) var<storage> nodes: array<Node>;
@group(0) @binding(3) var<storage> instances: array<Placed>;
@group(0) @binding(4) var<storage> pool: array<u32>;
@group(0) @binding(5) var<storage, read_write> ledger: Ledger;
// An instance, or NONE, and a node.
@group(0) @binding(6) var<storage, read_write> queue: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> picks: array<Pick>;
@group(0) @binding(8) var<storage, read_write> indices: array<u32>;
@group(0) @binding(9) var<storage, read_write> arguments: array<Arguments>;
@group(0) @binding(10) var pyramid: texture_2d<f32>;

fn in_world(instance: Placed, point: vec3f) -> vec3f {
    return vec4f(point, 1.0) * mat3x4f(instance.rows[0], instance.rows[1], instance.rows[2]);
}

// It works on offsets from the eye, whose rounding is far below the margins between groups.
fn error_px(instance: Placed, node: Node) -> f32 {
    let rows = instance.rows;
    let origin = vec3f(rows[0].w, rows[1].w, rows[2].w) - request.lenses[LOD_LENS].eye;
    let offset = node.center * mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz) + origin;
    return node.error * instance.scale * px_per_unit(LOD_LENS, length(offset) - node.radius * instance.scale);
}

fn rank_of(instance: Placed, node: Node) -> u32 {
    if node.error >= ROOT_ERROR {
        return ROOT_RANK;
    }
    var demand = error_px(instance, node) * survey.demand_per_px;
    if request.rule == RULE_LEVEL {
        demand = exp2(min(f32(node.depth) - floor(request.value) + 0.5, 40.0));
    }
    let above_one = (bitcast<u32>(demand) - bitcast<u32>(1.0)) >> RANK_SHIFT;
    return select(0u, min(above_one + 1u, ROOT_RANK - 1u), demand > 1.0);
}

fn enqueue(instance: u32, node: u32, rank: u32) {
    let slot = atomicAdd(&ledger.tally.queued, 1u);
    if slot < arrayLength(&queue) {
        queue[slot] = vec2u(instance, node);
    } else {
        atomicMax(&ledger.tally.least_bar, rank);
    }
}

fn queue_length() -> u32 {
    return min(atomicLoad(&ledger.tally.queued), arrayLength(&queue));
}

fn visit_scene(index: u32) {
    let node = nodes[index];
    let is_instance = index - survey.first_instance < arrayLength(&instances);
    let distance = distance(node.center, request.lenses[LOD_LENS].eye);
    let size_px = 2.0 * node.error * px_per_unit(LOD_LENS, distance - select(node.radius, 0.0, is_instance));
    let views = views_of(node.center, node.radius);
    if views == 0u || size_px < request.cull_px {
        return;
    }
    if !is_instance {
        enqueue(NONE, index, ROOT_RANK);
        return;
    }
    let instance = index - survey.first_instance;
    enqueue(instance, node.first, ROOT_RANK);
    if (views & 1u) != 0u {
        let screen = request.lenses[0].size_px;
        atomicAdd(&ledger.tally.instances, 1u);
        atomicAdd(&ledger.tally.pixels, u32(instances[instance].fill * min(0.785 * size_px * size_px, screen.x * screen.y) / 16.0));
    }
}

@compute @workgroup_size(1)
fn next_level() {
    if ledger.level_end == 0u {
        visit_scene(arrayLength(&nodes) - 1u);
    }
    ledger.level_start = ledger.level_end;
    ledger.level_end = queue_length();
}

@compute @workgroup_size(THREADS)
fn descend(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var slot = ledger.level_start + id.x; slot < ledger.level_end; slot += groups.x * THREADS) {
        let item = queue[slot];
        let first = nodes[item.y].first;
        let end = first + select(nodes[item.y].count, 0u, item.y < survey.groups);
        if item.x == NONE {
            for (var child = first; child < end; child++) {
                visit_scene(child);
            }
            continue;
        }
        let instance = instances[item.x];
        for (var child = first; child < end; child++) {
            let node = nodes[child];
            let rank = rank_of(instance, node);
            if rank > survey.floor && views_of(in_world(instance, node.center), node.radius * instance.scale) != 0u {
                enqueue(item.x, child, rank);
            }
        }
    }
}
