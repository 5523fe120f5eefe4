//! A progressive mesh on the GPU, where only what has changed is uploaded again.

use glam::Vec3;

use super::geometry::{self, MeshBuffers, Vertex};
use super::mesh_shader::MESH_SHADER;
use super::{BucketEncoder, Gpu, GpuError};
use crate::lod::progressive::{DirtyIndices, GeomorphTarget, Progressive};
use crate::select::Bucket;

pub struct ProgressiveBuffers {
    buffers: MeshBuffers,
    /// Where its model's materials begin among those of all models.
    first_material: usize,
}

impl ProgressiveBuffers {
    pub fn upload(
        gpu: &Gpu,
        progressive: &Progressive,
        first_material: usize,
    ) -> Result<Self, GpuError> {
        let mesh = progressive.mesh();
        gpu.check_buffer_size(
            "a progressive mesh's vertices",
            mesh.vertices.len() * size_of::<Vertex>(),
        )?;
        let packed = pack(progressive, &Vec::from_iter(0..mesh.vertices.len() as u32));
        let upload =
            || gpu.buffer("vertices", wgpu::BufferUsages::VERTEX, bytemuck::cast_slice(&packed));
        let buffers = MeshBuffers::with_triangles(gpu, upload(), upload(), &mesh.triangles)?;
        Ok(Self { buffers, first_material })
    }

    /// `morph_targets` is sorted by vertex. A vertex that has none ends where it starts.
    pub fn upload_changes(
        &self,
        gpu: &Gpu,
        progressive: &Progressive,
        morph_targets: &[GeomorphTarget],
        changes: DirtyIndices,
    ) {
        let DirtyIndices { mut corners, mut vertices, mut targets } = changes;
        targets.extend(&vertices);
        for changed in [&mut corners, &mut vertices, &mut targets] {
            changed.sort_unstable();
            changed.dedup();
        }
        let mesh = progressive.mesh();
        let indices: Vec<_> =
            corners.iter().map(|&corner| mesh.triangles.as_flattened()[corner as usize]).collect();
        gpu.scatter(&self.buffers.indices, &corners, &indices);
        gpu.scatter(&self.buffers.vertices, &vertices, &pack(progressive, &vertices));

        let end_of = |&vertex: &u32| match morph_targets.binary_search_by_key(&vertex, |t| t.vertex)
        {
            Ok(found) => (morph_targets[found].attribute_source, morph_targets[found].position),
            Err(_) => (vertex, mesh.vertices.positions[vertex as usize]),
        };
        let (attribute_sources, positions): (Vec<_>, Vec<Vec3>) =
            targets.iter().map(end_of).unzip();
        let mut ends = pack(progressive, &attribute_sources);
        for (end, position) in ends.iter_mut().zip(positions) {
            end.position = position;
        }
        gpu.scatter(&self.buffers.morph_targets, &targets, &ends);
    }

    /// Draws the triangles that the mesh has now.
    pub fn draw(&self, progressive: &Progressive, bucket: &Bucket, encoder: &mut BucketEncoder) {
        self.buffers.bind(encoder.commands);
        for submesh in geometry::submeshes_of(progressive.parts()) {
            let material = &encoder.resources().materials[self.first_material + submesh.material];
            if encoder.set_material(&MESH_SHADER, material) {
                encoder.commands.draw_indexed(submesh.indices, 0, bucket.instances.clone());
            }
        }
    }
}

fn pack(progressive: &Progressive, indices: &[u32]) -> Vec<Vertex> {
    let vertices = progressive.vertices_for_upload(indices);
    geometry::pack(&vertices, &vertices)
}
