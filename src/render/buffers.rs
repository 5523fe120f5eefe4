//! Making, filling and reading buffers.

use std::sync::mpsc;

use super::Gpu;

impl Gpu {
    /// A buffer that can be written again. Failure surfaces in [`Self::check`], where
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

    /// Writes values to these rising places of a buffer, and uploads nothing else.
    pub(super) fn scatter<T: bytemuck::Pod>(
        &self,
        buffer: &wgpu::Buffer,
        places: &[u32],
        values: &[T],
    ) {
        if places.is_empty() {
            return;
        }
        let staged =
            self.buffer("changes", wgpu::BufferUsages::COPY_SRC, bytemuck::cast_slice(values));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let (mut from, size) = (0, size_of::<T>() as u64);
        for run in places.chunk_by(|a, b| a + 1 == *b) {
            let bytes = run.len() as u64 * size;
            encoder.copy_buffer_to_buffer(&staged, from, buffer, u64::from(run[0]) * size, bytes);
            from += bytes;
        }
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for all that has been submitted.
    #[cfg(test)]
    pub(super) fn read<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Vec<T> {
        let copy = self.empty_buffer("copy", wgpu::BufferUsages::MAP_READ, count * size_of::<T>());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, copy.size());
        let mapped = map_on_submit(&mut encoder, &copy);
        self.queue.submit([encoder.finish()]);
        self.finish().unwrap();
        let _ = mapped.recv();
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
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
