//! Finding the adapter that the user asks for.

use wgpu::Backends;

use super::GpuError;
use crate::settings::{AdapterChoice, Backend, name_of};

/// Turns off wgpu's validation of indirect draws, which adds a pass before each of ours. Their
/// arguments come from our own shaders, which keep them in range.
pub fn instance(
    mut descriptor: wgpu::InstanceDescriptor,
    choice: &AdapterChoice,
) -> wgpu::Instance {
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    descriptor = descriptor.with_env();
    descriptor.backends = match choice.backend {
        None => descriptor.backends,
        Some(Backend::Vulkan) => Backends::VULKAN,
        Some(Backend::Metal) => Backends::METAL,
        Some(Backend::Dx12) => Backends::DX12,
        Some(Backend::Gl) => Backends::GL,
    };
    wgpu::Instance::new(descriptor)
}

pub fn find(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface>,
    choice: &AdapterChoice,
) -> Result<wgpu::Adapter, GpuError> {
    let none = || match choice.backend {
        Some(backend) => {
            GpuError::Unsupported(format!("this system has no {} adapter", name_of(backend)))
        }
        None => GpuError::NoAdapter,
    };
    let Some(name) = &choice.adapter else {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        return pollster::block_on(instance.request_adapter(&options)).map_err(|_| none());
    };
    let mut all = pollster::block_on(instance.enumerate_adapters(Backends::all()));
    all.retain(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
    let names: Vec<_> = all.iter().map(|adapter| describe(&adapter.get_info())).collect();
    match names.iter().position(|own| own.to_lowercase().contains(&name.trim().to_lowercase())) {
        Some(index) => Ok(all.swap_remove(index)),
        None if all.is_empty() => Err(none()),
        None => Err(GpuError::Unsupported(format!(
            "no adapter is named {name:?}; there are: {}",
            names.join("; ")
        ))),
    }
}

/// The adapter's name and backend, marked if it is not a real GPU.
pub fn describe(info: &wgpu::AdapterInfo) -> String {
    let software = if info.device_type == wgpu::DeviceType::Cpu { ", software" } else { "" };
    format!("{} [{}{software}]", info.name, info.backend)
}
