//! Cluster DAGs on the GPU. Compute shaders walk a hierarchy, choose clusters and write one index
//! buffer, which an indirect draw for each material then takes. No mesh shader is needed.

pub mod ledger;
pub mod page;
mod stages;
pub mod tree;

use bytemuck::{Pod, Zeroable};
use glam::Mat4;
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use self::ledger::{COUNTS_OFFSET, Reading};
pub use self::stages::Stages;
use self::tree::{ABSENT, Placed, Subject, Tree};
use super::driver::tables;
use super::{Gpu, GpuError, Shot, bindings};
use crate::scene::{CASCADES, Scene, View};
use crate::select::{Bucket, Rule};
use crate::settings::ViewMode;

pub const RANK_SHIFT: u32 = 19;
/// However large a budget, nothing is refined below an eighth of a pixel.
const BUDGET_DEMAND_PER_PX: f32 = 8.0;
const MAX_CLUSTER_INSTANCES: usize = 1_000_000;
/// In one frame, with its shadows. Past these, or an adapter's own limit, clusters get coarser.
const MAX_TRIANGLES: u64 = 1 << 25;
const MAX_PICKS: u64 = 1 << 21;
const MAX_QUEUED: u64 = 1 << 22;
pub const PICK_BYTES: usize = 24;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Survey {
    pub last_clip_from_offset: Mat4,
    pub demand_per_px: f32,
    pub floor: u32,
    pub groups: u32,
    pub first_instance: u32,
    pub materials: u32,
    pub tint: u32,
    pub has_last_pyramid: u32,
    pub _padding: u32,
}

/// One scene's hierarchy, pool and lists.
pub struct Clusters {
    /// The rank under which the next walk looks at nothing.
    pub floor: u32,
    tree: Tree,
    materials: u32,
    /// For every view; a frame draws those that it has.
    buckets: Vec<Bucket>,
    buffers: Buffers,
    drawing: wgpu::BindGroup,
}

struct Buffers {
    request: wgpu::Buffer,
    survey: wgpu::Buffer,
    nodes: wgpu::Buffer,
    instances: wgpu::Buffer,
    pool: wgpu::Buffer,
    ledger: wgpu::Buffer,
    queue: wgpu::Buffer,
    picks: wgpu::Buffer,
    indices: wgpu::Buffer,
    arguments: wgpu::Buffer,
}

pub fn draw_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let types = [bindings::UNIFORM].into_iter().chain([bindings::storage(true); 3]);
    bindings::layout_of(gpu, "clusters", wgpu::ShaderStages::VERTEX, types)
}

impl Clusters {
    /// With an empty pool of so many words. `subjects` is by object id, and the scene has instances.
    pub fn new(
        gpu: &Gpu,
        subjects: &[Subject],
        materials: usize,
        scene: &Scene,
        pool_words: u32,
    ) -> Result<Self, GpuError> {
        if scene.instances.len() > MAX_CLUSTER_INSTANCES {
            return Err(GpuError::Unsupported(format!(
                "clusters are drawn for at most {MAX_CLUSTER_INSTANCES} instances"
            )));
        }
        let (tree, placed) = Tree::new(subjects, scene);
        let all = |count: fn(&crate::lod::clusters::Group) -> u32| -> u64 {
            let each: Vec<u64> = subjects
                .iter()
                .map(|subject| subject.dag.groups.iter().map(|group| u64::from(count(group))).sum())
                .collect();
            scene.instances.iter().map(|instance| each[instance.object as usize]).sum()
        };
        let (views, storage) = (1 + CASCADES as u64, BufferUsages::STORAGE);
        let list = |label, usage, count: u64, bytes: usize| {
            gpu.empty_buffer(
                label,
                storage | usage,
                count.min(gpu.largest_binding() / bytes as u64) as usize * bytes,
            )
        };
        let slots = (Bucket::LATE as u64 + 1) * 2 * materials as u64;
        let buffers = Buffers {
            request: gpu.empty_buffer(
                "request",
                BufferUsages::UNIFORM,
                size_of::<tables::Request>(),
            ),
            survey: gpu.empty_buffer("survey", BufferUsages::UNIFORM, size_of::<Survey>()),
            nodes: gpu.buffer("nodes", storage, bytemuck::cast_slice(&tree.nodes)),
            instances: gpu.buffer("instances", storage, bytemuck::cast_slice::<Placed, _>(&placed)),
            pool: list("pool", storage, pool_words.into(), 4),
            ledger: list(
                "ledger",
                BufferUsages::COPY_SRC,
                COUNTS_OFFSET as u64 / 4 + u64::from(tree.groups) + slots,
                4,
            ),
            queue: list("queue", storage, (all(|_| 4) + 64).min(MAX_QUEUED), 8),
            picks: list(
                "picks",
                storage,
                (views * all(|group| group.clusters)).min(MAX_PICKS),
                PICK_BYTES,
            ),
            indices: list(
                "indices",
                BufferUsages::INDEX,
                (views * all(|group| group.triangles)).min(MAX_TRIANGLES),
                12,
            ),
            arguments: list(
                "arguments",
                BufferUsages::INDIRECT,
                slots,
                size_of::<DrawIndexedIndirectArgs>(),
            ),
        };
        let Buffers { survey, instances, pool, picks, .. } = &buffers;
        let drawing = bindings::buffers(gpu, &draw_layout(gpu), [survey, instances, pool, picks]);
        let hands = [false, true]
            .into_iter()
            .filter(|&mirrored| scene.instances.iter().any(|one| one.is_mirrored() == mirrored));
        let kinds: Vec<_> = hands
            .flat_map(|mirrored| {
                (0..materials).map(move |object| Bucket { object, mirrored, ..Bucket::default() })
            })
            .collect();
        let buckets = (0..=Bucket::LATE)
            .flat_map(|view| kinds.iter().map(move |kind| Bucket { view, ..kind.clone() }))
            .collect();
        gpu.check()?;
        Ok(Self { floor: 0, tree, materials: materials as u32, buckets, buffers, drawing })
    }

