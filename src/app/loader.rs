//! Keeps the content on screen up to date with the workspace and with the files on disk.

use std::sync::Arc;

use super::messages::Messages;
use crate::jobs::{BuildSettings, Content, DebugColors, Job, JobError, Library, Watch};
use crate::render::Gpu;

type Order = (BuildSettings, Option<DebugColors>);

#[derive(Default)]
pub struct Loader {
    running: Option<Running>,
    watch: Option<Watch>,
    /// The same models in the representation that they had before, to switch back to at once.
    other: Option<Arc<Library>>,
}

struct Running {
    order: Order,
    job: Job<Content>,
    /// The files have changed, so no library that exists may take its place.
    reads_anew: bool,
    /// Nothing else has.
    reload: bool,
}

impl Loader {
    /// Starts whatever work `wanted` needs, and returns its result when there is one.
    pub fn update(
        &mut self,
        wanted: Order,
        current: Option<&Content>,
        hold: bool,
        gpu: &Gpu,
        messages: &mut Messages,
    ) -> Option<Result<Content, JobError>> {
        let dropped = self.running.take_if(|running| running.order != wanted);
        let missed_a_change = dropped.is_some_and(|running| running.reads_anew);
        let library = current
            .map(|content| &content.library)
            .filter(|library| library.build_settings == wanted.0);
        let up_to_date =
            library.is_some() && current.is_some_and(|content| content.debug_colors == wanted.1);
        if self.watch.as_ref().is_some_and(Watch::changed) || missed_a_change {
            self.other = None;
            let running = Running::start(wanted, None, gpu, up_to_date);
            self.running = Some(Running { reads_anew: true, ..running });
        } else if !up_to_date && self.running.is_none() && !hold {
            let built = library
                .cloned()
                .or(self.other.clone().filter(|other| other.build_settings == wanted.0));
            if library.is_none() {
                let is_alike = |old: &Arc<Library>| {
                    old.build_settings
                        == BuildSettings {
                            representation: old.build_settings.representation,
                            ..wanted.0.clone()
                        }
                };
                self.other = current.map(|content| Arc::clone(&content.library)).filter(is_alike);
            }
            self.running = Some(Running::start(wanted, built, gpu, false));
        }

        let result = self.running.as_mut()?.job.poll()?;
        let (true, Some(current)) = (self.running.take()?.reload, current) else {
            return Some(result);
        };
        match result.map_err(|error| error.to_string()).and_then(|content| whole(content, current))
        {
            Ok(content) => {
                messages.inform("Reloaded, since the files changed.");
                Some(Ok(content))
            }
            Err(cause) => {
                messages.complain(format!(
                    "The files changed, but the last good version stays: {cause}"
                ));
                None
            }
        }
    }

    pub fn now_showing(&mut self, content: &Content, messages: &mut Messages) {
        let files = content.library.files();
        let watch = (!files.is_empty()).then(|| Watch::new(&files)).transpose();
        self.watch = watch.unwrap_or_else(|error| {
            messages.complain(format!("Changes on disk will not be noticed: {error}"));
            None
        });
    }

    /// How far the work has come, if there is any.
    pub fn progress(&self) -> Option<f32> {
        self.running.as_ref().map(|running| running.job.fraction())
    }

    pub fn cancel(&mut self) {
        self.running = None;
    }
}

impl Running {
    /// With a `library`, only its paint and upload are left to do.
    fn start(order: Order, library: Option<Arc<Library>>, gpu: &Gpu, reload: bool) -> Self {
        let ((build_settings, debug_colors), gpu) = (order.clone(), gpu.clone());
        let job = Job::spawn(move |progress| {
            let building = if library.is_some() { 0.0 } else { 0.9 };
            let library = match library {
                Some(library) => library,
                None => {
                    Library::build(build_settings, Some(&gpu), &progress.stage(building))?.into()
                }
            };
            Content::prepare(library, debug_colors, Some(&gpu), &progress.stage(1.0 - building))
        });
        Self { order, job, reads_anew: false, reload }
    }
}

/// A half-written texture is only a warning to the reader, but no reason to show the model bare.
fn whole(new: Content, old: &Content) -> Result<Content, String> {
    for (new, old) in
        new.library.assets.iter().map(|a| &a.model).zip(old.library.assets.iter().map(|a| &a.model))
    {
        let fresh_warning = new.warnings.iter().find(|warning| !old.warnings.contains(warning));
        if let Some(warning) = fresh_warning.filter(|_| new.images.len() < old.images.len()) {
            return Err(warning.clone());
        }
    }
    Ok(new)
}
