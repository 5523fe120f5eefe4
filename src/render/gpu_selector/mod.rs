//! Selection of chains' levels on the GPU. Compute shaders cull, choose levels, advance transitions
//! and fill indirect draws. The CPU uploads the thresholds and one uniform block a frame, and reads
//! the statistics back a few frames later.
//!
//! `select::ChainSelector` is the reference for all of it but occlusion culling.

pub(super) mod cells;
mod gpu_scene;
mod indirect_buffers;
pub(super) mod passes;
pub(super) mod readback;
pub(super) mod tables;
pub(super) mod uniform;

use self::gpu_scene::GpuScene;
use self::indirect_buffers::{BucketLayout, IndirectBuffers};
use self::passes::{PassRecorder, SelectionPipelines};
use self::readback::StatsReadback;
use self::tables::LodTables;
use self::uniform::SelectionUniform;
use super::buffers::ReadbackQueue;
use super::mesh_shader::INSTANCE_SLOT;
use super::{BucketEncoder, DepthPyramid, FrameContext, Gpu, GpuError, GpuSelection, bindings};
use crate::scene::{Basis, Scene, View};
use crate::select::{Bucket, DrawInstance, LodInfo, SelectionStats};
use crate::settings::SelectSettings;

/// Seven in group 0 and five in group 1.
const STORAGE_BUFFERS: u32 = 12;
/// The draw list starts at 16 MiB, which a sudden turn cannot overflow in any but the largest scenes.
const INITIAL_ENTRIES: u32 = 1 << 18;
/// The draw list grows by this factor when it is within that factor of being full, so that a view
/// that fills up gradually never overflows it.
const HEADROOM: f32 = 1.15;

pub struct GpuSelector {
    lod_infos: Vec<LodInfo>,
    pipelines: SelectionPipelines,
    tables: LodTables,
    uniform: wgpu::Buffer,
    object_table: wgpu::Buffer,
    level_table: wgpu::Buffer,
    /// The instance buffer of [`DrawInstance`]s that the shaders fill.
    draw_list: wgpu::Buffer,
    placeholder_pyramid: wgpu::TextureView,
    scene: Option<GpuScene>,
    /// Each HLOD node's share of the dither values, staged for upload.
    hlod_dither_shares: Vec<f32>,
    indirect: Option<IndirectBuffers>,
    /// This frame's bind group 0, which the late passes use again.
    bind_group: Option<wgpu::BindGroup>,
    readbacks: ReadbackQueue<StatsReadback>,
    /// The shaders reset the states of a cell that was not updated in the frame before this one.
    frame_number: u32,
    previous_lod_view: Option<View>,
    /// Set once a frame has needed more entries than any draw list on this adapter can hold.
    excess_entries: Option<u32>,
}

impl GpuSelector {
    /// Why this adapter cannot select from this scene, if it cannot.
    pub fn why_unsupported(gpu: &Gpu, scene: &Scene) -> Option<String> {
        let name = &gpu.info.name;
        let basis_bytes = (scene.bases.len() * size_of::<Basis>()) as u64;
        if !gpu.can_compute(STORAGE_BUFFERS)
            || !gpu.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
        {
            let backend = gpu.info.backend;
            Some(format!(
                "{name} lacks the compute shaders or indirect draws for it under {backend}"
            ))
        } else if basis_bytes > gpu.device.limits().max_storage_buffer_binding_size {
            Some(format!("the models have more placements than {name} can bind"))
        } else {
            None
        }
    }

    /// Why it cannot go on with this scene, if a frame has needed too long a draw list.
    pub fn why_exhausted(&self, gpu: &Gpu) -> Option<String> {
        let entries = self.excess_entries?;
        let name = &gpu.info.name;
        Some(format!(
            "a frame had {entries} instances to draw, and {name} can list {}",
            max_entries(gpu)
        ))
    }

    pub fn new(gpu: &Gpu, frame: &FrameContext, lod_infos: &[LodInfo]) -> Self {
        let tables = LodTables::new(lod_infos, frame.resources);
        let table = |label, bytes| gpu.empty_buffer(label, wgpu::BufferUsages::STORAGE, bytes);
        Self {
            lod_infos: lod_infos.to_vec(),
            pipelines: SelectionPipelines::new(gpu),
            uniform: gpu.empty_buffer(
                "selection",
                wgpu::BufferUsages::UNIFORM,
                size_of::<SelectionUniform>(),
            ),
            object_table: table("objects", size_of_val(&tables.objects[..])),
            level_table: table("levels", size_of_val(&tables.levels[..])),
            tables,
            draw_list: create_draw_list(gpu, INITIAL_ENTRIES),
            placeholder_pyramid: DepthPyramid::placeholder(gpu),
            scene: None,
            hlod_dither_shares: Vec::new(),
            indirect: None,
            bind_group: None,
            readbacks: ReadbackQueue::default(),
            frame_number: 0,
            previous_lod_view: None,
            excess_entries: None,
        }
    }

