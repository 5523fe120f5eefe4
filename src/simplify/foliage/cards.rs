//! Telling leaf cards from solid surfaces.

use glam::{IVec3, Vec3A};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::mesh::weld::look_up;
use crate::simplify::Source;

/// Fewer cards than this are details, such as lenses, in which every one counts.
const MIN_CUTOUTS: usize = 8;
/// Without an alpha mask it takes more to be sure, and directions enough to rule out window
/// panes and roof tiles.
const MIN_OPAQUE: usize = 32;
const MIN_DIRECTIONS: usize = 24;
const MAX_TRIANGLES: usize = 128;

/// A small loose sheet, in the source's frame.
#[derive(Clone, Copy, Default)]
pub struct Card {
    pub piece: u32,
    pub part: u32,
    pub center: Vec3A,
    pub normal: Vec3A,
    pub area: f32,
    /// The farthest that it reaches from its centre.
    pub radius: f32,
}

#[derive(Default)]
struct Tally {
    card: Card,
    triangles: usize,
    points: usize,
    /// The sum of its faces' area vectors, each turned to agree with those before.
    facing: Vec3A,
    spans_parts: bool,
}

/// The cards of each part that is mostly made of them, or cuts them out of a texture.
pub fn find_cards(source: &Source) -> Vec<Card> {
    let mut tallies: Vec<_> = tally_pieces(source).into_values().collect();
    tallies.sort_unstable_by_key(|tally| (tally.card.part, tally.card.piece));
    let mut cards = Vec::new();
    for pieces in tallies.chunk_by(|a, b| a.card.part == b.card.part) {
        let control = &source.controls[pieces[0].card.part as usize];
        if let Some(are_cards) = control.cards {
            let is_whole = |tally: &&Tally| {
                are_cards
                    && tally.card.area > 0.0
                    && !tally.spans_parts
                    && tally.triangles <= MAX_TRIANGLES
            };
            cards.extend(pieces.iter().filter(is_whole).map(|tally| tally.card));
            continue;
        }
        let is_card = |tally: &&Tally| {
            let flatness = tally.facing.length() / tally.card.area;
            // By Euler's formula a closed piece has at most this many points.
            let is_sheet = tally.points > tally.triangles / 2 + 2 || flatness > 0.999;
            let is_leaf_like = match control.cutout {
                Some(_) => true,
                // Loose one-sided triangles are more likely a surface with cracks.
                None => flatness > 0.9 && (control.double_sided || tally.triangles > 1),
            };
            is_sheet
                && is_leaf_like
                && tally.card.area > 0.0
                && tally.triangles <= MAX_TRIANGLES
                && !tally.spans_parts
        };
        let found: Vec<_> = pieces.iter().filter(is_card).map(|tally| tally.card).collect();
        let direction = |card: &Card| (card.normal * 4.0).round().as_ivec3();
        let directions: FxHashSet<IVec3> = found.iter().map(direction).collect();
        let is_foliage = match control.cutout {
            Some(_) => found.len() >= MIN_CUTOUTS,
            None => {
                found.len() >= MIN_OPAQUE.max(pieces.len() * 9 / 10)
                    && directions.len() >= MIN_DIRECTIONS
                    && !are_edge_to_edge(source, &found)
            }
        };
        if is_foliage && !control.lock {
            cards.extend(found);
        }
    }
    cards
}

/// Whether most corners nearly meet another card's, as the loose faces of one surface do.
fn are_edge_to_edge(source: &Source, cards: &[Card]) -> bool {
    let cell = cards.iter().map(|card| card.radius).sum::<f32>() / cards.len() as f32 / 20.0;
    let pieces: FxHashSet<_> = cards.iter().map(|card| card.piece).collect();
    let points = (0..).zip(&source.points).filter(|&(vertex, &point)| vertex == point);
    let corners = points.filter(|&(point, _)| pieces.contains(&source.pieces[point as usize]));
    let cells: Vec<_> =
        corners.map(|(point, _)| (source.position(point) / cell).round().as_ivec3()).collect();
    cells.iter().collect::<FxHashSet<_>>().len() * 2 < cells.len()
}

fn tally_pieces(source: &Source) -> FxHashMap<u32, Tally> {
    let mut tallies = FxHashMap::<u32, Tally>::default();
    let mut is_counted = vec![false; source.points.len()];
    for &triangle in &source.mesh.triangles {
        let (piece, part) =
            (source.pieces[triangle[0] as usize], source.parts[triangle[0] as usize]);
        let first = || Tally { card: Card { piece, part, ..Card::default() }, ..Tally::default() };
        let tally = tallies.entry(piece).or_insert_with(first);
        tally.triangles += 1;
        if tally.triangles > MAX_TRIANGLES {
            continue;
        }
        let [a, b, c] = triangle.map(|vertex| source.position(vertex));
        let facing = (b - a).cross(c - a) / 2.0;
        tally.facing += facing * facing.dot(tally.facing).signum();
        tally.card.area += facing.length();
        tally.card.center += (a + b + c) / 3.0 * facing.length();
        tally.spans_parts |= part != tally.card.part;
        for point in look_up(&source.points, triangle) {
            tally.points += usize::from(!std::mem::replace(&mut is_counted[point as usize], true));
        }
    }
    for Tally { card, facing, .. } in tallies.values_mut() {
        card.center /= card.area;
        card.normal = facing.normalize_or_zero();
    }
    for point in (0..is_counted.len()).filter(|&point| is_counted[point]) {
        if let Some(Tally { card, .. }) = tallies.get_mut(&source.pieces[point]) {
            card.radius = card.radius.max(source.position(point as u32).distance(card.center));
        }
    }
    tallies
}
