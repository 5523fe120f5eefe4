//! Selection on the GPU against its reference on the CPU, and occlusion culling.

use glam::{Affine3A, UVec2, Vec2, Vec3};

use super::fixtures::{FOREST, GPU, TestViewer, covered, differing, largest_change, square};
use crate::mesh::{Material, Model, shapes};
use crate::pipeline::{Asset, BuildSettings, Library};
use crate::scene::{Camera, Preset, Workspace};
use crate::select::{CostModel, DrawInstance, Sample, SelectionStats, Shortfall, Workload};
use crate::settings::{
    CasterLevel, Layout, Metric, Overload, Policy, Processor, Settings, Transition, ViewMode,
};

/// The same forest on the CPU and on the GPU, with one instance in seven mirrored.
fn on_cpu_and_gpu(seed: u64, adjust: impl Fn(&mut Settings)) -> [TestViewer; 2] {
    [Processor::Cpu, Processor::Gpu].map(|processor| {
        let mut settings = Settings::default();
        settings.scene.seed = seed;
        settings.scene.instances = 1500;
        settings.view.size = UVec2::new(160, 90);
        settings.select.processor = processor;
        settings.select.cull_px = 4.0;
        settings.select.draw_distance = Some(150.0);
        settings.transition.seconds = 0.11;
        adjust(&mut settings);
        let mut tester = TestViewer::of(&FOREST, &GPU, settings);
        let mut scene = tester.viewer.scene().clone();
        for index in (0..scene.instances.len()).step_by(7) {
            let mirrored =
                scene.world_from_object(index) * Affine3A::from_scale(Vec3::new(-1.0, 1.2, 1.0));
            let object = scene.instances[index].object;
            scene.push(object, FOREST.chain(object as usize).unwrap().sphere, mirrored);
            scene.instances.swap_remove(index);
        }
        tester.viewer.set_scene(scene);
        tester
    })
}

fn walk(tester: &mut TestViewer) {
    let camera = &mut tester.input.camera;
    camera.position += 3.0 * camera.forward().with_y(0.0);
    camera.yaw_deg += 4.0;
}

/// How many entries of either list have no match in the other.
pub fn unmatched(ours: &[DrawInstance], theirs: &[DrawInstance]) -> usize {
    let alike = |a: &DrawInstance, b: &DrawInstance| {
        a.row_x.abs_diff_eq(b.row_x, 1e-2)
            && a.row_y.abs_diff_eq(b.row_y, 1e-2)
            && a.row_z.abs_diff_eq(b.row_z, 1e-2)
            && a.level_and_fade[0] == b.level_and_fade[0]
            && a.level_and_fade[1].abs_diff(b.level_and_fade[1]) < 100
            && a.dither_ranges.iter().zip(b.dither_ranges).all(|(a, b)| a.abs_diff(b) <= 1)
            && (a.amount_and_normal_bias[0] - b.amount_and_normal_bias[0]).abs() < 2e-3
    };
    let mut left = theirs.to_vec();
    let mut claim =
        |entry| left.iter().position(|b| alike(entry, b)).map(|at| left.swap_remove(at));
    ours.iter().filter(|entry| claim(entry).is_none()).count() + left.len()
}

