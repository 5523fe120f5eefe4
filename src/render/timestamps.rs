//! GPU time for each frame and pass, read back without stalling.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::Gpu;
use super::buffers::map_on_submit;
use crate::scene::CASCADES;
use crate::units::elapsed_ms;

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
/// At this much distrust, the wall clock takes over: after four bad frames in a row, or sooner or
/// later if over a fifth of all are bad.
const MAX_DISTRUST: u32 = 16;
/// The most by which the GPU's clock may run faster than the wall clock.
const CLOCK_TOLERANCE: f64 = 1.25;
const MAX_RESOLVE_WAIT: Duration = Duration::from_millis(20);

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

/// The stamps at the beginning and end of each pass.
pub(super) type Ticks = [[u64; 2]; QUERIES as usize / 2];

#[derive(Clone)]
struct QueryBuffers {
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    /// What each pair of queries timed.
    passes: Vec<Pass>,
    /// What these queries held after their last use.
    last_ticks: Ticks,
}

enum FrameTime {
    /// The frame is running, and was submitted at this instant.
    Sampling(QueryBuffers, Instant),
    Resolving(QueryBuffers, Resolve),
    Known(GpuTime),
}

/// A finished frame's stamps on their way to the CPU.
struct Resolve {
    submission: wgpu::SubmissionIndex,
    mapped: Receiver<()>,
    /// From the frame's submission until it was seen to have finished.
    wall_ms: f64,
}

#[derive(Default)]
pub struct GpuTimer {
    in_flight: VecDeque<(u64, wgpu::SubmissionIndex, FrameTime)>,
    spare: Vec<QueryBuffers>,
    /// It stands in for the time of a frame whose stamps are not believable.
    last_believable: Option<GpuTime>,
    /// Such a frame adds four, and any other takes one off.
    distrust: u32,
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
        encoder: wgpu::CommandEncoder,
        queries: FrameQueries,
        number: u64,
    ) {
        let commands = encoder.finish();
        let start = Instant::now();
        let submission = gpu.queue.submit([commands]);
        let time = match queries.0 {
            Some(queries) => FrameTime::Sampling(queries, start),
            None => {
                // Completion is only noticed when polled, so an honest figure has to wait for it.
                wait(gpu, &submission, None);
                FrameTime::Known(GpuTime { total_ms: elapsed_ms(start), passes_ms: None })
            }
        };
        self.in_flight.push_back((number, submission, time));
    }

    /// Waits until at most this many frames are unfinished. Returns false if that takes longer than
    /// `timeout`.
    pub fn throttle(&self, gpu: &Gpu, frames_in_flight: usize, timeout: Option<Duration>) -> bool {
        let newest = self.in_flight.iter().rev().nth(frames_in_flight);
        newest.is_none_or(|(_, submission, _)| wait(gpu, submission, timeout))
    }

    /// The number and time of the oldest frame not yet reported. Without `waits`, there is none
    /// unless the GPU has finished it.
    pub fn next_time(&mut self, gpu: &Gpu, waits: bool) -> Option<(u64, GpuTime)> {
        self.resolve_finished_frames(gpu, (!waits).then_some(Duration::ZERO));
        // With no frame left to run before it, a resolve takes next to no time.
        let is_busy = matches!(self.in_flight.back()?, (_, _, FrameTime::Sampling(..)));
        let timeout = (!waits).then_some(if is_busy { Duration::ZERO } else { MAX_RESOLVE_WAIT });
        let (number, _, time) = self.in_flight.pop_front_if(|(_, _, time)| match time {
            FrameTime::Sampling(..) => false,
            FrameTime::Resolving(_, resolve) => wait(gpu, &resolve.submission, timeout),
            FrameTime::Known(_) => true,
        })?;
        match time {
            FrameTime::Sampling(..) => None,
            FrameTime::Resolving(queries, resolve) => {
                Some((number, self.read(gpu, queries, resolve)?))
            }
            FrameTime::Known(time) => Some((number, time)),
        }
    }

    /// On Apple's GPUs, a resolve in the submission that samples the stamps runs before most of them
    /// are written. So a frame's are resolved only once it has finished.
    fn resolve_finished_frames(&mut self, gpu: &Gpu, timeout: Option<Duration>) {
        for (_, submission, time) in &mut self.in_flight {
            if let FrameTime::Sampling(queries, start) = time
                && wait(gpu, submission, timeout)
            {
                *time =
                    FrameTime::Resolving(queries.clone(), queries.resolve(gpu, elapsed_ms(*start)));
            }
        }
    }

    /// Returns `None` if the device was lost.
    fn read(&mut self, gpu: &Gpu, mut queries: QueryBuffers, resolve: Resolve) -> Option<GpuTime> {
        let _ = resolve.mapped.recv();
        let ticks: Ticks =
            bytemuck::pod_read_unaligned(&queries.readable.get_mapped_range(..).ok()?);
        queries.readable.unmap();
        #[cfg(test)]
        let ticks = gpu.fault.map_or(ticks, |fault| fault.corrupt(ticks, queries.last_ticks));
        let ms_per_tick = f64::from(gpu.queue.get_timestamp_period()) / 1e6;
        let time = queries.believable_time(&ticks, ms_per_tick, resolve.wall_ms);
        queries.last_ticks = ticks;
        queries.passes.clear();
        self.spare.push(queries);

        self.distrust =
            if time.is_some() { self.distrust.saturating_sub(1) } else { self.distrust + 4 };
        if self.distrust >= MAX_DISTRUST {
            gpu.distrust_timestamps();
        }
        self.last_believable = time.or(self.last_believable);
        Some(self.last_believable.unwrap_or(GpuTime { total_ms: resolve.wall_ms, passes_ms: None }))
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
            last_ticks: Ticks::default(),
        }
    }

    fn resolve(&self, gpu: &Gpu, wall_ms: f64) -> Resolve {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&self.set, 0..2 * self.passes.len() as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, None);
        let mapped = map_on_submit(&mut encoder, &self.readable);
        Resolve { submission: gpu.queue.submit([encoder.finish()]), mapped, wall_ms }
    }

    /// The frame's time, unless its stamps are missing, out of order or longer than the wall clock
    /// allows.
    fn believable_time(&self, ticks: &Ticks, ms_per_tick: f64, wall_ms: f64) -> Option<GpuTime> {
        let mut passes_ms = [0.0; PASS_NAMES.len()];
        let (mut first, mut last) = (u64::MAX, 0);
        for ((&pass, &[begin, end]), previous) in self.passes.iter().zip(ticks).zip(self.last_ticks)
        {
            // The stamps of an empty pass may be left at zero, or under Metal at what they were.
            let is_written =
                [begin, end].iter().zip(previous).all(|(&now, before)| now != 0 && now != before);
            if is_written {
                passes_ms[pass as usize] += end.checked_sub(begin)? as f64 * ms_per_tick;
                (first, last) = (first.min(begin), last.max(end));
            }
        }
        let total_ms = last.checked_sub(first)? as f64 * ms_per_tick;
        let is_believable = total_ms > 0.0 && total_ms <= CLOCK_TOLERANCE * wall_ms + 1.0;
        is_believable.then_some(GpuTime { total_ms, passes_ms: Some(passes_ms) })
    }
}
