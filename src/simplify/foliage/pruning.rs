//! Finds the cards that can go with little change to the picture, such as those deep in a crown.
//! The rest then stay exactly as they are, which thinning would move and grow.

use glam::Vec3;
use rayon::prelude::*;

use crate::raster::{
    OrthoView, Picture, RasterMesh, SourceViews, VisibilityBuffer, view_directions,
};
use crate::simplify::SourceMesh;

/// Each round removes this share of the cards. With more, cards that hide each other's loss go
/// together.
const SHARE_PER_ROUND: f32 = 0.2;
const ROUNDS: usize = 12;
const VIEWS_PER_ROUND: usize = 12;
/// Pruning ends when the object has lost this share of its coverage. From there on, the cards that
/// stay must grow.
const MAX_LOST_COVERAGE: f32 = 0.05;

/// The indices of the cards that may be pruned, in the order in which they should go.
pub fn pruning_order(source: &SourceMesh, views: &SourceViews, spacing: f32) -> Vec<u32> {
    let triangles = 0..source.mesh.triangles.len() as u32;
    let card_of: Vec<_> = triangles.map(|triangle| source.card_of(triangle)).collect();
    let directions = view_directions(ROUNDS * VIEWS_PER_ROUND, views.up);
    let mut is_pruned = vec![false; source.cards.len()];
    let mut costs = vec![0f32; source.cards.len()];
    let mut order = Vec::new();
    let mut confirmed = 0;
    for round in 0..ROUNDS {
        let of_round: Vec<_> = directions[round * 5 % ROUNDS..].iter().step_by(ROUNDS).collect();
        let measure = |&to_eye: &Vec3| {
            let view = views.view(&source.mesh.vertices, to_eye, spacing);
            RemovalCosts::of(views.raster_mesh(source.mesh), &view, &card_of, &is_pruned)
        };
        let views: Vec<_> = of_round.into_par_iter().map(measure).collect();
        let lost: usize = views.iter().map(|view| view.lost_samples).sum();
        let covered: usize = views.iter().map(|view| view.card_samples).sum();
        if lost as f32 > MAX_LOST_COVERAGE * covered as f32 {
            break;
        }
        confirmed = order.len();

        // Half of the earlier cost is kept, since a dozen views can all miss a card.
        for (card, cost) in costs.iter_mut().enumerate() {
            let importance = source.part_options[source.cards[card].part as usize].importance;
            *cost = *cost / 2.0
                + importance * views.iter().map(|view| view.of_cards[card]).sum::<f32>();
        }
        let mut left: Vec<_> = (0..costs.len()).filter(|&card| !is_pruned[card]).collect();
        left.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        for &card in &left[..(left.len() as f32 * SHARE_PER_ROUND) as usize] {
            is_pruned[card] = true;
            order.push(card as u32);
        }
    }
    order.truncate(confirmed);
    order
}

/// What one view says of the cards that are left.
struct RemovalCosts {
    /// For each card, how much more the picture would differ from the source's without it.
    of_cards: Vec<f32>,
    /// The samples that see a card in the source, and how many of those see none any more.
    card_samples: usize,
    lost_samples: usize,
}

impl RemovalCosts {
    fn of(
        mesh: RasterMesh,
        view: &OrthoView,
        card_of: &[Option<usize>],
        is_pruned: &[bool],
    ) -> Self {
        let is_left = |triangle: usize| card_of[triangle].is_none_or(|card| !is_pruned[card]);
        let all = VisibilityBuffer::draw(mesh, view);
        let first = VisibilityBuffer::draw_where(mesh, view, |_, triangle| is_left(triangle));
        let card_at = |buffer: &VisibilityBuffer, sample| card_of[buffer.triangle_at(sample)?];
        let second = VisibilityBuffer::draw_where(mesh, view, |sample, triangle| {
            is_left(triangle)
                && card_at(&first, sample).is_some_and(|top| card_of[triangle] != Some(top))
        });

        let [wanted, with, without] = [&all, &first, &second].map(Picture::of);
        let mut costs =
            Self { of_cards: vec![0.0; is_pruned.len()], card_samples: 0, lost_samples: 0 };
        for (sample, &wanted) in wanted.pixels.iter().enumerate() {
            let difference = |picture: &Picture| (picture.pixels[sample] - wanted).length();
            let was_card = card_at(&all, sample).is_some();
            costs.card_samples += usize::from(was_card);
            match card_at(&first, sample) {
                Some(card) => costs.of_cards[card] += difference(&without) - difference(&with),
                None => costs.lost_samples += usize::from(was_card),
            }
        }
        costs
    }
}
