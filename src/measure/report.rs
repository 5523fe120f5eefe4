//! Pop scores as one self-contained HTML page.

use std::fmt::Write;

use base64::Engine;
use clap::ValueEnum;
use html_escape::encode_safe;
use image::RgbImage;

use super::SwitchPops;
use super::difference::WINDOW_PX;
use crate::settings::{Settings, Transition, name_of};

const TEMPLATE: &str = include_str!("../../assets/pop-report.html");
/// Pictures are cropped to this around the worst window.
const CROP_PX: u32 = 160;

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
        hard.frames.iter().map(|frame| picture(frame, hard.difference.window)).collect::<String>(),
    );
    for &style in Transition::value_variants() {
        let pop = pops.under(style);
        let over =
            style == settings.transition.style && budget.is_some_and(|budget| pop.score() > budget);
        let class = if over { "over" } else { "score" };
        let heat = picture(&pop.heat_map(), pop.difference.window);
        let _ = write!(row, "<td>{heat}<div class={class}>{:.3}</div>", pop.score());
    }
    row + "\n"
}

/// The part of a picture around its worst window.
pub fn around_window(picture: &RgbImage, window: glam::UVec2) -> RgbImage {
    let whole = glam::UVec2::from(picture.dimensions());
    let size = whole.min(glam::UVec2::splat(CROP_PX));
    let corner = (window + WINDOW_PX / 2).saturating_sub(size / 2).min(whole - size);
    image::imageops::crop_imm(picture, corner.x, corner.y, size.x, size.y).to_image()
}

fn picture(picture: &RgbImage, window: glam::UVec2) -> String {
    let mut png = Vec::new();
    around_window(picture, window)
        .write_with_encoder(image::codecs::png::PngEncoder::new(&mut png))
        .expect("a picture in memory");
    format!(
        "<img alt=\"\" src=\"data:image/png;base64,{}\">",
        base64::prelude::BASE64_STANDARD.encode(png)
    )
}
