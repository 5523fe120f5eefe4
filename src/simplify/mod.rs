//! Mesh simplification by quadric error: from a mesh to coarser meshes and the collapse maps
//! between them.
//!
//! - Garland and Heckbert 1997, "Surface Simplification Using Quadric Error Metrics"
//! - Hoppe 1999, "New Quadric Metric for Simplifying Meshes with Appearance Attributes"
//! - Hoppe et al. 1993, "Mesh Optimization", for the fit
//! - Lindstrom and Turk 2000, "Image-Driven Mesh Optimization", for the refinement
//! - Cook et al. 2007, "Stochastic Simplification of Aggregate Detail", for foliage
//!
//! A *point* is a position that triangles share. A *wedge* is a point with one set of attributes,
//! so a point on a seam has several. The *id* of a point or wedge is the index of one of its
//! vertices in the source mesh; unlike its index in the working arrays, the id survives compaction.
//! A *component* is a set of triangles connected through points. *Solids* are all triangles that
//! are not on leaf cards.
//!
//! [`SourceMesh`] welds and analyses the input. [`Simplifier`] then drives a `Reducer`, which runs
//! rounds of collapses: `operators` lists them, `cost` and `legality` judge them, `candidates` finds
//! each point's cheapest, `queue` orders those, and `collapse` performs them. `fit` moves the result
//! closer to the source, and `extract` makes a mesh of it. A source that is judged by pictures goes
//! through `by_appearance`, where `reweight` corrects the costs, and `refine` the result.

mod attribute_quadrics;
mod by_appearance;
mod candidates;
mod channels;
mod checkpoint;
mod collapse;
mod correspondences;
mod cost;
mod extract;
mod fit;
mod foliage;
mod history;
mod legality;
mod operators;
mod plane_quadrics;
mod points;
mod quadric;
mod queue;
mod reducer;
mod refine;
mod reweight;
mod seams;
mod sequence;
mod source;
mod star;
mod stop_reason;
mod surface;
mod transfer;
mod walk;
mod wedges;

pub use checkpoint::Checkpoint;
pub use extract::Reduction;
pub use foliage::AlphaMask;
pub use history::{CollapseMap, Destination};
pub use refine::fit_positions;
pub use seams::{VertexClass, vertex_classes};
pub use sequence::CollapseSequence;
pub use source::{PartOptions, SourceMesh};
pub use stop_reason::StopReason;

use rustc_hash::FxHashSet;

use crate::mesh::weld::canonical_triangle;
use crate::progress::{Cancelled, Progress};
use crate::settings::Quality;
use foliage::FoliageReducer;
use history::CollapseHistory;
use reducer::Reducer;

/// A closed surface has two triangles a point, and one that is modelled back to back has four.
const MAX_TRIANGLES_PER_POINT: usize = 6;

/// The state of one mesh's simplification. Each reduction continues from the last, so that levels
/// nest. Clone it to try a reduction out.
#[derive(Clone)]
pub struct Simplifier<'a> {
    source: &'a SourceMesh<'a>,
    solid: Reducer<'a>,
    foliage: Option<FoliageReducer<'a>>,
    history: CollapseHistory,
    /// The share of a target that goes to leaf cards, if they have that many triangles. At first it
    /// is their share of the source.
    pub card_share: f32,
}

impl<'a> Simplifier<'a> {
    pub fn new(source: &'a SourceMesh<'a>) -> Self {
        let mut simplifier = Self {
            source,
            solid: Reducer::new(source, |source_triangle| !source.is_card(source_triangle)),
            foliage: source.has_cards().then(|| FoliageReducer::new(source)),
            history: CollapseHistory::new(source),
            card_share: 0.0,
        };
        simplifier.card_share =
            simplifier.card_triangle_count() as f32 / simplifier.triangle_count().max(1) as f32;
        simplifier
    }

    pub fn triangle_count(&self) -> usize {
        self.reducers().map(Reducer::triangle_count).sum()
    }

    /// How many of the triangles are on leaf cards.
    pub fn card_triangle_count(&self) -> usize {
        self.triangle_count() - self.solid.triangle_count()
    }

    /// The coverage error of the leaf cards, as a length in the mesh's units.
    pub fn coverage_error(&self) -> f32 {
        self.foliage.as_ref().map_or(0.0, |foliage| foliage.error / self.source.normalization.scale)
    }

    /// The number of collapse costs evaluated so far.
    pub fn evaluations(&self) -> u64 {
        self.reducers().map(|reducer| reducer.evaluations).sum()
    }

    /// Removes a part from all further levels. Returns false, and keeps the part, if nothing else
    /// is left.
    pub fn remove_part(&mut self, part: usize) -> bool {
        let removed = &self.source.mesh.parts[part].triangles;
        self.drop_triangles(|source_triangle| removed.contains(&(source_triangle as usize)))
    }

    /// Removes the solid triangles that are never seen.
    fn drop_hidden(&mut self) {
        let source = self.source;
        self.drop_triangles(|triangle| source.is_hidden_solid(triangle));
    }

