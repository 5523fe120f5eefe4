//! Detects which connected components are leaf cards.

use glam::{IVec3, Vec3A};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::mesh::weld::corner_values;
use crate::simplify::SourceMesh;

/// The fewest alpha-masked cards that count as foliage. Fewer are details, such as lenses, of which
/// every one matters.
const MIN_MASKED_CARDS: usize = 8;
/// The fewest opaque cards that count as foliage. Without an alpha mask it takes more to be sure.
const MIN_OPAQUE_CARDS: usize = 32;
/// The fewest distinct normals among opaque cards, which rules out window panes and roof tiles.
const MIN_DIRECTIONS: usize = 24;
const MAX_CARD_TRIANGLES: usize = 128;

/// A leaf card: a small open component, in normalised space.
#[derive(Clone, Copy, Default)]
pub struct Card {
    pub component: u32,
    pub part: u32,
    pub center: Vec3A,
    pub normal: Vec3A,
    pub area: f32,
    /// The distance from the centre to the farthest vertex.
    pub radius: f32,
}

/// The measurements that decide whether a connected component is a card.
#[derive(Default)]
struct ComponentStats {
    card: Card,
    triangles: usize,
    points: usize,
    /// The sum of the faces' area vectors, each flipped to agree with the sum so far.
    area_normal: Vec3A,
    spans_parts: bool,
}

/// Finds the cards of each part that is mostly made of them, or that has an alpha mask.
pub fn find_cards(source: &SourceMesh) -> Vec<Card> {
    let mut all_stats: Vec<_> = measure_components(source).into_values().collect();
    all_stats.sort_unstable_by_key(|stats| (stats.card.part, stats.card.component));
    let mut cards = Vec::new();
    for components in all_stats.chunk_by(|a, b| a.card.part == b.card.part) {
        let options = &source.part_options[components[0].card.part as usize];
        if let Some(are_cards) = options.cards {
            let is_whole = |stats: &&ComponentStats| {
                are_cards
                    && stats.card.area > 0.0
                    && !stats.spans_parts
                    && stats.triangles <= MAX_CARD_TRIANGLES
            };
            cards.extend(components.iter().filter(is_whole).map(|stats| stats.card));
            continue;
        }
        let is_card = |stats: &&ComponentStats| {
            let flatness = stats.area_normal.length() / stats.card.area;
            // By Euler's formula, a closed component has at most `triangles / 2 + 2` points.
            let is_sheet = stats.points > stats.triangles / 2 + 2 || flatness > 0.999;
            let is_leaf_like = match options.alpha_mask {
                Some(_) => true,
                // Loose one-sided triangles are more likely a surface with cracks.
                None => flatness > 0.9 && (options.double_sided || stats.triangles > 1),
            };
            is_sheet
                && is_leaf_like
                && stats.card.area > 0.0
                && stats.triangles <= MAX_CARD_TRIANGLES
                && !stats.spans_parts
        };
        let found: Vec<_> = components.iter().filter(is_card).map(|stats| stats.card).collect();
        let direction = |card: &Card| (card.normal * 4.0).round().as_ivec3();
        let directions: FxHashSet<IVec3> = found.iter().map(direction).collect();
        let is_foliage = match options.alpha_mask {
            Some(_) => found.len() >= MIN_MASKED_CARDS,
            None => {
                found.len() >= MIN_OPAQUE_CARDS.max(components.len() * 9 / 10)
                    && directions.len() >= MIN_DIRECTIONS
                    && !are_edge_to_edge(source, &found)
            }
        };
        if is_foliage && !options.lock {
            cards.extend(found);
        }
    }
    cards
}

/// Whether most corners nearly meet another card's, as the loose faces of one surface do.
fn are_edge_to_edge(source: &SourceMesh, cards: &[Card]) -> bool {
    let cell = cards.iter().map(|card| card.radius).sum::<f32>() / cards.len() as f32 / 20.0;
    let components: FxHashSet<_> = cards.iter().map(|card| card.component).collect();
    let points = (0..).zip(&source.points).filter(|&(vertex, &point)| vertex == point);
    let corners =
        points.filter(|&(point, _)| components.contains(&source.components[point as usize]));
    let cells: Vec<_> =
        corners.map(|(point, _)| (source.position(point) / cell).round().as_ivec3()).collect();
    cells.iter().collect::<FxHashSet<_>>().len() * 2 < cells.len()
}

fn measure_components(source: &SourceMesh) -> FxHashMap<u32, ComponentStats> {
    let mut all_stats = FxHashMap::<u32, ComponentStats>::default();
    let mut is_counted = vec![false; source.points.len()];
    for &triangle in &source.mesh.triangles {
        let component = source.components[triangle[0] as usize];
        let part = source.parts[triangle[0] as usize];
        let first = || ComponentStats {
            card: Card { component, part, ..Card::default() },
            ..ComponentStats::default()
        };
        let stats = all_stats.entry(component).or_insert_with(first);
        stats.triangles += 1;
        if stats.triangles > MAX_CARD_TRIANGLES {
            continue;
        }
        let [a, b, c] = triangle.map(|vertex| source.position(vertex));
        let area_normal = (b - a).cross(c - a) / 2.0;
        stats.area_normal += area_normal * area_normal.dot(stats.area_normal).signum();
        stats.card.area += area_normal.length();
        stats.card.center += (a + b + c) / 3.0 * area_normal.length();
        stats.spans_parts |= part != stats.card.part;
        for point in corner_values(&source.points, triangle) {
            stats.points += usize::from(!std::mem::replace(&mut is_counted[point as usize], true));
        }
    }
    for ComponentStats { card, area_normal, .. } in all_stats.values_mut() {
        card.center /= card.area;
        card.normal = area_normal.normalize_or_zero();
    }
    for point in (0..is_counted.len()).filter(|&point| is_counted[point]) {
        if let Some(ComponentStats { card, .. }) = all_stats.get_mut(&source.components[point]) {
            card.radius = card.radius.max(source.position(point as u32).distance(card.center));
        }
    }
    all_stats
}
