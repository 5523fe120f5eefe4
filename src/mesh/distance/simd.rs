//! Distances from points and along rays to triangles and boxes, four at a time and without branches.

use std::ops::{Mul, Sub};

use glam::{Mat4, Vec3, Vec3A, Vec3Swizzles, Vec4};

/// Four vectors, one in each SIMD lane.
#[derive(Clone, Copy, Debug)]
pub struct Vec3x4 {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

impl Vec3x4 {
    #[inline]
    pub fn splat(v: Vec3) -> Self {
        Self { x: Vec4::splat(v.x), y: Vec4::splat(v.y), z: Vec4::splat(v.z) }
    }

    #[inline]
    pub fn of([a, b, c, d]: [Vec3; 4]) -> Self {
        let axis = |axis: usize| Vec4::new(a[axis], b[axis], c[axis], d[axis]);
        Self { x: axis(0), y: axis(1), z: axis(2) }
    }

    /// As [`Self::of`], for vectors that are in SIMD registers already.
    #[inline(always)]
    pub fn transposed([a, b, c, d]: [Vec3A; 4]) -> Self {
        let rows = Mat4::from_cols(a.xyzz(), b.xyzz(), c.xyzz(), d.xyzz()).transpose();
        Self { x: rows.x_axis, y: rows.y_axis, z: rows.z_axis }
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    /// The squared distance from each point to the box in its lane.
    #[inline]
    pub fn squared_distances_to_boxes(self, min: Self, max: Self) -> Vec4 {
        let outside = |p: Vec4, min: Vec4, max: Vec4| (min - p).max(p - max).max(Vec4::ZERO);
        let gap = Self {
            x: outside(self.x, min.x, max.x),
            y: outside(self.y, min.y, max.y),
            z: outside(self.z, min.z, max.z),
        };
        gap.dot(gap)
    }

    /// The squared distance from each point to the triangle in its lane. It is always the
    /// distance to some point of the triangle, so rounding on a sliver cannot make it too small.
    #[inline]
    pub fn squared_distances_to_triangles(self, &[a, b, c]: &[Self; 3]) -> Vec4 {
        let (ab, ac, ap) = (b - a, c - a, self - a);
        let to_edge = |offset: Self, edge: Self| {
            let along = offset.dot(edge) / edge.dot(edge).max(Vec4::splat(f32::MIN_POSITIVE));
            let gap = offset - edge * along.clamp(Vec4::ZERO, Vec4::ONE);
            gap.dot(gap)
        };
        let to_outline = to_edge(ap, ab).min(to_edge(ap, ac)).min(to_edge(self - b, c - b));

        // For a degenerate triangle `v` and `w` are NaN, which fails every comparison.
        let normal = ab.cross(ac);
        let twist = normal.cross(ap);
        let scale = normal.dot(normal).recip();
        let (v, w) = (twist.dot(ac) * scale, -twist.dot(ab) * scale);
        let inside = v.cmpge(Vec4::ZERO) & w.cmpge(Vec4::ZERO) & (v + w).cmple(Vec4::ONE);
        let gap = ap - ab * v - ac * w;
        Vec4::select(inside, gap.dot(gap).min(to_outline), to_outline)
    }

    /// How far along a ray from this point the box in each lane begins, or infinity if it is missed.
    #[inline]
    pub fn ray_distances_to_boxes(self, direction: Self, min: Self, max: Self) -> Vec4 {
        let slab = |origin: Vec4, direction: Vec4, min: Vec4, max: Vec4| {
            let is_rising = direction.cmpgt(Vec4::ZERO);
            let (first, last) =
                (Vec4::select(is_rising, min, max), Vec4::select(is_rising, max, min));
            ((first - origin) / direction, (last - origin) / direction)
        };
        let x = slab(self.x, direction.x, min.x, max.x);
        let y = slab(self.y, direction.y, min.y, max.y);
        let z = slab(self.z, direction.z, min.z, max.z);
        let entry = x.0.max(y.0).max(z.0).max(Vec4::ZERO);
        let exit = x.1.min(y.1).min(z.1);
        // The margin keeps rounding from missing a flat box.
        Vec4::select(entry.cmple(exit * 1.000_001), entry, Vec4::INFINITY)
    }

    /// How far along a ray from this point either side of the triangle in each lane is hit, or
    /// infinity (Möller and Trumbore 1997).
    #[inline]
    pub fn ray_distances_to_triangles(self, direction: Self, &[a, b, c]: &[Self; 3]) -> Vec4 {
        let (ab, ac, ap) = (b - a, c - a, self - a);
        let (across_ac, across_ab) = (direction.cross(ac), ap.cross(ab));
        let scale = ab.dot(across_ac).recip();
        let (v, w) = (ap.dot(across_ac) * scale, direction.dot(across_ab) * scale);
        let distance = ac.dot(across_ab) * scale;
        let inside = v.cmpge(Vec4::ZERO) & w.cmpge(Vec4::ZERO) & (v + w).cmple(Vec4::ONE);
        Vec4::select(inside & distance.cmpgt(Vec4::ZERO), distance, Vec4::INFINITY)
    }

    #[inline]
    pub fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<Vec4> for Vec3x4 {
    type Output = Self;

    #[inline]
    fn mul(self, factor: Vec4) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// The barycentric coordinates of a triangle's closest point, and the squared distance to it.
#[inline]
pub fn closest_on_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> (Vec3, f32) {
    let from_point = |corner: Vec3| corner.to_vec3a() - point.to_vec3a();
    let [a, b, c] = [from_point(a), from_point(b), from_point(c)];
    let normal = (b - a).cross(c - a);
    let twist = a.cross(normal) / normal.length_squared();
    let (v, w) = (twist.dot(c - a), -twist.dot(b - a));
    let is_inside = v >= 0.0 && w >= 0.0 && v + w <= 1.0;
    let inside = (Vec3::new(1.0 - v - w, v, w), (a + (b - a) * v + (c - a) * w).length_squared());
    // On a sliver these coordinates are mostly rounding, and an edge may be nearer.
    let is_sliver =
        normal.length_squared() < 1e-4 * (b - a).length_squared() * (c - a).length_squared();
    if is_inside && !is_sliver {
        return inside;
    }
    let on_edge = |from: glam::Vec3A, to: glam::Vec3A| {
        let edge = to - from;
        let t = (-from.dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (t, (from + edge * t).length_squared())
    };
    let (s, ab) = on_edge(a, b);
    let (t, bc) = on_edge(b, c);
    let (u, ca) = on_edge(c, a);
    if is_inside && inside.1 < ab.min(bc).min(ca) {
        inside
    } else if ab <= bc && ab <= ca {
        (Vec3::new(1.0 - s, s, 0.0), ab)
    } else if bc <= ca {
        (Vec3::new(0.0, 1.0 - t, t), bc)
    } else {
        (Vec3::new(u, 0.0, 1.0 - u), ca)
    }
}
