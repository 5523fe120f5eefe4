//! Selection allocates nothing once warm.

use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::settings::PredictiveSettings;
use crate::tests::allocator::{ALLOCATIONS, COUNTED};

#[test]
fn a_second_flight_along_the_same_path_allocates_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).start_handler(|_| COUNTED.set(true));
    pool.build().unwrap().install(|| {
        let budget = Budget { model: CostModel::TRIANGLES, limit: 2e6 };
        for rule in [
            Rule::Thresholds { lod_bias: 1.0 },
            Rule::Budget(budget, PredictiveSettings::default()),
        ] {
            let mut fixture = Fixture { rule, ..Fixture::crowd(30_000, Transition::Dither) };
            let mut lap = || {
                let before = ALLOCATIONS.load(Relaxed);
                for step in 0..60 {
                    fixture.select(
                        Camera { yaw_deg: 6.0 * step as f32, ..Camera::default() }
                            .facing(Vec3::Y, 40.0),
                    );
                }
                ALLOCATIONS.load(Relaxed) - before
            };
            let [first, _, _, warm] = [lap(), lap(), lap(), lap()];
            assert!(first > 0 && warm == 0, "{first} allocations and then {warm} under {rule:?}");
        }
    });
}
