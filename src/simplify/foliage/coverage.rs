//! The coverage error of thinned leaf cards, and the adjustments that reduce it.

use glam::{Vec2, Vec3A};
use rayon::prelude::*;

use super::raster::{CardTriangle, CoverageMap, OrthoView};
use super::{Card, CardPlacement};
use crate::mesh::Sphere;

pub const VIEWS: usize = 24;

/// The pixels that the source's cards cover, from views all around them.
pub struct Coverage {
    pub views: Vec<OrthoView>,
    maps: Vec<CoverageMap>,
    size: usize,
}

impl Coverage {
    pub fn new(card_triangles: &[CardTriangle]) -> Self {
        let sphere = Sphere::of(
            card_triangles.iter().flat_map(|card_triangle| card_triangle.corners).map(Into::into),
        );
        let size = (card_triangles.len().isqrt().next_power_of_two()).clamp(128, 512);
        // The margin is for cards that grow past the outline, which must count against them.
        let view =
            |index| OrthoView::new(index, VIEWS, sphere.center.into(), sphere.radius * 1.1, size);
        let mut coverage = Self { views: (0..VIEWS).map(view).collect(), maps: Vec::new(), size };
        coverage.maps = coverage.draw(card_triangles);
        coverage
    }

    pub fn draw(&self, card_triangles: &[CardTriangle]) -> Vec<CoverageMap> {
        self.views.par_iter().map(|view| view.draw(card_triangles)).collect()
    }

    /// The coverage error. An outline that moves by ε changes the share covered in a window of
    /// width s by about ε/s, so this is s times the mean change, at the worst s. The mean is
    /// of fourth powers: in an RMS, the unchanged inside of a crown hides its changed outline.
    pub fn error(&self, maps: &[CoverageMap]) -> f32 {
        let at_width = |width: usize| {
            let pairs = self.maps.iter().zip(maps);
            let sums: Vec2 = pairs.map(|(source, level)| source.compare(level, width)).sum();
            (sums.x / sums.y.max(1.0)).powf(0.25) * width as f32 * self.views[0].pixel
        };
        (1..=self.size.ilog2() - 3).map(|power| at_width(1 << power)).fold(0.0, f32::max)
    }

    /// Grows cards where `maps` has less coverage than the source, and moves them towards the
    /// deficit.
    pub fn adjust(
        &self,
        maps: &[CoverageMap],
        cards: &[Card],
        placements: &mut [Option<CardPlacement>],
    ) {
        let placements: Vec<_> = placements.iter_mut().flatten().collect();
        let adjust_card = |placement: &&mut CardPlacement| {
            self.adjustment(maps, &cards[placement.card as usize], placement)
        };
        let adjustments: Vec<_> =
            placements.par_iter().with_min_len(128).map(adjust_card).collect();
        // Coverage near a card always exceeds coverage between cards. That mean surplus is no
        // reason to shrink, so it is subtracted.
        let mean_deficit =
            adjustments.iter().map(|adjustment| adjustment.local_deficit).sum::<f32>()
                / adjustments.len() as f32;
        for (placement, adjustment) in placements.into_iter().zip(adjustments) {
            let area = adjustment.overall_deficit + (adjustment.local_deficit - mean_deficit) / 2.0;
            placement.scale *= 1.0 + (area / 2.0).clamp(-0.25, 0.25);
            placement.center += adjustment.shift;
        }
    }

    /// Compares coverage around one card. Each view is weighted by how squarely it sees the card.
    fn adjustment(
        &self,
        maps: &[CoverageMap],
        card: &Card,
        placement: &CardPlacement,
    ) -> CardAdjustment {
        let mut deficits = Vec2::ZERO;
        let mut shift = Vec3A::ZERO;
        let mut weights = 0.0;
        let radius = card.radius * placement.scale;
        for ((view, source), level) in self.views.iter().zip(&self.maps).zip(maps) {
            let weight = card.normal.dot(view.towards_eye).powi(2) + 0.02;
            let center = view.project(placement.center).round().as_ivec2();
            let reach = ((radius / view.pixel) as i32).clamp(4, self.size as i32);
            let (low, high) = (center - reach, center + reach);
            let wanted = source.count_in(low, high);
            let found = level.count_in(low, high);
            let covered = wanted.midpoint(found) + 4.0;
            let overall =
                (source.total() - level.total()) / (source.total().midpoint(level.total()) + 4.0);
            deficits += Vec2::new((wanted - found) / covered, overall) * weight;
            for (axis, half) in
                [(view.right, low.with_x(center.x)), (view.up, low.with_y(center.y))]
            {
                let in_half = source.count_in(half, high) - level.count_in(half, high);
                shift += axis * (weight * (2.0 * in_half - (wanted - found)) / covered);
            }
            weights += weight;
        }
        let [local_deficit, overall_deficit] = (deficits / weights).to_array();
        CardAdjustment { local_deficit, overall_deficit, shift: shift / weights * radius * 1.5 }
    }
}

/// How one card should change. A deficit is the missing coverage as a fraction of the coverage.
struct CardAdjustment {
    local_deficit: f32,
    overall_deficit: f32,
    shift: Vec3A,
}
