//! Bind groups, whose bindings count up from 0. The usual shape is sampled textures, then a
//! uniform buffer.

use glam::UVec2;
use image::RgbaImage;
use wgpu::util::DeviceExt;

use super::Gpu;

pub const UNIFORM: wgpu::BindingType = buffer(wgpu::BufferBindingType::Uniform);

pub const READ: wgpu::BindingType = buffer(wgpu::BufferBindingType::Storage { read_only: true });
pub const READ_WRITE: wgpu::BindingType =
    buffer(wgpu::BufferBindingType::Storage { read_only: false });

const fn buffer(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub const fn texture_2d(filterable: bool, multisampled: bool) -> wgpu::BindingType {
    wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled,
    }
}

pub fn layout_of(
    gpu: &Gpu,
    label: &str,
    visibility: wgpu::ShaderStages,
    types: impl IntoIterator<Item = wgpu::BindingType>,
) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = (0..)
        .zip(types)
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(label),
        entries: &entries,
    })
}

pub fn group_of<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}

pub fn buffers<const N: usize>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    buffers: [&wgpu::Buffer; N],
) -> wgpu::BindGroup {
    group_of(gpu, layout, buffers.map(wgpu::Buffer::as_entire_binding))
}

/// The layout of so many textures, each followed by its sampler, and then a uniform buffer.
pub fn layout(gpu: &Gpu, label: &str, textures: usize) -> wgpu::BindGroupLayout {
    let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    let types = [texture_2d(true, false), sampler].repeat(textures).into_iter().chain([UNIFORM]);
    layout_of(gpu, label, wgpu::ShaderStages::VERTEX_FRAGMENT, types)
}

/// A bind group for [`layout`].
pub fn group(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    textures: &[(wgpu::TextureView, wgpu::Sampler)],
    uniform: &wgpu::Buffer,
) -> wgpu::BindGroup {
    let pairs = textures.iter().flat_map(|(view, sampler)| {
        [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)]
    });
    group_of(gpu, layout, pairs.chain([uniform.as_entire_binding()]))
}

/// `mips` runs from the largest down.
pub fn texture(gpu: &Gpu, label: &str, mips: &[RgbaImage], srgb: bool) -> wgpu::TextureView {
    let format =
        if srgb { wgpu::TextureFormat::Rgba8UnormSrgb } else { wgpu::TextureFormat::Rgba8Unorm };
    let texels = mips.iter().map(|mip| mip.as_raw().as_slice()).collect::<Vec<_>>().concat();
    texture_of(gpu, label, format, mips[0].dimensions().into(), mips.len(), &texels)
}

/// `texels` holds all the mips, from the largest down.
pub fn texture_of(
    gpu: &Gpu,
    label: &str,
    format: wgpu::TextureFormat,
    size: UVec2,
    mips: usize,
    texels: &[u8],
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: mips as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), texels);
    texture.create_view(&Default::default())
}

pub fn sampler(gpu: &Gpu, wrap: [wgpu::AddressMode; 2], nearest: bool) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: wrap[0],
        address_mode_v: wrap[1],
        mag_filter: if nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        // In software, anisotropic filtering costs several times the rest of the frame.
        anisotropy_clamp: if nearest || gpu.is_software() { 1 } else { 16 },
        ..Default::default()
    })
}
