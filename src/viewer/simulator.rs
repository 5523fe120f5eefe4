//! The simulated clock: frame times as a modest GPU would give them. No controller knows its
//! coefficients. It is noisy, and mildly non-linear, so that a linear cost model is never quite
//! right.

use std::collections::VecDeque;

use crate::render::GpuTime;
use crate::select::Workload;

/// The noise's standard deviation, as a share of the frame's time.
const NOISE: f64 = 0.03;

pub struct Simulator {
    random: fastrand::Rng,
    in_flight: VecDeque<(u64, GpuTime)>,
}

impl Simulator {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), in_flight: VecDeque::new() }
    }

    pub fn submit(&mut self, number: u64, workload: Workload) {
        let millions = |count: f64| count / 1e6;
        let shaded = workload.pixels - workload.cheap_pixels.dot(glam::Vec2::new(0.45, 0.2));
        let ms = 0.4
            + 0.9 * (f64::from(workload.instances) / 1e4).powf(0.95)
            + 7.0 * millions(workload.triangles as f64).powf(1.06)
            + 1.3 * millions(shaded.max(0.0).into()).powf(0.9);
        // Twelve uniform numbers add up to a nearly normal one of variance 1.
        let normal = (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        self.in_flight.push_back((
            number,
            GpuTime { total_ms: ms * (1.0 + NOISE * normal), passes_ms: None },
        ));
    }

    /// The oldest frame's time, unless no more than this many frames are in flight.
    pub fn next_time(&mut self, frames_in_flight: usize) -> Option<(u64, GpuTime)> {
        if self.in_flight.len() > frames_in_flight { self.in_flight.pop_front() } else { None }
    }
}
