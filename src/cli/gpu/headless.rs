//! Setting up a viewer with no window.

use crate::cache::Cache;
use crate::cli::output::{self, BadUsage};
use crate::diagnostic::{Code, Diagnostic};
use crate::jobs::{Content, DebugColors};
use crate::pipeline::{BuildContext, BuildSettings, ImpostorBackend, Library};
use crate::render::Gpu;
use crate::scene::Workspace;
use crate::settings::Clock;
use crate::viewer::{RenderBackend, Viewer};

/// Loads the workspace and prints its warnings. On the simulated clock, `gpu` only bakes impostors.
pub fn viewer(
    workspace: &Workspace,
    gpu: Option<&Gpu>,
    clock: Clock,
    cache: Cache,
) -> anyhow::Result<Viewer> {
    let settings = &workspace.settings;
    let context = &BuildContext {
        impostors: gpu.map(|gpu| gpu as &dyn ImpostorBackend),
        cache,
        observer: None,
    };
    let gpu = gpu.filter(|_| clock == Clock::Real);
    if let Some(reason) = gpu.and_then(|gpu| gpu.why_unsupported(settings)) {
        anyhow::bail!(reason);
    }
    let debug_colors = DebugColors::for_view(settings.view.mode);
    let content = output::with_progress_bar("Building chains", |progress| {
        let library = Library::build(BuildSettings::of(workspace), context, &progress.stage(0.9))?;
        Content::prepare(library.into(), debug_colors, gpu, &progress.stage(0.1))
    })?;
    output::warn_all(&content.diagnostics(&settings.select));

    let library = &content.library;
    if let Some(name) = &settings.view.animation {
        require("animation", name, library.animations().collect())?;
    }
    for name in settings.select.objects.keys() {
        if let Err(error) =
            require("object", name, library.lod_infos.iter().map(|p| p.name.as_str()).collect())
        {
            output::warn(&Diagnostic::new(Code::UnknownObject, error).object(name));
        }
    }
    if library.build_settings.techniques().all_have_levels()
        && settings
            .select
            .forced_level
            .is_some_and(|level| level > (library.max_levels() - 1) as f32)
    {
        let message =
            format!("the coarsest level is {}, and is drawn instead", library.max_levels() - 1);
        output::warn(&Diagnostic::new(Code::UnknownLevel, message));
    }
    let backend =
        gpu.map_or_else(|| RenderBackend::simulated(settings.scene.seed), RenderBackend::real);
    let mut viewer = Viewer::new(backend, content, &settings.scene)?;
    let placed = viewer.scene().unedited().len();
    if settings.scene.layout.is_scattered()
        && viewer.scene().ground.is_some()
        && placed < settings.scene.instances as usize
    {
        let message = format!("only {placed} instances found room on the terrain");
        output::warn(&Diagnostic::new(Code::UnplacedInstances, message));
    }
    let layout = settings.scene.layout;
    let edits = settings.scene.edits.iter();
    let lost =
        edits.filter(|edit| edit.layout == layout && edit.instance as usize >= placed).count();
    if lost > 0 {
        let message =
            format!("{lost} edits are of instances beyond the scene's {placed}, and are skipped");
        output::warn(&Diagnostic::new(Code::SkippedEdits, message));
    }
    output::with_progress_bar("Building proxies", |progress| {
        viewer.await_proxies(&settings.hlod, progress)
    });
    Ok(viewer)
}

fn require(kind: &str, name: &str, names: Vec<&str>) -> Result<(), BadUsage> {
    if names.contains(&name) {
        Ok(())
    } else {
        Err(BadUsage(format!("there is no {kind} named {name:?}; there are {names:?}")))
    }
}

/// The adapter's name, marked if its figures are not a real GPU's.
pub fn adapter_name(gpu: Option<&Gpu>) -> String {
    gpu.map_or_else(|| "simulated".into(), Gpu::description)
}
