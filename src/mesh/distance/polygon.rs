//! The convex polygons into which the Hausdorff search splits a triangle.

use glam::{Vec3, Vec3A};

use super::simd::Vec3x4;

const MAX_CORNERS: usize = 8;

/// A convex polygon. Unused entries of `corners` also lie on it, so that four can be tested at a
/// time.
#[derive(Clone, Copy)]
pub(super) struct ConvexPolygon {
    corners: [Vec3A; MAX_CORNERS],
    len: usize,
    pub splits: u32,
}

impl ConvexPolygon {
    #[inline]
    pub fn of([a, b, c]: [Vec3; 3]) -> Self {
        let mut corners = [a.into(); MAX_CORNERS];
        corners[1] = b.into();
        corners[2] = c.into();
        Self { corners, len: 3, splits: 0 }
    }

    /// The mean of the corners, and the distance from it to the farthest corner.
    #[inline]
    pub fn bounding_circle(&self) -> (Vec3, f32) {
        let corners = &self.corners[..self.len];
        let first = self.corners[0];
        let center =
            first + corners.iter().map(|&corner| corner - first).sum::<Vec3A>() / self.len as f32;
        (center.into(), self.farthest_corner(center).distance(center))
    }

    /// The corner that is farthest from a triangle, and its distance.
    #[inline]
    pub fn farthest_from(&self, [a, b, c]: [Vec3; 3]) -> (Vec3, f32) {
        let triangle = [Vec3x4::splat(a), Vec3x4::splat(b), Vec3x4::splat(c)];
        let mut farthest = (self.corners[0], 0.0);
        for four in &self.corners.as_chunks::<4>().0[..self.len.div_ceil(4)] {
            let distances = Vec3x4::transposed(*four).squared_distances_to_triangles(&triangle);
            if distances.max_element() > farthest.1 {
                farthest = (four[distances.max_position()], distances.max_element());
            }
        }
        (farthest.0.into(), farthest.1.sqrt())
    }

    /// Clips off what overhangs a triangle's edges by more than `margin`, and returns whether
    /// anything did. Bisection alone would never end on coplanar surfaces, where a polygon that
    /// straddles an edge seems as far away as it is wide.
    pub fn clip_to_triangle(
        &mut self,
        [a, b, c]: [Vec3; 3],
        margin: f32,
        offcuts: &mut Vec<Self>,
    ) -> bool {
        let a = a.to_vec3a();
        let b = b.to_vec3a();
        let c = c.to_vec3a();
        let before = offcuts.len();
        let normal = (b - a).cross(c - a).normalize_or_zero();
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let outward = (to - from).cross(normal).normalize_or_zero();
            let heights = self.corners.iter().map(|&corner| (corner - from).dot(outward));
            let (low, high) =
                heights.fold((margin, margin), |(low, high), h| (low.min(h), high.max(h)));
            if high > 1.5 * margin && low < 0.5 * margin && self.len < MAX_CORNERS {
                let [inside, outside] = self.split(from + outward * margin, outward);
                offcuts.push(outside);
                *self = inside;
            }
        }
        offcuts.len() > before
    }

    /// Bisects the polygon across its longest direction.
    pub fn bisect(&self) -> [Self; 2] {
        if self.len == MAX_CORNERS {
            let [a, b, c, d, e, f, g, h] = self.corners;
            let half = |corners| Self { corners, len: 5, splits: self.splits + 1 };
            return [half([a, b, c, d, e, a, a, a]), half([e, f, g, h, a, a, a, a])];
        }
        let end = self.farthest_corner(self.corners[0]);
        let other_end = self.farthest_corner(end);
        self.split(end.midpoint(other_end), end - other_end)
    }

    #[inline]
    fn farthest_corner(&self, from: Vec3A) -> Vec3A {
        let corners = self.corners[..self.len].iter().copied();
        corners.max_by_key(|corner| corner.distance_squared(from).to_bits()).unwrap_or(from)
    }

    /// The parts behind and in front of a plane. The polygon must have fewer than `MAX_CORNERS`.
    fn split(&self, point: Vec3A, normal: Vec3A) -> [Self; 2] {
        let mut parts = [Self { len: 0, splits: self.splits + 1, ..*self }; 2];
        let mut add = |side: bool, corner: Vec3A| {
            let part = &mut parts[usize::from(side)];
            // Only rounding, on corners that nearly coincide, can cross the plane more than twice.
            part.len = (part.len + 1).min(MAX_CORNERS);
            part.corners[part.len - 1] = corner;
        };
        let mut from = self.corners[self.len - 1];
        for &to in &self.corners[..self.len] {
            let (before, after) = ((from - point).dot(normal), (to - point).dot(normal));
            if (before > 0.0) != (after > 0.0) {
                let crossing = from + (to - from) * (before / (before - after));
                add(false, crossing);
                add(true, crossing);
            }
            add(after > 0.0, to);
            from = to;
        }
        for part in &mut parts {
            let first = part.corners[0];
            part.len = part.len.max(1);
            part.corners[part.len..].fill(first);
        }
        parts
    }
}
