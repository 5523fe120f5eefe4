//! How a frame's cost grows with the scene.
//!
//! `cargo bench --bench scale -- [growth] [memory] [replay] [million] [distance]`
//!
//! `memory` needs Linux, and counts the GPU's buffers only on a software adapter. `distance` draws
//! `target/tmp/distance.svg`.

mod common;

use std::error::Error;
use std::path::Path;

use common::number;
use plotters::prelude::*;
use serde_json::Value;

const LARGE: &str = "--impostors on --cull-pixels 1 --select-on gpu";
/// Without levels, the scene stops growing once a frame takes this long.
const MAX_FRAME_MS: f64 = 5000.0;

fn main() {
    common::run_sections(&[
        ("growth", growth),
        ("memory", memory),
        ("replay", replay),
        ("million", million),
        ("distance", distance),
    ]);
}

fn bench(words: &str) -> Value {
    common::lodscope("bench", None, words)
}

fn medians(report: &Value) -> [f64; 4] {
    ["triangles", "frame_ms", "cpu_ms", "draws"].map(|key| number(report, &format!("/{key}/p50")))
}

fn describe(report: &Value) -> String {
    let [triangles, ms, cpu_ms, draws] = medians(report);
    let select_ms = number(report, "/select_ms/p50");
    let adapter = &report["adapter"];
    format!(
        "{triangles} triangles in {draws} draws; {ms:.2} ms, selection {select_ms:.2}, CPU {cpu_ms:.2}, on {adapter}"
    )
}

fn growth() {
    for occlusion in ["off", "on"] {
        let [first, _, last] = [10_000, 100_000, 1_000_000].map(|instances| {
            let report = bench(&format!(
                "{LARGE} --occlusion {occlusion} --instances {instances} --frames 21"
            ));
            println!("{instances} instances, occlusion {occlusion}: {}", describe(&report));
            medians(&report)
        });
        println!("  triangles {:.2} times, time {:.2}", last[0] / first[0], last[1] / first[1]);
    }
}

fn memory() {
    // With fewer instances, their memory would be lost in how much the peak varies from run to run.
    const INSTANCES: [u32; 2] = [10_000, 10_000_000];
    let peaks = INSTANCES.map(|instances| {
        let words = format!("{LARGE} --instances {instances} --frames 3");
        common::peak_bytes(&mut common::command("bench", None, &words)) as f64
    });
    let each = (peaks[1] - peaks[0]) / f64::from(INSTANCES[1] - INSTANCES[0]);
    println!("peak {:.0} MB, {each:.0} bytes for each instance added", peaks[1] / 1e6);
}

fn replay() {
    let [alone, cpu, gpu] = ["--replay", "--select-on cpu", "--select-on gpu"]
        .map(|how| bench(&format!("--instances 10000 --frames 41 {how}")));
    println!("the draws alone: {}", describe(&alone));
    for (processor, whole) in [("CPU", cpu), ("GPU", gpu)] {
        let ratio = medians(&whole)[1] / medians(&alone)[1];
        println!("selected on the {processor}, {ratio:.3} times: {}", describe(&whole));
    }
}

fn million() {
    for more in
        ["", "--occlusion on", "--occlusion on --shadows on", "--select predictive --target-ms 4"]
    {
        let words = format!(
            "{LARGE} --error-model shape --instances 1000000 --size 1920x1080 --frames 101 {more}"
        );
        println!("[{more}] {}", describe(&bench(&words)));
    }
}

/// The view distance, the triangles and the frame time of each scene.
type Curve = Vec<[f64; 3]>;

fn distance() {
    let mut adapter = String::new();
    let curves = [LARGE, "--select off --select-on gpu"].map(|how| {
        let mut curve = Curve::new();
        for instances in (0..7).map(|step| 250 << (2 * step)) {
            let report = bench(&format!("{how} --instances {instances} --frames 3"));
            let [triangles, ms, ..] = medians(&report);
            let radius = number(&report, "/scene_radius");
            println!("[{how}] {radius:.0} m: {}", describe(&report));
            adapter = report["adapter"].as_str().expect("a name").into();
            curve.push([radius, triangles / 1e6, ms]);
            if ms > MAX_FRAME_MS && how != LARGE {
                break;
            }
        }
        curve
    });
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("distance.svg");
    plot(&file, &curves, &format!("The forest on {adapter}")).expect("the figure is written");
    println!("{}", file.display());
}

fn plot(file: &Path, curves: &[Curve; 2], title: &str) -> Result<(), Box<dyn Error>> {
    const FONT: &str = "sans-serif";
    let span = |column: usize| {
        let values = curves.iter().flatten().map(|point| point[column]);
        (values.clone().fold(f64::MAX, f64::min) / 1.5..values.fold(0.0, f64::max) * 1.5)
            .log_scale()
    };
    let figure = SVGBackend::new(file, (900, 400)).into_drawing_area();
    figure.fill(&WHITE)?;
    let areas = figure.margin(8, 0, 0, 0).titled(title, (FONT, 19))?.split_evenly((1, 2));
    for (area, (column, label)) in
        areas.iter().zip([(1, "million triangles"), (2, "frame time, ms")])
    {
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(span(0), span(column))?;
        let plain = |value: &f64| format!("{}", *value as f32);
        let mut grid = chart.configure_mesh();
        grid.max_light_lines(0).bold_line_style(BLACK.mix(0.1)).label_style((FONT, 15));
        grid.x_label_formatter(&plain).y_label_formatter(&plain);
        grid.x_desc("view distance, m").y_desc(label).draw()?;
        let styles = [("with LOD", RGBColor(50, 180, 110)), ("without", RGBColor(170, 120, 210))];
        for (curve, (name, color)) in curves.iter().zip(styles) {
            let points = curve.iter().map(|p| (p[0], p[column]));
            let style = color.stroke_width(2);
            let line = chart.draw_series(LineSeries::new(points, style).point_size(3))?;
            line.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 15)).draw()?;
    }
    Ok(figure.present()?)
}
