//! How visible the change from one frame to the next is: the mean FLIP error (Andersson et al.
//! 2020) in the worst 8×8 window. A small pop on a large object counts in full, and empty
//! background not at all.

use glam::UVec2;
use image::{Rgb, RgbImage};

use crate::scene::PixelRect;

/// The side of the square window that errors are averaged over.
pub const WINDOW_PX: u32 = 8;
/// How far FLIP's filters spread a change.
pub const FILTER_RADIUS_PX: u32 = 10;
/// The margin that is scored around the changed pixels. The worst window may extend a little beyond
/// the filters' reach.
const MARGIN_PX: u32 = FILTER_RADIUS_PX + 6;
/// The side of the squares in each of which the worst window is a peak.
const PEAK_SPACING_PX: u32 = 16;

/// How many blocks of a large picture are scored.
const LIKELY_BLOCKS: usize = 16;

/// FLIP's error over the part of the picture that changed.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    /// The mean error in the worst window, from 0 to 1.
    pub score: f32,
    /// The top left corner of the worst window.
    pub window: UVec2,
    /// The top left corner of the scored region.
    origin: UVec2,
    size: UVec2,
    /// Each pixel's error in the scored region, row by row.
    errors: Vec<f32>,
}

impl Difference {
    /// Scores two pictures of one size. FLIP is slow, so it runs only around the changed pixels.
    pub fn between(before: &RgbImage, after: &RgbImage) -> Self {
        // A difference of one 8-bit code is no change: blending a colour with itself can round to
        // the next code.
        let differ = |a: &Rgb<u8>, b: &Rgb<u8>| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 1);
        let pairs = before.enumerate_pixels().zip(after.pixels());
        let changed = pairs.filter(|((_, _, a), b)| differ(a, b));
        let corners = changed.map(|((x, y, _), _)| (UVec2::new(x, y), UVec2::new(x, y)));
        let Some((min, max)) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return Self::default();
        };
        let origin = min.saturating_sub(UVec2::splat(MARGIN_PX));
        let size = (max + 1 + MARGIN_PX).min(before.dimensions().into()) - origin;

        let [before, after] = [before, after].map(|picture| {
            flip_rs::RgbImage::new(
                size.x as usize,
                size.y as usize,
                crop(picture, origin, size).into_raw(),
            )
            .expect("a whole image")
        });
        let errors = flip_rs::ldr_flip(&before, &after, flip_rs::DEFAULT_PPD)
            .expect("two pictures of one size")
            .into_pixels();
        Self { origin, size, errors, ..Self::default() }.among(PixelRect { origin, size })
    }

    /// The same errors, scored only by the windows whose top left corner is in `corners`.
    pub fn among(self, corners: PixelRect) -> Self {
        let inside = self.windows().filter(|&(_, corner)| corners.contains(corner));
        let (score, window) = inside.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        Self { score, window, ..self }
    }

    /// The score and corner of the worst window in each square of a grid. There is at least one.
    pub fn peaks(&self) -> Vec<(f32, UVec2)> {
        let squares = self.size / PEAK_SPACING_PX + 1;
        let mut peaks = vec![(0.0, self.window); squares.element_product() as usize];
        for (score, corner) in self.windows() {
            let square = (corner - self.origin) / PEAK_SPACING_PX;
            let peak = &mut peaks[(square.y * squares.x + square.x) as usize];
            if score > peak.0 {
                *peak = (score, corner);
            }
        }
        peaks
    }

    /// As [`Self::peaks`], but only around the blocks whose codes change the most. FLIP on the whole
    /// of a large picture takes longer than drawing it.
    pub fn likely_peaks(before: &RgbImage, after: &RgbImage) -> Vec<(f32, UVec2)> {
        let size = UVec2::from(before.dimensions());
        let score_around = |block: UVec2| {
            let origin = block.saturating_sub(UVec2::splat(WINDOW_PX + FILTER_RADIUS_PX));
            let end = (block + 2 * WINDOW_PX + FILTER_RADIUS_PX).min(size);
            let [before, after] =
                [before, after].map(|picture| crop(picture, origin, end - origin));
            let overlapping = PixelRect {
                origin: block.saturating_sub(UVec2::splat(WINDOW_PX)) - origin,
                size: UVec2::splat(2 * WINDOW_PX),
            };
            let difference = Self::between(&before, &after).among(overlapping);
            (difference.score, origin + difference.window)
        };
        most_changed_blocks(before, after).into_iter().map(score_around).collect()
    }

    /// Each window's mean error, and its top left corner.
    fn windows(&self) -> impl Iterator<Item = (f32, UVec2)> {
        let width = self.size.x as usize;
        let window = self.size.min(UVec2::splat(WINDOW_PX));
        let rows = if self.errors.is_empty() { 0 } else { self.size.y - window.y + 1 };
        (0..rows).flat_map(move |y| {
            let mut column_sums = vec![0.0; width];
            for row in self.errors.chunks(width).skip(y as usize).take(window.y as usize) {
                column_sums.iter_mut().zip(row).for_each(|(sum, error)| *sum += error);
            }
            (0..=self.size.x - window.x).map(move |x| {
                let sum: f32 = column_sums[x as usize..][..window.x as usize].iter().sum();
                (sum / (WINDOW_PX * WINDOW_PX) as f32, self.origin + UVec2::new(x, y))
            })
        })
    }

    /// The errors in FLIP's usual colours, over a picture of this size, with the worst window framed.
    pub fn heat_map(&self, width: u32, height: u32) -> RgbImage {
        RgbImage::from_fn(width, height, |x, y| {
            let in_frame = UVec2::new(x + 1, y + 1).wrapping_sub(self.window);
            if self.score > 0.0
                && in_frame.max_element() <= WINDOW_PX + 1
                && (in_frame % (WINDOW_PX + 1)).min_element() == 0
            {
                return Rgb([80, 255, 255]);
            }
            let inside = UVec2::new(x, y).wrapping_sub(self.origin);
            let error = if inside.cmplt(self.size).all() {
                self.errors[(inside.y * self.size.x + inside.x) as usize]
            } else {
                0.0
            };
            // The square root spreads small errors, which are the ones being judged, over more
            // colours.
            Rgb(flip_rs::MAGMA[(error.sqrt() * 255.0) as usize]
                .map(|channel| (channel * 255.0) as u8))
        })
    }
}

