// The last four passes: a counting sort of the level draws into buckets, which fills the draw list
// and the indirect arguments. CPU: `select/draw_list.rs`.
//
// Two-pass occlusion culling runs them twice. The early run lists the shadow casters and whatever
// was visible in the last frame. Once those are drawn, the late run tests every instance against
// their depth pyramid, and lists those that have become visible.

#import select::benefit::transition_candidate
#import select::bindings::{
    CELL_INSTANCES, PackedDrawInstance, REGION_CELLS, WORKGROUP_SIZE,
    cell_count, cull_nodes, depth_pyramid, draw_list, indirect_args, levels, next_slot, objects, visible_slots,
}
#import select::counters::{SUM_DRAWN, SUM_OCCLUDED, Workload, accumulate_workload, add_workloads, counters, total_workload}
#import select::knapsack::try_accept
#import select::occlusion::is_box_occluded
#import select::shading::choose_shading
#import select::transition::{
    InstanceState, LevelDraw, caster_level, draw_workload, is_settled, is_shadow_draw, keeps_no_pixels,
    level_draw, level_draw_mask, load_state, settled, state_workload, store_state,
}
#import select::uniform::{RULE_BUDGET, selection}
#import select::visible_instance::{VisibleInstance, cull_instance, shape_error_at, world_from_object_rows}

override LATE: bool = false;
// The late run has buckets of its own, under this view index. It is not an index into
// `selection.views`.
const LATE_BUCKET_VIEW = 4u;

// The pipeline that a bucket needs: plain, with morphing and dithering, or with alpha blending.
const PIPELINE_SETTLED = 0u;
const PIPELINE_TRANSITION = 1u;
const PIPELINE_BLENDED = 2u;
const PIPELINES = 3u;
const WINDINGS = 2u;

// A bucket's kind is its view, shading tier, pipeline and winding. Rust: `BucketLayout::kind_index`.
fn kinds_per_view() -> u32 {
    return selection.shading_tiers * PIPELINES * WINDINGS;
}

// Buckets are numbered by kind, and within a kind by their row in `levels`.
fn bucket_index(visible: VisibleInstance, draw: LevelDraw, draw_index: u32, shading_tier: f32) -> u32 {
    let view = select(draw_index / 2u, LATE_BUCKET_VIEW, LATE);
    let tier = select(u32(shading_tier), 0u, is_shadow_draw(draw_index));
    let is_whole = all(vec4f(draw.dither_range, draw.shadow_dither_range) == vec4f(0.0, 1.0, 0.0, 1.0)) && draw.amount == 0.0 && visible.dither_share == 1.0;
    let pipeline = select(select(PIPELINE_TRANSITION, PIPELINE_SETTLED, is_whole), PIPELINE_BLENDED, draw.blends);
    let kind = view * kinds_per_view() + (tier * PIPELINES + pipeline) * WINDINGS + (visible.instance.basis_and_mirror & 1u);
    return kind * arrayLength(&levels) + visible.first_level + draw.level;
}

// The views in which this run lists the instance.
fn views_to_list(visible: VisibleInstance, state: InstanceState) -> u32 {
    if LATE {
        return u32(state.disoccluded);
    }
    let was_occluded = selection.occlusion_culling != 0u && !state.unoccluded;
    return visible.view_mask & ~u32(was_occluded);
}

fn is_occluded(visible: VisibleInstance) -> bool {
    let object = visible.instance.object;
    let rows = world_from_object_rows(visible.instance);
    return is_box_occluded(depth_pyramid, objects[object].box_center, objects[object].box_half, rows, selection.clip_from_offset);
}

// Keeps the slot's cell and region from being culled by size while it fades out.
fn mark_cell_drawn(slot: u32) {
    let cell = slot / CELL_INSTANCES;
    if atomicLoad(&cull_nodes[cell].drawn_frame) != selection.frame_number {
        atomicStore(&cull_nodes[cell].drawn_frame, selection.frame_number);
        atomicStore(&cull_nodes[cell_count() + cell / REGION_CELLS].drawn_frame, selection.frame_number);
    }
}

