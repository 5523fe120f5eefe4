//! Simplification of leaf cards, which are thinned out and grown instead of collapsed, after Cook
//! et al. 2007, "Stochastic Simplification of Aggregate Detail".

mod cards;
mod coverage;
mod pruning;
mod raster;
mod thinning;

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3, Vec3A};

pub(super) use cards::{Card, find_cards};
pub use raster::AlphaMask;

use super::SourceMesh;
use super::extract::extract;
use super::history::CollapseHistory;
use super::reducer::Reducer;
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::raster::get_or_build;
use crate::settings::Quality;
use coverage::Coverage;
use raster::CardTriangle;

/// A card of at most this many triangles is not collapsed, since it would lose corners of its
/// texture.
const MIN_CARD_TRIANGLES: usize = 4;

/// The current centre and scale of a card that has survived thinning.
#[derive(Clone, Copy)]
pub(super) struct CardPlacement {
    card: u32,
    center: Vec3A,
    scale: f32,
}

/// Simplifies the leaf cards of a source mesh.
#[derive(Clone)]
pub(super) struct FoliageReducer<'a> {
    source: &'a SourceMesh<'a>,
    /// The remaining cards' triangles, at their original positions and sizes.
    pub reducer: Reducer<'a>,
    /// For each card, its placement, or `None` once it has been thinned out.
    pub placements: Vec<Option<CardPlacement>>,
    /// The source's coverage, which is drawn on first use.
    coverage: Arc<OnceLock<Coverage>>,
    /// The cards that go before any are thinned, in order. Empty unless pictures judge the levels.
    pruning_order: Arc<[u32]>,
    /// The current coverage error, in normalised space.
    pub error: f32,
}

impl<'a> FoliageReducer<'a> {
    pub fn new(source: &'a SourceMesh<'a>) -> Self {
        let placements = original_placements(source);
        let pruning_order = (source.views_for(source.cards.len() / 2))
            .map(|(views, spacing)| pruning::pruning_order(source, views, spacing))
            .unwrap_or_default();
        let reducer = Reducer::new(source, |source_triangle| source.is_card(source_triangle));
        let mut foliage = Self {
            source,
            reducer,
            placements,
            coverage: Arc::default(),
            pruning_order: pruning_order.into(),
            error: 0.0,
        };
        let sizes = foliage.sizes();
        foliage.reducer.lock(|point| {
            source.card_at(point).is_some_and(|card| sizes[card] <= MIN_CARD_TRIANGLES)
        });
        foliage
    }

    pub fn reduce(
        &mut self,
        target: usize,
        history: &mut CollapseHistory,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        // Collapsing and thinning each reduce by the same ratio, while there is anything to
        // collapse.
        let plain = self.sizes().iter().map(|&size| size.min(MIN_CARD_TRIANGLES)).sum();
        let halfway = (target * self.reducer.triangle_count()).isqrt();
        self.reducer.collapse(halfway.max(plain), history, &progress.stage(0.1))?;
        self.prune(target);
        self.thin(target, history);
        // Refinement against pictures matches the coverage, and the colours with it.
        if self.source.views_for(target).is_some() {
            return progress.advance(0.9);
        }
        self.match_coverage(&progress.stage(0.9))
    }

    /// Removes the cards that matter least, while there are more than `target` triangles.
    fn prune(&mut self, target: usize) {
        let sizes = self.sizes();
        let mut count = self.reducer.triangle_count();
        for &card in self.pruning_order.iter() {
            if count > target && self.placements[card as usize].take().is_some() {
                count -= sizes[card as usize];
            }
        }
    }

    /// Applies the placement of a source vertex's card to a position in the mesh's space.
    pub fn place(&self, vertex: u32, position: Vec3) -> Vec3 {
        let Some(placement) = self.source.card_at(vertex).and_then(|card| self.placements[card])
        else {
            return position;
        };
        let normalization = self.source.normalization;
        let original_center = self.source.cards[placement.card as usize].center;
        let offset = placement.center - original_center
            + (normalization.apply(position) - original_center) * (placement.scale - 1.0);
        position + Vec3::from(offset) / normalization.scale
    }

