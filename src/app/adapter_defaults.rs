//! The defaults that suit this machine's adapter. They are not the user's choices.

use super::Launch;
use crate::render::Gpu;
use crate::settings::{ControlSettings, Settings};

/// The instance count on a software adapter, which gives about ten frames a second on two cores.
const SOFTWARE_INSTANCES: u32 = 1000;
const SOFTWARE_TARGET_MS: f32 = 100.0;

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
        let is_slow = gpu.is_software() && !launch.has_target_ms_flag;
        let defaults =
            Self { target_ms: if is_slow { SOFTWARE_TARGET_MS } else { usual_target_ms() } };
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
