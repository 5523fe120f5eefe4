//! The passes that make a subdivision surface's vertices. Only the control mesh's are uploaded.

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::geometry::{self, LevelGeometry, MeshBuffers, Vertex};
use super::pipelines::Shader;
use super::{Gpu, GpuError, bindings};
use crate::lod::subdivision::Subdivision;
use crate::mesh::Rows;

pub struct Subdivider {
    layouts: [wgpu::BindGroupLayout; 2],
    make_points: wgpu::ComputePipeline,
    make_vertices: wgpu::ComputePipeline,
}

impl Subdivider {
    pub const STORAGE_BUFFERS: u32 = 7;

    pub fn new(gpu: &Gpu) -> Self {
        let read = bindings::READ;
        let write = bindings::READ_WRITE;
        let layouts = [&[bindings::UNIFORM, write, read][..], &[read, read, read, write, write]]
            .map(|types| {
                bindings::layout_of(
                    gpu,
                    "subdivide",
                    wgpu::ShaderStages::COMPUTE,
                    types.iter().copied(),
                )
            });
        let stage = |name, groups: &[_]| {
            Shader::new(gpu, "subdivide", groups).compute_pipeline(gpu, name, &[])
        };
        Self {
            make_points: stage("make_points", &[&layouts[0]]),
            make_vertices: stage("make_vertices", &[&layouts[0], &layouts[1]]),
            layouts,
        }
    }

    /// One level for each depth, the deepest first.
    pub fn levels(&self, gpu: &Gpu, surface: &Subdivision) -> Result<Vec<LevelGeometry>, GpuError> {
        let table = |bytes: &[u8]| gpu.buffer("subdivision", BufferUsages::STORAGE, bytes);
        let points = gpu.empty_buffer("points", BufferUsages::STORAGE, 16 * surface.point_count());
        let control: Vec<_> =
            surface.control_points.iter().map(|point| point.extend(1.0)).collect();
        gpu.queue.write_buffer(&points, 0, bytemuck::cast_slice(&control));

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut commands = encoder.begin_compute_pass(&Default::default());
        let dispatch =
            |commands: &mut wgpu::ComputePass, first_point: u32, count: usize, rows: Vec<u8>| {
                let batch = [first_point, count as u32];
                let batch = gpu.buffer("batch", BufferUsages::UNIFORM, bytemuck::bytes_of(&batch));
                commands.set_bind_group(
                    0,
                    &bindings::buffers(gpu, &self.layouts[0], [&batch, &points, &table(&rows)]),
                    &[],
                );
                commands.dispatch_workgroups(count.div_ceil(64) as u32, 1, 1);
            };
        commands.set_pipeline(&self.make_points);
        let mut first_point = control.len();
        for stencils in &surface.stencils {
            dispatch(&mut commands, first_point as u32, stencils.len(), bytes_of(stencils));
            first_point += stencils.len();
        }

        commands.set_pipeline(&self.make_vertices);
        let mut coarser = table(bytemuck::cast_slice(&geometry::pack(
            &surface.control_vertices,
            &surface.control_vertices,
        )));
        let mut levels = Vec::new();
        for depth in &surface.depths {
            let count = depth.vertices.len();
            let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC;
            let [starts, ends] =
                [(); 2].map(|()| gpu.empty_buffer("vertices", usage, count * size_of::<Vertex>()));
            let buffers = [
                &table(bytemuck::cast_slice(&depth.vertices)),
                &table(&bytes_of(&depth.sector_edges)),
                &coarser,
                &starts,
                &ends,
            ];
            commands.set_bind_group(1, &bindings::buffers(gpu, &self.layouts[1], buffers), &[]);
            dispatch(&mut commands, depth.first_point, count, bytes_of(&depth.parents));
            coarser = starts.clone();
            let ends = if levels.is_empty() { starts.clone() } else { ends };
            let buffers = MeshBuffers::with_triangles(gpu, starts, ends, &depth.triangles)?;
            levels.insert(0, LevelGeometry::of_parts(buffers, &depth.parts));
        }
        drop(commands);
        gpu.queue.submit([encoder.finish()]);
        Ok(levels)
    }
}

/// A table of rows as the shader reads it: where each row starts, and then their items.
fn bytes_of<T: Pod>(rows: &Rows<T>) -> Vec<u8> {
    let word = |&start: &u32| rows.starts.len() as u32 + start * (size_of::<T>() / 4) as u32;
    let starts: Vec<_> = rows.starts.iter().map(word).collect();
    [bytemuck::cast_slice::<_, u8>(&starts), bytemuck::cast_slice(&rows.items)].concat()
}
