//! Orthographic views of an object.

use glam::{Mat3A, Vec2, Vec3, Vec3A};

/// The cosine and sine of the golden angle.
const GOLDEN_TURN: Vec2 = Vec2::new(-0.737_368_9, 0.675_490_3);
/// The room around what a view frames, as a share of its longer side. It is for levels that stand
/// out of level 0, and for blur.
const MARGIN: f32 = 0.03;
const MIN_MARGIN_SAMPLES: f32 = 4.0;

/// Unit vectors from an object to the eye, spread evenly on a Fibonacci spiral. With `up`, they all
/// lie on that side.
pub fn view_directions(count: usize, up: Option<Vec3>) -> Vec<Vec3> {
    let turns = std::iter::successors(Some(GOLDEN_TURN), |turn| Some(turn.rotate(GOLDEN_TURN)));
    let direction = |(index, turn): (usize, Vec2)| {
        let height = 1.0 - 2.0 * (index as f32 + 0.5) / count as f32;
        let around = turn * (1.0 - height * height).sqrt();
        mirrored_above(Vec3::new(around.x, height, around.y).normalize(), up)
    };
    (0..count).zip(turns).map(direction).collect()
}

/// One of `count` indices into `total` directions, spread from pole to pole. Successive `turn`s take
/// different ones.
pub fn view_of_turn(total: usize, count: usize, turn: usize, index: usize) -> usize {
    let stride = total / count;
    // At a fixed stride, the views of a Fibonacci spiral can line up on one meridian.
    index * stride + (turn + index / 2) % stride
}

/// A direction to the eye, mirrored in the horizon if `up` is given and it lies below.
pub fn mirrored_above(to_eye: Vec3, up: Option<Vec3>) -> Vec3 {
    up.filter(|up| up.dot(to_eye) < 0.0).map_or(to_eye, |up| to_eye.reflect(up))
}

/// A grid of samples that faces the eye. They are numbered row by row, from the bottom left.
#[derive(Clone, Copy, Debug)]
pub struct OrthoView {
    /// Unit vectors; `right` × `up` is `to_eye`.
    pub right: Vec3,
    pub up: Vec3,
    pub to_eye: Vec3,
    pub width: usize,
    pub height: usize,
    /// Where sample 0 is.
    origin: Vec3,
    screen_from_offset: Mat3A,
}

impl OrthoView {
    /// The view that just holds these points, with `spacing` between neighbouring samples.
    pub fn framing(points: &[Vec3], to_eye: Vec3, spacing: f32) -> Self {
        // The view is rolled, or the upright edges of a building would all fall between the same
        // two columns of samples.
        let level = Vec3::Y.cross(to_eye).normalize_or(Vec3::X);
        Self::new(points, to_eye, (level + 0.13 * to_eye.cross(level)).normalize(), spacing)
    }

    /// As [`Self::framing`], with a level horizon.
    pub fn upright(points: &[Vec3], to_eye: Vec3, spacing: f32) -> Self {
        Self::new(points, to_eye, Vec3::Y.cross(to_eye).normalize_or(Vec3::X), spacing)
    }

    fn new(points: &[Vec3], to_eye: Vec3, right: Vec3, spacing: f32) -> Self {
        let up = to_eye.cross(right);
        let (min, max) = points.iter().fold((Vec2::ZERO, Vec2::ZERO), |(min, max), point| {
            let offset = point - points[0];
            let on_screen = Vec2::new(offset.dot(right), offset.dot(up));
            (min.min(on_screen), max.max(on_screen))
        });
        let margin = (MARGIN * (max - min).max_element()).max(MIN_MARGIN_SAMPLES * spacing);
        let size = ((max - min + 2.0 * margin) / spacing).ceil();
        let origin = points[0] + right * (min.x - margin) + up * (min.y - margin);
        let screen_from_offset =
            Mat3A::from_cols(right.into(), up.into(), to_eye.into()).transpose() / spacing;
        Self {
            screen_from_offset,
            right,
            up,
            to_eye,
            width: size.x as usize,
            height: size.y as usize,
            origin,
        }
    }

    pub fn sample_count(&self) -> usize {
        self.width * self.height
    }

    /// A point in units of the samples' spacing: to the right, up, and towards the eye. The sample in column x
    /// and row y lies at (x, y).
    #[inline]
    pub fn project(&self, point: Vec3) -> Vec3A {
        self.screen_from_offset * Vec3A::from(point - self.origin)
    }
}
