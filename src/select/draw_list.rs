//! Pieces sorted into buckets, each of which is one range of one instance buffer.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};
use rayon::prelude::*;

use super::chunk::Chunk;
use super::transition::Piece;
use super::{Profile, Request};
use crate::settings::{MAX_LEVELS, Transition};

#[derive(Default)]
pub struct DrawList {
    pub instances: Vec<DrawInstance>,
    /// Finest levels first, which is roughly nearest first.
    pub buckets: Vec<Bucket>,
    slots: Vec<Slot>,
    sorted: Vec<(u32, Piece)>,
}

/// The instances of one level of one object. Mirrored ones wind the other way, and ghosts are
/// drawn in a later pass, so each go apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Bucket {
    pub object: usize,
    pub level: usize,
    pub mirrored: bool,
    pub ghosts: bool,
    pub instances: Range<u32>,
    /// Whether any of them needs these of the shader. A settled bucket pays for neither.
    pub morphs: bool,
    pub dithers: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DrawInstance {
    /// The rows of `world_from_object`.
    pub row_x: Vec4,
    pub row_y: Vec4,
    pub row_z: Vec4,
    /// It keeps the pixels whose dither value is in this half-open range.
    pub mask: Vec2,
    /// How far it has morphed or, in a bucket of ghosts, its opacity.
    pub amount: f32,
    pub level: f32,
}

/// A possible bucket during the counting sort.
#[derive(Clone, Copy, Default)]
struct Slot {
    count: u32,
    next: u32,
    morphs: bool,
    dithers: bool,
}

/// For each level of each object: plain or mirrored, and solid or ghost.
const KINDS: usize = 4;

impl DrawList {
    pub(super) fn fill(&mut self, chunks: &[Chunk], request: &Request, profiles: &[Profile]) {
        let scene = request.scene;
        let pieces = || chunks.iter().flat_map(|chunk| &chunk.pieces);
        let slot_of = |&(index, piece): &(u32, Piece)| {
            let instance = &scene.instances[index as usize];
            let kind = usize::from(instance.mirrored) + 2 * usize::from(piece.ghost.is_some());
            (piece.level * profiles.len() + instance.object as usize) * KINDS + kind
        };

        self.slots.clear();
        self.slots.resize(MAX_LEVELS * profiles.len() * KINDS, Slot::default());
        for entry in pieces() {
            let slot = &mut self.slots[slot_of(entry)];
            slot.count += 1;
            slot.morphs |= entry.1.morph > 0.0;
            slot.dithers |= entry.1.mask != Piece::WHOLE.mask;
        }

        self.buckets.clear();
        let mut total = 0;
        for (index, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.count > 0) {
            slot.next = total;
            total += slot.count;
            self.buckets.push(Bucket {
                object: index / KINDS % profiles.len(),
                level: index / KINDS / profiles.len(),
                mirrored: index & 1 != 0,
                ghosts: index & 2 != 0,
                instances: slot.next..total,
                morphs: slot.morphs,
                dithers: slot.dithers,
            });
        }

        self.sorted.resize(total as usize, (0, Piece::WHOLE));
        for entry in pieces() {
            let next = &mut self.slots[slot_of(entry)].next;
            self.sorted[*next as usize] = *entry;
            *next += 1;
        }
        for bucket in
            self.buckets.iter().filter(|bucket| bucket.ghosts || profiles[bucket.object].blended)
        {
            // The bits of a positive float sort as the float does.
            let remoteness = |index: u32| {
                scene.instances[index as usize].center.distance_squared(request.view.eye).to_bits()
            };
            self.sorted[bucket.instances.start as usize..bucket.instances.end as usize]
                .par_sort_unstable_by_key(|&(index, _)| Reverse((remoteness(index), index)));
        }

        let instances = self.sorted.par_iter().with_min_len(4096);
        self.instances.clear();
        self.instances.par_extend(
            instances
                .map(|&(index, piece)| DrawInstance::new(scene.transforms[index as usize], piece)),
        );
    }

    /// Draws nothing visible, but in every way that `style` can ask for. Drivers compile shaders
    /// at their first use, which would otherwise fall in the middle of a measurement.
    pub fn rehearsal(profiles: &[Profile], style: Transition) -> Self {
        let ways =
            (0..4).map(|bits| (bits & 1 != 0, bits & 2 != 0)).filter(|&(dithers, changing)| {
                match style {
                    Transition::Hard => !dithers && !changing,
                    Transition::Dither => !changing,
                    Transition::Blend | Transition::Morph => true,
                }
            });
        let buckets = profiles.iter().enumerate().flat_map(|(object, profile)| {
            ways.clone().map(move |(dithers, changing)| Bucket {
                object,
                level: profile.coarsest().saturating_sub(1),
                mirrored: false,
                ghosts: changing && style == Transition::Blend,
                instances: 0..1,
                morphs: changing && style == Transition::Morph,
                dithers,
            })
        });
        Self {
            instances: vec![DrawInstance::new([Vec4::ZERO; 3], Piece::WHOLE)],
            buckets: buckets.collect(),
            ..Self::default()
        }
    }
}

impl DrawInstance {
    fn new([row_x, row_y, row_z]: [Vec4; 3], piece: Piece) -> Self {
        Self {
            row_x,
            row_y,
            row_z,
            mask: piece.mask.into(),
            amount: piece.ghost.unwrap_or(piece.morph),
            level: piece.level as f32,
        }
    }
}