    /// Frees the scene's buffers. The next [`Self::upload_scene`] makes them anew.
    pub fn forget_scene(&mut self) {
        self.scene = None;
        self.excess_entries = None;
        self.restart();
    }

    /// Forgets levels and transitions, so that the next frame is settled.
    pub fn restart(&mut self) {
        self.indirect = None;
        self.bind_group = None;
        self.previous_lod_view = None;
        self.frame_number = self.frame_number.wrapping_add(1);
    }

    /// Uploads the scene, unless the GPU has it already. It then selects once without drawing, and
    /// waits to learn how long a draw list the first frame needs.
    pub fn upload_scene(&mut self, gpu: &Gpu, frame: &FrameContext) -> Result<(), GpuError> {
        if self.scene.as_ref().is_some_and(|scene| scene.is_ordered_for(&frame.selection)) {
            return Ok(());
        }
        self.forget_scene();
        self.scene = Some(GpuScene::upload(gpu, &frame.selection, &self.lod_infos)?);

        let settings =
            SelectSettings { occlusion_culling: false, ..frame.selection.settings.clone() };
        let mut frame = frame.clone();
        frame.selection.settings = &settings;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.select_early(gpu, &mut encoder, &Default::default(), &frame, None);
        let readback = self.copy_counters(gpu, &mut encoder, &frame);
        gpu.queue.submit([encoder.finish()]);
        gpu.wait_until_idle()?;
        self.read_stats(gpu, readback);
        self.restart();
        Ok(())
    }

    /// Every bucket that the frame could fill. Only the GPU knows which hold an instance.
    pub fn buckets(&self) -> &[Bucket] {
        &self.indirect().buckets
    }

    pub fn bind(&self, commands: &mut wgpu::RenderPass) {
        commands.set_vertex_buffer(INSTANCE_SLOT, self.draw_list.slice(..));
    }

