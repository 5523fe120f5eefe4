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

fn px_per_unit(lens: u32, distance: f32) -> f32 {
    let depth = select(max(distance, request.lenses[lens].near), 1.0, request.lenses[lens].orthographic != 0u);
    return request.lenses[lens].focal_px / depth;
}

fn project(lens: u32, point: vec3f, least_depth: f32) -> vec2f {
    let in_view = request.lenses[lens].view_from_offset * (point - request.lenses[lens].eye);
    return in_view.xy * px_per_unit(lens, max(-in_view.z, least_depth));
}

// How far inside each of the four sides it is.
fn clearances(lens: u32, point: vec3f) -> vec4f {
    let sides = request.lenses[lens].sides;
    return vec4f(point - request.lenses[lens].eye, 1.0) * mat4x4f(sides[0], sides[1], sides[2], sides[3]);
}

const LOOKUP_TEXELS = 8.0;
const OVERLAP_TEXELS = 80.0;

fn views_of(center: vec3f, radius: f32) -> u32 {
    let in_view = clearances(0u, center);
    var views = u32(request.frustum_culling == 0u || all(in_view >= vec4f(-radius)));
    for (var view = 1u; view < request.views; view++) {
        let texel = 1.0 / request.lenses[view].focal_px;
        let light = vec3f(0.0, 0.0, -1.0) * request.lenses[view].view_from_offset;
        let reach = radius + LOOKUP_TEXELS * texel;
        let fall = max(center.y + reach - request.ground_height, 0.0);
        let end = center + light * fall / max(-light.y, 1e-3);
        let shows = request.frustum_culling == 0u || all(max(in_view, clearances(0u, end)) >= vec4f(-reach));
        let in_cascade = clearances(view, center);
        views |= u32(shows && all(in_cascade >= vec4f(-radius))) << view;
        if all(in_cascade >= vec4f(radius + OVERLAP_TEXELS * texel)) {
            break;
        }
    }
    return views;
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
