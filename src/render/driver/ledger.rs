//! A frame's statistics, read back from the GPU without waiting for it.

use std::sync::mpsc::Receiver;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::render::Gpu;
use crate::render::buffers::map_on_submit;
use crate::scene::View;
use crate::select::{SelectionStats, Shortfall, Workload};
use crate::settings::MAX_LEVELS;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Market {
    pub reserve: f32,
    pub price: f32,
    /// Only the shaders read these.
    pub workings: [u32; 10],
    pub overloaded: u32,
    pub _padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Tally {
    pub pieces: u32,
    pub draws: u32,
    pub in_transition: u32,
    pub switches: u32,
    pub max_error_px: f32,
    pub can_refine: u32,
    pub can_coarsen: u32,
    pub cut_short: u32,
    pub dropped: u32,
    pub inspected: f32,
    pub instances_per_level: [u32; MAX_LEVELS],
}

/// The start of the shaders' `Ledger`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Ledger {
    pub market: Market,
    pub tally: Tally,
    /// The workloads that are drawn, settled and occluded.
    pub wide: [[u64; 5]; 3],
}

impl Ledger {
    /// Up to its buckets, with five workloads and the auction's bins.
    pub const FIXED_BYTES: usize = std::mem::offset_of!(Self, wide) + 8 * (25 + 4096);
}

/// What was true when a frame was submitted.
#[derive(Clone, Copy)]
pub struct Context {
    pub view: View,
    pub priced: bool,
    pub inspected: Option<usize>,
    pub capacity: u32,
}

/// A ledger on its way back.
pub struct Reading {
    buffer: wgpu::Buffer,
    mapped: Receiver<()>,
    context: Context,
}

impl Reading {
    pub fn start(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        ledger: &wgpu::Buffer,
        context: Context,
    ) -> Self {
        let buffer = gpu.empty_buffer("ledger", wgpu::BufferUsages::MAP_READ, size_of::<Ledger>());
        encoder.copy_buffer_to_buffer(ledger, 0, &buffer, 0, buffer.size());
        Self { mapped: map_on_submit(encoder, &buffer), buffer, context }
    }

    /// Once its frame has finished: the statistics, and how many pieces there were to list.
    pub fn finish(self) -> Option<(SelectionStats, u32)> {
        let _ = self.mapped.recv();
        let Ledger { market, tally, wide } =
            bytemuck::pod_read_unaligned(&self.buffer.get_mapped_range(..).ok()?);
        let Context { view, priced, inspected, capacity } = self.context;
        let [drawn, settled, occluded] =
            wide.map(|[instances, triangles, pixels, matte, per_vertex]| {
                let spared = Vec2::new(matte as f32, per_vertex as f32);
                Workload { instances: instances as u32, triangles, pixels: pixels as f32, spared }
                    .overlapping_on(&view)
            });
        let selection = SelectionStats {
            drawn,
            settled,
            occluded,
            overflow: tally.pieces.saturating_sub(capacity),
            draws: tally.draws,
            instances_per_level: tally.instances_per_level,
            in_transition: tally.in_transition,
            switches: tally.switches,
            max_error_px: tally.max_error_px,
            can_refine: tally.can_refine != 0,
            can_coarsen: tally.can_coarsen != 0,
            price: priced.then_some(market.price),
            cut_short: tally.cut_short,
            shortfall: (market.overloaded != 0).then_some(match tally.dropped {
                0 => Shortfall::Overran,
                count => Shortfall::Dropped(count),
            }),
            proxies: Default::default(),
            patches: 0,
            clusters: Default::default(),
            inspected: inspected
                .filter(|_| tally.inspected > 0.0)
                .map(|index| (index, tally.inspected - 1.0)),
        };
        Some((selection, tally.pieces))
    }
}
