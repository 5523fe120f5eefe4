//! Reactive selection: an integral controller that sets the LOD bias c from measured frames.
//!
//! A measurement is several frames old when it arrives. Each one therefore corrects the c of *its
//! own* frame, and not the current one. Corrections that are still on their way are then not
//! applied a second time, which is what makes a delayed integrator oscillate.

use super::SelectionStats;
use crate::settings::ReactiveSettings;

/// A correction goes on until the error is within this share of the dead band, so that noise does
/// not take it straight out of the band again.
const SETTLED_BAND_SHARE: f32 = 0.35;
/// The gain is multiplied by this when a correction overshoots. Without it, a level too large to
/// fit inside the dead band is switched on and off every few frames.
const OVERSHOOT_BACKOFF: f32 = 0.6;
/// The least share of the gain that backing off leaves. Less would be slow to meet a real change of
/// load.
const MIN_GAIN_SHARE: f32 = 0.1;
/// The gain is multiplied by this in each frame of rest. If it came back at once, the controller
/// would overshoot again.
const GAIN_RECOVERY: f32 = 1.05;
/// An error this many frames after an overshoot is a real change of load, and restores the gain.
const OVERSHOOT_FRAMES: u32 = 12;

#[derive(Clone, Copy, Debug, Default)]
struct Observation {
    ln_c: f32,
    /// ln(target / measured): positive with time to spare.
    slack: f32,
}

#[derive(Clone, Debug)]
pub struct Reactive {
    ln_c: f32,
    /// The latest observations, newest first.
    recent: [Observation; 4],
    /// The sign of the correction under way, if any.
    correcting: Option<f32>,
    /// The share of the gain that is in use, after backing off.
    gain_share: f32,
    since_overshoot: u32,
}

impl Default for Reactive {
    fn default() -> Self {
        Self {
            ln_c: 0.0,
            recent: Default::default(),
            correcting: None,
            gain_share: 1.0,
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
        stats: &SelectionStats,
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
            self.gain_share = (self.gain_share * GAIN_RECOVERY).min(1.0);
            return;
        };
        // Anti-windup: c is held where moving it would change nothing.
        let has_effect = if slack < 0.0 { stats.can_coarsen } else { stats.can_refine };
        // Two frames on either side of a large level have not settled, whatever their mean. After
        // two overshoots the middle of the band may be out of reach, so the whole band will do.
        let straddles =
            newest.ln_c != before.ln_c && (newest.slack - before.slack).abs() > 2.0 * band;
        let near_enough =
            if self.gain_share < OVERSHOOT_BACKOFF { band } else { SETTLED_BAND_SHARE * band };
        let settled = !straddles && slack.abs() <= near_enough;
        if settled || !has_effect {
            if settled {
                // Go back to the c of those two frames, and take out what error they had left.
                let gain = self.gain_share * settings.gain.min(1.0);
                self.ln_c = (newest.ln_c + before.ln_c) / 2.0 + gain * slack;
            }
            self.correcting = None;
            return;
        }
        if direction != slack.signum() {
            self.correcting = Some(-direction);
            self.gain_share = (self.gain_share * OVERSHOOT_BACKOFF).max(MIN_GAIN_SHARE);
            self.since_overshoot = 0;
        } else if beyond(4, 2.0) && self.since_overshoot > OVERSHOOT_FRAMES {
            self.gain_share = (self.gain_share / OVERSHOOT_BACKOFF.sqrt()).min(1.0);
        }
        // The step follows the milder of two frames, so that one stall does not set it.
        let milder = if newest.slack.abs() < before.slack.abs() { newest } else { before };
        let wanted = milder.ln_c + self.gain_share * settings.gain * milder.slack.clamp(-1.5, 0.5);
        self.ln_c = wanted.clamp(settings.min_c.ln(), settings.max_c.ln());
    }
}
