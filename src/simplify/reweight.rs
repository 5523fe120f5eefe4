//! Finds where a level looks worst, so that the next try spends more of its triangles there.
//!
//! A level looks best when every triangle accounts for about the same picture difference. Quadrics
//! cannot know that a beam is darker than its wall or that a rope is thinner than a pixel, so their
//! weights are corrected by what a trial reduction shows.

use super::history::CollapseHistory;
use super::{Reduction, SourceMesh};
use crate::raster::{Appearance, Comparer, Comparison};

const VIEWS: usize = 8;
/// The most that one trial changes a weight. With more, the next trial wrecks what this one spared.
const MAX_FACTOR: f32 = 4.0;

/// A level's picture difference, charged to the source's triangles.
pub struct DifferenceMap {
    of_triangles: Vec<f32>,
    pub total: f32,
}

impl DifferenceMap {
    pub fn of(source: &SourceMesh, comparer: &Comparer, level: &Reduction) -> Self {
        let of_view = |comparison: &Comparison| {
            let charge = |(sample, difference): (usize, &Appearance)| {
                let of_level =
                    || Some(level.source_triangles[comparison.level.triangle_at(sample)?]);
                let triangle = comparison.source.triangles[sample].or_else(of_level)?;
                Some((triangle, difference.length() * source.importance(triangle)))
            };
            comparison.difference.pixels.iter().enumerate().filter_map(charge).collect::<Vec<_>>()
        };
        let views = comparer.compare(comparer.views.raster_mesh(&level.mesh), VIEWS, 0, of_view);
        let mut of_triangles = vec![0.0; source.mesh.triangles.len()];
        for (triangle, difference) in views.into_iter().flatten() {
            of_triangles[triangle as usize] += difference;
        }
        Self { total: of_triangles.iter().sum(), of_triangles }
    }

    pub fn of_cards(&self, source: &SourceMesh) -> f32 {
        (0..).zip(&self.of_triangles).filter(|&(t, _)| source.is_card(t)).map(|(_, own)| own).sum()
    }

    /// For each point id, the factor by which its weight should change. `history` is that of the
    /// level, which has `point_count` points on its solids.
    pub fn weight_factors(
        &self,
        source: &SourceMesh,
        history: &mut CollapseHistory,
        point_count: usize,
    ) -> Vec<f32> {
        let mut of_points = vec![0f32; source.points.len()];
        for (triangle, &difference) in source.mesh.triangles.iter().zip(&self.of_triangles) {
            for &vertex in triangle {
                of_points[history.survivor(source.points[vertex as usize]) as usize] +=
                    difference / 3.0;
            }
        }
        let mean = (self.total - self.of_cards(source)) / point_count.max(1) as f32;
        let factor = |point: u32| {
            let ratio =
                (of_points[history.survivor(point) as usize] + 1e-9) / (mean.max(0.0) + 1e-9);
            ratio.clamp(MAX_FACTOR.recip(), MAX_FACTOR)
        };
        (0..source.points.len() as u32).map(factor).collect()
    }
}
