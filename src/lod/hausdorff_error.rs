//! Measures a level's error against level 0.

use std::borrow::Cow;

use crate::mesh::Mesh;
use crate::mesh::Poses;
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::progress::{Cancelled, Progress};

/// Measures the Hausdorff distance to some of a source mesh's triangles, in the worst sampled pose.
pub struct HausdorffError<'a> {
    source: &'a Mesh,
    triangles: Cow<'a, [[u32; 3]]>,
    poses: &'a Poses<'a>,
    /// The source's BVH, kept only if the object never deforms. One for each pose would take too
    /// much memory.
    bvh: Option<TriangleBvh>,
}

impl<'a> HausdorffError<'a> {
    pub fn new(
        source: &'a Mesh,
        triangles: impl Into<Cow<'a, [[u32; 3]]>>,
        poses: &'a Poses<'a>,
    ) -> Self {
        let triangles = triangles.into();
        let bvh =
            poses.is_empty().then(|| TriangleBvh::new(&source.vertices.positions, &triangles));
        Self { source, triangles, poses, bvh }
    }

    pub fn has_triangles(&self) -> bool {
        !self.triangles.is_empty()
    }

    /// An upper bound on the error of these triangles of a level, or `at_least` if that is greater.
    pub fn error(
        &self,
        level: &Mesh,
        triangles: &[[u32; 3]],
        at_least: f32,
        progress: &Progress,
    ) -> Result<f32, Cancelled> {
        if let Some(source) = &self.bvh {
            let level = TriangleBvh::new(&level.vertices.positions, triangles);
            return hausdorff_bound(source, &level, at_least, progress);
        }
        let progress = progress.stage(1.0 / self.poses.len() as f32);
        (0..self.poses.len()).try_fold(at_least, |worst, pose| {
            let posed =
                |mesh, triangles| TriangleBvh::new(&self.poses.positions(pose, mesh), triangles);
            let (source, level) =
                rayon::join(|| posed(self.source, &self.triangles), || posed(level, triangles));
            hausdorff_bound(&source, &level, worst, &progress)
        })
    }
}
