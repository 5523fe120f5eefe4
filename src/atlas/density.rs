//! Gives each chart texels by how much of it is seen, and how much detail it has.

use glam::Vec2;
use rayon::prelude::*;

use super::{Atlas, Layout, Texel};
use crate::progress::{Cancelled, Progress};
use crate::raster::{RasterMesh, SourceViews, VisibilityBuffer, view_directions};

const VIEWS: usize = 24;
/// The least that a chart's visibility and its detail count, as a share of their means.
const MIN_VISIBILITY: f32 = 0.05;
const MIN_DETAIL: f32 = 0.15;

impl Atlas {
    /// The charts packed again. Blur costs a chart its visibility times its detail, divided by its
    /// density. For a fixed number of texels, the sum is least if density goes as the cube root.
    pub fn layout_by_importance(
        &self,
        side: u32,
        drawn: RasterMesh,
        views: &SourceViews,
        progress: &Progress,
    ) -> Result<Layout, Cancelled> {
        let visibilities = relative_to_mean(&self.visibilities(drawn, views), MIN_VISIBILITY);
        let details = relative_to_mean(&self.details(), MIN_DETAIL);
        let density = |(visibility, detail): (&f32, &f32)| cube_root(visibility * detail);
        let densities: Vec<_> = visibilities.iter().zip(&details).map(density).collect();
        self.layout.repacked(&densities, side, progress)
    }

    /// For each chart, the samples that see it, and its area.
    fn visibilities(&self, drawn: RasterMesh, views: &SourceViews) -> Vec<Vec2> {
        let Layout { mesh, charts, .. } = &self.layout;
        let spacing = views.spacing_for(4 * mesh.triangles.len());
        let seen_in = |to_eye| {
            let buffer =
                VisibilityBuffer::draw(drawn, &views.view(&mesh.vertices, to_eye, spacing));
            buffer.seen_triangles().map(|triangle| charts[triangle]).collect::<Vec<_>>()
        };
        let seen: Vec<_> = view_directions(VIEWS, views.up).into_par_iter().map(seen_in).collect();
        let mut sums = vec![Vec2::ZERO; self.layout.chart_count()];
        for &chart in seen.iter().flatten() {
            sums[chart as usize].x += 1.0;
        }
        for (&chart, &triangle) in charts.iter().zip(&mesh.triangles) {
            sums[chart as usize].y += mesh.area_normal(triangle).length() / (spacing * spacing);
        }
        sums
    }

    /// For each chart, the sum of the differences between neighbouring texels, and their number.
    fn details(&self) -> Vec<Vec2> {
        let chart_at = |texel: usize| Some(self.layout.charts[self.map.triangle_at(texel)?]);
        let mut sums = vec![Vec2::ZERO; self.layout.chart_count()];
        for texel in 0..self.texels.len() - self.map.side {
            let Some(chart) = chart_at(texel) else { continue };
            for other in [texel + 1, texel + self.map.side] {
                if chart_at(other) == Some(chart) {
                    let difference = difference(self.texels[texel], self.texels[other]);
                    sums[chart as usize] += Vec2::new(difference, 1.0);
                }
            }
        }
        sums
    }
}

/// About how different two texels look. The square root stands in for the sRGB curve.
fn difference(a: Texel, b: Texel) -> f32 {
    let displayed = |texel: Texel| (texel.color + texel.emission).map(f32::sqrt);
    displayed(a).distance(displayed(b))
        + 0.4 * a.normal.truncate().distance(b.normal.truncate())
        + 0.2 * a.surface.distance(b.surface)
}

/// About the cube root, from square roots alone, which every machine rounds alike.
fn cube_root(value: f32) -> f32 {
    let fourth_root = value.sqrt().sqrt();
    fourth_root * fourth_root.sqrt().sqrt()
}

/// Each ratio x / y over that of the totals, plus `min`. Where y is small, it tends to the mean.
fn relative_to_mean(sums: &[Vec2], min: f32) -> Vec<f32> {
    let total: Vec2 = sums.iter().sum();
    let mean = (total.x / total.y.max(1e-9)).max(1e-9);
    sums.iter().map(|sum| (sum.x / mean + 1.0) / (sum.y + 1.0) + min).collect()
}
