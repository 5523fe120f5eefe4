//! The adapter and its device, and what goes wrong with them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use wgpu::Features;

use super::adapters;
use super::pipeline_cache::PipelineCache;
use crate::settings::AdapterChoice;

/// Clones share one device.
#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    /// The first error since the last check; those after it are only its consequences.
    first_error: Arc<Mutex<Option<GpuError>>>,
    is_lost: Arc<AtomicBool>,
    distrusts_timestamps: Arc<AtomicBool>,
    pub(super) pipelines: Arc<PipelineCache>,
    #[cfg(test)]
    pub(super) fault: Option<super::fault::Fault>,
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
    #[error("a frame of {0} triangles is refused")]
    TooManyTriangles(u64),
    #[error("{0}")]
    Unsupported(String),
    #[error("cannot use the environment {0}")]
    Environment(String),
    #[error("the graphics adapter failed: {0}")]
    Failed(String),
}

impl Gpu {
    /// The features that are used where the adapter has them.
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

    /// Another device on the same adapter, with a queue of its own.
    pub fn second_device(&self) -> Result<Self, GpuError> {
        Self::open(self.adapter.clone(), Self::OPTIONAL)
    }

    #[cfg(test)]
    pub fn without_optional_features(&self) -> Self {
        Self::open(self.adapter.clone(), Features::empty()).unwrap()
    }

    /// This device, as it would be with a faulty driver.
    #[cfg(test)]
    pub fn with_fault(&self, fault: super::fault::Fault) -> Self {
        Self { fault: Some(fault), distrusts_timestamps: Arc::default(), ..self.clone() }
    }

    /// How many clones there are, this one included.
    #[cfg(test)]
    pub fn clone_count(&self) -> usize {
        Arc::strong_count(&self.pipelines)
    }

    fn open(adapter: wgpu::Adapter, wanted: Features) -> Result<Self, GpuError> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|e| GpuError::Failed(e.to_string()))?;
        let first_error = Arc::<Mutex<Option<GpuError>>>::default();
        let record = Arc::clone(&first_error);
        device.on_uncaptured_error(Arc::new(move |error| {
            record.lock().expect("never poisoned").get_or_insert(match error {
                wgpu::Error::OutOfMemory { .. } => GpuError::OutOfMemory,
                other => GpuError::Failed(other.to_string()),
            });
        }));
        let is_lost = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&is_lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Relaxed));
        Ok(Self {
            info: adapter.get_info(),
            adapter,
            device,
            queue,
            first_error,
            is_lost,
            distrusts_timestamps: Arc::default(),
            pipelines: Arc::default(),
            #[cfg(test)]
            fault: None,
        })
    }

    /// Has frames timed by the wall clock from now on.
    pub(super) fn distrust_timestamps(&self) {
        self.distrusts_timestamps.store(true, Relaxed);
    }

    pub fn distrusts_timestamps(&self) -> bool {
        self.distrusts_timestamps.load(Relaxed)
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    pub fn description(&self) -> String {
        adapters::describe(&self.info)
    }

    /// Whether the device has been lost, as after a driver's reset. Nothing that was made with it
    /// works again.
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    /// Submits any pending uploads, and waits for all that has been submitted.
    pub(super) fn wait_until_idle(&self) -> Result<(), GpuError> {
        self.queue.submit([]);
        let done = self.device.poll(wgpu::PollType::wait_indefinitely());
        done.map_err(|error| GpuError::Failed(error.to_string()))?;
        self.check()
    }

    /// Returns the device's first error since the last check.
    pub fn check(&self) -> Result<(), GpuError> {
        let first_error = self.first_error.lock().expect("never poisoned").take();
        self.is_lost().then_some(GpuError::Lost).or(first_error).map_or(Ok(()), Err)
    }
}
