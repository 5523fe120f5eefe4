//! Keeps the content on screen up to date with the workspace and with the files on disk.

use std::sync::Arc;

use super::messages::Messages;
use super::preview::{Preview, PreviewPictures};
use crate::cache::Cache;
use crate::jobs::{Content, DebugColors, Job, Watch};
use crate::pipeline::{self, BuildContext, BuildObserver, BuildSettings, Library};
use crate::render::Gpu;
use crate::scene::Workspace;

/// What the content on screen should be built from.
#[derive(Clone, PartialEq)]
struct LoadRequest {
    build_settings: BuildSettings,
    debug_colors: Option<DebugColors>,
}

impl LoadRequest {
    fn of(workspace: &Workspace) -> Self {
        Self {
            build_settings: BuildSettings::of(workspace),
            debug_colors: DebugColors::for_view(workspace.settings.view.mode),
        }
    }
}

#[derive(Default)]
pub struct Loader {
    cache: Cache,
    running: Option<Load>,
    watch: Option<Watch>,
    /// The same models in their previous representation, kept so that switching back builds
    /// nothing.
    previous: Option<Arc<Library>>,
}

struct Load {
    request: LoadRequest,
    job: Job<Content>,
    /// Set if the first model is not the one on screen.
    preview: Option<Preview>,
    /// Whether the files have changed on disk, so that no existing library can serve instead.
    files_changed: bool,
    /// Whether only the files have changed, so that a failure can keep the content on screen.
    is_reload: bool,
}

impl Loader {
    pub fn new(cache: Cache) -> Self {
        Self { cache: cache.with_memory(), ..Self::default() }
    }

    /// Starts whatever work `workspace` needs, unless `hold` is set, and returns its result when there
    /// is one.
    pub fn update(
        &mut self,
        workspace: &Workspace,
        current: Option<&Content>,
        hold: bool,
        gpu: &Gpu,
        messages: &mut Messages,
    ) -> Option<Result<Content, pipeline::Error>> {
        let wanted = LoadRequest::of(workspace);
        let dropped = self.running.take_if(|running| running.request != wanted);
        let missed_a_change = dropped.is_some_and(|running| running.files_changed);
        let library = current
            .map(|content| &content.library)
            .filter(|library| library.build_settings == wanted.build_settings);
        let up_to_date = library.is_some()
            && current.is_some_and(|content| content.debug_colors == wanted.debug_colors);
        if self.watch.as_ref().is_some_and(Watch::changed) || missed_a_change {
            self.previous = None;
            let running = Load::start(wanted, None, None, gpu, &self.cache);
            self.running = Some(Load { files_changed: true, is_reload: up_to_date, ..running });
        } else if !up_to_date && self.running.is_none() && !hold {
            let built = library.cloned().or(self
                .previous
                .clone()
                .filter(|other| other.build_settings == wanted.build_settings));
            if library.is_none() {
                self.previous = current
                    .map(|content| Arc::clone(&content.library))
                    .filter(|old| old.build_settings.has_same_sources(&wanted.build_settings));
            }
            let shown = current.map(|content| content.library.build_settings.inputs.first());
            let is_new = shown != Some(wanted.build_settings.inputs.first());
            let preview = is_new.then(|| Preview::new(gpu, &workspace.settings.view));
            self.running = Some(Load::start(wanted, built, preview, gpu, &self.cache));
        }

        let result = self.running.as_mut()?.job.poll()?;
        let is_reload = self.running.take()?.is_reload;
        let Some(current) = current.filter(|_| is_reload) else { return Some(result) };
        match result
            .map_err(|error| error.to_string())
            .and_then(|content| reject_lost_textures(content, current))
        {
            Ok(content) => {
                messages.show_info("Reloaded, since the files changed.");
                Some(Ok(content))
            }
            Err(cause) => {
                messages.show_error(format!(
                    "The files changed, but the last good version stays: {cause}"
                ));
                None
            }
        }
    }

    /// Watches the files of the content that is now on screen.
    pub fn watch_files_of(&mut self, content: &Content, messages: &mut Messages) {
        let files = content.library.files();
        let watch = (!files.is_empty()).then(|| Watch::new(&files)).transpose();
        self.watch = watch.unwrap_or_else(|error| {
            messages.show_error(format!("Changes on disk will not be noticed: {error}"));
            None
        });
    }

    /// How far the work has come, if there is any.
    pub fn progress(&self) -> Option<f32> {
        self.running.as_ref().map(|running| running.job.fraction())
    }

    /// Pictures of the model whose levels are being built.
    pub fn preview(&self) -> Option<PreviewPictures> {
        self.running.as_ref()?.preview.as_ref()?.pictures()
    }

    pub fn cancel(&mut self) {
        self.running = None;
    }
}

impl Load {
    /// Starts a load. With a `library`, only its debug colours and its upload are left to do.
    fn start(
        request: LoadRequest,
        library: Option<Arc<Library>>,
        preview: Option<Preview>,
        gpu: &Gpu,
        cache: &Cache,
    ) -> Self {
        let LoadRequest { build_settings, debug_colors } = request.clone();
        let gpu = gpu.clone();
        let cache = cache.clone();
        let shared_preview = preview.clone();
        let job = Job::spawn(move |progress| {
            let building = if library.is_some() { 0.0 } else { 0.9 };
            let library = match library {
                Some(library) => library,
                None => {
                    cache.start_build();
                    let observer = shared_preview.as_ref().map(|own| own as &dyn BuildObserver);
                    let context = BuildContext { impostors: Some(&gpu), cache, observer };
                    Library::build(build_settings, &context, &progress.stage(building))?.into()
                }
            };
            Content::prepare(library, debug_colors, Some(&gpu), &progress.stage(1.0 - building))
        });
        Self { request, job, preview, files_changed: false, is_reload: false }
    }
}

/// Rejects a reload that has lost a texture. The reader only warns of a half-written texture, and
/// the model would be shown without it.
fn reject_lost_textures(new: Content, old: &Content) -> Result<Content, String> {
    for (new, old) in
        new.library.assets.iter().map(|a| &a.model).zip(old.library.assets.iter().map(|a| &a.model))
    {
        let fresh_warning =
            new.diagnostics.iter().find(|warning| !old.diagnostics.contains(warning));
        if let Some(warning) = fresh_warning.filter(|_| new.images.len() < old.images.len()) {
            return Err(warning.to_string());
        }
    }
    Ok(new)
}