#[test]
fn both_processors_give_every_instance_the_same_level_all_along_a_flight() {
    let cases: [fn(&mut Settings); 8] = [
        |settings| settings.transition.style = Transition::Hard,
        |settings| settings.select.metric = Metric::Size,
        |settings| {
            settings.select.metric = Metric::Distance;
            settings.transition.style = Transition::Dither;
        },
        |settings| settings.transition.style = Transition::Blend,
        |settings| settings.transition.band = Some(0.2),
        |settings| {
            settings.view.shadows = true;
            settings.select.shading.enabled = true;
            settings.select.caster_level = CasterLevel::Coarser;
        },
        |settings| {
            settings.select.policy = Policy::Reactive;
            settings.control.target_triangles = Some(20_000);
        },
        |settings| settings.select.forced_level = Some(3.4),
    ];
    for (seed, case) in (0..).zip(cases) {
        let mut pair = on_cpu_and_gpu(seed, case);
        let mut switches = 0;
        for frame in 0..10 {
            pair.iter_mut().for_each(walk);
            let [cpu, gpu] = pair.each_mut().map(|tester| tester.step());
            assert!(!cpu.selected_on_gpu && gpu.selected_on_gpu && cpu.selection.instances() > 50);
            let reference = &pair[0].viewer.chain_selector().draw_list().instances;
            let listed = pair[1].viewer.gpu_draw_list(gpu.selection.drawn.instances);
            // An instance that is within rounding of a threshold may fall on either side of it.
            let ties = unmatched(reference, &listed);
            assert!(ties <= 3, "case {seed}, frame {frame}: {ties} of {}", listed.len());
            if ties == 0 {
                let counts = [cpu, gpu].map(|stats| stats.selection).map(|selection| {
                    let triangles = [selection.drawn.triangles, selection.settled.triangles];
                    (selection.instances_per_level, triangles, selection.in_transition)
                });
                assert_eq!(counts[0], counts[1], "case {seed}, frame {frame}");
                assert!((cpu.selection.max_error_px - gpu.selection.max_error_px).abs() < 1e-2);
            }
            switches += gpu.selection.switches;
        }
        assert!(switches > 0 || pair[0].settings.select.forced_level.is_some());
        let changed = differing(&pair[0].picture(), &pair[1].picture());
        assert!(changed < 160 * 90 / 100, "case {seed}: {changed} pixels");
    }
}

#[test]
fn both_processors_spend_a_budget_alike() {
    for (seed, triangles) in (0..).zip([8_000, 30_000, 200_000, 1_000_000]) {
        let mut pair = on_cpu_and_gpu(seed, |settings| {
            settings.select.policy = Policy::Predictive;
            settings.control.target_triangles = Some(triangles);
            settings.transition.style = Transition::Hard;
        });
        for frame in 0..4 {
            pair.iter_mut().for_each(walk);
            let [cpu, gpu] = pair.each_mut().map(|tester| tester.step().selection);
            let spent = [cpu, gpu].map(|selection| selection.drawn.triangles as f32);
            let case = format!("{spent:?} of {triangles} in frame {frame}");
            assert!((spent[1] / spent[0] - 1.0).abs() < 0.02, "{case}");
            assert!(spent[1] <= triangles as f32 && gpu.shortfall.is_none(), "{case}");
        }
    }
}

#[test]
fn transitions_stay_within_a_budget_on_the_gpu() {
    let [_, mut tester] = on_cpu_and_gpu(1, |settings| {
        settings.select.policy = Policy::Predictive;
        settings.control.target_triangles = Some(60_000);
        settings.transition.style = Transition::Dither;
        settings.transition.seconds = 0.5;
    });
    let frames = (0..20).map(|_| {
        walk(&mut tester);
        tester.step().selection
    });
    let frames: Vec<_> = frames.collect();
    // What is drawn lags behind what is chosen, which spends the budget.
    let is_kept = |frame: &SelectionStats| {
        frame.drawn.triangles <= 60_000 && frame.settled.triangles >= 55_000
    };
    assert!(frames.iter().all(is_kept));
    assert!(frames.iter().any(|frame| frame.cut_short > 0 && frame.in_transition > 0));
}

