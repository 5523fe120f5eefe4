//! An impostor's atlas on the GPU, bound as a material is.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::materials::BoundMaterial;
use super::pipelines::SurfaceShader;
use super::{Gpu, bindings, mesh_shader};
use crate::lod;
use crate::settings::ImpostorLayout;

/// It is drawn as one more level of a chain, and so has the same buffers bound as a mesh.
pub const IMPOSTOR_SHADER: SurfaceShader = SurfaceShader {
    file: "impostor",
    bind_group_layouts: |gpu| vec![layout(gpu)],
    vertex_buffers: &mesh_shader::VERTEX_BUFFERS,
};

/// `shaders/impostor.wgsl` describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ImpostorUniform {
    pub center: Vec3,
    pub half_side: f32,
    pub box_center: Vec3,
    pub grid: f32,
    pub box_half: Vec3,
    pub view_px: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub hemisphere: u32,
    pub unlit: u32,
}

fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    bindings::layout(gpu, "impostor", 2)
}

pub fn bind(gpu: &Gpu, impostor: &lod::Impostor) -> BoundMaterial {
    let uniform = ImpostorUniform {
        center: impostor.center,
        half_side: impostor.half_side,
        box_center: impostor.bounds.center() - impostor.center,
        grid: impostor.viewpoints.grid as f32,
        box_half: impostor.bounds.size() / 2.0,
        view_px: impostor.view_px() as f32,
        metallic: impostor.metallic,
        roughness: impostor.roughness,
        hemisphere: (impostor.viewpoints.layout == ImpostorLayout::Hemisphere).into(),
        unlit: impostor.unlit.into(),
    };
    let buffer = gpu.buffer("impostor", wgpu::BufferUsages::UNIFORM, bytemuck::bytes_of(&uniform));
    let sampler = bindings::sampler(gpu, Default::default(), false);
    let maps = [(&impostor.color, true), (&impostor.surface, false)]
        .map(|(mips, srgb)| (bindings::texture(gpu, "impostor", mips, srgb), sampler.clone()));
    BoundMaterial::plain(bindings::group(gpu, &layout(gpu), &maps, &buffer))
}