    /// Removes triangles that a later one repeats, if there are so many that no collapse could
    /// remove them a few at a time.
    fn drop_duplicates(&mut self) {
        let surface = &self.solid.surface;
        if surface.triangles.len() <= MAX_TRIANGLES_PER_POINT * surface.positions.len() {
            return;
        }
        let mut seen = FxHashSet::default();
        let mut duplicates = FxHashSet::default();
        for (&points, &triangle) in surface.triangles.iter().zip(&surface.source_triangles).rev() {
            let points = canonical_triangle(points).map_or(points, |(rotated, _)| rotated);
            if !seen.insert((points, self.source.mesh.part_of(triangle as usize).material)) {
                duplicates.insert(triangle);
            }
        }
        self.drop_triangles(|triangle| duplicates.contains(&triangle));
    }

    /// Removes source triangles. Returns false, and keeps them, if nothing else is left.
    fn drop_triangles(&mut self, should_drop: impl Fn(u32) -> bool + Copy) -> bool {
        if self
            .reducers()
            .flat_map(Reducer::source_triangles)
            .all(|&source_triangle| should_drop(source_triangle))
        {
            return false;
        }
        self.history.drop_triangles(should_drop);
        self.solid.drop_triangles(should_drop);
        if let Some(foliage) = &mut self.foliage {
            foliage.reducer.drop_triangles(should_drop);
        }
        true
    }

    /// Reduces to at most `target` triangles. Returns the level, and what prevented that if anything did.
    pub fn reduce(
        &mut self,
        target: usize,
        progress: &Progress,
    ) -> Result<(Reduction, StopReason), Cancelled> {
        if self.triangle_count() > target {
            self.drop_duplicates();
        }
        if self.triangle_count() > target && self.source.has_visibility() {
            self.drop_hidden();
        }
        let has_work = self.triangle_count() > target;
        match has_work.then(|| self.source.comparer(target)).flatten() {
            Some(comparer) => self.reduce_by_appearance(target, &comparer, progress),
            None => self.reduce_by_shape(target, progress),
        }
    }

    fn reduce_by_shape(
        &mut self,
        target: usize,
        progress: &Progress,
    ) -> Result<(Reduction, StopReason), Cancelled> {
        let is_fitted = self.source.settings.quality == Quality::Best;
        let fit_share = if is_fitted { 0.7 } else { 0.0 };
        let solids_before = self.solid.triangle_count();
        let stopped_by = self.collapse(target, &progress.stage(1.0 - fit_share))?;
        if is_fitted && self.solid.triangle_count() < solids_before {
            self.solid.fit(&mut self.history, &progress.stage(fit_share))?;
        } else {
            progress.advance(fit_share)?;
        }
        Ok((self.extract(), stopped_by))
    }

    /// `target`, unless locks put it out of reach. Then it is the count at which the triangles that
    /// can go have shrunk by the ratio that was asked for; going on would wreck them, and still miss.
    pub fn target_within_locks(
        &self,
        target: usize,
        progress: &Progress,
    ) -> Result<usize, Cancelled> {
        let count = self.triangle_count();
        if count <= target || !self.source.locked.contains(&true) {
            return Ok(target);
        }
        let mut trial = self.clone();
        if trial.collapse(target, progress)? != StopReason::Locked {
            return Ok(target);
        }
        let held = trial.triangle_count();
        Ok(held + (count - held) * target / count)
    }

    /// Collapses the solids and thins the leaf cards.
    fn collapse(&mut self, target: usize, progress: &Progress) -> Result<StopReason, Cancelled> {
        let card_share = self.card_share;
        let is_met = self.triangle_count() <= target;
        let Some(foliage) = self.foliage.as_mut().filter(|_| !is_met) else {
            return self.solid.collapse(target.max(1), &mut self.history, progress);
        };
        let for_cards = foliage.reducer.triangle_count().min((target as f32 * card_share) as usize);
        let for_solids = target.saturating_sub(for_cards).max(1);
        let solid = self.solid.collapse(for_solids, &mut self.history, &progress.stage(0.5))?;
        let left = target.saturating_sub(self.solid.triangle_count());
        // The cards keep at least half their budget, or solids that cannot shrink would strip the
        // tree.
        foliage.reduce(left.max(for_cards / 2), &mut self.history, &progress.stage(0.5))?;
        Ok(match solid {
            _ if self.triangle_count() <= target => StopReason::Target,
            StopReason::Target => StopReason::Minimum,
            reason => reason,
        })
    }

    /// The mesh as it is now, with every attribute, ordered for the vertex cache.
    fn extract(&self) -> Reduction {
        let surfaces: Vec<_> = self.reducers().map(|reducer| &reducer.surface).collect();
        let place = |id, at| self.foliage.as_ref().map_or(at, |foliage| foliage.place(id, at));
        extract::extract(
            self.source,
            &surfaces,
            |source_triangle| self.history.is_missing(source_triangle),
            place,
        )
    }

    /// The collapse map from `finer`, or without it from the source, to `coarser`, which must be
    /// the latest extraction.
    pub fn collapse_map(&mut self, finer: Option<&Reduction>, coarser: &Reduction) -> CollapseMap {
        self.history.collapse_map(self.source, finer, coarser)
    }

    fn reducers(&self) -> impl Iterator<Item = &Reducer<'a>> {
        std::iter::once(&self.solid).chain(self.foliage.as_ref().map(|foliage| &foliage.reducer))
    }
}
