//! A height field on the GPU, and the grid that its patches are instances of.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2};

use super::materials::BoundMaterial;
use super::mesh_shader::buffer_of;
use super::pipelines::SurfaceShader;
use super::{BucketEncoder, Gpu, GpuError, bindings, ground_maps, targets};
use crate::lod::terrain::PATCH_CELLS;
use crate::mesh::HeightField;
use crate::select::{Bucket, Patch};

const TERRAIN_SHADER: SurfaceShader = SurfaceShader {
    file: "terrain",
    bind_group_layouts: |gpu| vec![layout(gpu)],
    vertex_buffers: &[buffer_of::<Patch>(wgpu::VertexStepMode::Instance, &PATCH_ATTRIBUTES)],
};

pub const PATCH_ATTRIBUTES: [wgpu::VertexAttribute; 6] = wgpu::vertex_attr_array![0 => Uint32x2, 1 => Uint32, 2 => Float32, 3 => Unorm8x4, 4 => Unorm8x4, 5 => Unorm8x4];

/// `shaders/terrain.wgsl` describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct TerrainUniform {
    pub last: UVec2,
    pub spacing: Vec2,
    pub lowest: f32,
    pub relief: f32,
    pub row_shift: u32,
    pub _padding: u32,
}

pub struct TerrainBuffers {
    material: BoundMaterial,
    indices: wgpu::Buffer,
}

fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    let types = [
        bindings::texture_2d(false, false),
        bindings::texture_2d(true, false),
        sampler,
        bindings::UNIFORM,
    ];
    bindings::layout_of(gpu, "terrain", wgpu::ShaderStages::VERTEX_FRAGMENT, types)
}

impl TerrainBuffers {
    pub fn upload(gpu: &Gpu, field: &HeightField) -> Result<Self, GpuError> {
        let (heights, row_shift) = upload_heights(gpu, field)?;
        let uniform = TerrainUniform {
            last: field.last(),
            spacing: field.spacing,
            lowest: field.bounds.min.y,
            // Low hills get no snow.
            relief: field.bounds.size().y.max(15.0 * field.spacing.x),
            row_shift,
            _padding: 0,
        };
        let uniform =
            gpu.buffer("terrain", wgpu::BufferUsages::UNIFORM, bytemuck::bytes_of(&uniform));
        let (noise, sampler) =
            ground_maps::sampled(gpu, &ground_maps::noise(), wgpu::AddressMode::Repeat);
        let resources = [
            wgpu::BindingResource::TextureView(&heights),
            wgpu::BindingResource::TextureView(&noise),
            wgpu::BindingResource::Sampler(&sampler),
            uniform.as_entire_binding(),
        ];
        Ok(Self {
            // The material is two-sided, since culling can drop a face that is seen edge on, and
            // with it the only cover of a pixel.
            material: BoundMaterial::plain(bindings::group_of(gpu, &layout(gpu), resources)),
            indices: gpu.buffer("patch", wgpu::BufferUsages::INDEX, bytemuck::cast_slice(&grid())),
        })
    }

    /// Draws the bucket's patches, which must be bound to vertex buffer slot 0.
    pub fn draw(&self, triangles_per_patch: u32, bucket: &Bucket, encoder: &mut BucketEncoder) {
        if encoder.set_material(&TERRAIN_SHADER, &self.material) {
            encoder.commands.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            encoder.commands.draw_indexed(0..3 * triangles_per_patch, 0, bucket.instances.clone());
        }
    }
}

/// The indices of a patch's cells, and then of those of its skirt.
fn grid() -> Vec<[u16; 6]> {
    let side = PATCH_CELLS as u16 + 3;
    let inner = 1..=PATCH_CELLS as u16;
    let mut cells: Vec<_> =
        (0..side - 1).flat_map(|y| (0..side - 1).map(move |x| (x, y))).collect();
    cells.sort_by_key(|(x, y)| !(inner.contains(x) && inner.contains(y)));
    let corners = [0, side, side + 1, 0, side + 1, 1];
    cells.into_iter().map(|(x, y)| corners.map(|corner| y * side + x + corner)).collect()
}

/// Wraps the samples into a roughly square texture, so that a long strip fits as well as a square
/// of its area. Also returns the base-2 logarithm of its width.
fn upload_heights(gpu: &Gpu, field: &HeightField) -> Result<(wgpu::TextureView, u32), GpuError> {
    const ROWS_AT_ONCE: usize = 1024;
    let count = field.heights.len() as u32;
    let max_side = gpu.device.limits().max_texture_dimension_2d;
    let row_shift = count.isqrt().next_power_of_two().min(max_side).ilog2();
    let size = UVec2::new(1 << row_shift, count.div_ceil(1 << row_shift));
    if size.y > max_side {
        let name = &gpu.info.name;
        let limit = u64::from(size.x) * u64::from(max_side);
        return Err(GpuError::Unsupported(format!(
            "the terrain has {count} samples, and {name} holds {limit}"
        )));
    }
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let view = targets::texture(gpu, "heights", size, wgpu::TextureFormat::R32Float, 1, usage);
    for (y, rows) in
        (0..).step_by(ROWS_AT_ONCE).zip(field.heights.chunks(ROWS_AT_ONCE << row_shift))
    {
        let mut rows = rows.to_vec();
        rows.resize(rows.len().next_multiple_of(size.x as usize), 0.0);
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y, z: 0 },
                ..view.texture().as_image_copy()
            },
            bytemuck::cast_slice(&rows),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * size.x), ..Default::default() },
            wgpu::Extent3d {
                width: size.x,
                height: rows.len() as u32 / size.x,
                depth_or_array_layers: 1,
            },
        );
        gpu.wait_until_idle()?;
    }
    Ok((view, row_shift))
}
