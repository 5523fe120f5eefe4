//! The controller at work: scrolling plots, and the cost model behind them.

use egui::{Color32, RichText, Ui};
use egui_plot::{HLine, Line, LineStyle, Plot, PlotUi, Span};

use crate::app::session::{HISTORY_FRAMES, Session};
use crate::measure::{MAX_PLOTTED_ERROR_PX, policy_color};
use crate::render::PASS_NAMES;
use crate::settings::{ControlSettings, Policy, name_of};
use crate::units::{count, significant};
use crate::viewer::FrameStats;

const PREDICTED: Color32 = Color32::from_gray(215);
const TARGET: Color32 = Color32::from_rgb(240, 110, 100);
const NUMBERS_WIDTH: f32 = 205.0;

/// The frames of one line, from left to right.
struct Series<'a> {
    policy: Policy,
    frames: Vec<&'a FrameStats>,
    /// The x coordinate of the first frame.
    first_x: usize,
}

pub fn show(ui: &mut Ui, session: &mut Session) {
    let settings = &session.workspace.settings;
    let control = &settings.control;
    let traces = session.flights.all_traces().map(|trace| Series {
        policy: trace.policy,
        frames: trace.frames.iter().collect(),
        first_x: 0,
    });
    let mut all: Vec<_> = traces.collect();
    let comparing = !all.is_empty();
    let frames = if comparing { session.flights.frames as usize } else { HISTORY_FRAMES };
    if !comparing {
        let first_x = HISTORY_FRAMES - session.history.len();
        all.push(Series {
            policy: settings.select.policy,
            frames: session.history.iter().collect(),
            first_x,
        });
    }
    let chart = Chart { all: &all, frames, height: ui.available_height() - 24.0 };
    let unit =
        (ui.available_width() - NUMBERS_WIDTH - 4.0 * ui.spacing().item_spacing.x).max(0.0) / 5.0;

    let mut back_to_live = false;
    ui.horizontal_top(|ui| {
        let title = if comparing { "Frame time, ms" } else { "Frame time, ms; predicted in white" };
        chart.show(
            ui,
            title,
            2.0 * unit,
            |stats| Some(stats.ms),
            |plot| {
                if control.target_triangles.is_none() {
                    target(plot, control.target_ms.into(), control);
                }
                if !comparing {
                    plot.line(all[0].line(|stats| stats.predicted_ms).color(PREDICTED).width(1.0));
                }
            },
        );
        if settings.select.policy == Policy::Predictive && !comparing {
            chart.show(
                ui,
                "Price λ",
                unit,
                |stats| stats.selection.value_threshold.map(f64::from),
                |_| (),
            );
        } else {
            chart.show(ui, "Factor c", unit, |stats| stats.c().map(f64::from), |_| ());
        }
        chart.show(
            ui,
            "Triangles",
            unit,
            |stats| Some(stats.selection.drawn.triangles as f64),
            |plot| {
                if let Some(triangles) = control.target_triangles {
                    target(plot, triangles.into(), control);
                }
            },
        );
        chart.show(
            ui,
            "Worst error, px",
            unit,
            |stats| Some(stats.selection.max_error_px.min(MAX_PLOTTED_ERROR_PX).into()),
            |_| (),
        );
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            if comparing {
                back_to_live = comparison(ui, &all);
            } else {
                numbers(ui, session);
            }
        });
    });
    if back_to_live {
        session.flights.stop();
        session.flights.traces.clear();
    }
}

struct Chart<'a> {
    all: &'a [Series<'a>],
    frames: usize,
    height: f32,
}

impl Chart<'_> {
    fn show(
        &self,
        ui: &mut Ui,
        title: &str,
        width: f32,
        value: fn(&FrameStats) -> Option<f64>,
        extras: impl FnOnce(&mut PlotUi),
    ) {
        let axis = |mark: egui_plot::GridMark, _: &_| {
            if mark.value >= 1e4 {
                count(mark.value as u64)
            } else {
                significant(mark.value as f32)
            }
        };
        let plot = Plot::new(title)
            .width(width)
            .height(self.height)
            .include_x(0.0)
            .include_x(self.frames as f64)
            .include_y(0.0)
            // A line at zero would otherwise get an axis that runs below it.
            .include_y(f64::from(
                self.all
                    .iter()
                    .flat_map(|series| &series.frames)
                    .all(|stats| value(stats).unwrap_or(0.0) == 0.0),
            ))
            .show_axes([false, true])
            .show_grid([false, true])
            .y_axis_formatter(axis)
            .y_axis_min_width(32.0)
            .y_grid_spacer(|input| round_marks(input.bounds.1))
            .set_margin_fraction(egui::vec2(0.0, 0.08))
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false);
        ui.vertical(|ui| {
            ui.set_width(width);
            ui.add(egui::Label::new(title).truncate());
            let shown = plot.show(ui, |plot| {
                extras(plot);
                for series in self.all {
                    plot.line(series.line(value).color(color(series.policy)));
                }
            });
            super::widgets::name(&shown.response, title);
        });
    }
}

impl Series<'_> {
    fn line(&self, value: fn(&FrameStats) -> Option<f64>) -> Line<'static> {
        let points = (self.first_x..)
            .zip(&self.frames)
            .filter_map(|(x, stats)| Some([x as f64, value(stats)?]));
        Line::new(name_of(self.policy), points.collect::<Vec<_>>())
    }
}

/// The marks of a y axis: zero, and two to four round numbers up to `top`.
fn round_marks(top: f64) -> Vec<egui_plot::GridMark> {
    let decade = 10f64.powf((top / 2.0).log10().floor());
    let step_size = [5.0, 2.0, 1.0]
        .into_iter()
        .map(|digit| digit * decade)
        .find(|step| 2.0 * step <= top)
        .unwrap_or(decade);
    // The larger step size makes egui_plot draw each mark and label at full strength.
    (0..=(top / step_size).min(9.0) as u32)
        .map(|index| egui_plot::GridMark { value: f64::from(index) * step_size, step_size: top })
        .collect()
}

fn color(policy: Policy) -> Color32 {
    let [r, g, b] = policy_color(policy);
    Color32::from_rgb(r, g, b)
}

/// Draws the target as a line, within the reactive controller's dead band.
fn target(plot: &mut PlotUi, target: f64, control: &ControlSettings) {
    let band = target * f64::from(control.reactive.dead_band);
    plot.span(
        Span::new("", target - band..=target + band)
            .axis(egui_plot::Axis::Y)
            .fill(TARGET.gamma_multiply(0.15))
            .border_width(0.0),
    );
    plot.hline(HLine::new("target", target).color(TARGET).style(LineStyle::dashed_dense()));
}

/// Summarises each policy's flight. Returns whether to go back to the live plots.
fn comparison(ui: &mut Ui, all: &[Series]) -> bool {
    for series in all {
        let summary = crate::measure::Summary::of(series.frames.iter().map(|stats| stats.ms));
        ui.label(RichText::new(name_of(series.policy)).color(color(series.policy)));
        ui.weak(format!(
            "mean {} ms, worst {} ms",
            significant(summary.mean as f32),
            significant(summary.max as f32)
        ));
    }
    ui.add_space(4.0);
    ui.button("Back to live").on_hover_text("Leave the comparison").clicked()
}

/// The last frame's times, and the fitted cost model.
fn numbers(ui: &mut Ui, session: &Session) {
    let (Some(open), Some(stats)) = (&session.open, session.history.back()) else { return };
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
                .map(|(name, time)| format!("{name} {time:.1}"))
                .collect();
            ui.small(parts.join(", ")).on_hover_text("GPU time for each pass, in ms")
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
