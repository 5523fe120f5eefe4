//! Auditing a folder in the window, and opening an asset of it at its worst switch.

use std::path::PathBuf;

use super::{CloseAction, Session};
use crate::cache::Cache;
use crate::jobs::Job;
use crate::pipeline::audit::{Audit, AuditReport};
use crate::settings::{Profile, Settings};

#[derive(Default)]
pub struct FolderAudit {
    /// Whether the list takes the place of the picture.
    pub is_shown: bool,
    pub inputs: Vec<PathBuf>,
    pub profile: Profile,
    pub report: Option<AuditReport>,
    job: Option<Job<AuditReport>>,
    cache: Cache,
    opening: Option<Opening>,
}

/// An asset that was clicked, and is not yet on screen.
struct Opening {
    file: PathBuf,
    /// The object, and the level that its worst switch leads to.
    switch: Option<(String, usize)>,
}

impl FolderAudit {
    pub fn new(cache: Cache, profile: Profile) -> Self {
        Self { cache, profile, ..Self::default() }
    }

    pub fn start(&mut self, inputs: Vec<PathBuf>) {
        let (cache, profile) = (self.cache.clone(), self.profile.clone());
        self.inputs.clone_from(&inputs);
        self.is_shown = true;
        self.report = None;
        self.job = Some(Job::spawn(move |progress| {
            let mut settings = Settings::default();
            profile.apply(&mut settings);
            Audit { settings: &settings, profile: &profile, cache, pictures: None }
                .run(&inputs, None, progress)
        }));
    }

    pub fn progress(&self) -> Option<f32> {
        self.job.as_ref().map(Job::fraction)
    }

    pub fn cancel(&mut self) {
        self.job = None;
        self.is_shown = false;
    }
}

impl Session {
    pub fn open_audited_asset(&mut self, index: usize) {
        let Some(asset) = self.audit.report.as_ref().and_then(|report| report.assets.get(index))
        else {
            return;
        };
        let switch = asset.worst_switch().map(|level| (level.object.clone(), level.level));
        let file = asset.path.clone();
        self.audit.opening = Some(Opening { file: file.clone(), switch });
        self.request_close(CloseAction::Open(vec![file]));
    }

    /// Makes the settings show a file as the audit judged it, if it is the one that was clicked.
    pub(super) fn show_as_audited(&self, files: &[PathBuf], settings: &mut Settings) {
        if self.audit.opening.as_ref().is_some_and(|opening| files == [opening.file.clone()]) {
            settings.chain = Default::default();
            settings.select = Default::default();
            Profile { chain: None, budgets: Vec::new(), ..self.audit.profile.clone() }
                .apply(settings);
        }
    }

    pub(super) fn poll_audit(&mut self) {
        if let Some(outcome) = self.audit.job.as_mut().and_then(Job::poll) {
            self.audit.cancel();
            match outcome {
                Ok(report) => {
                    self.audit.report = Some(report);
                    self.audit.is_shown = true;
                }
                Err(error) => self.messages.show_error(error),
            }
        }
        let Some(open) = self.open.as_ref().filter(|open| open.has_library_of(&self.workspace))
        else {
            return;
        };
        let inputs = &self.workspace.inputs;
        let Some(opening) = self.audit.opening.take_if(|opening| *inputs == [opening.file.clone()])
        else {
            return;
        };
        let lod_infos = &open.viewer.library().lod_infos;
        let found = opening.switch.and_then(|(name, level)| {
            Some((lod_infos.iter().position(|own| own.name == name)?, level))
        });
        if let Some((object, level)) = found {
            self.focus.object = object;
            self.rock(level - 1, None);
        }
    }
}
