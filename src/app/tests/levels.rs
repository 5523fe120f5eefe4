//! Making levels in the window: the table, fitting, presets and the grid.

use std::sync::Arc;

use egui::accesskit::Role;
use egui_kittest::kittest::Queryable;
use glam::{Affine3A, UVec2, Vec3};

use super::{App, write_ball};
use crate::app::session::CloseAction;
use crate::formats;
use crate::lod::{Chain, Origin};
use crate::mesh::{Material, Mesh, Model, shapes};
use crate::settings::{Engine, Metric, TargetDisplay};

impl App {
    fn chain(&self) -> &Chain {
        self.harness.state().open.as_ref().unwrap().viewer.library().chain(0).unwrap()
    }

    fn counts(&self) -> Vec<usize> {
        self.chain().levels.iter().map(|level| level.mesh.triangles.len()).collect()
    }

    fn distances(&self) -> Vec<f32> {
        self.harness.state().switches().iter().map(|switch| switch.distance).collect()
    }

    fn until_built(&mut self) {
        self.until("the levels are built", |app| app.harness.state().loader.progress().is_none());
    }

    fn open(&mut self, name: &str, write: impl FnOnce(&std::path::Path)) {
        let file = self.folder.path().join(name);
        write(&file);
        self.session().close(CloseAction::Open(vec![file]));
        self.step();
        self.until_built();
    }

    fn type_into(&mut self, label: &str, text: &str) {
        let is_field = |node: &egui_kittest::Node| {
            use egui_kittest::kittest::NodeT;
            matches!(node.accesskit_node().role(), Role::SpinButton | Role::TextInput)
        };
        self.harness.query_all_by_label(label).find(is_field).unwrap().click();
        self.steps(2);
        self.harness.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
        self.harness.event(egui::Event::Text(text.into()));
        self.steps(2);
        self.harness.key_press(egui::Key::Enter);
        self.steps(3);
    }
}

#[test]
fn with_the_mouse_alone_a_model_gets_four_budgets_two_proxies_and_is_tuned_saved_and_exported() {
    let mut app = App::with_a_ball();
    // A small screen and small atlases keep the test quick.
    let settings = &mut app.session().workspace.settings;
    settings.select.target_display =
        Some(TargetDisplay { size: UVec2::new(240, 135), fov_deg: 60.0 });
    settings.chain.proxies.atlas = Some(32);
    settings.pops.max_pop = 0.2;
    app.open("prop.glb", |file| write_ball(file, 4));
    while app.session().wanted_plan().unwrap().0.len() > 1 {
        app.click("Remove level 1");
    }
    for (level, budget) in [3000, 1200, 400, 100].into_iter().enumerate() {
        if level > 0 {
            app.click(&format!("Add a level after level {}", level - 1));
        }
        app.click(&format!("Budgets for level {level}/{budget} triangles"));
    }
    app.click("Origin of level 2/Baked proxy/Origin of level 3/Baked proxy");
    app.until_built();
    let origins: Vec<_> = app.chain().levels.iter().map(|level| level.origin).collect();
    assert_eq!(origins, [Origin::Generated, Origin::Generated, Origin::Proxy, Origin::Proxy]);
    let counts = app.counts();
    assert!(
        counts
            .iter()
            .zip([3000, 1200, 400, 100])
            .all(|(&own, most)| own <= most && own > most * 9 / 10),
        "{counts:?}"
    );
    app.until("the thumbnails are drawn", |app| app.shows("Thumbnail of level 3"));
    app.click("Inspect");
    assert!(app.shows("Normal, 32×32"));

    app.click("Tune/Auto-tune");
    app.until("it is tuned", |app| app.shows("The thresholds are tuned"));
    app.click("Export/Godot/Save workspace/Export levels");
    app.until("it is exported", |app| app.shows("Wrote "));
    let folder = app.folder.path();
    let exported = formats::read_model(&folder.join("prop_lod.glb"), &Default::default()).unwrap();
    assert_eq!(
        Vec::from_iter(exported.objects[0].levels.iter().map(|mesh| mesh.triangles.len())),
        counts
    );
    assert!(folder.join("prop_lod_godot/assemble_lods.gd").exists());
    let saved = formats::read_workspace(&folder.join("prop.toml")).unwrap().settings;
    assert_eq!(saved.chain, app.session().workspace.settings.chain);
    assert_eq!(saved.export.engine, Some(Engine::Godot));
    assert_eq!(saved.control, Default::default(), "the software adapter's target is not saved");
}

