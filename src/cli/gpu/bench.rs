//! `lodscope bench`.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::headless;
use crate::cache::Cache;
use crate::cli::output::{self, BadUsage, OutputFlags};
use crate::cli::settings_flags::SettingsFlags;
use crate::formats;
use crate::measure::{self, FRAME_SECONDS, Flight, POLICIES, Summary, Trace};
use crate::pipeline::BuildSettings;
use crate::render::Gpu;
use crate::scene::{Camera, CameraPath, Key, PathChoice};
use crate::select::{CostModel, Shortfall};
use crate::settings::{Clock, Processor, SelectSettings};
use crate::viewer::{FrameStats, Viewer};

const PRESET_FRAMES: u32 = 300;

/// Fly a path at a fixed time step, and time every frame
#[derive(clap::Args)]
pub struct Command {
    /// The frames that the path is spread over [default: 300, or 60 a second of a recorded path]
    #[arg(long, value_name = "N", value_parser = Flight::FRAMES.parser())]
    frames: Option<u32>,
    /// What times the frames
    #[arg(long, default_value = "real")]
    clock: Clock,
    /// Cull and select once, and time only the draws of that still view
    #[arg(long, conflicts_with_all = ["path", "plot"])]
    #[arg(conflicts_with = SelectSettings::occlusion_culling.info.id)]
    #[arg(conflicts_with = SelectSettings::processor.info.id)]
    replay: bool,
    /// Also write a row for each frame
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also fly the path under each policy, and overlay their traces in a figure
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Serialize)]
struct Report {
    adapter: String,
    clock: Clock,
    /// Where the GPU's time comes from.
    timing: &'static str,
    target_ms: f32,
    /// The radius of the sphere around all instances.
    scene_radius: f32,
    frame_ms: Summary,
    cpu_ms: Summary,
    select_ms: Summary,
    gpu_ms: Summary,
    triangles: Summary,
    draws: Summary,
    switches: u64,
    /// Frames in which even the coarsest levels did not fit, by what was done about it.
    frames_overrun: usize,
    frames_with_dropped_instances: usize,
    /// Frames that lacked instances because the GPU's list was too short.
    frames_overflowed: usize,
    cost_model: Option<CostModel>,
    hlod: Option<HlodReport>,
    pool: Option<PoolReport>,
    frames: Vec<Row>,
}

#[derive(Serialize)]
struct HlodReport {
    nodes: usize,
    /// The proxies that were built. Other nodes' proxies came from disk, or they have none.
    built: usize,
    build_seconds: f64,
    /// The size of the proxies that are in memory after the last frame.
    bytes: u64,
}

#[derive(Serialize)]
struct PoolReport {
    bytes: u64,
    /// The part of the pool that is in use after the last frame.
    used_bytes: u64,
    /// The compressed size of all pages that were read.
    read_bytes: u64,
}

#[derive(Serialize)]
struct Row {
    frame: usize,
    ms: f64,
    cpu_ms: f64,
    select_ms: f64,
    gpu_ms: f64,
    predicted_ms: Option<f64>,
    triangles: u64,
    instances: u32,
    draws: u32,
    switches: u32,
    max_error_px: f32,
    c: Option<f32>,
    lambda: Option<f32>,
    dropped: u32,
    selected_on: Processor,
    occluded_triangles: u64,
    overflow: u32,
    proxies: u32,
    nodes_visited: u32,
    clusters: u32,
    starved_clusters: u32,
    clock: Clock,
}

impl Command {
    pub fn run(self, cache: Cache) -> anyhow::Result<()> {
        super::join_thread_pool();
        let adapter = self.settings.gpu.clone();
        if let Some(file) = &self.csv {
            output::check_file(file, None)?;
        }
        if let Some(file) = &self.plot {
            output::check_file(file, Some("svg"))?;
        }
        let orbit = self.settings.camera.orbit();
        let choice = self.settings.camera.path()?;
        let workspace_file = self.settings.workspace_file();
        let workspace = self.settings.into_workspace()?;
        let settings = &workspace.settings;
        let build_settings = BuildSettings::of(&workspace);
        if self.replay && !build_settings.techniques().all_have_levels() {
            Err(BadUsage("--replay draws a list of levels again, and terrain, progressive meshes and clusters have none".into()))?;
        }
        let is_real = self.clock == Clock::Real;
        let needs_gpu = is_real || settings.chain.impostors.enabled;
        let gpu = needs_gpu.then(|| Gpu::headless(&adapter)).transpose()?;
        let mut viewer = headless::viewer(&workspace, gpu.as_ref(), self.clock, cache)?;
        let gpu = gpu.filter(|_| is_real);
        let mut inputs = viewer.library().files();
        inputs.extend(workspace_file);

        let dimensions = &viewer.scene().dimensions;
        let (path, default_frames) = match choice {
            Some(PathChoice::Recorded(file, path)) => {
                inputs.push(file);
                let frames = (path.seconds() / FRAME_SECONDS)
                    .round()
                    .min((Flight::FRAMES.max - 1) as f32) as u32
                    + 1;
                (path, frames)
            }
            Some(preset) => (preset.over(viewer.scene()), PRESET_FRAMES),
            None => (
                CameraPath {
                    keys: vec![Key::new(
                        0.0,
                        workspace
                            .camera
                            .unwrap_or_else(|| Camera::start(dimensions, orbit, &settings.view)),
                    )],
                },
                PRESET_FRAMES,
            ),
        };
        for file in self.csv.iter().chain(&self.plot) {
            formats::refuse_overwriting(file, &inputs)?;
        }

        let fly = |viewer: &mut Viewer, policy| {
            let flight = Flight::new(path.clone(), self.frames.unwrap_or(default_frames), policy)
                .replaying(self.replay);
            output::with_progress_bar("Flying", |progress| flight.run(viewer, settings, progress))
        };
        let trace = fly(&mut viewer, settings.select.policy)?;
        output::warn_all(&viewer.take_errors());
        let report =
            Report::new(&trace, gpu.as_ref(), self.clock, settings.control.target_ms, &viewer);
        if let Some(file) = &self.csv {
            formats::write_atomically(file, |out| {
                let mut table = csv::Writer::from_writer(out);
                report.frames.iter().try_for_each(|row| table.serialize(row))?;
                table.flush()
            })?;
        }
        if let Some(file) = &self.plot {
            let others = POLICIES.into_iter().filter(|&policy| policy != trace.policy);
            let mut traces =
                others.map(|policy| fly(&mut viewer, policy)).collect::<Result<Vec<_>, _>>()?;
            traces.push(trace);
            traces.sort_by_key(|trace| trace.policy as u8);
            let title = gpu
                .as_ref()
                .map_or("On the simulated clock".into(), |gpu| format!("On {}", gpu.description()));
            let figure = measure::plot(&traces, &settings.control, &title);
            formats::write_atomically(file, |out| out.write_all(figure.as_bytes()))?;
        }
        self.format.print(&report)
    }
}

