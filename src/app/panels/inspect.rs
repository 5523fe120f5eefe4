//! Comparing with a reference level, studying one switch, and bookmarks.

use egui::Ui;

use super::gizmos::GizmoOptions;
use super::setting_row::setting;
use super::widgets::{Field, row};
use crate::app::session::Session;
use crate::scene::Bookmark;
use crate::settings::{
    Compare, Limits, MAX_LEVELS, NO_LEVELS, SelectSettings, TransitionSettings, ViewSettings,
};

pub fn show(ui: &mut Ui, session: &mut Session, gizmos: &mut GizmoOptions) {
    let chain = session.lod_info().map(|lod_info| lod_info.coarsest());
    let coarsest = chain.unwrap_or(MAX_LEVELS - 1);
    setting(ViewSettings::compare).show(ui, session);
    setting(ViewSettings::reference_level.range(0, coarsest))
        .only_if(
            session.workspace.settings.view.compare != Compare::Off,
            "Nothing is being compared",
        )
        .show(ui, session);
    setting(TransitionSettings::style).shortcut("T").show(ui, session);
    setting(SelectSettings::forced_level.label("Scrub levels").range(0.0, coarsest as f32))
        .show(ui, session);
    row("Rock across", "Dolly to and fro across a threshold. Moving the camera ends it")
        .only_if(chain.is_some(), NO_LEVELS)
        .show(ui, |ui| {
            let buttons = |ui: &mut Ui| {
                for from in 0..session.switches().len() {
                    if ui.button(format!("{from}-{}", from + 1)).clicked() {
                        session.rock(from, None);
                    }
                }
            };
            ui.horizontal_wrapped(buttons).response
        });
    row("Switch rings", "Circles on the ground at the distances where levels begin")
        .only_if(chain.is_some(), NO_LEVELS)
        .check(ui, &mut gizmos.rings);
    let mut zoom = gizmos.magnifier.then_some(gizmos.zoom);
    row("Magnifier", "Enlarge the pixels under the pointer (M)").optional(
        ui,
        Field { value: &mut zoom, default: Some(None) },
        gizmos.zoom,
        Limits::new(2, 24),
        "×",
    );
    gizmos.magnifier = zoom.is_some();
    gizmos.zoom = zoom.unwrap_or(gizmos.zoom);
}

pub fn bookmarks(ui: &mut Ui, session: &mut Session) {
    let Session { workspace, camera, flights, .. } = session;
    workspace.bookmarks.retain_mut(|bookmark| {
        let line = ui.horizontal(|ui| {
            super::widgets::name(
                &ui.add(egui::TextEdit::singleline(&mut bookmark.name).desired_width(190.0)),
                "Bookmark name",
            );
            if ui.button("Go").on_hover_text("Put the camera back there").clicked() {
                *camera = bookmark.camera;
                flights.interrupt();
            }
            ui.button("Remove").clicked()
        });
        !line.inner
    });
    if ui
        .button("Bookmark this view")
        .on_hover_text("Bookmarks are saved with the workspace")
        .clicked()
    {
        workspace.bookmarks.push(Bookmark {
            name: format!("View {}", workspace.bookmarks.len() + 1),
            camera: *camera,
        });
    }
}
