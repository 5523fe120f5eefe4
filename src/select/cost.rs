//! What a frame costs: a linear model, fitted to measured frames.
//!
//! The fit is least squares on relative error, over two sets of frames: the start-up probes,
//! which vary every term, and recent frames, which fade away. The recent ones make the model
//! right where it is being used; the probes hold it in place where they say nothing.

use std::ops::AddAssign;

use glam::Vec2;
use serde::Serialize;

use crate::scene::View;

/// The amounts that a frame's cost depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Workload {
    /// Shadow casters count in `instances` and `triangles`, once for each cascade.
    pub instances: u32,
    pub triangles: u64,
    pub pixels: f32,
    /// How many of the pixels lack the full material (x), and how many lack per-pixel light too
    /// (y).
    pub cheap_pixels: Vec2,
}

impl AddAssign for Workload {
    fn add_assign(&mut self, other: Self) {
        self.instances += other.instances;
        self.triangles += other.triangles;
        self.pixels += other.pixels;
        self.cheap_pixels += other.cheap_pixels;
    }
}

const TERMS: usize = 6;
/// The index of the triangles' term.
const TRIANGLES: usize = 2;
type Terms = [f64; TERMS];

impl Workload {
    /// The share of the summed areas that shows if they overlap at random. The depth test spares
    /// most hidden pixels their shading.
    pub(super) fn unoccluded_share(self, view: &View) -> f32 {
        let layers = self.pixels / view.size_px.element_product();
        if layers > 0.0 { -(-layers).exp_m1() / layers } else { 1.0 }
    }

    /// Turns the instances' summed areas into the pixels that they cover together.
    pub fn without_overdraw(self, view: &View) -> Self {
        let share = self.unoccluded_share(view);
        Self { pixels: self.pixels * share, cheap_pixels: self.cheap_pixels * share, ..self }
    }

    fn terms(self) -> Terms {
        let cheap_pixels = -self.cheap_pixels.as_dvec2();
        [
            1.0,
            self.instances.into(),
            self.triangles as f64,
            self.pixels.into(),
            cheap_pixels.x,
            cheap_pixels.y,
        ]
    }
}

/// The coefficients are in milliseconds, except in [`Self::TRIANGLES`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CostModel {
    pub constant: f64,
    pub per_instance: f64,
    pub per_triangle: f64,
    pub per_pixel: f64,
    /// What a pixel saves by being matte, and then by being lit at the vertices.
    pub saved_per_pixel: [f64; 2],
}

impl CostModel {
    /// A model in which only triangles cost, so that a budget of triangles works as one of time
    /// does.
    pub const TRIANGLES: Self = Self {
        constant: 0.0,
        per_instance: 0.0,
        per_triangle: 1.0,
        per_pixel: 0.0,
        saved_per_pixel: [0.0; 2],
    };

    pub fn cost(&self, workload: Workload) -> f64 {
        self.geometry(workload) + self.fill(workload)
    }

    /// The part of the cost that coarser levels or fewer instances can save.
    pub fn geometry(&self, workload: Workload) -> f64 {
        self.per_instance * f64::from(workload.instances)
            + self.per_triangle * workload.triangles as f64
    }

    /// The rest of the cost: the backdrop, and the shading of covered pixels.
    pub fn fill(&self, workload: Workload) -> f64 {
        self.constant + self.per_pixel * f64::from(workload.pixels)
            - workload.cheap_pixels.as_dvec2().dot(self.saved_per_pixel.into())
    }

    /// [`Self::saved_per_pixel`] as triangles, if cheaper shading saves anything.
    pub fn shading_in_triangles(&self) -> Option<Vec2> {
        let saved = Vec2::from(self.saved_per_pixel.map(|ms| (ms / self.per_triangle) as f32));
        (saved != Vec2::ZERO).then_some(saved)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub workload: Workload,
    pub ms: f64,
}

/// What a recent frame's weight is multiplied by each frame. Less follows noise; more lags.
const FORGETTING_FACTOR: f64 = 0.92;
/// The weight of all probes together, in fresh frames.
const PROBE_WEIGHT: f64 = 0.6;
/// A frame's time is clamped to within this factor of the prediction, so that one stall does not
/// coarsen the next second's frames.
const OUTLIER: f64 = 1.25;

#[derive(Clone, Debug)]
pub struct CostFit {
    coefficients: Terms,
    /// Keeps triangles from ever looking free, which would send every instance to level 0.
    min_per_triangle: f64,
    probes: NormalEquations,
    /// A frame much lighter than the mean probe says little of frames near the target.
    mean_probe_ms: f64,
    recent: NormalEquations,
    /// How many frames in a row were outliers: positive if too slow, and negative if too fast.
    outlier_streak: i32,
}

impl CostFit {
    pub fn from_probes(samples: &[Sample]) -> Self {
        const ROUNDS: usize = 8;
        let mut fit = Self {
            coefficients: [0.0; TERMS],
            min_per_triangle: 1e-10,
            probes: NormalEquations::ZERO,
            mean_probe_ms: samples.iter().map(|sample| sample.ms).sum::<f64>()
                / samples.len() as f64,
            recent: NormalEquations::ZERO,
            outlier_streak: 0,
        };
        for round in 0..ROUNDS {
            fit.probes = NormalEquations::ZERO;
            for sample in samples {
                let predicted =
                    if round == 0 { sample.ms } else { fit.model().cost(sample.workload) }
                        .max(1e-6);
                // Cauchy weights: a probe that met a stall all but drops out.
                let residual = (sample.ms / predicted).max(1e-6).ln() / OUTLIER.ln();
                let weight = PROBE_WEIGHT / samples.len() as f64 / (1.0 + residual.powi(4));
                fit.probes.add(*sample, weight / predicted.powi(2));
            }
            fit.solve();
        }
        fit.min_per_triangle = fit.min_per_triangle.max(fit.coefficients[TRIANGLES] / 4.0);
        fit
    }