    /// Records an indirect draw for each submesh of the bucket's level.
    pub fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        let IndirectBuffers { layout, args, .. } = self.indirect();
        let first_args = layout.kind_index(bucket) * self.tables.submesh_count as usize
            + self.tables.level(bucket.object, bucket.level).first_submesh as usize;
        encoder.draw_level_with(encoder.resources(), bucket.object, |commands, submesh, _| {
            let offset = (first_args + submesh) * size_of::<wgpu::util::DrawIndexedIndirectArgs>();
            commands.draw_indexed_indirect(args, offset as u64);
        });
    }

    /// The start of the draw list that the GPU filled last.
    #[cfg(test)]
    pub fn read_draw_list(&self, gpu: &Gpu, entries: u32) -> Vec<DrawInstance> {
        gpu.read(&self.draw_list, entries as usize)
    }

    fn upload_frame_inputs(&mut self, gpu: &Gpu, frame: &FrameContext) {
        let input = &frame.selection;
        self.frame_number = self.frame_number.wrapping_add(1);
        let previous_lod_view = self.previous_lod_view.replace(*input.lod_view);
        let inspected = frame.inspected.and_then(|index| input.scene.instances.get(index));
        let uniform = SelectionUniform {
            inspected: inspected.map_or(glam::Vec4::NEG_ONE, |instance| {
                instance.center.extend(instance.object as f32)
            }),
            frame_number: self.frame_number,
            submesh_count: self.tables.submesh_count,
            max_triangles: frame.max_triangles as f32,
            ..SelectionUniform::new(input, previous_lod_view.as_ref().unwrap_or(input.lod_view))
        };
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));

        self.tables.set_thresholds(&self.lod_infos, input.settings);
        gpu.queue.write_buffer(&self.object_table, 0, bytemuck::cast_slice(&self.tables.objects));
        gpu.queue.write_buffer(&self.level_table, 0, bytemuck::cast_slice(&self.tables.levels));

        if let (Some(open), Some(scene)) = (&input.open_leaves, &self.scene) {
            self.hlod_dither_shares.clear();
            self.hlod_dither_shares.resize(open.tree.nodes.len(), 0.0);
            for &(leaf, dither_start) in open.leaves.iter() {
                self.hlod_dither_shares[leaf] = 1.0 - dither_start;
            }
            let shares = bytemuck::cast_slice(&self.hlod_dither_shares);
            gpu.queue.write_buffer(&scene.hlod_dither_shares, 0, shares);
        }
    }

    fn create_bind_group(&self, gpu: &Gpu, pyramid: Option<&DepthPyramid>) -> wgpu::BindGroup {
        let buffers = [
            &self.uniform,
            &self.object_table,
            &self.level_table,
            &self.scene().bases,
            &self.scene().hlod_dither_shares,
            &self.indirect().counters,
            &self.draw_list,
            &self.indirect().args,
        ];
        let mips = pyramid.map_or(&self.placeholder_pyramid, |pyramid| &pyramid.mips);
        let resources = buffers.map(wgpu::Buffer::as_entire_binding).into_iter();
        let resources = resources.chain([wgpu::BindingResource::TextureView(mips)]);
        bindings::group_of(gpu, &self.pipelines.layout, resources)
    }

    fn recorder<'a, 'pass>(
        &'a self,
        commands: &'a mut wgpu::ComputePass<'pass>,
    ) -> PassRecorder<'a, 'pass> {
        commands.set_bind_group(0, self.bind_group.as_ref(), &[]);
        PassRecorder {
            pipelines: &self.pipelines,
            commands,
            chunks: &self.scene().chunks,
            level_count: self.tables.levels.len() as u32,
            bucket_kinds: self.indirect().layout.kinds() as u32,
        }
    }

    fn copy_counters(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameContext,
    ) -> StatsReadback {
        StatsReadback::start(
            gpu,
            encoder,
            &self.indirect().counters,
            frame,
            self.draw_list_capacity(),
        )
    }

    /// Decodes a finished frame's statistics, and grows the draw list if that was nearly full.
    fn read_stats(&mut self, gpu: &Gpu, readback: StatsReadback) -> Option<SelectionStats> {
        let (stats, entries) = readback.finish()?;
        let capacity = self.draw_list_capacity();
        let max_entries = max_entries(gpu);
        if entries as f32 * HEADROOM > capacity as f32 && capacity < max_entries {
            let grown = (entries as f32 * HEADROOM * HEADROOM) as u32;
            self.draw_list = create_draw_list(gpu, grown.min(max_entries));
        }
        if entries > max_entries {
            self.excess_entries.get_or_insert(entries);
        }
        Some(stats)
    }

    fn scene(&self) -> &GpuScene {
        self.scene.as_ref().expect("the scene is uploaded before it is selected from")
    }

    fn indirect(&self) -> &IndirectBuffers {
        self.indirect.as_ref().expect("a frame is selected before it is drawn")
    }

    fn draw_list_capacity(&self) -> u32 {
        (self.draw_list.size() / size_of::<DrawInstance>() as u64) as u32
    }
}

impl GpuSelection for GpuSelector {
    fn select_early(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        pass: &wgpu::ComputePassDescriptor,
        frame: &FrameContext,
        pyramid: Option<&DepthPyramid>,
    ) {
        self.upload_frame_inputs(gpu, frame);
        let layout = BucketLayout::of(&frame.selection);
        if self.indirect.as_ref().is_none_or(|indirect| indirect.layout != layout) {
            let windings = &self.scene().windings;
            self.indirect =
                Some(IndirectBuffers::new(gpu, layout, &self.tables, frame.resources, windings));
        }
        self.indirect().clear_counters(encoder);
        self.scene().clear_visible_cells(encoder);
        self.bind_group = Some(self.create_bind_group(gpu, pyramid));

        let mut commands = encoder.begin_compute_pass(pass);
        let mut recorder = self.recorder(&mut commands);
        recorder.cull_and_choose_levels(frame.selection.rule);
        recorder.fill_draw_list(&self.pipelines.early_draw_list);
    }

    fn select_late(&self, _: &Gpu, commands: &mut wgpu::ComputePass, _: &DepthPyramid) {
        self.recorder(commands).fill_draw_list(&self.pipelines.late_draw_list);
    }

    fn start_readback(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameContext,
    ) {
        let readback = self.copy_counters(gpu, encoder, frame);
        self.readbacks.push(frame.submission, readback);
        // The GPU has only one state for each instance, and no frame should go on from a probe's.
        if !frame.kind.is_visible() {
            self.restart();
        }
    }

    fn finish_readback(&mut self, gpu: &Gpu, submission: u64) -> Option<SelectionStats> {
        let readback = self.readbacks.pop(submission)?;
        self.read_stats(gpu, readback)
    }
}

fn max_entries(gpu: &Gpu) -> u32 {
    (gpu.max_storage_binding_bytes() / size_of::<DrawInstance>() as u64) as u32
}

fn create_draw_list(gpu: &Gpu, entries: u32) -> wgpu::Buffer {
    let usage =
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_SRC;
    gpu.empty_buffer("draw list", usage, entries as usize * size_of::<DrawInstance>())
}
