//! The levels to draw, sorted into buckets. Each bucket is one range of one instance buffer.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use rayon::prelude::*;

use super::chunk::{Chunk, DrawEntry};
use super::hlod::ProxyDraw;
use super::transition::LevelDraw;
use super::{LodInfo, SelectionInput};
use crate::lod::hlod::Tree;
use crate::scene::CASCADES;
use crate::settings::{MAX_LEVELS, Transition};

#[derive(Default)]
pub struct DrawList {
    pub instances: Vec<DrawInstance>,
    /// The buckets of each view in turn, finest levels first, which is roughly nearest first.
    pub buckets: Vec<Bucket>,
    counters: Vec<BucketCounter>,
    sorted: Vec<DrawEntry>,
}

/// The instances that are drawn together, by one instanced draw for each submesh. They share a
/// view, a level of an object, a shading tier, a winding order and a pipeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bucket {
    /// 0 is the camera's view, then come the shadow cascades, and last [`Self::LATE_VIEW`].
    pub view: usize,
    /// The object's id. HLOD's buckets hold a node here, and those of clusters a material.
    pub object: usize,
    pub level: usize,
    /// The instances' shading tier, rounded down.
    pub tier: usize,
    /// Mirrored instances have the opposite winding order.
    pub mirrored: bool,
    /// Whether the instances are the alpha-blended half of a transition, which a later pass draws.
    pub blends: bool,
    /// Its range of the instance buffer. Under GPU selection it is empty, and the indirect
    /// arguments hold the range.
    pub instances: Range<u32>,
    /// Whether any instance morphs, and whether any dithers. A settled bucket's shader does
    /// neither.
    pub morphs: bool,
    pub dithers: bool,
}

impl Bucket {
    pub const CAMERA_VIEW: usize = 0;
    /// The camera's view again, for what the second pass of occlusion culling finds visible.
    pub const LATE_VIEW: usize = 1 + CASCADES;

