//! The controller at work: the frame's cost against its target, and what that does to the picture.

use egui::{Align2, Color32, RichText, Ui};
use egui_plot::{HLine, Line, LineStyle, Plot, PlotPoint, PlotUi, Span, Text, VLine};

use super::controller_status::{self, color};
use super::quantity::Quantity;
use super::widgets;
use crate::app::history::{Change, HISTORY_FRAMES};
use crate::app::session::Session;
use crate::measure::Summary;
use crate::settings::{Policy, name_of};
use crate::viewer::FrameStats;

const TARGET: Color32 = Color32::from_rgb(240, 110, 100);
const MARK: Color32 = Color32::from_gray(200);
/// The share of the width that the first plot has.
const FIRST_SHARE: f32 = 0.6;
/// The room above the highest value, for the labels of changes.
const HEADROOM: f64 = 1.3;
/// The room below a plot, in points, for the lower half of its lowest label.
const BOTTOM_MARGIN: f32 = 8.0;

/// The frames of one line, which all have one policy.
struct Series<'a> {
    frames: Vec<&'a FrameStats>,
    policy: Policy,
    /// The x coordinate of the first frame.
    first_x: usize,
}

struct Chart<'a> {
    all: Vec<Series<'a>>,
    changes: Vec<&'a Change>,
    frame_count: usize,
    controlled: (Quantity, f64),
    dead_band: f64,
}

/// `second` is the quantity that the user has chosen for the second plot.
pub fn show(ui: &mut Ui, session: &mut Session, second: &mut Quantity) {
    let is_comparing = session.flights.all_traces().next().is_some();
    // The panel takes the height of its contents, and the plots would leave a little less each frame.
    ui.set_min_height(ui.available_height());
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        if is_comparing { comparison(ui, session) } else { controller_status::show(ui, session) }
    });
    let chart = if is_comparing { Chart::of_comparison(session) } else { Chart::live(session) };
    let (controlled, _) = chart.controlled;
    if *second == controlled {
        *second = if controlled == Quantity::Time { Quantity::Triangles } else { Quantity::Time };
    }
    let width = ui.available_width() - ui.spacing().item_spacing.x;
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            ui.set_width(FIRST_SHARE * width);
            ui.horizontal(|ui| {
                ui.strong(if controlled == Quantity::Time {
                    "Frame time"
                } else {
                    "Triangles a frame"
                });
                ui.colored_label(TARGET, "target, and what is close enough");
                if !is_comparing {
                    ui.colored_label(MARK, "tick: a switch");
                }
            });
            chart.show(ui, controlled, !is_comparing);
        });
        ui.vertical(|ui| {
            let why_disabled = |own| (own == controlled).then(|| "The first plot shows it".into());
            ui.horizontal(|ui| widgets::variants(ui, second, why_disabled));
            chart.show(ui, *second, false);
        });
    });
}

impl<'a> Chart<'a> {
    fn live(session: &'a Session) -> Self {
        let frames: Vec<_> = session.history.frames.iter().collect();
        let mut all = Vec::new();
        let mut start = 0;
        for run in frames.chunk_by(|a, b| a.policy == b.policy) {
            // Each line begins at the last frame of the one before, so that they join.
            let first = start.max(1) - 1;
            start += run.len();
            let first_x = HISTORY_FRAMES - frames.len() + first;
            all.push(Series {
                frames: frames[first..start].into(),
                policy: run[0].policy,
                first_x,
            });
        }
        Self::new(session, all, session.history.changes.iter().collect(), HISTORY_FRAMES)
    }

    fn of_comparison(session: &'a Session) -> Self {
        let all = session.flights.all_traces().map(|trace| Series {
            frames: trace.frames.iter().collect(),
            policy: trace.policy,
            first_x: 0,
        });
        Self::new(session, all.collect(), Vec::new(), session.flights.frames as usize)
    }

    fn new(
        session: &Session,
        all: Vec<Series<'a>>,
        changes: Vec<&'a Change>,
        frame_count: usize,
    ) -> Self {
        let dead_band = session.workspace.settings.control.reactive.dead_band.into();
        Self { all, changes, frame_count, controlled: Quantity::controlled(session), dead_band }
    }

