// From the groups that the walk found to indirect draws: count what each bar would draw, set the
// bar, pick the clusters, and write their indices.

// The second half of a frame, for what occlusion culling had put off.
override LATE: bool = false;
const LATE_VIEW = 4u;

// A cluster is drawn while the bar is at least `low`, and below its group's rank.
struct Candidate {
    low: u32,
    views: u32,
    source: Node,
    // The rank that `low` would be, were the page there.
    wanted: u32,
}

fn sphere_at(header: u32) -> vec4f {
    return bitcast<vec4f>(vec4u(pool[header], pool[header + 1u], pool[header + 2u], pool[header + 3u]));
}

fn cofactors(instance: Placed) -> mat3x3f {
    let rows = instance.rows;
    return mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
}

fn determinant_of(instance: Placed) -> f32 {
    return dot(instance.rows[0].xyz, cofactors(instance)[0]);
}

// In the object's space, where a cone keeps its shape. With w = 0 it is infinitely far that way.
fn eye_of(instance: Placed) -> vec4f {
    let rows = instance.rows;
    var eye = vec4f(request.lenses[0].eye - vec3f(rows[0].w, rows[1].w, rows[2].w), 1.0);
    if request.lenses[0].orthographic != 0u {
        eye = vec4f(vec3f(0.0, 0.0, 1.0) * request.lenses[0].view_from_offset, 0.0);
    }
    return vec4f(cofactors(instance) * eye.xyz / determinant_of(instance), eye.w);
}

fn candidate(instance: Placed, eye: vec4f, group: u32, header: u32, rank: u32) -> Candidate {
    var c: Candidate;
    let back = pool[header + SOURCE];
    if back != 0u {
        c.source = nodes[group - back];
        c.wanted = rank_of(instance, c.source);
        c.low = select(c.wanted, 0u, c.source.first == NONE);
    }
    if c.low < rank {
        let sphere = sphere_at(header);
        let cone = unpack4x8snorm(pool[header + CONE]);
        let sight = sphere.xyz * eye.w - eye.xyz;
        let faces_away = cone.w < 1.0 && dot(sight, cone.xyz) >= cone.w * length(sight) + sphere.w * eye.w;
        c.views = views_of(in_world(instance, sphere.xyz), sphere.w * instance.scale) & ~u32(faces_away && request.frustum_culling != 0u);
    }
    return c;
}

fn change(rank: u32, triangles: u32, count: u32) {
    atomicAdd(&ledger.changes[rank][0], triangles);
    atomicAdd(&ledger.changes[rank][1], count);
}

@compute @workgroup_size(THREADS)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var slot = id.x; slot < queue_length(); slot += groups.x * THREADS) {
        let item = queue[slot];
        if item.y >= survey.groups {
            continue;
        }
        let instance = instances[item.x];
        let group = nodes[item.y];
        let rank = rank_of(instance, group);
        let eye = eye_of(instance);
        atomicMax(&ledger.counts[item.y], rank);
        var all = vec2u();
        for (var cluster = 0u; cluster < select(group.count, 0u, group.first == NONE); cluster++) {
            let header = group.first + cluster * HEADER_WORDS;
            let c = candidate(instance, eye, item.y, header, rank);
            if c.views != 0u {
                let own = vec2u(pool[header + TRIANGLES], 1u) * countOneBits(c.views);
                change(c.low, own.x, own.y);
                all += own;
            }
        }
        change(rank, 0u - all.x, 0u - all.y);
    }
}

// The lowest at which the triangles fit the budget and the buffers.
@compute @workgroup_size(1)
fn set_bar() {
    let screen = request.lenses[0].size_px.x * request.lenses[0].size_px.y;
    let covered = screen * (1.0 - exp(-16.0 * f32(atomicLoad(&ledger.tally.pixels)) / screen));
    let others = request.constant + request.per_pixel * covered + request.per_instance * f32(atomicLoad(&ledger.tally.instances));
    let room = select(3e38, request.value - others, request.rule == RULE_BUDGET);
    let least = max(survey.floor, atomicLoad(&ledger.tally.least_bar));
    var drawn = vec2u();
    var bar = 0u;
    ledger.tally.crowded = u32(least > survey.floor);
    for (; bar < ROOT_RANK - 1u; bar++) {
        drawn += vec2u(atomicLoad(&ledger.changes[bar][0]), atomicLoad(&ledger.changes[bar][1]));
        if bar >= least && f32(drawn.x) <= room {
            if drawn.x <= arrayLength(&indices) / 3u && drawn.y <= arrayLength(&picks) {
                break;
            }
            ledger.tally.crowded = 1u;
        }
    }
    ledger.tally.bar = bar;
    ledger.tally.overran = u32(f32(drawn.x) > room);
}

// Gives a pick its place in its bucket.
fn shelve(pick: ptr<function, Pick>) {
    let triangles = pool[pick.header + TRIANGLES];
    pick.first_triangle = atomicAdd(&ledger.counts[survey.groups + pick.bucket], triangles);
}

fn is_hidden(instance: Placed, header: u32, clip_from_offset: mat4x4f) -> bool {
    let sphere = sphere_at(header);
    return is_box_occluded(sphere.xyz, vec3f(sphere.w), instance.rows, clip_from_offset);
}

