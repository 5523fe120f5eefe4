//! The defaults that suit this machine's adapter. They are not the user's choices.

use super::Launch;
use crate::render::Gpu;
use crate::settings::{ControlSettings, Settings};

/// The instance count on a software adapter, which gives about ten frames a second on two cores.
const SOFTWARE_INSTANCES: u32 = 1000;
const SOFTWARE_TARGET_MS: f32 = 100.0;
/// The share of a refresh period that the target is. The rest is for reactive selection's dead band,
/// and for the panels, which are not timed.
const SHARE_OF_REFRESH_PERIOD: f32 = 0.8;
const ASSUMED_REFRESH_HZ: f32 = 60.0;

#[derive(Clone, Copy)]
pub struct AdapterDefaults {
    /// It stands in for the usual default, unless a flag gave the target.
    target_ms: f32,
}

impl AdapterDefaults {
    /// Also puts them into the workspace that is launched, where neither a flag nor its file says
    /// otherwise.
    pub fn adopt(gpu: &Gpu, launch: &mut Launch) -> Self {
        let settings = &mut launch.workspace.settings;
        let is_new = launch.workspace_file.is_none();
        if gpu.is_software() && is_new && !launch.has_instances_flag {
            settings.scene.instances = SOFTWARE_INSTANCES;
        }
        if !gpu.is_software() && is_new && !launch.has_msaa_flag {
            // Without MSAA, thin parts look broken even at level 0.
            settings.view.msaa = true;
            settings.view.msaa = gpu.why_unsupported(settings).is_none();
        }
        let target_ms = if launch.has_target_ms_flag {
            usual_target_ms()
        } else if gpu.is_software() {
            SOFTWARE_TARGET_MS
        } else {
            target_ms_at(launch.refresh_hz)
        };
        let defaults = Self { target_ms };
        defaults.apply(settings);
        defaults
    }

    pub fn apply(self, settings: &mut Settings) {
        if settings.control.target_ms == usual_target_ms() {
            settings.control.target_ms = self.target_ms;
        }
    }

    /// Undoes [`Self::apply`], for a file that other machines will open.
    pub fn remove(self, settings: &mut Settings) {
        if settings.control.target_ms == self.target_ms {
            settings.control.target_ms = usual_target_ms();
        }
    }
}

fn usual_target_ms() -> f32 {
    ControlSettings::default().target_ms
}

/// A virtual display may give a rate of zero.
fn target_ms_at(refresh_hz: Option<f32>) -> f32 {
    let refresh_hz = refresh_hz.filter(|&hz| hz >= 20.0).unwrap_or(ASSUMED_REFRESH_HZ);
    SHARE_OF_REFRESH_PERIOD * 1000.0 / refresh_hz
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_of_the_dead_band_leaves_a_tenth_of_the_refresh_period() {
        let dead_band = ControlSettings::default().reactive.dead_band;
        for (reported, actual) in
            [(Some(144.0), 144.0), (Some(59.94), 59.94), (Some(0.0), 60.0), (None, 60.0)]
        {
            let share = target_ms_at(reported) * (1.0 + dead_band) * actual / 1000.0;
            assert!((0.8..0.9).contains(&share), "{reported:?}: {share}");
        }
    }
}
