//! What holds for every operator and option, on seeded random input.

use clap::ValueEnum;
use glam::{Affine3A, Vec2};

use super::*;
use crate::lod::StopReason;
use crate::mesh::distance::TriangleBvh;
use crate::progress::Cancelled;
use crate::settings::{Operator, Order, Quality, Topology, VertexPlacement};

fn random_option<T: ValueEnum>(key: &str, rng: &mut fastrand::Rng) -> String {
    let value = rng.choice(T::value_variants()).unwrap().to_possible_value().unwrap();
    format!("simplify.{key} = '{}';", value.get_name())
}

fn random_method(rng: &mut fastrand::Rng) -> String {
    random_option::<Operator>("operator", rng)
        + &random_option::<Order>("order", rng)
        + &random_option::<VertexPlacement>("placement", rng)
        + &random_option::<Quality>("quality", rng)
}

/// Random triangles on a coarse grid, so that duplicate, degenerate and non-manifold ones are
/// common.
fn random_soup(rng: &mut fastrand::Rng) -> Mesh {
    let count = rng.u32(3..40);
    let mut on_grid = || Vec3::from_array([(); 3].map(|()| rng.i32(0..3) as f32));
    let mut vertices = Vertices::from_positions((0..count).map(|_| on_grid()).collect());
    vertices.uv_sets = vec![(0..count).map(|_| Vec2::splat(rng.i32(0..2) as f32)).collect()];
    vertices.normals = (0..count).map(|_| Vec3::AXES[rng.usize(0..3)]).collect();
    Mesh::new(
        vertices,
        (0..rng.usize(1..80)).map(|_| [(); 3].map(|()| rng.u32(0..count))).collect(),
    )
}

/// The greatest distance from many points of each surface to the other.
fn sampled_distance(a: &Mesh, b: &Mesh) -> f32 {
    let one_way = |from: &Mesh, to: &Mesh| {
        let index = TriangleBvh::of(to);
        let steps = (0..=6).flat_map(|i| (0..=6 - i).map(move |j| [i, j].map(|k| k as f32 / 6.0)));
        let points =
            from.triangles.iter().map(|&t| from.corners(t)).flat_map(|[a, b, c]| {
                steps.clone().map(move |[u, v]| a + (b - a) * u + (c - a) * v)
            });
        points.map(|point| index.closest(point).unwrap().distance).fold(0.0, f32::max)
    };
    one_way(a, b).max(one_way(b, a))
}

#[test]
fn triangle_soup_gives_valid_chains_whose_errors_are_bounds() {
    let mut reduced = 0;
    for seed in 0..400 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut mesh = random_soup(rng);
        mesh.append(&random_soup(rng));
        let text = random_method(rng) + &random_option::<Topology>("topology", rng);
        let chain = chain_of(mesh, &(text + "levels = 4; ratio = 0.5; simplify.foliage = 'off'"));
        for level in &chain.levels[1..] {
            let sampled = sampled_distance(&chain.levels[0].mesh, &level.mesh);
            assert!(level.error >= sampled, "seed {seed}: {} < {sampled}", level.error);
            reduced += 1;
        }
    }
    assert!(reduced > 400);
}

#[test]
fn every_method_keeps_closed_meshes_closed_and_if_asked_their_genus() {
    for seed in 0..60 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut mesh = torus(rng.u32(12..30), rng.u32(6..14), 0.1 + 0.4 * rng.f32());
        mesh.transform(Affine3A::from_translation(Vec3::X * 2.8));
        mesh.append(&bumpy_sphere(2));
        let keeps = seed % 2 == 0;
        let method = random_method(rng);
        let topology = if keeps { "keep" } else { "simplify" };
        let chain =
            chain_of(mesh, &format!("{method} levels = 5; simplify.topology = '{topology}'"));
        assert_eq!(chain.levels[1].stopped_by, StopReason::Target, "{method}");
        for level in &chain.levels {
            let uses = edge_uses(&level.mesh);
            assert!(uses.values().all(|&uses| uses == 2 || !keeps && uses % 2 == 0), "{method}");
            assert!(!keeps || euler_characteristic(&level.mesh) == 2, "{method}");
        }
    }
}

#[test]
fn a_default_chain_quarters_down_to_a_few_dozen_triangles_with_tight_errors() {
    let chain = chain_of(bumpy_sphere(4).with_smooth_normals(), "");
    let counts: Vec<_> = chain.levels.iter().map(|level| level.mesh.triangles.len()).collect();
    assert_eq!(counts, [5120, 1280, 320, 80, 24]);
    for level in &chain.levels[1..] {
        let sampled = sampled_distance(&chain.levels[0].mesh, &level.mesh);
        assert!((sampled..sampled * 1.15).contains(&level.error), "{sampled} {}", level.error);
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let mut mesh = bumpy_sphere(5).with_smooth_normals();
    mesh.append(&torus(60, 20, 0.2));
    let model = model_of(mesh);
    for quality in ["fast", "best"] {
        let [one, three] = [1, 3].map(|threads| {
            let text = format!("threads = {threads}; simplify.quality = '{quality}'");
            build_chains(&model, &settings(&text), &Default::default(), &Progress::default())
                .unwrap()
                .remove(0)
                .levels
        });
        let summary = |level: Level| (level.mesh, level.error, level.visible_error);
        assert!(one.into_iter().map(summary).eq(three.into_iter().map(summary)));
    }
}

#[test]
fn progress_ends_at_one_and_a_cancelled_build_stops() {
    let model = model_of(bumpy_sphere(3));
    let progress = Progress::default();
    build_chains(&model, &settings(""), &Default::default(), &progress).unwrap();
    assert!(progress.fraction() > 0.99);
    progress.cancel();
    assert_eq!(
        build_chains(&model, &settings(""), &Default::default(), &progress).err(),
        Some(Cancelled)
    );
}
