//! The table of pops that `pops` and `tune` both print.

use std::fmt;

use serde::Serialize;

use crate::lod::Origin;
use crate::measure::SwitchPops;
use crate::render::Gpu;
use crate::settings::{Settings, Transition};
use crate::units::printable;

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
    /// Where level `to` came from.
    origin: Origin,
    /// Whether lodscope built that level itself, so that the file does not have it.
    generated: bool,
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
                origin: pops.origin,
                generated: !pops.is_in_file,
                distance: pops.switch.distance,
                screen_size: pops.switch.screen_size,
                size_px: pops.switch.screen_size * settings.select.threshold_display.height_px(),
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
            writeln!(f, "{} in {}", rows[0].object.escape_debug(), printable(&rows[0].input))?;
            writeln!(
                f,
                "  switch distance, m  size, px  error, px    hard  dither   blend   morph"
            )?;
            for Row { from, to, distance, size_px, error_px, pop, generated, .. } in rows {
                let note = if *generated { "  generated here, not in the file" } else { "" };
                let scores = [pop.hard, pop.dither, pop.blend, pop.morph]
                    .map(|score| format!("{score:>8.3}"))
                    .concat();
                writeln!(
                    f,
                    "  {from:>2} > {to:<2}{distance:>11.2}{size_px:>10.0}{error_px:>11.2}{scores}{note}"
                )?;
            }
        }
        Ok(())
    }
}
