//! Terrain: no crack from anywhere, and the invariants of its cut.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::fixtures::{GPU, TestViewer, covered, differing};
use crate::lod::terrain::{NodeId, PATCH_CELLS, Terrain};
use crate::mesh::HeightField;
use crate::pipeline::{BuildSettings, Library};
use crate::scene::{Camera, View, Workspace, builtin};
use crate::settings::{Cracks, HeightmapSettings, Layout, Policy, Settings, ViewMode};

fn tester(field: HeightField) -> TestViewer {
    let mut library = Library::new(BuildSettings::of(&Workspace::default()), Vec::new());
    library.terrain = Some(Terrain::new(field));
    let mut settings = Settings::default();
    settings.scene.layout = Layout::Single;
    settings.view.size = UVec2::new(240, 135);
    settings.view.mode = ViewMode::Mask;
    TestViewer::of(&Arc::new(library), &GPU, settings)
}

/// A 1,000 m cliff that winds across rough ground, on a grid that is no power of two.
fn cliff() -> HeightField {
    let size = UVec2::new(391, 263);
    let height = |index: u32| {
        let at = UVec2::new(index % size.x, index / size.x).as_vec2();
        let is_high = at.x > 128.0 + 0.3 * at.y + 20.0 * (at.y / 17.0).sin();
        1000.0 * f32::from(is_high) + 40.0 * builtin::noise((at / 9.0).extend(0.0), 256)
    };
    HeightField::new(size, Vec2::new(30.0, 40.0), (0..size.element_product()).map(height).collect())
}

/// Background pixels under terrain whose rays pass well into the true surface.
fn leaks(tester: &TestViewer) -> usize {
    let mask = tester.picture();
    let scene = tester.viewer.scene();
    let view = View::new(&tester.input.camera, &tester.settings.view, &scene.dimensions);
    let field = scene.ground.as_ref().unwrap();
    let is_buried = |x: u32, y: u32| {
        let (eye, along) = view
            .ray((UVec2::new(x, y).as_vec2() + 0.5 - view.size_px / 2.0) * Vec2::new(1.0, -1.0));
        let points = (1..).map(|step| eye + along * field.spacing.x * step as f32);
        let depths = points
            .take(5000)
            .map_while(|point| Some((field.surface_at(point.xz())?.0 - point.y, point)));
        depths.into_iter().any(|(depth, point)| {
            depth * view.px_per_unit(point.distance(eye)) > 3.0 * tester.settings.select.tau_px
        })
    };
    let in_column = |x| {
        let below_the_skyline = (0..mask.height()).skip_while(|&y| mask[(x, y)][0] == 0);
        below_the_skyline.filter(|&y| mask[(x, y)][0] == 0 && is_buried(x, y)).count()
    };
    (0..mask.width()).map(in_column).sum()
}

fn assert_restricted(tester: &TestViewer) {
    let patches =
        &tester.viewer.scene_renderer.techniques.terrain.as_ref().unwrap().selector.patches;
    let tiles: FxHashSet<_> = patches
        .iter()
        .map(|p| NodeId { level: p.level, at: p.first_sample / (PATCH_CELLS << p.level) })
        .collect();
    for tile in &tiles {
        for near in
            (0..9).filter_map(|n| (tile.at + UVec2::new(n % 3, n / 3)).checked_sub(UVec2::ONE))
        {
            let above = std::iter::successors(Some(NodeId { at: near, ..*tile }), |tile| {
                Some(tile.parent())
            });
            assert!(
                !above.skip(2).take(12).any(|coarser| tiles.contains(&coarser)),
                "beside {tile:?}"
            );
        }
    }
}

fn fly_at_random(field: HeightField, cameras: usize) {
    let bounds = field.bounds;
    let mut tester = tester(field);
    for &cracks in Cracks::value_variants() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut leaked = 0;
        for _ in 0..cameras {
            let position = bounds.min + bounds.size() * Vec3::new(random.f32(), 0.0, random.f32());
            let camera = Camera {
                position,
                yaw_deg: 360.0 * random.f32(),
                pitch_deg: 100.0 * random.f32().powi(2) - 10.0,
            };
            tester.input.camera =
                tester.viewer.scene().lift_above_terrain(camera, 0.3 * 60f32.powf(random.f32()));
            let tau_px = 0.5 * 16f32.powf(random.f32());
            tester.settings.terrain.cracks = cracks;
            tester.settings.select.tau_px = tau_px;
            assert!(tester.step().selection.max_error_px <= tau_px);
            assert_restricted(&tester);
            leaked += leaks(&tester);
        }
        assert_eq!(leaked > 0, cracks == Cracks::None, "{leaked} pixels under {cracks:?}");
    }
}

#[test]
fn no_sky_shows_through_a_cliff_unless_cracks_are_asked_for() {
    fly_at_random(cliff(), 500);
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn no_sky_shows_through_real_mountains() {
    let file = crate::formats::real_model("terrain/white_mountains.png");
    let settings = HeightmapSettings { spacing: Some(Vec2::new(66.0, 93.0)), ..Default::default() };
    fly_at_random(crate::formats::read_heightmap(&file, &settings).unwrap().0, 500);
}

#[test]
fn flat_land_is_one_patch_and_a_budget_is_kept() {
    let mut flat =
        tester(HeightField::new(UVec2::new(900, 2), Vec2::new(1.0, 300.0), vec![7.0; 1800]));
    assert_eq!(flat.step().selection.patches, 1);
    assert!(covered(&flat.picture()) > 200);

    let mut rough = tester(cliff());
    rough.settings.select.policy = Policy::Predictive;
    rough.settings.control.target_triangles = Some(9000);
    assert!((6000..=9000).contains(&rough.step().selection.drawn.triangles));
}

#[test]
fn a_restart_forgets_the_bias_that_an_earlier_budget_found() {
    let triangles_after = |earlier_budget, budget| {
        let mut tester = tester(cliff());
        tester.settings.select.policy = Policy::Predictive;
        tester.settings.control.target_triangles = Some(earlier_budget);
        tester.step();
        tester.viewer.restart();
        tester.settings.control.target_triangles = Some(budget);
        tester.step().selection.drawn.triangles
    };
    for budget in [8000, 8500, 9000] {
        assert_eq!(triangles_after(1000, budget), triangles_after(100_000, budget));
    }
}

#[test]
fn a_fully_morphed_level_is_the_next_one() {
    let mut tester = tester(cliff());
    tester.settings.view.size *= 3;
    let [fine, morphed, coarse] =
        [2.0, 2.998, 3.0].map(|level| tester.at_level(level, ViewMode::Shaded));
    assert!(differing(&morphed, &coarse) * 20 < differing(&fine, &coarse));
}