impl Report {
    fn new(
        trace: &Trace,
        gpu: Option<&Gpu>,
        clock: Clock,
        target_ms: f32,
        viewer: &Viewer,
    ) -> Self {
        let frames: Vec<_> = trace
            .frames
            .iter()
            .enumerate()
            .map(|(index, stats)| Row::new(index, stats, clock))
            .collect();
        let summary = |of: fn(&Row) -> f64| Summary::of(frames.iter().map(of));
        Self {
            adapter: headless::adapter_name(gpu),
            clock,
            timing: gpu.map_or("simulated", Gpu::timing),
            target_ms,
            scene_radius: viewer.scene().dimensions.bounds.radius,
            frame_ms: summary(|row| row.ms),
            cpu_ms: summary(|row| row.cpu_ms),
            select_ms: summary(|row| row.select_ms),
            gpu_ms: summary(|row| row.gpu_ms),
            triangles: summary(|row| row.triangles as f64),
            draws: summary(|row| row.draws.into()),
            switches: frames.iter().map(|row| u64::from(row.switches)).sum(),
            frames_overrun: trace
                .frames
                .iter()
                .filter(|stats| stats.selection.shortfall == Some(Shortfall::Overran))
                .count(),
            frames_with_dropped_instances: frames.iter().filter(|row| row.dropped > 0).count(),
            frames_overflowed: frames.iter().filter(|row| row.overflow > 0).count(),
            cost_model: viewer.cost_model(),
            pool: viewer.cluster_stream().map(|stream| {
                let [used_bytes, bytes] = stream.pool_bytes();
                PoolReport { bytes, used_bytes, read_bytes: stream.bytes_read }
            }),
            hlod: viewer.hlod().map(|hlod| HlodReport {
                nodes: hlod.tree.nodes.len(),
                built: hlod.built,
                build_seconds: hlod.build_time.as_secs_f64(),
                bytes: hlod.bytes(),
            }),
            frames,
        }
    }
}

impl Row {
    fn new(frame: usize, stats: &FrameStats, clock: Clock) -> Self {
        let selection = &stats.selection;
        Self {
            frame,
            ms: stats.ms,
            cpu_ms: stats.cpu_ms,
            select_ms: stats.select_ms,
            gpu_ms: stats.gpu.map_or(0.0, |time| time.total_ms),
            predicted_ms: stats.predicted_ms,
            triangles: selection.drawn.triangles,
            instances: selection.instances(),
            draws: selection.draws,
            switches: selection.switches,
            max_error_px: selection.max_error_px,
            c: stats.c(),
            lambda: selection.value_threshold,
            dropped: if let Some(Shortfall::Dropped(count)) = selection.shortfall {
                count
            } else {
                0
            },
            clock,
            selected_on: stats.processor(),
            occluded_triangles: selection.occluded.triangles,
            overflow: selection.overflow,
            proxies: selection.proxies.count,
            nodes_visited: selection.proxies.nodes_visited + selection.clusters.visited,
            clusters: selection.clusters.drawn,
            starved_clusters: selection.clusters.starved,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "{} frames on {}; GPU time: {}\n",
            self.frames.len(),
            self.adapter,
            self.timing
        )?;
        writeln!(
            f,
            "{:<12}{:>13}{:>13}{:>13}{:>13}{:>13}",
            "", "mean", "p50", "p99", "max", "stddev"
        )?;
        let rows = [
            ("frame, ms", self.frame_ms, 2),
            ("GPU, ms", self.gpu_ms, 2),
            ("CPU, ms", self.cpu_ms, 2),
            ("select, ms", self.select_ms, 2),
            ("triangles", self.triangles, 0),
            ("draws", self.draws, 0),
        ];
        for (name, Summary { mean, p50, p99, max, stddev }, digits) in rows {
            let cells = [mean, p50, p99, max, stddev].map(|value| format!("{value:>13.digits$}"));
            writeln!(f, "{name:<12}{}", cells.concat())?;
        }
        writeln!(f, "\n{} switches", self.switches)?;
        if self.frames_overflowed > 0 {
            let frames = self.frames_overflowed;
            writeln!(
                f,
                "{frames} frames lacked instances, while the GPU's list grew to hold them."
            )?;
        }
        for (frames, outcome) in [
            (self.frames_overrun, "the target was overrun"),
            (self.frames_with_dropped_instances, "instances were dropped"),
        ] {
            if frames > 0 {
                writeln!(
                    f,
                    "In {frames} frames even the coarsest levels did not fit, and {outcome}."
                )?;
            }
        }
        Ok(())
    }
}
