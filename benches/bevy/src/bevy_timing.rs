//! Driving Bevy frame by frame, with no window.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bevy::app::{PluginsState, TerminalCtrlCHandlerPlugin};
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::PollType;
use bevy::render::renderer::{
    RenderAdapterInfo, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;

use crate::bevy_scene::{self, Culling};
use crate::lodscope::Export;
use crate::report::Run;

const WARM_UP_FRAMES: usize = 8;
const MIN_FRAMES: usize = 12;
const MAX_FRAMES: usize = 600;
/// A time limit on the frames, which a software adapter reaches long before their full count.
const MAX_SAMPLING_TIME: Duration = Duration::from_secs(5);
/// The frames in flight: as many as a swap chain allows, and as lodscope has.
const FRAMES_IN_FLIGHT: usize = 2;

/// Limits the frames in flight, as a swap chain would.
#[derive(Resource, Default)]
struct Pace {
    frames_in_flight: usize,
    /// How long the last frame waited for the GPU.
    waited: Duration,
}

/// A process can set up logging only once, and this one makes many apps.
pub fn log_warnings() {
    App::new().add_plugins(LogPlugin { level: Level::WARN, ..default() });
}

/// Times the scene, and saves a picture of it.
pub fn measure(export: &Export, culling: Culling, picture: &Path) -> Result<Run> {
    let mut app = headless(&export.folder);
    bevy_scene::spawn_objects(&mut app, export, culling)?;
    let target = bevy_scene::spawn_view(app.world_mut(), culling);

    // With everything in turn, the CPU's time can be told from the GPU's.
    let (in_turn, cpu): (Vec<_>, Vec<_>) = sample(|| {
        let frame = timed(|| app.update());
        (frame, frame - app.sub_app(RenderApp).world().resource::<Pace>().waited)
    })
    .into_iter()
    .unzip();
    save_picture(&mut app, target, picture)?;

    // But in a game the main thread, the render thread and the GPU overlap. That is faster on a
    // GPU and can be slower where they share cores, so Bevy is given the better of the two.
    overlap(&mut app);
    let overlapped = sample(|| timed(|| app.update()));
    ensure!(app.should_exit().is_none(), "Bevy's renderer failed");

    let adapter = app.world().resource::<RenderAdapterInfo>().name.clone();
    Ok(Run {
        label: culling.label(),
        adapter,
        frames: in_turn.len(),
        frame_ms: median_ms(in_turn).min(median_ms(overlapped)),
        cpu_ms: median_ms(cpu),
        triangles: (culling == Culling::Default)
            .then(|| bevy_scene::visible_triangles(app.world_mut())),
    })
}

fn headless(assets: &Path) -> App {
    let plugins = DefaultPlugins
        .set(AssetPlugin { file_path: assets.display().to_string(), ..default() })
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        // Asynchronous compilation would let frames go by with nothing drawn.
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<PipelinedRenderingPlugin>()
        .disable::<TerminalCtrlCHandlerPlugin>()
        .disable::<LogPlugin>();
    let mut app = App::new();
    app.add_plugins(plugins);
    add_pacing(app.sub_app_mut(RenderApp));
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    app
}

/// Waits straight after the frame's submission. Any later, a software adapter would be drawing
/// beside the rest of the schedule, and show in its time.
fn add_pacing(render_app: &mut SubApp) {
    let mut in_flight = VecDeque::new();
    let wait = move |device: Res<RenderDevice>, queue: Res<RenderQueue>, mut pace: ResMut<Pace>| {
        pace.waited = timed(|| {
            in_flight.push_back(queue.submit([]));
            if in_flight.len() > pace.frames_in_flight {
                let oldest =
                    PollType::Wait { submission_index: in_flight.pop_front(), timeout: None };
                device.poll(oldest).expect("a wait with no timeout");
            }
        });
    };
    render_app.init_resource::<Pace>();
    render_app.add_systems(RenderGraph, wait.in_set(RenderGraphSystems::Finish));
}

/// Moves rendering to its own thread, as Bevy does by default, and lets the GPU fall behind.
fn overlap(app: &mut App) {
    let render_world = app.sub_app_mut(RenderApp).world_mut();
    render_world.resource_mut::<Pace>().frames_in_flight = FRAMES_IN_FLIGHT;
    PipelinedRenderingPlugin.build(app);
    PipelinedRenderingPlugin.cleanup(app);
}

fn save_picture(app: &mut App, target: Handle<Image>, file: &Path) -> Result<()> {
    let (sender, captured) = mpsc::channel();
    app.world_mut().spawn(Screenshot::image(target)).observe(
        move |shot: On<ScreenshotCaptured>| {
            sender.send(shot.image.clone()).expect("it is waited for");
        },
    );
    loop {
        app.update();
        ensure!(app.should_exit().is_none(), "Bevy's renderer failed");
        if let Ok(image) = captured.try_recv() {
            return Ok(image.try_into_dynamic()?.to_rgb8().save(file)?);
        }
    }
}

/// Calls `frame` repeatedly, and returns its results from after the warm-up.
fn sample<T>(mut frame: impl FnMut() -> T) -> Vec<T> {
    for _ in 0..WARM_UP_FRAMES {
        frame();
    }
    let start = Instant::now();
    let goes_on = |&done: &usize| done < MIN_FRAMES || start.elapsed() < MAX_SAMPLING_TIME;
    (0..MAX_FRAMES).take_while(goes_on).map(|_| frame()).collect()
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}
