//! A profile: what a platform asks of levels. The window calls it a preset.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ChainSettings, Limits, SelectSettings, Settings, SwitchPoints, TargetDisplay, Value};
use crate::diagnostic::Code;

/// What a profile leaves out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub description: String,
    pub display: Option<TargetDisplay>,
    pub tolerance_px: Option<f32>,
    pub draw_distance: Option<f32>,
    pub chain: Option<ChainProfile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<Budget>,
    /// The findings of an audit that the team has decided to live with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<Acceptance>,
}

/// The fields mean what they do in [`ChainSettings`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChainProfile {
    pub levels: Option<usize>,
    pub ratio: Option<f32>,
    pub max_triangles: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triangles: Vec<usize>,
    pub proxy_from: Option<usize>,
    pub atlas: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fit_distances: Vec<f32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fit_screen_sizes: Vec<f32>,
}

/// The most that one object may cost while it is smaller on screen than `below`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// A share of the screen's height. Without it, the budget holds at every size.
    pub below: Option<f32>,
    pub triangles: Option<usize>,
    pub vertices: Option<usize>,
    pub draws: Option<usize>,
    pub texture_mib: Option<f32>,
    pub joints: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub code: Code,
    /// The end of a model's path, or one of its folders. Without it, every model is meant.
    pub input: Option<String>,
    /// Why the finding is accepted, for whoever reads the profile.
    pub reason: Option<String>,
}

impl Acceptance {
    pub fn covers(&self, code: Code, input: &Path) -> bool {
        let is_named = |name: &String| {
            let name = name.replace('\\', "/");
            input.ancestors().any(|path| path.ends_with(name.trim_start_matches("./")))
        };
        self.code == code && self.input.as_ref().is_none_or(is_named)
    }
}

impl Profile {
    /// The profile that gives these settings' display, tolerance and chains.
    pub fn of(settings: &Settings) -> Self {
        let Settings { select, chain, .. } = settings;
        Self {
            display: Some(settings.lod_display()),
            tolerance_px: Some(select.tau_px),
            draw_distance: select.draw_distance,
            chain: Some(ChainProfile {
                levels: chain.levels,
                ratio: Some(chain.ratio),
                max_triangles: chain.max_triangles,
                triangles: chain.triangles.clone(),
                proxy_from: chain.proxies.from,
                atlas: chain.proxies.atlas,
                fit_distances: chain.fit.distances.clone(),
                fit_screen_sizes: chain.fit.screen_sizes.clone(),
            }),
            ..Self::default()
        }
    }

    /// Also clears the levels and thresholds of single objects, which would outrank the profile.
    pub fn apply(&self, Settings { select, chain, .. }: &mut Settings) {
        select.target_display = self.display.or(select.target_display);
        select.threshold_display = self.display.unwrap_or(select.threshold_display);
        select.draw_distance = self.draw_distance.or(select.draw_distance);
        if let Some(tau_px) = self.tolerance_px {
            select.tau_px = tau_px;
            select.clear_thresholds();
        }
        if let Some(own) = &self.chain {
            chain.clear_targets();
            chain.levels = own.levels;
            chain.ratio = own.ratio.unwrap_or(ChainSettings::default().ratio);
            chain.max_triangles = own.max_triangles;
            chain.triangles.clone_from(&own.triangles);
            chain.proxies.from = own.proxy_from;
            chain.proxies.levels.clear();
            chain.proxies.atlas = own.atlas;
            chain.fit.distances.clone_from(&own.fit_distances);
            chain.fit.screen_sizes.clone_from(&own.fit_screen_sizes);
        }
        let at_any_size = self.budgets.iter().filter(|budget| budget.below.is_none());
        chain.max_triangles =
            at_any_size.filter_map(|budget| budget.triangles).chain(chain.max_triangles).min();
    }

    pub fn check(&self) -> Result<(), String> {
        self.display.validate("display", None)?;
        SelectSettings::tau_px.limits().check_key("tolerance_px", self.tolerance_px)?;
        for budget in &self.budgets {
            SwitchPoints::SCREEN_SIZE.check_key("below", budget.below)?;
            Limits::new(0.0, 1e6).check_key("texture_mib", budget.texture_mib)?;
            let Budget { triangles, vertices, draws, joints, .. } = *budget;
            for (key, count) in [
                ("triangles", triangles),
                ("vertices", vertices),
                ("draws", draws),
                ("joints", joints),
            ] {
                ChainSettings::TRIANGLES.check_key(key, count)?;
            }
        }
        let mut settings = Settings::default();
        self.apply(&mut settings);
        settings.check()
    }
}
