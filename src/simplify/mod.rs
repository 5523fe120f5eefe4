//! Mesh simplification: a mesh in; coarser meshes, and where each vertex went, out.
//!
//! - Garland and Heckbert 1997, "Surface Simplification Using Quadric Error Metrics"
//! - Hoppe 1999, "New Quadric Metric for Simplifying Meshes with Appearance Attributes"
//! - Hoppe et al. 1993, "Mesh Optimization", for the fit
//! - Cook et al. 2007, "Stochastic Simplification of Aggregate Detail", for foliage
//!
//! A *point* is a position that triangles share. A *wedge* is a point with one set of attributes,
//! so a point on a seam has several. Both are named after a vertex of the source.

mod channels;
mod collapse;
mod extract;
mod fields;
mod fit;
mod legality;
mod lineage;
mod operators;
mod order;
mod quadric;
mod rounds;
mod seams;
mod source;
mod stop;
mod surface;
mod transfer;

pub use extract::Reduction;
pub use lineage::{CollapseMap, Fate};
pub use seams::{VertexClass, vertex_classes};
pub use source::{PartControl, Source};
pub use stop::Stop;

use crate::progress::{Cancelled, Progress};
use lineage::Lineage;
use rounds::Reducer;

/// A mesh on its way down. Each reduction goes on from the last, so that levels nest; a clone
/// can try one out.
#[derive(Clone)]
pub struct Simplifier<'a> {
    source: &'a Source<'a>,
    solid: Reducer<'a>,
    lineage: Lineage,
}

impl<'a> Simplifier<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        Self { source, solid: Reducer::new(source, |_| true), lineage: Lineage::new(source) }
    }

    pub fn triangle_count(&self) -> usize {
        self.solid.triangle_count()
    }

    /// How often a step has been priced so far.
    pub fn evaluations(&self) -> u64 {
        self.solid.evaluations
    }

    /// Leaves a part out from now on, unless nothing else is left.
    pub fn remove_part(&mut self, part: usize) -> bool {
        let doomed = &self.source.mesh.parts[part].triangles;
        let is_doomed = |origin: u32| doomed.contains(&(origin as usize));
        if self.solid.origins().iter().all(|&origin| is_doomed(origin)) {
            return false;
        }
        self.lineage.drop_triangles(doomed.clone());
        self.solid.drop_triangles(is_doomed);
        true
    }

    /// Reduces to at most `target` triangles, or says what prevents it.
    pub fn reduce(&mut self, target: usize, progress: &Progress) -> Result<Stop, Cancelled> {
        self.solid.reduce(target.max(1), &mut self.lineage, progress)
    }

    /// The mesh as it is now, with every attribute, ordered for the vertex cache.
    pub fn extract(&self) -> Reduction {
        extract::extract(self.source, &[self.solid.surface()])
    }

    /// Where everything in `finer` went in `coarser`, which must be the latest extraction.
    /// Without `finer` it is about the source.
    pub fn collapse_map(&mut self, finer: Option<&Reduction>, coarser: &Reduction) -> CollapseMap {
        self.lineage.map(self.source, finer, coarser)
    }
}
