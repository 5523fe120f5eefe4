//! Textures, decoded within limits and encoded for export.

use std::io::Cursor;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ImageFormat, ImageReader, RgbaImage};

use super::error::{Fault, invalid};
use super::limits;
use crate::mesh::{EncodedImage, Image};

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

/// Where the level index has the first mip's `uncompressedByteLength`.
const KTX2_FIRST_MIP_LENGTH_OFFSET: usize = 96;

/// Decodes one model's images, on any number of threads.
#[derive(Default)]
pub struct ImageDecoder {
    pixels_decoded: AtomicU64,
}

impl ImageDecoder {
    /// Decodes an image, detecting its format from its content. TGA has no signature, so it is
    /// detected from `name`.
    pub fn decode(&self, name: &str, bytes: &[u8]) -> Result<Image, Fault> {
        if bytes.starts_with(KTX2_SIGNATURE) {
            return self.decode_ktx2(name, bytes);
        }
        let by_name = ImageFormat::from_path(name).ok().filter(|&f| f == ImageFormat::Tga);
        let format = (image::guess_format(bytes).ok().or(by_name))
            .filter(ImageFormat::reading_enabled)
            .ok_or_else(|| invalid!("it is not a PNG, JPEG, WebP, KTX2, TGA, BMP or TIFF image"))?;
        let reader = || {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            let mut own_limits = image::Limits::default();
            own_limits.max_alloc = Some(8 * limits::TEXTURE_PIXELS.max);
            reader.limits(own_limits);
            reader
        };
        let damaged = |error| invalid!("it is damaged ({error})");
        let (width, height) = reader().into_dimensions().map_err(damaged)?;
        self.check_size(width, height)?;
        let pixels = reader().decode().map_err(damaged)?.into_rgba8();
        let encoded = matches!(format, ImageFormat::Png | ImageFormat::Jpeg)
            .then(|| EncodedImage { format, bytes: bytes.into() });
        Ok(Image { encoded, ..Image::new(name, pixels) })
    }

    /// Decodes the largest mip of a Basis Universal texture, which is all that glTF allows in KTX2.
    fn decode_ktx2(&self, name: &str, bytes: &[u8]) -> Result<Image, Fault> {
        let damaged = || invalid!("it is damaged, or a KTX2 file without Basis Universal data");
        let transcoder = Transcoder::new(bytes).map_err(|_| damaged())?;
        let (width, height) = transcoder.base_dimensions();
        self.check_size(width, height)?;
        // The transcoder allocates whatever length the file gives its first mip. A block of 4×4
        // texels takes at most 16 bytes.
        let length = bytes.get(KTX2_FIRST_MIP_LENGTH_OFFSET..).and_then(<[u8]>::first_chunk);
        let max_length = 16 * u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4));
        if length.is_none_or(|&length| u64::from_le_bytes(length) > max_length) {
            return Err(damaged());
        }
        let texels = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).ok();
        let pixels = texels.and_then(|texels| RgbaImage::from_raw(width, height, texels));
        Ok(Image { ktx2: Some(bytes.into()), ..Image::new(name, pixels.ok_or_else(damaged)?) })
    }

    fn check_size(&self, width: u32, height: u32) -> Result<(), Fault> {
        let count = u64::from(width) * u64::from(height);
        if count == 0 {
            return Err(invalid!("it has no pixels"));
        }
        limits::TEXTURE_SIDE.check(width.max(height))?;
        limits::TEXTURE_PIXELS.check(count)?;
        limits::MODEL_PIXELS.check(self.pixels_decoded.fetch_add(count, Relaxed) + count)
    }
}

/// Something about each of the files that glTF stores one image as.
#[derive(Clone, Copy)]
pub struct ImageFiles<T> {
    /// A PNG or a JPEG.
    pub plain: Option<T>,
    pub ktx2: Option<T>,
}

impl<T> ImageFiles<T> {
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> ImageFiles<U> {
        ImageFiles { plain: self.plain.map(&mut convert), ktx2: self.ktx2.map(convert) }
    }
}

impl<T, E> ImageFiles<Result<T, E>> {
    pub fn transpose(self) -> Result<ImageFiles<T>, E> {
        Ok(ImageFiles { plain: self.plain.transpose()?, ktx2: self.ktx2.transpose()? })
    }
}

pub struct ImageFile {
    pub extension: &'static str,
    pub mime_type: &'static str,
    pub bytes: Arc<[u8]>,
}

/// The image's original files, or else a new PNG.
pub fn files(image: &Image) -> ImageFiles<ImageFile> {
    let plain = (image.encoded.is_some() || image.ktx2.is_none()).then(|| {
        let EncodedImage { format, bytes } = encode(image);
        ImageFile { extension: format.extensions_str()[0], mime_type: format.to_mime_type(), bytes }
    });
    let ktx2 = |bytes| ImageFile { extension: "ktx2", mime_type: "image/ktx2", bytes };
    ImageFiles { plain, ktx2: image.ktx2.clone().map(ktx2) }
}

/// The name of an image's file, without its folder and extension.
pub fn stem(image: &Image) -> &str {
    let name = image.name.rsplit(['/', '\\']).next().unwrap_or_default();
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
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
