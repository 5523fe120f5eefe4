//! What an adapter can do, and its limits.

use wgpu::Features;

use super::{Gpu, GpuError};
use crate::settings::{Representation, Settings, ViewMode};

impl Gpu {
    /// Whether a shader can read a multisampled target. Under GL, one that is also a texture draws
    /// nothing.
    pub(super) fn can_read_samples(&self) -> bool {
        self.info.backend != wgpu::Backend::Gl
    }

    /// How GPU time is measured.
    pub fn timing(&self) -> &'static str {
        if self.has_timestamps() {
            "timestamp queries"
        } else if self.distrusts_timestamps() {
            "submit to done, since the timestamps were not believable"
        } else {
            "submit to done"
        }
    }

    pub fn has_timestamps(&self) -> bool {
        self.device.features().contains(Features::TIMESTAMP_QUERY) && !self.distrusts_timestamps()
    }

    /// Whether it has compute shaders that can bind this many storage buffers.
    pub fn can_compute(&self, storage_buffers: u32) -> bool {
        let needs =
            wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::INDIRECT_EXECUTION;
        self.adapter.get_downlevel_capabilities().flags.contains(needs)
            && self.device.limits().max_storage_buffers_per_shader_stage >= storage_buffers
    }

    pub fn max_storage_binding_bytes(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31)
    }

    /// Why this adapter cannot draw with these settings, if it cannot.
    pub fn why_unsupported(
        &self,
        Settings { view, select, geometry, .. }: &Settings,
    ) -> Option<String> {
        let lacks =
            |what| Some(format!("{} cannot {what} under {}", self.info.name, self.info.backend));
        if let Err(error) = self.check_picture_size(view.size) {
            Some(error.to_string())
        } else if view.mode == ViewMode::Wireframe
            && !self.device.features().contains(Features::POLYGON_MODE_LINE)
        {
            lacks("draw wireframes")
        } else if view.msaa && select.occlusion_culling && !self.can_read_samples() {
            lacks("cull by occlusion with MSAA on")
        } else if geometry.kind == Representation::Clusters && !self.can_draw_clusters() {
            lacks("run the compute shaders that clusters need")
        } else {
            None
        }
    }

    fn can_draw_clusters(&self) -> bool {
        let flags = self.adapter.get_downlevel_capabilities().flags;
        self.can_compute(8) && flags.contains(wgpu::DownlevelFlags::VERTEX_STORAGE)
    }

    pub(super) fn check_picture_size(&self, size: glam::UVec2) -> Result<(), GpuError> {
        let side = self.device.limits().max_texture_dimension_2d;
        if size.min_element() == 0 {
            return Err(GpuError::Unsupported("the picture has no pixels".into()));
        } else if size.max_element() <= side {
            return Ok(());
        }
        Err(GpuError::Unsupported(format!("{} draws at most {side} pixels a side", self.info.name)))
    }

    /// Refuses a buffer that is larger than the adapter allows.
    pub(super) fn check_buffer_size(&self, what: &str, bytes: usize) -> Result<(), GpuError> {
        let limit = self.device.limits().max_buffer_size;
        if bytes as u64 <= limit {
            return Ok(());
        }
        let needed = bytes >> 20;
        let limit = limit >> 20;
        Err(GpuError::Unsupported(format!(
            "{what} would take {needed} MiB, and {} allows {limit} MiB",
            self.info.name
        )))
    }
}
