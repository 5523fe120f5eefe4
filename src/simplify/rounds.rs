//! The outline of a reduction: rounds of collapses on ever smaller arrays, then the fit.

use std::sync::Arc;

use super::collapse::Collapser;
use super::fit::fit;
use super::lineage::Lineage;
use super::operators::Steps;
use super::order::Driver;
use super::surface::{DEAD, Surface};
use super::ties::Sheet;
use super::{Source, Stop};
use crate::progress::{Cancelled, Progress};
use crate::settings::Operator;

/// The least share of its triangles that a round keeps, just under a chain's usual ratio. Longer
/// rounds skip over ever more dead triangles, and use attribute gradients far from their faces.
const MIN_KEPT: f32 = 0.24;

/// Some of the source's triangles, and what has become of them.
#[derive(Clone)]
pub struct Reducer<'a> {
    source: &'a Source<'a>,
    surface: Surface,
    /// What `best` fits to.
    reference: Option<Arc<Sheet>>,
    rounds: u32,
    pub evaluations: u64,
}

impl<'a> Reducer<'a> {
    pub fn new(source: &'a Source<'a>, includes: impl Fn(u32) -> bool, is_fitted: bool) -> Self {
        let surface = Surface::new(source, includes);
        let reference = is_fitted.then(|| Arc::new(Sheet::new(&surface)));
        Self { source, surface, reference, rounds: 0, evaluations: 0 }
    }

    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    pub fn origins(&self) -> &[u32] {
        &self.surface.origins
    }

    pub fn triangle_count(&self) -> usize {
        self.surface.triangles.len()
    }

    /// Keeps the points that `is_locked` picks by name where they are.
    pub fn lock(&mut self, is_locked: impl Fn(u32) -> bool) {
        let points = self.surface.locked.iter_mut().zip(&self.surface.point_names);
        points.for_each(|(locked, &name)| *locked |= is_locked(name));
    }

    /// Removes triangles by their numbers in the source.
    pub fn drop_triangles(&mut self, is_doomed: impl Fn(u32) -> bool) {
        for (triangle, &origin) in self.surface.triangles.iter_mut().zip(&self.surface.origins) {
            if is_doomed(origin) {
                *triangle = DEAD;
            }
        }
        self.surface = self.surface.compacted();
    }

    pub fn reduce(
        &mut self,
        target: usize,
        lineage: &mut Lineage,
        progress: &Progress,
    ) -> Result<Stop, Cancelled> {
        let before = self.triangle_count();
        if before <= target {
            return progress.advance(1.0).map(|()| Stop::Target);
        }
        let share = if self.reference.is_some() { 0.3 } else { 1.0 };
        let stop = self.collapse(target, lineage, &progress.stage(share))?;
        let has_changed = self.triangle_count() < before;
        if let Some(reference) = self.reference.as_ref().filter(|_| has_changed) {
            fit(self.source, reference, &mut self.surface, lineage, &progress.stage(1.0 - share))?;
        }
        Ok(stop)
    }

    fn collapse(
        &mut self,
        target: usize,
        lineage: &mut Lineage,
        progress: &Progress,
    ) -> Result<Stop, Cancelled> {
        // A grid offers each point one step a round. Asked for more, it takes the dear ones too,
        // and where one grid offers nothing, another may.
        let (least_kept, mut tries) = match self.source.settings.operator {
            Operator::Cell => (0.8f32, 12),
            _ => (MIN_KEPT, 1),
        };
        let excess = self.triangle_count() - target;
        loop {
            let count = self.triangle_count();
            let ratio = target as f32 / count as f32;
            let rounds_left = ratio.log(least_kept).ceil();
            let goal = match rounds_left > 1.0 {
                true => ((count as f32 * ratio.powf(rounds_left.recip())) as usize)
                    .clamp(target, count - 1),
                false => target,
            };
            let steps = Steps::new(self.source, &self.surface, self.rounds);
            let mut mesh = Collapser::new(self.source, std::mem::take(&mut self.surface));
            let mut driver = Driver::new(&mut mesh, steps, goal);
            let stop = driver.run(&progress.stage((count - goal) as f32 / excess as f32))?;
            self.evaluations += driver.evaluations;
            self.rounds += 1;
            let has_merged;
            (self.surface, has_merged) = mesh.finish(lineage);
            tries -= u32::from(!has_merged);
            if self.triangle_count() <= target {
                return Ok(Stop::Target);
            } else if tries == 0 {
                return Ok(stop);
            }
        }
    }
}
