// A counting sort of the pieces into buckets, which fills the indirect draws.
//
// With occlusion culling it runs twice. First it lists the casters and what showed last frame;
// and `LATE`, once those are drawn, whatever else their depth does not hide.

fn is_occluded(s: Sighting) -> bool {
    let object = s.instance.object;
    return is_box_occluded(objects[object].box_center, objects[object].box_half, rows_of(s.instance), request.clip_from_offset);
}

override LATE: bool = false;
// The late pieces have buckets of their own, as if they were in this view.
const LATE_VIEW = 4u;

const MOTION_SETTLED = 0u;
const MOTION_CHANGING = 1u;
const MOTION_GHOST = 2u;

// Buckets are numbered by kind, and then by level among those of all objects.
fn kinds_in_a_view() -> u32 {
    return request.tiers * 6u;
}

fn bucket_of(s: Sighting, piece: Piece, number: u32, shading: f32) -> u32 {
    let view = select(number / 2u, LATE_VIEW, LATE);
    let tier = select(u32(shading), 0u, number >= 2u);
    let whole = all(vec4f(piece.mask, piece.shadow_mask) == vec4f(0.0, 1.0, 0.0, 1.0)) && piece.amount == 0.0 && s.share == 1.0;
    let motion = select(select(MOTION_CHANGING, MOTION_SETTLED, whole), MOTION_GHOST, piece.ghost);
    let kind = view * kinds_in_a_view() + (tier * 3u + motion) * 2u + (s.instance.basis_and_mirror & 1u);
    return kind * arrayLength(&levels) + s.first_level + piece.level;
}

// The views that it is listed in now.
fn views_to_list(s: Sighting, state: State) -> u32 {
    if LATE {
        return u32(state.emerged);
    }
    return s.views & ~u32(request.occlusion_culling != 0u && !state.unoccluded);
}

@compute @workgroup_size(THREADS)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    var drawn: Workload;
    var occluded: Workload;
    var max_error_px = 0.0;
    var in_transition = 0u;
    for (var walk = start_walk(id, groups); walk_on(&walk); ) {
        var state = load(walk.slot);
        if state.presence == 0.0 {
            continue;
        }
        let s = survey(walk.slot);
        let shading = shading_of(s, state.choice.shown);
        if LATE {
            let unoccluded = (s.views & 1u) != 0u && !is_occluded(s);
            if !unoccluded && !state.unoccluded {
                occluded = plus(occluded, workload_in(s, state, s.views & 1u, shading));
            }
            state.emerged = unoccluded && !state.unoccluded;
            state.unoccluded = unoccluded;
            store(walk.slot, state);
        } else {
            mark_occupied(walk.slot);
            if request.rule == RULE_BUDGET && !is_settled(state) {
                state = kept_or_cut_short(s, state);
                store(walk.slot, state);
            }
            if all(request.watched == vec4f(s.instance.center, f32(s.instance.object))) {
                atomicStore(&ledger.tally.watched, bitcast<u32>(1.0 + state.position));
            }
        }

        let views = views_to_list(s, state);
        for (var rest = piece_numbers(state, views); rest != 0u; rest &= rest - 1u) {
            let number = firstTrailingBit(rest);
            let piece = piece_of(s, state, number);
            if !is_empty(piece) {
                atomicAdd(&ledger.buckets[bucket_of(s, piece, number, shading)], 1u);
                drawn = plus(drawn, workload_of(s, piece, number, shading));
            }
        }
        if (views & 1u) != 0u && state.presence > 0.0 {
            max_error_px = max(max_error_px, levels[s.first_level + u32(ceil(state.position))].error * s.px_per_unit);
            in_transition += u32(!is_settled(state));
            atomicAdd(&ledger.tally.instances_per_level[u32(state.position)], 1u);
        }
    }
    add_to_sum(SUM_DRAWN, drawn);
    add_to_sum(SUM_OCCLUDED, occluded);
    if max_error_px > 0.0 {
        atomicMax(&ledger.tally.max_error_px, bitcast<u32>(max_error_px));
    }
    if in_transition > 0u {
        atomicAdd(&ledger.tally.in_transition, in_transition);
    }
}

// Gives each bucket its range of the list. What does not fit shows in the tally of pieces.
@compute @workgroup_size(THREADS)
fn allot(@builtin(global_invocation_id) id: vec3u) {
    let kind = id.y;
    if id.x >= arrayLength(&levels) || (kind / kinds_in_a_view() == LATE_VIEW) != LATE {
        return;
    }
    let bucket = kind * arrayLength(&levels) + id.x;
    let level = levels[id.x];
    let wanted = atomicLoad(&ledger.buckets[bucket]);
    var start = 0u;
    if wanted > 0u {
        start = min(atomicAdd(&ledger.tally.pieces, wanted), arrayLength(&list));
        atomicAdd(&ledger.tally.draws, level.materials);
        atomicStore(&ledger.buckets[bucket], start);
    }
    for (var run = level.first_run; run < level.first_run + level.runs; run++) {
        arguments[kind * request.runs + run].instance_count = min(wanted, arrayLength(&list) - start);
        arguments[kind * request.runs + run].first_instance = start;
    }
}

@compute @workgroup_size(THREADS)
fn emit(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var walk = start_walk(id, groups); walk_on(&walk); ) {
        let state = load(walk.slot);
        if state.presence == 0.0 || (LATE && !state.emerged) {
            continue;
        }
        let s = survey(walk.slot);
        let shading = shading_of(s, state.choice.shown);
        let impostor = levels[s.first_level + u32(ceil(state.position))].impostor != 0u;
        let lift = select(0.0, error_at(s, caster_position(s, state)), request.lifts != 0u || impostor);
        for (var rest = piece_numbers(state, views_to_list(s, state)); rest != 0u; rest &= rest - 1u) {
            let number = firstTrailingBit(rest);
            let piece = piece_of(s, state, number);
            if is_empty(piece) {
                continue;
            }
            let place = atomicAdd(&ledger.buckets[bucket_of(s, piece, number, shading)], 1u);
            let shadow_mask = select(piece.shadow_mask, vec2f(0.0, 1.0), request.caster_offset > 0u);
            let masks = pack4x8unorm(1.0 - s.share + vec4f(piece.mask, shadow_mask) * s.share);
            let level_and_fade = piece.level | select(u32(fract(shading) * 65535.0) << 16u, 0u, number >= 2u);
            if place < arrayLength(&list) {
                list[place] = Listed(rows_of(s.instance), masks, piece.amount, lift * s.instance.scale, level_and_fade);
            }
        }
    }
}
