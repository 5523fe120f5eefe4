//! Selection on a few instances whose right answer can be worked out.

mod allocation;
mod predictive;

use glam::{Affine3A, UVec2, Vec3};

use super::lod_info::LodLevel;
use super::*;
use crate::mesh::{Aabb, Sphere};
use crate::scene::{Camera, Scene, SceneDimensions, View};
use crate::settings::{Layout, Metric, SelectSettings, Settings, Transition, TransitionSettings};

/// The pixels that a unit covers at unit distance, in the default view.
const FOCAL_PX: f32 = 623.5383;

fn lod_info(levels: &[(f32, u32)]) -> LodInfo {
    let levels = levels.iter().map(|&(error, triangles)| LodLevel {
        error,
        shape_error: error,
        triangles,
        draws: 1,
        morph_share: 1.0,
        is_impostor: false,
    });
    LodInfo {
        name: "ball".into(),
        radius: 1.0,
        size: Vec3::splat(2.0),
        scale: 1.0,
        bounds: Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE },
        levels: levels.collect(),
        error_model: crate::settings::ErrorModel::Shape,
        authored_sizes: Vec::new(),
        fitted: None,
        disc_coverage: 1.0,
        blended: false,
    }
}

fn ball() -> LodInfo {
    lod_info(&[(0.0, 6400), (0.01, 1600), (0.04, 400), (0.16, 100)])
}

/// Where level 1 of [`ball`] begins.
const FIRST_SWITCH: f32 = 1.0 + 0.01 * FOCAL_PX;

struct Fixture {
    scene: Scene,
    settings: Settings,
    selector: ChainSelector,
    rule: Rule,
}

impl Fixture {
    fn new(lod_infos: Vec<LodInfo>, transition: Transition) -> Self {
        let bounds = Sphere { center: Vec3::ZERO, radius: 100.0 };
        let settings = Settings {
            transition: TransitionSettings { style: transition, seconds: 0.5, band: None },
            ..Settings::default()
        };
        Self {
            scene: Scene::empty(SceneDimensions {
                center_elevation: 0.0,
                layout: Layout::Field,
                bounds,
                unit: 1.0,
                ground_height: 0.0,
            }),
            settings,
            selector: ChainSelector::new(lod_infos),
            rule: Rule::Thresholds { lod_bias: 1.0 },
        }
    }

    fn one_ball(transition: Transition) -> Self {
        let mut fixture = Self::new(vec![ball()], transition);
        fixture.add(0, Affine3A::IDENTITY);
        fixture
    }

    fn crowd(count: usize, transition: Transition) -> Self {
        let mut fixture = Self::new(vec![ball()], transition);
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..count {
            fixture.add(
                0,
                Affine3A::from_translation(
                    Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 300.0,
                ),
            );
        }
        fixture
    }

    fn add(&mut self, object: u32, world_from_object: Affine3A) {
        self.scene.push(object, Sphere { center: Vec3::ZERO, radius: 1.0 }, world_from_object);
    }

    fn select(&mut self, camera: Camera) -> SelectionStats {
        let view = &View::new(&camera, &self.settings.view, &self.scene.dimensions);
        let settings = &self.settings.select;
        let transition = self.settings.transition;
        self.selector.select(&SelectionInput {
            scene: &self.scene,
            view,
            cascades: &[],
            lod_view: view,
            settings,
            transition,
            rule: self.rule,
            open_leaves: None,
            seconds: 1.0 / 60.0,
        })
    }

    fn from(&mut self, distance: f32) -> SelectionStats {
        self.select(Camera::default().facing(Vec3::ZERO, distance))
    }

    /// The first instance's level, as if it had just come into view.
    fn fresh_level(&mut self, distance: f32) -> u8 {
        self.selector = ChainSelector::new(self.selector.lod_infos.clone());
        self.from(distance);
        self.state(0).choice.level
    }

    fn state(&self, index: usize) -> transition::InstanceState {
        *self.selector.chunks.iter().flat_map(|chunk| &chunk.states).nth(index).unwrap()
    }

    fn drawn(&self) -> &[DrawInstance] {
        &self.selector.draw_list().instances
    }
}

