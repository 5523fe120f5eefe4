//! The whole window without winit: panels are clicked by their labels, over a real session.

mod levels;
mod machines;
mod recovery;
mod soak;

use std::path::Path;
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::panels::Panels;
use super::session::CloseAction;
use super::{Launch, Session};
use crate::mesh::{Material, Model, shapes};
use crate::render::Gpu;
use crate::scene::{PathChoice, Workspace};
use crate::settings::{Layout, Metric, Operator, Policy, TargetDisplay, Transition, ViewMode};

struct App {
    harness: Harness<'static, Session>,
    folder: tempfile::TempDir,
}

fn write_ball(path: &Path, subdivisions: u32) {
    let model =
        Model::from_mesh("ball", shapes::icosphere(subdivisions), vec![Material::default()]);
    crate::formats::write_model(path, &model).unwrap();
}

impl App {
    fn with_a_ball() -> Self {
        Self::with_a_ball_in(tempfile::tempdir().unwrap())
    }

    fn with_a_ball_in(folder: tempfile::TempDir) -> Self {
        let mut workspace =
            Workspace { inputs: vec![folder.path().join("ball.glb")], ..Workspace::default() };
        workspace.settings.scene.layout = Layout::Single;
        write_ball(&workspace.inputs[0], 3);
        let launch = Launch {
            workspace,
            recent_list: Some(folder.path().join("recent.json")),
            preset_folder: Some(folder.path().join("presets")),
            autosave_folder: Some(folder.path().join("autosave")),
            ..Launch::default()
        };
        let mut panels = Panels::default();
        let show = move |ui: &mut egui::Ui, session: &mut Session| {
            panels.show(ui, session, egui::TextureId::default())
        };
        // The window is tall, so that no section needs scrolling to, and narrow, so that frames are
        // quick.
        let harness = Harness::builder().with_size([1100.0, 1500.0]).build_ui_state(
            show,
            Session::new(Gpu::headless(&Default::default()).unwrap(), launch),
        );
        let mut app = Self { harness, folder };
        app.until("the ball is open", |app| app.triangles() == Some(1280));
        app
    }

    fn session(&mut self) -> &mut Session {
        self.harness.state_mut()
    }

    fn step(&mut self) {
        self.harness.step();
        self.session().workspace.settings.view.size = glam::UVec2::new(160, 120);
        self.session().update(Default::default()).unwrap();
    }

    fn steps(&mut self, count: usize) {
        for _ in 0..count {
            self.step();
        }
    }

    fn until(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !done(self) {
            assert!(Instant::now() < deadline, "waited in vain until {what}");
            self.step();
        }
        self.step();
        self.step();
    }

