//! Choosing the cards that stay: one from each cluster of neighbours, grown to their area.

use glam::Vec3A;

use super::coverage::VIEWS;
use super::picture::View;
use super::{Card, Stand};
use crate::mesh::Aabb;

/// Keeps `count` of the stands, spread as they all were.
pub fn thin(stands: &mut [Stand], count: usize, cards: &[Card], views: &[View]) -> Vec<Stand> {
    let mut chooser = Chooser { cards, views, owed: [0.0; VIEWS], kept: Vec::with_capacity(count) };
    if count > 0 {
        chooser.split(stands, count);
    }
    chooser.kept
}

struct Chooser<'a> {
    cards: &'a [Card],
    views: &'a [View],
    /// From each side, the area that the cards chosen so far show too little. Chosen at random,
    /// a few dozen cards cover a tenth more from one side than from another.
    owed: [f32; VIEWS],
    kept: Vec<Stand>,
}

impl Chooser<'_> {
    fn split(&mut self, stands: &mut [Stand], count: usize) {
        if count == 1 {
            return self.choose(stands);
        }
        let axis = Aabb::of(stands.iter().map(|stand| stand.center.into())).size().max_position();
        let middle = stands.len() * (count / 2) / count;
        stands.select_nth_unstable_by(middle, |a, b| a.center[axis].total_cmp(&b.center[axis]));
        let (low, high) = stands.split_at_mut(middle);
        self.split(low, count / 2);
        self.split(high, count - count / 2);
    }

    fn choose(&mut self, cluster: &[Stand]) {
        let card = |stand: &Stand| &self.cards[stand.card as usize];
        let area = |stand: &Stand| card(stand).area * stand.scale * stand.scale;
        let shown = |stand: &Stand, view: &View| card(stand).normal.dot(view.towards_eye).abs();
        let total: f32 = cluster.iter().map(area).sum();
        let center = cluster.iter().map(|stand| stand.center * area(stand)).sum::<Vec3A>() / total;
        for (owed, view) in self.owed.iter_mut().zip(self.views) {
            *owed += cluster.iter().map(|stand| area(stand) * shown(stand, view)).sum::<f32>();
        }
        let misfit = |stand: &Stand| {
            let left = self
                .owed
                .iter()
                .zip(self.views)
                .map(|(owed, view)| owed / total - shown(stand, view));
            // Of equals, take a large card near the middle: it changes least.
            let change =
                stand.center.distance_squared(center) / total + (1.0 - area(stand) / total);
            left.map(|left| left * left).sum::<f32>() + change * 0.3
        };
        let chosen = cluster
            .iter()
            .min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
            .expect("a cluster has cards");
        for (owed, view) in self.owed.iter_mut().zip(self.views) {
            *owed -= total * shown(chosen, view);
        }
        let scale = (total / card(chosen).area).sqrt();
        self.kept.push(Stand { center: chosen.center.midpoint(center), scale, ..*chosen });
    }
}
