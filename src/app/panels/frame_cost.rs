//! The last frame's times, and the cost model that is fitted to them.

use egui::Ui;

use crate::app::session::Session;
use crate::render::PASS_NAMES;
use crate::units::significant;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let (Some(open), Some(stats)) = (&session.open, session.history.frames.back()) else { return };
    let Some(gpu) = stats.gpu else { return };
    let ms = |value: f64| significant(value as f32);
    ui.label(format!("GPU {} ms, CPU {} ms", ms(gpu.total_ms), ms(stats.cpu_ms))).on_hover_text(
        format!("GPU time is from {}. Neither includes a wait for vsync", session.gpu.timing()),
    );
    match gpu.passes_ms {
        Some(passes) => {
            let parts: Vec<_> = PASS_NAMES
                .iter()
                .zip(passes)
                .filter(|&(_, time)| time > 0.0)
                .map(|(name, time)| format!("{name} {time:.1} ms"))
                .collect();
            ui.small(parts.join(", ")).on_hover_text("GPU time for each pass")
        }
        None => ui.small("No timestamps: timed from submit to done"),
    };
    ui.add_space(4.0);
    let Some(model) = open.viewer.cost_model() else {
        ui.weak("A cost model is fitted to this adapter once a policy holds a target time.");
        return;
    };
    let ns = |value: f64| significant((value * 1e6) as f32);
    ui.label(format!("{} ms a frame", ms(model.constant))).on_hover_text("The fitted cost model");
    ui.label(format!("+ {} ns an instance", ns(model.per_instance)));
    ui.label(format!("+ {} ns a triangle", ns(model.per_triangle)));
    ui.label(format!("+ {} ns a covered pixel", ns(model.per_pixel))).on_hover_text(format!(
        "Shading LOD saves {} ns of that when matte, and {} ns more when lit per vertex",
        ns(model.saved_per_pixel[0]),
        ns(model.saved_per_pixel[1])
    ));
    ui.add_space(4.0);
    let share = 100.0 * model.geometry(stats.selection.drawn) / model.cost(stats.selection.drawn);
    if share >= 50.0 {
        ui.label(format!("Bound by geometry ({share:.0}%)"))
            .on_hover_text("Coarser levels will make this frame faster");
    } else {
        ui.colored_label(
            ui.visuals().warn_fg_color,
            format!("Bound by fill ({:.0}%)", 100.0 - share),
        )
        .on_hover_text(
            "Most of the time goes on pixels, which coarser levels cannot help. Shading LOD can",
        );
    }
}
