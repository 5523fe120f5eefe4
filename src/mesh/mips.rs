//! Mip chains that average light rather than sRGB codes, and keep an alpha mask's coverage
//! (Castaño, "Computing Alpha Mipmaps", 2010).

use std::sync::LazyLock;

use glam::{UVec2, Vec3};
use image::RgbaImage;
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

pub fn srgb_from_linear(light: f32) -> u8 {
    let above = LINEAR.partition_point(|&value| value < light).clamp(1, 255);
    (if light - LINEAR[above - 1] < LINEAR[above] - light { above - 1 } else { above }) as u8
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

/// Downsamples an sRGB image by two, averaging in linear light.
pub fn half_size(image: &RgbaImage) -> RgbaImage {
    downsample(image, TexelKind::Color)
}

fn downsample(image: &RgbaImage, content: TexelKind) -> RgbaImage {
    let from = UVec2::from(image.dimensions());
    let to = (from / 2).max(UVec2::ONE);
    let decode =
        |code: u8| if content == TexelKind::Data { code.into() } else { linear_from_srgb(code) };
    let encode = |value: f32| {
        if content == TexelKind::Data { value.round() as u8 } else { srgb_from_linear(value) }
    };
    let mut half = RgbaImage::new(to.x, to.y);
    half.par_chunks_mut(4 * to.x as usize).enumerate().for_each(|(y, row)| {
        for (x, out) in row.chunks_mut(4).enumerate() {
            // An odd side makes some boxes three texels wide.
            let at = UVec2::new(x as u32, y as u32);
            let (start, end) = (at * from / to, (at + 1) * from / to);
            let mut color = Vec3::ZERO;
            let mut weight = 0.0;
            let mut alpha = 0.0;
            for (x, y) in (start.y..end.y).flat_map(|y| (start.x..end.x).map(move |x| (x, y))) {
                let [r, g, b, a] = image.get_pixel(x, y).0;
                // The colour under a transparent texel is arbitrary, and must not bleed out.
                let share = if matches!(content, TexelKind::Data | TexelKind::Color) {
                    1.0
                } else {
                    f32::from(a) + 0.01
                };
                color += Vec3::from([r, g, b].map(decode)) * share;
                weight += share;
                alpha += f32::from(a);
            }
            out[..3].copy_from_slice(&(color / weight).to_array().map(encode));
            out[3] = (alpha / (end - start).element_product() as f32).round() as u8;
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
