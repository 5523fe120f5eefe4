//! The window on machines unlike this one: crashes, slow compilers, watchdogs and other keyboards.

use egui::{Event, Key, Modifiers};

use egui_kittest::kittest::Queryable;

use super::App;
use crate::app::autosave::Autosave;
use crate::app::session::CloseAction;
use crate::render::pipeline_cache::COMPILED_BY_THIS_THREAD;
use crate::settings::{Compare, Layout, Policy, Processor, Settings, Transition, ViewMode};

impl App {
    /// Ends the session as a crash would, and starts another.
    fn crash_and_restart(self) -> Self {
        let Self { harness, folder } = self;
        drop(harness);
        Self::with_a_ball_in(folder)
    }
}

#[test]
fn unsaved_work_survives_a_crash_until_it_is_saved_or_discarded() {
    let mut app = App::with_a_ball();
    let file = app.folder.path().join("work.toml");
    app.session().save_as(file.clone());
    app.session().workspace.settings.select.tau_px = 7.0;
    app.steps(2);
    let other_window = Autosave::new(Some(app.folder.path().join("autosave")));
    assert!(other_window.leftover.is_none(), "a running window's work is offered");

    for _ in 0..2 {
        app = app.crash_and_restart();
        assert!(app.shows("unsaved changes to work.toml"));
        app.click("Restore them");
        app.until("it has loaded", |app| !app.harness.state().is_paused());
        let session = app.session();
        assert_eq!(session.workspace.settings.select.tau_px, 7.0);
        assert_eq!(session.document.file.as_ref(), Some(&file));
        assert!(session.document.has_unsaved_changes(&session.workspace));
    }
    app.session().save();
    app.steps(2);
    assert!(app.session().workspace.inputs[0].exists());
    app = app.crash_and_restart();
    assert!(!app.shows("unsaved changes"));

    app.session().workspace.settings.select.tau_px = 3.0;
    app.steps(2);
    app.session().close(CloseAction::Quit);
    app.steps(2);
    assert!(!app.crash_and_restart().shows("unsaved changes"));
}

#[test]
fn no_pipeline_is_compiled_on_the_thread_of_the_window() {
    let mut app = App::with_a_ball();
    app.session().warm_up.is_enabled = true;
    let compiled = COMPILED_BY_THIS_THREAD.get();
    let changes: [fn(&mut Settings); 5] = [
        |settings| settings.view.shadows = true,
        |settings| {
            (settings.transition.style, settings.select.forced_level) =
                (Transition::Blend, Some(0.5))
        },
        |settings| settings.view.compare = Compare::Wipe,
        |settings| settings.select.processor = Processor::Gpu,
        |settings| (settings.view.mode, settings.view.msaa) = (ViewMode::Level, true),
    ];
    let submission =
        |app: &App| app.harness.state().open.as_ref().unwrap().latest.unwrap().submission;
    for change in changes {
        let before = submission(&app);
        change(&mut app.session().workspace.settings);
        app.until("it is drawn", |app| submission(app) > before);
        assert_eq!(COMPILED_BY_THIS_THREAD.get(), compiled);
    }
}

#[test]
fn the_pipelines_of_hlod_proxies_are_not_compiled_there_either() {
    let mut app = App::with_a_ball();
    app.session().warm_up.is_enabled = true;
    let compiled = COMPILED_BY_THIS_THREAD.get();
    let settings = &mut app.session().workspace.settings;
    settings.scene.layout = Layout::Field;
    settings.scene.instances = 60;
    settings.select.tau_px = 64.0;
    settings.hlod.enabled = true;
    settings.hlod.leaf_size = Some(6);
    settings.hlod.proxy_triangles = 200;
    app.until("a proxy is drawn", |app| {
        let open = app.harness.state().open.as_ref().unwrap();
        open.latest.is_some_and(|stats| stats.selection.proxies.count > 0)
    });
    assert_eq!(COMPILED_BY_THIS_THREAD.get(), compiled);
}

#[test]
fn a_frame_that_could_trip_the_watchdog_gives_way_to_predictive_selection() {
    for processor in [Processor::Cpu, Processor::Gpu] {
        let mut app = App::with_a_ball();
        app.session().max_triangles = 200_000;
        let settings = &mut app.session().workspace.settings;
        settings.scene.layout = Layout::Field;
        settings.select.processor = processor;
        settings.select.frustum_culling = false;
        settings.select.policy = Policy::Off;
        app.until("it says why", |app| app.shows("could make the system reset the GPU"));
        assert_eq!(app.session().workspace.settings.select.policy, Policy::Predictive);
    }
}

#[test]
fn keys_fly_by_their_place_on_the_keyboard_and_a_pinch_dollies() {
    let mut app = App::with_a_ball();
    let start = app.session().camera;
    let advance =
        |app: &mut App| (app.session().camera.position - start.position).dot(start.forward());
    // The key in W's place types Z on a French keyboard.
    for pressed in [true, false] {
        let modifiers = Modifiers::NONE;
        app.harness.event(Event::Key {
            key: Key::Z,
            physical_key: Some(Key::W),
            pressed,
            repeat: false,
            modifiers,
        });
        app.step();
    }
    let flown = advance(&mut app);
    app.steps(2);
    assert!(flown > 0.0 && advance(&mut app) == flown);

    app.harness.event(Event::PointerMoved(egui::pos2(700.0, 500.0)));
    app.steps(2);
    app.harness.event(Event::Zoom(1.5));
    app.steps(2);
    assert!(advance(&mut app) > flown);
}

#[test]
fn the_plots_keep_their_height() {
    let mut app = App::with_a_ball();
    app.click("Fly");
    let top = |app: &App| app.harness.get_by_label("Frame time").rect().top();
    let before = top(&app);
    app.steps(30);
    assert_eq!(top(&app), before);
}

#[test]
fn a_new_model_shows_before_its_levels_are_built_and_then_each_level_as_it_comes() {
    let mut app = App::with_a_ball();
    let large = app.folder.path().join("large.glb");
    super::write_ball(&large, 6);
    app.session().close(CloseAction::Open(vec![large]));
    app.until("the model shows", |app| app.shows("The model"));
    assert_eq!(app.triangles(), Some(1280));
    // The panels name the levels of the scene that is still open, too.
    app.until("its first level shows", |app| {
        let preview = app.harness.state().loader.preview();
        preview.is_some_and(|pictures| pictures.levels.len() > 1) && app.shows("Level 1")
    });
}
