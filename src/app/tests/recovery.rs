//! Nothing that goes wrong on the way from one document to another may lose the user's work.

use super::{App, write_ball};
use crate::app::session::CloseAction;
use crate::formats;
use crate::settings::{Layout, LevelFile, ViewMode};

#[test]
fn a_load_that_fails_after_the_tour_leaves_the_workspace_to_come_back_to() {
    let mut app = App::with_a_ball();
    let file = app.folder.path().join("work.toml");
    let gone = app.folder.path().join("gone.glb");
    app.session().workspace.settings.chain.ratio = 0.5;
    app.session().save_as(file.clone());
    let saved = formats::read_workspace(&file).unwrap();
    app.click("Open/Popping");
    app.until("the tour is on", |app| app.triangles() != Some(1280));

    app.session().request_close(CloseAction::Open(vec![gone]));
    app.until("the failure is named", |app| app.shows("gone.glb"));
    app.session().end_tour();
    app.session().cancel_load();
    assert!(app.session().tour.is_some() && app.session().document.file.is_none());
    app.click("End");
    app.until("the ball is back", |app| app.triangles() == Some(1280));
    app.session().save();
    assert!(formats::read_workspace(&file).unwrap() == saved);
}

#[test]
fn a_workspace_whose_view_the_adapter_refuses_keeps_its_other_settings() {
    let mut app = App::with_a_ball();
    let file = app.folder.path().join("lines.toml");
    let mut workspace = app.session().workspace.clone();
    workspace.settings.view.mode = ViewMode::Wireframe;
    workspace.settings.select.tau_px = 7.0;
    formats::write_workspace(&file, &workspace).unwrap();
    let lesser = app.session().gpu.without_optional_features();
    let suspended = app.session().release_device();
    app.session().resume_on(lesser, suspended).unwrap();
    app.session().close(CloseAction::Open(vec![file]));
    app.until("it is refused", |app| app.shows("cannot draw wireframes"));
    assert_eq!(app.session().workspace.settings.select.tau_px, 7.0);
}

#[test]
fn undoing_a_delete_gives_no_instance_the_level_of_another_object() {
    let mut app = App::with_a_ball();
    let plain = app.folder.path().join("plain.glb");
    write_ball(&plain, 0);
    let workspace = &mut app.session().workspace;
    workspace.inputs.push(plain);
    let settings = &mut workspace.settings;
    settings.scene.layout = Layout::Field;
    settings.scene.instances = 60;
    settings.select.tau_px = 30.0;
    settings.select.frustum_culling = false;
    let count =
        |app: &App| app.harness.state().open.as_ref().unwrap().viewer.scene().instances.len();
    app.until("the field is there", |app| count(app) == 60);
    app.session().select_instance(Some(0));
    app.session().delete_instance();
    app.until("one is gone", |app| count(app) == 59);
    app.click("Edit/Undo");
    assert_eq!(count(&app), 60);
}

#[test]
fn a_level_of_a_later_input_is_replaced_alone() {
    let mut app = App::with_a_ball();
    let [second, file] = ["second.glb", "low.glb"].map(|name| app.folder.path().join(name));
    write_ball(&second, 3);
    write_ball(&file, 0);
    app.session().workspace.inputs.push(second);
    let lod_infos =
        |app: &App| app.harness.state().open.as_ref().unwrap().viewer.library().lod_infos.clone();
    app.until("both are open", |app| lod_infos(app).len() == 2);
    let object = Some(lod_infos(&app)[1].name.clone());
    app.session().workspace.settings.import.replace_levels.push(LevelFile {
        object,
        level: 1,
        file,
    });
    app.until("it is replaced", |app| lod_infos(app)[1].levels[1].triangles == 20);
    assert_eq!(lod_infos(&app)[0].levels[1].triangles, 320);
}

#[test]
fn rocking_gives_the_field_of_view_back() {
    let mut app = App::with_a_ball();
    app.session().workspace.settings.select.target_display = Some(Default::default());
    app.session().rock(0, None);
    assert_ne!(app.session().workspace.settings.view.fov_deg, 60.0);
    app.session().stop_camera_motion();
    app.step();
    assert_eq!(app.session().workspace.settings.view.fov_deg, 60.0);
}
