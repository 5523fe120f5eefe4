// From the groups that the traversal found to indirect draws: count what each cut threshold would
// draw, choose the threshold, list the clusters of that cut, and write their indices.

#import clusters::bindings::{
    BvhNode, NONE, ROOT_QUANTISED_ERROR, WORKGROUP_SIZE, counters, depth_pyramid, indices, indirect_args, instances,
    nodes, params, pool, quantised_error, queue, queue_length, screen_space_error, to_world, visible_clusters,
}
#import clusters::layout::{
    ClusterInstance, DEPTH_SHIFT, HEADER_CONE, HEADER_MATERIAL, HEADER_SOURCE_GROUP, HEADER_TRIANGLE_COUNT,
    HEADER_TRIANGLES_OFFSET, HEADER_WORDS, IS_DEFERRED, IS_STARVED, TINT_TRIANGLE, VERTEX_BITS, VisibleCluster, triangle_corner,
}
#import select::bindings::DrawIndexedIndirectArgs
#import select::frustum::frustum_cull
#import select::occlusion::is_box_occluded
#import select::uniform::{CAMERA_VIEW, RULE_BUDGET, selection}

// Set in the second pass of occlusion culling, which has buckets of its own under `LATE_BUCKET_VIEW`.
override LATE: bool = false;
const LATE_BUCKET_VIEW = 4u;

// A cluster is in the cut while the threshold is at least `min_threshold`, and below the quantised
// error of its own group.
struct ClusterCandidate {
    // `source_error`, or 0 if the source group's page is missing, since nothing can then replace it.
    min_threshold: u32,
    view_mask: u32,
    // The group that it was simplified from, and that group's quantised error.
    source: BvhNode,
    source_error: u32,
}

fn bounding_sphere(header: u32) -> vec4f {
    return bitcast<vec4f>(vec4u(pool[header], pool[header + 1u], pool[header + 2u], pool[header + 3u]));
}

fn cofactors(instance: ClusterInstance) -> mat3x3f {
    let rows = instance.rows;
    return mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
}

fn determinant_of(instance: ClusterInstance) -> f32 {
    return dot(instance.rows[0].xyz, cofactors(instance)[0]);
}

// Normal cones are tested in object space, where they keep their shape. For an orthographic view
// the result is a direction, with w = 0.
fn eye_in_object_space(instance: ClusterInstance) -> vec4f {
    let rows = instance.rows;
    var eye = vec4f(selection.views[CAMERA_VIEW].eye - vec3f(rows[0].w, rows[1].w, rows[2].w), 1.0);
    if selection.views[CAMERA_VIEW].orthographic != 0u {
        eye = vec4f(vec3f(0.0, 0.0, 1.0) * selection.views[CAMERA_VIEW].view_from_offset, 0.0);
    }
    return vec4f(cofactors(instance) * eye.xyz / determinant_of(instance), eye.w);
}

// Culls a cluster by frustum and normal cone. One that no threshold below `threshold_end` draws is
// culled too.
fn cull_cluster(instance: ClusterInstance, eye: vec4f, group: u32, header: u32, threshold_end: u32) -> ClusterCandidate {
    var candidate: ClusterCandidate;
    let groups_back = pool[header + HEADER_SOURCE_GROUP];
    if groups_back != 0u {
        candidate.source = nodes[group - groups_back];
        candidate.source_error = quantised_error(instance, candidate.source);
        candidate.min_threshold = select(candidate.source_error, 0u, candidate.source.first == NONE);
    }
    if candidate.min_threshold < threshold_end {
        let sphere = bounding_sphere(header);
        let cone = unpack4x8snorm(pool[header + HEADER_CONE]);
        let from_eye = sphere.xyz * eye.w - eye.xyz;
        let is_backfacing = cone.w < 1.0 && dot(from_eye, cone.xyz) >= cone.w * length(from_eye) + sphere.w * eye.w;
        let view_mask = frustum_cull(to_world(instance, sphere.xyz), sphere.w * instance.scale);
        candidate.view_mask = view_mask & ~u32(is_backfacing && selection.frustum_culling != 0u);
    }
    return candidate;
}

fn add_to_histogram(threshold: u32, triangles: u32, cluster_count: u32) {
    atomicAdd(&counters.histogram[threshold][0], triangles);
    atomicAdd(&counters.histogram[threshold][1], cluster_count);
}

