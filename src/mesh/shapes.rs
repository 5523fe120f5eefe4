//! Simple meshes for tests and for the checks of an adapter.

#[cfg(test)]
use glam::Vec2;
use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{Mesh, Vertices};

/// A closed unit sphere of 20·4ⁿ triangles, positions only.
pub fn icosphere(subdivisions: u32) -> Mesh {
    let golden = (1.0 + 5f32.sqrt()) / 2.0;
    let rectangle = [(-1.0, golden), (1.0, golden), (-1.0, -golden), (1.0, -golden)];
    let planes: [fn((f32, f32)) -> Vec3; 3] = [
        |(a, b)| Vec3::new(a, b, 0.0),
        |(a, b)| Vec3::new(0.0, a, b),
        |(a, b)| Vec3::new(b, 0.0, a),
    ];
    let mut positions: Vec<_> =
        planes.iter().flat_map(|&plane| rectangle.map(plane)).map(Vec3::normalize).collect();
    #[rustfmt::skip]
    let mut triangles = vec![
        [0, 11, 5], [0, 5, 1], [0, 1, 7], [0, 7, 10], [0, 10, 11], [1, 5, 9], [5, 11, 4],
        [11, 10, 2], [10, 7, 6], [7, 1, 8], [3, 9, 4], [3, 4, 2], [3, 2, 6], [3, 6, 8],
        [3, 8, 9], [4, 9, 5], [2, 4, 11], [6, 2, 10], [8, 6, 7], [9, 8, 1],
    ];
    for _ in 0..subdivisions {
        let mut midpoints = FxHashMap::default();
        let mut midpoint = |a: u32, b: u32| {
            *midpoints.entry((a.min(b), a.max(b))).or_insert_with(|| {
                positions.push((positions[a as usize] + positions[b as usize]).normalize());
                positions.len() as u32 - 1
            })
        };
        let quarters = |&[a, b, c]: &[u32; 3]| {
            let (ab, bc, ca) = (midpoint(a, b), midpoint(b, c), midpoint(c, a));
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        triangles = triangles.iter().flat_map(quarters).collect();
    }
    Mesh::new(Vertices::from_positions(positions), triangles)
}

/// A sheet of `columns` × `rows` quads over the unit square, which also gives its UVs. The front is
/// the side that ∂/∂u × ∂/∂v points to.
#[cfg(test)]
pub fn sheet(columns: u32, rows: u32, position: impl Fn(Vec2) -> Vec3) -> Mesh {
    let cells = Vec2::new(columns as f32, rows as f32);
    let uvs: Vec<_> = (0..=rows)
        .flat_map(|row| {
            (0..=columns).map(move |column| Vec2::new(column as f32, row as f32) / cells)
        })
        .collect();
    let positions = uvs.iter().map(|&uv| position(uv)).collect();
    let stride = columns + 1;
    let triangles = (0..rows)
        .flat_map(|row| (0..columns).map(move |column| row * stride + column))
        .flat_map(|v| [[v, v + 1, v + stride + 1], [v, v + stride + 1, v + stride]])
        .collect();
    Mesh::new(Vertices { positions, uv_sets: vec![uvs], ..Vertices::default() }, triangles)
}

/// A cube of six quads, from −1 to 1.
#[cfg(test)]
pub fn cube() -> Mesh {
    let mut mesh = Mesh::of_box(super::Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE });
    mesh.parts[0].faces =
        Some(super::Faces { triangle_counts: vec![2; 6], creases: Vec::new() }.into());
    mesh
}

/// A tetrahedron on four corners of [`cube`].
#[cfg(test)]
pub fn tetrahedron() -> Mesh {
    let vertices = cube().vertices.gather(&[7, 1, 2, 4]);
    Mesh::new(vertices, vec![[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
}

/// The number of edges whose two directions are not used equally often. A closed mesh has none.
#[cfg(test)]
pub fn open_edges(triangles: impl Iterator<Item = [Vec3; 3]>) -> usize {
    let mut balances = rustc_hash::FxHashMap::<_, i32>::default();
    for [a, b, c] in triangles.map(|corners| corners.map(super::weld::position_key)) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balances.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
        }
    }
    balances.values().filter(|&&balance| balance != 0).count()
}
