//! Clusters as the GPU chooses, streams and draws them.

use std::sync::{Arc, LazyLock};

use glam::{UVec2, Vec3};

use super::studio::{GPU, Studio, covered, differing};
use crate::formats;
use crate::jobs::{Asset, BuildSettings, Library};
use crate::lod::clusters::tests::{asteroid, cut, pages};
use crate::scene::{Camera, View, Workspace};
use crate::settings::{Layout, Policy, Quality, Representation, ViewMode};

fn workspace(input: &std::path::Path) -> Workspace {
    let mut workspace = Workspace { inputs: vec![input.into()], ..Workspace::default() };
    let settings = &mut workspace.settings;
    (settings.scene.layout, settings.geometry.kind) = (Layout::Single, Representation::Clusters);
    (settings.view.size, settings.chain.simplify.quality) = (UVec2::splat(400), Quality::Fast);
    workspace
}

static ASTEROID: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let build_settings = BuildSettings::of(&workspace("model".as_ref()));
    let asset = Asset::build(asteroid(), &build_settings, None, &Default::default()).unwrap();
    Arc::new(Library::new(build_settings, vec![asset]))
});

fn studio(layout: Layout) -> Studio {
    let mut settings = workspace("model".as_ref()).settings;
    (settings.scene.layout, settings.scene.instances) = (layout, 300);
    Studio::of(&ASTEROID, &GPU, settings)
}

#[test]
fn the_gpu_draws_the_cut_that_the_cpu_makes() {
    let (mut studio, mut random) = (studio(Layout::Single), fastrand::Rng::with_seed(1));
    let dag = ASTEROID.chain(0).dag().unwrap();
    let pages = pages(dag);
    studio.settings.select.frustum_culling = false;
    for _ in 0..30 {
        let camera = Camera { yaw_deg: 360.0 * random.f32(), ..Camera::default() };
        studio.input.camera = camera.facing(Vec3::ZERO, 1.3 * 30f32.powf(random.f32()));
        let tau_px = 0.3 * 30f32.powf(random.f32());
        studio.settings.select.tau_px = tau_px;
        studio.shoot();
        let view =
            View::new(&studio.input.camera, &studio.settings.view, &studio.viewer.scene().stage);
        let expected = cut(
            dag,
            &pages,
            &vec![true; pages.len()],
            (view.eye, |distance| view.px_per_unit(distance)),
            tau_px,
        );
        let selection = studio.step().selection;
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
        studio(Layout::Single),
        Studio::with(asteroid(), &GPU, |s| s.view.size = UVec2::splat(400)),
    );
    let [clusters, chain] = [&mut clusters, &mut chain].map(|studio| {
        studio.settings.view.shadows = true;
        studio.at_level(0.0, ViewMode::Shaded)
    });
    assert!(differing(&clusters, &chain) < 400, "{}", differing(&clusters, &chain));
}

#[test]
fn culling_by_frustum_cone_and_occlusion_changes_no_pixel() {
    let mut studio = studio(Layout::Field);
    (studio.input.camera.position.y, studio.input.camera.pitch_deg) = (1.0, 0.0);
    let mut draw = |frustum, occlusion| {
        (studio.settings.select.frustum_culling, studio.settings.select.occlusion_culling) =
            (frustum, occlusion);
        // The pyramid that the frame starts with is of another view.
        studio.input.camera.yaw_deg = 20.0;
        studio.shoot();
        studio.input.camera.yaw_deg = 0.0;
        studio.viewer.await_pages(&studio.settings, &studio.input).unwrap();
        studio.input.camera.yaw_deg = 20.0;
        (studio.step().selection.drawn.triangles, studio.picture())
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
    let mut studio = studio(Layout::Field);
    (studio.settings.select.policy, studio.settings.control.target_triangles) =
        (Policy::Predictive, Some(40_000));
    studio.shoot();
    assert!((34_000..=40_000).contains(&studio.step().selection.drawn.triangles));
    studio.input.camera = Camera { pitch_deg: 90.0, ..Camera::default() }.facing(Vec3::ZERO, 70.0);
    assert!((0..10).all(|_| studio.step().selection.drawn.triangles <= 40_000));
}

/// Orbits it without waiting for pages, and returns the worst error at rest.
fn orbit_without_holes(studio: &mut Studio) -> f32 {
    let mut whole = self::studio(Layout::Single);
    for step in 0..40 {
        let camera =
            Camera { yaw_deg: 25.0 * step as f32, ..Camera::default() }.facing(Vec3::ZERO, 2.6);
        (studio.input.camera, studio.settings.view.mode) = (camera, ViewMode::Mask);
        studio.step();
        let mask = studio.picture();
        let row = |y| (0..400).map(|x| mask[(x, y)][0]).collect::<Vec<_>>();
        assert!((170..230).all(|y| row(y)[130..270] == [255; 140]), "a hole at step {step}");
    }
    (whole.input, whole.settings.view.mode) = (studio.input, ViewMode::Mask);
    let [own, whole] = [studio.shoot(), whole.shoot()];
    assert!(differing(&own, &whole) * 20 < covered(&whole));
    studio.step().selection.max_error_px
}

#[test]
fn a_small_pool_or_a_damaged_file_gives_coarser_clusters_and_no_hole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("asteroid.lodc");
    formats::write_clusters(&file, &ASTEROID.assets[0].model, &[ASTEROID.chain(0).dag().unwrap()])
        .unwrap();
    let (sound, workspace) = (std::fs::read(&file).unwrap(), workspace(&file));
    let open = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        let library =
            Library::build(BuildSettings::of(&workspace), None, &Default::default()).unwrap();
        Studio::of(&Arc::new(library), &GPU, workspace.settings.clone())
    };

    let mut studio = open(&sound);
    assert!(orbit_without_holes(&mut studio) <= 1.0);
    studio.settings.geometry.pool_mib = 0.1;
    assert!(orbit_without_holes(&mut studio) > 1.0 && studio.step().selection.clusters.starved > 0);
    let [used, all] = studio.viewer.stream().unwrap().pool_bytes();
    assert!(used > all / 2 && all < 105_000 && studio.viewer.take_problems().is_empty());

    let mut damaged = sound.clone();
    damaged[sound.len() / 5] ^= 1;
    for (bytes, words) in [(&damaged[..], "is damaged"), (&sound[..sound.len() / 5], "ends before")]
    {
        let mut studio = open(bytes);
        assert!(orbit_without_holes(&mut studio) > 1.0);
        assert!(matches!(&studio.viewer.take_problems()[..], [only] if only.contains(words)));
    }
}
