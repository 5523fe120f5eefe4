//! Comparing the picture of thinned cards with that of the source, and closing the gap.

use glam::{Vec2, Vec3A};
use rayon::prelude::*;

use super::picture::{Leaf, Picture, View};
use super::{Card, Stand};
use crate::mesh::Sphere;

pub const VIEWS: usize = 24;

/// What the source's cards cover, from every side.
pub struct Coverage {
    pub views: Vec<View>,
    pictures: Vec<Picture>,
    size: usize,
}

impl Coverage {
    pub fn new(leaves: &[Leaf]) -> Self {
        let sphere = Sphere::of(leaves.iter().flat_map(|leaf| leaf.corners).map(Into::into));
        let size = (leaves.len().isqrt().next_power_of_two()).clamp(128, 512);
        // The margin is for cards that grow past the outline, which must count against them.
        let view = |index| View::new(index, VIEWS, sphere.center.into(), sphere.radius * 1.1, size);
        let mut coverage =
            Self { views: (0..VIEWS).map(view).collect(), pictures: Vec::new(), size };
        coverage.pictures = coverage.draw(leaves);
        coverage
    }

    pub fn draw(&self, leaves: &[Leaf]) -> Vec<Picture> {
        self.views.par_iter().map(|view| view.draw(leaves)).collect()
    }

    /// The coverage error. An outline that moves by ε changes the share covered in a window of
    /// width s by about ε/s, so this is s times the mean change, at the worst s. The mean is
    /// of fourth powers: in an RMS, the unchanged inside of a crown hides its changed outline.
    pub fn error(&self, pictures: &[Picture]) -> f32 {
        let at_width = |width: usize| {
            let pairs = self.pictures.iter().zip(pictures);
            let sums: Vec2 = pairs.map(|(source, level)| source.compare(level, width)).sum();
            (sums.x / sums.y.max(1.0)).powf(0.25) * width as f32 * self.views[0].pixel
        };
        (1..=self.size.ilog2() - 3).map(|power| at_width(1 << power)).fold(0.0, f32::max)
    }

    /// Grows cards where the pictures lack coverage, and moves them to where they lack most.
    pub fn adjust(&self, pictures: &[Picture], cards: &[Card], stands: &mut [Option<Stand>]) {
        let stands: Vec<_> = stands.iter_mut().flatten().collect();
        let advise = |stand: &&mut Stand| self.advice(pictures, &cards[stand.card as usize], stand);
        let advice: Vec<_> = stands.par_iter().with_min_len(128).map(advise).collect();
        // Around a card there is always more than between cards, which is no reason to shrink.
        let usual =
            advice.iter().map(|advice| advice.lack_nearby).sum::<f32>() / advice.len() as f32;
        for (stand, advice) in stands.into_iter().zip(advice) {
            let area = advice.lack_overall + (advice.lack_nearby - usual) / 2.0;
            stand.scale *= 1.0 + (area / 2.0).clamp(-0.25, 0.25);
            stand.center += advice.shift;
        }
    }

    /// Each view counts by how squarely it sees the card.
    fn advice(&self, pictures: &[Picture], card: &Card, stand: &Stand) -> Advice {
        let (mut lacks, mut shift, mut weights) = (Vec2::ZERO, Vec3A::ZERO, 0.0);
        let radius = card.radius * stand.scale;
        for ((view, source), level) in self.views.iter().zip(&self.pictures).zip(pictures) {
            let weight = card.normal.dot(view.towards_eye).powi(2) + 0.02;
            let center = view.project(stand.center).round().as_ivec2();
            let reach = ((radius / view.pixel) as i32).clamp(4, self.size as i32);
            let (low, high) = (center - reach, center + reach);
            let (wanted, found) = (source.within(low, high), level.within(low, high));
            let covered = wanted.midpoint(found) + 4.0;
            let overall =
                (source.total() - level.total()) / (source.total().midpoint(level.total()) + 4.0);
            lacks += Vec2::new((wanted - found) / covered, overall) * weight;
            for (axis, half) in
                [(view.right, low.with_x(center.x)), (view.up, low.with_y(center.y))]
            {
                let in_half = source.within(half, high) - level.within(half, high);
                shift += axis * (weight * (2.0 * in_half - (wanted - found)) / covered);
            }
            weights += weight;
        }
        let [lack_nearby, lack_overall] = (lacks / weights).to_array();
        Advice { lack_nearby, lack_overall, shift: shift / weights * radius * 1.5 }
    }
}

/// What the pictures say about one card. A lack is a share of the coverage.
struct Advice {
    lack_nearby: f32,
    lack_overall: f32,
    shift: Vec3A,
}
