// The depth bias of wireframe lines, for drawing them and for occlusion culling.

// The factor that brings a reversed depth just in front of the face that a line outlines.
fn wireframe_depth_factor(is_orthographic: bool) -> f32 {
    return select(1.002, 1.00005, is_orthographic);
}
