//! Environment maps: equirectangular Radiance HDR and OpenEXR images.

use std::io::Cursor;
use std::path::Path;

use image::{ImageReader, Rgb32FImage};

use super::error::{Fault, invalid};
use super::inputs::Inputs;
use super::{ReadError, limits};

/// The image's linear radiance.
pub fn read_environment(path: &Path) -> Result<Rgb32FImage, ReadError> {
    read(path).map_err(|fault| ReadError { path: path.to_owned(), fault })
}

fn read(path: &Path) -> Result<Rgb32FImage, Fault> {
    let bytes = Inputs::new(path).read_model_file()?;
    let reader = || {
        let mut reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
        reader.no_limits();
        Ok::<_, Fault>(reader)
    };
    let unreadable = |error| invalid!("it is not a whole HDR or EXR image ({error})");
    let (width, height) = reader()?.into_dimensions().map_err(unreadable)?;
    limits::ENVIRONMENT_PIXELS.check(u64::from(width) * u64::from(height))?;
    if height == 0 || width.abs_diff(2 * height) > 1 {
        return Err(invalid!(
            "it is {width}×{height}, and an equirectangular map is twice as wide as it is high"
        ));
    }
    Ok(reader()?.decode().map_err(unreadable)?.into_rgb32f())
}
