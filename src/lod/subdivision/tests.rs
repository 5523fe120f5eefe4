use super::*;
use crate::lod::Chain;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::shapes;

fn chain(mesh: &Mesh, adjust: impl FnOnce(&mut SubdivisionSettings)) -> Chain {
    let mut settings = SubdivisionSettings { depth: 4, ..Default::default() };
    adjust(&mut settings);
    Subdivision::new(mesh, &settings, true, MAX_TRIANGLES)
        .unwrap()
        .chain(&Default::default())
        .unwrap()
}

fn has(mesh: &Mesh, point: Vec3) -> bool {
    mesh.vertices.positions.iter().any(|own| own.distance(point) < 1e-5)
}

#[test]
fn a_cube_and_a_tetrahedron_reach_their_known_limits_at_every_depth() {
    // Halstead, Kass and DeRose's mask gives a corner 1/2, a face 68/81 and an edge 395/648.
    let cube = chain(&shapes::cube(), |_| {});
    assert!(cube.levels.iter().all(|level| has(&level.mesh, Vec3::splat(0.5))));
    for level in &cube.levels[..4] {
        assert!(has(&level.mesh, Vec3::X * 68.0 / 81.0));
        assert!(has(&level.mesh, Vec3::new(1.0, 1.0, 0.0) * 395.0 / 648.0));
    }
    // With three neighbours, Loop's mask keeps 2/5 and takes 1/5 of each.
    let tetrahedron = chain(&shapes::tetrahedron(), |_| {});
    assert!(tetrahedron.levels.iter().all(|level| has(&level.mesh, Vec3::splat(0.2))));
    assert_eq!(
        [&cube, &tetrahedron].map(|chain| chain.levels[0].mesh.triangles.len()),
        [3072, 1024]
    );
}

#[test]
fn a_levels_error_bounds_its_distance_to_a_far_deeper_one() {
    for mesh in [shapes::cube(), shapes::tetrahedron()] {
        let limit = chain(&mesh, |settings| settings.depth = 6).levels.swap_remove(0).mesh;
        for level in chain(&mesh, |settings| settings.depth = 3).levels {
            let index = TriangleBvh::of(&level.mesh);
            let distances =
                limit.vertices.positions.iter().map(|&p| index.closest(p).unwrap().distance);
            let farthest = distances.fold(0.0, f32::max);
            assert!(
                (farthest..2.0 * farthest).contains(&level.error),
                "{} for {farthest}",
                level.error
            );
        }
    }
}

#[test]
fn creases_and_borders_hold_and_a_finite_sharpness_lies_between() {
    let boxed = chain(&shapes::cube(), |settings| settings.sharp_angle_deg = Some(30.0));
    let Vertices { positions, normals, .. } = &boxed.levels[0].mesh.vertices;
    assert!(positions.iter().zip(normals).all(|(p, n)| (p.dot(*n) - 1.0).abs() < 1e-5));

    let reach = |sharpness: f32| {
        let mut mesh = shapes::cube();
        let crease = |index: usize| crate::mesh::Crease {
            triangle: index / 3,
            corner: index % 3,
            sharpness,
        };
        std::sync::Arc::make_mut(mesh.parts[0].faces.as_mut().unwrap()).creases =
            (0..36).map(crease).collect();
        chain(&mesh, |_| {}).sphere.radius
    };
    assert!([0.0, 0.5, 1.0, 2.5, 9.0].map(reach).is_sorted_by(|a, b| a < b));

    let square =
        chain(&shapes::sheet(1, 1, |uv| uv.extend(0.0)), |s| s.scheme = Scheme::CatmullClark);
    let mesh = &square.levels[0].mesh;
    assert!(has(mesh, Vec3::X) && has(mesh, Vec3::Y));
    assert!(
        mesh.vertices.uv_sets[0]
            .iter()
            .all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0)
    );
}

#[test]
fn every_depth_is_closed_and_morphs_onto_the_one_before() {
    let mut flat_shaded = shapes::icosphere(0);
    flat_shaded.compute_creased_normals(0.0, None);
    for (mesh, scheme) in [
        (shapes::cube(), Scheme::Auto),
        (flat_shaded.clone(), Scheme::Auto),
        (flat_shaded, Scheme::CatmullClark),
    ] {
        for [fine, coarse] in
            chain(&mesh, |settings| settings.scheme = scheme).levels.array_windows()
        {
            assert_eq!(
                shapes::open_edges(fine.mesh.triangles.iter().map(|&t| fine.mesh.corners(t))),
                0
            );
            let end = Mesh::new(fine.morph.clone().unwrap().targets, fine.mesh.triangles.clone());
            let [end, coarse] = [&end, &coarse.mesh].map(TriangleBvh::of);
            let apart =
                crate::mesh::distance::hausdorff_bound(&end, &coarse, 0.0, &Default::default());
            assert!(apart.unwrap() < 1e-4, "{scheme:?}: {apart:?}");
        }
    }
}
