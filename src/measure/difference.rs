//! How visible the change from one frame to the next is: the mean FLIP error (Andersson et al.
//! 2020) in the worst 8×8 window. A small pop on a large object counts in full, and empty
//! background not at all.

use glam::UVec2;
use image::{Rgb, RgbImage};

pub const WINDOW_PX: u32 = 8;
/// FLIP's filters reach 10 pixels, and a window may reach a little beyond what they spread.
const REACH_PX: u32 = 16;

/// FLIP's error over the part of the picture that changed.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    /// From 0 to 1.
    pub score: f32,
    /// The top left corner of the worst window.
    pub window: UVec2,
    origin: UVec2,
    size: UVec2,
    errors: Vec<f32>,
}

impl Difference {
    pub fn between(before: &RgbImage, after: &RgbImage) -> Self {
        // Blending a colour with itself can round to the next code.
        let differ = |a: &Rgb<u8>, b: &Rgb<u8>| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 1);
        let pairs = before.enumerate_pixels().zip(after.pixels());
        let changed = pairs.filter(|((_, _, a), b)| differ(a, b));
        let corners = changed.map(|((x, y, _), _)| (UVec2::new(x, y), UVec2::new(x, y)));
        let Some((min, max)) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return Self::default();
        };
        let origin = min.saturating_sub(UVec2::splat(REACH_PX));
        let size = (max + 1 + REACH_PX).min(before.dimensions().into()) - origin;

        let [before, after] = [before, after].map(|picture| {
            let crop =
                image::imageops::crop_imm(picture, origin.x, origin.y, size.x, size.y).to_image();
            flip_rs::RgbImage::new(size.x as usize, size.y as usize, crop.into_raw())
                .expect("a whole image")
        });
        let errors = flip_rs::ldr_flip(&before, &after, flip_rs::DEFAULT_PPD)
            .expect("two pictures of one size")
            .into_pixels();
        let (score, window) = worst_window(&errors, size);
        Self { score, window: origin + window, origin, size, errors }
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
            // The root spreads the small errors, which are the ones being judged, over more colours.
            Rgb(flip_rs::MAGMA[(error.sqrt() * 255.0) as usize]
                .map(|channel| (channel * 255.0) as u8))
        })
    }
}

fn worst_window(errors: &[f32], size: UVec2) -> (f32, UVec2) {
    let window = size.min(UVec2::splat(WINDOW_PX));
    let across: Vec<Vec<f32>> = errors
        .chunks(size.x as usize)
        .map(|row| row.windows(window.x as usize).map(|run| run.iter().sum()).collect())
        .collect();
    let sums = (0..).zip(across.windows(window.y as usize)).flat_map(|(y, rows)| {
        (0..rows[0].len())
            .map(move |x| (rows.iter().map(|row| row[x]).sum::<f32>(), UVec2::new(x as u32, y)))
    });
    let (sum, corner) = sums.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    (sum / (WINDOW_PX * WINDOW_PX) as f32, corner)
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
        assert_eq!((spot.window, with_spot(900, 8, 40).score), (UVec2::splat(40), spot.score));
        assert!(
            spot.score > with_spot(100, 2, 40).score && spot.score > with_spot(100, 8, 110).score
        );
        assert_eq!(with_spot(100, 8, 128).score, 0.0);
    }
}
