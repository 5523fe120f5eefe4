//! Reactive selection: a factor c on the demand for detail, driven by measured frames.
//!
//! A measurement is frames old when it arrives. Each one therefore corrects the c of *its own*
//! frame, not today's: corrections still on their way are not applied a second time, which is
//! what makes a delayed integrator oscillate.

use super::SelectionStats;
use crate::settings::ReactiveSettings;

/// Once correcting, it goes on to this share of the dead band, so that noise does not carry it
/// straight out again.
const SETTLED: f32 = 0.35;
/// The gain is multiplied by this when a correction overshoots. Without it, a level too large to
/// fit inside the dead band is switched on and off every few frames.
const CAUTION: f32 = 0.6;
/// Any less would be slow to meet a real change of load.
const MIN_GAIN_SHARE: f32 = 0.1;
/// The gain comes back by this much in each frame of rest. All at once, it would overshoot again.
const RECOVERY: f32 = 1.05;
/// An error this many frames after an overshoot is a real change of load, and earns the gain back.
const MEMORY: u32 = 12;

#[derive(Clone, Copy, Debug, Default)]
struct Observation {
    ln_c: f32,
    /// ln(target / measured): positive with time to spare.
    slack: f32,
}

#[derive(Clone, Debug)]
pub struct Reactive {
    ln_c: f32,
    /// The newest first.
    recent: [Observation; 4],
    /// The sign of the correction under way, if any.
    correcting: Option<f32>,
    caution: f32,
    since_overshoot: u32,
}

impl Default for Reactive {
    fn default() -> Self {
        Self {
            ln_c: 0.0,
            recent: Default::default(),
            correcting: None,
            caution: 1.0,
            since_overshoot: 0,
        }
    }
}

impl Reactive {
    pub fn c(&self, settings: &ReactiveSettings) -> f32 {
        self.ln_c.exp().clamp(settings.min_c, settings.max_c)
    }

    pub fn is_correcting(&self) -> bool {
        self.correcting.is_some()
    }

    /// Takes in a frame that was selected with `c` and came to `load` times the target.
    pub fn observe(
        &mut self,
        c: f32,
        load: f32,
        selection: &SelectionStats,
        settings: &ReactiveSettings,
    ) {
        self.since_overshoot = self.since_overshoot.saturating_add(1);
        self.recent.rotate_right(1);
        self.recent[0] = Observation { ln_c: c.ln(), slack: -load.clamp(1e-3, 1e3).ln() };
        let [newest, before, ..] = self.recent;
        let slack = (newest.slack + before.slack) / 2.0;
        let band =
            if slack < 0.0 { settings.dead_band.ln_1p() } else { -(-settings.dead_band).ln_1p() };
        let beyond = |frames: usize, bands: f32| {
            self.recent[..frames].iter().all(|o| o.slack * slack.signum() > bands * band)
        };

        // One slow frame is noise; two far out, or four just out, are not.
        if beyond(2, 2.0) || beyond(4, 1.0) {
            self.correcting.get_or_insert(slack.signum());
        }
        let Some(direction) = self.correcting else {
            self.caution = (self.caution * RECOVERY).min(1.0);
            return;
        };
        // No wind-up: c stays put where moving it would change nothing.
        let has_effect = if slack < 0.0 { selection.can_coarsen } else { selection.can_refine };
        // Two frames on either side of a large level are no rest, whatever their mean. And after
        // two overshoots, the middle of the band may be out of reach.
        let straddles =
            newest.ln_c != before.ln_c && (newest.slack - before.slack).abs() > 2.0 * band;
        let near_enough = if self.caution < CAUTION { band } else { SETTLED * band };
        let settled = !straddles && slack.abs() <= near_enough;
        if settled || !has_effect {
            if settled {
                // Go back to the c of those two frames, and take out what error they had left.
                let gain = self.caution * settings.gain.min(1.0);
                self.ln_c = (newest.ln_c + before.ln_c) / 2.0 + gain * slack;
            }
            self.correcting = None;
            return;
        }
        if direction != slack.signum() {
            self.correcting = Some(-direction);
            self.caution = (self.caution * CAUTION).max(MIN_GAIN_SHARE);
            self.since_overshoot = 0;
        } else if beyond(4, 2.0) && self.since_overshoot > MEMORY {
            self.caution = (self.caution / CAUTION.sqrt()).min(1.0);
        }
        // The milder of two frames, so that a stall does not set the step.
        let milder = if newest.slack.abs() < before.slack.abs() { newest } else { before };
        let wanted = milder.ln_c + self.caution * settings.gain * milder.slack.clamp(-1.5, 0.5);
        self.ln_c = wanted.clamp(settings.min_c.ln(), settings.max_c.ln());
    }
}
