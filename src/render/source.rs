//! Where a frame's buckets come from.

use super::clusters::Clusters;
use super::driver::Driver;
use super::{Gpu, GpuError, Resources};
use crate::select::{Bucket, DrawList, Patches};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Filled on the CPU, with the buffer that its instances were uploaded to.
    Listed(&'a DrawList, &'a wgpu::Buffer),
    /// The same, but each bucket's object is a node of an HLOD tree, with resources of its own.
    Proxies(&'a DrawList, &'a wgpu::Buffer, &'a [Resources]),
    /// Every bucket that could have an instance. Only the GPU knows which do.
    Driven(&'a Driver),
    Terrain(&'a Patches, &'a wgpu::Buffer),
    Clusters(&'a Clusters),
}

impl<'a> Source<'a> {
    pub fn buckets(self) -> &'a [Bucket] {
        match self {
            Self::Listed(list, _) | Self::Proxies(list, ..) => &list.buckets,
            Self::Driven(driver) => driver.buckets(),
            Self::Clusters(clusters) => clusters.buckets(),
            Self::Terrain(patches, _) => &patches.buckets,
        }
    }

    /// Binds what all its buckets share.
    pub fn bind(self, commands: &mut wgpu::RenderPass) {
        match self {
            Self::Listed(_, instances) | Self::Proxies(_, instances, _) => {
                commands.set_vertex_buffer(2, instances.slice(..))
            }
            Self::Driven(driver) => commands.set_vertex_buffer(2, driver.list().slice(..)),
            Self::Clusters(clusters) => clusters.bind(commands),
            Self::Terrain(_, patches) => commands.set_vertex_buffer(0, patches.slice(..)),
        }
    }
}

/// The buffer that lists from the CPU go into. It grows to the longest.
pub struct Upload(wgpu::Buffer);

impl Upload {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.empty_buffer("instances", wgpu::BufferUsages::VERTEX, 256))
    }

    pub fn write(&mut self, gpu: &Gpu, instances: &[impl bytemuck::Pod]) -> Result<(), GpuError> {
        let bytes: &[u8] = bytemuck::cast_slice(instances);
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
