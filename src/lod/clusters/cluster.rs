//! A cluster while its DAG is being built.

use glam::Vec3;

use super::PageCluster;

pub struct Cluster {
    pub page: PageCluster,
    /// An index into the object's kinds.
    pub kind: usize,
    /// The source's vertices that are nearest to it.
    pub witnesses: Vec<Vec3>,
}

impl Cluster {
    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.page.mesh.triangles.iter().map(|&triangle| self.page.mesh.corners(triangle))
    }
}

pub fn snap(positions: &mut [Vec3], step: f32) {
    // Adding zero makes one position of 0 and −0.
    positions.iter_mut().for_each(|position| *position = (*position / step).round() * step + 0.0);
}