    /// Puts pages into the pool, each at its address, and forgets others.
    pub fn exchange(&mut self, gpu: &Gpu, arrived: &[(u32, u32, Vec<u32>)], evicted: &[u32]) {
        for (_, address, words) in arrived {
            gpu.queue.write_buffer(
                &self.buffers.pool,
                4 * u64::from(*address),
                bytemuck::cast_slice(words),
            );
        }
        let moves = evicted
            .iter()
            .map(|&group| (group, ABSENT))
            .chain(arrived.iter().map(|page| (page.0, page.1)));
        let mut changed: Vec<_> = moves
            .map(|(group, address)| {
                self.tree.nodes[group as usize].first = address;
                group
            })
            .collect();
        changed.sort_unstable();
        changed.dedup();
        let nodes: Vec<_> = changed.iter().map(|&group| self.tree.nodes[group as usize]).collect();
        gpu.scatter(&self.buffers.nodes, &changed, &nodes);
    }

    /// Uploads what a frame asks for. `last_view` is that of the depth pyramid, if there is one.
    pub(super) fn prepare(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        shot: &Shot,
        last_view: Option<View>,
    ) {
        let (request, Buffers { ledger, .. }) = (shot.request, &self.buffers);
        let survey = Survey {
            last_clip_from_offset: last_view.map_or(Mat4::ZERO, |last| {
                last.clip_from_offset * Mat4::from_translation(request.view.eye - last.eye)
            }),
            demand_per_px: if let Rule::Thresholds { c } = request.rule {
                c / request.settings.tau_px
            } else {
                BUDGET_DEMAND_PER_PX
            },
            floor: self.floor_of(shot),
            groups: self.tree.groups,
            first_instance: self.tree.first_instance,
            materials: self.materials,
            tint: match shot.settings.mode {
                ViewMode::Clusters => 1,
                ViewMode::Triangles => 2,
                ViewMode::Residency => 3,
                _ => 0,
            },
            has_last_pyramid: last_view.is_some().into(),
            _padding: 0,
        };
        gpu.queue.write_buffer(&self.buffers.survey, 0, bytemuck::bytes_of(&survey));
        gpu.queue.write_buffer(
            &self.buffers.request,
            0,
            bytemuck::bytes_of(&tables::Request::of(request, request.lod_view)),
        );
        encoder.clear_buffer(ledger, 0, Some(COUNTS_OFFSET as u64));
        encoder.clear_buffer(ledger, COUNTS_OFFSET as u64 + 4 * u64::from(self.tree.groups), None);
        encoder.clear_buffer(&self.buffers.arguments, 0, None);
    }

    fn floor_of(&self, shot: &Shot) -> u32 {
        match (shot.role, shot.request.rule) {
            (super::Role::Reference { .. }, _) => 0,
            (_, Rule::Price(px, ..)) => {
                (px * BUDGET_DEMAND_PER_PX).max(1.0).to_bits().saturating_sub(1f32.to_bits())
                    >> RANK_SHIFT
            }
            _ => self.floor,
        }
    }

    pub(super) fn report(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        shot: &Shot,
    ) -> Reading {
        Reading::start(
            gpu,
            encoder,
            &self.buffers.ledger,
            self.tree.groups,
            shot.request,
            self.floor_of(shot),
        )
    }

    /// A bucket's object is a material.
    pub(super) fn buckets(&self) -> &[Bucket] {
        &self.buckets
    }

    pub(super) fn bind(&self, commands: &mut wgpu::RenderPass) {
        commands.set_bind_group(2, &self.drawing, &[]);
        commands.set_index_buffer(self.buffers.indices.slice(..), wgpu::IndexFormat::Uint32);
    }

    pub(super) fn draw(&self, commands: &mut wgpu::RenderPass, bucket: &Bucket) {
        let slot = (2 * bucket.view + usize::from(bucket.mirrored)) * self.materials as usize
            + bucket.object;
        commands.draw_indexed_indirect(
            &self.buffers.arguments,
            (slot * size_of::<DrawIndexedIndirectArgs>()) as u64,
        );
    }
}
