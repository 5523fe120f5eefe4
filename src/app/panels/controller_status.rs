//! One plain sentence on what the policy in force is doing.

use egui::{Color32, RichText, Ui};

use super::quantity::Quantity;
use crate::app::session::Session;
use crate::measure::policy_color;
use crate::settings::{Policy, name_of};
use crate::units::percent;
use crate::viewer::FrameStats;

pub fn show(ui: &mut Ui, session: &Session) {
    let policy = session.workspace.settings.select.policy;
    let chip = RichText::new(format!(" {} ", name_of(policy).to_uppercase())).strong();
    ui.label(chip.color(Color32::BLACK).background_color(color(policy)));
    let text = match session.history.frames.back().filter(|stats| stats.policy == policy) {
        _ if session.calibrating => {
            "Timing a few frames, to learn what this adapter can draw.".into()
        }
        _ if session.workspace.settings.select.forced_level.is_some() => {
            "One level is forced, so the policy rests.".into()
        }
        Some(stats) => sentence(session, stats),
        None => "Waiting for a frame.".into(),
    };
    ui.add(egui::Label::new(RichText::new(text).strong()).truncate());
}

pub fn color(policy: Policy) -> Color32 {
    let [r, g, b] = policy_color(policy);
    Color32::from_rgb(r, g, b)
}

fn sentence(session: &Session, stats: &FrameStats) -> String {
    let settings = &session.workspace.settings;
    let (quantity, target) = Quantity::controlled(session);
    let measured = match quantity {
        Quantity::Time => session.history.recent_ms(),
        _ => stats.selection.drawn.triangles as f64,
    };
    let reactive = &settings.control.reactive;
    let is_over = measured > target * f64::from(1.0 + reactive.dead_band);
    let is_under = measured < target * f64::from(1.0 - reactive.dead_band);
    let [now, target] = [measured, target].map(|value| quantity.text(value));
    let c = stats.c().unwrap_or(1.0);
    let detail = percent(c);
    let can_coarsen = stats.selection.can_coarsen && c > reactive.min_c;
    let can_refine = stats.selection.can_refine && c < reactive.max_c;
    match stats.policy {
        Policy::Off => format!("Everything is drawn at level 0, which costs {now}."),
        Policy::Static if is_over => {
            format!("Quality is fixed, and this view costs {now}: over the {target} target.")
        }
        Policy::Static => format!("Quality is fixed, so the cost follows the view: {now} now."),
        Policy::Reactive if is_over && can_coarsen => {
            format!("{now} is over the {target} target, so it is lowering detail, now {detail}.")
        }
        Policy::Reactive if is_under && can_refine => {
            format!("{now} leaves room below {target}, so it is raising detail, now {detail}.")
        }
        Policy::Reactive | Policy::Predictive if is_over && !can_coarsen => {
            format!("Even the least detail costs {now}: over the {target} target.")
        }
        Policy::Reactive | Policy::Predictive if is_under && !can_refine => {
            format!("The most detail costs only {now}, below the {target} target.")
        }
        Policy::Reactive => {
            format!("{now} is within the band around {target}, so it holds detail at {detail}.")
        }
        Policy::Predictive => {
            format!("It spends {target} where detail shows most, before it draws: {now} now.")
        }
    }
}
