//! Selection allocates nothing once warm.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;

thread_local! {
    /// Other tests allocate on other threads meanwhile.
    static COUNTED: Cell<bool> = const { Cell::new(false) };
}
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if COUNTED.get() {
            ALLOCATIONS.fetch_add(1, Relaxed);
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_second_flight_along_the_same_path_allocates_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).start_handler(|_| COUNTED.set(true));
    pool.build().unwrap().install(|| {
        let budget = Budget { model: CostModel::TRIANGLES, limit: 2e6 };
        for rule in
            [Rule::Thresholds { c: 1.0 }, Rule::Budget(budget, PredictiveSettings::default())]
        {
            let mut rig = Rig { rule, ..Rig::crowd(30_000, Transition::Dither) };
            let mut lap = || {
                let before = ALLOCATIONS.load(Relaxed);
                for step in 0..60 {
                    rig.select(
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
