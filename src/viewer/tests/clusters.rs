//! Clusters as the GPU chooses, streams and draws them.

use std::sync::{Arc, LazyLock};

use glam::{UVec2, Vec3};

use super::fixtures::{GPU, TestViewer, covered, differing};
use crate::formats;
use crate::lod::clusters::tests::{asteroid, cut, pages};
use crate::pipeline::{Asset, BuildSettings, Library};
use crate::scene::{Camera, View, Workspace};
use crate::settings::{Layout, Policy, Quality, Representation, ViewMode};

fn workspace(input: &std::path::Path) -> Workspace {
    let mut workspace = Workspace { inputs: vec![input.into()], ..Workspace::default() };
    let settings = &mut workspace.settings;
    settings.scene.layout = Layout::Single;
    settings.geometry.kind = Representation::Clusters;
    settings.view.size = UVec2::splat(400);
    settings.chain.simplify.quality = Quality::Fast;
    workspace
}

static ASTEROID: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let build_settings = BuildSettings::of(&workspace("model".as_ref()));
    let asset = Asset::build(
        asteroid(),
        &build_settings.settings,
        &Default::default(),
        &Default::default(),
    )
    .unwrap();
    Arc::new(Library::new(build_settings, vec![asset]))
});

fn tester(layout: Layout) -> TestViewer {
    let mut settings = workspace("model".as_ref()).settings;
    settings.scene.layout = layout;
    settings.scene.instances = 300;
    TestViewer::of(&ASTEROID, &GPU, settings)
}

#[test]
fn the_gpu_draws_the_cut_that_the_cpu_makes() {
    let mut tester = tester(Layout::Single);
    let mut random = fastrand::Rng::with_seed(1);
    let dag = &ASTEROID.assets[0].lods.cluster_dags()[0];
    let pages = pages(dag);
    tester.settings.select.frustum_culling = false;
    for _ in 0..30 {
        let camera = Camera { yaw_deg: 360.0 * random.f32(), ..Camera::default() };
        tester.input.camera = camera.facing(Vec3::ZERO, 1.3 * 30f32.powf(random.f32()));
        let tau_px = 0.3 * 30f32.powf(random.f32());
        tester.settings.select.tau_px = tau_px;
        tester.settled_picture();
        let view = View::new(
            &tester.input.camera,
            &tester.settings.view,
            &tester.viewer.scene().dimensions,
        );
        let expected = cut(
            dag,
            &pages,
            &vec![true; pages.len()],
            (view.eye, |distance| view.px_per_unit(distance)),
            tau_px,
        );
        let selection = tester.step().selection;
        assert_eq!(selection.clusters.drawn as usize, expected.len());
        assert_eq!(
            selection.drawn.triangles as usize,
            expected.iter().map(|mesh| mesh.triangles.len()).sum::<usize>()
        );
        assert!(selection.max_error_px <= tau_px);
    }
}

#[test]
fn the_finest_clusters_look_like_the_source_with_its_shadow() {
    let (mut clusters, mut chain) = (
        tester(Layout::Single),
        TestViewer::with(asteroid(), &GPU, |s| s.view.size = UVec2::splat(400)),
    );
    let [clusters, chain] = [&mut clusters, &mut chain].map(|tester| {
        tester.settings.view.shadows = true;
        tester.at_level(0.0, ViewMode::Shaded)
    });
    assert!(differing(&clusters, &chain) < 400, "{}", differing(&clusters, &chain));
}

