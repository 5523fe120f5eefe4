//! Every pair of settings, and a long run of random actions. Both watch for leaks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use clap::ValueEnum;
use glam::UVec2;

use super::{App, write_ball};
use crate::app::session::CloseAction;
use crate::jobs::DebugColors;
use crate::pipeline::BuildSettings;
use crate::scene::Camera;
use crate::settings::*;
use crate::tests::allocator;

/// A setting that is varied: the number of values that it is tried at, and what sets each.
type Parameter = (usize, fn(&mut Settings, usize));

fn variant<T: ValueEnum>(index: usize) -> T {
    T::value_variants()[index].clone()
}

/// The settings that are varied. Layouts with built-in models are left to the soak, since each
/// takes seconds to build.
const PARAMETERS: [Parameter; 26] = [
    (3, |s, n| s.scene.layout = [Layout::Single, Layout::Field, Layout::Lineup][n]),
    (4, |s, n| s.geometry.kind = variant(n)),
    (13, |s, n| s.view.mode = variant(n)),
    (4, |s, n| s.select.policy = variant(n)),
    (3, |s, n| s.select.metric = variant(n)),
    (4, |s, n| s.transition.style = variant(n)),
    (3, |s, n| s.select.processor = variant(n)),
    (4, |s, n| s.view.compare = variant(n)),
    (4, |s, n| s.terrain.cracks = variant(n)),
    (4, |s, n| {
        s.view.shadows = n < 3;
        s.select.caster_level = variant(n % 3);
    }),
    (2, |s, n| s.select.occlusion_culling = n > 0),
    (2, |s, n| s.select.frustum_culling = n == 0),
    (2, |s, n| s.select.shading.enabled = n > 0),
    (2, |s, n| s.view.msaa = n > 0),
    (2, |s, n| s.hlod.enabled = n > 0),
    (2, |s, n| s.chain.impostors.enabled = n > 0),
    (2, |s, n| s.chain.proxies.levels = [vec![], vec![2]][n].clone()),
    (2, |s, n| s.view.environment = [Environment::Sky, Environment::Studio][n].clone()),
    (2, |s, n| s.view.ortho_height = (n > 0).then_some(6.0)),
    (2, |s, n| s.transition.band = (n > 0).then_some(0.2)),
    (2, |s, n| s.control.target_triangles = (n == 0).then_some(20_000)),
    (2, |s, n| s.select.target_display = (n > 0).then(TargetDisplay::default)),
    (3, |s, n| s.select.forced_level = [None, Some(1.5), Some(15.0)][n]),
    (3, |s, n| s.select.tau_px = [1.0, 0.01, 1000.0][n]),
    (2, |s, n| s.geometry.pool_mib = [256.0, 0.02][n]),
    (2, |s, n| s.geometry.forced_triangles = (n > 0).then_some(99)),
];

impl App {
    /// A scene that is small enough to be quick under any settings.
    fn for_soak() -> Self {
        let mut app = Self::with_a_ball();
        let heights = image::GrayImage::from_fn(70, 45, |x, y| image::Luma([(x * y % 7) as u8]));
        heights.save(app.folder.path().join("hills.png")).unwrap();
        let settings = &mut app.session().workspace.settings;
        settings.scene.instances = 30;
        settings.control.target_ms = 5.0;
        settings.geometry.subdivision.depth = 1;
        settings.chain.impostors.views = 4;
        settings.chain.impostors.view_px = 16;
        settings.chain.proxies.atlas = Some(32);
        settings.chain.simplify.quality = Quality::Fast;
        app
    }

    fn is_up_to_date(&self) -> bool {
        let session = self.harness.state();
        let content = session.open.as_ref().unwrap().viewer.content();
        content.library.build_settings == BuildSettings::of(&session.workspace)
            && content.debug_colors == DebugColors::for_view(session.workspace.settings.view.mode)
    }

    fn errors(&mut self) -> Vec<String> {
        let mut errors = Vec::new();
        self.session().messages.show(|message| {
            errors.extend(message.is_error.then(|| message.text.clone()));
            true
        });
        errors
    }
}