    /// Clicks each of `labels` in turn. They are separated by slashes, as in `Edit/Undo`.
    fn click(&mut self, labels: &str) {
        for label in labels.split('/') {
            self.harness.get_by_label(label).click();
            self.steps(4);
        }
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// The triangles of the first object's level 0.
    fn triangles(&self) -> Option<u32> {
        Some(self.harness.state().open.as_ref()?.viewer.library().lod_infos[0].levels[0].triangles)
    }
}

#[derive(Debug)]
struct Dropped(std::path::PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn the_panels_change_the_settings_and_the_scene_follows() {
    let mut app = App::with_a_ball();
    app.click("Open/field");
    app.click("View/deviation");
    app.click("Levels/Simplifier/How it collapses/vertex");
    app.click("Fly/Thresholds and timing/distance/dither/predictive/Frame cost");
    let settings = app.session().workspace.settings.clone();
    assert_eq!(
        (settings.select.metric, settings.select.policy),
        (Metric::Distance, Policy::Predictive)
    );
    assert_eq!(
        (settings.transition.style, settings.view.mode),
        (Transition::Dither, ViewMode::Deviation)
    );
    app.until("the cost model is fitted", |app| app.shows("ns a triangle"));
    let viewer = &app.session().open.as_ref().unwrap().viewer;
    assert_eq!(viewer.library().build_settings.settings.chain.simplify.operator, Operator::Vertex);
    assert!(viewer.content().debug_colors.is_some() && viewer.scene().instances.len() >= 1000);
}

#[test]
fn the_panel_moves_selection_to_the_gpu_and_back() {
    let mut app = App::with_a_ball();
    let selects_on_gpu =
        |app: &App| app.harness.state().open.as_ref().unwrap().latest.unwrap().selected_on_gpu;
    app.click("Fly/Large scenes/gpu");
    app.until("the GPU selects", selects_on_gpu);
    app.click("cpu");
    app.until("the CPU selects", |app| !selects_on_gpu(app));
}

#[test]
fn an_instance_is_copied_moved_and_deleted_under_hlod_and_each_step_undone() {
    let mut app = App::with_a_ball();
    let settings = &mut app.session().workspace.settings;
    settings.scene.layout = Layout::Field;
    settings.scene.instances = 60;
    settings.hlod.enabled = true;
    app.click("Levels/Hierarchical LOD");
    let scene =
        |app: &App| app.harness.state().open.as_ref().unwrap().viewer.scene().instances.clone();
    app.until("the proxies are built", |app| {
        app.shows("draws with HLOD") && !app.shows("to build")
    });
    let unedited = scene(&app);

    app.session().select_instance(Some(7));
    app.click("Inspect");
    app.click("Duplicate");
    app.session().move_instance_to(glam::vec3(100.0, 0.0, -3.0));
    app.steps(2);
    assert!(
        scene(&app)[60].center.abs_diff_eq(glam::vec3(100.0, unedited[7].center.y, -3.0), 1e-4)
    );
    app.session().select_instance(Some(0));
    app.click("Delete");
    let edited = scene(&app);
    assert_eq!(edited[..59], unedited[1..]);

    let file = app.folder.path().join("edited.toml");
    app.session().save_as(file.clone());
    for _ in 0..3 {
        app.click("Edit/Undo");
    }
    assert_eq!(scene(&app), unedited);
    app.session().close(CloseAction::Open(vec![file]));
    app.until("the edits are back", |app| scene(app) == edited);
}

#[test]
fn a_dropped_file_opens_and_a_broken_one_leaves_the_scene_open() {
    let mut app = App::with_a_ball();
    let good = app.folder.path().join("fine.glb");
    let broken = app.folder.path().join("broken.glb");
    write_ball(&good, 2);
    std::fs::write(&broken, &std::fs::read(&good).unwrap()[..900]).unwrap();

    app.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(good.clone())));
    app.until("the dropped file is open", |app| app.triangles() == Some(320));
    app.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(broken)));
    app.until("the broken file is named", |app| app.shows("broken.glb"));
    assert_eq!((app.triangles(), &app.session().workspace.inputs), (Some(320), &vec![good]));
}

#[test]
fn a_file_that_changes_is_reloaded_once_it_is_whole() {
    let mut app = App::with_a_ball();
    let file = app.folder.path().join("ball.glb");
    let finer = app.folder.path().join("finer.glb");
    write_ball(&finer, 4);
    let bytes = std::fs::read(finer).unwrap();
    app.session().camera.yaw_deg = 77.0;
    app.click("Fly/hard");

    std::fs::write(&file, &bytes[..bytes.len() / 2]).unwrap();
    app.until("the half-written file is refused", |app| app.shows("the last good version stays"));
    assert_eq!(app.triangles(), Some(1280));
    std::fs::write(&file, &bytes).unwrap();
    app.until("it is reloaded", |app| app.triangles() == Some(5120));
    assert_eq!(
        (app.session().camera.yaw_deg, app.session().workspace.settings.transition.style),
        (77.0, Transition::Hard)
    );
}

#[test]
fn a_frozen_lod_camera_keeps_its_levels_from_afar() {
    let mut app = App::with_a_ball();
    app.click("Fly/hard");
    let level = |app: &mut App| {
        app.step();
        app.session()
            .open
            .as_ref()
            .unwrap()
            .latest
            .unwrap()
            .selection
            .instances_per_level
            .iter()
            .position(|&count| count == 1)
    };
    let near = level(&mut app);
    app.session().set_frozen(true);
    app.session().camera = app.session().camera.facing(glam::Vec3::ZERO, 60.0);
    assert_eq!(level(&mut app), near);
    app.session().set_frozen(false);
    assert!(level(&mut app) > near);
}

