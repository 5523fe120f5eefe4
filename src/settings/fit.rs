//! Building levels for switch points that are fixed beforehand.

use super::{Heading, MAX_LEVELS, Metric, SelectSettings, SwitchPoints, TargetDisplay, settings};

settings! {
    pub struct FitSettings in settings.chain.fit, invalidates Levels, checked by check_lists {
        /// Build the cheapest level that is within the tolerance at each of these distances.
        distances: Vec<f32> = Vec::new() =>
            within(SwitchPoints::DISTANCE), flag(Heading::Levels, "--fit-distances D,D"),
            exclusive("targets");
        /// The same, at these shares of the screen's height.
        screen_sizes: Vec<f32> = Vec::new() =>
            within(SwitchPoints::SCREEN_SIZE), flag(Heading::Levels, "--fit-screen-sizes F,F"),
            exclusive("targets");
        /// What a build must know of selection. `BuildSettings::of` sets it, where it matters.
        #[serde(skip)]
        viewing: Option<Viewing> = None => transient();
    }
}

/// The settings of selection that decide which levels are worth building.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewing {
    pub tau_px: f32,
    pub display: TargetDisplay,
    /// No level is built that would begin beyond this.
    pub draw_distance: Option<f32>,
}

impl super::Value for Viewing {
    type Number = ();
}

impl FitSettings {
    /// The switch points to fit levels to, if there are any.
    pub fn switch_points(&self) -> Option<(Metric, &[f32])> {
        [(Metric::Distance, &self.distances[..]), (Metric::Size, &self.screen_sizes)]
            .into_iter()
            .find(|(_, list)| !list.is_empty())
    }

    /// These settings with what matters of `select`. Where nothing does, a change to that rebuilds
    /// no level.
    pub fn for_selection(&self, select: &SelectSettings) -> Self {
        let is_fitted = self.switch_points().is_some();
        // Listed thresholds may use a level long before the tolerance would.
        let is_listed = !select.thresholds.of(select.metric).is_empty();
        let draw_distance = select.draw_distance.filter(|_| is_fitted || !is_listed);
        let viewing = (is_fitted || draw_distance.is_some()).then_some(Viewing {
            tau_px: select.tau_px,
            display: select.threshold_display,
            draw_distance,
        });
        Self { viewing, ..self.clone() }
    }

    fn check_lists(&self) -> Result<(), String> {
        if !self.distances.is_empty() && !self.screen_sizes.is_empty() {
            Err("fit levels to distances or to screen sizes, not both".into())
        } else if self.distances.len().max(self.screen_sizes.len()) >= MAX_LEVELS {
            Err(format!("levels can be fitted to at most {} switch points", MAX_LEVELS - 1))
        } else if !self.distances.is_sorted_by(|a, b| a < b) {
            Err("the distances to fit must rise from each level to the next".into())
        } else if !self.screen_sizes.is_sorted_by(|a, b| a > b) {
            Err("the screen sizes to fit must fall from each level to the next".into())
        } else {
            Ok(())
        }
    }
}
