//! Predictive selection against budgets of triangles, which can be counted exactly.

use super::*;
use crate::settings::{Overload, PredictiveSettings};

fn budget(triangles: u64, overload: Overload) -> Rule {
    Rule::Budget(
        Budget { model: CostModel::TRIANGLES, limit: triangles as f64 },
        PredictiveSettings { overload, ..Default::default() },
    )
}

/// A few objects whose chains are neither regular nor convex, scattered in view.
fn small_scene(random: &mut fastrand::Rng) -> Fixture {
    let chain = |random: &mut fastrand::Rng| {
        let first = (0.0, random.u32(300..1200));
        let next = |&(error, triangles): &(f32, u32)| {
            Some((
                (error + 0.002) * (1.2 + 3.0 * random.f32()),
                (triangles as f32 * (0.2 + 0.4 * random.f32())) as u32 + 1,
            ))
        };
        lod_info(&std::iter::successors(Some(first), next).take(4).collect::<Vec<_>>())
    };
    let mut fixture = Fixture::new((0..3).map(|_| chain(random)).collect(), Transition::Hard);
    for _ in 0..random.u32(4..25) {
        let place = Vec3::new(random.f32() - 0.5, 0.0, -1.0) * (4.0 + 40.0 * random.f32());
        fixture.add(random.u32(0..3), Affine3A::from_translation(place));
    }
    fixture
}

/// The greatest benefit within `limit` triangles, by dynamic programming.
fn exact_optimum(choices: &[Vec<(u32, f32)>], limit: usize) -> f32 {
    choices.iter().fold(vec![0.0; limit + 1], |best, levels| {
        let within = |room: usize| {
            let options = levels.iter().filter_map(|&(triangles, benefit)| {
                Some(best[room.checked_sub(triangles as usize)?] + benefit)
            });
            options.fold(f32::NEG_INFINITY, f32::max)
        };
        (0..=limit).map(within).collect()
    })[limit]
}

#[test]
fn it_comes_within_two_percent_of_the_exact_knapsack_and_never_overspends() {
    let shares = (0..200).map(|seed| {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut fixture = small_scene(random);
        let [least, most] = [3.0, 0.0].map(|level| {
            fixture.rule = Rule::ForcedLevel(level);
            fixture.from(0.0).drawn.triangles
        });
        let limit = least + ((most - least) as f32 * (0.02 + 0.9 * random.f32().powi(2))) as u64;
        fixture.rule = budget(limit, Overload::Overrun);
        fixture.selector = ChainSelector::new(fixture.selector.lod_infos.clone());
        let stats = fixture.from(0.0);
        assert!(stats.drawn.triangles <= limit && stats.shortfall.is_none());

        let visible = &fixture.selector.chunks[0].visible;
        let options = |visible: &visible_instance::VisibleInstance| {
            let levels = &fixture.selector.lod_infos[visible.object].levels;
            levels
                .iter()
                .map(|level| {
                    (level.triangles, visible.benefit_weight * (levels[3].error - level.error))
                })
                .collect()
        };
        let choices: Vec<Vec<_>> = visible.iter().map(options).collect();
        let benefit: f32 = visible
            .iter()
            .zip(&choices)
            .map(|(visible, levels)| levels[usize::from(visible.choice.level)].1)
            .sum();
        let optimum = exact_optimum(&choices, limit as usize);
        if optimum > 0.0 { benefit / optimum } else { 1.0 }
    });
    let mean = shares.sum::<f32>() / 200.0;
    println!("mean share of the exact benefit: {mean}");
    assert!((0.98..=1.0001).contains(&mean), "{mean}");
}

#[test]
fn the_budget_holds_through_transitions_and_sudden_turns() {
    for style in [Transition::Dither, Transition::Morph] {
        let mut fixture =
            Fixture { rule: budget(400_000, Overload::Overrun), ..Fixture::crowd(5000, style) };
        let mut cut_short = 0;
        let mut smooth = 0;
        for frame in 0..120 {
            let yaw_deg = 40.0 * (frame / 30) as f32;
            let stats = fixture.select(Camera {
                position: Vec3::new(0.0, 3.0, frame as f32 - 60.0),
                yaw_deg,
                pitch_deg: 5.0,
            });
            assert!((300_000..=400_000).contains(&stats.drawn.triangles), "{stats:?}");
            assert_eq!(stats.drawn.instances as usize, fixture.drawn().len());
            cut_short += stats.cut_short;
            smooth += stats.in_transition;
        }
        assert!(
            cut_short > 0 && smooth > 10 * cut_short,
            "{cut_short} cut short and {smooth} smooth under {style:?}"
        );
    }
}

#[test]
fn a_still_camera_comes_to_rest() {
    for style in [Transition::Dither, Transition::Morph] {
        let mut fixture =
            Fixture { rule: budget(500_000, Overload::Overrun), ..Fixture::crowd(5000, style) };
        let switches: Vec<_> =
            (0..300).map(|frame| fixture.from(60.0 + frame.min(40) as f32).switches).collect();
        assert!(switches[..40].iter().sum::<u32>() > 0);
        assert_eq!(switches[200..].iter().sum::<u32>(), 0, "{style:?}");
    }
}

#[test]
fn when_nothing_fits_it_overruns_or_drops_the_farthest_as_asked() {
    let outcome = |overload| {
        let mut fixture = Fixture {
            rule: budget(450, overload),
            ..Fixture::new(vec![ball()], Transition::Morph)
        };
        for index in 1..=10 {
            fixture.add(0, Affine3A::from_translation(Vec3::NEG_Z * 10.0 * index as f32));
        }
        let stats = fixture.from(0.0);
        (
            stats.shortfall,
            stats.drawn.triangles,
            fixture.drawn().iter().map(|drawn| drawn.row_z.w).fold(0.0, f32::min),
        )
    };
    assert_eq!(outcome(Overload::Overrun), (Some(Shortfall::Overran), 1000, -100.0));
    assert_eq!(outcome(Overload::Drop), (Some(Shortfall::Dropped(6)), 400, -40.0));
}

#[test]
fn focus_motion_and_importance_each_decide_between_equals() {
    // There is room for one of the two to be a level finer. Ties go to the first.
    let second_wins = |weights, importance, first_camera: Camera| {
        let mut fixture = Fixture::new(
            vec![ball(), LodInfo { name: "second".into(), ..ball() }],
            Transition::Hard,
        );
        fixture.rule = Rule::Budget(Budget { model: CostModel::TRIANGLES, limit: 500.0 }, weights);
        fixture.settings.select.hysteresis = 0.0;
        fixture.settings.select.objects.entry("second".into()).or_default().importance = importance;
        fixture.add(0, Affine3A::from_translation(Vec3::new(30.0, 0.0, -40.0)));
        fixture.add(1, Affine3A::from_translation(Vec3::NEG_Z * 50.0));
        fixture.select(first_camera);
        fixture.select(Camera::default());
        [0, 1].map(|index| fixture.state(index).choice.level) == [3, 2]
    };
    let plain = PredictiveSettings { focus: 0.0, motion: 0.0, ..Default::default() };
    let still = Camera::default();
    let advancing = Camera { position: Vec3::Z, ..Camera::default() };
    assert!(!second_wins(plain, 1.0, advancing));
    assert!(second_wins(plain, 1.5, still));
    assert!(second_wins(PredictiveSettings { focus: 0.5, ..plain }, 1.0, still));
    assert!(second_wins(PredictiveSettings { motion: 1.0, ..plain }, 1.0, advancing));
}
