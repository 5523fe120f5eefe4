//! Pieces sorted into buckets, each of which is one range of one instance buffer.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use rayon::prelude::*;

use super::chunk::{Chunk, Entry};
use super::cut::StandIn;
use super::transition::Piece;
use super::{LodInfo, Request};
use crate::lod::hlod::Tree;
use crate::scene::CASCADES;
use crate::settings::{MAX_LEVELS, Transition};

#[derive(Default)]
pub struct DrawList {
    pub instances: Vec<DrawInstance>,
    /// View by view, and finest levels first, which is roughly nearest first.
    pub buckets: Vec<Bucket>,
    slots: Vec<Slot>,
    sorted: Vec<Entry>,
}

/// The instances of one level of one object that can be drawn together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bucket {
    /// 0 is the camera's, and the cascades follow; and then [`Self::LATE`].
    pub view: usize,
    pub object: usize,
    pub level: usize,
    /// The whole part of their shading.
    pub tier: usize,
    /// These wind the other way.
    pub mirrored: bool,
    /// These are drawn in a later pass.
    pub ghosts: bool,
    pub instances: Range<u32>,
    /// Whether any of them needs these of the shader. A settled bucket pays for neither.
    pub morphs: bool,
    pub dithers: bool,
}

impl Bucket {
    /// The camera's view again, for what occlusion culling finds to have come out of hiding.
    pub const LATE: usize = 1 + CASCADES;

