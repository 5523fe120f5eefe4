// The first pass: culls whole regions and cells of instances, so that the later passes visit only
// the cells that are left. The CPU has no such pass, and culls each instance.

#import select::bindings::{CELL_INSTANCES, REGION_CELLS, cell_count, cull_nodes, hlod_dither_shares, hlod_leaves, states, visible_cells}
#import select::frustum::frustum_cull
#import select::uniform::{LOD_VIEW, px_per_unit_at, selection}

// Whether the node is in a frustum, and holds an instance that is large and near enough or still fading out.
fn is_node_visible(node: u32) -> bool {
    let nearest = distance(cull_nodes[node].center, selection.views[LOD_VIEW].eye) - cull_nodes[node].radius;
    let size_px = 2.0 * cull_nodes[node].max_instance_radius * px_per_unit_at(LOD_VIEW, nearest);
    let was_drawn = atomicLoad(&cull_nodes[node].drawn_frame) + 1u == selection.frame_number;
    let is_shown = size_px >= selection.cull_px * (1.0 - selection.hysteresis) && nearest <= selection.draw_distance;
    return (is_shown || was_drawn) && frustum_cull(cull_nodes[node].center, cull_nodes[node].radius) != 0u;
}

fn is_replaced_by_proxies(cell: u32) -> bool {
    if selection.has_hlod == 0u {
        return false;
    }
    let last_leaf = hlod_leaves[min((cell + 1u) * CELL_INSTANCES, arrayLength(&hlod_leaves)) - 1u];
    for (var leaf = hlod_leaves[cell * CELL_INSTANCES]; leaf <= last_leaf; leaf++) {
        if hlod_dither_shares[leaf] > 0.0 {
            return false;
        }
    }
    return true;
}

// One workgroup for each region, and one thread for each cell.
@compute @workgroup_size(REGION_CELLS)
fn cull_cells(@builtin(workgroup_id) region: vec3u, @builtin(global_invocation_id) thread: vec3u) {
    let cell = thread.x;
    if cell >= cell_count() || !is_node_visible(cell_count() + region.x) || !is_node_visible(cell) || is_replaced_by_proxies(cell) {
        return;
    }
    // The states of a cell that was culled in the last frame are stale.
    if cull_nodes[cell].updated_frame + 1u != selection.frame_number {
        for (var slot = cell * CELL_INSTANCES; slot < (cell + 1u) * CELL_INSTANCES; slot++) {
            states[slot] = vec2u(0u);
        }
    }
    cull_nodes[cell].updated_frame = selection.frame_number;
    visible_cells.ids[atomicAdd(&visible_cells.count, 1u)] = cell;
}
