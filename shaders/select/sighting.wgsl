// Finding the instances that matter, and measuring them. Each stage measures afresh, which costs
// less than storing the result would.

struct Sighting {
    instance: Instance,
    first_level: u32,
    coarsest: u32,
    radius: f32,
    views: u32,
    distance: f32,
    px_per_unit: f32,
    size_px: f32,
    covered_px: f32,
    share: f32,
}

fn cell_count() -> u32 {
    return arrayLength(&states) / CELL;
}

// Whether a view holds it, and anything in it is large enough to show or has yet to fade out.
fn matters(node: u32) -> bool {
    let nearest = distance(nodes[node].center, request.lenses[LOD_LENS].eye) - nodes[node].radius;
    let size_px = 2.0 * nodes[node].largest * px_per_unit(LOD_LENS, nearest);
    let fading = atomicLoad(&nodes[node].occupied) + 1u == request.frame;
    let shows = size_px >= request.cull_px * (1.0 - request.hysteresis);
    return (shows || fading) && views_of(nodes[node].center, nodes[node].radius) != 0u;
}

// Whether proxies leave any of it to be drawn.
fn is_open_cell(cell: u32) -> bool {
    if request.hierarchical == 0u {
        return true;
    }
    let last = leaves[min((cell + 1u) * CELL, arrayLength(&leaves)) - 1u];
    for (var node = leaves[cell * CELL]; node <= last; node++) {
        if shares[node] > 0.0 {
            return true;
        }
    }
    return false;
}

@compute @workgroup_size(REGION)
fn gather(@builtin(workgroup_id) region: vec3u, @builtin(global_invocation_id) id: vec3u) {
    let cell = id.x;
    if cell >= cell_count() || !matters(cell_count() + region.x) || !matters(cell) || !is_open_cell(cell) {
        return;
    }
    if nodes[cell].visited + 1u != request.frame {
        for (var slot = cell * CELL; slot < (cell + 1u) * CELL; slot++) {
            states[slot] = vec2u(0u);
        }
    }
    nodes[cell].visited = request.frame;
    gathered.ids[atomicAdd(&gathered.count, 1u)] = cell;
}

fn mark_occupied(slot: u32) {
    let cell = slot / CELL;
    if atomicLoad(&nodes[cell].occupied) != request.frame {
        atomicStore(&nodes[cell].occupied, request.frame);
        atomicStore(&nodes[cell_count() + cell / REGION].occupied, request.frame);
    }
}

// A thread strides through the gathered cells, so that no dispatch depends on their number.
struct Walk {
    next: u32,
    stride: u32,
    end: u32,
    slot: u32,
}

fn start_walk(id: vec3u, groups: vec3u) -> Walk {
    return Walk(id.x, groups.x * THREADS, atomicLoad(&gathered.count) * CELL, 0u);
}

fn walk_on(walk: ptr<function, Walk>) -> bool {
    if walk.next >= walk.end {
        return false;
    }
    walk.slot = gathered.ids[walk.next / CELL] * CELL + walk.next % CELL;
    walk.next += walk.stride;
    return true;
}

// The slots that fill up the last cell are in no view.
fn survey(slot: u32) -> Sighting {
    var s: Sighting;
    s.instance = instances[min(slot, arrayLength(&instances) - 1u)];
    let center = s.instance.center;
    s.first_level = objects[s.instance.object].first_level;
    s.coarsest = objects[s.instance.object].coarsest;
    s.radius = objects[s.instance.object].radius * s.instance.scale;
    s.share = 1.0;
    if request.hierarchical != 0u {
        s.share = shares[leaves[min(slot, arrayLength(&leaves) - 1u)]];
    }
    s.views = select(0u, views_of(center, s.radius), slot < arrayLength(&instances) && s.share > 0.0);
    s.distance = distance(center, request.lenses[LOD_LENS].eye);
    s.px_per_unit = s.instance.scale * px_per_unit(LOD_LENS, s.distance - s.radius);
    s.size_px = 2.0 * s.radius * px_per_unit(LOD_LENS, s.distance);
    s.covered_px = objects[s.instance.object].fill * disc_on_screen(center, s.radius) * f32(s.views & 1u);
    return s;
}

fn disc_on_screen(center: vec3f, radius: f32) -> f32 {
    let middle = project(0u, center, radius);
    let reach = radius * px_per_unit(0u, max(distance(center, request.lenses[0].eye), radius));
    let half = request.lenses[0].size_px / 2.0;
    let square = max(min(middle + reach, half) - max(middle - reach, -half), vec2f(0.0));
    return 0.785398 * square.x * square.y;
}

fn triangles_of(s: Sighting, level: u32) -> u32 {
    let caster = min(level + request.caster_offset, s.coarsest);
    return levels[s.first_level + level].triangles * (s.views & 1u)
        + levels[s.first_level + caster].triangles * countOneBits(s.views >> 1u);
}

fn workload(s: Sighting, level: u32, shading: f32) -> Workload {
    let spared = vec2f(vec2f(shading) >= vec2f(1.0, 2.0)) * s.covered_px;
    return Workload(f32(countOneBits(s.views)), f32(triangles_of(s, level)), s.covered_px, spared);
}

fn error_at(s: Sighting, position: f32) -> f32 {
    return mix(levels[s.first_level + u32(position)].error, levels[s.first_level + u32(ceil(position))].error, fract(position));
}

fn rows_of(instance: Instance) -> array<vec4f, 3> {
    let basis = bases[instance.basis_and_mirror / 2u];
    let turn = instance.turn;
    let w = vec4f(0.0, 0.0, 0.0, 1.0);
    return array(
        turn.x * basis[0] + turn.y * basis[2] + w * instance.center.x,
        length(turn) * basis[1] + w * instance.center.y,
        turn.x * basis[2] - turn.y * basis[0] + w * instance.center.z,
    );
}
