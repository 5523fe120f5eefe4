//! The window's long tasks on what is open: measuring pops, tuning and exporting.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use super::Session;
use crate::formats::{self, ExportFormat};
use crate::jobs::Job;
use crate::measure::{self, PopMeter, SwitchPops, Tuning, WeakLevel};
use crate::pipeline::{self, BuildSettings, Library, export};
use crate::progress::Progress;
use crate::select::Switch;
use crate::settings::{ExportSettings, Settings, TargetDisplay};

/// The running task, and the results of all tasks.
#[derive(Default)]
pub struct Tasks {
    running: Option<(Task, Job<TaskResult>)>,
    pub pops: Vec<SwitchPops>,
    /// The running measurement's scores as they come. A later one replaces a switch's draft.
    arriving_pops: Option<Receiver<SwitchPops>>,
    pub weak_levels: Vec<WeakLevel>,
    /// The display and the transition time that the pops were scored for.
    conditions: (TargetDisplay, f32),
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Measuring,
    Tuning,
    Exporting,
}

enum TaskResult {
    Measured,
    Tuned(Tuning),
    Exported(String),
}

impl Tasks {
    /// What is being done, and how far it has come.
    pub fn progress(&self) -> Option<(&'static str, f32)> {
        let (task, job) = self.running.as_ref()?;
        let label = match task {
            Task::Measuring => "Measuring pops",
            Task::Tuning => "Tuning",
            Task::Exporting => "Exporting",
        };
        Some((label, job.fraction()))
    }

    pub fn cancel(&mut self) {
        self.running = None;
        self.arriving_pops = None;
    }

    fn receive_pops(&mut self) {
        for new in self.arriving_pops.iter().flat_map(Receiver::try_iter) {
            self.pops.retain(|old| (old.object, old.from) != (new.object, new.from));
            self.pops.push(new);
        }
    }

    /// Drops all measurements, and cancels one that is running, since the chains have changed. An
    /// export goes on.
    pub fn forget(&mut self) {
        let running = self.running.take().filter(|(task, _)| *task == Task::Exporting);
        *self = Self { running, ..Self::default() };
    }

    /// The scores of a switch, unless it has moved since they were taken.
    pub fn pops_of(
        &self,
        object: usize,
        from: usize,
        switch: &Switch,
        settings: &Settings,
    ) -> Option<&SwitchPops> {
        let pops = self.pops.iter().find(|pops| (pops.object, pops.from) == (object, from))?;
        let unchanged =
            self.conditions == (settings.select.threshold_display, settings.transition.seconds);
        (unchanged && (pops.switch.distance / switch.distance - 1.0).abs() < 1e-3).then_some(pops)
    }
}

impl Session {
    pub fn measure_pops(&mut self) {
        let gpu = self.gpu.clone();
        let (sender, receiver) = mpsc::channel();
        self.tasks.arriving_pops = Some(receiver);
        self.start(Task::Measuring, move |library, settings, progress| {
            let directions = measure::directions(settings.pops.directions, 0.0);
            let report = |pops| drop(sender.send(pops));
            PopMeter::new(&gpu, library, settings)?.measure_in_steps(
                &directions,
                report,
                progress,
            )?;
            Ok(TaskResult::Measured)
        });
    }

    pub fn tune(&mut self) {
        let gpu = self.gpu.clone();
        self.start(Task::Tuning, move |library, settings, progress| {
            Ok(TaskResult::Tuned(Tuning::find(
                &mut PopMeter::new(&gpu, library, settings)?,
                settings,
                progress,
            )?))
        });
    }

    /// The GLBs that a typed name stands for. Several inputs each get one, with their number.
    pub fn export_files(&self, name: &Path) -> Vec<PathBuf> {
        let count = BuildSettings::of(&self.workspace).inputs.len();
        let format = ExportFormat::of(name).ok().filter(|format| format.holds_levels());
        let extension = format.unwrap_or(ExportFormat::Glb).extension();
        let ending = |number| match count {
            1 => format!(".{extension}"),
            _ => format!("_{number}.{extension}"),
        };
        (1..=count)
            .map(|number| name.with_file_name(export::stem_with(name, &ending(number))))
            .collect()
    }

    /// Exports each input to its entry in `files`.
    pub fn export(&mut self, files: Vec<PathBuf>) {
        let ExportSettings { engine, level_files: split, .. } = self.workspace.settings.export;
        self.start(Task::Exporting, move |library, settings, progress| {
            let mut written = Vec::new();
            let mut losses = String::new();
            for (asset, file) in library.assets.iter().zip(&files) {
                formats::refuse_overwriting(file, &library.files())?;
                let split = file.parent().filter(|_| split);
                let exported = export::write_chains(asset, settings, file, split, engine)?;
                written.extend(exported.files);
                losses.extend(exported.losses.iter().map(|loss| format!("\nNote: {loss}.")));
                progress.advance(1.0 / files.len() as f32)?;
            }
            let Some(first) = written.first() else {
                return Ok(TaskResult::Exported("There is no model of yours to export.".into()));
            };
            let more = match written.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more files"),
            };
            let folder = engine.map(|engine| {
                format!(
                    " Copy {} into your project, and run its script as the script's first lines say.",
                    export::engine_folder(first, engine).display()
                )
            });
            let folder = folder.unwrap_or_default();
            Ok(TaskResult::Exported(format!("Wrote {}{more}.{folder}{losses}", first.display())))
        });
    }

    fn start(
        &mut self,
        task: Task,
        work: impl FnOnce(Arc<Library>, &Settings, &Progress) -> Result<TaskResult, pipeline::Error>
        + Send
        + 'static,
    ) {
        let Some(open) = &self.open else { return };
        let settings = &mut self.workspace.settings;
        settings.select.threshold_display = settings.lod_display();
        let library = Arc::clone(&open.viewer.content().library);
        let settings = settings.clone();
        if task != Task::Exporting {
            self.tasks.pops.clear();
            self.tasks.conditions =
                (settings.select.threshold_display, settings.transition.seconds);
        }
        self.tasks.running =
            Some((task, Job::spawn(move |progress| work(library, &settings, progress))));
    }

    pub(super) fn poll_task(&mut self) {
        let outcome = self.tasks.running.as_mut().and_then(|(_, job)| job.poll());
        self.tasks.receive_pops();
        let Some(outcome) = outcome else { return };
        self.tasks.running = None;
        match outcome {
            Ok(TaskResult::Measured) => {}
            Ok(TaskResult::Tuned(tuning)) => {
                tuning.apply(&mut self.workspace.settings.select);
                let select = &self.workspace.settings.select;
                let late =
                    self.lod_info().and_then(|lod_info| lod_info.late_switch_diagnostic(select));
                let note = late.map(|late| format!("\nNote: {late}.")).unwrap_or_default();
                self.messages.show_info(format!(
                    "The thresholds are tuned. Undo brings back the old ones.{note}"
                ));
                self.tasks.pops = tuning.switches;
                self.tasks.weak_levels = tuning.weak_levels;
            }
            Ok(TaskResult::Exported(message)) => self.messages.show_info(message),
            Err(error) => self.messages.show_error(error),
        }
    }
}
