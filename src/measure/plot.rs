//! Traces overlaid in one SVG figure.

use std::error::Error;

use plotters::prelude::*;

use super::{Trace, policy_color};
use crate::settings::{ControlSettings, name_of};
use crate::viewer::FrameStats;

const FONT: &str = "sans-serif";
/// Inside a bounding sphere the screen-space error has no bound, and one such frame would flatten
/// the rest of a plot.
pub const MAX_PLOTTED_ERROR_PX: f32 = 30.0;

struct Subplot {
    label: &'static str,
    value: fn(&FrameStats) -> f64,
    target: Option<f64>,
}

/// Frame time, triangles and worst error against the frame's number.
pub fn plot(traces: &[Trace], control: &ControlSettings, title: &str) -> String {
    let mut svg = String::new();
    draw(&mut svg, traces, control, title).expect("drawing into a string cannot fail");
    svg
}

fn draw(
    svg: &mut String,
    traces: &[Trace],
    control: &ControlSettings,
    title: &str,
) -> Result<(), Box<dyn Error>> {
    let triangle_target = control.target_triangles.map(|triangles| f64::from(triangles) / 1e6);
    let subplots = [
        Subplot {
            label: "frame time, ms",
            value: |stats| stats.ms,
            target: triangle_target.is_none().then_some(control.target_ms.into()),
        },
        Subplot {
            label: "million triangles",
            value: |stats| stats.selection.drawn.triangles as f64 / 1e6,
            target: triangle_target,
        },
        Subplot {
            label: "worst error, px",
            value: |stats| stats.selection.max_error_px.min(MAX_PLOTTED_ERROR_PX).into(),
            target: None,
        },
    ];
    let figure = SVGBackend::with_string(svg, (900, 660)).into_drawing_area();
    figure.fill(&WHITE)?;
    let areas = figure
        .margin(8, 0, 0, 0)
        .titled(title, (FONT, 19))?
        .split_by_breakpoints([0; 0], [290, 450]);
    let last_frame =
        traces.iter().map(|trace| trace.frames.len()).max().unwrap_or(0).max(2) as f64 - 1.0;

    for (index, (subplot, area)) in subplots.iter().zip(&areas).enumerate() {
        let values = traces.iter().flat_map(|trace| &trace.frames).map(subplot.value);
        let top = 1.12 * values.chain(subplot.target).fold(1e-6, f64::max);
        let is_last = index + 1 == subplots.len();
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .margin_right(20)
            .x_label_area_size(if is_last { 40 } else { 18 })
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..last_frame, 0.0..top)?;
        let whole = |frame: &f64| format!("{frame:.0}");
        let mut grid = chart.configure_mesh();
        grid.y_desc(subplot.label)
            .y_labels(5)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 15));
        grid.x_label_formatter(&whole).x_desc(if is_last { "frame" } else { "" }).draw()?;

        if let Some(target) = subplot.target {
            let band = target * f64::from(control.reactive.dead_band);
            chart.draw_series([Rectangle::new(
                [(0.0, target - band), (last_frame, target + band)],
                RED.mix(0.08).filled(),
            )])?;
            let line = chart.draw_series(LineSeries::new(
                [(0.0, target), (last_frame, target)],
                RED.mix(0.6),
            ))?;
            line.label("target and dead band")
                .legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], RED.mix(0.6)));
        }
        for trace in traces {
            let [r, g, b] = policy_color(trace.policy);
            let style = RGBColor(r, g, b).stroke_width(2);
            let line = chart.draw_series(LineSeries::new(
                (0..).map(f64::from).zip(trace.frames.iter().map(subplot.value)),
                style,
            ))?;
            line.label(name_of(trace.policy))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        if index == 0 {
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperLeft)
                .label_font((FONT, 15))
                .background_style(WHITE.mix(0.8))
                .draw()?;
        }
    }
    Ok(figure.present()?)
}
