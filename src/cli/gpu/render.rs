//! `lodscope render`.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::headless;
use crate::cache::Cache;
use crate::cli::output::{self, OutputFlags};
use crate::cli::settings_flags::SettingsFlags;
use crate::diagnostic::{Code, Diagnostic};
use crate::render::Gpu;
use crate::scene::Camera;
use crate::select::ClusterCounts;
use crate::settings::{Clock, Processor, ViewSettings};
use crate::viewer::FrameInput;
use crate::{formats, measure};

/// Draw one settled frame to a PNG, with no window
#[derive(clap::Args)]
pub struct Command {
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// How far into the animation and the path to draw
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    #[arg(value_parser = ViewSettings::ANIMATION_SECONDS.parser())]
    time: f32,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Serialize)]
struct Report {
    output: String,
    adapter: String,
    triangles: u64,
    instances: u32,
    draws: u32,
    max_error_px: f32,
    instances_per_level: Vec<u32>,
    selected_on: Processor,
    occluded_triangles: u64,
    proxies: u32,
    instances_in_proxies: u32,
    terrain_patches: u32,
    clusters: u32,
    /// The clusters that are too coarse because a finer page is not resident.
    starved_clusters: u32,
}

impl Command {
    pub fn run(self, cache: Cache) -> anyhow::Result<()> {
        let adapter = self.settings.gpu.clone();
        output::check_file(&self.output, Some("png"))?;
        let orbit = self.settings.camera.orbit();
        let path = self.settings.camera.path()?;
        let workspace = self.settings.into_workspace()?;
        let gpu = Gpu::headless(&adapter)?;
        let mut viewer = headless::viewer(&workspace, Some(&gpu), Clock::Real, cache)?;
        formats::refuse_overwriting(&self.output, &viewer.library().files())?;

        let dimensions = &viewer.scene().dimensions;
        let seconds = self.time;
        let camera = match path.map(|path| path.over(viewer.scene())) {
            Some(path) => path.at((seconds / path.seconds()).min(1.0)),
            None => workspace
                .camera
                .unwrap_or_else(|| Camera::start(dimensions, orbit, &workspace.settings.view)),
        };
        let input = FrameInput { camera, animation_seconds: seconds, ..FrameInput::default() };
        let stats = measure::settled_frame(&mut viewer, &workspace.settings, input)?;
        output::warn_all(&viewer.take_errors());
        let selection = stats.selection;
        if selection.clusters.buffers_full {
            output::warn(&Diagnostic::new(
                Code::ClusterBuffersFull,
                ClusterCounts::BUFFERS_FULL_WARNING,
            ));
        }
        formats::write_png(
            &self.output,
            &viewer.renderer().expect("the real clock has a renderer").capture()?,
        )?;

        self.format.print(&Report {
            output: self.output.display().to_string(),
            adapter: gpu.description(),
            triangles: selection.drawn.triangles,
            instances: selection.instances(),
            draws: selection.draws,
            max_error_px: selection.max_error_px,
            selected_on: stats.processor(),
            occluded_triangles: selection.occluded.triangles,
            proxies: selection.proxies.count,
            instances_in_proxies: selection.proxies.members,
            terrain_patches: selection.patches,
            clusters: selection.clusters.drawn,
            starved_clusters: selection.clusters.starved,
            instances_per_level: selection.instances_per_level[..viewer.library().max_levels()]
                .into(),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "picture      {}", crate::units::printable(&self.output))?;
        writeln!(f, "adapter      {}", self.adapter)?;
        writeln!(f, "triangles    {}", self.triangles)?;
        if self.occluded_triangles > 0 {
            writeln!(f, "occluded     {} more", self.occluded_triangles)?;
        }
        writeln!(f, "instances    {} (by level: {:?})", self.instances, self.instances_per_level)?;
        if self.proxies > 0 {
            writeln!(f, "proxies      {}, for {} more", self.proxies, self.instances_in_proxies)?;
        }
        if self.terrain_patches > 0 {
            writeln!(f, "terrain      {} patches", self.terrain_patches)?;
        }
        if self.clusters > 0 {
            writeln!(
                f,
                "clusters     {}, {} of them short of a page",
                self.clusters, self.starved_clusters
            )?;
        }
        writeln!(f, "draws        {}", self.draws)?;
        writeln!(f, "worst error  {:.2} px", self.max_error_px)
    }
}
