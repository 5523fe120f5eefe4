//! One object on its way down: reduce to a target, then measure what that cost.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::ErrorKind;
use super::gauge::Gauge;
use super::poses::Poses;
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::simplify::{Reduction, Simplifier, Source, Stop};

/// Halvings of the range in which an error target's triangle count lies. Four leave 4%.
const BISECTIONS: u32 = 4;
/// The least and most of a level that leaf cards get. One lost twig can outweigh all change in
/// the leaves by error, but not to the eye.
const CARD_SHARES: (f32, f32) = (0.3, 0.9);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// At most this many.
    Triangles(usize),
    /// As few triangles as keep the measured error within this.
    Error(f32),
}

impl Target {
    /// A share of `count` triangles, rounded down, but not by the rounding of a typed `f32`.
    pub fn share_of(count: usize, ratio: f64) -> Self {
        Self::Triangles(((count as f64 * ratio * (1.0 + 1e-7)) as usize).clamp(1, count.max(1)))
    }

    pub fn triangles(self) -> Option<usize> {
        if let Self::Triangles(count) = self { Some(count) } else { None }
    }
}

/// A measured level.
pub struct Step {
    pub reduction: Reduction,
    pub error: f32,
    pub error_kind: ErrorKind,
    pub stopped_by: Stop,
}

pub struct Descent<'a> {
    pub simplifier: Simplifier<'a>,
    meter: Meter<'a>,
}

struct Meter<'a> {
    mesh: &'a Mesh,
    source: &'a Source<'a>,
    poses: &'a Poses<'a>,
    /// Made on first use, once the simplifier's largest arrays are gone.
    gauge: Option<Gauge<'a>>,
    /// The error of the last level, below which the next may not be.
    floor: f32,
    /// The share of the triangles that is expected to suit the leaf cards best.
    card_share: f32,
    time: Duration,
}

impl<'a> Descent<'a> {
    pub fn new(mesh: &'a Mesh, source: &'a Source<'a>, poses: &'a Poses<'a>) -> Self {
        let simplifier = Simplifier::new(source);
        let card_share =
            simplifier.card_triangle_count() as f32 / simplifier.triangle_count().max(1) as f32;
        let card_share = card_share.clamp(CARD_SHARES.0, CARD_SHARES.1);
        let meter = Meter {
            mesh,
            source,
            poses,
            gauge: None,
            floor: 0.0,
            card_share,
            time: Duration::ZERO,
        };
        Self { simplifier, meter }
    }

    pub fn time_measuring(&self) -> Duration {
        self.meter.time
    }

    /// The next level, unless not one triangle can go within an error target.
    pub fn step(&mut self, target: Target, progress: &Progress) -> Result<Option<Step>, Cancelled> {
        let step = match target {
            Target::Triangles(count) => {
                Some(self.meter.reduce(&mut self.simplifier, count, progress)?)
            }
            Target::Error(limit) => self.search(limit, progress)?,
        };
        self.meter.floor = step.as_ref().map_or(self.meter.floor, |step| step.error);
        Ok(step)
    }

    /// Halves while the error allows it, then closes in on the count where it stops to.
    fn search(&mut self, limit: f32, progress: &Progress) -> Result<Option<Step>, Cancelled> {
        let (mut best, mut too_few, mut bisections) = (None, None, 0);
        let mut progress = progress.stage(0.25);
        while bisections < BISECTIONS {
            let count = self.simplifier.triangle_count();
            let attempt = too_few.map_or(count / 2, |too_few: usize| too_few.midpoint(count));
            if attempt == 0 || Some(attempt) == too_few {
                break;
            }
            let mut trial = self.simplifier.clone();
            let step = self.meter.reduce(&mut trial, attempt, &progress)?;
            progress = progress.stage(0.75);
            // With nothing found yet, the search goes on down to single triangles.
            bisections += u32::from(too_few.is_some() && best.is_some());
            if step.error > limit {
                too_few = Some(attempt);
                continue;
            }
            self.simplifier = trial;
            if step.stopped_by != Stop::Target {
                return Ok(Some(step));
            }
            too_few = too_few.filter(|&too_few| too_few < self.simplifier.triangle_count());
            best = Some(Step { stopped_by: Stop::Error, ..step });
        }
        Ok(best)
    }
}

impl<'a> Meter<'a> {
    /// With both solids and leaf cards, it tries a second split if their errors are far apart.
    fn reduce(
        &mut self,
        simplifier: &mut Simplifier<'a>,
        count: usize,
        progress: &Progress,
    ) -> Result<Step, Cancelled> {
        let cards = simplifier.card_triangle_count();
        if cards == 0 || cards == simplifier.triangle_count() {
            return Ok(self.attempt(simplifier, count, progress)?.0);
        }
        let (mut spare, first_share) = (simplifier.clone(), self.card_share);
        let (step, solid_error) = self.attempt(simplifier, count, &progress.stage(0.5))?;
        // Either error falls about as the square root of its triangles.
        let odds = first_share / (1.0 - first_share)
            * (simplifier.coverage_error() / solid_error).powf(1.5);
        if odds.is_finite() {
            self.card_share = (odds / (1.0 + odds)).clamp(CARD_SHARES.0, CARD_SHARES.1);
        }
        if (self.card_share - first_share).abs() < 0.1 {
            return progress.advance(0.5).map(|()| step);
        }
        let (second, _) = self.attempt(&mut spare, count, &progress.stage(0.5))?;
        if second.error >= step.error {
            self.card_share = self.card_share.midpoint(first_share);
            return Ok(step);
        }
        *simplifier = spare;
        Ok(second)
    }

    /// A level, and the error of its solids alone.
    fn attempt(
        &mut self,
        simplifier: &mut Simplifier,
        count: usize,
        progress: &Progress,
    ) -> Result<(Step, f32), Cancelled> {
        let stopped_by = simplifier.reduce(count, self.card_share, &progress.stage(0.7))?;
        let reduction = simplifier.extract();
        let start = Instant::now();
        let solid_error = self.solid_error(&reduction, &progress.stage(0.3))?;
        self.time += start.elapsed();
        let error = solid_error.max(simplifier.coverage_error());
        let error_kind =
            if self.source.has_cards() { ErrorKind::Coverage } else { ErrorKind::Hausdorff };
        Ok((Step { reduction, error, error_kind, stopped_by }, solid_error))
    }

    fn solid_error(&mut self, level: &Reduction, progress: &Progress) -> Result<f32, Cancelled> {
        let source = self.source;
        let gauge = self.gauge.get_or_insert_with(|| {
            Gauge::new(self.mesh, solids(source, self.mesh, 0..), self.poses)
        });
        let mut triangles = solids(source, &level.mesh, level.origins.iter().copied());
        if triangles.is_empty() && gauge.has_triangles() {
            triangles = Cow::Borrowed(&level.mesh.triangles);
        }
        gauge.error(&level.mesh, &triangles, self.floor, progress)
    }
}

/// The triangles of a mesh that are not on leaf cards.
fn solids<'a>(
    source: &Source,
    mesh: &'a Mesh,
    origins: impl Iterator<Item = u32>,
) -> Cow<'a, [[u32; 3]]> {
    if !source.has_cards() {
        return Cow::Borrowed(&mesh.triangles);
    }
    let triangles = mesh.triangles.iter().zip(origins);
    triangles
        .filter(|&(_, origin)| !source.is_card(origin))
        .map(|(&triangle, _)| triangle)
        .collect()
}