#[test]
fn an_edit_keeps_the_levels_before_it_and_every_other_proxy() {
    let mut app = App::with_a_ball();
    app.session().workspace.settings.chain.proxies.atlas = Some(32);
    // Merging copies the meshes of far levels, which would hide where they came from.
    app.session().workspace.settings.chain.merge_from = Some(16);
    app.click("Origin of level 3/Baked proxy");
    app.until_built();
    let atlas = |app: &App| {
        let library = app.harness.state().open.as_ref().unwrap().viewer.library();
        Arc::clone(&library.assets[0].model.images[0].pixels)
    };
    let (first, maps) = (Arc::clone(&app.chain().levels[1].mesh), atlas(&app));

    app.type_into("Triangles of level 2", "0.12k");
    app.until_built();
    assert_eq!(app.counts()[2], 120);
    assert!(Arc::ptr_eq(&first, &app.chain().levels[1].mesh) && Arc::ptr_eq(&maps, &atlas(&app)));

    let library = Arc::clone(&app.session().open.as_ref().unwrap().viewer.content().library);
    let afresh = crate::pipeline::Library::build(
        library.build_settings.clone(),
        &Default::default(),
        &Default::default(),
    );
    let meshes =
        |chain: &Chain| Vec::from_iter(chain.levels.iter().map(|level| level.mesh.clone()));
    assert!(meshes(afresh.unwrap().chain(0).unwrap()) == meshes(app.chain()));
}

#[test]
fn a_typed_distance_holds_in_every_unit_and_through_later_edits() {
    let mut app = App::with_a_ball();
    app.type_into("Threshold of level 2", "50");
    assert!(app.shows("Levels now switch by distance"));
    assert_eq!(app.session().workspace.settings.select.metric, Metric::Distance);
    assert!((app.distances()[1] - 50.0).abs() < 1e-3);

    // A ball of 2 m fills 5% of a view of 60° from 34.64 m, and Unity measures its box.
    app.click("Export/Unity/Unit/Unity's transition");
    app.type_into("Threshold of level 2", "5");
    assert!((app.distances()[1] - 34.64).abs() < 0.1, "{:?}", app.distances());
    let before = app.distances();
    app.click("Remove level 1");
    app.until_built();
    assert_eq!(app.distances(), before[1..]);
    app.click("Follow the tolerance");
    assert_eq!(app.session().workspace.settings.select.metric, Metric::Error);
}

#[test]
fn a_part_is_found_by_searching_and_left_out_from_one_level_on() {
    let mut app = App::with_a_ball();
    app.open("two.glb", |file| {
        let mut mesh = shapes::icosphere(3);
        let mut bolt: Mesh = shapes::icosphere(2);
        bolt.transform(Affine3A::from_translation(Vec3::X * 2.0));
        bolt.parts[0].material = 1;
        mesh.append(&bolt);
        let materials =
            ["Hull", "Bolt"].map(|name| Material { name: name.into(), ..Material::default() });
        formats::write_model(file, &Model::from_mesh("two", mesh, materials.into())).unwrap();
    });
    app.click("Parts of level 2");
    assert!(app.shows("Hull"));
    app.type_into("Search parts", "bol");
    assert!(!app.shows("Hull"));
    app.click("Bolt");
    app.until_built();
    let draws: Vec<_> = app.chain().levels.iter().map(|level| level.mesh.draws()).collect();
    assert_eq!(draws[..3], [2, 2, 1]);
}

#[test]
fn levels_are_fitted_to_typed_distances_and_a_preset_is_applied_and_saved() {
    let mut app = App::with_a_ball();
    app.type_into("Switch at", "15, 60");
    app.click("Fit levels to these");
    app.until_built();
    assert_eq!(Vec::from_iter(app.distances().iter().map(|own| own.round())), [15.0, 60.0]);
    assert!(app.session().switches().iter().all(|switch| switch.error_px <= 1.001));

    app.click("web");
    app.until_built();
    assert_eq!((app.counts().len(), app.session().workspace.settings.select.tau_px), (3, 1.5));
    app.click("Budgets for level 1/500 triangles");
    app.type_into("Preset name", "ours");
    app.click("Save as a preset/desktop/ours");
    app.until_built();
    assert_eq!(app.counts()[1], 500);
}

#[test]
fn a_folder_is_listed_and_a_click_opens_an_asset_at_its_worst_switch() {
    let mut app = App::with_a_ball();
    let mut model = Model::from_mesh("rock", shapes::icosphere(3), vec![Material::default()]);
    model.objects[0].levels.extend([2, 0].map(|depth| Arc::new(shapes::icosphere(depth))));
    model.objects[0].screen_coverage = vec![0.3, 0.25, 0.0];
    formats::write_model(&app.folder.path().join("early.glb"), &model).unwrap();
    let folder = app.folder.path().into();
    app.session().request_close(CloseAction::Open(vec![folder]));
    app.until("it is audited", |app| app.shows("early-switch") && app.shows("missing-levels"));
    app.click("early.glb");
    app.until("it loops", |app| app.harness.state().flights.rocked_switch().is_some());
    assert_eq!(app.counts(), [1280, 320, 20]);
    assert_eq!(app.session().flights.rocked_switch().unwrap().0, 1);
    app.click("Audit's list");
    assert!(app.shows("early-switch"));
}

