//! The window's long tasks on what is open: measuring pops, tuning and exporting.

use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;

use super::Session;
use crate::jobs::{self, Job, JobError, Library};
use crate::measure::{self, Meter, SwitchPops, Tuning, WeakLevel};
use crate::progress::Progress;
use crate::select::Switch;
use crate::settings::{Engine, Settings, TargetDisplay};

#[derive(Default)]
pub struct Workbench {
    running: Option<(&'static str, Job<Outcome>)>,
    pub pops: Vec<SwitchPops>,
    pub weak_levels: Vec<WeakLevel>,
    /// The display and the transition time that the pops were scored for.
    conditions: (TargetDisplay, f32),
    pub engine: Option<Engine>,
    /// Whether an export also writes a GLB a level.
    pub split: bool,
}

enum Outcome {
    Measured(Vec<SwitchPops>),
    Tuned(Tuning),
    Exported(anyhow::Result<String>),
}

impl Workbench {
    /// What is being done, and how far it has come.
    pub fn progress(&self) -> Option<(&'static str, f32)> {
        self.running.as_ref().map(|(label, job)| (*label, job.fraction()))
    }

    pub fn cancel(&mut self) {
        self.running = None;
    }

    /// The chains have changed, so nothing measured holds any more.
    pub fn forget(&mut self) {
        *self = Self { engine: self.engine, split: self.split, ..Self::default() };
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
        let unchanged = self.conditions == (settings.select.display, settings.transition.seconds);
        (unchanged && (pops.switch.distance / switch.distance - 1.0).abs() < 1e-3).then_some(pops)
    }
}

impl Session {
    pub fn measure_pops(&mut self) {
        let gpu = self.gpu.clone();
        self.start("Measuring pops", move |library, settings, progress| {
            let mut meter = Meter::new(&gpu, library, settings)?;
            let directions = measure::directions(settings.pops.directions, 0.0);
            Ok(Outcome::Measured(meter.measure(&meter.steps(), &directions, progress)?))
        });
    }

    pub fn tune(&mut self) {
        let gpu = self.gpu.clone();
        self.start("Tuning", move |library, settings, progress| {
            Ok(Outcome::Tuned(Tuning::find(
                &mut Meter::new(&gpu, library, settings)?,
                settings,
                progress,
            )?))
        });
    }

    /// Several inputs each get their own file, with their number in its name.
    pub fn export(&mut self, file: PathBuf) {
        let (engine, split) = (self.workbench.engine, self.workbench.split);
        self.start("Exporting", move |library, settings, _| {
            let assets = &library.assets[..library.recipe.inputs.len()];
            let folder = file.parent().unwrap_or(&file);
            let export = || {
                let (mut written, mut losses) = (Vec::new(), String::new());
                for (number, asset) in (1..).zip(assets) {
                    let mut name = file.file_stem().unwrap_or_default().to_owned();
                    name.push(if assets.len() > 1 {
                        format!("_{number}.glb")
                    } else {
                        ".glb".into()
                    });
                    crate::formats::refuse_overwriting(&folder.join(&name), &library.files())?;
                    written.extend(jobs::export::bake(
                        asset,
                        settings,
                        &folder.join(name),
                        split.then_some(folder),
                        engine,
                    )?);
                    losses.extend(
                        jobs::export::losses(asset, engine)
                            .iter()
                            .map(|loss| format!("\nNote: {loss}.")),
                    );
                }
                Ok(match written.as_slice() {
                    [] => "There is no model of yours to export.".into(),
                    [only] => format!("Wrote {}.{losses}", only.display()),
                    [first, rest @ ..] => {
                        format!("Wrote {} and {} more files.{losses}", first.display(), rest.len())
                    }
                })
            };
            Ok(Outcome::Exported(export()))
        });
    }

    fn start(
        &mut self,
        label: &'static str,
        work: impl FnOnce(Arc<Library>, &Settings, &Progress) -> Result<Outcome, JobError>
        + Send
        + 'static,
    ) {
        let Some(open) = &self.open else { return };
        let settings = &mut self.workspace.settings;
        if settings.select.target_display.is_none() {
            // The viewport's size is an accident of the window, and no basis for a result.
            settings.select.target_display = Some(TargetDisplay {
                size: UVec2::new(1920, 1080),
                fov_deg: settings.view.fov_deg,
            });
            self.messages
                .inform("Thresholds are now for a 1920×1080 screen. Change that under Tune.");
        }
        settings.select.display = settings.lod_display();
        let (library, settings) = (Arc::clone(&open.viewer.content().library), settings.clone());
        if label != "Exporting" {
            self.workbench.pops.clear();
            self.workbench.conditions = (settings.select.display, settings.transition.seconds);
        }
        self.workbench.running =
            Some((label, Job::spawn(move |progress| work(library, &settings, progress))));
    }

    pub(super) fn collect_work(&mut self) {
        let Some(outcome) = self.workbench.running.as_mut().and_then(|(_, job)| job.poll()) else {
            return;
        };
        self.workbench.running = None;
        match outcome {
            Ok(Outcome::Measured(pops)) => self.workbench.pops = pops,
            Ok(Outcome::Tuned(tuning)) => {
                tuning.apply(&mut self.workspace.settings.select);
                self.messages.inform("The thresholds are tuned. Ctrl Z brings back the old ones.");
                (self.workbench.pops, self.workbench.weak_levels) =
                    (tuning.switches, tuning.weak_levels);
            }
            Ok(Outcome::Exported(news)) => self.messages.report(news),
            Err(error) => self.messages.complain(error),
        }
    }
}
