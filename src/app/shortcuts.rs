//! Keys that change a setting or start an action.

use clap::ValueEnum;
use egui::Key;

use super::camera_control::is_fly_key;
use super::session::{CloseAction, Session};
use crate::settings::{Policy, Representation, ViewMode};

pub const SHORTCUTS: [(&str, &str); 14] = [
    ("1 2 3 4", "static, reactive, predictive, off"),
    ("T", "next transition"),
    ("B", "loop the last switch, and go back"),
    ("V", "compare the levels in a grid"),
    ("L  X", "colour by level, wireframe"),
    ("K", "chains or clusters"),
    ("C  M", "freeze LOD, magnifier"),
    ("G  Ins  Del", "move it here, copy it, delete it"),
    ("Esc", "cancel a job, close the grid, stop a flight or deselect"),
    ("P", "screenshot"),
    ("Ctrl O  S  Q", "open, save, quit"),
    ("Ctrl Z  Y", "undo, redo"),
    ("Ctrl +  -  0", "size of the panels"),
    ("H", "hide this list"),
];

/// The names of keys as this system's keyboards have them.
pub fn for_this_system(keys: &str) -> String {
    keys.replace("Ctrl", if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" })
}

pub fn handle(context: &egui::Context, session: &mut Session) {
    let dropped: Vec<_> = context
        .input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
    if !dropped.is_empty() {
        session.request_close(CloseAction::Open(dropped));
    }
    for (key, with_command) in pressed(context) {
        let settings = &mut session.workspace.settings;
        let mut toggle_view = |mode| {
            settings.view.mode = if settings.view.mode == mode { ViewMode::Shaded } else { mode }
        };
        match (key, with_command) {
            (Key::Num1, false) => settings.select.policy = Policy::Static,
            (Key::Num2, false) => settings.select.policy = Policy::Reactive,
            (Key::Num3, false) => settings.select.policy = Policy::Predictive,
            (Key::Num4, false) => settings.select.policy = Policy::Off,
            (Key::T, false) => settings.transition.style = next(settings.transition.style),
            (Key::L, false) => toggle_view(ViewMode::Level),
            (Key::X, false) => toggle_view(ViewMode::Wireframe),
            (Key::K, false) => settings.represent_as(match settings.geometry.kind {
                Representation::Clusters => Representation::Chain,
                _ => Representation::Clusters,
            }),
            (Key::C, false) => session.set_frozen(session.frozen.is_none()),
            (Key::P | Key::F12, false) => session.screenshot(),
            (Key::F, false) => session.frame_subject(),
            (Key::Insert, false) => session.duplicate_instance(),
            (Key::Delete | Key::Backspace, false) => session.delete_instance(),
            (Key::B, false) => session.loop_last_switch(),
            (Key::V, false) => session.show_grid(!session.shows_grid()),
            (Key::Escape, false) => escape(context, session),
            (Key::S, true) => session.save(),
            (Key::Z, true) if !context.input(|input| input.modifiers.shift) => {
                session.document.undo(&mut session.workspace)
            }
            (Key::Z | Key::Y, true) => session.document.redo(&mut session.workspace),
            (Key::O, true) => session.dialogs.open(),
            (Key::Q, true) => session.request_close(CloseAction::Quit),
            _ => {}
        }
    }
}

/// Ends the topmost of: a menu, a job, the grid, a flight and the choice of an instance.
fn escape(context: &egui::Context, session: &mut Session) {
    if egui::Popup::is_any_open(context) || session.cancel_job() {
        return;
    }
    if session.shows_grid() {
        session.show_grid(false);
    } else if session.flights.status().is_some() {
        session.flights.stop();
    } else {
        session.select_instance(None);
    }
}

/// Each key pressed this frame, in order, and whether Ctrl (Cmd on a Mac) was held with it.
pub fn pressed(context: &egui::Context) -> Vec<(Key, bool)> {
    if context.egui_wants_keyboard_input() {
        return Vec::new();
    }
    let press = |event: &egui::Event| match *event {
        egui::Event::Key { key, physical_key, pressed: true, repeat: false, modifiers } => {
            match physical_key.unwrap_or(key) {
                // Whichever letter a key that flies has on this keyboard, it does nothing else.
                physical if is_fly_key(physical) && !modifiers.command => None,
                // On some keyboards, digits need Shift.
                digit @ (Key::Num1 | Key::Num2 | Key::Num3 | Key::Num4) => {
                    Some((digit, modifiers.command))
                }
                _ => Some((key, modifiers.command)),
            }
        }
        _ => None,
    };
    context.input(|input| input.events.iter().filter_map(press).collect())
}

fn next<T: ValueEnum + PartialEq>(variant: T) -> T {
    let all = T::value_variants();
    all[all.iter().position(|other| *other == variant).map_or(0, |index| (index + 1) % all.len())]
        .clone()
}
