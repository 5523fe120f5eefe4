//! Selection on the GPU. Compute shaders cull, choose, move transitions on and fill indirect
//! draws; the CPU sends one request a frame, and hears of the result frames later.
//!
//! `src/select` is the reference for all of it but occlusion culling.

pub mod hierarchy;
pub mod ledger;
mod population;
mod shelves;
pub mod stages;
pub mod tables;

use self::ledger::{Context, Reading};
use self::population::Population;
use self::shelves::{Shape, Shelves};
use self::stages::{Run, Stages};
use self::tables::Tables;
use super::pyramid::Pyramid;
use super::{Gpu, GpuError, Shot, bindings};
use crate::scene::{Basis, Scene, View};
use crate::select::{Bucket, DrawInstance, LodInfo, Request, Rule, SelectionStats};
use crate::settings::SelectSettings;

const STORAGE_BUFFERS: u32 = 12;
/// 16 MiB, in which a sudden turn cannot overflow any but the largest scenes.
const FIRST_CAPACITY: u32 = 1 << 18;
/// The list grows by this factor when it is within that of being full, so that a view that fills
/// up gradually never overflows.
const HEADROOM: f32 = 1.15;

pub struct Driver {
    stages: Stages,
    tables: Tables,
    request: wgpu::Buffer,
    objects: wgpu::Buffer,
    levels: wgpu::Buffer,
    /// Of `DrawInstance`s.
    list: wgpu::Buffer,
    no_pyramid: wgpu::TextureView,
    population: Option<Population>,
    /// On their way to the population's.
    shares: Vec<f32>,
    shelves: Option<Shelves>,
    /// A cell that was not visited in the frame before this one starts afresh.
    frame: u32,
    last_lod_view: Option<View>,
    /// The pieces of a frame that no list on this adapter could hold.
    too_many: Option<u32>,
}

/// One frame's selection, between its two halves.
pub struct Selecting {
    group: wgpu::BindGroup,
    context: Context,
}

fn most_pieces(gpu: &Gpu) -> u32 {
    (gpu.largest_binding() / size_of::<DrawInstance>() as u64) as u32
}

fn list_of(gpu: &Gpu, pieces: u32) -> wgpu::Buffer {
    let usage =
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_SRC;
    gpu.empty_buffer("draw list", usage, pieces as usize * size_of::<DrawInstance>())
}

impl Driver {
    /// Why this adapter cannot select from this scene, if it cannot.
    pub fn refusal(driver: Option<&Self>, gpu: &Gpu, scene: &Scene) -> Option<String> {
        let (limits, name) = (gpu.device.limits(), &gpu.info.name);
        if !gpu.can_compute(STORAGE_BUFFERS)
            || !gpu.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
        {
            Some(format!(
                "{name} lacks the compute shaders or indirect draws for it under {}",
                gpu.info.backend
            ))
        } else if (scene.bases.len() * size_of::<Basis>()) as u64
            > limits.max_storage_buffer_binding_size
        {
            Some(format!("the models have more placements than {name} can bind"))
        } else {
            let (pieces, most) = (driver?.too_many?, most_pieces(gpu));
            Some(format!("a frame had {pieces} instances to draw, and {name} can list {most}"))
        }
    }

    pub fn new(gpu: &Gpu, shot: &Shot, lod_infos: &[LodInfo]) -> Self {
        let tables = Tables::new(lod_infos, shot.resources);
        let table = |label, bytes| gpu.empty_buffer(label, wgpu::BufferUsages::STORAGE, bytes);
        Self {
            stages: Stages::new(gpu),
            request: gpu.empty_buffer(
                "request",
                wgpu::BufferUsages::UNIFORM,
                size_of::<tables::Request>(),
            ),
            objects: table("objects", size_of_val(&tables.objects[..])),
            levels: table("levels", size_of_val(&tables.levels[..])),
            tables,
            list: list_of(gpu, FIRST_CAPACITY),
            no_pyramid: Pyramid::none(gpu),
            population: None,
            shares: Vec::new(),
            shelves: None,
            frame: 0,
            last_lod_view: None,
            too_many: None,
        }
    }

    pub fn forget_scene(&mut self) {
        (self.population, self.too_many) = (None, None);
        self.restart();
    }

    /// Forgets levels and transitions, so that the next frame is settled.
    pub fn restart(&mut self) {
        (self.shelves, self.last_lod_view) = (None, None);
        self.frame = self.frame.wrapping_add(1);
    }

