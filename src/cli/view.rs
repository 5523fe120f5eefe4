//! `lodscope` with no subcommand: the window.

use anyhow::Context;

use super::settings_flags::SettingsFlags;
use crate::app::{self, Launch};
use crate::cache::Cache;
use crate::formats;
use crate::settings::{ControlSettings, SceneSettings, ViewSettings};

pub fn run(flags: SettingsFlags, cache: Cache) -> anyhow::Result<()> {
    super::gpu::join_thread_pool();
    let size = flags.declared.get(ViewSettings::size).unwrap_or(ViewSettings::DEFAULT_SIZE);
    let mut launch = Launch {
        workspace_file: flags.workspace_file(),
        orbit: flags.camera.orbit(),
        path: flags.camera.path()?,
        has_instances_flag: flags.declared.has(SceneSettings::instances),
        has_target_ms_flag: flags.declared.has(ControlSettings::target_ms),
        has_msaa_flag: flags.declared.has(ViewSettings::msaa),
        cache,
        profile: flags.profile()?.unwrap_or_default(),
        preset_folder: formats::user_profile_folder(),
        adapter: flags.gpu.clone(),
        recent_list: app::recent::default_list_file(),
        autosave_folder: app::autosave::default_folder(),
        refresh_hz: None,
        workspace: flags.into_workspace()?,
    };
    // The window does not take the target display's size, which may be larger than the screen.
    launch.workspace.settings.view.size = size;
    // A missing input is reported before the window opens, or the window would flash and close.
    for input in &launch.workspace.inputs {
        input.metadata().with_context(|| format!("cannot read {}", input.display()))?;
    }
    app::run(launch)
}
