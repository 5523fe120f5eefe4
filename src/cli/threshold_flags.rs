//! Flags that list the switch points of every object.

use super::output::BadUsage;
use crate::settings::{Heading, Metric, SelectSettings, SwitchPoints};

#[derive(clap::Args)]
#[command(next_help_heading = Heading::Thresholds.title())]
pub struct ThresholdFlags {
    /// Where levels 1, 2, ... begin, from the sphere's centre; any further levels go unused
    #[arg(long, value_name = "D,D", value_delimiter = ',')]
    #[arg(value_parser = SwitchPoints::DISTANCE.parser())]
    distances: Vec<f32>,
    /// The same, as the sphere's share of the screen's height
    #[arg(long, value_name = "F,F", value_delimiter = ',', conflicts_with = "distances")]
    #[arg(value_parser = SwitchPoints::SCREEN_SIZE.parser())]
    screen_sizes: Vec<f32>,
}

impl ThresholdFlags {
    /// `given_metric` is the value of `--metric`, which a list must not contradict.
    pub fn apply(
        self,
        given_metric: Option<Metric>,
        select: &mut SelectSettings,
    ) -> Result<(), BadUsage> {
        let lists = [
            (Metric::Distance, "--distances", self.distances),
            (Metric::Size, "--screen-sizes", self.screen_sizes),
        ];
        for (metric, flag, list) in lists.into_iter().filter(|(_, _, list)| !list.is_empty()) {
            if given_metric.is_some_and(|given| given != metric) {
                return Err(BadUsage(format!("{flag} sets the metric, so leave --metric out")));
            }
            select.metric = metric;
            *select.thresholds.of_mut(metric) = list;
            // Flags outrank the thresholds that a workspace stores for single objects.
            for object in select.objects.values_mut() {
                object.thresholds.of_mut(metric).clear();
            }
        }
        Ok(())
    }
}