/// Runs the calling test again in a process of its own, whose memory no other test disturbs.
/// Returns whether this is that process.
fn is_alone() -> bool {
    const ALONE: &str = "LODSCOPE_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
    // The harness names each test's thread after it.
    alone.args(["--nocapture", "--exact", std::thread::current().name().unwrap()]).env(ALONE, "1");
    let output = alone.stderr(std::process::Stdio::inherit()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    println!("{report}");
    assert!(report.contains(" 1 passed"));
    false
}

#[test]
fn every_pair_of_settings_draws_without_leaking_or_is_refused() {
    if !is_alone() {
        return;
    }
    let mut app = App::for_soak();
    let mut random = fastrand::Rng::with_seed(1);
    let hills = app.folder.path().join("hills.png");
    app.session().workspace.inputs.push(hills);
    let base = app.session().workspace.settings.clone();
    let gpu = app.session().gpu.clone();
    let settings_with = |choices: &[(usize, usize)]| {
        let mut settings = base.clone();
        for &(parameter, value) in choices {
            PARAMETERS[parameter].1(&mut settings, value);
        }
        settings.check().and(gpu.why_unsupported(&settings).map_or(Ok(settings.clone()), Err))
    };
    let all: Vec<_> = (0..PARAMETERS.len())
        .flat_map(|parameter| (0..PARAMETERS[parameter].0).map(move |value| (parameter, value)))
        .collect();
    let pairs =
        all.iter().flat_map(|&a| all.iter().filter(move |b| a.0 < b.0).map(move |&b| [a, b]));
    let (mut untried, refused): (BTreeSet<_>, _) =
        pairs.partition(|pair| settings_with(pair).is_ok());
    assert!((5..30).contains(&refused.len()), "{refused:?}");

    // Each combination that is drawn covers as many untried pairs as a greedy choice finds.
    while let Some(pair) = untried.first() {
        let mut choices = pair.to_vec();
        let mut parameters = Vec::from_iter(0..PARAMETERS.len());
        random.shuffle(&mut parameters);
        for parameter in
            parameters.into_iter().filter(|&parameter| pair.iter().all(|own| own.0 != parameter))
        {
            let fits = |&choice: &(usize, usize)| {
                settings_with(&[&choices[..], &[choice]].concat()).is_ok()
            };
            let gain = |&choice: &(usize, usize)| {
                choices
                    .iter()
                    .filter(|&&other| untried.contains(&[choice.min(other), choice.max(other)]))
                    .count()
            };
            choices.extend(
                (0..PARAMETERS[parameter].0)
                    .map(|value| (parameter, value))
                    .filter(fits)
                    .max_by_key(gain),
            );
        }
        untried.retain(|pair| !pair.iter().all(|choice| choices.contains(choice)));
        app.session().workspace.settings = settings_with(&choices).unwrap();
        app.until("it is drawn", App::is_up_to_date);
        assert_eq!(app.errors(), [""; 0], "{choices:?}");
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        assert!(stops_growing(|| app.step(), || bytes_in_use(&gpu), 16 << 10), "{choices:?} leak");
        // The driver's heap and egui's caches vary by kilobytes from frame to frame. Without them,
        // the bound can be far tighter.
        let without_panels = || app.session().update(Default::default()).unwrap();
        let rust_heap = || allocator::LIVE_BYTES.load(Relaxed) as u64;
        assert!(stops_growing(without_panels, rust_heap, 32), "{choices:?} leak on the Rust heap");
    }
}

/// Whether, sooner or later, `bytes` grows by less than `bytes_per_frame` over four calls of
/// `frame`. Proxies, probes and pipelines take memory for a while, but a leak never stops.
fn stops_growing(mut frame: impl FnMut(), bytes: impl Fn() -> u64, bytes_per_frame: u64) -> bool {
    const FRAMES: u64 = 4;
    // Enough to outlast a build in the background on a busy machine.
    const ATTEMPTS: u32 = 300;
    (0..ATTEMPTS).any(|_| {
        let before = bytes();
        for _ in 0..FRAMES {
            frame();
        }
        bytes() < before + FRAMES * bytes_per_frame
    })
}

/// The bytes in use of the C heap, the driver's share included, and of the GPU's memory.
///
/// wgpu takes the latter in blocks of 64 MiB and more, whose size would hide a slow leak and show a
/// passing peak as growth. So this counts what is allocated within the blocks.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn bytes_in_use(gpu: &crate::render::Gpu) -> u64 {
    // SAFETY: it only reads the allocator's counters.
    let info = unsafe { libc::mallinfo2() };
    let heap = (info.uordblks + info.hblkhd) as u64;
    gpu.device.generate_allocator_report().map_or(heap, |report| {
        let blocks_in_heap = if gpu.is_software() { report.total_reserved_bytes } else { 0 };
        heap + report.total_allocated_bytes - blocks_in_heap
    })
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn random_action(app: &mut App, files: &[PathBuf], random: &mut fastrand::Rng) {
    let session = app.session();
    let dimensions = session.open.as_ref().unwrap().viewer.scene().dimensions;
    let settings = &mut session.workspace.settings;
    match random.u8(..100) {
        0..=9 => {
            let (values, set) = PARAMETERS[random.usize(..PARAMETERS.len())];
            set(settings, random.usize(..values));
        }
        10..=19 => {
            let camera = Camera {
                yaw_deg: 360.0 * random.f32(),
                pitch_deg: 120.0 * random.f32() - 30.0,
                ..session.camera
            };
            session.camera = camera.facing(
                dimensions.bounds.center,
                dimensions.bounds.radius * 4.0 * random.f32().powi(2),
            );
        }
        20 => {
            settings.scene.instances = random.u32(1..36);
            settings.scene.seed = random.u64(..99);
        }
        21 => session.close(CloseAction::Open(
            (0..random.u8(1..3)).map(|_| files[random.usize(..files.len())].clone()).collect(),
        )),
        22 => {
            // These layouts take too long to build, so the load is started and then cancelled.
            settings.scene.layout = [Layout::Forest, Layout::Terrain][random.usize(..2)];
            session
                .update(crate::app::session::Interaction {
                    is_dragging: true,
                    ..Default::default()
                })
                .unwrap();
            session.cancel_load();
        }
        23 | 24 if session.loader.progress().is_some() => session.cancel_load(),
        25 => session.set_frozen(random.bool()),
        26 => session.document.undo(&mut session.workspace),
        27 => session.select_instance(Some(random.usize(..40))),
        28 if random.bool() => session.duplicate_instance(),
        28 => session.delete_instance(),
        29 => {
            use crate::app::session::LevelEdit::{AddAfter, Fit, Remove, Triangles};
            let edit = [Triangles(random.usize(1..900)), Fit, AddAfter, Remove][random.usize(..4)];
            session.edit_level(random.usize(..4), edit);
        }
        30 => session.loop_last_switch(),
        31 => session.warm_up.is_enabled = random.u8(..4) == 0,
        _ => {}
    }
}

/// `LODSCOPE_SOAK_FRAMES` sets the number of frames.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_soak_neither_fails_nor_grows() {
    if !is_alone() {
        return;
    }
    let frames = std::env::var("LODSCOPE_SOAK_FRAMES").map_or(1000, |text| text.parse().unwrap());
    let mut app = App::for_soak();
    let mut random = fastrand::Rng::with_seed(1);
    let mut files = ["ball.glb", "small.glb", "hills.png", "broken.glb"]
        .map(|name| app.folder.path().join(name))
        .to_vec();
    write_ball(&files[1], 1);
    std::fs::write(&files[3], "glTF").unwrap();
    files.push(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/clusters-1.lodc"));
    let start = app.session().workspace.clone();
    let mut size = UVec2::new(320, 180);
    let mut used = Vec::new();
    for frame in 1..=frames {
        random_action(&mut app, &files, &mut random);
        if random.u8(..20) == 0 {
            let odd = UVec2::new(random.u32(1..320), random.u32(1..180));
            size = [UVec2::ZERO, UVec2::ONE, odd, UVec2::new(320, 180), UVec2::new(320, 180)]
                [random.usize(..5)];
        }
        app.harness.step();
        app.session().workspace.settings.view.size = size;
        app.session().update(Default::default()).unwrap();
        for error in app.errors() {
            assert!(
                !error.contains("adapter failed") && !error.contains("a fault in lodscope"),
                "frame {frame}: {error}"
            );
        }
        if frame % (frames / 5) == 0 {
            app.session().warm_up.is_enabled = false;
            app.until("no warm-up runs", |app| !app.harness.state().warm_up.is_running());
            // The start is reached through another model, so that nothing of the last viewer is
            // left.
            for input in [&files[1], &files[0]] {
                app.session().workspace =
                    crate::scene::Workspace { inputs: vec![input.clone()], ..start.clone() };
                app.until("it is as at the start", App::is_up_to_date);
            }
            used.push(bytes_in_use(&app.session().gpu) >> 20);
        }
    }
    println!("MiB in use after each fifth of {frames} frames: {used:?}");
    assert!(used[4] <= used[1] + used[1] / 10 + 4, "{used:?}");
}
