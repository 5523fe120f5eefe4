//! Thinning of leaf cards: one card stays for each cluster of neighbours, grown to the cluster's
//! area.

use glam::{Vec3, Vec3A};

use super::coverage::VIEWS;
use super::{Card, CardPlacement};
use crate::mesh::Aabb;
use crate::raster::view_directions;

/// Keeps `count` of the cards, with the same spatial distribution as all of them.
pub fn thin(placements: &mut [CardPlacement], count: usize, cards: &[Card]) -> Vec<CardPlacement> {
    let views = &view_directions(VIEWS, None);
    let mut selector =
        CardSelector { cards, views, missing_area: [0.0; VIEWS], kept: Vec::with_capacity(count) };
    if count > 0 {
        selector.split(placements, count);
    }
    selector.kept
}

struct CardSelector<'a> {
    cards: &'a [Card],
    views: &'a [Vec3],
    /// For each view, the projected area that the cards chosen so far are short of. Chosen at
    /// random, a few dozen cards cover a tenth more from one side than from another.
    missing_area: [f32; VIEWS],
    kept: Vec<CardPlacement>,
}

impl CardSelector<'_> {
    /// Divides the cards into `count` clusters by median splits, and keeps a card of each.
    fn split(&mut self, placements: &mut [CardPlacement], count: usize) {
        if count == 1 {
            return self.choose(placements);
        }
        let axis = Aabb::of(placements.iter().map(|placement| placement.center.into()))
            .size()
            .max_position();
        let middle = placements.len() * (count / 2) / count;
        placements.select_nth_unstable_by(middle, |a, b| a.center[axis].total_cmp(&b.center[axis]));
        let (low, high) = placements.split_at_mut(middle);
        self.split(low, count / 2);
        self.split(high, count - count / 2);
    }

    /// Keeps the card whose orientation best makes up each view's missing area.
    fn choose(&mut self, cluster: &[CardPlacement]) {
        let card = |placement: &CardPlacement| &self.cards[placement.card as usize];
        let area =
            |placement: &CardPlacement| card(placement).area * placement.scale * placement.scale;
        let projected_share = |placement: &CardPlacement, to_eye: &Vec3| {
            card(placement).normal.dot((*to_eye).into()).abs()
        };
        let total: f32 = cluster.iter().map(area).sum();
        let center =
            cluster.iter().map(|placement| placement.center * area(placement)).sum::<Vec3A>()
                / total;
        for (missing_area, view) in self.missing_area.iter_mut().zip(self.views) {
            *missing_area += cluster
                .iter()
                .map(|placement| area(placement) * projected_share(placement, view))
                .sum::<f32>();
        }
        let cost = |placement: &CardPlacement| {
            let left = self.missing_area.iter().zip(self.views).map(|(missing_area, view)| {
                missing_area / total - projected_share(placement, view)
            });
            // Ties go to a large card near the cluster's centre, which has to change least.
            let change =
                placement.center.distance_squared(center) / total + (1.0 - area(placement) / total);
            left.map(|left| left * left).sum::<f32>() + change * 0.3
        };
        let chosen =
            cluster.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("a cluster has cards");
        for (missing_area, view) in self.missing_area.iter_mut().zip(self.views) {
            *missing_area -= total * projected_share(chosen, view);
        }
        let scale = (total / card(chosen).area).sqrt();
        self.kept.push(CardPlacement { center: chosen.center.midpoint(center), scale, ..*chosen });
    }
}
