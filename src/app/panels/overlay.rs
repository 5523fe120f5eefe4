//! What is written over the picture: statistics, controls, progress and messages.

use egui::{Align2, Color32, Rect, RichText, Ui};

use super::widgets;
use crate::app::session::Session;
use crate::app::session::tour::{STOPS, Tour};
use crate::app::{camera_control, shortcuts};
use crate::select::{ClusterCounts, SelectionStats, Shortfall};
use crate::units::{count, length, significant};
use crate::viewer::{FrameStats, Inspection};

pub fn show(ui: &Ui, picture: Rect, session: &mut Session, show_controls: bool) {
    let shows_scene = session.shows_scene();
    if let Some((index, subject)) =
        session.subject().filter(|&(index, _)| shows_scene && session.focus.instance == Some(index))
    {
        card(ui, picture, Align2::LEFT_BOTTOM, false, |ui| instance(ui, session, index, &subject));
    }
    if let Some(stats) = session.open.as_ref().and_then(|open| open.latest).filter(|_| shows_scene)
    {
        card(ui, picture, Align2::LEFT_TOP, false, |ui| {
            statistics(ui, &stats, session);
            notes(ui, &stats.selection, session);
        });
    }
    if show_controls {
        card(ui, picture, Align2::RIGHT_CENTER, false, controls);
    }
    if let Some(&Tour { stop, cured, .. }) = session.tour.as_ref() {
        card(ui, picture, Align2::RIGHT_TOP, true, |ui| tour_card(ui, session, stop, cured));
    }
    if session.autosave.leftover.is_some() && session.open.is_some() {
        card(ui, picture, Align2::CENTER_TOP, true, |ui| offer_leftover(ui, session));
    }
    let loading = session.loader.progress().map(|fraction| ("Building levels", fraction));
    let auditing = session.audit.progress().map(|fraction| ("Auditing", fraction));
    if let Some((label, fraction)) = auditing.or(loading).or(session.tasks.progress()) {
        card(ui, picture, Align2::CENTER_CENTER, true, |ui| {
            ui.horizontal(|ui| {
                ui.label(label);
                let bar =
                    ui.add(egui::ProgressBar::new(fraction).desired_width(220.0).show_percentage());
                widgets::name(&bar, "Progress");
                if ui.button("Cancel").on_hover_text("Esc").clicked() {
                    session.cancel_job();
                }
            });
        });
    }
    area(picture, Align2::RIGHT_BOTTOM, true).show(ui.ctx(), |ui| {
        // The messages keep clear of the instance's card in the other corner.
        ui.set_max_width((0.6 * picture.width()).min(640.0));
        session.messages.show(|message| {
            let color =
                if message.is_error { Color32::from_rgb(255, 150, 140) } else { Color32::WHITE };
            let label = egui::Label::new(RichText::new(&message.text).color(color))
                .sense(egui::Sense::click());
            backing().show(ui, |ui| ui.add(label).on_hover_text("Click to dismiss").clicked()).inner
        });
    });
}

fn offer_leftover(ui: &mut Ui, session: &mut Session) {
    let Some(leftover) = &session.autosave.leftover else { return };
    let files = leftover.file.as_ref().map_or(&leftover.workspace.inputs[..], std::slice::from_ref);
    let name = crate::app::recent::names(files).next().unwrap_or("a built-in scene".into());
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.label(format!("lodscope last closed with unsaved changes to {name}."));
    ui.horizontal(|ui| {
        if ui.button("Restore them").clicked() {
            session.request_close(crate::app::session::CloseAction::Restore);
        }
        if ui.button("Discard them").clicked() {
            session.autosave.discard_leftover();
        }
    });
}

fn area(picture: Rect, corner: Align2, interactable: bool) -> egui::Area {
    let place = corner.pos_in_rect(&picture.shrink(8.0));
    egui::Area::new(egui::Id::unique(("overlay", corner)))
        .pivot(corner)
        .fixed_pos(place)
        .interactable(interactable)
        .fade_in(false)
}

fn backing() -> egui::Frame {
    egui::Frame::new().fill(Color32::from_black_alpha(190)).corner_radius(4).inner_margin(6)
}

fn card(ui: &Ui, picture: Rect, corner: Align2, interactable: bool, add: impl FnOnce(&mut Ui)) {
    area(picture, corner, interactable).show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = 14.0;
        backing().show(ui, add);
    });
}