    pub fn refine(&mut self, sample: Sample) {
        let predicted = self.model().cost(sample.workload).max(1e-6);
        let ratio = sample.ms / predicted;
        let side = i32::from(ratio > OUTLIER) - i32::from(ratio < 1.0 / OUTLIER);
        self.outlier_streak =
            if side == self.outlier_streak.signum() { self.outlier_streak + side } else { side };
        // An outlier that persists means that the machine's speed has changed.
        let max_ratio = OUTLIER.powi(self.outlier_streak.abs().clamp(1, 8));
        let ms = predicted * ratio.clamp(1.0 / max_ratio, max_ratio);
        self.recent.decay(FORGETTING_FACTOR);
        // A long run of light frames must not bend the model away from the heavy ones to come.
        self.recent.add(
            Sample { ms, ..sample },
            (predicted / self.mean_probe_ms).min(1.0).powi(4) / predicted.powi(2),
        );
        self.solve();
    }

    pub fn model(&self) -> CostModel {
        let [constant, per_instance, per_triangle, per_pixel, saved_per_pixel @ ..] =
            self.coefficients;
        CostModel { constant, per_instance, per_triangle, per_pixel, saved_per_pixel }
    }

    /// Projected Gauss-Seidel, which keeps every coefficient above its floor and, unlike an
    /// inverse, does not mind a term that never varied.
    fn solve(&mut self) {
        const SWEEPS: usize = 300;
        let sum = self.probes.plus(1.0, self.recent);
        for term in (0..TERMS).cycle().take(TERMS * SWEEPS) {
            let row = sum.matrix[term];
            let fitted: f64 = row.iter().zip(self.coefficients).map(|(a, b)| a * b).sum();
            let step = if row[term] > 0.0 { (sum.vector[term] - fitted) / row[term] } else { 0.0 };
            let floor = if term == TRIANGLES { self.min_per_triangle } else { 0.0 };
            self.coefficients[term] = (self.coefficients[term] + step).max(floor);
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct NormalEquations {
    matrix: [Terms; TERMS],
    vector: Terms,
}

impl NormalEquations {
    const ZERO: Self = Self { matrix: [[0.0; TERMS]; TERMS], vector: [0.0; TERMS] };

    fn add(&mut self, sample: Sample, weight: f64) {
        let terms = sample.workload.terms();
        let times = |factor: f64| terms.map(|term| term * factor);
        *self = self.plus(weight, Self { matrix: terms.map(times), vector: times(sample.ms) });
    }

    fn decay(&mut self, factor: f64) {
        *self = Self::ZERO.plus(factor, *self);
    }

    fn plus(self, weight: f64, other: Self) -> Self {
        let sum = |a: Terms, b: Terms| std::array::from_fn(|term| a[term] + weight * b[term]);
        Self {
            matrix: std::array::from_fn(|row| sum(self.matrix[row], other.matrix[row])),
            vector: sum(self.vector, other.vector),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRUE_MODEL: CostModel = CostModel {
        constant: 2.0,
        per_instance: 4e-4,
        per_triangle: 7e-5,
        per_pixel: 1e-5,
        saved_per_pixel: [4e-6, 2e-6],
    };
    const USUAL: Workload =
        Workload { instances: 3000, triangles: 400_000, pixels: 3e5, cheap_pixels: Vec2::ZERO };

    fn probes() -> Vec<Sample> {
        let workloads = (0..48).map(|i| Workload {
            instances: 9000 * (i & 1),
            triangles: 200_000 * u64::from(i >> 2 & 3),
            pixels: 8e5 * (i >> 1 & 1) as f32,
            cheap_pixels: Vec2::from(glam::BVec2::new(i >= 16, i >= 32))
                * 8e5
                * (i >> 1 & 1) as f32,
        });
        workloads.map(|workload| Sample { workload, ms: TRUE_MODEL.cost(workload) }).collect()
    }

    fn miss(fit: &CostFit, slowdown: f64) -> f64 {
        (fit.model().cost(USUAL) / (slowdown * TRUE_MODEL.cost(USUAL)) - 1.0).abs()
    }

    #[test]
    fn the_probes_give_back_the_machine_despite_a_stall() {
        let mut probes = probes();
        probes[9].ms *= 6.0;
        let model = CostFit::from_probes(&probes).model();
        assert!((model.per_triangle / TRUE_MODEL.per_triangle - 1.0).abs() < 0.02, "{model:?}");
        assert!((model.per_instance / TRUE_MODEL.per_instance - 1.0).abs() < 0.02, "{model:?}");
        assert!((model.per_pixel / TRUE_MODEL.per_pixel - 1.0).abs() < 0.02, "{model:?}");
        for (fitted, real) in model.saved_per_pixel.into_iter().zip(TRUE_MODEL.saved_per_pixel) {
            assert!((fitted / real - 1.0).abs() < 0.05, "{model:?}");
        }
    }

    #[test]
    fn one_slow_frame_is_shrugged_off_but_a_slower_machine_is_followed() {
        let mut fit = CostFit::from_probes(&probes());
        let run = |fit: &mut CostFit, slowdown: f64, frames| {
            for _ in 0..frames {
                fit.refine(Sample { workload: USUAL, ms: slowdown * TRUE_MODEL.cost(USUAL) });
            }
        };
        run(&mut fit, 1.0, 50);
        run(&mut fit, 20.0, 1);
        assert!(miss(&fit, 1.0) < 0.03);
        run(&mut fit, 2.0, 50);
        assert!(miss(&fit, 2.0) < 0.08, "{}", miss(&fit, 2.0));
    }
}
