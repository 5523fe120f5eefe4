//! A small orthographic rasteriser for the coverage of leaf cards.

use std::sync::Arc;

use glam::{IVec2, Vec2, Vec3A};
use image::RgbaImage;

use crate::mesh::{Alpha, Image, Material, Texture, Wrap};

/// The alpha texture and cutoff that cut out a part's triangles.
#[derive(Clone, Debug)]
pub struct AlphaMask {
    pub uv_set: usize,
    texture: Texture,
    pixels: Arc<RgbaImage>,
    threshold: f32,
}

impl AlphaMask {
    pub fn of(material: &Material, images: &[Image]) -> Option<Self> {
        let cutoff = match material.alpha {
            Alpha::Opaque => return None,
            Alpha::Mask(cutoff) => cutoff / material.base_color.w.max(1e-3),
            Alpha::Blend => 0.5,
        };
        let texture = material.base_color_map?;
        let pixels = images[texture.image].pixels.clone();
        Some(Self { uv_set: texture.uv_set, texture, pixels, threshold: cutoff * 255.0 })
    }

    /// The texture transform, from the mesh's UVs to the image's.
    pub fn transform(&self) -> glam::Affine2 {
        self.texture.transform.matrix()
    }

    fn passes_alpha_test(&self, uv: Vec2) -> bool {
        let texel = |coordinate: f32, wrap: Wrap, size: u32| {
            let share = match wrap {
                _ if (0.0..1.0).contains(&coordinate) => coordinate,
                Wrap::Repeat => coordinate.rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => coordinate,
            };
            ((share * size as f32) as u32).min(size - 1)
        };
        let x = texel(uv.x, self.texture.wrap[0], self.pixels.width());
        let y = texel(uv.y, self.texture.wrap[1], self.pixels.height());
        f32::from(self.pixels.get_pixel(x, y)[3]) >= self.threshold
    }
}

/// A triangle of a card, ready to rasterise.
pub struct CardTriangle<'a> {
    pub corners: [Vec3A; 3],
    /// UVs in the alpha mask's image, after its texture transform.
    pub uvs: [Vec2; 3],
    pub alpha_mask: Option<&'a AlphaMask>,
    pub double_sided: bool,
}

/// A square orthographic view.
#[derive(Clone, Copy)]
pub struct OrthoView {
    /// Unit vectors; `right` × `up` is `towards_eye`.
    pub right: Vec3A,
    pub up: Vec3A,
    pub towards_eye: Vec3A,
    center: Vec3A,
    /// The side of a pixel, in normalised space.
    pub pixel: f32,
    size: usize,
}

/// The pixels covered in one view, as a summed-area table.
pub struct CoverageMap {
    sums: Vec<u32>,
    size: usize,
}

impl OrthoView {
    /// One of `count` views spread evenly around a sphere, each `size` pixels across it.
    pub fn new(index: usize, count: usize, center: Vec3A, radius: f32, size: usize) -> Self {
        let height = 1.0 - (2 * index + 1) as f32 / count as f32;
        let around = Vec2::from_angle(index as f32 * 2.399_963) * (1.0 - height * height).sqrt();
        let towards_eye = Vec3A::new(around.x, height, around.y);
        let right = towards_eye.any_orthonormal_vector();
        let pixel = 2.0 * radius / size as f32;
        Self { right, up: towards_eye.cross(right), towards_eye, center, pixel, size }
    }

    /// A point's position in pixels.
    pub fn project(&self, point: Vec3A) -> Vec2 {
        let offset = (point - self.center) / self.pixel;
        Vec2::new(offset.dot(self.right), offset.dot(self.up)) + self.size as f32 / 2.0
    }

    pub fn draw(&self, card_triangles: &[CardTriangle]) -> CoverageMap {
        let mut is_covered = vec![false; self.size * self.size];
        for card_triangle in card_triangles {
            self.rasterize(card_triangle, &mut is_covered);
        }
        let stride = self.size + 1;
        let mut sums = vec![0; stride * stride];
        for (y, row) in is_covered.chunks(self.size).enumerate() {
            let mut in_row = 0;
            for (x, &is_covered) in row.iter().enumerate() {
                in_row += u32::from(is_covered);
                sums[(y + 1) * stride + x + 1] = sums[y * stride + x + 1] + in_row;
            }
        }
        CoverageMap { sums, size: self.size }
    }

    fn rasterize(&self, card_triangle: &CardTriangle, is_covered: &mut [bool]) {
        // Pixel centres are at whole numbers here.
        let at = |corner: usize| self.project(card_triangle.corners[corner]) - 0.5;
        let (a, b, c) = (at(0), at(1), at(2));
        let area = (b - a).perp_dot(c - a);
        if area == 0.0 || area < 0.0 && !card_triangle.double_sided {
            return;
        }
        let low = (a.min(b).min(c) + 1.0).as_ivec2().max(IVec2::ZERO);
        let high = a.max(b).max(c).as_ivec2().min(IVec2::splat(self.size as i32 - 1));
        let (towards_b, towards_c) = ((a - c).perp() / area, (b - a).perp() / area);
        let [s, t, u] = card_triangle.uvs;
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                let pixel = &mut is_covered[y as usize * self.size + x as usize];
                let offset = Vec2::new(x as f32, y as f32) - a;
                let (v, w) = (offset.dot(towards_b), offset.dot(towards_c));
                if !*pixel & (v >= 0.0) & (w >= 0.0) & (v + w <= 1.0) {
                    *pixel = card_triangle.alpha_mask.is_none_or(|alpha_mask| {
                        alpha_mask.passes_alpha_test(s + (t - s) * v + (u - s) * w)
                    });
                }
            }
        }
    }
}

impl CoverageMap {
    /// The number of covered pixels in a rectangle, which may extend beyond the image.
    pub fn count_in(&self, low: IVec2, high: IVec2) -> f32 {
        let [low, high] = [low, high].map(|p| p.clamp(IVec2::ZERO, IVec2::splat(self.size as i32)));
        let sum = |x: i32, y: i32| self.sums[y as usize * (self.size + 1) + x as usize];
        (sum(high.x, high.y) + sum(low.x, low.y) - sum(low.x, high.y) - sum(high.x, low.y)) as f32
    }

    pub fn total(&self) -> f32 {
        self.count_in(IVec2::ZERO, IVec2::MAX)
    }

    /// Compares coverage in square windows of `width` pixels. Returns the sum of the fourth powers
    /// of the differences in covered fraction, and the number of windows with any coverage.
    pub fn compare(&self, other: &Self, width: usize) -> Vec2 {
        let starts = || (0..self.size as i32).step_by(width);
        let windows = starts().flat_map(|y| starts().map(move |x| IVec2::new(x, y)));
        let difference = |low: IVec2| {
            let [own, other] = [self, other].map(|map| map.count_in(low, low + width as i32));
            let raised = ((own - other) / (width * width) as f32).powi(4);
            Vec2::new(raised, f32::from(own + other > 0.0))
        };
        windows.map(difference).sum()
    }
}