#[test]
fn a_frame_that_is_bound_by_fill_gives_up_shading_on_either_processor() {
    let true_model = CostModel {
        constant: 1.0,
        per_instance: 1e-4,
        per_triangle: 1e-5,
        per_pixel: 1e-3,
        saved_per_pixel: [5e-4, 3e-4],
    };
    let probes = (0..24).map(|i: u32| {
        let pixels = 9000.0 * (i >> 1 & 1) as f32;
        let cheap_pixels = Vec2::from(glam::BVec2::new(i >= 8, i >= 16)) * pixels;
        let triangles = 300_000 * u64::from(i >> 2 & 1);
        let workload = Workload { instances: 9000 * (i & 1), triangles, pixels, cheap_pixels };
        Sample { workload, ms: true_model.cost(workload) }
    });
    let probes: Vec<_> = probes.collect();
    let spared_within = |target_ms: f32| {
        let pair = on_cpu_and_gpu(2, |settings| {
            settings.select.policy = Policy::Predictive;
            settings.select.shading.enabled = true;
            settings.control.target_ms = target_ms;
        });
        let drawn = pair.map(|mut tester| {
            tester.viewer.controller.calibrate(&probes);
            tester.step().selection.drawn
        });
        let costs = drawn.map(|drawn| true_model.cost(drawn));
        assert!((costs[1] / costs[0] - 1.0).abs() < 0.02, "{costs:?} for {target_ms}");
        assert!(costs[1] <= f64::from(target_ms), "{costs:?} for {target_ms}");
        drawn[1].cheap_pixels.x / drawn[1].pixels
    };
    let shares = [4.0, 60.0].map(spared_within);
    assert!(shares[0] > 0.7 && shares[1] < 0.3, "{shares:?}");
}

#[test]
fn the_gpu_says_what_it_did_about_a_budget_that_nothing_fits() {
    for overload in [Overload::Overrun, Overload::Drop] {
        let pair = on_cpu_and_gpu(3, |settings| {
            settings.select.policy = Policy::Predictive;
            settings.control.target_triangles = Some(200);
            settings.control.predictive.overload = overload;
        });
        let [cpu, gpu] = pair.map(|mut tester| tester.step().selection);
        assert_eq!(cpu.drawn.triangles, gpu.drawn.triangles);
        assert_eq!(gpu.shortfall == Some(Shortfall::Overran), overload == Overload::Overrun);
        assert_eq!(cpu.shortfall, gpu.shortfall);
    }
}

#[test]
fn many_huge_upgrades_of_equal_value_do_not_wrap_the_sum_that_is_spent() {
    let ball = shapes::icosphere(2).with_smooth_normals();
    let ball = Model::from_mesh("ball", ball, vec![Material::default()]);
    let mut workspace = Workspace { inputs: vec!["ball".into()], ..Workspace::default() };
    let settings = &mut workspace.settings;
    settings.scene.layout = Layout::Single;
    settings.chain.levels = Some(2);
    settings.select.processor = Processor::Gpu;
    settings.select.policy = Policy::Predictive;
    settings.transition.style = Transition::Hard;
    settings.control.target_triangles = Some(990_000_000);
    let asset = Asset::build(ball, settings, &Default::default(), &Default::default()).unwrap();
    let mut library = Library::new(BuildSettings::of(&workspace), vec![asset]);
    // Five of these pass 2³².
    library.lod_infos[0].levels[0].triangles = 860_000_000;
    let mut tester = TestViewer::of(&library.into(), &GPU, workspace.settings);
    let mut scene = tester.viewer.scene().clone();
    scene.instances = vec![scene.instances[0]; 64];
    tester.viewer.set_scene(scene);
    assert_eq!(tester.step().selection.instances_per_level[..2], [1, 63]);
}

