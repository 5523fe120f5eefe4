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
mod cost;
mod extract;
mod fields;
mod fit;
mod foliage;
mod legality;
mod lineage;
mod operators;
mod order;
mod planes;
mod points;
mod quadric;
mod rounds;
mod seams;
mod sequence;
mod source;
mod stop;
mod surface;
mod ties;
mod transfer;
mod walk;
mod welding;

pub use extract::Reduction;
pub use foliage::Cutout;
pub use lineage::{CollapseMap, Fate};
pub use seams::{VertexClass, vertex_classes};
pub use sequence::Sequence;
pub use source::{PartControl, Source};
pub use stop::Stop;

use crate::progress::{Cancelled, Progress};
use crate::settings::Quality;
use foliage::Foliage;
use lineage::Lineage;
use rounds::Reducer;

/// A mesh on its way down. Each reduction goes on from the last, so that levels nest; a clone
/// can try one out.
#[derive(Clone)]
pub struct Simplifier<'a> {
    source: &'a Source<'a>,
    solid: Reducer<'a>,
    foliage: Option<Foliage<'a>>,
    lineage: Lineage,
}

impl<'a> Simplifier<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let is_fitted = source.settings.quality == Quality::Best;
        Self {
            source,
            solid: Reducer::new(source, |origin| !source.is_card(origin), is_fitted),
            foliage: source.has_cards().then(|| Foliage::new(source)),
            lineage: Lineage::new(source),
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.reducers().map(Reducer::triangle_count).sum()
    }

    /// How many of the triangles are on leaf cards.
    pub fn card_triangle_count(&self) -> usize {
        self.triangle_count() - self.solid.triangle_count()
    }

    /// How much the picture of the leaf cards has changed, as a length in the mesh's units.
    pub fn coverage_error(&self) -> f32 {
        self.foliage.as_ref().map_or(0.0, |foliage| foliage.error / self.source.frame.scale)
    }

    /// How often a step has been priced so far.
    pub fn evaluations(&self) -> u64 {
        self.reducers().map(|reducer| reducer.evaluations).sum()
    }

    /// Leaves a part out from now on, unless nothing else is left.
    pub fn remove_part(&mut self, part: usize) -> bool {
        let doomed = &self.source.mesh.parts[part].triangles;
        let is_doomed = |origin: u32| doomed.contains(&(origin as usize));
        if self.reducers().flat_map(Reducer::origins).all(|&origin| is_doomed(origin)) {
            return false;
        }
        self.lineage.drop_triangles(is_doomed);
        self.solid.drop_triangles(is_doomed);
        self.foliage.iter_mut().for_each(|foliage| foliage.reducer.drop_triangles(is_doomed));
        true
    }

    /// Reduces to at most `target` triangles, or says what prevents it. About `card_share` of
    /// them go to leaf cards, if there are that many.
    pub fn reduce(
        &mut self,
        target: usize,
        card_share: f32,
        progress: &Progress,
    ) -> Result<Stop, Cancelled> {
        let is_met = self.triangle_count() <= target;
        let Some(foliage) = self.foliage.as_mut().filter(|_| !is_met) else {
            return self.solid.reduce(target.max(1), &mut self.lineage, progress);
        };
        let for_cards = foliage.reducer.triangle_count().min((target as f32 * card_share) as usize);
        let for_solids = target.saturating_sub(for_cards).max(1);
        let solid = self.solid.reduce(for_solids, &mut self.lineage, &progress.stage(0.5))?;
        let left = target.saturating_sub(self.solid.triangle_count());
        // Solids that cannot shrink must not strip the tree.
        foliage.reduce(left.max(for_cards / 2), &mut self.lineage, &progress.stage(0.5))?;
        Ok(match solid {
            _ if self.triangle_count() <= target => Stop::Target,
            Stop::Target => Stop::Minimum,
            obstacle => obstacle,
        })
    }

    /// The mesh as it is now, with every attribute, ordered for the vertex cache.
    pub fn extract(&self) -> Reduction {
        let surfaces: Vec<_> = self.reducers().map(Reducer::surface).collect();
        let place = |name, at| self.foliage.as_ref().map_or(at, |foliage| foliage.place(name, at));
        extract::extract(self.source, &surfaces, |origin| self.lineage.is_gone(origin), place)
    }

    /// Where everything in `finer` went in `coarser`, which must be the latest extraction.
    /// Without `finer` it is about the source.
    pub fn collapse_map(&mut self, finer: Option<&Reduction>, coarser: &Reduction) -> CollapseMap {
        self.lineage.map(self.source, finer, coarser)
    }

    fn reducers(&self) -> impl Iterator<Item = &Reducer<'a>> {
        std::iter::once(&self.solid).chain(self.foliage.as_ref().map(|foliage| &foliage.reducer))
    }
}