    pub fn casts(&self) -> bool {
        (1..Self::LATE).contains(&self.view)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DrawInstance {
    /// The rows of `world_from_object`.
    pub row_x: Vec4,
    pub row_y: Vec4,
    pub row_z: Vec4,
    /// [`Piece::mask`] and [`Piece::shadow_mask`], in 255ths.
    pub masks: [u8; 4],
    /// How far it has morphed or, in a bucket of ghosts, its opacity; and how far along its
    /// normals it looks for shadow.
    pub amount_and_lift: [f32; 2],
    /// The second is how far its tier of shading has faded into the next, in 65,535ths.
    pub level_and_fade: [u16; 2],
}

/// A possible bucket during the counting sort.
#[derive(Clone, Copy, Default)]
struct Slot {
    count: u32,
    next: u32,
    morphs: bool,
    dithers: bool,
}

impl DrawList {
    pub(super) fn fill(&mut self, chunks: &[Chunk], request: &Request, lod_infos: &[LodInfo]) {
        let scene = request.scene;
        let entries = || chunks.iter().flat_map(|chunk| &chunk.entries);
        let levels = lod_infos.iter().map(|lod_info| lod_info.levels.len()).max().unwrap_or(0);
        // A slot's number has these digits, the most significant first.
        let radices = [1 + request.cascades.len(), levels, lod_infos.len(), request.tiers(), 2, 2];
        let digits_of = |entry: &Entry| {
            let instance = &scene.instances[entry.instance as usize];
            let (ghost, mirrored) = (entry.piece.ghost.is_some(), instance.is_mirrored());
            let (object, tier) = (instance.object as usize, entry.shading as usize);
            [entry.view.into(), entry.piece.level, object, tier, ghost.into(), mirrored.into()]
        };
        let slot_of = |entry: &Entry| {
            digits_of(entry)
                .into_iter()
                .zip(radices)
                .fold(0, |slot, (digit, radix)| slot * radix + digit)
        };

        self.slots.clear();
        self.slots.resize(radices.iter().product(), Slot::default());
        for entry in entries() {
            let slot = &mut self.slots[slot_of(entry)];
            slot.count += 1;
            slot.morphs |= entry.piece.morph > 0.0;
            slot.dithers |= entry.piece.is_masked();
        }
        let mut total = 0;
        for slot in &mut self.slots {
            (slot.next, total) = (total, total + slot.count);
        }
        self.sorted.resize(total as usize, Entry::WHOLE);
        for entry in entries() {
            let next = &mut self.slots[slot_of(entry)].next;
            self.sorted[*next as usize] = *entry;
            *next += 1;
        }

        self.buckets.clear();
        for &Slot { count, next, morphs, dithers } in self.slots.iter().filter(|s| s.count > 0) {
            let members = &mut self.sorted[(next - count) as usize..next as usize];
            let [view, level, object, tier, ghosts, mirrored] = digits_of(&members[0]);
            let (ghosts, mirrored, instances) = (ghosts > 0, mirrored > 0, next - count..next);
            if view == 0 && (ghosts || lod_infos[object].blended) {
                // The bits of a positive float sort as the float does.
                let remoteness = |index: u32| {
                    scene.instances[index as usize]
                        .center
                        .distance_squared(request.view.eye)
                        .to_bits()
                };
                members.par_sort_unstable_by_key(|e| Reverse((remoteness(e.instance), e.instance)));
            }
            self.buckets.push(Bucket {
                view,
                object,
                level,
                tier,
                mirrored,
                ghosts,
                instances,
                morphs,
                dithers,
            });
        }

        self.instances.clear();
        self.instances.par_extend(self.sorted.par_iter().with_min_len(4096).map(|entry| {
            let instance = &scene.instances[entry.instance as usize];
            DrawInstance::new(scene.rows_of(instance), instance.scale, entry)
        }));
    }

    /// A bucket for each proxy in each of its views, whose object is its node. It is tinted as if
    /// its depth were its level.
    pub fn fill_with_proxies(&mut self, stand_ins: &[StandIn], tree: &Tree) {
        self.clear();
        for (at, &StandIn { node, views, mask }) in (0..).zip(stand_ins) {
            let level = usize::from(tree.nodes[node].depth) % MAX_LEVELS;
            let piece = Piece { level, mask, shadow_mask: mask, ..Piece::WHOLE };
            self.instances.push(DrawInstance::new(
                [Vec4::X, Vec4::Y, Vec4::Z],
                1.0,
                &Entry { piece, ..Entry::WHOLE },
            ));
            let bucket = Bucket {
                object: node,
                instances: at..at + 1,
                dithers: piece.is_masked(),
                ..Bucket::default()
            };
            let own = (0..=CASCADES).filter(|view| views >> view & 1 != 0);
            self.buckets.extend(own.map(|view| Bucket { view, ..bucket.clone() }));
        }
    }

    pub(super) fn clear(&mut self) {
        self.instances.clear();
        self.buckets.clear();
    }

    /// Adds one piece, to the last bucket if that is of the same kind.
    pub(super) fn push(&mut self, kind: Bucket, rows: [Vec4; 3], piece: Piece) {
        let at = self.instances.len() as u32;
        self.instances.push(DrawInstance::new(rows, 1.0, &Entry { piece, ..Entry::WHOLE }));
        match self.buckets.last_mut() {
            Some(last) if *last == (Bucket { instances: last.instances.clone(), ..kind }) => {
                last.instances.end += 1
            }
            _ => self.buckets.push(Bucket { instances: at..at + 1, ..kind }),
        }
    }

    /// Draws nothing visible, but in every way that the request can ask for. Drivers compile
    /// shaders at their first use, which would otherwise fall in the middle of a measurement.
    pub fn rehearsal(lod_infos: &[LodInfo], request: &Request) -> Self {
        let style = request.transition.style;
        let ways: &[_] = match style {
            Transition::Hard => &[(false, false)],
            Transition::Dither => &[(false, false), (true, false)],
            _ => &[(false, false), (true, false), (false, true), (true, true)],
        };
        let tiers = (0..request.tiers()).map(|tier| (0, tier));
        let uses = tiers.chain(request.cascades.first().map(|_| (1, 0)));
        let mut buckets = Vec::new();
        for ((view, tier), (object, lod_info)) in
            uses.flat_map(|usage| lod_infos.iter().enumerate().map(move |each| (usage, each)))
        {
            for level in lod_info.coarsest().saturating_sub(1)..=lod_info.coarsest() {
                buckets.extend(ways.iter().map(|&(dithers, changing)| Bucket {
                    view,
                    object,
                    level,
                    tier,
                    mirrored: false,
                    ghosts: changing && style == Transition::Blend && view == 0,
                    instances: 0..1,
                    morphs: changing && style == Transition::Morph,
                    dithers,
                }));
            }
        }
        Self::of(vec![DrawInstance::whole([Vec4::ZERO; 3])], buckets)
    }

    pub fn of(instances: Vec<DrawInstance>, buckets: Vec<Bucket>) -> Self {
        Self { instances, buckets, ..Self::default() }
    }
}

impl DrawInstance {
    pub fn whole(rows: [Vec4; 3]) -> Self {
        Self::new(rows, 1.0, &Entry::WHOLE)
    }

    fn new([row_x, row_y, row_z]: [Vec4; 3], scale: f32, entry: &Entry) -> Self {
        let Piece { level, morph, mask: [a, b], shadow_mask: [c, d], ghost } = entry.piece;
        Self {
            row_x,
            row_y,
            row_z,
            masks: [a, b, c, d].map(|bound| (bound * 255.0 + 0.5) as u8),
            amount_and_lift: [ghost.unwrap_or(morph), entry.lift * scale],
            level_and_fade: [level as u16, (entry.shading.fract() * 65_535.0) as u16],
        }
    }
}
