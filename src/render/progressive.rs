//! A progressive mesh on the GPU, where only what has changed is written again.

use glam::Vec3;

use super::geometry::{self, Geometry, Vertex};
use super::{Gpu, GpuError};
use crate::lod::progressive::{Changes, Progressive, Target};

pub fn upload(gpu: &Gpu, progressive: &Progressive) -> Result<Geometry, GpuError> {
    let mesh = progressive.mesh();
    gpu.admit("a progressive mesh's vertices", mesh.vertices.len() * size_of::<Vertex>())?;
    let vertices = packed(progressive, &Vec::from_iter(0..mesh.vertices.len() as u32));
    let ends = [(); 2].map(|()| {
        gpu.buffer("vertices", wgpu::BufferUsages::VERTEX, bytemuck::cast_slice(&vertices))
    });
    Geometry::of_parts(gpu, ends, &mesh.triangles, &mesh.parts)
}

/// `targets` is in the order of its vertices. Any other vertex ends where it starts.
pub fn follow(
    gpu: &Gpu,
    geometry: &mut Geometry,
    progressive: &Progressive,
    targets: &[Target],
    changes: Changes,
) {
    let Changes { mut corners, mut vertices, targets: mut ends } = changes;
    ends.extend(&vertices);
    for numbers in [&mut corners, &mut vertices, &mut ends] {
        numbers.sort_unstable();
        numbers.dedup();
    }
    geometry.set_runs(progressive.parts());
    let mesh = progressive.mesh();
    let indices: Vec<_> =
        corners.iter().map(|&corner| mesh.triangles.as_flattened()[corner as usize]).collect();
    gpu.scatter(&geometry.indices, &corners, &indices);
    gpu.scatter(&geometry.ends[0], &vertices, &packed(progressive, &vertices));

    let end = |&vertex: &u32| match targets.binary_search_by_key(&vertex, |target| target.vertex) {
        Ok(found) => (targets[found].look, targets[found].position),
        Err(_) => (vertex, mesh.vertices.positions[vertex as usize]),
    };
    let (looks, positions): (Vec<_>, Vec<Vec3>) = ends.iter().map(end).unzip();
    let mut values = packed(progressive, &looks);
    values.iter_mut().zip(positions).for_each(|(vertex, position)| vertex.position = position);
    gpu.scatter(&geometry.ends[1], &ends, &values);
}

fn packed(progressive: &Progressive, numbers: &[u32]) -> Vec<Vertex> {
    let vertices = progressive.drawn(numbers);
    geometry::pack(&vertices, &vertices)
}
