//! Meshing a signed distance field with surface nets (Gibson 1998): a vertex in each cell that
//! the surface crosses, and a quad around each crossed edge.

use glam::{UVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::mesh::{Aabb, Mesh, Vertices};

/// Meshes the zero set of `distance`, which must lie inside `bounds`. `paint` gives the colour at a
/// point with a normal.
pub fn mesh(
    bounds: Aabb,
    cell: f32,
    distance: impl Fn(Vec3) -> f32 + Sync,
    paint: impl Fn(Vec3, Vec3) -> Vec3 + Sync,
) -> Mesh {
    let mut mesh = DistanceGrid::sample(bounds, cell, &distance).surface().with_smooth_normals();
    let Vertices { positions, normals, .. } = &mesh.vertices;
    let colors = positions.par_iter().zip(normals).map(|(&point, &normal)| {
        // Ambient occlusion is estimated from the distance field along the normal.
        let openness =
            [0.02, 0.05, 0.12].map(|step| (distance(point + normal * step) / step).clamp(0.0, 1.0));
        (paint(point, normal) * (0.25 + 0.25 * openness.iter().sum::<f32>())).extend(1.0)
    });
    mesh.vertices.color_sets = vec![colors.collect()];
    mesh
}

struct DistanceGrid {
    origin: Vec3,
    cell: f32,
    size: UVec3,
    distances: Vec<f32>,
}

impl DistanceGrid {
    fn sample(bounds: Aabb, cell: f32, distance: &(impl Fn(Vec3) -> f32 + Sync)) -> Self {
        let size = (bounds.size() / cell).ceil().as_uvec3() + 1;
        let mut distances = vec![0.0; size.element_product() as usize];
        distances.par_chunks_mut(size.x as usize).enumerate().for_each(|(index, row)| {
            let (y, z) = (index as u32 % size.y, index as u32 / size.y);
            let mut x = 0;
            while x < row.len() {
                let value = distance(bounds.min + UVec3::new(x as u32, y, z).as_vec3() * cell);
                // Far from the surface only the sign matters. Noise makes the field up to twice
                // as steep as a true distance, so go only half as far as it promises.
                let end = (x + ((value.abs() / cell / 2.0) as usize).saturating_sub(1).max(1))
                    .min(row.len());
                row[x..end].fill(value);
                x = end;
            }
        });
        Self { origin: bounds.min, cell, size, distances }
    }

    fn at(&self, point: UVec3) -> f32 {
        self.distances[((point.z * self.size.y + point.y) * self.size.x + point.x) as usize]
    }

    fn surface(&self) -> Mesh {
        // Each cell's vertex is the mean of the crossings on its edges.
        let mut vertex_of_cell = FxHashMap::default();
        let mut sums = Vec::new();
        let mut triangles = Vec::new();
        let inner = self.size - 1;
        let points = (1..inner.z).flat_map(|z| {
            (1..inner.y).flat_map(move |y| (1..inner.x).map(move |x| UVec3::new(x, y, z)))
        });
        for point in points {
            for axis in 0..3 {
                let [along, u, v] = [0, 1, 2].map(|turn| UVec3::AXES[(axis + turn) % 3]);
                let (from, to) = (self.at(point), self.at(point + along));
                if (from < 0.0) == (to < 0.0) {
                    continue;
                }
                let crossing = point.as_vec3() + along.as_vec3() * from / (from - to);
                let [a, b, c, d] = [point - u - v, point - v, point, point - u].map(|cell| {
                    let vertex = *vertex_of_cell.entry(cell).or_insert_with(|| {
                        sums.push(glam::Vec4::ZERO);
                        sums.len() as u32 - 1
                    });
                    sums[vertex as usize] += crossing.extend(1.0);
                    vertex
                });
                triangles.extend(if from < 0.0 {
                    [[a, b, c], [a, c, d]]
                } else {
                    [[a, c, b], [a, d, c]]
                });
            }
        }
        let positions = sums.iter().map(|sum| self.origin + sum.truncate() / sum.w * self.cell);
        Mesh::new(Vertices::from_positions(positions.collect()), triangles)
    }
}
