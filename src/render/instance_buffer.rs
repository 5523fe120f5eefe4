//! The vertex buffer for instances that the CPU has selected.

use super::{Gpu, GpuError};

/// It is made by the first write, and grows to the longest list.
#[derive(Default)]
pub struct InstanceBuffer(Option<wgpu::Buffer>);

impl InstanceBuffer {
    pub fn write(&mut self, gpu: &Gpu, instances: &[impl bytemuck::Pod]) -> Result<(), GpuError> {
        const MIN_BYTES: usize = 256;
        let bytes: &[u8] = bytemuck::cast_slice(instances);
        let buffer = match &self.0 {
            Some(buffer) if bytes.len() as u64 <= buffer.size() => buffer,
            _ => {
                gpu.check_buffer_size("the instances in view", bytes.len())?;
                let max_size = gpu.device.limits().max_buffer_size as usize;
                let size = bytes.len().next_power_of_two().clamp(MIN_BYTES, max_size);
                self.0.insert(gpu.empty_buffer("instances", wgpu::BufferUsages::VERTEX, size))
            }
        };
        gpu.queue.write_buffer(buffer, 0, bytes);
        Ok(())
    }

    /// Binds [`crate::select::DrawInstance`]s where the mesh shader reads them.
    pub fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.bind_at(super::mesh_shader::INSTANCE_SLOT, commands);
    }

    pub fn bind_at(&self, slot: u32, commands: &mut wgpu::RenderPass) {
        if let Some(buffer) = &self.0 {
            commands.set_vertex_buffer(slot, buffer.slice(..));
        }
    }
}
