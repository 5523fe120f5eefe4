//! Error quadrics (Garland and Heckbert 1997): sums of squared distances to planes, Q = Σ w·ppᵀ.

use std::ops::{Add, AddAssign};

use glam::{Vec3A, Vec3Swizzles, Vec4};

use crate::mesh::distance::Vec3x4;

/// Q(x) = xᵀAx + 2bᵀx + c, where x is an offset from the point that owns the quadric. About a
/// common origin, the small errors of a fine mesh would drown in the rounding of an `f32`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))] // One cache line.
pub struct Quadric {
    /// The diagonal of A.
    diagonal: Vec3A,
    /// A's xy, yz and zx.
    off_diagonal: Vec3A,
    linear: Vec3A,
    constant: f32,
    /// The summed weight of the planes that come from faces, rather than from borders or seams.
    pub area: f32,
}

/// The factorisation A = LDLᵀ, applied to b, of a quadric in each SIMD lane. Unlike Cramer's rule, it
/// stays accurate for a nearly flat neighbourhood.
struct Ldlt {
    /// L below its diagonal.
    lower: [Vec4; 3],
    /// D⁻¹L⁻¹b.
    scaled: [Vec4; 3],
    /// bᵀA⁻¹b, which is how far Q falls from the origin to its minimum.
    decrease: Vec4,
}

impl Ldlt {
    #[inline(always)]
    fn of([a, b, c, d]: [&Quadric; 4], regularization: f32) -> Self {
        let lanes = |a: Vec3A, b: Vec3A, c: Vec3A, d: Vec3A| {
            let Vec3x4 { x, y, z } = Vec3x4::transposed([a, b, c, d]);
            [x, y, z]
        };
        let [xx, yy, zz] = lanes(a.diagonal, b.diagonal, c.diagonal, d.diagonal);
        let [xy, yz, xz] = lanes(a.off_diagonal, b.off_diagonal, c.off_diagonal, d.off_diagonal);
        let [bx, by, bz] = lanes(a.linear, b.linear, c.linear, d.linear);
        let added = (xx + yy + zz) * regularization + f32::MIN_POSITIVE;
        let over_x = (xx + added).recip();
        let (yx, zx) = (xy * over_x, xz * over_x);
        let over_y = (yy + added - yx * xy).recip();
        let rest = yz - yx * xz;
        let zy = rest * over_y;
        let ry = by - yx * bx;
        let rz = bz - zx * bx - zy * ry;
        let scaled = [bx * over_x, ry * over_y, rz / (zz + added - zx * xz - zy * rest)];
        Self {
            lower: [yx, zx, zy],
            scaled,
            decrease: bx * scaled[0] + ry * scaled[1] + rz * scaled[2],
        }
    }
}

impl Quadric {
    /// weight·(gradient·x + value)². For a unit gradient, that is the squared distance to a plane.
    #[inline(always)]
    pub fn square_of(gradient: Vec3A, value: f32, weight: f32) -> Self {
        let weighted = gradient * weight;
        Self {
            diagonal: weighted * gradient,
            off_diagonal: weighted * gradient.yzx(),
            linear: weighted * value,
            constant: weight * value * value,
            area: 0.0,
        }
    }

    #[inline(always)]
    pub fn evaluate(&self, x: Vec3A) -> f32 {
        (self.apply_matrix(x) + self.linear * 2.0).dot(x) + self.constant
    }

    /// The same function about an origin that lies at `offset` from the present one.
    #[inline(always)]
    pub fn recentered(&self, offset: Vec3A) -> Self {
        let linear = self.apply_matrix(offset) + self.linear;
        Self { linear, constant: (linear + self.linear).dot(offset) + self.constant, ..*self }
    }

    /// The point where Q is least, drawn towards the origin by the fraction `regularization` of A's trace.
    /// That decides the directions in which A is singular, as on a plane or a crease.
    #[inline(always)]
    pub fn minimizer(&self, regularization: f32) -> Vec3A {
        let Ldlt { lower: [yx, zx, zy], scaled: [x, y, z], .. } =
            Ldlt::of([self; 4], regularization);
        let y = y - zy * z;
        let step = -Vec3A::new((x - yx * y - zx * z).x, y.x, z.x);
        if step.is_finite() { step } else { Vec3A::ZERO }
    }

    /// The value of each regularised Q at its [`Self::minimizer`], without computing that point.
    #[inline(always)]
    pub fn min_values(quadrics @ [a, b, c, d]: [&Self; 4], regularization: f32) -> Vec4 {
        let constants = Vec4::new(a.constant, b.constant, c.constant, d.constant);
        constants - Ldlt::of(quadrics, regularization).decrease
    }

    /// A·x.
    #[inline(always)]
    pub fn apply_matrix(&self, x: Vec3A) -> Vec3A {
        self.diagonal * x + self.off_diagonal * x.yzx() + self.off_diagonal.zxy() * x.zxy()
    }

    /// A quadric with the same A, and the gradient 2·`linear` at the origin.
    #[inline(always)]
    pub fn with_linear(self, linear: Vec3A) -> Self {
        Self { linear, ..self }
    }

    #[inline(always)]
    pub fn scaled(&self, factor: f32) -> Self {
        Self {
            diagonal: self.diagonal * factor,
            off_diagonal: self.off_diagonal * factor,
            linear: self.linear * factor,
            constant: self.constant * factor,
            area: self.area * factor,
        }
    }
}

impl Add for Quadric {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            off_diagonal: self.off_diagonal + other.off_diagonal,
            linear: self.linear + other.linear,
            constant: self.constant + other.constant,
            area: self.area + other.area,
        }
    }
}

impl AddAssign for Quadric {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planes_through(point: Vec3A, normals: &[Vec3A]) -> Quadric {
        let plane = |&normal: &Vec3A| Quadric::square_of(normal, -normal.dot(point), 1.0);
        normals.iter().map(plane).fold(Quadric::default(), Add::add)
    }

    #[test]
    fn three_planes_meet_at_their_corner_from_any_origin() {
        let corner = Vec3A::new(1.0, 2.0, 3.0);
        let origin = Vec3A::new(-1.0, 0.5, 2.0);
        let quadric = planes_through(corner, &[Vec3A::X, Vec3A::new(0.6, 0.8, 0.0), Vec3A::ONE]);
        let found = quadric.recentered(origin).minimizer(1e-7);
        assert!((found + origin).distance(corner) < 1e-3);
        assert!(
            (quadric.recentered(origin).evaluate(Vec3A::ZERO) - quadric.evaluate(origin)).abs()
                < 1e-4
        );
    }

    #[test]
    fn a_singular_quadric_stays_near_its_origin() {
        let on_plane = planes_through(Vec3A::ONE, &[Vec3A::Z]);
        assert!(on_plane.minimizer(1e-5).distance(Vec3A::Z) < 1e-4);
        assert!(Quadric::min_values([&on_plane; 4], 1e-5).max_element() < 1e-4);
        assert_eq!(Quadric::default().minimizer(1e-5), Vec3A::ZERO);
    }
}
