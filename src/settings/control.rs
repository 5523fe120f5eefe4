//! What reactive and predictive selection aim for, and how they get there.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, settings};

settings! {
    #[derive(Copy)]
    pub struct ControlSettings in settings.control, invalidates Nothing {
        /// The frame time that reactive and predictive selection hold.
        target_ms: f32 = 1000.0 / 60.0 =>
            range(0.01, 100_000.0), flag(Heading::Selection, "--target-ms MS"), exclusive("budget"),
            label("Target time"), unit("ms");
        /// Hold a number of triangles in place of a time, to plan for other hardware.
        target_triangles: Option<u32> = None =>
            range(1, 4_000_000_000), flag(Heading::Selection, "--target-triangles N"),
            exclusive("budget"), label("Triangle budget"), suggest(500_000);
        /// How reactive selection adjusts c, the factor that τ is divided by.
        reactive: ReactiveSettings = ReactiveSettings::default();
        /// How predictive selection weighs an instance's benefit.
        predictive: PredictiveSettings = PredictiveSettings::default();
    }
}

settings! {
    #[derive(Copy)]
    pub struct ReactiveSettings in settings.control.reactive, invalidates Nothing {
        /// Reactive: the detail c changes by (target / measured) to this power; too much overshoots.
        gain: f32 = 1.0 =>
            range(0.01, 4.0), flag(Heading::Selection, "--gain G"), label("Gain"), unit("×");
        /// Reactive: the detail holds while the frame time is within this fraction of the target.
        dead_band: f32 = 0.1 =>
            range(0.0, 0.5), flag(Heading::Selection, "--dead-band F"), label("Dead band"), unit("%");
        /// Reactive: the least detail c. The error allowed is τ / c, so this bounds how coarse levels get.
        min_c: f32 = 0.01 =>
            range(0.001, 1.0), flag(Heading::Selection, "--min-c C"), label("Least detail"), unit("%");
        /// Reactive: the most detail c, which it rises to when there is time to spare.
        max_c: f32 = 2.0 =>
            range(1.0, 1000.0), flag(Heading::Selection, "--max-c C"), label("Most detail"), unit("%");
    }
}

settings! {
    #[derive(Copy)]
    pub struct PredictiveSettings in settings.control.predictive, invalidates Nothing {
        /// Predictive: the share of its benefit that an instance loses in a corner of the screen.
        focus: f32 = 0.3 =>
            range(0.0, 0.99), flag(Heading::Selection, "--focus F"), label("Favour centre"), unit("%");
        /// Predictive: how much less an instance matters as it moves across the screen.
        // The benefit is divided by 1 + motion × the speed, in screen heights a second.
        motion: f32 = 0.2 =>
            range(0.0, 10.0), flag(Heading::Selection, "--motion W"), label("Favour still"), unit("×");
        /// Predictive: what to do when even the coarsest levels do not fit.
        overload: Overload = Overload::Overrun =>
            flag(Heading::Selection, "--overload OVERLOAD"), label("If nothing fits");
    }
}

/// What predictive selection does when even the coarsest levels do not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overload {
    /// Draw everything and miss the target
    Overrun,
    /// Leave out the least useful instances
    Drop,
}

impl Choice for Overload {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Draw every frame and time it
    Real,
    /// Draw nothing, and time frames on a noisy model of a machine
    Simulated,
}
