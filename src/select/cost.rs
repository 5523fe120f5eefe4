//! What a frame costs: a linear model, fitted to measured frames.
//!
//! The fit is least squares on relative error, over two sets of frames: the start-up probes,
//! which vary every term, and recent frames, which fade away. The recent ones make the model
//! right where it is being used; the probes hold it in place where they say nothing.

use std::ops::AddAssign;

use glam::{DMat4, DVec4};
use serde::Serialize;

use crate::scene::View;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Workload {
    pub instances: u32,
    pub triangles: u64,
    pub pixels: f32,
}

impl AddAssign for Workload {
    fn add_assign(&mut self, other: Self) {
        self.instances += other.instances;
        self.triangles += other.triangles;
        self.pixels += other.pixels;
    }
}

impl Workload {
    /// Turns summed areas into the pixels that they cover if they overlap at random, since the
    /// depth test spares most hidden pixels their shading.
    pub(super) fn overlapping_on(self, view: &View) -> Self {
        let screen = view.size_px.element_product();
        Self { pixels: -screen * (-self.pixels / screen).exp_m1(), ..self }
    }

    fn terms(self) -> DVec4 {
        DVec4::new(1.0, self.instances.into(), self.triangles as f64, self.pixels.into())
    }
}

/// In milliseconds, but for [`Self::TRIANGLES`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CostModel {
    pub constant: f64,
    pub per_instance: f64,
    pub per_triangle: f64,
    pub per_pixel: f64,
}

impl CostModel {
    /// Makes a budget of triangles look like one of time.
    pub const TRIANGLES: Self =
        Self { constant: 0.0, per_instance: 0.0, per_triangle: 1.0, per_pixel: 0.0 };

    pub fn cost(&self, workload: Workload) -> f64 {
        self.geometry(workload) + self.fill(workload)
    }

    /// The part that coarser levels or fewer instances can save.
    pub fn geometry(&self, workload: Workload) -> f64 {
        self.per_instance * f64::from(workload.instances)
            + self.per_triangle * workload.triangles as f64
    }

    /// The part that they cannot: the backdrop and the shading of covered pixels.
    pub fn fill(&self, workload: Workload) -> f64 {
        self.constant + self.per_pixel * f64::from(workload.pixels)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub workload: Workload,
    pub ms: f64,
}

/// What a recent frame's weight is multiplied by each frame. Less follows noise; more lags.
const MEMORY: f64 = 0.92;
/// The weight of all probes together, in fresh frames.
const PROBE_WEIGHT: f64 = 0.6;
/// A frame is believed only up to this factor from the prediction, so that one stall does not
/// coarsen the next second's frames.
const OUTLIER: f64 = 1.25;

#[derive(Clone, Debug)]
pub struct CostFit {
    coefficients: DVec4,
    /// Keeps triangles from ever looking free, which would send every instance to level 0.
    floors: DVec4,
    probes: NormalEquations,
    /// The mean probe: a frame much lighter than this says little of frames near the target.
    heavy_ms: f64,
    recent: NormalEquations,
    /// How many frames in a row were too slow (positive) or too fast to believe.
    streak: i32,
}

impl CostFit {
    pub fn from_probes(samples: &[Sample]) -> Self {
        const ROUNDS: usize = 8;
        let mut fit = Self {
            coefficients: DVec4::ZERO,
            floors: DVec4::Z * 1e-10,
            probes: NormalEquations::ZERO,
            heavy_ms: samples.iter().map(|sample| sample.ms).sum::<f64>() / samples.len() as f64,
            recent: NormalEquations::ZERO,
            streak: 0,
        };
        for round in 0..ROUNDS {
            fit.probes = NormalEquations::ZERO;
            for sample in samples {
                let predicted =
                    if round == 0 { sample.ms } else { fit.model().cost(sample.workload) }
                        .max(1e-6);
                // Cauchy weights: a probe that met a stall all but drops out.
                let surprise = (sample.ms / predicted).max(1e-6).ln() / OUTLIER.ln();
                let weight = PROBE_WEIGHT / samples.len() as f64 / (1.0 + surprise.powi(4));
                fit.probes.add(*sample, weight / predicted.powi(2));
            }
            fit.solve();
        }
        fit.floors = fit.floors.max(DVec4::Z * fit.coefficients.z / 4.0);
        fit
    }

