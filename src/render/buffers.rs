//! Making, filling and reading buffers.

use std::collections::VecDeque;
use std::sync::mpsc;

use super::Gpu;

impl Gpu {
    /// Makes a buffer that can be written again. A failure surfaces in [`Self::check`], where
    /// `create_buffer_init` would panic.
    pub(super) fn buffer(
        &self,
        label: &str,
        usage: wgpu::BufferUsages,
        contents: &[u8],
    ) -> wgpu::Buffer {
        let buffer = self.empty_buffer(label, usage, contents.len());
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    /// Writes values at these ascending indices of a buffer, and uploads nothing else.
    pub(super) fn scatter<T: bytemuck::Pod>(
        &self,
        buffer: &wgpu::Buffer,
        indices: &[u32],
        values: &[T],
    ) {
        if indices.is_empty() {
            return;
        }
        let staged =
            self.buffer("changes", wgpu::BufferUsages::COPY_SRC, bytemuck::cast_slice(values));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let size = size_of::<T>() as u64;
        let mut from = 0;
        for run in indices.chunk_by(|a, b| a + 1 == *b) {
            let bytes = run.len() as u64 * size;
            encoder.copy_buffer_to_buffer(&staged, from, buffer, u64::from(run[0]) * size, bytes);
            from += bytes;
        }
        self.queue.submit([encoder.finish()]);
    }

    /// Reads the start of a buffer, after waiting for all that has been submitted.
    #[cfg(test)]
    pub(super) fn read<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Vec<T> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let readback = Readback::start(self, &mut encoder, buffer, count * size_of::<T>());
        self.queue.submit([encoder.finish()]);
        self.wait_until_idle().unwrap();
        readback.read(bytemuck::pod_collect_to_vec).unwrap()
    }

    pub(super) fn empty_buffer(
        &self,
        label: &str,
        usage: wgpu::BufferUsages,
        bytes: usize,
    ) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }
}

/// A copy of the start of a buffer, on its way to the CPU.
pub(super) struct Readback {
    copy: wgpu::Buffer,
    mapped: mpsc::Receiver<()>,
}

impl Readback {
    pub fn start(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        source: &wgpu::Buffer,
        bytes: usize,
    ) -> Self {
        let copy = gpu.empty_buffer("readback", wgpu::BufferUsages::MAP_READ, bytes);
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, copy.size());
        Self { mapped: map_on_submit(encoder, &copy), copy }
    }

    /// Call once the GPU has finished the commands. Returns `None` if the device was lost.
    pub fn read<T>(&self, decode: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let _ = self.mapped.recv();
        Some(decode(&self.copy.get_mapped_range(..).ok()?))
    }
}

/// The readbacks of the frames in flight, each under its frame's submission number.
pub struct ReadbackQueue<T>(VecDeque<(u64, T)>);

impl<T> Default for ReadbackQueue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> ReadbackQueue<T> {
    pub fn push(&mut self, submission: u64, readback: T) {
        self.0.push_back((submission, readback));
    }

    /// Takes this frame's readback if it has one, and drops any that are older.
    pub fn pop(&mut self, submission: u64) -> Option<T> {
        self.0.retain(|(own, _)| *own >= submission);
        self.0.pop_front_if(|(own, _)| *own == submission).map(|(_, readback)| readback)
    }
}

/// Maps `buffer` for reading after these commands. The channel closes once that has succeeded or
/// failed. Polling alone does not show it, since another thread's poll may have taken on the job.
pub(super) fn map_on_submit(
    encoder: &mut wgpu::CommandEncoder,
    buffer: &wgpu::Buffer,
) -> mpsc::Receiver<()> {
    let (pending, done) = mpsc::channel();
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., move |_| drop(pending));
    done
}