#[test]
fn occlusion_culling_changes_no_pixel_and_halves_a_field_of_rocks() {
    let rock = Preset::of(Layout::Field).species[1].model(&Default::default());
    let [mut plain, mut culled] = [false, true].map(|occlusion_culling| {
        let mut tester = TestViewer::with(rock.clone(), &GPU, |settings| {
            settings.scene.layout = Layout::Field;
            settings.scene.instances = 6000;
            settings.view.size = UVec2::new(640, 360);
            settings.select.processor = Processor::Gpu;
            settings.select.occlusion_culling = occlusion_culling;
        });
        tester.input.camera.position.y = 0.4 * tester.viewer.scene().dimensions.unit;
        tester.input.camera.pitch_deg = 0.0;
        tester
    });
    // Standing, a sudden turn and a sudden rise; and then standing again, with MSAA.
    const STILL: (f32, f32) = (0.0, 0.0);
    let moves = [STILL, STILL, STILL, (170.0, 0.0), (0.0, 8.0), (3.0, -8.0), STILL, STILL];
    for (frame, (turn_deg, rise)) in moves.into_iter().enumerate() {
        let [all, fewer] = [&mut plain, &mut culled].map(|tester| {
            tester.input.camera.yaw_deg += turn_deg;
            tester.input.camera.position.y += rise;
            tester.settings.view.msaa = frame >= 5;
            tester.step().selection
        });
        // Under MSAA, lavapipe's shading along edges varies a little with the order of draws.
        let slack = if frame >= 5 && GPU.is_software() { 8 } else { 0 };
        let change = largest_change(&plain.picture(), &culled.picture());
        assert!(change <= slack, "{change} in frame {frame}");
        assert_eq!(all.drawn.triangles, fewer.drawn.triangles + fewer.occluded.triangles);
        if frame == 2 || frame == 7 {
            assert!(fewer.occluded.triangles >= fewer.drawn.triangles, "{fewer:?}");
        }
    }
}

#[test]
fn a_list_that_is_too_short_is_reported_and_then_grows() {
    // There are more instances than one chunk holds.
    const INSTANCES: u32 = 1_100_000;
    let card = Model::from_mesh("card", square(Vec3::ZERO), vec![Material::default()]);
    let mut tester = TestViewer::with(card, &GPU, |settings| {
        settings.scene.layout = Layout::Field;
        settings.scene.instances = INSTANCES;
        settings.view.size = UVec2::splat(64);
        settings.view.mode = ViewMode::Mask;
        settings.select.cull_px = 0.0;
    });
    let bounds = tester.viewer.scene().dimensions.bounds;
    tester.input.camera = Camera { position: Vec3::Y * 10.0, pitch_deg: -80.0, yaw_deg: 0.0 };
    let sky = tester.step();
    assert!(
        sky.selected_on_gpu && sky.selection.instances() == 0 && covered(&tester.picture()) == 0
    );

    let from_above = Camera { pitch_deg: 60.0, ..Camera::default() };
    tester.input.camera = from_above.framing(bounds, &tester.settings.view);
    let [sudden, next] = [(); 2].map(|()| tester.step().selection);
    assert!(sudden.overflow > 0 && next.overflow == 0, "{sudden:?}");
    assert_eq!((next.instances(), next.draws), (INSTANCES, 1));
}

#[test]
fn the_gpu_reports_on_the_instance_that_is_inspected() {
    let mut pair = on_cpu_and_gpu(4, |_| {});
    let ahead = (pair[0].input.camera.position, pair[0].input.camera.forward());
    let index = pair[0].viewer.pick(ahead).unwrap();
    let [cpu, gpu] = pair.each_mut().map(|tester| {
        tester.input.inspected = Some(index);
        tester.step();
        let view = tester.viewer.lod_view(&tester.input.camera, &tester.settings);
        tester.viewer.inspect(index, &view).unwrap().position
    });
    assert!(cpu.is_some() && cpu == gpu, "{cpu:?} and {gpu:?}");
}

#[test]
fn an_adapter_without_indirect_draws_selects_on_the_cpu_unless_told_otherwise() {
    let card = Model::from_mesh("card", square(Vec3::ZERO), vec![Material::default()]);
    let mut tester = TestViewer::with(card, &GPU.without_optional_features(), |settings| {
        settings.scene.layout = Layout::Field;
        settings.scene.instances = 50_000;
    });
    assert!(!tester.step().selected_on_gpu);
    tester.settings.select.processor = Processor::Gpu;
    let refusal = tester.viewer.frame(&tester.settings, &tester.input).unwrap_err();
    assert!(refusal.to_string().contains("indirect draws"), "{refusal}");
}
