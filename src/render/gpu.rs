//! The adapter and its device, and what goes wrong with them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};

use wgpu::Features;

use super::adapters;
use crate::settings::{AdapterChoice, Representation, Settings, ViewMode};

/// Clones share one device.
#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    /// The first error since the last check; those after it are only its consequences.
    fault: Arc<Mutex<Option<GpuError>>>,
    is_lost: Arc<AtomicBool>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GpuError {
    #[error(
        "no graphics adapter was found; install your GPU's driver, or a software one such as \
         Mesa's lavapipe (mesa-vulkan-drivers on Debian and Ubuntu)"
    )]
    NoAdapter,
    #[error("the graphics adapter ran out of memory; try fewer instances or a smaller view")]
    OutOfMemory,
    #[error("the graphics device was lost")]
    Lost,
    #[error("{0}")]
    Unsupported(String),
    #[error("the graphics adapter failed: {0}")]
    Failed(String),
}

impl Gpu {
    /// Used where the adapter has them.
    const OPTIONAL: Features = Features::TIMESTAMP_QUERY
        .union(Features::POLYGON_MODE_LINE)
        .union(Features::INDIRECT_FIRST_INSTANCE);

    pub fn headless(choice: &AdapterChoice) -> Result<Self, GpuError> {
        let instance =
            adapters::instance(wgpu::InstanceDescriptor::new_without_display_handle(), choice);
        Self::new(&instance, None, choice)
    }

    pub fn new(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        choice: &AdapterChoice,
    ) -> Result<Self, GpuError> {
        Self::open(adapters::find(instance, surface, choice)?, Self::OPTIONAL)
    }

    #[cfg(test)]
    pub fn without_optional_features(&self) -> Self {
        Self::open(self.adapter.clone(), Features::empty()).unwrap()
    }

    fn open(adapter: wgpu::Adapter, wanted: Features) -> Result<Self, GpuError> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|e| GpuError::Failed(e.to_string()))?;
        let fault = Arc::<Mutex<Option<GpuError>>>::default();
        let record = Arc::clone(&fault);
        device.on_uncaptured_error(Arc::new(move |error| {
            record.lock().expect("never poisoned").get_or_insert(match error {
                wgpu::Error::OutOfMemory { .. } => GpuError::OutOfMemory,
                other => GpuError::Failed(other.to_string()),
            });
        }));
        let is_lost = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&is_lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Relaxed));
        Ok(Self { info: adapter.get_info(), adapter, device, queue, fault, is_lost })
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    pub fn description(&self) -> String {
        adapters::describe(&self.info)
    }

    /// After a driver's reset, say. Nothing that was made with it works again.
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    /// Under GL, a multisampled target that is also a texture draws nothing.
    pub(super) fn can_read_samples(&self) -> bool {
        self.info.backend != wgpu::Backend::Gl
    }

    /// How GPU time is measured.
    pub fn timing(&self) -> &'static str {
        if self.has_timestamps() { "timestamp queries" } else { "submit to done" }
    }

    pub fn has_timestamps(&self) -> bool {
        self.device.features().contains(Features::TIMESTAMP_QUERY)
    }

    /// Whether it has compute shaders that can bind this many storage buffers.
    pub fn can_compute(&self, storage_buffers: u32) -> bool {
        let needs =
            wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::INDIRECT_EXECUTION;
        self.adapter.get_downlevel_capabilities().flags.contains(needs)
            && self.device.limits().max_storage_buffers_per_shader_stage >= storage_buffers
    }

    /// In bytes, of a storage buffer.
    pub fn largest_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31)
    }

    /// Why this adapter cannot draw with these settings, if it cannot.
    pub fn refusal(&self, Settings { view, select, geometry, .. }: &Settings) -> Option<String> {
        let lacks =
            |what| Some(format!("{} cannot {what} under {}", self.info.name, self.info.backend));
        if let Err(refusal) = self.admit_picture(view.size) {
            Some(refusal.to_string())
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

    /// Submits any pending uploads, and waits for all that has been submitted.
    pub(super) fn finish(&self) -> Result<(), GpuError> {
        self.queue.submit([]);
        let done = self.device.poll(wgpu::PollType::wait_indefinitely());
        done.map_err(|error| GpuError::Failed(error.to_string()))?;
        self.check()
    }

    /// Reports what the device has complained of since the last check.
    pub fn check(&self) -> Result<(), GpuError> {
        let fault = self.fault.lock().expect("never poisoned").take();
        self.is_lost().then_some(GpuError::Lost).or(fault).map_or(Ok(()), Err)
    }

    pub(super) fn admit_picture(&self, size: glam::UVec2) -> Result<(), GpuError> {
        let side = self.device.limits().max_texture_dimension_2d;
        if size.min_element() == 0 {
            return Err(GpuError::Unsupported("the picture has no pixels".into()));
        } else if size.max_element() <= side {
            return Ok(());
        }
        Err(GpuError::Unsupported(format!("{} draws at most {side} pixels a side", self.info.name)))
    }

    /// Refuses a buffer that is larger than the adapter allows.
    pub(super) fn admit(&self, what: &str, bytes: usize) -> Result<(), GpuError> {
        let limit = self.device.limits().max_buffer_size;
        if bytes as u64 <= limit {
            return Ok(());
        }
        let (needed, limit) = (bytes >> 20, limit >> 20);
        Err(GpuError::Unsupported(format!(
            "{what} would take {needed} MiB, and {} allows {limit} MiB",
            self.info.name
        )))
    }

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