#[test]
fn culling_by_frustum_cone_and_occlusion_changes_no_pixel() {
    let mut tester = tester(Layout::Field);
    tester.input.camera.position.y = 1.0;
    tester.input.camera.pitch_deg = 0.0;
    let mut draw = |frustum, occlusion| {
        tester.settings.select.frustum_culling = frustum;
        tester.settings.select.occlusion_culling = occlusion;
        // The pyramid that the frame starts with is of another view.
        tester.input.camera.yaw_deg = 20.0;
        tester.settled_picture();
        tester.input.camera.yaw_deg = 0.0;
        tester.viewer.await_pages(&tester.settings, &tester.input).unwrap();
        tester.input.camera.yaw_deg = 20.0;
        (tester.step().selection.drawn.triangles, tester.picture())
    };
    let [all, in_view, unhidden] = [draw(false, false), draw(true, false), draw(true, true)];
    assert!(differing(&all.1, &in_view.1) + differing(&all.1, &unhidden.1) < 4);
    assert!(
        3 * in_view.0 < all.0 && unhidden.0 < in_view.0 * 9 / 10,
        "{:?}",
        [all.0, in_view.0, unhidden.0]
    );
}

#[test]
fn a_triangle_budget_is_kept_from_the_first_frame_of_a_turn() {
    let mut tester = tester(Layout::Field);
    tester.settings.select.policy = Policy::Predictive;
    tester.settings.control.target_triangles = Some(40_000);
    tester.settled_picture();
    assert!((34_000..=40_000).contains(&tester.step().selection.drawn.triangles));
    tester.input.camera = Camera { pitch_deg: 90.0, ..Camera::default() }.facing(Vec3::ZERO, 70.0);
    assert!((0..10).all(|_| tester.step().selection.drawn.triangles <= 40_000));
}

/// Orbits the model without waiting for pages, and returns the worst error at rest.
fn orbit_without_holes(tester: &mut TestViewer) -> f32 {
    let mut whole = self::tester(Layout::Single);
    for step in 0..40 {
        let camera =
            Camera { yaw_deg: 25.0 * step as f32, ..Camera::default() }.facing(Vec3::ZERO, 2.6);
        tester.input.camera = camera;
        tester.settings.view.mode = ViewMode::Mask;
        tester.step();
        let mask = tester.picture();
        let row = |y| (0..400).map(|x| mask[(x, y)][0]).collect::<Vec<_>>();
        assert!((170..230).all(|y| row(y)[130..270] == [255; 140]), "a hole at step {step}");
    }
    whole.input = tester.input;
    whole.settings.view.mode = ViewMode::Mask;
    let [own, whole] = [tester.settled_picture(), whole.settled_picture()];
    assert!(differing(&own, &whole) * 20 < covered(&whole));
    tester.step().selection.max_error_px
}

#[test]
fn a_small_pool_or_a_damaged_file_gives_coarser_clusters_and_no_hole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("asteroid.lodc");
    formats::write_clusters(
        &file,
        &ASTEROID.assets[0].model,
        &[&ASTEROID.assets[0].lods.cluster_dags()[0]],
    )
    .unwrap();
    let sound = std::fs::read(&file).unwrap();
    let workspace = workspace(&file);
    let open = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        let library =
            Library::build(BuildSettings::of(&workspace), &Default::default(), &Default::default())
                .unwrap();
        TestViewer::of(&Arc::new(library), &GPU, workspace.settings.clone())
    };

    let mut tester = open(&sound);
    assert!(orbit_without_holes(&mut tester) <= 1.0);
    tester.settings.geometry.pool_mib = 0.1;
    assert!(orbit_without_holes(&mut tester) > 1.0 && tester.step().selection.clusters.starved > 0);
    let [used, all] = tester.viewer.cluster_stream().unwrap().pool_bytes();
    assert!(used > all / 2 && all < 105_000 && tester.viewer.take_errors().is_empty());

    let mut damaged = sound.clone();
    damaged[sound.len() / 5] ^= 1;
    for (bytes, words) in [(&damaged[..], "is damaged"), (&sound[..sound.len() / 5], "ends before")]
    {
        let mut tester = open(bytes);
        assert!(orbit_without_holes(&mut tester) > 1.0);
        assert!(matches!(&tester.viewer.take_errors()[..], [only] if only.message.contains(words)));
    }
}