    fn show(&self, ui: &mut Ui, quantity: Quantity, marks_switches: bool) {
        let (controlled, target) = self.controlled;
        let target = Some(target).filter(|_| quantity == controlled);
        let values = self
            .all
            .iter()
            .flat_map(|series| &series.frames)
            .filter_map(|stats| quantity.of(stats));
        let highest = values.chain(target).fold(0.0, f64::max);
        let top = if highest > 0.0 { HEADROOM * highest } else { 10.0 };
        let name = format!("Plot of {}", name_of(quantity).to_lowercase());
        let plot = Plot::new(&name)
            .height(ui.available_height() - BOTTOM_MARGIN)
            .show_axes([false, true])
            .show_grid([false, true])
            .show_x(false)
            .show_y(false)
            .y_axis_formatter(move |mark, _| quantity.text(mark.value))
            .y_axis_min_width(46.0)
            .y_grid_spacer(|input| round_marks(input.bounds.1))
            .sense(egui::Sense::hover())
            .allow_zoom(false)
            .allow_scroll(false);
        let shown = plot.show(ui, |plot| {
            plot.set_plot_bounds_x(0.0..=self.frame_count as f64);
            plot.set_plot_bounds_y(0.0..=top);
            if let Some(target) = target {
                self.target(plot, target);
            }
            if marks_switches {
                self.switches(plot, top);
            }
            self.changes(plot, top, target.is_some());
            for series in &self.all {
                let points =
                    series.points().filter_map(|(x, stats)| Some([x, quantity.of(stats)?]));
                plot.line(
                    Line::new("", Vec::from_iter(points)).color(color(series.policy)).width(2.0),
                );
            }
        });
        widgets::name(&shown.response, &name);
    }

    fn target(&self, plot: &mut PlotUi, target: f64) {
        let band = Span::new("", target * (1.0 - self.dead_band)..=target * (1.0 + self.dead_band));
        plot.span(band.axis(egui_plot::Axis::Y).fill(TARGET.gamma_multiply(0.2)).border_width(0.0));
        plot.hline(HLine::new("", target).color(TARGET).style(LineStyle::dashed_dense()));
        let text = RichText::new(self.controlled.0.text(target)).color(TARGET);
        plot.text(Text::new("", PlotPoint::new(2.0, target), text).anchor(Align2::LEFT_BOTTOM));
    }

    /// A tick at each frame in which levels switch, which is taller the more of them do.
    fn switches(&self, plot: &mut PlotUi, top: f64) {
        for (x, stats) in
            self.all.iter().flat_map(Series::points).filter(|(_, own)| own.selection.switches > 0)
        {
            let height = top * (0.06 + 0.01 * f64::from(stats.selection.switches).log2());
            plot.line(Line::new("", vec![[x, 0.0], [x, height]]).color(MARK).width(1.0));
        }
    }

    fn changes(&self, plot: &mut PlotUi, top: f64, has_labels: bool) {
        for (index, change) in self.changes.iter().enumerate() {
            let x = (self.frame_count - 1 - change.age) as f64;
            plot.vline(VLine::new("", x).color(MARK).width(1.0).style(LineStyle::dotted_dense()));
            if has_labels {
                // Labels take turns on two lines, so that close ones do not overlap.
                let text = format!("{}{} ", "\n".repeat(index % 2), change.text);
                let label = Text::new("", PlotPoint::new(x, top), RichText::new(text).color(MARK));
                plot.text(label.anchor(Align2::RIGHT_TOP));
            }
        }
    }
}

impl<'a> Series<'a> {
    fn points(&self) -> impl Iterator<Item = (f64, &'a FrameStats)> {
        (self.first_x..).zip(&self.frames).map(|(x, stats)| (x as f64, *stats))
    }
}

/// The marks of a y axis: zero, and two to four round numbers up to `top`.
fn round_marks(top: f64) -> Vec<egui_plot::GridMark> {
    let decade = 10f64.powf((top / 2.0).log10().floor());
    let steps = [5.0, 2.0, 1.0].map(|digit| digit * decade);
    let step_size = steps.into_iter().find(|step| 2.0 * step <= top).unwrap_or(decade);
    // The larger step size makes egui_plot draw each mark and label at full strength.
    (0..=(top / step_size).min(9.0) as u32)
        .map(|index| egui_plot::GridMark { value: f64::from(index) * step_size, step_size: top })
        .collect()
}

/// Each policy's error, its mean and worst frame, and the way back to the live plots.
fn comparison(ui: &mut Ui, session: &mut Session) {
    let is_left = ui.button("Back to live").on_hover_text("Leave the comparison").clicked();
    let (quantity, _) = Quantity::controlled(session);
    for trace in session.flights.all_traces() {
        let Summary { mean, max, .. } =
            Summary::of(trace.frames.iter().filter_map(|stats| quantity.of(stats)));
        let [mean, worst] = [mean, max].map(|value| quantity.text(value));
        let errors = trace.frames.iter().filter_map(|stats| Quantity::Error.of(stats));
        let error = Quantity::Error.text(Summary::of(errors).mean);
        ui.colored_label(
            color(trace.policy),
            format!("{}: {error} of error\nmean {mean}, worst {worst}", name_of(trace.policy)),
        );
    }
    if is_left {
        session.flights.stop();
        session.flights.traces.clear();
    }
}