#[test]
fn a_recorded_flight_is_saved_and_flown_under_three_policies() {
    let mut app = App::with_a_ball();
    app.click("Fly/Record");
    app.session().camera.position.z += 3.0;
    let end = app.session().camera;
    app.step();
    app.click("Stop");
    let file = app.folder.path().join("flight.toml");
    app.session().flights.save(file.clone()).unwrap();
    assert!(
        matches!(&app.session().flights.path, PathChoice::Recorded(_, path) if *path == crate::formats::read_camera_path(&file).unwrap())
    );

    app.session().flights.frames = 12;
    app.click("Compare the three policies");
    app.until("all three have flown", |app| app.harness.state().flights.traces.len() == 3);
    let flown: Vec<_> = app
        .session()
        .flights
        .traces
        .iter()
        .map(|trace| (trace.policy, trace.frames.len()))
        .collect();
    assert_eq!(flown, crate::measure::POLICIES.map(|policy| (policy, 12)));
    assert_eq!(app.session().camera, end);
    assert!(app.shows("Back to live"));
}

#[test]
fn each_edit_is_one_step_of_undo() {
    let mut app = App::with_a_ball();
    let choices = |app: &mut App| {
        let settings = &app.session().workspace.settings;
        (settings.transition.style, settings.select.metric)
    };
    app.click("Fly/dither");
    app.click("Thresholds and timing/size");
    app.click("Edit/Undo");
    assert_eq!(choices(&mut app), (Transition::Dither, Metric::Error));
    app.click("Edit/Undo");
    app.click("Edit/Redo");
    app.click("Edit/Redo");
    assert_eq!(choices(&mut app), (Transition::Dither, Metric::Size));
    app.click("Edit/Undo");
    app.click("hard");
    app.click("Edit/Redo");
    assert_eq!(choices(&mut app), (Transition::Hard, Metric::Error));
}

#[test]
fn the_whole_job_tune_save_reopen_and_export() {
    let mut app = App::with_a_ball();
    let settings = &mut app.session().workspace.settings;
    settings.select.target_display =
        Some(TargetDisplay { size: glam::UVec2::new(240, 135), fov_deg: 60.0 });
    settings.pops.max_pop = 0.2;
    app.click("Tune");
    app.click("hard");
    app.click("Auto-tune");
    app.until("it is tuned", |app| app.shows("The thresholds are tuned"));
    let tuned = app.session().switches();
    assert!(
        app.shows("Heat map") && app.session().workspace.settings.select.metric == Metric::Size
    );

    app.click("Loop the worst pop");
    let distance = app.session().subject().unwrap().1.distance;
    assert!(tuned.iter().any(|switch| (0.97..1.21).contains(&(distance / switch.distance))));
    app.until("it crosses the threshold", |app| {
        app.harness.state().history.frames.iter().any(|stats| stats.selection.switches > 0)
    });
    let (from, before) = app.session().flights.rocked_switch().unwrap();
    for factor in [0.5, 2.0] {
        let object = app.session().workspace.settings.select.objects.values_mut().next().unwrap();
        for size in &mut object.thresholds.screen_sizes {
            *size *= factor;
        }
        app.step();
        let moved = (from, if factor < 1.0 { 2.0 * before } else { before });
        assert_eq!(app.session().flights.rocked_switch(), Some(moved), "it follows the switch");
    }
    app.session().flights.stop();

    app.session().request_close(CloseAction::Quit);
    app.until("it asks", |app| app.shows("Save the workspace?"));
    app.click("Keep working");
    assert!(!app.session().quit);
    app.click("Export");
    app.click("Save workspace");
    let camera = app.session().camera;
    let file = app.folder.path().join("ball.toml");

    app.session().workspace.settings.select.objects.clear();
    app.session().camera = Default::default();
    app.session().close(CloseAction::Open(vec![file]));
    app.until("it is open again", |app| app.harness.state().camera == camera);
    assert_eq!(app.session().switches(), tuned);

    app.click("Export levels");
    app.until("it is exported", |app| app.shows("Wrote "));
    let exported =
        crate::formats::read_model(&app.folder.path().join("ball_lod.glb"), &Default::default())
            .unwrap();
    let sizes = tuned.iter().zip(&exported.objects[0].screen_coverage);
    assert_eq!(
        sizes.filter(|(switch, size)| (switch.screen_size / **size - 1.0).abs() < 1e-4).count(),
        tuned.len()
    );
    app.session().request_close(CloseAction::Quit);
    assert!(app.session().quit, "nothing is left to ask about");
}

