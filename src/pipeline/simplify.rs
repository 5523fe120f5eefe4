//! Writing one simplified copy of a model.

use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;

use super::Error;
use crate::diagnostic::{self, Code, Diagnostic};
use crate::formats;
use crate::lod::{self, ErrorKind, ReductionTarget, StopReason};
use crate::mesh::{DrawCost, Model};
use crate::progress::Progress;
use crate::settings::{ErrorModel, Settings};

/// How far to simplify a whole model, in which repeated objects count once.
#[derive(Clone, Copy)]
pub enum Target {
    Triangles(usize),
    /// A share of the triangles.
    Ratio(f32),
    /// The largest measured error, in the model's units.
    Error(f32),
    /// The largest visible error, as a share of the model's diameter.
    VisibleShare(f32),
}

impl Target {
    pub fn for_model(self, model: &Model) -> ReductionTarget {
        match self {
            Self::Triangles(count) => ReductionTarget::Triangles(count),
            Self::Ratio(ratio) => {
                ReductionTarget::share_of(lod::unique_triangles(model), ratio.into())
            }
            Self::Error(error) => ReductionTarget::Error(ErrorModel::Shape, error),
            Self::VisibleShare(share) => {
                ReductionTarget::Error(ErrorModel::Visible, share * diameter(model))
            }
        }
    }
}

fn diameter(model: &Model) -> f32 {
    2.0 * model.bounds().1.radius
}

/// Reads `input`, simplifies it for being seen at most `for_pixels` wide, and writes `output`. Each diagnostic is also passed to
/// `on_diagnostic` as it arises, so that a missing texture shows before the long work.
pub fn simplify_file(
    input: &Path,
    output: &Path,
    target: Target,
    for_pixels: Option<f32>,
    settings: &Settings,
    on_diagnostic: impl Fn(&Diagnostic),
    progress: &Progress,
) -> Result<SimplifyReport, Error> {
    let mut diagnostics = Vec::new();
    let mut record = |diagnostic: Diagnostic| {
        on_diagnostic(&diagnostic);
        diagnostics.push(diagnostic.in_file(input));
    };
    let model = formats::read_model(input, &settings.import)?;
    formats::check_destination(output, &model.files)?;
    for diagnostic in &model.diagnostics {
        record(diagnostic.clone());
    }

    let target = target.for_model(&model);
    let min_pixel_size = for_pixels.map_or(0.0, |pixels| diameter(&model) / pixels);
    let result = lod::simplify_model(&model, target, min_pixel_size, &settings.chain, progress)?;
    for diagnostic in result.diagnostics.into_iter().chain(formats::losses(output, &result.model)) {
        record(diagnostic);
    }
    if !result.stopped_by.is_target_met() {
        let cause = result.stopped_by.explanation();
        let message = format!("stopped at {} triangles because {cause}", result.triangles);
        record(Diagnostic::new(Code::MissedTarget, message));
    }
    formats::write_model(output, &result.model)?;
    Ok(SimplifyReport {
        source_triangles: lod::unique_triangles(&model),
        target: target.triangles(),
        triangles: result.triangles,
        cost: DrawCost::of(&result.model, result.model.objects.iter().map(|o| &*o.levels[0])),
        error: result.error,
        error_kind: result.error_kind,
        visible_error: result.visible_error,
        stopped_by: result.stopped_by,
        evaluations: result.evaluations,
        seconds: Seconds {
            simplify: result.simplifying.as_secs_f64(),
            measure: result.measuring.as_secs_f64(),
        },
        diagnostics,
    })
}

#[derive(Serialize)]
pub struct SimplifyReport {
    source_triangles: usize,
    target: Option<usize>,
    triangles: usize,
    #[serde(flatten)]
    cost: DrawCost,
    error: f32,
    error_kind: ErrorKind,
    visible_error: f32,
    stopped_by: StopReason,
    evaluations: u64,
    seconds: Seconds,
    #[serde(flatten, serialize_with = "diagnostic::serialize_with_warnings")]
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Seconds {
    simplify: f64,
    measure: f64,
}

impl Display for SimplifyReport {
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
        writeln!(f, "vertices     {}", self.cost.vertices)?;
        writeln!(f, "error        {} ({kind})", self.error)?;
        writeln!(
            f,
            "visible      {} (the smallest pixel at which it looks the same)",
            self.visible_error
        )?;
        writeln!(f, "stopped by   {}", self.stopped_by)?;
        writeln!(f, "evaluations  {}", self.evaluations)?;
        writeln!(f, "seconds      {simplify:.3} to simplify, {measure:.3} to measure")
    }
}
