//! Laying models out as the blocks of a city. Lengths are in metres.

use std::f32::consts::FRAC_PI_2;

use glam::{IVec2, Vec2};

use super::prototype::{CopyPlacement, Prototype, Role};

/// The side of a lot. A block has three lots a side, with the middle one a yard.
pub const LOT: f32 = 20.0;
pub const BLOCK: f32 = 3.0 * LOT + 6.0;
const PITCH: f32 = BLOCK + 12.0;
/// Each of the user's models takes one lot in so many.
const LOTS_PER_USER_MODEL: usize = 12;

/// Fills block after block, in square rings about a crossing, so that a larger city contains a
/// smaller one.
pub(super) fn placements(
    prototypes: &[Prototype],
    seed: u64,
) -> impl Iterator<Item = CopyPlacement> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pools = [Role::Guest, Role::Lot, Role::Pavement, Role::Yard, Role::Kerb, Role::Road]
        .map(|role| {
            (0..prototypes.len()).filter(|&at| prototypes[at].role == role).collect::<Vec<_>>()
        })
        .map(|shuffled| (0, shuffled));
    let mut lots = 0;
    let blocks = (0..).flat_map(|ring: i32| {
        let square =
            (-ring - 1..=ring).flat_map(move |z| (-ring - 1..=ring).map(move |x| IVec2::new(x, z)));
        square.filter(move |block| block.max(-1 - *block).max_element() == ring)
    });
    let places = blocks.flat_map(|block| {
        let middle = (block.as_vec2() + 0.5) * PITCH;
        block_layout().map(move |(role, offset, quarters)| (role, middle + offset, quarters))
    });
    places.filter_map(move |(role, mut position, quarters)| {
        lots += usize::from(role == Role::Lot);
        let is_user_model = role == Role::Lot
            && lots % LOTS_PER_USER_MODEL < pools[0].1.len().min(LOTS_PER_USER_MODEL / 2);
        // Each role cycles through its shuffled prototypes, so that every building is used before
        // any is repeated.
        let (used, shuffled) = &mut pools[if is_user_model { Role::Guest } else { role } as usize];
        if *used % shuffled.len().max(1) == 0 {
            random.shuffle(shuffled);
        }
        let prototype = *shuffled.get(*used % shuffled.len().max(1))?;
        *used += 1;
        let turn = Vec2::from_angle(quarters as f32 * FRAC_PI_2);
        if role == Role::Road {
            position += Vec2::new(turn.x, -turn.y) * (random.f32() - 0.5) * 0.8 * BLOCK;
        }
        let size = prototypes[prototype].bounds.size();
        let scale = if is_user_model { (0.95 * LOT / size.x.max(size.z)).min(1.0) } else { 1.0 };
        Some(CopyPlacement { prototype, position, turn: turn * scale })
    })
}

/// The positions in a block, each with its role and its quarter turns from facing +Z.
fn block_layout() -> impl Iterator<Item = (Role, Vec2, u32)> {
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
