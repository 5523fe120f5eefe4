//! The frames of a dither and of a blend, made from a few pictures instead of being drawn. A test
//! compares them with the drawn ones.

use image::RgbImage;

use crate::mesh::mips::{linear_from_srgb, srgb_from_linear};

/// The frame at `t` of a dither, in which each pixel is that of one level.
pub fn dither([finer, coarser]: [&RgbImage; 2], t: f32) -> RgbImage {
    // An instance holds the border between its two dither ranges in eight bits.
    let border = (t * 255.0).round() / 255.0;
    let level_at = |x, y| if dither_value(x, y) < border { coarser } else { finer };
    RgbImage::from_fn(finer.width(), finer.height(), |x, y| *level_at(x, y).get_pixel(x, y))
}

/// The frame at `t` of a blend. It is linear in light on either side of its `middle`, where both
/// levels are opaque.
pub fn blend([finer, coarser]: [&RgbImage; 2], middle: &RgbImage, t: f32) -> RgbImage {
    let mut frame = if t < 0.5 { finer } else { coarser }.clone();
    let opacity = 2.0 * t.min(1.0 - t);
    for (code, &in_middle) in frame.iter_mut().zip(middle.iter()).filter(|(a, b)| **a != **b) {
        let [from, to] = [*code, in_middle].map(linear_from_srgb);
        *code = srgb_from_linear(from + (to - from) * opacity);
    }
    frame
}

/// The twin of the function in `shaders/frame.wgsl`.
fn dither_value(x: u32, y: u32) -> f32 {
    let spread = |bits: u32| (bits & 1) << 4 | (bits & 2) << 1 | (bits & 4) >> 2;
    ((2 * spread(x ^ y) + spread(y)) as f32 + 0.5) / 64.0
}
