//! How different two pictures look: a cheap likeness of FLIP (Andersson et al. 2020), which blurs
//! the difference as the eye does, and then compresses its magnitude.

use glam::{Vec2, Vec4};

use crate::raster::Picture;

/// The greatest mean difference, over the pixels that either picture covers, that still matches.
/// FLIP itself is then about 0.1.
const MAX_MEAN: f32 = 0.041;
/// The same for the worst window. The mean alone would let a small part vanish at any size.
pub const MAX_IN_WINDOW: f32 = 0.25;
/// The greatest share of the pixels that may be of a plainly different colour from all their
/// neighbours in the other picture. The mean would dilute a lost stripe.
const MAX_WRONG_SHARE: f32 = 0.012;
const PLAINLY_DIFFERENT: f32 = 0.075;
/// A window is two blocks wide, and windows overlap by one block.
const BLOCK_PX: usize = 4;

/// The perceived difference within any number of pairs of pictures.
#[derive(Clone, Copy)]
pub struct Difference {
    sum: f32,
    covered_pixels: f32,
    worst_window: f32,
    wrong_pixels: f32,
    /// For either picture, the area that is covered and the area that glows.
    areas: [Vec2; 2],
}

impl Difference {
    pub const NONE: Self = Self {
        sum: 0.0,
        covered_pixels: 0.0,
        worst_window: 0.0,
        wrong_pixels: 0.0,
        areas: [Vec2::ZERO; 2],
    };

    pub fn between(a: &Picture, b: &Picture) -> Self {
        let blurred = a.minus(b).blurred();
        // There is a spare row and column, so that the smallest picture has a window.
        let blocks_across = a.width.div_ceil(BLOCK_PX) + 1;
        let mut blocks = vec![0.0; blocks_across * (a.height().div_ceil(BLOCK_PX) + 1)];
        let mut total = Self::NONE;
        for (index, difference) in blurred.pixels.iter().enumerate() {
            if a.pixels[index].is_covered() || b.pixels[index].is_covered() {
                let perceived = perceived(difference.length());
                let (y, x) = (index / a.width, index % a.width);
                blocks[y / BLOCK_PX * blocks_across + x / BLOCK_PX] += perceived;
                total.sum += perceived;
                total.covered_pixels += 1.0;
                total.wrong_pixels += f32::from(is_wrong(a, b, x, y) || is_wrong(b, a, x, y));
                total.areas[0] += a.pixels[index].coverage_and_glow();
                total.areas[1] += b.pixels[index].coverage_and_glow();
            }
        }
        for (lower, upper) in blocks.array_windows().zip(blocks[blocks_across..].array_windows()) {
            let ([a, b], [c, d]) = (lower, upper);
            let mean = (a + b + c + d) / (2 * BLOCK_PX).pow(2) as f32;
            total.worst_window = total.worst_window.max(mean);
        }
        total
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            covered_pixels: self.covered_pixels + other.covered_pixels,
            worst_window: self.worst_window.max(other.worst_window),
            wrong_pixels: self.wrong_pixels + other.wrong_pixels,
            areas: [0, 1].map(|picture| self.areas[picture] + other.areas[picture]),
        }
    }

    /// The share by which the covered or the glowing area has changed, whichever is more.
    pub fn area_change(self) -> f32 {
        let [a, b] = self.areas;
        // A glow of under a five-hundredth of the object counts in proportion.
        let least = a.x.max(1.0) / 500.0;
        ((a - b).abs() / a.max(b).max(Vec2::splat(least))).max_element()
    }

    /// At most 1 if the pictures match.
    pub fn score(self) -> f32 {
        let pixels = self.covered_pixels.max(1.0);
        let by_mean = self.sum / pixels / MAX_MEAN;
        let by_window = self.worst_window / MAX_IN_WINDOW;
        let by_wrong_pixels = (self.wrong_pixels / pixels / MAX_WRONG_SHARE).sqrt();
        by_mean.max(by_window).max(by_wrong_pixels)
    }
}

/// Whether a pixel's colour is plainly outside the range of those around it in the other picture.
/// So a shift of one pixel is forgiven.
fn is_wrong(picture: &Picture, other: &Picture, x: usize, y: usize) -> bool {
    let color_at =
        |picture: &Picture, x: usize, y: usize| picture.pixels[y * picture.width + x].color;
    let color = color_at(picture, x, y);
    if color.distance(color_at(other, x, y)) <= PLAINLY_DIFFERENT {
        return false;
    }
    let mut low = Vec4::INFINITY;
    let mut high = Vec4::NEG_INFINITY;
    for y in y.saturating_sub(1)..other.height().min(y + 2) {
        for x in x.saturating_sub(1)..other.width.min(x + 2) {
            low = low.min(color_at(other, x, y));
            high = high.max(color_at(other, x, y));
        }
    }
    color.distance(color.max(low).min(high)) > PLAINLY_DIFFERENT
}

/// A difference to the power ¾, near FLIP's 0.7.
pub fn perceived(difference: f32) -> f32 {
    let root = difference.sqrt();
    root * root.sqrt()
}