    pub fn refine(&mut self, sample: Sample) {
        let predicted = self.model().cost(sample.workload).max(1e-6);
        let ratio = sample.ms / predicted;
        let side = i32::from(ratio > OUTLIER) - i32::from(ratio < 1.0 / OUTLIER);
        self.streak = if side == self.streak.signum() { self.streak + side } else { side };
        // A surprise that persists is no outlier: the machine has changed.
        let believable = OUTLIER.powi(self.streak.abs().clamp(1, 8));
        let ms = predicted * ratio.clamp(1.0 / believable, believable);
        self.recent.fade(MEMORY);
        // A long run of light frames must not bend the model away from the heavy ones to come.
        self.recent.add(
            Sample { ms, ..sample },
            (predicted / self.heavy_ms).min(1.0).powi(4) / predicted.powi(2),
        );
        self.solve();
    }

    pub fn model(&self) -> CostModel {
        let [constant, per_instance, per_triangle, per_pixel] = self.coefficients.to_array();
        CostModel { constant, per_instance, per_triangle, per_pixel }
    }

    /// Projected Gauss-Seidel, which keeps every coefficient above its floor and, unlike an
    /// inverse, does not mind a term that never varied.
    fn solve(&mut self) {
        const SWEEPS: usize = 300;
        let (matrix, vector) =
            (self.probes.matrix + self.recent.matrix, self.probes.vector + self.recent.vector);
        for term in (0..4).cycle().take(4 * SWEEPS) {
            let column = matrix.col(term);
            let step = if column[term] > 0.0 {
                (vector[term] - column.dot(self.coefficients)) / column[term]
            } else {
                0.0
            };
            self.coefficients[term] = (self.coefficients[term] + step).max(self.floors[term]);
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct NormalEquations {
    matrix: DMat4,
    vector: DVec4,
}

impl NormalEquations {
    const ZERO: Self = Self { matrix: DMat4::ZERO, vector: DVec4::ZERO };

    fn add(&mut self, sample: Sample, weight: f64) {
        let x = sample.workload.terms();
        self.matrix += DMat4::from_cols(x * x.x, x * x.y, x * x.z, x * x.w) * weight;
        self.vector += x * sample.ms * weight;
    }

    fn fade(&mut self, factor: f64) {
        self.matrix *= factor;
        self.vector *= factor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MACHINE: CostModel =
        CostModel { constant: 2.0, per_instance: 4e-4, per_triangle: 7e-5, per_pixel: 1e-5 };
    const USUAL: Workload = Workload { instances: 3000, triangles: 400_000, pixels: 3e5 };

    fn probes() -> Vec<Sample> {
        let workloads = (0..16).map(|i| Workload {
            instances: 9000 * (i & 1),
            triangles: 200_000 * u64::from(i >> 2),
            pixels: 8e5 * (i >> 1 & 1) as f32,
        });
        workloads.map(|workload| Sample { workload, ms: MACHINE.cost(workload) }).collect()
    }

    fn miss(fit: &CostFit, slowdown: f64) -> f64 {
        (fit.model().cost(USUAL) / (slowdown * MACHINE.cost(USUAL)) - 1.0).abs()
    }

    #[test]
    fn the_probes_give_back_the_machine_despite_a_stall() {
        let mut probes = probes();
        probes[9].ms *= 6.0;
        let model = CostFit::from_probes(&probes).model();
        assert!((model.per_triangle / MACHINE.per_triangle - 1.0).abs() < 0.02, "{model:?}");
        assert!((model.per_instance / MACHINE.per_instance - 1.0).abs() < 0.02, "{model:?}");
        assert!((model.per_pixel / MACHINE.per_pixel - 1.0).abs() < 0.02, "{model:?}");
    }

    #[test]
    fn one_slow_frame_is_shrugged_off_but_a_slower_machine_is_followed() {
        let mut fit = CostFit::from_probes(&probes());
        let run = |fit: &mut CostFit, slowdown: f64, frames| {
            (0..frames).for_each(|_| {
                fit.refine(Sample { workload: USUAL, ms: slowdown * MACHINE.cost(USUAL) })
            });
        };
        run(&mut fit, 1.0, 50);
        run(&mut fit, 20.0, 1);
        assert!(miss(&fit, 1.0) < 0.03);
        run(&mut fit, 2.0, 50);
        assert!(miss(&fit, 2.0) < 0.08, "{}", miss(&fit, 2.0));
    }
}
