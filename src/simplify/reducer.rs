//! The outer loop of a reduction: rounds of collapses on ever smaller arrays, then the fit.

use std::sync::{Arc, OnceLock};

use super::collapse::Collapser;
use super::correspondences::QuerySurface;
use super::fit::fit;
use super::history::CollapseHistory;
use super::operators::CandidateFinder;
use super::queue::CollapseQueue;
use super::surface::{DEAD, WorkingSurface};
use super::{SourceMesh, StopReason};
use crate::progress::{Cancelled, Progress};
use crate::raster::get_or_build;
use crate::settings::{Operator, Quality};

/// The smallest fraction of its triangles that a round keeps, just under a chain's usual ratio.
/// Longer rounds skip over ever more dead triangles, and use attribute gradients far from their
/// faces.
const MIN_KEPT: f32 = 0.24;

/// Simplifies a subset of the source's triangles: the solids, or the leaf cards.
#[derive(Clone)]
pub struct Reducer<'a> {
    source: &'a SourceMesh<'a>,
    pub surface: WorkingSurface,
    /// The unsimplified surface, to which levels are fitted. It is made on first use.
    reference: Arc<OnceLock<QuerySurface>>,
    pub rounds: u32,
    /// Decides how many collapses a pass takes.
    pub pass_quality: Quality,
    pub evaluations: u64,
}

impl<'a> Reducer<'a> {
    pub fn new(source: &'a SourceMesh<'a>, includes: impl Fn(u32) -> bool) -> Self {
        let surface = WorkingSurface::new(source, includes);
        Self {
            source,
            surface,
            reference: Arc::default(),
            rounds: 0,
            pass_quality: source.settings.quality,
            evaluations: 0,
        }
    }

    pub fn source_triangles(&self) -> &[u32] {
        &self.surface.source_triangles
    }

    pub fn triangle_count(&self) -> usize {
        self.surface.triangles.len()
    }

    /// Locks the points whose id `is_locked` accepts.
    pub fn lock(&mut self, is_locked: impl Fn(u32) -> bool) {
        let points = self.surface.locked.iter_mut().zip(&self.surface.point_ids);
        for (locked, &id) in points {
            *locked |= is_locked(id);
        }
    }

    /// Removes triangles by their index in the source mesh.
    pub fn drop_triangles(&mut self, should_drop: impl Fn(u32) -> bool) {
        for (triangle, &source_triangle) in
            self.surface.triangles.iter_mut().zip(&self.surface.source_triangles)
        {
            if should_drop(source_triangle) {
                *triangle = DEAD;
            }
        }
        self.surface = self.surface.compacted();
    }

    /// Multiplies the cost of changing the surface around each point by the factor for its id.
    pub fn reweight(&mut self, factors: &[f32]) {
        let WorkingSurface { point_ids, quadrics, triangles, weights, .. } = &mut self.surface;
        let factor = |point: u32| factors[point_ids[point as usize] as usize];
        for (point, quadric) in (0..).zip(quadrics) {
            *quadric = quadric.scaled(factor(point));
        }
        for (weight, triangle) in weights.iter_mut().zip(triangles) {
            *weight *= triangle.map(factor).iter().sum::<f32>() / 3.0;
        }
    }

    /// Moves the points closer to the source's solids. Returns about the greatest distance between
    /// the two, in normalised space.
    pub fn fit(
        &mut self,
        history: &mut CollapseHistory,
        progress: &Progress,
    ) -> Result<f32, Cancelled> {
        let source = self.source;
        let reference = get_or_build(&self.reference, || {
            QuerySurface::new(&WorkingSurface::new(source, |triangle| !source.is_card(triangle)))
        });
        fit(source, reference, &mut self.surface, history, progress)
    }

    /// Collapses down to `target` triangles, or returns what prevents it.
    pub fn collapse(
        &mut self,
        target: usize,
        history: &mut CollapseHistory,
        progress: &Progress,
    ) -> Result<StopReason, Cancelled> {
        if self.triangle_count() <= target {
            return progress.advance(1.0).map(|()| StopReason::Target);
        }
        // Cell collapse has one candidate for each cell in a round, so a long round would take the
        // costly ones too. It gets several tries, because a shifted grid may have candidates where
        // this one has none.
        let (min_kept, mut tries) = match self.source.settings.operator {
            Operator::Cell => (0.8f32, 12),
            _ => (MIN_KEPT, 1),
        };
        let excess = self.triangle_count() - target;
        loop {
            let count = self.triangle_count();
            let ratio = target as f32 / count as f32;
            let rounds_left = ratio.log(min_kept).ceil();
            let goal = if rounds_left > 1.0 {
                ((count as f32 * ratio.powf(rounds_left.recip())) as usize).clamp(target, count - 1)
            } else {
                target
            };
            let finder = CandidateFinder::new(self.source, &self.surface, self.rounds);
            let mut collapser = Collapser::new(self.source, std::mem::take(&mut self.surface));
            let mut queue = CollapseQueue::new(&mut collapser, finder, goal);
            let stop = queue
                .run(self.pass_quality, &progress.stage((count - goal) as f32 / excess as f32))?;
            self.evaluations += queue.evaluations;
            self.rounds += 1;
            let has_merged;
            (self.surface, has_merged) = collapser.finish(history);
            tries -= u32::from(!has_merged);
            if self.triangle_count() <= target {
                return Ok(StopReason::Target);
            } else if tries == 0 {
                return Ok(stop);
            }
        }
    }
}