// Each cluster adds itself at the threshold where it enters the cut, and subtracts itself where it
// leaves. This also records the groups' streaming priorities.
@compute @workgroup_size(WORKGROUP_SIZE)
fn build_cut_histogram(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var slot = thread.x; slot < queue_length(); slot += workgroups.x * WORKGROUP_SIZE) {
        let queued = queue[slot];
        if queued.node >= params.group_count {
            continue;
        }
        let instance = instances[queued.instance];
        let group = nodes[queued.node];
        let group_error = quantised_error(instance, group);
        let eye = eye_in_object_space(instance);
        atomicMax(&counters.counts[queued.node], group_error);
        // Triangles in x, and clusters in y.
        var total = vec2u();
        for (var cluster = 0u; cluster < select(group.count, 0u, group.first == NONE); cluster++) {
            let header = group.first + cluster * HEADER_WORDS;
            let candidate = cull_cluster(instance, eye, queued.node, header, group_error);
            if candidate.view_mask != 0u {
                let own = vec2u(pool[header + HEADER_TRIANGLE_COUNT], 1u) * countOneBits(candidate.view_mask);
                add_to_histogram(candidate.min_threshold, own.x, own.y);
                total += own;
            }
        }
        add_to_histogram(group_error, 0u - total.x, 0u - total.y);
    }
}

// Finds the lowest cut threshold whose clusters fit the budget and the buffers. Without a budget
// that is normally 0, which opens every group whose error is over the tolerance.
@compute @workgroup_size(1)
fn find_cut_threshold() {
    let screen = selection.views[CAMERA_VIEW].size_px.x * selection.views[CAMERA_VIEW].size_px.y;
    let covered_px = screen * (1.0 - exp(-16.0 * f32(atomicLoad(&counters.stats.pixels)) / screen));
    let other_costs = selection.constant_cost + selection.cost_per_pixel * covered_px
        + selection.cost_per_instance * f32(atomicLoad(&counters.stats.instance_count));
    let triangle_budget = select(3e38, selection.rule_value - other_costs, selection.rule == RULE_BUDGET);
    let min_threshold = max(params.traversal_threshold, atomicLoad(&counters.stats.min_cut_threshold));
    // Triangles in x, and clusters in y.
    var drawn = vec2u();
    var threshold = 0u;
    counters.stats.buffers_full = u32(min_threshold > params.traversal_threshold);
    for (; threshold < ROOT_QUANTISED_ERROR - 1u; threshold++) {
        drawn += vec2u(atomicLoad(&counters.histogram[threshold][0]), atomicLoad(&counters.histogram[threshold][1]));
        if threshold >= min_threshold && f32(drawn.x) <= triangle_budget {
            if drawn.x <= arrayLength(&indices) / 3u && drawn.y <= arrayLength(&visible_clusters) {
                break;
            }
            counters.stats.buffers_full = 1u;
        }
    }
    counters.stats.cut_threshold = threshold;
    counters.stats.over_budget = u32(f32(drawn.x) > triangle_budget);
}

fn append_to_bucket(visible: ptr<function, VisibleCluster>) {
    let triangles = pool[visible.header + HEADER_TRIANGLE_COUNT];
    visible.first_triangle = atomicAdd(&counters.counts[params.group_count + visible.bucket], triangles);
}

fn is_cluster_occluded(instance: ClusterInstance, header: u32, clip_from_offset: mat4x4f) -> bool {
    let sphere = bounding_sphere(header);
    return is_box_occluded(depth_pyramid, sphere.xyz, vec3f(sphere.w), instance.rows, clip_from_offset);
}

// Lists the clusters of the cut. Buckets are numbered by view, then winding, then material.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_clusters(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let threshold = counters.stats.cut_threshold;
    var max_error_px = 0.0;
    // The camera's clusters: all that are drawn, the starved, those that could be finer, and those that could be coarser.
    var drawn = vec4u();
    for (var slot = thread.x; slot < queue_length(); slot += workgroups.x * WORKGROUP_SIZE) {
        let queued = queue[slot];
        if queued.node >= params.group_count {
            continue;
        }
        let instance = instances[queued.instance];
        let group = nodes[queued.node];
        let group_error = quantised_error(instance, group);
        let is_open = group.first != NONE && group_error > threshold;
        let eye = eye_in_object_space(instance);
        let first_bucket = u32(determinant_of(instance) < 0.0) * params.material_count + instance.first_material;
        for (var cluster = 0u; cluster < select(0u, group.count, is_open); cluster++) {
            let header = group.first + cluster * HEADER_WORDS;
            let candidate = cull_cluster(instance, eye, queued.node, header, threshold + 1u);
            if candidate.view_mask == 0u {
                continue;
            }
            let is_simplified = candidate.source.error > 0.0;
            let is_starved = candidate.source_error > threshold;
            let depth = candidate.source.depth + u32(is_simplified);
            let flags = instance.vertex_format | select(0u, IS_STARVED, is_starved) | (depth << DEPTH_SHIFT);
            let vertices = header + pool[header + HEADER_TRIANGLES_OFFSET] + pool[header + HEADER_TRIANGLE_COUNT];
            for (var pending = candidate.view_mask; pending != 0u; pending &= pending - 1u) {
                let view = countTrailingZeros(pending);
                let bucket = 2u * view * params.material_count + first_bucket + pool[header + HEADER_MATERIAL];
                var visible = VisibleCluster(queued.instance, header, vertices, flags, bucket, 0u);
                let index = atomicAdd(&counters.stats.visible_cluster_count, 1u);
                if index >= arrayLength(&visible_clusters) {
                    break;
                }
                if view == CAMERA_VIEW && params.has_previous_pyramid != 0u && is_cluster_occluded(instance, header, params.previous_clip_from_offset) {
                    visible.flags |= IS_DEFERRED;
                } else {
                    append_to_bucket(&visible);
                    drawn += vec4u(1u, u32(is_starved), u32(is_simplified), u32(group_error < ROOT_QUANTISED_ERROR)) * u32(view == CAMERA_VIEW);
                }
                visible_clusters[index] = visible;
            }
            max_error_px = max(max_error_px, screen_space_error(instance, candidate.source) * f32(candidate.view_mask & 1u));
        }
    }
    if drawn.x != 0u {
        atomicAdd(&counters.stats.drawn_clusters, drawn.x);
        atomicAdd(&counters.stats.starved_clusters, drawn.y);
        atomicMax(&counters.stats.can_refine, drawn.z);
        atomicMax(&counters.stats.can_coarsen, drawn.w);
        atomicMax(&counters.stats.max_error_px, bitcast<u32>(max_error_px));
    }
}