#[test]
fn distances_do_not_depend_on_the_size_of_the_picture() {
    let mut app = App::with_a_ball();
    let before = app.distances();
    app.session().workspace.settings.view.size = UVec2::new(64, 48);
    app.session().update(Default::default()).unwrap();
    assert_eq!(app.distances(), before);
}

#[test]
fn the_grid_shows_each_level_enlarged_or_beside_level_0_at_its_true_size() {
    let mut app = App::with_a_ball();
    let count = app.counts().len();
    let covered = |app: &App| -> Vec<usize> {
        let of = |own: &Arc<image::RgbaImage>| {
            own.pixels().filter(|pixel| **pixel != own[(0, 0)]).count()
        };
        app.harness.state().grid.pictures.iter().map(of).collect()
    };
    app.click("Compare levels");
    app.until("each level is drawn", |app| covered(app).len() == count);
    let side = app.session().grid.pictures[0].width().min(app.session().grid.pictures[0].height());
    assert!(covered(&app).iter().all(|&pixels| pixels as u32 > side * side / 2));

    app.click("True pixels");
    app.until("each pair is drawn", |app| covered(app).len() == 2 * (count - 1));
    let width = app.session().switches()[count - 2].screen_size * 720.0;
    let disc = std::f32::consts::FRAC_PI_4 * (width + 1.0).powi(2);
    assert!(
        (covered(&app)[2 * count - 4] as f32 / disc - 1.0).abs() < 0.2,
        "{:?} for {disc}",
        covered(&app)
    );
    app.harness.key_press(egui::Key::Escape);
    app.steps(2);
    assert!(!app.session().shows_grid());
}

#[test]
fn a_switch_flashes_is_looped_by_one_key_and_escape_cancels_a_job() {
    let mut app = App::with_a_ball();
    app.click("Fly");
    let distance = app.distances()[1];
    for factor in [0.95, 1.3] {
        app.session().look_from_distance(factor * distance);
        // A switch that follows a larger one at once is not the last.
        app.session().seen.forget();
        app.steps(2);
    }
    let flown_to = app.session().camera;
    let (switch, _) = app.session().seen.flashes[0];
    assert_eq!((switch.from, switch.to), (1, 2));
    app.harness.key_press(egui::Key::B);
    app.steps(3);
    assert_eq!(app.session().flights.rocked_switch(), Some((1, distance)));
    app.harness.key_press(egui::Key::B);
    app.steps(3);
    assert_eq!(app.session().camera, flown_to);

    app.session().workspace.settings.pops.directions = 500;
    app.session().measure_pops();
    app.harness.key_press(egui::Key::Escape);
    app.steps(2);
    assert!(app.session().tasks.progress().is_none() && app.session().tasks.pops.is_empty());
}

/// With `--nocapture`, this is also the benchmark of how soon the first scores come.
#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn the_first_scores_of_a_real_model_are_drafts() {
    let models = std::path::PathBuf::from(std::env::var_os("LODSCOPE_MODELS").unwrap());
    for name in
        ["scans/plane_holes.obj", "scans/scorpion.obj", "assets/flight_helmet/FlightHelmet.gltf"]
    {
        let mut app = App::with_a_ball();
        app.session().close(crate::app::session::CloseAction::Open(vec![models.join(name)]));
        app.until("it is open", |app| app.triangles() != Some(1280));

        let start = std::time::Instant::now();
        app.session().measure_pops();
        app.until("scores arrive", |app| !app.harness.state().tasks.pops.is_empty());
        println!("{name}: the first draft after {:.2?}", start.elapsed());
        assert!(app.session().tasks.pops[0].is_draft);
    }
}

#[test]
fn the_plots_keep_each_frames_policy_mark_the_change_and_say_what_happens() {
    let mut app = App::with_a_ball();
    app.session().workspace.settings.control.target_triangles = Some(1_000_000);
    app.click("Fly");
    assert!(app.shows("Quality is fixed"));
    app.click("reactive");
    app.until("it has nothing left to refine", |app| app.shows("The most detail costs only"));
    let history = &app.session().history;
    assert_eq!(history.changes.back().unwrap().text, "reactive");
    assert_ne!(history.frames[0].policy, history.frames.back().unwrap().policy);
}
