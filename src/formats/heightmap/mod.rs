//! Heightmaps: PNG, TIFF, SRTM's `.hgt`, and raw samples.

mod images;
mod raw;
#[cfg(test)]
mod tests;
mod voids;

use std::path::Path;

use glam::{UVec2, Vec2};

use super::error::{Fault, ReadError, invalid};
use super::inputs::Inputs;
use super::limits;
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::HeightField;
use crate::settings::HeightmapSettings;

pub const HEIGHTMAP_EXTENSIONS: &[&str] = &["png", "tif", "tiff", "hgt", "r16", "r32", "raw"];

/// The length of a degree of latitude.
const METRES_PER_DEGREE: f32 = 111_195.0;
/// The RMS slope of hill country, which a file that states no spacing is taken to have.
const USUAL_SLOPE: f64 = 0.17;

/// A file's values. Missing ones are NaN.
struct Samples {
    size: UVec2,
    values: Vec<f32>,
    spacing: Option<Vec2>,
}

pub fn is_heightmap(path: &Path) -> bool {
    HEIGHTMAP_EXTENSIONS.contains(&super::extension(path).as_str())
}

/// Reads a heightmap, and also returns its diagnostics.
pub fn read_heightmap(
    path: &Path,
    settings: &HeightmapSettings,
) -> Result<(HeightField, Vec<Diagnostic>), ReadError> {
    let mut inputs = Inputs::new(path);
    match read(&mut inputs, settings) {
        Ok(field) => Ok((field, inputs.into_files_and_diagnostics().1)),
        Err(fault) => Err(ReadError { path: path.into(), fault }),
    }
}

fn read(inputs: &mut Inputs, settings: &HeightmapSettings) -> Result<HeightField, Fault> {
    let bytes = inputs.read_model_file()?;
    let Samples { size, mut values, spacing } = match &*super::extension(inputs.model_path()) {
        "png" => images::png(&bytes, inputs),
        "tif" | "tiff" => images::tiff(&bytes, inputs),
        extension => raw::read(&bytes, extension, settings.raw_size, inputs),
    }?;
    drop(bytes);
    for value in &mut values {
        // Float maps mark a void with the lowest number that there is.
        let is_void = Some(*value) == settings.no_data || value.abs() > 1e30;
        if is_void {
            *value = f32::NAN;
        }
    }
    match voids::fill(&mut values, size) {
        0 => {}
        all if all == values.len() => return Err(invalid!("none of its samples has a height")),
        some => inputs.warn(
            Code::HeightmapVoids,
            format_args!("{some} samples have no data, and are filled in from around"),
        ),
    }
    let stated = spacing.filter(|spacing| spacing.min_element() >= HeightmapSettings::SPACING.min);
    let spacing = settings.spacing.or(stated).unwrap_or_else(|| {
        let guess = guess_spacing(&values, size);
        let message = format!(
            "the heightmap does not say how far apart its samples are, so {guess} is assumed; --spacing sets it"
        );
inputs.record(Diagnostic::new(Code::HeightmapSpacing, message).setting(HeightmapSettings::spacing.info.key()));
        Vec2::splat(guess)
    });
    // Heights are scaled after the spacing is guessed, since the guess would otherwise undo the
    // scale.
    for value in &mut values {
        *value *= settings.height_scale;
    }
    let field = HeightField::new(size, spacing, values);
    let limit = limits::MAX_COORDINATE;
    if field.bounds.min.abs().max(field.bounds.max.abs()).max_element() > limit {
        return Err(invalid!("it reaches past the limit of {limit:e} units from the origin"));
    }
    Ok(field)
}

/// Refuses a size before the memory for it is taken.
fn check_size(size: UVec2, file_bytes: usize) -> Result<(), Fault> {
    if size.min_element() < 2 {
        return Err(invalid!("it has {} × {} samples, and a terrain needs 2 × 2", size.x, size.y));
    }
    let count = size.as_u64vec2().element_product();
    limits::HEIGHTMAP_SIDE.check(size.max_element())?;
    limits::HEIGHTMAP_SAMPLES.check(count)?;
    limits::Limit::on_decoding(file_bytes as u64).check(count)
}

/// The metres between samples that are this many degrees of longitude and latitude apart.
fn spacing_on_earth(degrees: Vec2, latitude_deg: f32) -> Vec2 {
    degrees * METRES_PER_DEGREE * Vec2::new(latitude_deg.to_radians().cos(), 1.0)
}

/// The spacing that gives these heights the [`USUAL_SLOPE`], rounded to two digits.
fn guess_spacing(heights: &[f32], size: UVec2) -> f32 {
    let squares = |apart: usize| -> f64 {
        heights
            .iter()
            .zip(&heights[apart..])
            .enumerate()
            .map(|(index, (a, b))| {
                let wraps = apart == 1 && (index + 1) % size.x as usize == 0;
                if wraps { 0.0 } else { f64::from(a - b).powi(2) }
            })
            .sum()
    };
    let rise = ((squares(1) + squares(size.x as usize)) / (2 * heights.len()) as f64).sqrt();
    let limits = HeightmapSettings::SPACING;
    let rounded = format!("{:.1e}", rise / USUAL_SLOPE).parse().unwrap_or(0.0f32);
    if rounded > 0.0 { rounded.clamp(limits.min, limits.max) } else { 1.0 }
}