fn statistics(
    ui: &mut Ui,
    FrameStats { selection, selected_on_gpu, .. }: &FrameStats,
    session: &Session,
) {
    ui.strong(format!(
        "{} ms   {} triangles",
        significant(session.history.recent_ms() as f32),
        count(selection.drawn.triangles)
    ));
    ui.label(format!(
        "instances {}, draws {}",
        count(selection.instances().into()),
        selection.draws
    ));
    if selection.proxies.count > 0 {
        let proxies = selection.proxies.count;
        let members = count(selection.proxies.members.into());
        ui.label(format!("{proxies} proxies for {members} more"));
    }
    if selection.clusters.drawn > 0 {
        ui.label(format!(
            "{} clusters, {} short of a page",
            count(selection.clusters.drawn.into()),
            selection.clusters.starved
        ));
    }
    if selection.patches > 0 {
        ui.label(format!("{} terrain patches", selection.patches));
    }
    if *selected_on_gpu {
        let hidden = session
            .workspace
            .settings
            .select
            .occlusion_culling
            .then(|| format!(", {} triangles occluded", count(selection.occluded.triangles)));
        ui.label(format!("selected on the GPU{}", hidden.unwrap_or_default()));
    }
    ui.label(format!(
        "worst error {} px, {} in transition",
        significant(selection.max_error_px),
        selection.in_transition
    ));
    let has_levels = |open: &&crate::app::session::LoadedScene| {
        open.viewer.library().build_settings.representation().has_levels()
    };
    let levels = session
        .open
        .as_ref()
        .filter(has_levels)
        .map_or(0, |open| open.viewer.library().max_levels());
    ui.horizontal(|ui| {
        if levels > 0 {
            ui.label("at each level");
        }
        for (level, &instances) in selection.instances_per_level[..levels].iter().enumerate() {
            ui.spacing_mut().item_spacing.x = 2.0;
            widgets::swatch(ui, widgets::level_color(level));
            ui.label(count(instances.into()) + " ");
        }
    });
    if let Some(debug_colors) =
        session.open.as_ref().and_then(|open| open.viewer.content().debug_colors)
    {
        ui.horizontal(|ui| {
            for (name, color) in debug_colors.legend() {
                widgets::swatch(ui, egui::Rgba::from_rgb(color.x, color.y, color.z).into());
                ui.label(name);
            }
        });
    }
}

fn notes(ui: &mut Ui, selection: &SelectionStats, session: &Session) {
    let notes = [
        session.calibrating.then(|| "Fitting the cost model…".into()),
        session.warm_up.is_running().then(|| "Compiling shaders…".into()),
        (session.gpu.distrusts_timestamps()).then(|| {
            "This GPU's timestamps are not believable, so the wall clock times frames".into()
        }),
        session.frozen.map(|_| "The LOD camera is frozen".into()),
        session.flights.status(),
        selection
            .clusters
            .buffers_full
            .then(|| format!("Note: {}", ClusterCounts::BUFFERS_FULL_WARNING)),
        (session.open.as_ref().and_then(|open| open.viewer.hlod()?.progress()))
            .map(|fraction| format!("Building proxies, {:.0}%", 100.0 * fraction)),
        (selection.overflow > 0)
            .then(|| format!("{} instances did not fit the GPU's list", selection.overflow)),
        selection.shortfall.map(|shortfall| match shortfall {
            Shortfall::Overran => "The coarsest levels do not fit: overrunning".into(),
            Shortfall::Dropped(count) => {
                format!("The coarsest levels do not fit: {count} instances dropped")
            }
        }),
    ];
    for note in notes.into_iter().flatten() {
        ui.colored_label(ui.visuals().warn_fg_color, note);
    }
}

fn tour_card(ui: &mut Ui, session: &mut Session, number: usize, cured: bool) {
    let stop = &STOPS[number];
    ui.set_width(290.0);
    ui.spacing_mut().item_spacing.y = 5.0;
    ui.strong(format!("{} of {}: {}", number + 1, STOPS.len(), stop.title));
    ui.horizontal(|ui| {
        for (name, shows_cure) in [("The fault", false), ("The cure", true)] {
            if ui.add(egui::Button::new(name).selected(cured == shows_cure)).clicked() {
                session.visit(number, shows_cure);
            }
        }
        if ui.add_enabled(number > 0, egui::Button::new("Back")).clicked() {
            session.visit(number - 1, false);
        }
        if ui.add_enabled(number + 1 < STOPS.len(), egui::Button::new("Next")).clicked() {
            session.visit(number + 1, false);
        }
        if ui.button("End").on_hover_text("Back to what you had open").clicked() {
            session.end_tour();
        }
    });
    // The text goes below the buttons, so that they do not move when its length changes.
    ui.add(egui::Label::new(if cured { stop.cure } else { stop.fault }).wrap());
}

fn controls(ui: &mut Ui) {
    egui::Grid::new("controls").spacing([8.0, 0.0]).min_row_height(0.0).show(ui, |ui| {
        for (keys, action) in camera_control::CONTROLS.into_iter().chain(shortcuts::SHORTCUTS) {
            ui.label(RichText::new(shortcuts::for_this_system(keys)).strong());
            ui.label(action);
            ui.end_row();
        }
    });
}

/// The clicked instance's distance, level and projected error, and the distances at which it
/// switches.
fn instance(ui: &mut Ui, session: &Session, index: usize, subject: &Inspection) {
    let Some(lod_info) = session.lod_info() else { return };
    ui.strong(format!("{}, instance {index}", lod_info.name));
    ui.label(format!(
        "{} away, {} px wide",
        length(subject.distance),
        significant(subject.size_px)
    ));
    let Some(position) = subject.position else {
        ui.label("not drawn by itself");
        return;
    };
    let rho = lod_info.levels[position.ceil() as usize].error * subject.px_per_unit;
    ui.colored_label(
        widgets::level_color(position as usize),
        format!("level {}, {} px of error", significant(position), significant(rho)),
    );
    let switches = session.switches();
    let at = |from: usize| {
        switches.get(from).map(|switch| length(session.switch_distance(switch, subject)))
    };
    let nearer = (position as usize)
        .checked_sub(1)
        .and_then(at)
        .map(|distance| format!("finer inside {distance}"));
    let further = at(position as usize).map(|distance| format!("coarser beyond {distance}"));
    ui.label(nearer.into_iter().chain(further).collect::<Vec<_>>().join(", "));
}
