//! `lodscope` with no subcommand: the window.

use anyhow::Context;

use super::settings_flags::SettingsFlags;
use crate::app::{self, Launch};
use crate::settings::ViewSettings;

pub fn run(flags: SettingsFlags) -> anyhow::Result<()> {
    let size = flags.camera.size.unwrap_or(ViewSettings::DEFAULT_SIZE);
    let mut launch = Launch {
        workspace_file: flags.workspace_file(),
        orbit: flags.camera.orbit(),
        path: flags.camera.path()?,
        chose_instances: flags.scene.instances.is_some(),
        chose_target: flags.control.target_ms.is_some(),
        adapter: flags.gpu.clone(),
        recent_list: app::recent::usual_list(),
        workspace: flags.into_workspace()?,
    };
    // Not the target display's, which may be larger than the screen.
    launch.workspace.settings.view.size = size;
    // A mistyped name should not flash a window.
    for input in &launch.workspace.inputs {
        input.metadata().with_context(|| format!("cannot read {}", input.display()))?;
    }
    app::run(launch)
}
