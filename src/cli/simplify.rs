//! `lodscope simplify`.

use std::path::PathBuf;

use super::declared_flags::{DeclaredFlags, Sections};
use super::named_flags::PartFlags;
use super::output::{self, BadUsage, OutputFlags};
use crate::pipeline::simplify::{self, Target};
use crate::settings::{ChainSettings, Heading, Limits, ProxySettings};

const PIXELS: Limits<f32> = Limits::new(1.0, 100_000.0);

/// Write one simplified copy of a model, and report its measured error
#[derive(clap::Args)]
pub struct Command {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file
    model: PathBuf,
    /// Where to write: a .glb, .fbx, .obj, .ply or .stl file
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    target: TargetFlags,
    /// Make one mesh of the visible surface, with one baked material
    #[arg(long, conflicts_with = "error", help_heading = Heading::Proxies.title())]
    proxy: bool,
    #[command(flatten)]
    settings: DeclaredFlags<Self>,
    #[command(flatten)]
    parts: PartFlags,
}

impl Sections for Command {
    const HEADINGS: &[Heading] = &[Heading::Proxies, Heading::Simplifier, Heading::Import];
}

#[derive(clap::Args)]
#[group(required = true)]
#[command(next_help_heading = "Target (give one)")]
struct TargetFlags {
    /// At most this many triangles in the whole file, repeated meshes counted once
    #[arg(long, value_name = "N", conflicts_with_all = ["ratio", "error"], value_parser = ChainSettings::TRIANGLES.parser())]
    triangles: Option<usize>,
    /// At most this share of the triangles
    #[arg(long, value_name = "R", conflicts_with = "error", value_parser = ChainSettings::SHARE.parser())]
    ratio: Option<f32>,
    /// As few triangles as keep the measured error within this, in the model's units
    #[arg(long, value_name = "E", value_parser = ChainSettings::ERROR.parser())]
    error: Option<f32>,
    /// The most pixels that the result will span on screen. Alone, it asks for as few triangles as
    /// look the same at that size; with --triangles or --ratio, for the best look there
    #[arg(long, value_name = "PX", conflicts_with = "error", value_parser = PIXELS.parser())]
    for_pixels: Option<f32>,
}

impl TargetFlags {
    fn target(&self) -> Target {
        (self.triangles.map(Target::Triangles))
            .or(self.ratio.map(Target::Ratio))
            .or(self.error.map(Target::Error))
            .or(self.for_pixels.map(|pixels| Target::VisibleShare(pixels.recip())))
            .expect("one is required")
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let mut settings = self.settings.into_settings();
        self.parts.apply(&mut settings.chain);
        settings.chain.proxies.from = self.proxy.then_some(1);
        settings.check().map_err(BadUsage)?;
        if !self.proxy && settings.chain.proxies != ProxySettings::default() {
            Err(BadUsage("--atlas, --proxy-influences and --proxy-joints need --proxy".into()))?;
        }
        let target = self.target.target();
        let report = output::with_progress_bar("Simplifying", |progress| {
            simplify::simplify_file(
                &self.model,
                &self.out,
                target,
                self.target.for_pixels,
                &settings,
                output::warn,
                progress,
            )
        })?;
        self.output.print(&report)
    }
}
