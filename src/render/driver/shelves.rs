//! Every bucket that a frame could fill, with its counter and its indirect draws.

use wgpu::util::DrawIndexedIndirectArgs;

use super::ledger::Ledger;
use super::tables::Tables;
use crate::render::{Gpu, Resources};
use crate::select::{Bucket, Request};
use crate::settings::Transition;

/// Settled, changing or ghosts, each plain or mirrored.
const KINDS_IN_A_TIER: usize = 6;

/// What decides which buckets there are.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    cascades: usize,
    late: bool,
    tiers: usize,
    style: Transition,
}

pub struct Shelves {
    pub shape: Shape,
    /// Finest levels first.
    pub buckets: Vec<Bucket>,
    pub ledger: wgpu::Buffer,
    pub arguments: wgpu::Buffer,
}

impl Shape {
    pub fn of(request: &Request) -> Self {
        Self {
            cascades: request.cascades.len(),
            late: request.settings.occlusion_culling,
            tiers: request.tiers(),
            style: request.transition.style,
        }
    }

    pub fn kinds(self) -> usize {
        (1 + if self.late { Bucket::LATE } else { self.cascades }) * self.tiers * KINDS_IN_A_TIER
    }

    /// The twin of `bucket_of`, but for the level.
    pub fn kind_of(self, bucket: &Bucket) -> usize {
        let motion = usize::from(bucket.dithers) + usize::from(bucket.ghosts);
        (bucket.view * self.tiers + bucket.tier) * KINDS_IN_A_TIER
            + 2 * motion
            + usize::from(bucket.mirrored)
    }

    /// A bucket of each kind that can have an instance, but for mirroring.
    fn patterns(self) -> Vec<Bucket> {
        let mut patterns = Vec::new();
        for view in (0..=self.cascades).chain(self.late.then_some(Bucket::LATE)) {
            let casts = Bucket { view, ..Bucket::default() }.casts();
            let motions = match self.style {
                Transition::Hard => 1,
                Transition::Blend if !casts => 3,
                _ => 2,
            };
            for tier in 0..if casts { 1 } else { self.tiers } {
                patterns.extend((0..motions).map(|motion| Bucket {
                    view,
                    tier,
                    ghosts: motion == 2,
                    morphs: motion == 1 && self.style == Transition::Morph,
                    dithers: motion > 0,
                    ..Bucket::default()
                }));
            }
        }
        patterns
    }
}

impl Shelves {
    pub fn new(
        gpu: &Gpu,
        shape: Shape,
        tables: &Tables,
        resources: &Resources,
        handedness: &[[bool; 2]],
    ) -> Self {
        let (mut buckets, patterns) = (Vec::new(), shape.patterns());
        for (object, levels) in
            resources.objects.iter().map(|object| object.levels.len()).enumerate()
        {
            for mirrored in
                [false, true].into_iter().filter(|&m| handedness[object][usize::from(m)])
            {
                for level in 0..levels {
                    buckets.extend(patterns.iter().map(|p| Bucket {
                        object,
                        level,
                        mirrored,
                        ..p.clone()
                    }));
                }
            }
        }
        buckets.sort_by_key(|bucket| (bucket.level, shape.kind_of(bucket)));

        let runs = resources
            .objects
            .iter()
            .flat_map(|object| &object.levels)
            .flat_map(|level| &level.runs);
        let of_a_kind: Vec<_> = runs
            .map(|run| DrawIndexedIndirectArgs {
                index_count: run.indices.len() as u32,
                first_index: run.indices.start,
                ..Default::default()
            })
            .collect();
        let storage = wgpu::BufferUsages::STORAGE;
        let ledger_bytes = Ledger::FIXED_BYTES + 4 * shape.kinds() * tables.levels.len();
        Self {
            shape,
            buckets,
            ledger: gpu.empty_buffer(
                "ledger",
                storage | wgpu::BufferUsages::COPY_SRC,
                ledger_bytes.next_multiple_of(8),
            ),
            arguments: gpu.buffer(
                "indirect draws",
                storage | wgpu::BufferUsages::INDIRECT,
                bytemuck::cast_slice(&of_a_kind.repeat(shape.kinds())),
            ),
        }
    }
}
