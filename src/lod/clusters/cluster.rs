//! A cluster while its DAG is being built.

use glam::Vec3;

use super::PageCluster;

pub struct Cluster {
    pub page: PageCluster,
    /// An index into the object's kinds: the combinations of material and options that are
    /// simplified alike.
    pub kind: usize,
    /// The source's vertices that are nearest to this cluster, from which its error is measured.
    pub source_vertices: Vec<Vec3>,
}

impl Cluster {
    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.page.mesh.triangles.iter().map(|&triangle| self.page.mesh.corners(triangle))
    }
}

/// Rounds positions to a grid.
pub fn snap(positions: &mut [Vec3], step: f32) {
    // Adding zero turns −0 into 0, so that equal positions have equal bits.
    for position in positions {
        *position = (*position / step).round() * step + 0.0;
    }
}
