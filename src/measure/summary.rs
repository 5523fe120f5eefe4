//! The usual statistics of a series.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    pub mean: f64,
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
    pub stddev: f64,
}

impl Summary {
    /// Percentiles are by nearest rank.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let Some(&max) = sorted.last() else { return Self::default() };
        let count = sorted.len() as f64;
        let percentile = |percent: usize| sorted[(percent * sorted.len()).div_ceil(100) - 1];
        let mean = sorted.iter().sum::<f64>() / count;
        let variance = sorted.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        Self { mean, p50: percentile(50), p99: percentile(99), max, stddev: variance.sqrt() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_a_series_worked_by_hand() {
        let summary = Summary::of([9.0, 2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0]);
        assert_eq!(summary, Summary { mean: 5.0, p50: 4.0, p99: 9.0, max: 9.0, stddev: 2.0 });
    }
}