#[test]
fn the_switch_distance_follows_the_largest_axis_under_every_metric() {
    for metric in [Metric::Error, Metric::Size, Metric::Distance] {
        for scale in [Vec3::ONE, Vec3::splat(36.0), Vec3::new(1.0, 1.0, 10.0)] {
            let mut fixture = Fixture::new(vec![ball()], Transition::Hard);
            fixture.settings.select.metric = metric;
            fixture.add(0, Affine3A::from_rotation_y(0.7) * Affine3A::from_scale(scale));
            let switch = FIRST_SWITCH * scale.max_element();
            assert_eq!(
                [fixture.fresh_level(0.99 * switch), fixture.fresh_level(1.01 * switch)],
                [0, 1],
                "{metric:?} at {scale}"
            );
        }
    }
}

#[test]
fn an_orthographic_view_chooses_alike_from_any_distance() {
    let mut fixture = Fixture::one_ball(Transition::Hard);
    fixture.settings.view.ortho_height = Some(36.0); // 20 pixels a unit, so level 2 has ρ = 0.8.
    for metric in [Metric::Error, Metric::Size] {
        fixture.settings.select.metric = metric;
        assert_eq!([fixture.fresh_level(10.0), fixture.fresh_level(2000.0)], [2, 2]);
    }
    assert!((fixture.from(2000.0).max_error_px - 0.8).abs() < 1e-4);
}

#[test]
fn error_and_level_follow_the_viewport_and_the_zoom() {
    let mut fixture = Fixture::one_ball(Transition::Hard);
    let level_and_error = |fixture: &mut Fixture| {
        (fixture.fresh_level(61.0), (fixture.from(61.0).max_error_px * 1e3).round())
    };
    assert_eq!(level_and_error(&mut fixture), (2, 416.0));
    fixture.settings.view.size = UVec2::new(640, 360);
    assert_eq!(level_and_error(&mut fixture), (3, 831.0));
    fixture.settings.view.size = UVec2::new(1280, 720);
    fixture.settings.view.fov_deg = 2.0 * (30f32.to_radians().tan() / 4.0).atan().to_degrees();
    assert_eq!(level_and_error(&mut fixture), (1, 416.0));
    // A distance knows nothing of the zoom, and so lets the error pass τ.
    fixture.settings.select.metric = Metric::Distance;
    assert_eq!(level_and_error(&mut fixture), (2, 1663.0));
}

#[test]
fn turning_on_the_spot_changes_no_level() {
    let mut fixture = Fixture::crowd(5000, Transition::Morph);
    for step in 0..150 {
        let stats = fixture.select(Camera {
            position: Vec3::Y * 3.0,
            yaw_deg: 5.0 * step as f32,
            pitch_deg: 10.0,
        });
        assert_eq!((stats.switches, stats.in_transition), (0, 0));
        assert!((500..2000).contains(&stats.instances()) && stats.max_error_px <= 1.0);
    }
}

#[test]
fn a_swaying_camera_switches_once_but_only_thanks_to_hysteresis() {
    let switches = |hysteresis, first_side: f32| {
        let mut fixture = Fixture::one_ball(Transition::Hard);
        fixture.settings.select.hysteresis = hysteresis;
        (0..20)
            .map(|frame| {
                fixture
                    .from(FIRST_SWITCH * (1.0 + 0.01 * first_side * (-1f32).powi(frame)))
                    .switches
            })
            .sum::<u32>()
    };
    assert_eq!([switches(0.15, 1.0), switches(0.15, -1.0), switches(0.0, 1.0)], [1, 0, 19]);
}

#[test]
fn inside_the_sphere_only_a_flawless_level_will_do() {
    for metric in [Metric::Error, Metric::Size, Metric::Distance] {
        let mut fixture = Fixture::one_ball(Transition::Morph);
        fixture.settings.select.metric = metric;
        for distance in [0.0, 0.5, 1.0] {
            assert_eq!(fixture.fresh_level(distance), 0);
            let stats = fixture.from(distance);
            assert!(stats.max_error_px == 0.0 && stats.drawn.pixels.is_finite());
        }
    }
    let mut fixture =
        Fixture::new(vec![lod_info(&[(0.0, 800), (0.0, 200), (0.1, 50)])], Transition::Morph);
    fixture.add(0, Affine3A::IDENTITY);
    assert_eq!(fixture.fresh_level(0.0), 1);
}

