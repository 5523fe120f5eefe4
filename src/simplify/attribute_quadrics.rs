//! Attribute quadrics (Hoppe 1999), with the attributes already solved for.
//!
//! Each triangle extends each channel over space as a linear function. The best value for a wedge
//! at x is the mean of its triangles' functions there, and its error is their variance, which is a
//! quadric in x alone. So a wedge keeps only its mean, and the variance goes to its point.

use glam::{Vec3A, Vec4};

use super::SourceMesh;
use super::quadric::Quadric;
use super::surface::WorkingSurface;

pub struct AttributeQuadrics {
    /// Each channel's weight, squared.
    weights: Vec<f32>,
    /// For each wedge and channel, the mean linear function: its gradient, and in `w` its value at
    /// the origin.
    means: Vec<Vec4>,
    /// For each wedge, the weight of its triangles.
    areas: Vec<f32>,
}

impl AttributeQuadrics {
    /// Fits linear functions to the surface as it is now, and adds their variances to the points'
    /// `quadrics`. They are rebuilt each round, because the gradients of fine detail mean nothing
    /// far from their faces.
    pub fn new(
        source: &SourceMesh,
        surface: &WorkingSurface,
        edge: f32,
        quadrics: &mut [Quadric],
    ) -> Self {
        let width = source.channels.len();
        let count = surface.wedge_ids.len();
        if width == 0 {
            return Self { weights: Vec::new(), means: Vec::new(), areas: Vec::new() };
        }
        let linear_weights = source.channels.weights(&source.settings, edge);
        let weights: Vec<_> = linear_weights.iter().map(|weight| weight * weight).collect();
        let mut means = vec![Vec4::ZERO; count * width];
        let mut areas = vec![0.0; count];
        let mut point_of = vec![0; count];
        for (index, (&points, &wedges)) in
            surface.triangles.iter().zip(&surface.triangle_wedges).enumerate()
        {
            let ([towards_b, towards_c], area) = gradient_basis(surface.corner_positions(points));
            let area = area * surface.weights[index];
            let [a, b, c] = wedges.map(|wedge| wedge as usize * width);
            let mut squares = Quadric::default();
            for (k, weight) in weights.iter().enumerate() {
                let value = |row: usize| surface.values[row + k];
                let gradient =
                    towards_b * (value(b) - value(a)) + towards_c * (value(c) - value(a));
                squares += Quadric::square_of(gradient, 0.0, weight * area);
                for row in [a, b, c] {
                    means[row + k] += (gradient * area).extend(0.0);
                }
            }
            for (point, wedge) in points.into_iter().zip(wedges) {
                quadrics[point as usize] += squares;
                areas[wedge as usize] += area;
                point_of[wedge as usize] = point as usize;
            }
        }
        for (wedge, row) in means.chunks_mut(width).enumerate() {
            let point = point_of[wedge];
            let area = areas[wedge];
            for ((mean, weight), value) in
                row.iter_mut().zip(&weights).zip(surface.row(wedge as u32))
            {
                let gradient = Vec3A::from_vec4(*mean) / area;
                quadrics[point] += Quadric::square_of(gradient, 0.0, -weight * area);
                *mean = gradient.extend(value - gradient.dot(surface.positions[point]));
            }
        }
        Self { weights, means, areas }
    }

    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    /// The variance that merging two wedges adds, as a quadric about `origin`.
    #[inline]
    pub fn merge_error(&self, [a, b]: [u32; 2], origin: Vec3A) -> Quadric {
        let (area_a, area_b) = (self.areas[a as usize], self.areas[b as usize]);
        let mut sum = Quadric::default();
        let origin = origin.extend(1.0);
        for ((&a, &b), &weight) in self.row(a).iter().zip(self.row(b)).zip(&self.weights) {
            sum += Quadric::square_of(Vec3A::from_vec4(a - b), (a - b).dot(origin), weight);
        }
        sum.scaled(area_a * (area_b / (area_a + area_b)))
    }

    pub fn merge(&mut self, wedge: u32, into: u32) {
        let width = self.weights.len();
        let wedge = wedge as usize;
        let into = into as usize;
        self.areas[into] += self.areas[wedge];
        let share = self.areas[wedge] / self.areas[into];
        for k in 0..width {
            let kept = self.means[into * width + k];
            let added = self.means[wedge * width + k];
            self.means[into * width + k] = kept.lerp(added, share);
        }
    }

    /// A wedge's best channel values at a position.
    pub fn values_at(&self, wedge: u32, position: Vec3A) -> impl Iterator<Item = f32> {
        self.row(wedge).iter().map(move |mean| mean.dot(position.extend(1.0)))
    }

    #[inline]
    fn row(&self, wedge: u32) -> &[Vec4] {
        &self.means[wedge as usize * self.weights.len()..][..self.weights.len()]
    }
}

/// The gradients of the second and third barycentric coordinates, and the area, never quite zero.
fn gradient_basis([a, b, c]: [Vec3A; 3]) -> ([Vec3A; 2], f32) {
    let (ab, ac) = (b - a, c - a);
    let normal = ab.cross(ac);
    // The area is clamped, because across a sliver any noise in an attribute is a gradient steep
    // enough to freeze its points.
    let needle = 1e-3 * (ab.length_squared() + ac.length_squared());
    let squared = normal.length_squared().max(needle * needle).max(1e-36);
    ([ac.cross(normal) / squared, normal.cross(ab) / squared], squared.sqrt() / 2.0)
}
