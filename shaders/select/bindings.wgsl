// The buffers that selection of chains reads and writes. `render/gpu_selector/` makes them.

// The instances in a cell, the cells in a region, and the threads in a workgroup.
const CELL_INSTANCES = 256u;
const REGION_CELLS = 64u;
const WORKGROUP_SIZE = 64u;

struct Instance {
    center: vec3f,
    scale: f32,
    // The cosine and sine of its turn about Y, times a uniform scale.
    turn: vec2f,
    object: u32,
    // Twice its index into `bases`, plus 1 if it is mirrored.
    basis_and_mirror: u32,
}

// An object's `LodInfo` and `LodThresholds`.
struct ObjectRow {
    box_center: vec3f,
    radius: f32,
    box_half: vec3f,
    disc_coverage: f32,
    // The index of its level 0 in `levels`.
    first_level: u32,
    coarsest_level: u32,
    coarsest_level_in_use: u32,
    // The level with the fewest triangles, where predictive selection starts.
    cheapest_level: u32,
    metric: u32,
    follows_scale: u32,
    // The metric value below which it is not drawn.
    cull_threshold: f32,
    importance: f32,
}

struct LevelRow {
    error: f32,
    shape_error: f32,
    triangles: u32,
    morph_share: f32,
    is_impostor: u32,
    // The greatest metric value at which it may be drawn. Under the error metric this is τ / ε.
    threshold: f32,
    // The next finer level on the object's `UpgradeHull`, or this level if there is none.
    upgrade: u32,
    first_submesh: u32,
    submesh_count: u32,
    draws: u32,
}

// The bounding sphere of a cell of instances, or of a region of cells.
struct CullNode {
    center: vec3f,
    radius: f32,
    max_instance_radius: f32,
    // The last frame in which its instances' states were updated.
    updated_frame: u32,
    // The last frame in which any of its instances was drawn.
    drawn_frame: atomic<u32>,
    _padding: u32,
}

struct VisibleCells {
    count: atomic<u32>,
    ids: array<u32>,
}

// A `DrawInstance`, with its small fields packed into words.
struct PackedDrawInstance {
    rows: array<vec4f, 3>,
    dither_ranges: u32,
    amount: f32,
    normal_bias: f32,
    level_and_fade: u32,
}

struct DrawIndexedIndirectArgs {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

// Binding 0 is in `uniform.wgsl`, and 5 in `counters.wgsl`.
@group(0) @binding(1) var<storage> objects: array<ObjectRow>;
@group(0) @binding(2) var<storage> levels: array<LevelRow>;
// The distinct linear transforms of the scene, as rows, before each instance's own turn.
@group(0) @binding(3) var<storage> bases: array<array<vec4f, 3>>;
// For each HLOD node, the share of the dither values that proxies leave to its instances.
@group(0) @binding(4) var<storage> hlod_dither_shares: array<f32>;
@group(0) @binding(6) var<storage, read_write> draw_list: array<PackedDrawInstance>;
@group(0) @binding(7) var<storage, read_write> indirect_args: array<DrawIndexedIndirectArgs>;
@group(0) @binding(8) var depth_pyramid: texture_2d<f32>;

// Group 1 is one chunk of the scene. A "slot" is an index into its instances and their states.
@group(1) @binding(0) var<storage> chunk_instances: array<Instance>;
// Each is a packed `InstanceState`.
@group(1) @binding(1) var<storage, read_write> states: array<vec2u>;
// The cells, and then the regions.
@group(1) @binding(2) var<storage, read_write> cull_nodes: array<CullNode>;
@group(1) @binding(3) var<storage, read_write> visible_cells: VisibleCells;
// Each instance's HLOD leaf. Instances are sorted by it.
@group(1) @binding(4) var<storage> hlod_leaves: array<u32>;

fn cell_count() -> u32 {
    return arrayLength(&states) / CELL_INSTANCES;
}

// A grid-stride loop over the slots of the visible cells, so that no dispatch depends on their number.
struct SlotIterator {
    next: u32,
    stride: u32,
    end: u32,
    slot: u32,
}

fn visible_slots(thread: vec3u, workgroups: vec3u) -> SlotIterator {
    return SlotIterator(thread.x, workgroups.x * WORKGROUP_SIZE, atomicLoad(&visible_cells.count) * CELL_INSTANCES, 0u);
}

// Moves `slot` on, and returns false at the end.
fn next_slot(slots: ptr<function, SlotIterator>) -> bool {
    if slots.next >= slots.end {
        return false;
    }
    slots.slot = visible_cells.ids[slots.next / CELL_INSTANCES] * CELL_INSTANCES + slots.next % CELL_INSTANCES;
    slots.next += slots.stride;
    return true;
}
