//! Checks of the adapter's clock and speed.

use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::scenes::{Scenes, Setup};
use crate::measure::Summary;
use crate::render::GpuError;
use crate::settings::{Policy, ViewMode, ViewSettings};
use crate::units::elapsed_ms;
use crate::viewer::FrameStats;

const FRAMES: usize = 9;
/// A frame that is much shorter than this says little of a clock, since submitting it takes as long.
const LONG_FRAME_MS: f64 = 20.0;
const MAX_INSTANCES: u32 = 100_000;

pub fn timestamps(scenes: &Scenes) -> Result<String> {
    let gpu = &scenes.gpu;
    if !gpu.has_timestamps() && !gpu.distrusts_timestamps() {
        Err(GpuError::Unsupported(format!("frames are timed from {}", gpu.timing())))?;
    }
    let frames = long_frames(scenes)?;
    ensure!(
        !gpu.distrusts_timestamps(),
        "they were zero, stale or longer than the wall clock's time"
    );
    let share_of = |(stats, wall_ms): &(FrameStats, f64)| Some(stats.gpu?.total_ms / wall_ms);
    let share = Summary::of(frames.iter().filter_map(share_of)).p50;
    let measured = format!("they cover {:.0}% of a frame's time on the wall clock", 100.0 * share);
    ensure!((0.2..1.1).contains(&share), "{measured}");
    Ok(measured)
}

pub fn benchmark(scenes: &Scenes) -> Result<String> {
    let frames = long_frames(scenes)?;
    let ms = Summary::of(frames.iter().map(|&(_, wall_ms)| wall_ms)).p50;
    let millions = frames[0].0.selection.drawn.triangles as f64 / 1e6;
    Ok(format!(
        "{millions:.1} million triangles in {ms:.1} ms, or {:.0} million a second",
        1e3 * millions / ms
    ))
}

/// Frames of a field at full detail, each with its time on the wall clock. The field grows until
/// they are long.
fn long_frames(scenes: &Scenes) -> Result<Vec<(FrameStats, f64)>> {
    let mut field = scenes.field()?;
    field.settings.view.size = ViewSettings::DEFAULT_SIZE;
    field.settings.view.mode = ViewMode::Shaded;
    field.settings.select.policy = Policy::Off;
    // The first frame compiles the pipelines.
    timed_frame(&mut field)?;
    while timed_frame(&mut field)?.1 < LONG_FRAME_MS
        && field.settings.scene.instances < MAX_INSTANCES
    {
        field.settings.scene.instances *= 3;
        field.viewer.set_scene(field.viewer.library().scene(&field.settings.scene)?);
    }
    (0..FRAMES).map(|_| timed_frame(&mut field)).collect()
}

fn timed_frame(setup: &mut Setup) -> Result<(FrameStats, f64)> {
    let start = Instant::now();
    setup.viewer.frame(&setup.settings, &setup.input())?;
    let stats = setup.viewer.timed(&setup.settings, true).context("the frame never finished")?;
    Ok((stats, elapsed_ms(start)))
}
