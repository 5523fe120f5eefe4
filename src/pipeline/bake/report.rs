//! What a bake wrote.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::clusters::DagReport;
use crate::diagnostic::{self, Diagnostic};
use crate::lod::{ErrorKind, Origin, StopReason};
use crate::mesh::DrawCost;
use crate::pipeline::Asset;
use crate::pipeline::batch::Failures;
use crate::settings::SelectSettings;
use crate::units::{length, percent, printable};

#[derive(Default, Serialize)]
pub struct BakeReport {
    pub objects: Vec<ObjectReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dags: Vec<DagReport>,
    pub files: Vec<String>,
    #[serde(flatten, serialize_with = "diagnostic::serialize_with_warnings")]
    pub diagnostics: Vec<Diagnostic>,
    pub failures: Failures,
}

#[derive(Serialize)]
pub struct ObjectReport {
    input: String,
    name: String,
    radius: f32,
    levels: Vec<LevelReport>,
}

#[derive(Serialize)]
struct LevelReport {
    origin: Origin,
    triangles: usize,
    #[serde(flatten)]
    cost: DrawCost,
    target: Option<usize>,
    stopped_by: StopReason,
    error: f32,
    error_kind: ErrorKind,
    visible_error: f32,
    /// The distance at which the level begins.
    distance: f32,
    screen_size: Option<f32>,
}

impl BakeReport {
    /// Adds what was written for another input.
    pub(super) fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.dags.extend(other.dags);
        self.files.extend(other.files);
        self.diagnostics.extend(other.diagnostics);
    }
}

impl ObjectReport {
    /// A report for each of the asset's objects.
    pub(super) fn all(
        asset: &Asset,
        input: &Path,
        select: &SelectSettings,
    ) -> impl Iterator<Item = Self> {
        asset.lod_infos().zip(asset.lods.chains()).map(move |(lod_info, chain)| {
            let switches = lod_info.switches(select);
            let levels = chain.levels.iter().zip([None].into_iter().chain(switches.map(Some))).map(
                |(level, switch)| LevelReport {
                    origin: level.origin,
                    triangles: level.mesh.triangles.len(),
                    cost: DrawCost::of(&asset.model, [&*level.mesh]),
                    target: level.target,
                    stopped_by: level.stopped_by,
                    error: level.error,
                    error_kind: level.error_kind,
                    visible_error: level.visible_error,
                    distance: switch.map_or(0.0, |switch| switch.distance),
                    screen_size: switch.map(|switch| switch.screen_size),
                },
            );
            Self {
                input: input.display().to_string(),
                name: lod_info.name.clone(),
                radius: lod_info.radius,
                levels: levels.collect(),
            }
        })
    }
}

impl fmt::Display for BakeReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for object in &self.objects {
            writeln!(f, "{}", object.name.escape_debug())?;
            writeln!(
                f,
                "  level  triangles   vertices  draws  begins at  screen height  visible error  shape error"
            )?;
            for (index, level) in object.levels.iter().enumerate() {
                let DrawCost { vertices, draws, .. } = level.cost;
                let size = level.screen_size.map_or("-".into(), percent);
                let [distance, visible, shape] =
                    [level.distance, level.visible_error, level.error].map(length);
                write!(f, "  {index:>5} {:>10} {vertices:>10} {draws:>6}", level.triangles)?;
                write!(f, " {distance:>10} {size:>14} {visible:>14} {shape:>12}")?;
                match level.error_kind {
                    ErrorKind::Hausdorff => {}
                    ErrorKind::Coverage => write!(f, "  coverage error")?,
                    ErrorKind::Impostor => write!(f, "  impostor")?,
                    ErrorKind::LimitSurface => write!(f, "  from the limit surface")?,
                }
                if level.origin == Origin::Proxy {
                    write!(f, "  proxy")?;
                }
                if let Some(target) =
                    level.target.filter(|_| level.stopped_by != StopReason::Target)
                {
                    write!(f, "  missed {target}: {}", level.stopped_by)?;
                }
                writeln!(f)?;
            }
        }
        self.dags.iter().try_for_each(|dag| dag.fmt(f))?;
        self.files.iter().try_for_each(|file| writeln!(f, "wrote {}", printable(file)))
    }
}