    /// The current triangle count of each card.
    fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.placements.len()];
        let cards = self
            .reducer
            .source_triangles()
            .iter()
            .filter_map(|&source_triangle| self.source.card_of(source_triangle));
        for card in cards {
            sizes[card] += 1;
        }
        sizes
    }

    /// Removes cards down to `target` triangles. Each part gets its share but keeps at least one
    /// card, so that flowers outlast the many leaves around them.
    fn thin(&mut self, target: usize, history: &mut CollapseHistory) {
        let source = self.source;
        let sizes = self.sizes();
        let size = |placements: &[CardPlacement]| {
            placements.iter().map(|placement| sizes[placement.card as usize]).sum::<usize>()
        };
        let part = |placement: &CardPlacement| source.cards[placement.card as usize].part as usize;
        let weight_of = |placements: &[CardPlacement]| {
            size(placements) as f32 * source.part_options[part(&placements[0])].importance
        };
        let mut placements: Vec<_> = self.placements.iter_mut().filter_map(Option::take).collect();
        placements.retain(|placement| sizes[placement.card as usize] > 0);
        let mut parts: Vec<_> = placements.chunk_by_mut(|a, b| part(a) == part(b)).collect();
        parts.sort_by_key(|placements| size(placements));

        let mut budget = target;
        let mut total_weight = parts.iter().map(|placements| weight_of(placements)).sum::<f32>();
        for placements in parts {
            let share = ((budget as f32 * weight_of(placements) / total_weight).round() as usize)
                .min(budget);
            total_weight -= weight_of(placements);
            let mut count =
                (placements.len() * share / size(placements)).clamp(1, placements.len());
            let kept = loop {
                let kept = if count < placements.len() {
                    thinning::thin(placements, count, &source.cards)
                } else {
                    placements.to_vec()
                };
                // Cards differ in their triangles, so the count is only a guess.
                if size(&kept) <= share || count == 1 {
                    break kept;
                }
                count = (count * share / size(&kept)).max(1);
            };
            budget = budget.saturating_sub(size(&kept));
            for placement in kept {
                self.placements[placement.card as usize] = Some(placement);
            }
        }
        let is_missing = |source_triangle| {
            source.card_of(source_triangle).is_some_and(|card| self.placements[card].is_none())
        };
        history.drop_triangles(is_missing);
        self.reducer.drop_triangles(is_missing);
    }

    /// Adjusts the cards until their coverage matches the source's. Equal area is only a first
    /// guess, since cards overlap and grow past the outline.
    fn match_coverage(&mut self, progress: &Progress) -> Result<(), Cancelled> {
        let source = self.source;
        let cards = extract(source, &[&self.reducer.surface], |_| false, |_, position| position);
        let coverage = get_or_build(&self.coverage, || {
            let placements = original_placements(source);
            Coverage::new(&card_triangles(source, source.mesh, 0.., &placements))
        });
        let draw = |placements: &[_]| {
            coverage.draw(&card_triangles(
                source,
                &cards.mesh,
                cards.source_triangles.iter().copied(),
                placements,
            ))
        };
        let rounds = if source.settings.quality == Quality::Best { 6 } else { 3 };
        let mut maps = draw(&self.placements);
        for _ in 0..rounds {
            coverage.adjust(&maps, &source.cards, &mut self.placements);
            maps = draw(&self.placements);
            progress.advance(1.0 / rounds as f32)?;
        }
        self.error = coverage.error(&maps);
        Ok(())
    }
}

fn original_placements(source: &SourceMesh) -> Vec<Option<CardPlacement>> {
    let placement =
        |(card, own): (u32, &Card)| Some(CardPlacement { card, center: own.center, scale: 1.0 });
    (0..).zip(&source.cards).map(placement).collect()
}

/// The triangles of a mesh that are on surviving cards, moved and scaled by their placements.
fn card_triangles<'a>(
    source: &'a SourceMesh,
    mesh: &Mesh,
    source_triangles: impl Iterator<Item = u32>,
    placements: &[Option<CardPlacement>],
) -> Vec<CardTriangle<'a>> {
    let card_triangle = |(&triangle, source_triangle): (&[u32; 3], u32)| {
        let placement = placements[source.card_of(source_triangle)?]?;
        let card = &source.cards[placement.card as usize];
        let options = &source.part_options[card.part as usize];
        let place = |position| {
            placement.center
                + (source.normalization.apply(position) - card.center) * placement.scale
        };
        let alpha_mask = options.alpha_mask.as_ref().filter(|_| !source.settings.positions_only);
        let mapped = alpha_mask.and_then(|alpha_mask| {
            Some((alpha_mask, mesh.vertices.uv_sets.get(alpha_mask.uv_set)?))
        });
        let uvs = mapped.map_or([Vec2::ZERO; 3], |(alpha_mask, uvs)| {
            let transform = alpha_mask.transform();
            triangle.map(|vertex| {
                transform.transform_point2(uvs.get(vertex as usize).copied().unwrap_or_default())
            })
        });
        let corners = mesh.corners(triangle).map(place);
        let alpha_mask = mapped.map(|(alpha_mask, _)| alpha_mask);
        Some(CardTriangle { corners, uvs, alpha_mask, double_sided: options.double_sided })
    };
    mesh.triangles.iter().zip(source_triangles).filter_map(card_triangle).collect()
}