@compute @workgroup_size(THREADS)
fn pick(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let bar = ledger.tally.bar;
    var worst_px = 0.0;
    // Clusters that are drawn, starved, and not the finest; and groups that are no root.
    var counts = vec4u();
    for (var slot = id.x; slot < queue_length(); slot += groups.x * THREADS) {
        let item = queue[slot];
        if item.y >= survey.groups {
            continue;
        }
        let instance = instances[item.x];
        let group = nodes[item.y];
        let rank = rank_of(instance, group);
        let eye = eye_of(instance);
        let first_bucket = u32(determinant_of(instance) < 0.0) * survey.materials + instance.first_material;
        for (var cluster = 0u; cluster < select(group.count, 0u, group.first == NONE || rank <= bar); cluster++) {
            let header = group.first + cluster * HEADER_WORDS;
            let c = candidate(instance, eye, item.y, header, bar + 1u);
            if c.views == 0u {
                continue;
            }
            let is_made = c.source.error > 0.0;
            let flags = instance.format | select(0u, IS_STARVED, c.wanted > bar) | ((c.source.depth + u32(is_made)) << DEPTH_SHIFT);
            let vertices = header + pool[header + BODY] + pool[header + TRIANGLES];
            for (var views = c.views; views != 0u; views &= views - 1u) {
                let view = countTrailingZeros(views);
                var pick = Pick(item.x, header, vertices, flags, 2u * view * survey.materials + first_bucket + pool[header + MATERIAL], 0u);
                let place = atomicAdd(&ledger.tally.picked, 1u);
                if place >= arrayLength(&picks) {
                    break;
                }
                if view == 0u && survey.has_last_pyramid != 0u && is_hidden(instance, header, survey.last_clip_from_offset) {
                    pick.flags |= IS_DEFERRED;
                } else {
                    shelve(&pick);
                    counts += vec4u(1u, u32(c.wanted > bar), u32(is_made), u32(rank < ROOT_RANK)) * u32(view == 0u);
                }
                picks[place] = pick;
            }
            worst_px = max(worst_px, error_px(instance, c.source) * f32(c.views & 1u));
        }
    }
    if counts.x != 0u {
        atomicAdd(&ledger.tally.clusters, counts.x);
        atomicAdd(&ledger.tally.starved, counts.y);
        atomicMax(&ledger.tally.can_refine, counts.z);
        atomicMax(&ledger.tally.can_coarsen, counts.w);
        atomicMax(&ledger.tally.max_error_px, bitcast<u32>(worst_px));
    }
}

fn pick_count() -> u32 {
    return min(atomicLoad(&ledger.tally.picked), arrayLength(&picks));
}

// Once this frame's pyramid is built: what the last frame's hid, and this one's does not.
@compute @workgroup_size(THREADS)
fn pick_late(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var place = id.x; place < pick_count(); place += groups.x * THREADS) {
        var pick = picks[place];
        if (pick.flags & IS_DEFERRED) == 0u {
            continue;
        }
        if is_hidden(instances[pick.instance], pick.header, request.clip_from_offset) {
            atomicAdd(&ledger.tally.occluded, pool[pick.header + TRIANGLES]);
            continue;
        }
        pick.flags &= ~IS_DEFERRED;
        pick.bucket += 2u * LATE_VIEW * survey.materials;
        shelve(&pick);
        atomicAdd(&ledger.tally.clusters, 1u);
        picks[place] = pick;
    }
}

// Lays the buckets end to end in the index buffer.
@compute @workgroup_size(1)
fn allot() {
    let per_view = 2u * survey.materials;
    var total = atomicLoad(&ledger.tally.triangles);
    for (var bucket = select(0u, LATE_VIEW, LATE) * per_view; bucket < select(request.views, LATE_VIEW + 1u, LATE) * per_view; bucket++) {
        let triangles = min(atomicLoad(&ledger.counts[survey.groups + bucket]), arrayLength(&indices) / 3u - total);
        arguments[bucket] = Arguments(3u * triangles, 1u, 3u * total, 0, 0u);
        ledger.tally.draws += u32(triangles != 0u);
        total += triangles;
    }
    atomicStore(&ledger.tally.triangles, total);
}

// A workgroup to each pick.
@compute @workgroup_size(THREADS)
fn write_indices(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(num_workgroups) groups: vec3u) {
    for (var place = id.x; place < pick_count(); place += groups.x) {
        let pick = picks[place];
        if (pick.flags & IS_DEFERRED) != 0u || (pick.bucket >= 2u * LATE_VIEW * survey.materials) != LATE {
            continue;
        }
        let triangles = pool[pick.header + TRIANGLES];
        let first = arguments[pick.bucket].first_index + 3u * pick.first_triangle;
        for (var triangle = lane; triangle < triangles && first + 3u * triangles <= arrayLength(&indices); triangle += THREADS) {
            let word = pool[pick.vertices - triangles + triangle];
            var corners = vec3u(corner_of(word, 0u), corner_of(word, 1u), corner_of(word, 2u));
            if survey.tint == TINT_TRIANGLE {
                corners = 3u * triangle + vec3u(0u, 1u, 2u);
            }
            corners |= vec3u(place << CORNER_BITS);
            indices[first + 3u * triangle] = corners.x;
            indices[first + 3u * triangle + 1u] = corners.y;
            indices[first + 3u * triangle + 2u] = corners.z;
        }
    }
}
