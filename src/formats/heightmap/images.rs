//! Heightmaps that are images.

use std::io::Cursor;

use glam::{DVec2, UVec2, Vec2};
use image::{DynamicImage, ImageDecoder};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use super::{Samples, check_size, spacing_on_earth};
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid};
use crate::formats::inputs::Inputs;

/// The GeoTIFF key entry that sets `GTModelTypeGeoKey` to geographic coordinates, which are in
/// degrees.
const IN_DEGREES: [u16; 4] = [1024, 0, 1, 2];

/// Reads a PNG heightmap, in which a transparent pixel is a void.
pub fn png(bytes: &[u8], inputs: &mut Inputs) -> Result<Samples, Fault> {
    let unreadable = |error| invalid!("it is not a readable PNG: {error}");
    let decoder = image::codecs::png::PngDecoder::new(Cursor::new(bytes)).map_err(unreadable)?;
    let size = UVec2::from(decoder.dimensions());
    let color = decoder.color_type();
    check_size(size, bytes.len())?;
    let image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    let mut values = Vec::with_capacity(size.element_product() as usize);
    let mut is_colored = false;
    let mut add = |pixel: &[u16]| {
        is_colored |= color.has_color() && pixel[1..3] != [pixel[0]; 2];
        let is_void = color.has_alpha() && pixel[pixel.len() - 1] == 0;
        values.push(if is_void { f32::NAN } else { pixel[0].into() });
    };
    let channels = usize::from(color.channel_count());
    match image.as_flat_samples_u16() {
        Some(wide) => {
            for pixel in wide.samples.chunks(channels) {
                add(pixel);
            }
        }
        None => {
            for pixel in image.as_bytes().chunks(channels) {
                add(&[0, 1, 2, 3].map(|channel| pixel[channel % channels].into())[..channels]);
            }
        }
    }
    if is_colored {
        inputs
            .warn(Code::HeightmapChannels, "the heightmap is in colour, and only its red is read");
    }
    Ok(Samples { size, values, spacing: None })
}

pub fn tiff(bytes: &[u8], inputs: &mut Inputs) -> Result<Samples, Fault> {
    const MAX_BANDS: usize = 4;
    let unreadable = |error| invalid!("it is not a readable TIFF: {error}");
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(unreadable)?;
    let size = UVec2::from(decoder.dimensions().map_err(unreadable)?);
    check_size(size, bytes.len())?;
    let count = size.element_product() as usize;
    let spacing = geotiff_spacing(&mut decoder);
    let no_data = decoder.get_tag_ascii_string(Tag::GdalNodata).ok();
    let no_data: Option<f32> = no_data.and_then(|text| text.trim().parse().ok());

    let mut limits = tiff::decoder::Limits::default();
    limits.decoding_buffer_size = limits.decoding_buffer_size.max(count * MAX_BANDS * 4);
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    macro_rules! narrowed {
        ($values:ident) => {
            $values.into_iter().map(|value| value as f32).collect()
        };
    }
    let all: Vec<f32> = match decoder.with_limits(limits).read_image().map_err(unreadable)? {
        DecodingResult::U8(values) => narrowed!(values),
        DecodingResult::U16(values) => narrowed!(values),
        DecodingResult::U32(values) => narrowed!(values),
        DecodingResult::U64(values) => narrowed!(values),
        DecodingResult::I8(values) => narrowed!(values),
        DecodingResult::I16(values) => narrowed!(values),
        DecodingResult::I32(values) => narrowed!(values),
        DecodingResult::I64(values) => narrowed!(values),
        DecodingResult::F16(values) => values.into_iter().map(f32::from).collect(),
        DecodingResult::F32(values) => values,
        DecodingResult::F64(values) => narrowed!(values),
    };
    let bands = all.len() / count;
    if bands == 0 {
        return Err(invalid!("its samples have fewer than 8 bits"));
    } else if bands > 1 {
        inputs.warn(
            Code::HeightmapChannels,
            format_args!("the heightmap has {bands} bands, and only the first is read"),
        );
    }
    // SRTM's void value, −32768, survives a conversion to any other sample type.
    let is_void = |value| Some(value) == no_data || value == f32::from(i16::MIN);
    let height = |value| if is_void(value) { f32::NAN } else { value };
    Ok(Samples {
        size,
        values: all.into_iter().step_by(bands).take(count).map(height).collect(),
        spacing,
    })
}

fn geotiff_spacing(decoder: &mut Decoder<Cursor<&[u8]>>) -> Option<Vec2> {
    let scale = decoder.get_tag_f64_vec(Tag::ModelPixelScaleTag).ok()?;
    let scale = DVec2::from(*scale.first_chunk()?).abs().as_vec2();
    let keys = decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
    if !keys.as_chunks().0.contains(&IN_DEGREES) {
        return Some(scale);
    }
    let top_deg = *decoder.get_tag_f64_vec(Tag::ModelTiepointTag).ok()?.get(4)? as f32;
    Some(spacing_on_earth(scale, top_deg - scale.y * decoder.dimensions().ok()?.1 as f32 / 2.0))
}
