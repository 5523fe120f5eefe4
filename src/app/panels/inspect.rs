//! Comparing with a reference level, studying one switch, and bookmarks.

use egui::Ui;

use super::marks::Aids;
use super::widgets::{Field, NO_LEVELS, row, setting};
use crate::app::session::Session;
use crate::scene::Bookmark;
use crate::settings::{Compare, Layout, Limits, MAX_LEVELS, Transition};

pub fn show(ui: &mut Ui, session: &mut Session, aids: &mut Aids) {
    let chain = session.lod_info().map(|lod_info| lod_info.coarsest());
    let coarsest = chain.unwrap_or(MAX_LEVELS - 1);
    let settings = &mut session.workspace.settings;
    let mut lineup = settings.scene.layout == Layout::Lineup;
    if row("Side by side", "Every level in a row")
        .only_if(chain.is_some(), NO_LEVELS)
        .check(ui, &mut lineup)
        .changed()
    {
        settings.scene.layout = if lineup { Layout::Lineup } else { Layout::Single };
    }
    row("Compare", "Set the picture against the same view of the reference level")
        .choice(ui, setting!(settings.view.compare));
    row("Reference", "The level that is compared with")
        .only_if(settings.view.compare != Compare::Off, "Nothing is being compared")
        .slider(ui, setting!(settings.view.reference_level), Limits::new(0, coarsest), "");
    row("Transition", "How one level gives way to the next (T)")
        .choice(ui, setting!(settings.transition.style));
    let help = if settings.transition.style == Transition::Hard {
        "Step through the levels"
    } else {
        "Scrub through the levels and the transitions between them"
    };
    row("Scrub", help).optional(
        ui,
        setting!(settings.select.forced_level),
        0.0,
        Limits::new(0.0, coarsest as f32),
    );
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
        .check(ui, &mut aids.rings);
    let mut zoom = aids.magnifier.then_some(aids.zoom);
    row("Magnifier", "Enlarge the pixels under the pointer (M)").optional(
        ui,
        Field { value: &mut zoom, usual: Some(None) },
        aids.zoom,
        Limits::new(2, 24),
    );
    (aids.magnifier, aids.zoom) = (zoom.is_some(), zoom.unwrap_or(aids.zoom));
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