    pub fn is_shadow(&self) -> bool {
        (1..Self::LATE_VIEW).contains(&self.view)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct DrawInstance {
    /// The rows of `world_from_object`.
    pub row_x: Vec4,
    pub row_y: Vec4,
    pub row_z: Vec4,
    /// [`LevelDraw::dither_range`] and [`LevelDraw::shadow_dither_range`], in 255ths.
    pub dither_ranges: [u8; 4],
    /// First, how far the instance has morphed or, if its bucket blends, its opacity. Second, the
    /// shadow's normal bias.
    pub amount_and_normal_bias: [f32; 2],
    /// First, the level. Second, how far the shading tier has faded into the next, in 65,535ths.
    pub level_and_fade: [u16; 2],
}

/// One possible bucket's share of the counting sort.
#[derive(Clone, Copy, Default)]
struct BucketCounter {
    count: u32,
    next: u32,
    morphs: bool,
    dithers: bool,
}

impl DrawList {
    /// A counting sort of the chunks' entries into buckets.
    pub(super) fn fill(&mut self, chunks: &[Chunk], input: &SelectionInput, lod_infos: &[LodInfo]) {
        let scene = input.scene;
        let entries = || chunks.iter().flat_map(|chunk| &chunk.entries);
        let levels = lod_infos.iter().map(|lod_info| lod_info.levels.len()).max().unwrap_or(0);
        // A counter's index has these digits, the most significant first.
        let radices =
            [1 + input.cascades.len(), levels, lod_infos.len(), input.shading_tiers(), 2, 2];
        let digits_of = |entry: &DrawEntry| {
            let instance = &scene.instances[entry.instance as usize];
            [
                entry.view.into(),
                entry.draw.level,
                instance.object as usize,
                entry.shading_tier as usize,
                entry.draw.opacity.is_some().into(),
                instance.is_mirrored().into(),
            ]
        };
        let counter_of = |entry: &DrawEntry| {
            digits_of(entry)
                .into_iter()
                .zip(radices)
                .fold(0, |counter, (digit, radix)| counter * radix + digit)
        };

        self.counters.clear();
        self.counters.resize(radices.iter().product(), BucketCounter::default());
        for entry in entries() {
            let counter = &mut self.counters[counter_of(entry)];
            counter.count += 1;
            counter.morphs |= entry.draw.morph > 0.0;
            counter.dithers |= entry.draw.is_dithered();
        }
        let mut total = 0;
        for counter in &mut self.counters {
            counter.next = total;
            total += counter.count;
        }
        self.sorted.resize(total as usize, DrawEntry::WHOLE);
        for entry in entries() {
            let next = &mut self.counters[counter_of(entry)].next;
            self.sorted[*next as usize] = *entry;
            *next += 1;
        }

        self.buckets.clear();
        for &BucketCounter { count, next, morphs, dithers } in
            self.counters.iter().filter(|s| s.count > 0)
        {
            let members = &mut self.sorted[(next - count) as usize..next as usize];
            let [view, level, object, tier, blends, mirrored] = digits_of(&members[0]);
            let blends = blends > 0;
            if view == 0 && (blends || lod_infos[object].blended) {
                // Blending needs back-to-front order. A positive float's bits sort as the float does.
                let distance_key = |index: u32| {
                    scene.instances[index as usize]
                        .center
                        .distance_squared(input.view.eye)
                        .to_bits()
                };
                members
                    .par_sort_unstable_by_key(|e| Reverse((distance_key(e.instance), e.instance)));
            }
            self.buckets.push(Bucket {
                view,
                object,
                level,
                tier,
                mirrored: mirrored > 0,
                blends,
                instances: next - count..next,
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

    /// Makes a bucket for each proxy in each of its views. In the debug views, a proxy has the
    /// colour of the level whose number is its depth.
    pub fn fill_with_proxies(&mut self, proxy_draws: &[ProxyDraw], tree: &Tree) {
        self.clear();
        for (at, &ProxyDraw { node, view_mask, dither_range }) in (0..).zip(proxy_draws) {
            let level = usize::from(tree.nodes[node].depth) % MAX_LEVELS;
            let draw = LevelDraw {
                level,
                dither_range,
                shadow_dither_range: dither_range,
                ..LevelDraw::WHOLE
            };
            self.instances.push(DrawInstance::new(
                [Vec4::X, Vec4::Y, Vec4::Z],
                1.0,
                &DrawEntry { draw, ..DrawEntry::WHOLE },
            ));
            let bucket = Bucket {
                object: node,
                instances: at..at + 1,
                dithers: draw.is_dithered(),
                ..Bucket::default()
            };
            let own = (0..=CASCADES).filter(|view| view_mask >> view & 1 != 0);
            self.buckets.extend(own.map(|view| Bucket { view, ..bucket.clone() }));
        }
    }

    /// The draw calls that the buckets of chains' levels take in an engine.
    pub(super) fn count_draws(&self, lod_infos: &[LodInfo]) -> u32 {
        self.buckets.iter().map(|b| lod_infos[b.object].levels[b.level].draws).sum()
    }

    pub(super) fn clear(&mut self) {
        self.instances.clear();
        self.buckets.clear();
    }

    /// Adds one entry. It joins the last bucket if that differs from `kind` only in its range.
    pub(super) fn push(&mut self, kind: Bucket, rows: [Vec4; 3], draw: LevelDraw) {
        let at = self.instances.len() as u32;
        self.instances.push(DrawInstance::new(rows, 1.0, &DrawEntry { draw, ..DrawEntry::WHOLE }));
        match self.buckets.last_mut() {
            Some(last) if *last == (Bucket { instances: last.instances.clone(), ..kind }) => {
                last.instances.end += 1
            }
            _ => self.buckets.push(Bucket { instances: at..at + 1, ..kind }),
        }
    }

    /// A list that shows nothing, but uses every pipeline that the input can need. Drivers compile
    /// shaders at their first use, which would otherwise fall in the middle of a measurement.
    pub fn for_warm_up(lod_infos: &[LodInfo], input: &SelectionInput) -> Self {
        let style = input.transition.style;
        // Whether a bucket dithers, and whether it morphs or blends.
        let ways: &[_] = match style {
            Transition::Hard => &[(false, false)],
            Transition::Dither => &[(false, false), (true, false)],
            _ => &[(false, false), (true, false), (false, true), (true, true)],
        };
        let tiers = (0..input.shading_tiers()).map(|tier| (0, tier));
        let uses = tiers.chain(input.cascades.first().map(|_| (1, 0)));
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
                    blends: changing && style == Transition::Blend && view == 0,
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
        Self::new(rows, 1.0, &DrawEntry::WHOLE)
    }

    fn new([row_x, row_y, row_z]: [Vec4; 3], scale: f32, entry: &DrawEntry) -> Self {
        let LevelDraw { level, morph, dither_range: [a, b], shadow_dither_range: [c, d], opacity } =
            entry.draw;
        Self {
            row_x,
            row_y,
            row_z,
            dither_ranges: [a, b, c, d].map(|bound| (bound * 255.0 + 0.5) as u8),
            amount_and_normal_bias: [opacity.unwrap_or(morph), entry.normal_bias * scale],
            level_and_fade: [level as u16, (entry.shading_tier.fract() * 65_535.0) as u16],
        }
    }
}
