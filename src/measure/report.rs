//! Pop scores as one self-contained HTML page.

use std::fmt::Write;

use base64::Engine;
use clap::ValueEnum;
use html_escape::encode_safe;
use image::RgbImage;

use super::SwitchPops;

use crate::settings::{Settings, Transition, name_of};

const TEMPLATE: &str = include_str!("../../assets/pop-report.html");

/// `inputs` holds each input's name with its switches. A score over `budget` is marked.
pub fn html_report(
    inputs: &[(String, Vec<SwitchPops>)],
    settings: &Settings,
    budget: Option<f32>,
    adapter: &str,
) -> String {
    let display = settings.select.threshold_display;
    let transition = settings.transition;
    let mut body = format!(
        "<p>On a {}×{} screen with a vertical field of view of {}°, with transitions of {} s at 60 Hz. Drawn by {}.</p>\n",
        display.size.x,
        display.size.y,
        display.fov_deg,
        transition.seconds,
        encode_safe(adapter)
    );
    for (input, switches) in inputs {
        let _ = writeln!(body, "<h2>{}</h2>", encode_safe(input));
        for switches in switches.chunk_by(|a, b| a.object == b.object) {
            let titles: String = Transition::value_variants()
                .iter()
                .map(|&style| format!("<th>{}", name_of(style)))
                .collect();
            let rows: String = switches.iter().map(|pops| row(pops, settings, budget)).collect();
            let _ = writeln!(
                body,
                "<h3>{}</h3>\n<table>\n<tr><th>Switch<th>Levels, in turn{titles}\n{rows}</table>",
                encode_safe(&switches[0].name)
            );
        }
    }
    TEMPLATE.replacen("<!-- body -->", &body, 1)
}

fn row(pops: &SwitchPops, settings: &Settings, budget: Option<f32>) -> String {
    let from = pops.from;
    let switch = pops.switch;
    let [before, after] = pops.triangles;
    let hard = pops.under(Transition::Hard);
    let mut row = format!(
        "<tr><td><b>{from} → {}</b><br>{before} → {after} triangles<br>at {:.2}<br>{:.0} px wide<br>error {:.2} px\
         <td><span class=flip>{}</span>",
        from + 1,
        switch.distance,
        switch.screen_size * settings.select.threshold_display.height_px(),
        switch.error_px,
        hard.frames.iter().map(|frame| picture(frame)).collect::<String>(),
    );
    for &style in Transition::value_variants() {
        let pop = pops.under(style);
        let over =
            style == settings.transition.style && budget.is_some_and(|budget| pop.score() > budget);
        let class = if over { "over" } else { "score" };
        let heat = picture(&pop.heat_map());
        let _ = write!(row, "<td>{heat}<div class={class}>{:.3}</div>", pop.score());
    }
    row + "\n"
}

fn picture(picture: &RgbImage) -> String {
    let mut png = Vec::new();
    picture
        .write_with_encoder(image::codecs::png::PngEncoder::new(&mut png))
        .expect("a picture in memory");
    format!(
        "<img alt=\"\" src=\"data:image/png;base64,{}\">",
        base64::prelude::BASE64_STANDARD.encode(png)
    )
}
