//! GPU time for each frame and pass, read back without stalling.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use super::Gpu;
use super::buffers::map_on_submit;
use crate::scene::CASCADES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Select,
    Shadows,
    Opaque,
    Backdrop,
    Occlusion,
    Blended,
}

pub const PASS_NAMES: [&str; 6] =
    ["select", "shadows", "opaque", "backdrop", "occlusion", "blended"];
/// Each pass takes two queries. There is a pass for each cascade, and a second opaque one after
/// occlusion culling.
const QUERIES: u32 = 2 * (PASS_NAMES.len() + CASCADES) as u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GpuTime {
    pub total_ms: f64,
    /// In the order of [`PASS_NAMES`]. Without timestamp queries there are none, and the total
    /// runs from submission to completion.
    pub passes_ms: Option<[f64; PASS_NAMES.len()]>,
}

impl GpuTime {
    /// The part of the time that selection took, or zero if that is not known.
    pub fn selecting_ms(&self) -> f64 {
        self.passes_ms.map_or(0.0, |ms| ms[Pass::Select as usize] + ms[Pass::Occlusion as usize])
    }
}

/// One frame's timestamp queries, if the adapter has them and the frame is timed.
pub struct FrameQueries(Option<QueryBuffers>);

struct QueryBuffers {
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    /// What each pair of queries timed.
    passes: Vec<Pass>,
}

enum FrameTime {
    Pending(QueryBuffers, Receiver<()>),
    Known(GpuTime),
}

#[derive(Default)]
pub struct GpuTimer {
    in_flight: VecDeque<(u64, wgpu::SubmissionIndex, FrameTime)>,
    spare: Vec<QueryBuffers>,
}

impl FrameQueries {
    pub fn none() -> Self {
        Self(None)
    }

    pub fn render_pass(&mut self, pass: Pass) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        self.next_pair(pass).map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    pub fn compute_pass(&mut self, pass: Pass) -> wgpu::ComputePassDescriptor<'_> {
        let timestamp_writes =
            self.next_pair(pass).map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            });
        wgpu::ComputePassDescriptor { label: Some(PASS_NAMES[pass as usize]), timestamp_writes }
    }

    fn next_pair(&mut self, pass: Pass) -> Option<(&wgpu::QuerySet, u32)> {
        let queries = self.0.as_mut()?;
        queries.passes.push(pass);
        Some((&queries.set, 2 * (queries.passes.len() as u32 - 1)))
    }
}

impl GpuTimer {
    pub fn start_frame(&mut self, gpu: &Gpu) -> FrameQueries {
        FrameQueries(
            gpu.has_timestamps()
                .then(|| self.spare.pop().unwrap_or_else(|| QueryBuffers::new(gpu))),
        )
    }

    pub fn submit(
        &mut self,
        gpu: &Gpu,
        mut encoder: wgpu::CommandEncoder,
        queries: FrameQueries,
        number: u64,
    ) {
        let Some(queries) = queries.0 else {
            // Completion is only noticed when polled, so an honest figure has to wait for it.
            let commands = encoder.finish();
            let start = Instant::now();
            let submission = gpu.queue.submit([commands]);
            wait(gpu, &submission, None);
            let time = GpuTime { total_ms: start.elapsed().as_secs_f64() * 1e3, passes_ms: None };
            return self.in_flight.push_back((number, submission, FrameTime::Known(time)));
        };
        encoder.resolve_query_set(
            &queries.set,
            0..2 * queries.passes.len() as u32,
            &queries.resolved,
            0,
        );
        encoder.copy_buffer_to_buffer(&queries.resolved, 0, &queries.readable, 0, None);
        let mapped = map_on_submit(&mut encoder, &queries.readable);
        let submission = gpu.queue.submit([encoder.finish()]);
        self.in_flight.push_back((number, submission, FrameTime::Pending(queries, mapped)));
    }

    /// Waits until at most this many frames are unfinished. Returns false if that takes longer than
    /// `timeout`.
    pub fn throttle(&self, gpu: &Gpu, frames_in_flight: usize, timeout: Option<Duration>) -> bool {
        for (_, submission, time) in self.in_flight.iter().rev().skip(frames_in_flight) {
            if !wait(gpu, submission, timeout) {
                return false;
            }
            if let FrameTime::Pending(_, mapped) = time {
                let _ = mapped.recv();
            }
        }
        true
    }

    /// The number and time of the oldest frame not yet reported, if the GPU has finished it.
    pub fn next_time(&mut self, gpu: &Gpu) -> Option<(u64, GpuTime)> {
        // A lost device is reported by the next draw.
        let _ = gpu.device.poll(wgpu::PollType::Poll);
        let (number, _, time) = self.in_flight.pop_front_if(|(_, _, time)| match time {
            FrameTime::Pending(_, mapped) => mapped.try_recv() != Err(TryRecvError::Empty),
            FrameTime::Known(_) => true,
        })?;
        match time {
            FrameTime::Known(time) => Some((number, time)),
            FrameTime::Pending(mut queries, _) => {
                let time = queries.read(gpu)?;
                queries.passes.clear();
                self.spare.push(queries);
                Some((number, time))
            }
        }
    }
}

/// Returns false on a timeout. A lost device is reported by the next draw.
fn wait(gpu: &Gpu, submission: &wgpu::SubmissionIndex, timeout: Option<Duration>) -> bool {
    let until_done = wgpu::PollType::Wait { submission_index: Some(submission.clone()), timeout };
    !matches!(gpu.device.poll(until_done), Err(wgpu::PollError::Timeout))
}

impl QueryBuffers {
    fn new(gpu: &Gpu) -> Self {
        let bytes = (QUERIES * wgpu::QUERY_SIZE) as usize;
        let set = wgpu::QuerySetDescriptor {
            label: Some("timestamps"),
            ty: wgpu::QueryType::Timestamp,
            count: QUERIES,
        };
        Self {
            set: gpu.device.create_query_set(&set),
            resolved: gpu.empty_buffer(
                "timestamps",
                wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                bytes,
            ),
            readable: gpu.empty_buffer("timestamps", wgpu::BufferUsages::MAP_READ, bytes),
            passes: Vec::new(),
        }
    }

    fn read(&self, gpu: &Gpu) -> Option<GpuTime> {
        let ticks: [[u64; 2]; QUERIES as usize / 2] =
            bytemuck::pod_read_unaligned(&self.readable.get_mapped_range(..).ok()?);
        self.readable.unmap();
        let ticks = &ticks[..self.passes.len()];
        let ms = |[begin, end]: [u64; 2]| {
            end.saturating_sub(begin) as f64 * f64::from(gpu.queue.get_timestamp_period()) / 1e6
        };
        // Some drivers leave the stamps of an empty pass at zero.
        let stamps = || ticks.as_flattened().iter().copied().filter(|&tick| tick != 0);
        let span = [stamps().min().unwrap_or(0), stamps().max().unwrap_or(0)];
        let mut passes_ms = [0.0; PASS_NAMES.len()];
        for (&pass, &span) in self.passes.iter().zip(ticks) {
            passes_ms[pass as usize] += ms(span);
        }
        Some(GpuTime { total_ms: ms(span), passes_ms: Some(passes_ms) })
    }
}
