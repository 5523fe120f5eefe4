//! What the GPU says of a frame's clusters, read back without waiting for it.

use std::sync::mpsc::Receiver;

use bytemuck::{Pod, Zeroable};

use super::{BUDGET_DEMAND_PER_PX, RANK_SHIFT};
use crate::render::Gpu;
use crate::render::buffers::map_on_submit;
use crate::scene::View;
use crate::select::{ClusterCounts, Request, Rule, SelectionStats, Shortfall, Workload};

pub const ROOT_RANK: usize = 512;
/// Where the shaders' `Ledger` has its counts.
pub const COUNTS_OFFSET: usize = size_of::<Tally>() + 8 + 8 * (ROOT_RANK + 1);
/// In ranks, how much finer than the last bar a walk looks, and how much further it goes each
/// frame while that is not enough.
const MARGIN: u32 = 8;
const DESCENT: u32 = 16;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Tally {
    pub bar: u32,
    pub overran: u32,
    pub crowded: u32,
    pub draws: u32,
    pub least_bar: u32,
    pub queued: u32,
    pub picked: u32,
    pub instances: u32,
    pub pixels: u32,
    pub triangles: u32,
    pub occluded: u32,
    pub clusters: u32,
    pub starved: u32,
    pub max_error_px: f32,
    pub can_refine: u32,
    pub can_coarsen: u32,
}

/// What the next frames and the loader learn from one.
#[derive(Clone, Debug)]
pub struct Feedback {
    /// By group: its highest rank in any instance, or 0.
    pub wants: Vec<u32>,
    /// For the next walk.
    pub floor: u32,
    /// Whether the floor, and not the budget, held the detail back.
    pub could_be_finer: bool,
}

/// A ledger on its way back.
pub struct Reading {
    buffer: wgpu::Buffer,
    mapped: Receiver<()>,
    view: View,
    rule: Rule,
    floor: u32,
}

impl Reading {
    /// Also forgets what was wanted, which adds up over a frame and its reference.
    pub fn start(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        ledger: &wgpu::Buffer,
        groups: u32,
        request: &Request,
        floor: u32,
    ) -> Self {
        let buffer = gpu.empty_buffer(
            "ledger",
            wgpu::BufferUsages::MAP_READ,
            COUNTS_OFFSET + 4 * groups as usize,
        );
        encoder.copy_buffer_to_buffer(ledger, 0, &buffer, 0, buffer.size());
        encoder.clear_buffer(ledger, 0, Some(buffer.size()));
        Self {
            mapped: map_on_submit(encoder, &buffer),
            buffer,
            view: *request.view,
            rule: request.rule,
            floor,
        }
    }

    /// Once its frame has finished.
    pub fn finish(self) -> Option<(SelectionStats, Feedback)> {
        let _ = self.mapped.recv();
        let bytes = self.buffer.get_mapped_range(..).ok()?;
        let tally: Tally = bytemuck::pod_read_unaligned(&bytes[..size_of::<Tally>()]);
        let (pixels, triangles) = (16.0 * tally.pixels as f32, tally.triangles.into());
        let drawn =
            Workload { instances: tally.instances, triangles, pixels, ..Workload::default() }
                .overlapping_on(&self.view);
        let is_priced = matches!(self.rule, Rule::Budget(..) | Rule::Price(..));
        let is_crowded = tally.crowded != 0 || !is_priced && tally.bar > 0;
        let mut selection = SelectionStats {
            drawn,
            settled: drawn,
            occluded: Workload { triangles: tally.occluded.into(), ..Workload::default() },
            draws: tally.draws,
            max_error_px: tally.max_error_px,
            can_refine: tally.can_refine != 0 && !is_crowded,
            can_coarsen: tally.can_coarsen != 0,
            // The ρ that a group must pass to be opened.
            price: is_priced.then(|| {
                f32::from_bits(1f32.to_bits() + (tally.bar << RANK_SHIFT)) / BUDGET_DEMAND_PER_PX
            }),
            shortfall: (tally.overran != 0).then_some(Shortfall::Overran),
            clusters: ClusterCounts {
                drawn: tally.clusters,
                starved: tally.starved,
                visited: tally.queued,
                crowded: is_crowded,
            },
            ..SelectionStats::default()
        };
        selection.instances_per_level[0] = tally.instances;

        let could_be_finer =
            tally.bar == self.floor && self.floor > 0 && !matches!(self.rule, Rule::Price(..));
        let floor = tally.bar.saturating_sub(if could_be_finer { DESCENT } else { MARGIN });
        let wants = bytemuck::pod_collect_to_vec(&bytes[COUNTS_OFFSET..]);
        Some((selection, Feedback { wants, floor, could_be_finer }))
    }
}
