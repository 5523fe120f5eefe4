//! Every collapse of a mesh, in order.

use super::SourceMesh;
use super::history::CollapseHistory;
use super::reducer::Reducer;
use crate::progress::{Cancelled, Progress};

/// The triangles of a tetrahedron, the smallest closed mesh.
const MIN_TRIANGLES: usize = 4;

/// The collapses that take a mesh to its base mesh, from which a progressive mesh is built.
pub struct CollapseSequence {
    /// Each merge as `[removed, kept]` point ids, in order.
    pub merges: Vec<[u32; 2]>,
    /// For each vertex, its point id.
    pub points: Vec<u32>,
    /// For each vertex, its wedge id.
    pub wedges: Vec<u32>,
    /// For each vertex, whether its normal is that of its face.
    pub is_flat_shaded: Vec<bool>,
}

impl CollapseSequence {
    pub fn of(source: SourceMesh, progress: &Progress) -> Result<Self, Cancelled> {
        let mut history = CollapseHistory::new(&source);
        history.merge_order = Some(Vec::new());
        Reducer::new(&source, |_| true).collapse(MIN_TRIANGLES, &mut history, progress)?;
        let SourceMesh { points, wedges, is_flat_shaded, .. } = source;
        Ok(Self { merges: history.merge_order.unwrap_or_default(), points, wedges, is_flat_shaded })
    }
}