#[test]
fn a_copy_added_later_fades_like_the_first() {
    let mut fixture = Fixture::one_ball(Transition::Dither);
    fixture.from(5.0);
    fixture.add(0, Affine3A::from_translation(Vec3::X));
    fixture.from(5.0);
    let stats = fixture.from(12.0);
    assert_eq!((stats.in_transition, stats.drawn.instances, stats.draws), (2, 4, 2));
}

#[test]
fn at_every_distance_the_masks_share_out_every_pixel() {
    for (style, morph_share) in [
        (Transition::Hard, 1.0),
        (Transition::Dither, 1.0),
        (Transition::Morph, 1.0),
        (Transition::Morph, 0.7),
        (Transition::Morph, 0.0),
    ] {
        let mut pole = ball();
        pole.levels.iter_mut().for_each(|level| level.morph_share = morph_share);
        let mut fixture = Fixture::new(vec![pole], style);
        fixture.add(0, Affine3A::IDENTITY);
        for step in (0..400).chain((0..400).rev()) {
            fixture.from(2.0 * 1.012f32.powi(step));
            match fixture.drawn() {
                [only] => assert_eq!(only.dither_ranges[..2], [0, 255]),
                [fine, coarse] => {
                    assert_eq!(
                        [coarse.dither_ranges[0], coarse.dither_ranges[1], fine.dither_ranges[1]],
                        [0, fine.dither_ranges[0], 255]
                    );
                    assert_eq!(coarse.level_and_fade[0], fine.level_and_fade[0] + 1);
                }
                other => panic!("{} pieces", other.len()),
            }
        }
    }
}

#[test]
fn a_reversal_runs_the_transition_backwards() {
    let mut fixture = Fixture::one_ball(Transition::Morph);
    fixture.from(5.0);
    let morphs: Vec<_> = [[12.0; 10], [5.0; 10]]
        .concat()
        .into_iter()
        .map(|distance| (fixture.from(distance), fixture.drawn()[0].amount_and_normal_bias[0]).1)
        .collect();
    for (frame, morph) in (1..).zip(morphs) {
        let expected = (10 - i32::abs(10 - frame)) as f32 / 30.0;
        assert!((morph - expected).abs() < 1e-5, "{morph} in frame {frame}");
    }
}

#[test]
fn a_long_jump_morphs_through_the_levels_between() {
    let mut fixture = Fixture::one_ball(Transition::Morph);
    fixture.from(5.0);
    let mut levels: Vec<_> =
        (0..70).map(|_| (fixture.from(300.0), fixture.drawn()[0].level_and_fade[0]).1).collect();
    levels.dedup();
    assert_eq!(levels, [0, 1, 2, 3]);
}

#[test]
fn nothing_is_drawn_beyond_the_draw_distance() {
    let mut fixture = Fixture::one_ball(Transition::Hard);
    fixture.settings.select.draw_distance = Some(50.0);
    assert_eq!([49.0, 51.0].map(|distance| fixture.from(distance).instances()), [1, 0]);
}

#[test]
fn a_tiny_instance_fades_away_and_is_then_not_drawn() {
    let mut fixture = Fixture::one_ball(Transition::Morph);
    fixture.settings.select.cull_px = 4.0;
    assert_eq!(fixture.from(300.0).instances(), 1);
    assert_eq!(fixture.from(340.0).in_transition, 0, "3.7 pixels are within the hysteresis");
    fixture.from(400.0);
    assert!(fixture.drawn()[0].dither_ranges[1] < 255);
    assert_eq!((0..31).map(|_| fixture.from(400.0)).last().map(|stats| stats.draws), Some(0));
}

#[test]
fn thresholds_by_hand_outrank_the_files_which_outrank_tau() {
    let mut fixture = Fixture::new(
        vec![LodInfo { authored_sizes: vec![0.5, 0.25, 0.1, 0.01], ..ball() }],
        Transition::Hard,
    );
    fixture.add(0, Affine3A::IDENTITY);
    // The sphere is √3 / d of the screen's height.
    assert_eq!([3.4, 3.5, 7.0, 18.0].map(|distance| fixture.fresh_level(distance)), [0, 1, 2, 3]);
    assert_eq!(fixture.from(300.0).instances(), 0);

    fixture.settings.select.metric = Metric::Distance;
    fixture.settings.select.thresholds.distances = vec![10.0, 20.0];
    assert_eq!(
        [9.9, 10.1, 20.1, 500.0].map(|distance| fixture.fresh_level(distance)),
        [0, 1, 2, 2]
    );
    fixture.settings.select.objects.entry("ball".into()).or_default().thresholds.distances =
        vec![2.0];
    assert_eq!([2.1, 500.0].map(|distance| fixture.fresh_level(distance)), [1, 1]);
}

