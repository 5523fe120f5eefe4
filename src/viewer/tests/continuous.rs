//! Progressive meshes and subdivision surfaces, as the GPU draws them.

use glam::Vec3;

use super::fixtures::{GPU, TestViewer, covered, differing};
use crate::mesh::{Material, Mesh, Model, shapes};
use crate::scene::builtin;
use crate::settings::{Policy, Representation, Transition, ViewMode};

fn tester(model: Model, kind: Representation) -> TestViewer {
    TestViewer::with(model, &GPU, |settings| {
        settings.geometry.kind = kind;
        settings.geometry.subdivision.depth = 4;
        settings.transition.style = Transition::Morph;
    })
}

fn of_mesh(mesh: Mesh) -> Model {
    Model::from_mesh("model", mesh, vec![Material::default()])
}

/// A model of two parts, one of them flat-shaded.
fn hero() -> TestViewer {
    let mut mesh = shapes::icosphere(4);
    mesh.vertices
        .positions
        .iter_mut()
        .for_each(|p| *p *= 1.0 + 0.15 * builtin::noise(*p * 3.0, 256));
    let mut faceted = shapes::icosphere(2);
    faceted.vertices.positions.iter_mut().for_each(|p| *p = *p * 0.5 + Vec3::X * 1.2);
    faceted.compute_creased_normals(0.0, None);
    let mut mesh = mesh.with_smooth_normals();
    mesh.append(&faceted);
    tester(of_mesh(mesh), Representation::Progressive)
}

#[test]
fn after_any_walk_the_gpu_holds_what_a_direct_jump_gives_it() {
    let mut walker = hero();
    let mut random = fastrand::Rng::with_seed(3);
    walker.settings.transition.seconds = 0.05;
    for _ in 0..60 {
        walker.settings.geometry.forced_triangles = Some(random.usize(1..5440));
        walker.step();
    }
    let mut jumper = hero();
    for tester in [&mut walker, &mut jumper] {
        tester.settings.geometry.forced_triangles = Some(700);
    }
    assert!(walker.settled_picture() == jumper.settled_picture());
    assert!((699..=700).contains(&walker.step().selection.drawn.triangles));
}

#[test]
fn a_change_of_count_morphs_in_small_steps_both_ways() {
    let mut tester = hero();
    for [from, to] in [[5000, 150], [150, 2000]] {
        tester.settings.geometry.forced_triangles = Some(from);
        let mut pictures = vec![tester.settled_picture()];
        tester.settings.geometry.forced_triangles = Some(to);
        tester.settings.transition.seconds = 2.0;
        while tester.step().selection.in_transition > 0 {
            pictures.push(tester.picture());
        }
        pictures.push(tester.picture());
        let whole = differing(&pictures[0], &pictures[pictures.len() - 1]);
        let worst = pictures.array_windows().map(|[a, b]| differing(a, b)).max().unwrap();
        assert!(pictures.len() > 100 && worst * 8 < whole, "{worst} of {whole}");
    }
}

#[test]
fn a_hero_follows_tau_and_a_triangle_budget() {
    let mut tester = hero();
    let mut last = u64::MAX;
    for tau_px in [0.5, 4.0, 12.0, 32.0] {
        tester.settings.select.tau_px = tau_px;
        tester.settled_picture();
        let selection = tester.step().selection;
        assert!(selection.max_error_px <= tau_px && selection.drawn.triangles < last);
        last = selection.drawn.triangles;
    }
    tester.settings.select.policy = Policy::Predictive;
    tester.settings.control.target_triangles = Some(1234);
    tester.settled_picture();
    assert!((1230..=1234).contains(&tester.step().selection.drawn.triangles));
}

fn assert_gpu_matches_cpu(tester: &TestViewer) {
    let content = tester.viewer.content();
    for (number, level) in content.library.chain(0).unwrap().levels.iter().enumerate() {
        let ends = [
            &level.mesh.vertices,
            level.morph.as_ref().map_or(&level.mesh.vertices, |morph| &morph.targets),
        ];
        for (made, reference) in content.resources.vertices(&GPU, number).iter().zip(ends) {
            assert_eq!(made.len(), reference.len());
            // A point with only two edges, as Suzanne has, has no normal to agree on.
            let astray = made
                .iter()
                .zip(&reference.normals)
                .filter(|(own, normal)| !own.1.abs_diff_eq(**normal, 2e-3));
            assert!(astray.count() <= made.len() / 500, "level {number}");
            for (index, &(position, _, uv)) in made.iter().enumerate() {
                assert!(position.abs_diff_eq(reference.positions[index], 1e-5), "level {number}");
                assert!(
                    reference.uv_sets.iter().take(1).all(|uvs| uv.abs_diff_eq(uvs[index], 1e-5))
                );
            }
        }
    }
}

#[test]
fn the_gpu_subdivides_as_the_cpu_does_and_reaches_the_known_limits() {
    let sheet = shapes::sheet(3, 2, |uv| uv.extend(uv.x * uv.y));
    for (mesh, limit) in [(shapes::cube(), 0.5), (shapes::tetrahedron(), 0.2), (sheet, f32::NAN)] {
        let tester = tester(of_mesh(mesh), Representation::Subdivision);
        assert_gpu_matches_cpu(&tester);
        let [deepest, _] = tester.viewer.content().resources.vertices(&GPU, 0);
        assert!(
            limit.is_nan()
                || deepest.iter().any(|vertex| vertex.0.abs_diff_eq(Vec3::splat(limit), 1e-5))
        );
    }
}

#[test]
fn depth_follows_tau_and_a_morph_ends_on_the_depth_before() {
    let mut tester = tester(of_mesh(shapes::cube()), Representation::Subdivision);
    let triangles = [2.0, 8.0, 32.0].map(|tau_px| {
        tester.settings.select.tau_px = tau_px;
        tester.settled_picture();
        let selection = tester.step().selection;
        assert!(selection.max_error_px <= tau_px);
        selection.drawn.triangles
    });
    assert!(triangles.is_sorted_by(|a, b| a > b), "{triangles:?}");
    let [morphed, coarse] = [2.9999, 3.0].map(|level| tester.at_level(level, ViewMode::Mask));
    assert!(differing(&morphed, &coarse) * 1000 < covered(&coarse));
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn suzanne_keeps_her_quads_and_opens_no_edge() {
    for name in ["formats/obj/suzanne_quads.obj", "formats/fbx/suzanne_multimaterial_binary.fbx"] {
        let model =
            crate::formats::read_model(&crate::formats::real_model(name), &Default::default())
                .unwrap();
        let tester = tester(model, Representation::Subdivision);
        assert_gpu_matches_cpu(&tester);
        let levels = &tester.viewer.library().chain(0).unwrap().levels;
        // Suzanne has 468 quads and 32 triangles.
        assert_eq!(levels[3].mesh.triangles.len(), 2 * (4 * 468 + 3 * 32), "{name}");
        for (number, level) in levels.iter().enumerate() {
            let [made, _] = tester.viewer.content().resources.vertices(&GPU, number);
            let open = shapes::open_edges(
                level.mesh.triangles.iter().map(|t| t.map(|v| made[v as usize].0)),
            );
            // Her eyes and their sockets have borders, which each depth halves.
            assert_eq!(open, 42 << (4 - number), "{name}");
        }
    }
}
