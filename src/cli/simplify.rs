//! `lodscope simplify`.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;

use super::declared_flags::{DeclaredFlags, Sections};
use super::named_flags::PartFlags;
use super::output::{self, OutputFlags};
use crate::formats;
use crate::lod::{self, ErrorKind, ReductionTarget, StopReason};
use crate::settings::{ChainSettings, Heading, Settings};

/// Write one simplified copy of a model, and report its measured error
#[derive(clap::Args)]
pub struct Command {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file
    model: PathBuf,
    /// Where to write: a .glb, .obj, .ply or .stl file
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    settings: DeclaredFlags<Self>,
    #[command(flatten)]
    parts: PartFlags,
}

impl Sections for Command {
    const HEADINGS: &[Heading] = &[Heading::Simplifier, Heading::Import];
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
#[command(next_help_heading = "Target (give one)")]
struct TargetFlags {
    /// At most this many triangles in the whole file, repeated meshes counted once
    #[arg(long, value_name = "N", value_parser = ChainSettings::TRIANGLES.parser())]
    triangles: Option<usize>,
    /// At most this share of the triangles
    #[arg(long, value_name = "R", value_parser = ChainSettings::SHARE.parser())]
    ratio: Option<f32>,
    /// As few triangles as keep the measured error within this, in the model's units
    #[arg(long, value_name = "E", value_parser = ChainSettings::ERROR.parser())]
    error: Option<f32>,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let Settings { import, mut chain, .. } = self.settings.into_settings();
        self.parts.apply(&mut chain);
        let model = formats::read_model(&self.model, &import)?;
        formats::check_destination(&self.out, &model.files)?;
        output::warn_all(&model.warnings);

        let source_triangles = lod::unique_triangles(&model);
        let target = match self.target {
            TargetFlags { error: Some(error), .. } => ReductionTarget::Error(error),
            TargetFlags { ratio: Some(ratio), .. } => {
                ReductionTarget::share_of(source_triangles, ratio.into())
            }
            TargetFlags { triangles, .. } => {
                ReductionTarget::Triangles(triangles.unwrap_or(source_triangles))
            }
        };
        let result = output::with_progress_bar("Simplifying", |progress| {
            lod::simplify_model(&model, target, &chain, progress)
        })?;
        output::warn_all(&result.warnings);
        output::warn_all(formats::losses(&self.out, &result.model));
        if !result.stopped_by.is_target_met() {
            let cause = result.stopped_by.explanation();
            output::warn(format_args!("stopped at {} triangles because {cause}", result.triangles));
        }
        formats::write_model(&self.out, &result.model)?;
        self.output.print(&Report {
            source_triangles,
            target: target.triangles(),
            triangles: result.triangles,
            error: result.error,
            error_kind: result.error_kind,
            stopped_by: result.stopped_by,
            evaluations: result.evaluations,
            seconds: Seconds {
                simplify: result.simplifying.as_secs_f64(),
                measure: result.measuring.as_secs_f64(),
            },
        })
    }
}

#[derive(Serialize)]
struct Report {
    source_triangles: usize,
    target: Option<usize>,
    triangles: usize,
    error: f32,
    error_kind: ErrorKind,
    stopped_by: StopReason,
    evaluations: u64,
    seconds: Seconds,
}

#[derive(Serialize)]
struct Seconds {
    simplify: f64,
    measure: f64,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let share = 100.0 * self.triangles as f64 / self.source_triangles as f64;
        let kind = match self.error_kind {
            ErrorKind::Hausdorff => "a bound on the Hausdorff distance",
            ErrorKind::Coverage => "by the coverage of leaf cards",
            ErrorKind::Impostor => "by texel size and parallax",
            ErrorKind::LimitSurface => "from the limit surface",
        };
        let Seconds { simplify, measure } = self.seconds;
        writeln!(f, "triangles    {} of {} ({share:.1}%)", self.triangles, self.source_triangles)?;
        writeln!(f, "error        {} ({kind})", self.error)?;
        writeln!(f, "stopped by   {}", self.stopped_by)?;
        writeln!(f, "evaluations  {}", self.evaluations)?;
        writeln!(f, "seconds      {simplify:.3} to simplify, {measure:.3} to measure")
    }
}