fn cut_transition_short_if_over_budget(visible: VisibleInstance, state: InstanceState) -> InstanceState {
    let candidate = transition_candidate(visible, state);
    if candidate.cost < 0.5 || try_accept(candidate) {
        return state;
    }
    atomicAdd(&counters.stats.cut_short, 1u);
    return settled(state, state.choice);
}

// Counts each bucket's entries, and sums the frame's statistics.
@compute @workgroup_size(WORKGROUP_SIZE)
fn count_entries(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    var drawn: Workload;
    var occluded: Workload;
    var max_error_px = 0.0;
    var in_transition = 0u;
    for (var slots = visible_slots(thread, workgroups); next_slot(&slots); ) {
        var state = load_state(slots.slot);
        if state.visibility == 0.0 {
            continue;
        }
        let visible = cull_instance(slots.slot);
        let shading_tier = choose_shading(visible, state.choice.shown);
        if LATE {
            let unoccluded = (visible.view_mask & 1u) != 0u && !is_occluded(visible);
            if !unoccluded && !state.unoccluded {
                occluded = add_workloads(occluded, state_workload(visible, state, visible.view_mask & 1u, shading_tier));
            }
            state.disoccluded = unoccluded && !state.unoccluded;
            state.unoccluded = unoccluded;
            store_state(slots.slot, state);
        } else {
            mark_cell_drawn(slots.slot);
            if selection.rule == RULE_BUDGET && !is_settled(state) {
                state = cut_transition_short_if_over_budget(visible, state);
                store_state(slots.slot, state);
            }
            if all(selection.inspected == vec4f(visible.instance.center, f32(visible.instance.object))) {
                atomicStore(&counters.stats.inspected, bitcast<u32>(1.0 + state.fractional_level));
            }
        }

        let view_mask = views_to_list(visible, state);
        for (var pending = level_draw_mask(state, view_mask); pending != 0u; pending &= pending - 1u) {
            let draw_index = firstTrailingBit(pending);
            let draw = level_draw(visible, state, draw_index);
            if !keeps_no_pixels(draw) {
                atomicAdd(&counters.buckets[bucket_index(visible, draw, draw_index, shading_tier)], 1u);
                drawn = add_workloads(drawn, draw_workload(visible, draw, draw_index, shading_tier));
            }
        }
        if (view_mask & 1u) != 0u && state.visibility > 0.0 {
            let error = levels[visible.first_level + u32(ceil(state.fractional_level))].error;
            max_error_px = max(max_error_px, error * visible.px_per_object_unit);
            in_transition += u32(!is_settled(state));
            atomicAdd(&counters.stats.instances_per_level[u32(state.fractional_level)], 1u);
        }
    }
    accumulate_workload(SUM_DRAWN, drawn);
    accumulate_workload(SUM_OCCLUDED, occluded);
    if max_error_px > 0.0 {
        atomicMax(&counters.stats.max_error_px, bitcast<u32>(max_error_px));
    }
    if in_transition > 0u {
        atomicAdd(&counters.stats.in_transition, in_transition);
    }
}

// Whether a thread of a pass over buckets has one in this run. Its x is the row in `levels`, and its y
// the kind.
fn has_bucket(thread: vec3u) -> bool {
    return thread.x < arrayLength(&levels) && (thread.y / kinds_per_view() == LATE_BUCKET_VIEW) == LATE;
}

