//! One object on its way down: reduce to a target, then measure what that cost.

use std::time::{Duration, Instant};

use super::ErrorKind;
use super::gauge::Gauge;
use super::poses::Poses;
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::simplify::{Reduction, Simplifier, Source, Stop};

/// Halvings of the range in which an error target's triangle count lies. Four leave 4%.
const BISECTIONS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// At most this many.
    Triangles(usize),
    /// As few triangles as keep the measured error within this.
    Error(f32),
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
    poses: &'a Poses<'a>,
    /// Made on first use, once the simplifier's largest arrays are gone.
    gauge: Option<Gauge<'a>>,
    /// The error of the last level, below which the next may not be.
    floor: f32,
    time: Duration,
}

impl<'a> Descent<'a> {
    pub fn new(mesh: &'a Mesh, source: &'a Source<'a>, poses: &'a Poses<'a>) -> Self {
        let meter = Meter { mesh, poses, gauge: None, floor: 0.0, time: Duration::ZERO };
        Self { simplifier: Simplifier::new(source), meter }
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

impl Meter<'_> {
    fn reduce(
        &mut self,
        simplifier: &mut Simplifier,
        count: usize,
        progress: &Progress,
    ) -> Result<Step, Cancelled> {
        let stopped_by = simplifier.reduce(count, &progress.stage(0.7))?;
        let reduction = simplifier.extract();
        let start = Instant::now();
        let gauge = self
            .gauge
            .get_or_insert_with(|| Gauge::new(self.mesh, &self.mesh.triangles, self.poses));
        let error = gauge.error(
            &reduction.mesh,
            &reduction.mesh.triangles,
            self.floor,
            &progress.stage(0.3),
        )?;
        self.time += start.elapsed();
        Ok(Step { reduction, error, error_kind: ErrorKind::Hausdorff, stopped_by })
    }
}
