//! Mip chains that average light rather than sRGB codes, and keep an alpha mask's coverage
//! (Castaño, "Computing Alpha Mipmaps", 2010).

use std::sync::LazyLock;

use glam::{UVec2, Vec4};
use image::{RgbImage, RgbaImage};
use rayon::prelude::*;

/// What an image's texels mean, which decides how they are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexelKind {
    /// Linear data, such as normals and roughness.
    Data,
    /// sRGB, with an alpha that is not used.
    Color,
    /// sRGB, with an alpha that weights the colours.
    Blended,
    /// sRGB, alpha-tested against this cutoff.
    Masked(u8),
}

/// The smallest side of an alpha-tested mip. A smaller one has too few texels to keep its coverage.
const MIN_MASK_SIDE: u32 = 8;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f32 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    })
});

pub fn linear_from_srgb(code: u8) -> f32 {
    LINEAR[usize::from(code)]
}

/// The light from which on each code's successor is the nearer. The last is never reached.
static CODE_BOUNDARIES: LazyLock<[f32; 256]> = LazyLock::new(|| {
    let boundary = |code: usize| Some(LINEAR[code].midpoint(*LINEAR.get(code + 1)?));
    std::array::from_fn(|code| boundary(code).unwrap_or(f32::INFINITY))
});
/// Even steps of light, each less than that between any two codes.
const LIGHT_STEPS: usize = 4096;
/// The code that is nearest to the start of each step.
static CODE_AT_STEP: LazyLock<[u8; LIGHT_STEPS]> = LazyLock::new(|| {
    let code_at = |light| CODE_BOUNDARIES.partition_point(|&boundary| boundary <= light) as u8;
    std::array::from_fn(|step| code_at(step as f32 / LIGHT_STEPS as f32))
});

pub fn srgb_from_linear(light: f32) -> u8 {
    let step = ((light * LIGHT_STEPS as f32) as usize).min(LIGHT_STEPS - 1);
    let code = CODE_AT_STEP[step];
    code.saturating_add(u8::from(light >= CODE_BOUNDARIES[usize::from(code)]))
}

/// The mip chain of an image, without the mips that have a side over `max_side`.
pub fn chain(image: &RgbaImage, content: TexelKind, max_side: u32) -> Vec<RgbaImage> {
    let side = |mip: &RgbaImage| mip.width().max(mip.height());
    let smallest = if matches!(content, TexelKind::Masked(_)) { MIN_MASK_SIDE } else { 1 };
    let halve = |mip: &RgbaImage| (side(mip) / 2 >= smallest).then(|| downsample(mip, content));
    let mut mips: Vec<_> = std::iter::successors(Some(image.clone()), halve).collect();
    if let TexelKind::Masked(cutoff) = content {
        let coverage = image.pixels().filter(|texel| texel[3] >= cutoff).count() as f32
            / image.pixels().len() as f32;
        for mip in &mut mips[1..] {
            restore_coverage(mip, cutoff, coverage);
        }
    }
    mips.retain(|mip| side(mip) <= max_side);
    mips
}

/// Downsamples an opaque sRGB picture by two, averaging in linear light.
pub fn half_size(image: &RgbaImage) -> RgbImage {
    let linear = &*LINEAR;
    let mut half = RgbImage::new(image.width() / 2, image.height() / 2);
    let mut rows = image.as_chunks::<4>().0.chunks(image.width() as usize);
    for out_row in half.rows_mut() {
        let (Some(upper), Some(lower)) = (rows.next(), rows.next()) else { break };
        let boxes = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
        for (out, ([a, b], [c, d])) in out_row.zip(boxes) {
            for channel in 0..3 {
                let light = |texel: &[u8; 4]| linear[usize::from(texel[channel])];
                out[channel] = srgb_from_linear((light(a) + light(b) + light(c) + light(d)) / 4.0);
            }
        }
    }
    half
}