#[test]
fn a_changed_setting_can_be_reset_and_a_conflict_is_disabled_or_taken_back() {
    let mut app = App::with_a_ball();
    app.click("Fly/dither");
    app.click("Reset Transition");
    assert!(
        app.session().workspace.settings.transition.style == Transition::Morph
            && !app.shows("Reset Transition")
    );

    app.click("Levels/Representation/progressive");
    app.until("it is progressive", |app| app.shows("The splits take"));
    app.click("+");
    let before = app.session().workspace.settings.geometry.forced_triangles.unwrap();
    app.click("−");
    assert_eq!(app.session().workspace.settings.geometry.forced_triangles, Some(before - 2));
    app.click("Open/field");
    assert_eq!(app.session().workspace.settings.scene.layout, Layout::Single);
    app.session().workspace.settings.hlod.enabled = true;
    app.until("it says why not", |app| app.shows("HLOD and impostors are made from levels"));
    assert!(!app.session().workspace.settings.hlod.enabled);
}

#[test]
fn one_switch_swaps_chains_and_clusters_without_building_either_again() {
    let mut app = App::with_a_ball();
    let library = |app: &App| {
        std::sync::Arc::clone(&app.harness.state().open.as_ref().unwrap().viewer.content().library)
    };
    let chains = library(&app);
    let camera = app.session().camera;
    app.click("Levels/Representation/clusters");
    app.until("pages stream", |app| app.shows("short of a page") && app.shows("Pool use"));
    app.click("chain");
    app.until("the same chains are back", |app| std::sync::Arc::ptr_eq(&library(app), &chains));
    assert_eq!(app.session().camera, camera);
}

#[test]
fn each_stop_of_the_tour_draws_and_its_end_brings_the_users_work_back() {
    let mut app = App::with_a_ball();
    app.click("Fly/dither");
    let workspace = app.session().workspace.clone();
    let camera = app.session().camera;
    app.click("Open/Popping");
    for (number, stop) in super::session::tour::STOPS.iter().enumerate() {
        app.until(stop.title, |app| app.shows(stop.fault) && !app.shows("Building levels"));
        let faulty = app.session().workspace.settings.clone();
        app.click("The cure");
        assert!(
            app.shows(stop.cure)
                && app.session().workspace.settings != faulty
                && app.triangles() != Some(1280)
        );
        app.click(if number + 1 < super::session::tour::STOPS.len() { "Next" } else { "End" });
    }
    app.until("the ball is back", |app| app.triangles() == Some(1280));
    assert!(app.session().workspace == workspace && app.session().camera == camera);
    app.click("Edit/Undo");
    assert_eq!(app.session().workspace.settings.transition.style, Transition::Morph);
}

#[test]
fn a_recent_file_is_remembered_and_opens_again() {
    let mut app = App::with_a_ball();
    let other = app.folder.path().join("other.glb");
    write_ball(&other, 1);
    app.session().request_close(CloseAction::Open(vec![other]));
    app.until("it is open", |app| app.triangles() == Some(80));
    app.click("Open/ball.glb");
    app.until("the first is back", |app| app.triangles() == Some(1280));
    let stored = super::recent::Recent::load(Some(app.folder.path().join("recent.json")));
    assert_eq!(
        super::recent::names(&stored.entries.concat()).collect::<Vec<_>>(),
        ["ball.glb", "other.glb"]
    );
}

#[test]
fn a_lost_device_is_replaced_with_the_workspace_and_the_picture_intact() {
    for geometry in ["chain", "clusters", "progressive"] {
        let mut app = App::with_a_ball();
        app.click(&format!("Fly/hard/Levels/Representation/{geometry}"));
        app.until("it is built", |app| !app.shows("Building levels"));
        let select = &mut app.session().workspace.settings.select;
        select.forced_level = Some(0.0);
        select.frustum_culling = false;
        let picture = |app: &App| {
            app.harness.state().open.as_ref().unwrap().viewer.renderer().unwrap().capture()
        };
        app.until("it is whole", |app| app.shows(" 1280 triangles"));
        let before = picture(&app).unwrap();
        let workspace = app.session().workspace.clone();
        app.session().gpu.device.destroy();
        app.step();
        // A driver's loss is announced at once, but a destroyed device's only when it is polled.
        app.session().gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        assert!(app.session().gpu.is_lost());
        app.step();
        let lost = app.session().gpu.clone();
        let suspended = app.session().release_device();
        assert_eq!(lost.clone_count(), 1, "the session holds the lost device");
        app.session().resume_on(Gpu::headless(&Default::default()).unwrap(), suspended).unwrap();
        app.until("it is drawn again", |app| picture(app).is_ok_and(|now| now == before));
        assert!(app.session().workspace == workspace && app.shows("started again"));
    }
}
