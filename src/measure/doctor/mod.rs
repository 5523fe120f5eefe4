//! Checks of an adapter, on scenes whose pictures and counts can be calculated.

mod pictures;
mod scenes;
mod timing;

use serde::Serialize;

use self::scenes::Scenes;
use crate::progress::Progress;
use crate::render::{Gpu, GpuError};

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: CheckStatus,
    /// What was measured, or why nothing could be.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckStatus {
    Passed,
    Failed,
    /// The adapter lacks something, and lodscope refuses the feature or does without it.
    Unsupported,
}

/// Returns what it measured, or else an error that says what is wrong.
type CheckFunction = fn(&Scenes) -> anyhow::Result<String>;

const CHECKS: [(&str, CheckFunction); 15] = [
    ("chains", pictures::chains),
    ("transitions", pictures::transitions),
    ("msaa", pictures::msaa),
    ("shadows", pictures::shadows),
    ("impostors", pictures::impostors),
    ("hlod", pictures::hlod),
    ("terrain", pictures::terrain),
    ("progressive", pictures::progressive),
    ("subdivision", pictures::subdivision),
    ("clusters", pictures::clusters),
    ("gpu-selection", pictures::gpu_selection),
    ("gpu-budget", pictures::gpu_budget),
    ("occlusion-culling", pictures::occlusion_culling),
    ("timestamps", timing::timestamps),
    ("benchmark", timing::benchmark),
];

pub fn check_adapter(gpu: &Gpu, progress: &Progress) -> Vec<Check> {
    let scenes = Scenes::new(gpu);
    let run = |&(name, check): &(&'static str, CheckFunction)| {
        let (status, detail) = match check(&scenes) {
            Ok(measured) => (CheckStatus::Passed, measured),
            Err(error) if matches!(error.downcast_ref(), Some(GpuError::Unsupported(_))) => {
                (CheckStatus::Unsupported, error.to_string())
            }
            Err(error) => (CheckStatus::Failed, format!("{error:#}")),
        };
        let _ = progress.advance(1.0 / CHECKS.len() as f32);
        Check { name, status, detail }
    };
    CHECKS.iter().map(run).collect()
}