#[test]
fn the_reported_switch_points_are_where_levels_really_change() {
    for metric in [Metric::Error, Metric::Size, Metric::Distance] {
        let mut fixture = Fixture::one_ball(Transition::Hard);
        fixture.settings.select.metric = metric;
        let switches: Vec<_> = LodThresholds::new(&ball(), &fixture.settings.select)
            .switches(&ball(), fixture.settings.select.threshold_display)
            .collect();
        assert_eq!(switches.len(), 3);
        for (level, switch) in (0..).zip(switches) {
            assert_eq!(
                [0.999, 1.001].map(|side| fixture.fresh_level(side * switch.distance)),
                [level, level + 1]
            );
            assert!((switch.error_px - 1.0).abs() < 1e-4);
        }
    }
}

#[test]
fn buckets_tile_the_draw_list_by_object_level_and_handedness() {
    let mut fixture =
        Fixture::new(vec![ball(), LodInfo { blended: true, ..ball() }], Transition::Hard);
    for index in 0..6000 {
        let mirror =
            Affine3A::from_scale(Vec3::new(if index % 5 == 0 { -1.0 } else { 1.0 }, 1.0, 1.0));
        fixture
            .add(index % 2, Affine3A::from_translation(Vec3::NEG_Z * index as f32 / 30.0) * mirror);
    }
    let stats = fixture.from(2.0);
    let buckets = &fixture.selector.draw_list().buckets;
    assert_eq!((stats.instances(), stats.draws, buckets.len()), (6000, 16, 16));
    assert!(buckets.array_windows().all(|[a, b]| a.instances.end == b.instances.start));
    for bucket in buckets {
        let members =
            &fixture.drawn()[bucket.instances.start as usize..bucket.instances.end as usize];
        assert!(members.iter().all(|member| usize::from(member.level_and_fade[0]) == bucket.level
            && (member.row_x.x < 0.0) == bucket.mirrored));
        assert_eq!(
            members.is_sorted_by_key(|member| member.row_z.w),
            bucket.object == 1,
            "only blended ones go far to near"
        );
    }
}

#[test]
fn a_band_ties_the_transition_to_distance_and_not_to_time() {
    let mut fixture = Fixture::one_ball(Transition::Morph);
    fixture.settings.select.metric = Metric::Distance;
    fixture.settings.select.thresholds.distances = vec![18.0, 90.0];
    fixture.settings.transition.band = Some(0.1);
    let halfway = 18.0 / 0.95;
    for (distance, place) in
        [(17.9, 0.0), (halfway, 0.5), (halfway, 0.5), (20.1, 1.0), (200.0, 2.0), (halfway, 0.5)]
    {
        fixture.from(distance);
        assert!(
            (fixture.selector.fractional_level(0).unwrap() - place).abs() < 1e-4,
            "at {distance}"
        );
    }
}

#[test]
fn switch_distances_are_quoted_for_the_object_as_its_model_places_it() {
    for metric in [Metric::Error, Metric::Size, Metric::Distance] {
        let small = LodInfo { scale: 0.01, ..ball() };
        let settings = SelectSettings { metric, ..Default::default() };
        let first = LodThresholds::new(&small, &settings)
            .switches(&small, settings.threshold_display)
            .next()
            .unwrap();
        assert!(
            (first.distance / (0.01 * FIRST_SWITCH) - 1.0).abs() < 1e-4
                && (first.error_px - 1.0).abs() < 1e-3
        );
    }
}

#[test]
fn a_level_that_a_file_begins_at_no_size_is_unused() {
    let lod_info = LodInfo { authored_sizes: vec![0.5, 0.0, 0.0, 0.0], ..ball() };
    assert_eq!(LodThresholds::new(&lod_info, &Default::default()).in_use(), [f32::INFINITY, 0.5]);
}
