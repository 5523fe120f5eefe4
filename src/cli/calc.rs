//! `lodscope calc`.

use std::fmt;

use serde::Serialize;

use super::output::OutputFlags;
use crate::select::calculator::{self, Screen};

/// Convert between an object's size on screen and its distance
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("given").required(true))]
pub struct Command {
    /// The object's width, height or diameter: whichever the pixels are to measure
    #[arg(long, value_name = "S", value_parser = calculator::OBJECT_SIZE.parser())]
    object_size: f64,
    /// The screen's width, in pixels
    #[arg(long, value_name = "R", value_parser = calculator::RESOLUTION.parser())]
    resolution: u32,
    /// The horizontal field of view, in degrees
    #[arg(long, value_name = "F", value_parser = calculator::HFOV_DEG.parser())]
    hfov: f64,
    /// Find the distance at which it covers this many pixels
    #[arg(long, value_name = "P", group = "given", value_parser = calculator::PIXELS.parser())]
    pixels: Option<f64>,
    /// Find the pixels that it covers at this distance
    #[arg(long, value_name = "D", group = "given", value_parser = calculator::DISTANCE.parser())]
    distance: Option<f64>,
    #[command(flatten)]
    format: OutputFlags,
}

#[derive(Serialize)]
struct Report {
    distance: f64,
    pixels: f64,
    percent_of_width: f64,
    smallest_detail: f64,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let screen = Screen { resolution: self.resolution, hfov_deg: self.hfov };
        let distance = self
            .pixels
            .map(|pixels| screen.distance(self.object_size, pixels))
            .or(self.distance)
            .expect("one is required");
        let pixels = self.pixels.unwrap_or_else(|| screen.pixels(self.object_size, distance));
        let percent_of_width = 100.0 * pixels / f64::from(self.resolution);
        self.format.print(&Report {
            distance,
            pixels,
            percent_of_width,
            smallest_detail: screen.smallest_detail(distance),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "distance         {:.2}", self.distance)?;
        writeln!(
            f,
            "pixels           {:.2} ({:.2}% of the width)",
            self.pixels, self.percent_of_width
        )?;
        writeln!(f, "smallest detail  {:.4} (one pixel at that distance)", self.smallest_detail)
    }
}