fn downsample(image: &RgbaImage, content: TexelKind) -> RgbaImage {
    let from = UVec2::from(image.dimensions());
    let to = (from / 2).max(UVec2::ONE);
    let is_data = content == TexelKind::Data;
    let decoded = if is_data { std::array::from_fn(|code| code as f32) } else { *LINEAR };
    let encode = |value: f32| if is_data { (value + 0.5) as u8 } else { srgb_from_linear(value) };
    // The colour under a transparent texel is arbitrary, and must not bleed out.
    let is_weighted = matches!(content, TexelKind::Blended | TexelKind::Masked(_));
    // An odd side makes some boxes three texels wide.
    let span =
        |at: u32, from: u32, to: u32| (at * from / to) as usize..((at + 1) * from / to) as usize;
    let columns = Vec::from_iter((0..to.x).map(|x| span(x, from.x, to.x)));
    let rows = Vec::from_iter(image.as_chunks::<4>().0.chunks(from.x as usize));
    let mut half = RgbaImage::new(to.x, to.y);
    half.par_chunks_mut(4 * to.x as usize).enumerate().for_each(|(y, out_row)| {
        let rows = &rows[span(y as u32, from.y, to.y)];
        for (out, columns) in out_row.as_chunks_mut().0.iter_mut().zip(&columns) {
            let mut sum = Vec4::ZERO;
            let mut alpha = 0;
            for row in rows {
                for &[r, g, b, a] in &row[columns.clone()] {
                    let value = |code: u8| decoded[usize::from(code)];
                    let weight = if is_weighted { f32::from(a) + 0.01 } else { 1.0 };
                    sum += Vec4::new(value(r), value(g), value(b), 1.0) * weight;
                    alpha += usize::from(a);
                }
            }
            let color = sum / sum.w;
            let alpha = alpha as f32 / (rows.len() * columns.len()) as f32;
            *out = [encode(color.x), encode(color.y), encode(color.z), (alpha + 0.5) as u8];
        }
    });
    half
}

/// Scales alpha so that the fraction `coverage` of the texels passes the alpha test.
fn restore_coverage(mip: &mut RgbaImage, cutoff: u8, coverage: f32) {
    let mut alphas: Vec<_> = mip.pixels().map(|texel| texel[3]).collect();
    let covered = (coverage * alphas.len() as f32).ceil() as usize;
    if covered == 0 || covered >= alphas.len() {
        return;
    }
    let (_, &mut last_in, out) = alphas.select_nth_unstable_by(covered - 1, |a, b| b.cmp(a));
    let first_out = out.iter().copied().max().unwrap_or(0);
    // The edge is halfway between the last alpha that passes and the first that fails, so that
    // filtering puts it between their texels.
    let edge = f32::from(last_in).midpoint(first_out.into()).max(0.5);
    for texel in mip.pixels_mut() {
        texel[3] = (f32::from(texel[3]) * f32::from(cutoff) / edge).ceil() as u8;
    }
}

#[cfg(test)]
mod tests {
    use image::Rgba;

    use super::*;

    #[test]
    fn light_gets_the_nearest_code() {
        for light in (-10..=20_010).map(|step| step as f32 / 20_000.0) {
            let gap = |code: u8| (linear_from_srgb(code) - light).abs();
            let least = (0..=255).map(gap).fold(f32::INFINITY, f32::min);
            assert!(gap(srgb_from_linear(light)) <= least + 1e-7, "{light}");
        }
    }

    #[test]
    fn black_and_white_average_to_half_the_light() {
        let stripes = RgbaImage::from_fn(2, 2, |x, _| Rgba([255 * x as u8; 4]));
        assert_eq!(chain(&stripes, TexelKind::Color, 64)[1].get_pixel(0, 0)[0], 188);
        assert_eq!(chain(&stripes, TexelKind::Data, 64)[1].get_pixel(0, 0)[0], 128);
        assert_eq!(
            chain(&stripes, TexelKind::Blended, 64)[1].get_pixel(0, 0).0,
            [255, 255, 255, 128]
        );
    }

    #[test]
    fn sparse_leaves_keep_their_coverage() {
        let mut random = fastrand::Rng::with_seed(3);
        let leaves = RgbaImage::from_fn(256, 256, |_, _| {
            Rgba([0, 200, 0, if random.f32() < 0.2 { 255 } else { 0 }])
        });
        for mip in &chain(&leaves, TexelKind::Masked(128), 256)[2..] {
            let coverage = mip.pixels().filter(|texel| texel[3] >= 128).count() as f32
                / mip.pixels().len() as f32;
            assert!((0.17..0.45).contains(&coverage), "{coverage} at {}", mip.width());
        }
    }

    #[test]
    fn an_oversized_image_starts_at_the_first_mip_that_fits() {
        let sizes: Vec<_> = chain(&RgbaImage::new(21, 5), TexelKind::Color, 16)
            .iter()
            .map(RgbaImage::dimensions)
            .collect();
        assert_eq!(sizes, [(10, 2), (5, 1), (2, 1), (1, 1)]);
    }
}
