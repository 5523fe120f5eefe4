use glam::{Affine3A, Vec2};

use super::*;
use crate::mesh::weld::{corner_values, position_key};
use crate::mesh::{Material, shapes};

fn progressive(mesh: Mesh) -> Progressive {
    let model = Model::from_mesh("model", mesh, vec![Material::default()]);
    Progressive::build(&model, 0, &ChainSettings::default(), &Progress::default()).unwrap()
}

/// A smooth ball, a flat-shaded one, a textured torus with its seams, and a triangle with no area.
fn mixed_mesh() -> Mesh {
    let mut mesh = shapes::icosphere(3).with_smooth_normals();
    let mut is_flat_shaded = shapes::icosphere(2);
    is_flat_shaded.compute_creased_normals(0.0, None);
    is_flat_shaded.transform(Affine3A::from_translation(Vec3::X * 3.0));
    let mut torus = shapes::sheet(24, 12, |uv| {
        let [around, tube] = (uv.fract() * std::f32::consts::TAU).to_array().map(Vec2::from_angle);
        (around * (2.0 + 0.5 * tube.x)).extend(3.0 + 0.5 * tube.y)
    });
    torus.triangles[7][1] = torus.triangles[7][0];
    mesh.append(&is_flat_shaded);
    mesh.append(&torus.with_smooth_normals());
    mesh
}

fn live(mesh: &Progressive) -> Vec<[u32; 3]> {
    mesh.parts().flat_map(|part| mesh.mesh.triangles[part.triangles].to_vec()).collect()
}

#[test]
fn any_walk_gives_what_direct_extraction_does_and_ends_on_the_source() {
    let source = mixed_mesh();
    let full = progressive(source.clone());
    let mut walker = full.clone();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut direct = full.clone();
        let collapses = random.usize(..=full.splits());
        walker.move_to(collapses, &mut DirtyIndices::default());
        direct.move_to(collapses, &mut DirtyIndices::default());
        assert!(walker.mesh == direct.mesh && live(&walker) == live(&direct));
        assert_eq!(live(&walker).len(), walker.triangles_after(collapses));
    }
    walker.move_to(0, &mut DirtyIndices::default());
    assert_eq!(walker.mesh.vertices, source.vertices);
    for (own, authored) in walker.parts().zip(&source.parts) {
        let mut both = [
            walker.mesh.triangles[own.triangles].to_vec(),
            source.triangles[authored.triangles.clone()].to_vec(),
        ];
        for triangles in &mut both {
            triangles.sort_unstable();
        }
        assert_eq!(both[0], both[1]);
    }
    assert!(full.triangles_after(full.splits()) <= 12);
}

#[test]
fn a_geomorph_between_any_two_counts_ends_on_the_coarser() {
    let full = progressive(mixed_mesh());
    let mut random = fastrand::Rng::with_seed(2);
    let solid = |mesh: &Progressive, positions: &[Vec3]| {
        let corners = live(mesh).into_iter().map(|t| corner_values(positions, t).map(position_key));
        let mut corners: Vec<_> = corners.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        corners.sort_unstable();
        corners
    };
    for _ in 0..100 {
        let mut fine = full.clone();
        let mut coarse = full.clone();
        fine.move_to(random.usize(..full.splits()), &mut DirtyIndices::default());
        coarse.move_to(random.usize(fine.collapses..=full.splits()), &mut DirtyIndices::default());
        let mut ends = fine.mesh.vertices.positions.clone();
        for end in &fine.targets(coarse.collapses) {
            ends[end.vertex as usize] = end.position;
        }
        assert!(solid(&fine, &ends) == solid(&coarse, &coarse.mesh.vertices.positions));
    }
}

#[test]
fn a_few_splits_change_a_few_words_and_all_take_less_than_the_mesh() {
    let mut mesh = progressive(shapes::icosphere(5));
    let Mesh { vertices, triangles, .. } = &*mesh.mesh;
    let full_bytes = size_of_val(&vertices.positions[..]) + size_of_val(&triangles[..]);
    assert!(mesh.extra_bytes() < full_bytes, "{} of {full_bytes}", mesh.extra_bytes());

    mesh.move_to(5000, &mut DirtyIndices::default());
    let mut changes = DirtyIndices::default();
    mesh.move_to(4900, &mut changes);
    assert!((100..700).contains(&changes.corners.len()) && changes.vertices.is_empty());
    assert_eq!(mesh.triangles_after(4900) - mesh.triangles_after(5000), 200);
}
