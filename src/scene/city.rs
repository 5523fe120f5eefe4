//! Laying models out as the blocks of a city. Lengths are in metres.

use std::f32::consts::FRAC_PI_2;

use glam::{IVec2, Vec2};

use super::prototype::{Prototype, Role, Spot};

/// A block has three lots a side, with the middle one a yard.
pub const LOT: f32 = 20.0;
pub const BLOCK: f32 = 3.0 * LOT + 6.0;
const PITCH: f32 = BLOCK + 12.0;
/// Each of the user's models takes one lot in so many.
const LOTS_PER_GUEST: usize = 12;

/// Block after block in square rings about a crossing, so that a larger city holds a smaller one.
pub(super) fn spots(prototypes: &[Prototype], seed: u64) -> impl Iterator<Item = Spot> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut decks = [Role::Guest, Role::Lot, Role::Pavement, Role::Yard, Role::Kerb, Role::Road]
        .map(|role| {
            (0..prototypes.len()).filter(|&at| prototypes[at].role == role).collect::<Vec<_>>()
        })
        .map(|cards| (0, cards));
    let mut lots = 0;
    let blocks = (0..).flat_map(|ring: i32| {
        let square =
            (-ring - 1..=ring).flat_map(move |z| (-ring - 1..=ring).map(move |x| IVec2::new(x, z)));
        square.filter(move |block| block.max(-1 - *block).max_element() == ring)
    });
    let places = blocks.flat_map(|block| {
        let middle = (block.as_vec2() + 0.5) * PITCH;
        plan().map(move |(role, offset, quarters)| (role, middle + offset, quarters))
    });
    places.filter_map(move |(role, mut position, quarters)| {
        lots += usize::from(role == Role::Lot);
        let is_guest =
            role == Role::Lot && lots % LOTS_PER_GUEST < decks[0].1.len().min(LOTS_PER_GUEST / 2);
        // Dealt like cards, so that every building is used before any is used again.
        let (dealt, cards) = &mut decks[if is_guest { Role::Guest } else { role } as usize];
        if *dealt % cards.len().max(1) == 0 {
            random.shuffle(cards);
        }
        let prototype = *cards.get(*dealt % cards.len().max(1))?;
        *dealt += 1;
        let turn = Vec2::from_angle(quarters as f32 * FRAC_PI_2);
        if role == Role::Road {
            position += Vec2::new(turn.x, -turn.y) * (random.f32() - 0.5) * 0.8 * BLOCK;
        }
        let size = prototypes[prototype].bounds.size();
        let scale = if is_guest { (0.95 * LOT / size.x.max(size.z)).min(1.0) } else { 1.0 };
        Some(Spot { prototype, position, turn: turn * scale })
    })
}

/// A block's places, each with its quarter turns from facing +Z.
fn plan() -> impl Iterator<Item = (Role, Vec2, u32)> {
    let sides = (0..4).flat_map(|quarters: u32| {
        let outward = Vec2::from_angle(-(quarters as f32) * FRAC_PI_2).rotate(Vec2::Y).round();
        let along = outward.perp();
        let car = quarters.is_multiple_of(2).then_some((Role::Road, outward * (BLOCK / 2.0 + 1.5)));
        let fixed = [
            (Role::Lot, outward * LOT),
            (Role::Lot, (outward + along) * LOT),
            (Role::Kerb, outward * (BLOCK / 2.0 - 0.8) + along * LOT / 2.0),
        ];
        fixed.into_iter().chain(car).map(move |(role, offset)| (role, offset, quarters))
    });
    [(Role::Pavement, Vec2::ZERO, 0), (Role::Yard, Vec2::ZERO, 0)].into_iter().chain(sides)
}
