// The counters that all threads add to: the statistics that are read back, the knapsack's
// histogram, and the size of each bucket. Rust: `render/gpu_selector/readback.rs`.

struct Workload {
    instances: f32,
    triangles: f32,
    pixels: f32,
    // The pixels that are at least matte, and those that are lit at the vertices.
    cheap_pixels: vec2f,
}

// The workloads that are summed over all instances.
const SUM_DRAWN = 0u;
// What is drawn once every transition has ended.
const SUM_SETTLED = 1u;
const SUM_OCCLUDED = 2u;
// What is drawn if every instance takes its cheapest level.
const SUM_CHEAPEST = 3u;
// What is drawn if no transition is cut short.
const SUM_WITH_TRANSITIONS = 4u;

// In `Counters::sums`, each of those workloads takes five places, and the histogram follows.
const FIRST_BIN = 25u;
const BINS = 4096u;

struct KnapsackState {
    // The cost that is held back for transitions. It alone is kept from frame to frame.
    reserve: f32,
    // λ: upgrades with at least this benefit per triangle are taken.
    value_threshold: f32,
    // What a covered pixel costs in each of the two finer shading tiers.
    shading_cost: vec2f,
    // One of the `CANDIDATES_*` constants.
    candidate_kind: u32,
    finished_rounds: u32,
    // Whether the latest round ran, or was skipped because too little budget was left.
    round_ran: u32,
    // The bin that fits the budget only in part. All bins above it fit.
    threshold_bin: i32,
    budget: f32,
    // The budget that is left for `threshold_bin`.
    bin_budget: f32,
    // Dearer candidates take no part in this round.
    max_cost: f32,
    // How much of `bin_budget` is spent.
    bin_spent: atomic<u32>,
    // Whether even the cheapest levels are over the budget.
    overloaded: u32,
    _padding: u32,
}

struct StatCounters {
    // The entries that the draw list needs, which may be more than it holds.
    entries: atomic<u32>,
    draws: atomic<u32>,
    in_transition: atomic<u32>,
    switches: atomic<u32>,
    // The bits of a float, which sort as the float does.
    max_error_px: atomic<u32>,
    can_refine: atomic<u32>,
    can_coarsen: atomic<u32>,
    cut_short: atomic<u32>,
    dropped: atomic<u32>,
    // The bits of a float: the inspected instance's fractional level plus 1, or 0 if it is not drawn.
    inspected: atomic<u32>,
    instances_per_level: array<atomic<u32>, 16>,
}

struct Counters {
    knapsack: KnapsackState,
    stats: StatCounters,
    // 64-bit integers, the low word first.
    sums: array<array<atomic<u32>, 2>, FIRST_BIN + BINS>,
    // For each bucket: first its number of entries, and later its next free index in the draw list.
    buckets: array<atomic<u32>>,
}

@group(0) @binding(5) var<storage, read_write> counters: Counters;

const TWO_TO_32 = 4294967296.0;

// A 64-bit atomic add, made of two 32-bit ones.
fn add_to_sum(index: u32, value: f32) {
    if value < 0.5 {
        return;
    }
    let high = floor(value / TWO_TO_32);
    let low = u32(round(value - high * TWO_TO_32));
    let carried = u32(high) + u32(atomicAdd(&counters.sums[index][0], low) > ~low);
    if carried > 0u {
        atomicAdd(&counters.sums[index][1], carried);
    }
}

fn load_sum(index: u32) -> f32 {
    return f32(atomicLoad(&counters.sums[index][0])) + TWO_TO_32 * f32(atomicLoad(&counters.sums[index][1]));
}

fn add_workloads(a: Workload, b: Workload) -> Workload {
    return Workload(a.instances + b.instances, a.triangles + b.triangles, a.pixels + b.pixels, a.cheap_pixels + b.cheap_pixels);
}

// Call it once a thread and not once an instance, since all threads contend for the same few words.
fn accumulate_workload(sum: u32, workload: Workload) {
    add_to_sum(5u * sum, workload.instances);
    add_to_sum(5u * sum + 1u, workload.triangles);
    add_to_sum(5u * sum + 2u, workload.pixels);
    add_to_sum(5u * sum + 3u, workload.cheap_pixels.x);
    add_to_sum(5u * sum + 4u, workload.cheap_pixels.y);
}

fn total_workload(sum: u32) -> Workload {
    let at = 5u * sum;
    return Workload(load_sum(at), load_sum(at + 1u), load_sum(at + 2u), vec2f(load_sum(at + 3u), load_sum(at + 4u)));
}
