//! The three policies on the simulated clock, with the target at half of static's peak.

use std::sync::{Arc, LazyLock};

use crate::jobs::Content;
use crate::measure::{Flight, Summary};
use crate::pipeline::{BuildSettings, Library};
use crate::progress::Progress;
use crate::scene::{PresetPath, Workspace};
use crate::settings::{ErrorModel, Layout, Policy, Quality, Settings, Transition};
use crate::viewer::{FrameStats, RenderBackend, Viewer};

const REVEAL: usize = 100;

static FOREST: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let mut workspace = Workspace::default();
    workspace.settings.chain.simplify.quality = Quality::Fast;
    workspace.settings.chain.error_model = ErrorModel::Shape;
    Arc::new(
        Library::build(BuildSettings::of(&workspace), &Default::default(), &Progress::default())
            .unwrap(),
    )
});

fn fly(settings: &Settings, path: PresetPath, policy: Policy) -> Vec<FrameStats> {
    let content = Content::prepare(Arc::clone(&FOREST), None, None, &Progress::default()).unwrap();
    let mut viewer =
        Viewer::new(RenderBackend::simulated(settings.scene.seed), content, &settings.scene)
            .unwrap();
    let flight = Flight::new(path.over(viewer.scene()), 300, policy);
    flight.run(&mut viewer, settings, &Progress::default()).unwrap().frames
}

/// Varied settings, each with its target, and with the frames in which static selection is over it.
fn trials(path: PresetPath) -> impl Iterator<Item = (Settings, Vec<bool>)> {
    (0..12).map(move |seed| {
        let mut settings = Settings::default();
        settings.scene.seed = seed;
        settings.scene.layout = [Layout::Forest, Layout::Field][seed as usize % 2];
        settings.transition.style =
            [Transition::Morph, Transition::Dither, Transition::Hard][seed as usize % 3];
        let frames = fly(&settings, path, Policy::Static);
        let target_ms = Summary::of(frames.iter().map(|stats| stats.ms)).max / 2.0;
        settings.control.target_ms = target_ms as f32;
        (settings, frames.iter().map(|stats| stats.ms > target_ms).collect())
    })
}

fn loads(frames: &[FrameStats], settings: &Settings) -> Vec<f64> {
    frames.iter().map(|stats| stats.ms / f64::from(settings.control.target_ms)).collect()
}

#[test]
fn predictive_selection_holds_the_target_from_the_first_frame() {
    for path in [PresetPath::Reveal, PresetPath::Flyover] {
        for (settings, loaded) in trials(path) {
            let loads = loads(&fly(&settings, path, Policy::Predictive), &settings);
            let worst = Summary::of(loads.iter().copied()).max;
            let busy = Summary::of(
                loads.iter().zip(&loaded).filter(|(_, loaded)| **loaded).map(|(load, _)| *load),
            );
            let case = format!(
                "{path:?}, seed {}: worst {worst:.3}, loaded {:.3} ± {:.3}",
                settings.scene.seed, busy.mean, busy.stddev
            );
            println!("{case}");
            assert!(worst <= 1.15 && busy.mean >= 0.85 && busy.stddev <= 0.05, "{case}");
        }
    }
}

#[test]
fn reactive_selection_overshoots_at_a_reveal_then_settles_and_rests() {
    for (settings, _) in trials(PresetPath::Reveal) {
        let frames = fly(&settings, PresetPath::Reveal, Policy::Reactive);
        let loads = loads(&frames, &settings);
        let back = loads[REVEAL..].iter().position(|load| (load - 1.0).abs() <= 0.1).unwrap();
        let last_switch =
            frames.iter().rposition(|stats| stats.selection.switches > 0).unwrap() - REVEAL;
        let rest = Summary::of(loads[REVEAL + 30..].iter().copied());
        let case = format!(
            "seed {}: peak {:.2}, back after {back}, last switch {last_switch}, then {:.3}",
            settings.scene.seed, loads[REVEAL], rest.mean
        );
        println!("{case}");
        assert!(
            loads[REVEAL] > 1.5 && back <= 30 && last_switch <= 30 && (rest.mean - 1.0).abs() < 0.1,
            "{case}"
        );
    }
}

#[test]
fn reactive_selection_does_not_wind_up_on_a_target_out_of_reach() {
    let mut settings = Settings::default();
    settings.scene.layout = Layout::Field;
    settings.control.reactive.min_c = 0.001;
    settings.control.reactive.max_c = 1000.0;
    settings.control.target_ms = 0.5;
    let frames = fly(&settings, PresetPath::Reveal, Policy::Reactive);
    assert_eq!(frames[REVEAL - 1].c(), frames[REVEAL - 40].c());
    assert!(
        !frames[299].selection.can_coarsen && frames[299].c() > Some(0.001),
        "{:?}",
        frames[299]
    );
}

#[test]
fn a_triangle_budget_stands_in_for_the_time() {
    let mut settings = Settings::default();
    settings.control.target_triangles = Some(1_500_000);
    let triangles = |policy| {
        Summary::of(
            fly(&settings, PresetPath::Reveal, policy)[REVEAL + 40..]
                .iter()
                .map(|s| s.selection.drawn.triangles as f64 / 1.5e6),
        )
    };
    let reactive = triangles(Policy::Reactive);
    let predictive = triangles(Policy::Predictive);
    assert!((reactive.mean - 1.0).abs() < 0.1 && reactive.stddev < 1e-6, "{reactive:?}");
    assert!(predictive.max <= 1.0 && predictive.mean > 0.98, "{predictive:?}");
}

#[test]
fn reactive_selection_rests_where_one_tree_is_a_quarter_of_the_budget() {
    let mut settings = Settings::default();
    settings.scene.instances = 1000;
    settings.view.size = glam::UVec2::new(928, 500);
    let restless = |&budget: &u32| {
        settings.control.target_triangles = Some(budget);
        let frames = fly(&settings, PresetPath::Reveal, Policy::Reactive);
        frames[REVEAL + 100..].iter().any(|stats| stats.selection.switches > 0)
    };
    let restless: Vec<_> = (200_000..500_000).step_by(20_000).filter(restless).collect();
    assert!(restless.len() <= 2, "{restless:?}");
}

#[test]
fn late_times_are_paired_with_the_frames_that_caused_them() {
    let frames = fly(&Settings::default(), PresetPath::Reveal, Policy::Static);
    assert_eq!(frames.len(), 300);
    assert!(frames[REVEAL].ms > 10.0 * frames[REVEAL - 1].ms);
}
