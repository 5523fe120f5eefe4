//! One mesh that a proxy could have.

use crate::atlas::Layer;
use crate::lod::StopReason;
use crate::mesh::Mesh;

/// A mesh without shading attributes, and what each of its triangles is baked from.
pub struct Candidate {
    pub mesh: Mesh,
    pub layers: Vec<Layer>,
    /// The layer of each of the source's triangles.
    pub source_layers: Vec<Layer>,
    pub stopped_by: StopReason,
}

impl Candidate {
    pub fn with_blended_cards(&self) -> Self {
        let blended = |&layer: &Layer| match layer {
            Layer::Card(number) => Layer::BlendedCard(number),
            other => other,
        };
        Self {
            mesh: self.mesh.clone(),
            layers: self.layers.iter().map(blended).collect(),
            source_layers: self.source_layers.iter().map(blended).collect(),
            stopped_by: self.stopped_by,
        }
    }
}
