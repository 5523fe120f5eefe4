//! Where a frame's buckets come from.

use super::driver::Driver;
use super::geometry::Run;
use super::{Gpu, GpuError, Resources};
use crate::select::{Bucket, DrawInstance, DrawList};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Filled on the CPU, with the buffer that its instances were uploaded to.
    Listed(&'a DrawList, &'a wgpu::Buffer),
    /// The same, but each bucket's object is a node of an HLOD tree, with resources of its own.
    Proxies(&'a DrawList, &'a wgpu::Buffer, &'a [Resources]),
    /// Every bucket that could have an instance. Only the GPU knows which do.
    Driven(&'a Driver),
}

impl<'a> Source<'a> {
    pub fn buckets(self) -> &'a [Bucket] {
        match self {
            Self::Listed(list, _) | Self::Proxies(list, ..) => &list.buckets,
            Self::Driven(driver) => driver.buckets(),
        }
    }

    pub fn instances(self) -> &'a wgpu::Buffer {
        match self {
            Self::Listed(_, instances) | Self::Proxies(_, instances, _) => instances,
            Self::Driven(driver) => driver.list(),
        }
    }

    /// Draws the run that has this number in the bucket's level.
    pub fn draw(self, commands: &mut wgpu::RenderPass, bucket: &Bucket, number: usize, run: &Run) {
        match self {
            Self::Listed(..) | Self::Proxies(..) => {
                commands.draw_indexed(run.indices.clone(), 0, bucket.instances.clone())
            }
            Self::Driven(driver) => driver.draw(commands, bucket, number),
        }
    }
}

/// The buffer that lists from the CPU go into. It grows to the longest.
pub struct Upload(wgpu::Buffer);

impl Upload {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.empty_buffer("instances", wgpu::BufferUsages::VERTEX, size_of::<DrawInstance>()))
    }

    pub fn write(&mut self, gpu: &Gpu, list: &DrawList) -> Result<(), GpuError> {
        let bytes: &[u8] = bytemuck::cast_slice(&list.instances);
        if bytes.len() as u64 > self.0.size() {
            gpu.admit("the instances in view", bytes.len())?;
            let size =
                bytes.len().next_power_of_two().min(gpu.device.limits().max_buffer_size as usize);
            self.0 = gpu.empty_buffer("instances", wgpu::BufferUsages::VERTEX, size);
        }
        gpu.queue.write_buffer(&self.0, 0, bytes);
        Ok(())
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.0
    }
}
