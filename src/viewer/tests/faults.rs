//! What real drivers do and the software adapter does not, simulated.

use glam::{UVec2, Vec3, Vec4};

use super::fixtures::{GPU, TestViewer, covered, square};
use crate::measure::{CheckStatus, check_adapter};
use crate::mesh::{Alpha, Material, Model, shapes};
use crate::render::Gpu;
use crate::render::fault::Fault;
use crate::settings::{Layout, Policy, Processor, ViewMode};

fn field_of_balls(gpu: &Gpu) -> TestViewer {
    let model = Model::from_mesh("ball", shapes::icosphere(3), vec![Material::default()]);
    TestViewer::with(model, gpu, |settings| {
        settings.scene.layout = Layout::Field;
        settings.scene.instances = 300;
        settings.view.size = UVec2::splat(128);
        settings.view.mode = ViewMode::Mask;
    })
}

#[test]
fn the_wall_clock_takes_over_from_timestamps_that_are_not_believable() {
    use Fault::{AbsurdTimestamps, LateTimestamps, StaleTimestamps, ZeroTimestamps};
    for fault in [ZeroTimestamps, StaleTimestamps, LateTimestamps, AbsurdTimestamps] {
        let gpu = GPU.with_fault(fault);
        let mut tester = field_of_balls(&gpu);
        tester.settings.select.policy = Policy::Reactive;
        let start = std::time::Instant::now();
        for _ in 0..8 {
            let gpu_ms = tester.step().gpu.unwrap().total_ms;
            assert!(
                gpu_ms > 0.0 && gpu_ms < 1e3 * start.elapsed().as_secs_f64(),
                "{fault:?}: {gpu_ms}"
            );
        }
        assert!(gpu.timing().contains("not believable"), "{fault:?}");
        assert_eq!(tester.step().gpu.unwrap().passes_ms, None);
    }
}

#[test]
fn a_bucket_draws_only_its_own_entries_of_this_frame() {
    let picture = |gpu: &Gpu| {
        let mut tester = field_of_balls(gpu);
        tester.settings.select.processor = Processor::Gpu;
        let picture = tester.settled_picture();
        (
            picture,
            tester
                .viewer
                .gpu_draw_list(300)
                .iter()
                .filter(|entry| bytemuck::bytes_of(*entry) != [0; 64])
                .count(),
        )
    };
    let sound = picture(&GPU);
    assert!(covered(&sound.0) > 500 && sound.1 > 20);
    assert!(picture(&GPU.with_fault(Fault::MoreEntriesThanCounted)) == sound);
    assert_eq!(covered(&picture(&GPU.with_fault(Fault::FewerEntriesThanCounted)).0), 0);
}

#[test]
fn the_gpu_draws_no_more_than_the_bound_on_triangles() {
    let mut tester = field_of_balls(&GPU);
    tester.settings.select.processor = Processor::Gpu;
    tester.settings.select.policy = Policy::Off;
    let whole = covered(&tester.settled_picture());
    tester.viewer.set_max_triangles(1279);
    assert!(whole > 500 && covered(&tester.settled_picture()) == 0);
}

/// No pixel of the picture is a mix, so the order in which the GPU lists instances cannot show.
#[test]
fn translucency_does_not_depend_on_the_order_of_the_gpu_s_draw_list() {
    let glass = Material {
        alpha: Alpha::Blend,
        base_color: Vec4::new(1.0, 1.0, 1.0, 0.25),
        ..Material::default()
    };
    let mut tester = TestViewer::flat(
        Model::from_mesh("pane", square(Vec3::ZERO), vec![glass]),
        ViewMode::Albedo,
    );
    assert_eq!(covered(&tester.settled_picture()), 64 * 64);
    tester.settings.select.processor = Processor::Gpu;
    let picture = tester.settled_picture();
    assert_eq!(covered(&picture), 64 * 64 / 4);
    assert!(picture.pixels().all(|pixel| [0, 255].contains(&pixel[0])));
}

#[test]
fn the_doctor_fails_an_adapter_that_loses_draws() {
    let checks =
        check_adapter(&GPU.with_fault(Fault::FewerEntriesThanCounted), &Default::default());
    let status_of = |name| checks.iter().find(|check| check.name == name).unwrap().status;
    assert_eq!(
        [status_of("chains"), status_of("gpu-selection")],
        [CheckStatus::Passed, CheckStatus::Failed]
    );
}
