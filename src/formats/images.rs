//! Textures, decoded within limits and encoded for export.

use std::io::Cursor;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use image::{ImageFormat, ImageReader};

use super::error::{Fault, invalid};
use super::limits;
use crate::mesh::{EncodedImage, Image};

/// Decodes one model's images, on any number of threads.
#[derive(Default)]
pub struct ImageDecoder {
    pixels_decoded: AtomicU64,
}

impl ImageDecoder {
    /// Decodes an image, detecting its format from its content. TGA has no signature, so it is
    /// detected from `name`.
    pub fn decode(&self, name: &str, bytes: &[u8]) -> Result<Image, Fault> {
        let by_name = ImageFormat::from_path(name).ok().filter(|&f| f == ImageFormat::Tga);
        let format = (image::guess_format(bytes).ok().or(by_name))
            .filter(ImageFormat::reading_enabled)
            .ok_or_else(|| invalid!("it is not a PNG, JPEG, WebP, TGA, BMP or TIFF image"))?;
        let reader = || {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            let mut own_limits = image::Limits::default();
            own_limits.max_alloc = Some(8 * limits::TEXTURE_PIXELS.max);
            reader.limits(own_limits);
            reader
        };
        let damaged = |error| invalid!("it is damaged ({error})");
        let (width, height) = reader().into_dimensions().map_err(damaged)?;
        let count = u64::from(width) * u64::from(height);
        if count == 0 {
            return Err(invalid!("it has no pixels"));
        }
        limits::TEXTURE_SIDE.check(width.max(height))?;
        limits::TEXTURE_PIXELS.check(count)?;
        limits::MODEL_PIXELS.check(self.pixels_decoded.fetch_add(count, Relaxed) + count)?;
        let pixels = Arc::new(reader().decode().map_err(damaged)?.into_rgba8());
        let encoded = matches!(format, ImageFormat::Png | ImageFormat::Jpeg)
            .then(|| EncodedImage { format, bytes: bytes.into() });
        Ok(Image { name: name.into(), pixels, encoded })
    }
}

/// The image's original PNG or JPEG, or else a new PNG.
pub fn encode(image: &Image) -> EncodedImage {
    image.encoded.clone().unwrap_or_else(|| {
        let mut png = Cursor::new(Vec::new());
        image.pixels.write_to(&mut png, ImageFormat::Png).expect("PNG holds any RGBA image");
        EncodedImage { format: ImageFormat::Png, bytes: png.into_inner().into() }
    })
}

pub fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

pub fn srgb_from_linear(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
