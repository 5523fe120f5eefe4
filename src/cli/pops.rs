//! `lodscope pops`.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::batch;
use super::output::{BadUsage, OutputFlags, OverBudget};
use super::settings_flags::SettingsFlags;
use crate::formats;
use crate::jobs::{Asset, Ground, Library, Recipe};
use crate::measure::{self, Meter, SwitchPops};
use crate::render::Gpu;
use crate::scene::Workspace;
use crate::settings::{PopSettings, Settings, Transition, name_of};

/// Score each switch for visible popping, under every transition
#[derive(clap::Args)]
pub struct Command {
    /// Also write one self-contained page, with heat maps
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Exit with status 3 if a switch scores more than this under --transition
    #[arg(long, value_name = "X", value_parser = PopSettings::MAX_POP.parser())]
    max_pop: Option<f32>,
    /// How many directions to look from [default: 12]
    #[arg(long, value_name = "N", value_parser = PopSettings::DIRECTIONS.parser())]
    directions: Option<u32>,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

/// What `pops` and `tune` both print.
#[derive(Serialize)]
pub struct Scores {
    adapter: String,
    transition: Transition,
    switches: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    input: String,
    object: String,
    from: usize,
    to: usize,
    distance: f32,
    screen_size: f32,
    size_px: f32,
    error_px: f32,
    pop: ByTransition,
}

#[derive(Serialize)]
struct ByTransition {
    hard: f32,
    dither: f32,
    blend: f32,
    morph: f32,
}

#[derive(Serialize)]
struct Report<'a, F> {
    #[serde(flatten)]
    scores: Scores,
    failures: &'a F,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let adapter = &self.settings.gpu.clone();
        let workspace_file = self.settings.workspace_file();
        let workspace = self.settings.into_targeted_workspace()?;
        let settings = &workspace.settings;
        if workspace.inputs.is_empty() {
            Err(BadUsage("name a model, a folder of them or a workspace".into()))?;
        }
        let directions =
            measure::directions(self.directions.unwrap_or(settings.pops.directions), 0.0);
        let gpu = Gpu::headless(adapter)?;
        let refuse = |inputs: &[PathBuf]| {
            self.report.iter().try_for_each(|report| formats::refuse_overwriting(report, inputs))
        };
        refuse(&[workspace.inputs.clone(), Vec::from_iter(workspace_file)].concat())?;

        let outcome =
            batch::run(batch::expand(&workspace.inputs)?, "Measuring pops", |entry, progress| {
                let recipe =
                    Recipe { inputs: vec![entry.path.clone()], ..recipe_of_inputs(&workspace) };
                let library = Arc::new(Library::new(
                    recipe,
                    vec![Asset::read_input(
                        &entry.path,
                        &workspace,
                        Some(&gpu),
                        &progress.stage(0.2),
                    )?],
                ));
                refuse(&library.files())?;
                library.assets[0].warnings().for_each(super::output::warn);
                let mut meter = Meter::new(&gpu, library, settings)?;
                Ok((
                    entry.path.display().to_string(),
                    meter.measure(&meter.steps(), &directions, &progress.stage(0.8))?,
                ))
            });
        if outcome.done.is_empty() {
            return outcome.finish();
        }
        if let Some(file) = &self.report {
            let page =
                measure::html_report(&outcome.done, settings, self.max_pop, &gpu.description());
            formats::write_atomically(file, |out| out.write_all(page.as_bytes()))?;
        }
        let all = || {
            outcome.done.iter().flat_map(|(input, switches)| {
                switches.iter().map(move |pops| (input.as_str(), pops))
            })
        };
        self.format.print(&Report {
            scores: Scores::new(all(), settings, &gpu),
            failures: &outcome.failures,
        })?;

        let style = settings.transition.style;
        let worst = all().map(|(_, pops)| pops.under(style).score()).fold(0.0, f32::max);
        outcome.finish()?;
        match self.max_pop {
            Some(budget) if worst > budget => Err(OverBudget(format!(
                "the worst {} pop is {worst:.4}, over {budget}",
                name_of(style)
            )))?,
            _ => Ok(()),
        }
    }
}

/// The user's models alone, even in a forest.
pub fn recipe_of_inputs(workspace: &Workspace) -> Recipe {
    Recipe {
        species: &[],
        ground: Ground::Plane,
        inputs: workspace.inputs.clone(),
        ..Recipe::of(workspace)
    }
}

impl Scores {
    pub fn new<'a>(
        switches: impl Iterator<Item = (&'a str, &'a SwitchPops)>,
        settings: &Settings,
        gpu: &Gpu,
    ) -> Self {
        let row = |(input, pops): (&str, &SwitchPops)| {
            let score = |style| pops.under(style).score();
            Row {
                input: input.into(),
                object: pops.name.clone(),
                from: pops.from,
                to: pops.from + 1,
                distance: pops.switch.distance,
                screen_size: pops.switch.screen_size,
                size_px: pops.switch.screen_size * settings.select.display.height_px(),
                error_px: pops.switch.error_px,
                pop: ByTransition {
                    hard: score(Transition::Hard),
                    dither: score(Transition::Dither),
                    blend: score(Transition::Blend),
                    morph: score(Transition::Morph),
                },
            }
        };
        Self {
            adapter: gpu.description(),
            transition: settings.transition.style,
            switches: switches.map(row).collect(),
        }
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.switches.is_empty() {
            return writeln!(f, "There is only one level, so nothing can pop.");
        }
        for rows in self.switches.chunk_by(|a, b| (&a.input, &a.object) == (&b.input, &b.object)) {
            writeln!(f, "{} in {}", rows[0].object.escape_debug(), rows[0].input)?;
            writeln!(
                f,
                "  switch    distance  size, px  error, px    hard  dither   blend   morph"
            )?;
            for Row { from, to, distance, size_px, error_px, pop, .. } in rows {
                let scores = [pop.hard, pop.dither, pop.blend, pop.morph]
                    .map(|score| format!("{score:>8.3}"))
                    .concat();
                writeln!(
                    f,
                    "  {from:>2} > {to:<2}{distance:>11.2}{size_px:>10.0}{error_px:>11.2}{scores}"
                )?;
            }
        }
        Ok(())
    }
}

impl<F> fmt::Display for Report<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.scores.fmt(f)
    }
}
