//! Leaf cards, which are thinned out and grown instead of collapsed.

mod cards;
mod coverage;
mod picture;
mod thinning;

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3A};

pub(super) use cards::{Card, find_cards};
pub use picture::Cutout;

use super::Source;
use super::extract::extract;
use super::lineage::Lineage;
use super::rounds::Reducer;
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::settings::Quality;
use coverage::Coverage;
use picture::Leaf;

/// A card of this many triangles is not collapsed. With fewer it loses corners of its texture.
const PLAIN_CARD: usize = 4;

/// Where a card that is still there now stands, and how much it has grown.
#[derive(Clone, Copy)]
struct Stand {
    card: u32,
    center: Vec3A,
    scale: f32,
}

#[derive(Clone)]
pub(super) struct Foliage<'a> {
    source: &'a Source<'a>,
    /// The cards that are left, each in its first place and size.
    pub reducer: Reducer<'a>,
    /// By card.
    stands: Vec<Option<Stand>>,
    coverage: Arc<Coverage>,
    /// The coverage error as it stands, in the frame.
    pub error: f32,
}

impl<'a> Foliage<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let stand =
            |(card, own): (u32, &Card)| Some(Stand { card, center: own.center, scale: 1.0 });
        let stands: Vec<_> = (0..).zip(&source.cards).map(stand).collect();
        let coverage = Arc::new(Coverage::new(&leaves(source, source.mesh, 0.., &stands)));
        let reducer = Reducer::new(source, |origin| source.is_card(origin), false);
        let mut foliage = Self { source, reducer, stands, coverage, error: 0.0 };
        let sizes = foliage.sizes();
        foliage
            .reducer
            .lock(|point| source.card_at(point).is_some_and(|card| sizes[card] <= PLAIN_CARD));
        foliage
    }

    pub fn reduce(
        &mut self,
        target: usize,
        lineage: &mut Lineage,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        // Collapsing and thinning take equal steps, while there is anything to collapse.
        let plain = self.sizes().iter().map(|&size| size.min(PLAIN_CARD)).sum();
        let halfway = (target * self.reducer.triangle_count()).isqrt();
        self.reducer.reduce(halfway.max(plain), lineage, &progress.stage(0.1))?;
        self.thin(target, lineage);
        self.match_coverage(&progress.stage(0.9))
    }

    /// Where a position on the card of a source vertex now is, in the mesh's own space.
    pub fn place(&self, vertex: u32, position: Vec3) -> Vec3 {
        let Some(stand) = self.source.card_at(vertex).and_then(|card| self.stands[card]) else {
            return position;
        };
        let (frame, home) = (self.source.frame, self.source.cards[stand.card as usize].center);
        let offset = stand.center - home + (frame.enter(position) - home) * (stand.scale - 1.0);
        position + Vec3::from(offset) / frame.scale
    }

    /// The triangles that each card has now.
    fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.stands.len()];
        let cards = self.reducer.origins().iter().filter_map(|&origin| self.source.card_of(origin));
        cards.for_each(|card| sizes[card] += 1);
        sizes
    }

    /// Gives each part its share of the triangles, but a card at least, so that flowers outlast
    /// the many leaves around them.
    fn thin(&mut self, target: usize, lineage: &mut Lineage) {
        let (source, sizes) = (self.source, self.sizes());
        let size =
            |stands: &[Stand]| stands.iter().map(|stand| sizes[stand.card as usize]).sum::<usize>();
        let part = |stand: &Stand| source.cards[stand.card as usize].part as usize;
        let claim =
            |stands: &[Stand]| size(stands) as f32 * source.controls[part(&stands[0])].importance;
        let mut stands: Vec<_> = self.stands.iter_mut().filter_map(Option::take).collect();
        stands.retain(|stand| sizes[stand.card as usize] > 0);
        let mut parts: Vec<_> = stands.chunk_by_mut(|a, b| part(a) == part(b)).collect();
        parts.sort_by_key(|stands| size(stands));

        let (mut budget, mut claims) =
            (target, parts.iter().map(|stands| claim(stands)).sum::<f32>());
        for stands in parts {
            let share = ((budget as f32 * claim(stands) / claims).round() as usize).min(budget);
            claims -= claim(stands);
            let mut count = (stands.len() * share / size(stands)).clamp(1, stands.len());
            let kept = loop {
                let kept = match count < stands.len() {
                    true => thinning::thin(stands, count, &source.cards, &self.coverage.views),
                    false => stands.to_vec(),
                };
                // Cards differ in their triangles, so the count is only a guess.
                if size(&kept) <= share || count == 1 {
                    break kept;
                }
                count = (count * share / size(&kept)).max(1);
            };
            budget = budget.saturating_sub(size(&kept));
            kept.into_iter().for_each(|stand| self.stands[stand.card as usize] = Some(stand));
        }
        let is_gone =
            |origin| source.card_of(origin).is_some_and(|card| self.stands[card].is_none());
        lineage.drop_triangles(is_gone);
        self.reducer.drop_triangles(is_gone);
    }

    /// Equal area is only a first guess, since cards overlap and grow past the outline.
    fn match_coverage(&mut self, progress: &Progress) -> Result<(), Cancelled> {
        let source = self.source;
        let cards = extract(source, &[self.reducer.surface()], |_| false, |_, position| position);
        let draw = |stands: &[_]| {
            self.coverage.draw(&leaves(source, &cards.mesh, cards.origins.iter().copied(), stands))
        };
        let rounds = if source.settings.quality == Quality::Best { 6 } else { 3 };
        let mut pictures = draw(&self.stands);
        for _ in 0..rounds {
            self.coverage.adjust(&pictures, &source.cards, &mut self.stands);
            pictures = draw(&self.stands);
            progress.advance(1.0 / rounds as f32)?;
        }
        self.error = self.coverage.error(&pictures);
        Ok(())
    }
}

/// The triangles of a mesh that are on standing cards, as they stand.
fn leaves<'a>(
    source: &'a Source,
    mesh: &Mesh,
    origins: impl Iterator<Item = u32>,
    stands: &[Option<Stand>],
) -> Vec<Leaf<'a>> {
    let leaf = |(&triangle, origin): (&[u32; 3], u32)| {
        let stand = stands[source.card_of(origin)?]?;
        let card = &source.cards[stand.card as usize];
        let control = &source.controls[card.part as usize];
        let place =
            |position| stand.center + (source.frame.enter(position) - card.center) * stand.scale;
        let cutout = control.cutout.as_ref().filter(|_| !source.settings.positions_only);
        let mapped =
            cutout.and_then(|cutout| Some((cutout, mesh.vertices.uv_sets.get(cutout.uv_set)?)));
        let uvs = mapped.map_or([Vec2::ZERO; 3], |(cutout, uvs)| {
            let transform = cutout.transform();
            triangle.map(|vertex| {
                transform.transform_point2(uvs.get(vertex as usize).copied().unwrap_or_default())
            })
        });
        let (corners, cutout) =
            (mesh.corners(triangle).map(place), mapped.map(|(cutout, _)| cutout));
        Some(Leaf { corners, uvs, cutout, double_sided: control.double_sided })
    };
    mesh.triangles.iter().zip(origins).filter_map(leaf).collect()
}
