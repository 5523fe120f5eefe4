//! Progressive meshes.

use std::sync::Arc;

use super::Mesh;
use crate::{lod, mesh};

/// One object as a base mesh and vertex splits. It starts with all of them made.
#[derive(Clone, Debug)]
pub struct Progressive(pub(super) lod::progressive::Progressive);

impl Progressive {
    /// How many splits lead from the base mesh to the full one.
    pub fn most_splits(&self) -> usize {
        self.0.splits()
    }

    /// Leaves this many splits made, or all. It takes time in proportion to the change.
    pub fn set_splits(&mut self, splits: usize) {
        self.0.move_to(self.0.splits().saturating_sub(splits), &mut Default::default());
    }

    /// A copy of the mesh as it is now.
    pub fn mesh(&self) -> Mesh {
        let mut whole = mesh::Mesh::default();
        for part in self.0.parts() {
            whole.append(&self.0.mesh().extract(&part));
        }
        Mesh(Arc::new(whole))
    }
}