// Gives each bucket a range of the draw list, and writes its indirect arguments. Entries that do
// not fit are left out, but still counted, so that the CPU can grow the list.
@compute @workgroup_size(WORKGROUP_SIZE)
fn allocate_buckets(@builtin(global_invocation_id) thread: vec3u) {
    if !has_bucket(thread) {
        return;
    }
    let bucket = thread.y * arrayLength(&levels) + thread.x;
    let level = levels[thread.x];
    let entries = atomicLoad(&counters.buckets[bucket]);
    var start = 0u;
    if entries > 0u {
        start = min(atomicAdd(&counters.stats.entries, entries), arrayLength(&draw_list));
        atomicAdd(&counters.stats.draws, level.draws);
        atomicStore(&counters.buckets[bucket], start);
    }
    let triangles = total_workload(SUM_DRAWN).triangles;
    var room = min(entries, arrayLength(&draw_list) - start);
    if triangles > selection.max_triangles {
        room = min(room, u32(f32(entries) * (selection.max_triangles / triangles)));
    }
    for (var submesh = 0u; submesh < level.submesh_count; submesh++) {
        let index = first_args_of(bucket) + submesh;
        indirect_args[index].instance_count = room;
        indirect_args[index].first_instance = start;
    }
}

// The index in `indirect_args` of a bucket's first submesh, which has the bucket's range.
fn first_args_of(bucket: u32) -> u32 {
    return bucket / arrayLength(&levels) * selection.submesh_count + levels[bucket % arrayLength(&levels)].first_submesh;
}

// Writes each level draw into its bucket's range of the draw list.
@compute @workgroup_size(WORKGROUP_SIZE)
fn write_entries(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var slots = visible_slots(thread, workgroups); next_slot(&slots); ) {
        let state = load_state(slots.slot);
        if state.visibility == 0.0 || (LATE && !state.disoccluded) {
            continue;
        }
        let visible = cull_instance(slots.slot);
        let shading_tier = choose_shading(visible, state.choice.shown);
        let is_impostor = levels[visible.first_level + u32(ceil(state.fractional_level))].is_impostor != 0u;
        let normal_bias = select(0.0, shape_error_at(visible, caster_level(visible, state)), selection.uses_normal_bias != 0u || is_impostor);
        for (var pending = level_draw_mask(state, views_to_list(visible, state)); pending != 0u; pending &= pending - 1u) {
            let draw_index = firstTrailingBit(pending);
            let draw = level_draw(visible, state, draw_index);
            if keeps_no_pixels(draw) {
                continue;
            }
            let bucket = bucket_index(visible, draw, draw_index, shading_tier);
            let entry = atomicAdd(&counters.buckets[bucket], 1u);
            let args = indirect_args[first_args_of(bucket)];
            let shadow_dither_range = select(draw.shadow_dither_range, vec2f(0.0, 1.0), selection.caster_offset > 0u);
            let dither_ranges = pack4x8unorm(1.0 - visible.dither_share + vec4f(draw.dither_range, shadow_dither_range) * visible.dither_share);
            let level_and_fade = draw.level | select(u32(fract(shading_tier) * 65535.0) << 16u, 0u, is_shadow_draw(draw_index));
            if entry - args.first_instance < args.instance_count {
                let rows = world_from_object_rows(visible.instance);
                draw_list[entry] = PackedDrawInstance(rows, dither_ranges, draw.amount, normal_bias * visible.instance.scale, level_and_fade);
            }
        }
    }
}

// Shortens each bucket's draws to the entries that were written. Under fast math, the same float
// code can decide differently in `count_entries` and in `write_entries`.
@compute @workgroup_size(WORKGROUP_SIZE)
fn trim_buckets(@builtin(global_invocation_id) thread: vec3u) {
    if !has_bucket(thread) {
        return;
    }
    let bucket = thread.y * arrayLength(&levels) + thread.x;
    let end = atomicLoad(&counters.buckets[bucket]);
    for (var submesh = 0u; submesh < levels[thread.x].submesh_count; submesh++) {
        let index = first_args_of(bucket) + submesh;
        indirect_args[index].instance_count = min(indirect_args[index].instance_count, end - indirect_args[index].first_instance);
    }
}