fn crop(picture: &RgbImage, origin: UVec2, size: UVec2) -> RgbImage {
    image::imageops::crop_imm(picture, origin.x, origin.y, size.x, size.y).to_image()
}

/// The top left corners of the window-sized blocks with the greatest sum of changes.
fn most_changed_blocks(before: &RgbImage, after: &RgbImage) -> Vec<UVec2> {
    let columns = before.width().div_ceil(WINDOW_PX);
    let mut changes = vec![0u32; (columns * before.height().div_ceil(WINDOW_PX)) as usize];
    let (row_bytes, block_bytes) = (3 * before.width() as usize, 3 * WINDOW_PX as usize);
    for (y, (before, after)) in (0..).zip(before.chunks(row_bytes).zip(after.chunks(row_bytes))) {
        let runs = before.chunks(block_bytes).zip(after.chunks(block_bytes));
        for (change, (before, after)) in
            changes[(y / WINDOW_PX * columns) as usize..].iter_mut().zip(runs)
        {
            *change +=
                before.iter().zip(after).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
        }
    }
    let mut blocks: Vec<_> = (0..changes.len() as u32).collect();
    blocks.sort_by_key(|&block| std::cmp::Reverse(changes[block as usize]));
    let corner = |block: u32| UVec2::new(block % columns, block / columns) * WINDOW_PX;
    blocks.into_iter().take(LIKELY_BLOCKS).map(corner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_spot(side: u32, spot: u32, grey: u8) -> Difference {
        let plain = RgbImage::from_pixel(side, side, Rgb([128; 3]));
        let in_spot = |at: u32| (40..40 + spot).contains(&at);
        Difference::between(
            &plain,
            &RgbImage::from_fn(side, side, |x, y| {
                Rgb([if in_spot(x) && in_spot(y) { grey } else { 128 }; 3])
            }),
        )
    }

    #[test]
    fn a_spot_scores_by_its_strength_and_not_by_the_background_around_it() {
        let spot = with_spot(100, 8, 40);
        assert_eq!(spot.window, UVec2::splat(40));
        assert_eq!(with_spot(900, 8, 40).score, spot.score);
        assert!(spot.score > with_spot(100, 2, 40).score);
        assert!(spot.score > with_spot(100, 8, 110).score);
        assert_eq!(with_spot(100, 8, 128).score, 0.0);
    }

    /// The expected values are from NVIDIA's implementation, `flip-evaluator` 1.7 on PyPI. Each
    /// pair was given as 32×32 sRGB floats (code / 255) to
    /// `evaluate(before, after, "LDR", applyMagma=False)`, at its default of 67.02 pixels a degree.
    /// They are the mean of its error map, and the greatest mean of any 8×8 window of that.
    #[test]
    fn errors_match_nvidia_s_reference_implementation() {
        const SIDE: u32 = 32;
        fn picture(color: impl Fn(u32, u32) -> [u8; 3]) -> RgbImage {
            RgbImage::from_fn(SIDE, SIDE, |x, y| Rgb(color(x, y)))
        }
        let flat = |grey| picture(|_, _| [grey; 3]);
        let in_spot = |at| (12..20).contains(&at);
        let spot = picture(|x, y| if in_spot(x) && in_spot(y) { [40; 3] } else { [128; 3] });
        let edge = |at| picture(|x, y| if x + y < at { [230, 220, 200] } else { [20, 40, 90] });
        let gradient = |blue| picture(|x, y| [8 * x as u8, 8 * y as u8, blue]);
        let checker = picture(|x, y| [255 * ((x / 2 + y / 2) % 2) as u8; 3]);

        for (name, before, after, expected_mean, expected_score) in [
            ("a dark spot", flat(128), spot, 0.061472, 0.681995),
            ("a moved edge", edge(32), edge(34), 0.175260, 0.512754),
            ("a tint", gradient(100), gradient(130), 0.290220, 0.327849),
            ("a lost pattern", checker, flat(188), 0.142840, 0.221652),
        ] {
            let Difference { score, errors, size, .. } = Difference::between(&before, &after);
            assert_eq!(size, UVec2::splat(SIDE), "{name}");
            let mean = errors.iter().sum::<f32>() / errors.len() as f32;
            assert!((mean - expected_mean).abs() < 1e-5, "{name}: the mean is {mean}");
            assert!((score - expected_score).abs() < 1e-5, "{name}: the score is {score}");
        }
    }
}
