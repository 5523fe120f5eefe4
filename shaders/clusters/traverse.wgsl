// A breadth-first traversal of the BVH over instances and groups, one level to each dispatch. It
// leaves in the queue every group that is in a frustum and may be open.

#import clusters::bindings::{
    NONE, QueuedNode, ROOT_QUANTISED_ERROR, WORKGROUP_SIZE,
    counters, instances, nodes, params, quantised_error, queue, queue_length, to_world,
}
#import select::frustum::frustum_cull
#import select::uniform::{CAMERA_VIEW, LOD_VIEW, px_per_unit_at, selection}

// If the queue is full, the cut threshold is raised until this node is not needed.
fn enqueue(instance: u32, node: u32, node_error: u32) {
    let slot = atomicAdd(&counters.stats.queued, 1u);
    if slot < arrayLength(&queue) {
        queue[slot] = QueuedNode(instance, node);
    } else {
        atomicMax(&counters.stats.min_cut_threshold, node_error);
    }
}

// Culls an instance, or a node above instances, by frustum, size and distance.
fn visit_scene_node(index: u32) {
    let node = nodes[index];
    let is_instance = index - params.first_instance_node < arrayLength(&instances);
    let center_distance = distance(node.center, selection.views[LOD_VIEW].eye);
    let nearest_center = center_distance - select(node.radius, 0.0, is_instance);
    let size_px = 2.0 * node.error * px_per_unit_at(LOD_VIEW, nearest_center);
    let view_mask = frustum_cull(node.center, node.radius);
    if view_mask == 0u || size_px < selection.cull_px || nearest_center > selection.draw_distance {
        return;
    }
    if !is_instance {
        enqueue(NONE, index, ROOT_QUANTISED_ERROR);
        return;
    }
    let instance = index - params.first_instance_node;
    enqueue(instance, node.first, ROOT_QUANTISED_ERROR);
    if (view_mask & 1u) != 0u {
        let screen = selection.views[CAMERA_VIEW].size_px;
        let covered_px = instances[instance].disc_coverage * min(0.785 * size_px * size_px, screen.x * screen.y);
        atomicAdd(&counters.stats.instance_count, 1u);
        atomicAdd(&counters.stats.pixels, u32(covered_px / 16.0));
    }
}

@compute @workgroup_size(1)
fn start_level() {
    if counters.level_end == 0u {
        let scene_root = arrayLength(&nodes) - 1u;
        visit_scene_node(scene_root);
    }
    counters.level_start = counters.level_end;
    counters.level_end = queue_length();
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn expand_level(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var slot = counters.level_start + thread.x; slot < counters.level_end; slot += workgroups.x * WORKGROUP_SIZE) {
        let parent = queue[slot];
        let is_group = parent.node < params.group_count;
        let first = nodes[parent.node].first;
        let end = first + select(nodes[parent.node].count, 0u, is_group);
        if parent.instance == NONE {
            for (var child = first; child < end; child++) {
                visit_scene_node(child);
            }
            continue;
        }
        let instance = instances[parent.instance];
        for (var child = first; child < end; child++) {
            let node = nodes[child];
            let node_error = quantised_error(instance, node);
            if node_error > params.traversal_threshold && frustum_cull(to_world(instance, node.center), node.radius * instance.scale) != 0u {
                enqueue(parent.instance, child, node_error);
            }
        }
    }
}