fn listed_cluster_count() -> u32 {
    return min(atomicLoad(&counters.stats.visible_cluster_count), arrayLength(&visible_clusters));
}

// Tests the deferred clusters again, against this frame's depth pyramid.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_disoccluded_clusters(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var index = thread.x; index < listed_cluster_count(); index += workgroups.x * WORKGROUP_SIZE) {
        var visible = visible_clusters[index];
        if (visible.flags & IS_DEFERRED) == 0u {
            continue;
        }
        if is_cluster_occluded(instances[visible.instance], visible.header, selection.clip_from_offset) {
            atomicAdd(&counters.stats.occluded_triangles, pool[visible.header + HEADER_TRIANGLE_COUNT]);
            continue;
        }
        visible.flags &= ~IS_DEFERRED;
        visible.bucket += 2u * LATE_BUCKET_VIEW * params.material_count;
        append_to_bucket(&visible);
        atomicAdd(&counters.stats.drawn_clusters, 1u);
        visible_clusters[index] = visible;
    }
}

// A prefix sum that lays the buckets end to end in the index buffer, and writes their indirect arguments.
@compute @workgroup_size(1)
fn allocate_buckets() {
    let buckets_per_view = 2u * params.material_count;
    let first_view = select(0u, LATE_BUCKET_VIEW, LATE);
    let end_view = select(selection.view_count, LATE_BUCKET_VIEW + 1u, LATE);
    var total = atomicLoad(&counters.stats.triangles);
    for (var bucket = first_view * buckets_per_view; bucket < end_view * buckets_per_view; bucket++) {
        let triangles = min(atomicLoad(&counters.counts[params.group_count + bucket]), arrayLength(&indices) / 3u - total);
        indirect_args[bucket] = DrawIndexedIndirectArgs(3u * triangles, 1u, 3u * total, 0, 0u);
        counters.stats.draws += u32(triangles != 0u);
        total += triangles;
    }
    atomicStore(&counters.stats.triangles, total);
}

// One workgroup for each visible cluster, and one thread for each triangle.
@compute @workgroup_size(WORKGROUP_SIZE)
fn write_indices(@builtin(workgroup_id) workgroup_id: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(num_workgroups) workgroups: vec3u) {
    for (var index = workgroup_id.x; index < listed_cluster_count(); index += workgroups.x) {
        let visible = visible_clusters[index];
        let is_late = visible.bucket >= 2u * LATE_BUCKET_VIEW * params.material_count;
        if (visible.flags & IS_DEFERRED) != 0u || is_late != LATE {
            continue;
        }
        let triangles = pool[visible.header + HEADER_TRIANGLE_COUNT];
        let first = indirect_args[visible.bucket].first_index + 3u * visible.first_triangle;
        for (var triangle = lane; triangle < triangles && first + 3u * triangles <= arrayLength(&indices); triangle += WORKGROUP_SIZE) {
            let word = pool[visible.vertices - triangles + triangle];
            var corners = vec3u(triangle_corner(word, 0u), triangle_corner(word, 1u), triangle_corner(word, 2u));
            if params.tint == TINT_TRIANGLE {
                corners = 3u * triangle + vec3u(0u, 1u, 2u);
            }
            corners |= vec3u(index << VERTEX_BITS);
            indices[first + 3u * triangle] = corners.x;
            indices[first + 3u * triangle + 1u] = corners.y;
            indices[first + 3u * triangle + 2u] = corners.z;
        }
    }
}
