// What selection on the GPU reads and writes. Its functions are the twins of those of the same
// names in `src/select`, where the reasons are.

struct Instance {
    center: vec3f,
    scale: f32,
    turn: vec2f,
    object: u32,
    basis_and_mirror: u32,
}

// A `Profile` with its `Ladder`.
struct Object {
    box_center: vec3f,
    radius: f32,
    box_half: vec3f,
    fill: f32,
    first_level: u32,
    coarsest: u32,
    coarsest_in_use: u32,
    cheapest: u32,
    metric: u32,
    follows_scale: u32,
    least_demand: f32,
    importance: f32,
}

struct Level {
    error: f32,
    triangles: u32,
    morph_share: f32,
    impostor: u32,
    limit: f32,
    // The next level on the hull, or this one at its end.
    finer: u32,
    first_run: u32,
    runs: u32,
    materials: u32,
}

// A cell of instances, or a region of cells.
struct Node {
    center: vec3f,
    radius: f32,
    // The radius of its largest instance.
    largest: f32,
    // The last frames in which its states were kept up, and in which any of it was drawn.
    visited: u32,
    occupied: atomic<u32>,
    _padding: u32,
}

struct Cells {
    count: atomic<u32>,
    ids: array<u32>,
}

const CELL = 256u;
const REGION = 64u;
const THREADS = 64u;

struct Workload {
    instances: f32,
    triangles: f32,
    pixels: f32,
    spared: vec2f,
}

// Workloads that are summed over all instances.
const SUM_DRAWN = 0u;
const SUM_SETTLED = 1u;
const SUM_OCCLUDED = 2u;
const SUM_CHEAPEST = 3u;
const SUM_UNCUT = 4u;
// Each takes five wide numbers, and the bins of the auction follow.
const FIRST_BIN = 25u;
const BINS = 4096u;

struct Market {
    // The one number that outlasts a frame.
    reserve: f32,
    price: f32,
    // What a covered pixel of each finer tier costs.
    shading_cost: vec2f,
    lot: u32,
    rounds: u32,
    // Whether the last round was held.
    selling: u32,
    // The bin that does not fit whole.
    margin: i32,
    allowance: f32,
    left: f32,
    // No larger lot is on sale.
    cap: f32,
    // What the marginal bin has taken of `left`.
    tickets: atomic<u32>,
    overloaded: u32,
    _padding: u32,
}

struct Tally {
    pieces: atomic<u32>,
    draws: atomic<u32>,
    in_transition: atomic<u32>,
    switches: atomic<u32>,
    // The bits of a float.
    max_error_px: atomic<u32>,
    can_refine: atomic<u32>,
    can_coarsen: atomic<u32>,
    cut_short: atomic<u32>,
    dropped: atomic<u32>,
    // The bits of one more than its position.
    watched: atomic<u32>,
    instances_per_level: array<atomic<u32>, 16>,
}

struct Ledger {
    market: Market,
    tally: Tally,
    // 64 bits each, the low half first.
    wide: array<array<atomic<u32>, 2>, FIRST_BIN + BINS>,
    // First each bucket's count, and then its next free place.
    buckets: array<atomic<u32>>,
}

// A `DrawInstance`.
struct Listed {
    rows: array<vec4f, 3>,
    masks: u32,
    amount: f32,
    lift: f32,
    level_and_fade: u32,
}

struct Arguments {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(0) @binding(1) var<storage> objects: array<Object>;
@group(0) @binding(2) var<storage> levels: array<Level>;
@group(0) @binding(3) var<storage> bases: array<array<vec4f, 3>>;
// For each node of an HLOD tree, the share of the dither values that its members have.
@group(0) @binding(4) var<storage> shares: array<f32>;
@group(0) @binding(5) var<storage, read_write> ledger: Ledger;
@group(0) @binding(6) var<storage, read_write> list: array<Listed>;
@group(0) @binding(7) var<storage, read_write> arguments: array<Arguments>;
@group(0) @binding(8) var pyramid: texture_2d<f32>;

// One chunk of the scene.
@group(1) @binding(0) var<storage> instances: array<Instance>;
@group(1) @binding(1) var<storage, read_write> states: array<vec2u>;
// The cells, and then the regions.
@group(1) @binding(2) var<storage, read_write> nodes: array<Node>;
@group(1) @binding(3) var<storage, read_write> gathered: Cells;
// Each instance's node, in ascending order.
@group(1) @binding(4) var<storage> leaves: array<u32>;

fn plus(a: Workload, b: Workload) -> Workload {
    return Workload(a.instances + b.instances, a.triangles + b.triangles, a.pixels + b.pixels, a.spared + b.spared);
}

const TWO_TO_32 = 4294967296.0;

fn add_wide(index: u32, value: f32) {
    if value < 0.5 {
        return;
    }
    let high = floor(value / TWO_TO_32);
    let low = u32(round(value - high * TWO_TO_32));
    let carried = u32(high) + u32(atomicAdd(&ledger.wide[index][0], low) > ~low);
    if carried > 0u {
        atomicAdd(&ledger.wide[index][1], carried);
    }
}

fn wide(index: u32) -> f32 {
    return f32(atomicLoad(&ledger.wide[index][0])) + TWO_TO_32 * f32(atomicLoad(&ledger.wide[index][1]));
}

// A thread sums its own instances first, since every thread adds to the same few words.
fn add_to_sum(sum: u32, workload: Workload) {
    add_wide(5u * sum, workload.instances);
    add_wide(5u * sum + 1u, workload.triangles);
    add_wide(5u * sum + 2u, workload.pixels);
    add_wide(5u * sum + 3u, workload.spared.x);
    add_wide(5u * sum + 4u, workload.spared.y);
}

fn sum_of(sum: u32) -> Workload {
    let at = 5u * sum;
    return Workload(wide(at), wide(at + 1u), wide(at + 2u), vec2f(wide(at + 3u), wide(at + 4u)));
}