    /// Uploads the scene if it is new. It then selects once with nothing drawn, and waits to learn
    /// how long a list the first frame needs.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        shot: &Shot,
        lod_infos: &[LodInfo],
    ) -> Result<(), GpuError> {
        let tree = shot.request.open.map(|open| open.tree.nodes[0].key);
        if self.population.as_ref().is_some_and(|own| tree.is_none() || own.tree == tree) {
            return Ok(());
        }
        self.forget_scene();
        self.population = Some(Population::upload(gpu, shot.request, lod_infos)?);
        let settings =
            &SelectSettings { occlusion_culling: false, ..shot.request.settings.clone() };
        let shot = &Shot { request: &Request { settings, ..*shot.request }, ..*shot };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let selecting = self.select(gpu, &mut encoder, &Default::default(), shot, lod_infos, None);
        let reading = self.report(gpu, &mut encoder, selecting);
        gpu.queue.submit([encoder.finish()]);
        gpu.finish()?;
        self.read(gpu, reading);
        self.restart();
        Ok(())
    }

    /// Lists the casters and all that is in view; or, given a pyramid, what showed last frame.
    pub fn select(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        pass: &wgpu::ComputePassDescriptor,
        &Shot { request, resources, inspected, .. }: &Shot,
        lod_infos: &[LodInfo],
        pyramid: Option<&Pyramid>,
    ) -> Selecting {
        self.send(gpu, request, lod_infos, inspected);
        let population = self.population.as_ref().expect("prepared");
        let shape = Shape::of(request);
        self.shelves.take_if(|shelves| shelves.shape != shape);
        let shelves = self.shelves.get_or_insert_with(|| {
            Shelves::new(gpu, shape, &self.tables, resources, &population.handedness)
        });
        // All but the reserve.
        encoder.clear_buffer(&shelves.ledger, 4, None);
        population
            .chunks
            .iter()
            .for_each(|chunk| encoder.clear_buffer(&chunk.gathered, 0, Some(4)));

        let Self { objects, levels, list, .. } = &*self;
        let Shelves { ledger, arguments, .. } = self.shelves();
        let Population { bases, shares, .. } = population;
        let buffers = [&self.request, objects, levels, bases, shares, ledger, list, arguments];
        let mips =
            wgpu::BindingResource::TextureView(pyramid.map_or(&self.no_pyramid, |p| &p.mips));
        let bound = buffers.map(wgpu::Buffer::as_entire_binding).into_iter().chain([mips]);
        let group = bindings::group_of(gpu, &self.stages.layout, bound);

        let mut commands = encoder.begin_compute_pass(pass);
        let mut run = self.run(&mut commands, &group);
        run.choose(request.rule);
        run.list(false);
        let priced = matches!(request.rule, Rule::Budget(..) | Rule::Price(..));
        Selecting {
            group,
            context: Context { view: *request.view, priced, inspected, capacity: self.capacity() },
        }
    }

    /// Once the pyramid is built: lists what it does not hide, and has not been drawn yet.
    pub fn select_late(&self, commands: &mut wgpu::ComputePass, selecting: &Selecting) {
        self.run(commands, &selecting.group).list(true);
    }

    pub fn report(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        selecting: Selecting,
    ) -> Reading {
        Reading::start(gpu, encoder, &self.shelves().ledger, selecting.context)
    }

    /// Takes in a finished frame, and makes room for more like it.
    pub fn read(&mut self, gpu: &Gpu, reading: Reading) -> Option<SelectionStats> {
        let (selection, pieces) = reading.finish()?;
        let most = most_pieces(gpu);
        if pieces as f32 * HEADROOM > self.capacity() as f32 && self.capacity() < most {
            self.list = list_of(gpu, ((pieces as f32 * HEADROOM * HEADROOM) as u32).min(most));
        }
        self.too_many = self.too_many.or((pieces > most).then_some(pieces));
        Some(selection)
    }

    pub fn buckets(&self) -> &[Bucket] {
        &self.shelves().buckets
    }

    pub fn list(&self) -> &wgpu::Buffer {
        &self.list
    }

    /// Draws the run that has this number in the bucket's level.
    pub fn draw(&self, commands: &mut wgpu::RenderPass, bucket: &Bucket, run: usize) {
        let Shelves { shape, arguments, .. } = self.shelves();
        let first_run = self.tables.level(bucket.object, bucket.level).first_run as usize;
        let index = shape.kind_of(bucket) * self.tables.runs as usize + first_run + run;
        commands.draw_indexed_indirect(
            arguments,
            (index * size_of::<wgpu::util::DrawIndexedIndirectArgs>()) as u64,
        );
    }

    fn send(
        &mut self,
        gpu: &Gpu,
        request: &Request,
        lod_infos: &[LodInfo],
        inspected: Option<usize>,
    ) {
        self.frame = self.frame.wrapping_add(1);
        let last_lod_view = self.last_lod_view.replace(*request.lod_view);
        let inspected = inspected.and_then(|index| request.scene.instances.get(index));
        let uniform = tables::Request {
            inspected: inspected
                .map_or(glam::Vec4::NEG_ONE, |one| one.center.extend(one.object as f32)),
            frame: self.frame,
            runs: self.tables.runs,
            ..tables::Request::of(request, last_lod_view.as_ref().unwrap_or(request.lod_view))
        };
        if let (Some(open), Some(population)) = (request.open, &self.population) {
            self.shares.clear();
            self.shares.resize(open.tree.nodes.len(), 0.0);
            open.leaves.iter().for_each(|&(leaf, from)| self.shares[leaf] = 1.0 - from);
            gpu.queue.write_buffer(&population.shares, 0, bytemuck::cast_slice(&self.shares));
        }
        self.tables.set_thresholds(lod_infos, request.settings);
        gpu.queue.write_buffer(&self.request, 0, bytemuck::bytes_of(&uniform));
        gpu.queue.write_buffer(&self.objects, 0, bytemuck::cast_slice(&self.tables.objects));
        gpu.queue.write_buffer(&self.levels, 0, bytemuck::cast_slice(&self.tables.levels));
    }

    fn run<'a, 'pass>(
        &'a self,
        commands: &'a mut wgpu::ComputePass<'pass>,
        group: &wgpu::BindGroup,
    ) -> Run<'a, 'pass> {
        commands.set_bind_group(0, group, &[]);
        let chunks = &self.population.as_ref().expect("prepared").chunks;
        let buckets =
            [self.tables.levels.len(), self.shelves().shape.kinds()].map(|count| count as u32);
        Run { stages: &self.stages, commands, chunks, buckets }
    }

    fn shelves(&self) -> &Shelves {
        self.shelves.as_ref().expect("a frame has been selected")
    }

    fn capacity(&self) -> u32 {
        (self.list.size() / size_of::<DrawInstance>() as u64) as u32
    }
}
