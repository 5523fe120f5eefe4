//! Convex pieces of a triangle, and ways to cut them.

use glam::{Vec3, Vec3A};

use super::lanes::Lanes;

const MAX_CORNERS: usize = 8;

/// A convex polygon. Its spare corners are points of it too, so four can be tested at a time.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    corners: [Vec3A; MAX_CORNERS],
    len: usize,
    pub cuts: u32,
}

impl Piece {
    #[inline]
    pub fn of([a, b, c]: [Vec3; 3]) -> Self {
        let mut corners = [a.into(); MAX_CORNERS];
        (corners[1], corners[2]) = (b.into(), c.into());
        Self { corners, len: 3, cuts: 0 }
    }

    /// A point in the middle, and the distance from it to the farthest corner.
    #[inline]
    pub fn circle(&self) -> (Vec3, f32) {
        let (corners, first) = (&self.corners[..self.len], self.corners[0]);
        let center =
            first + corners.iter().map(|&corner| corner - first).sum::<Vec3A>() / self.len as f32;
        (center.into(), self.farthest_corner(center).distance(center))
    }

    /// The corner that is farthest from a triangle, and its distance.
    #[inline]
    pub fn farthest_from(&self, [a, b, c]: [Vec3; 3]) -> (Vec3, f32) {
        let triangle = [Lanes::splat(a), Lanes::splat(b), Lanes::splat(c)];
        let mut farthest = (self.corners[0], 0.0);
        for four in &self.corners.as_chunks::<4>().0[..self.len.div_ceil(4)] {
            let points =
                Lanes::of([four[0].into(), four[1].into(), four[2].into(), four[3].into()]);
            let distances = points.squared_distances_to_triangles(&triangle);
            if distances.max_element() > farthest.1 {
                farthest = (four[distances.max_position()], distances.max_element());
            }
        }
        (farthest.0.into(), farthest.1.sqrt())
    }

    /// Cuts off what overhangs a triangle's edges by more than `margin`, and says if any did.
    /// Halving alone would never end on coplanar surfaces, where every piece across an edge
    /// looks as far away as it is wide.
    pub fn trim_to(&mut self, [a, b, c]: [Vec3; 3], margin: f32, offcuts: &mut Vec<Self>) -> bool {
        let (a, b, c, before) = (a.to_vec3a(), b.to_vec3a(), c.to_vec3a(), offcuts.len());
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

    /// Cuts across its longest direction.
    pub fn halves(&self) -> [Self; 2] {
        if self.len == MAX_CORNERS {
            let [a, b, c, d, e, f, g, h] = self.corners;
            let half = |corners| Self { corners, len: 5, cuts: self.cuts + 1 };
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

    /// The parts behind and before a plane. The piece must have a corner to spare.
    fn split(&self, point: Vec3A, normal: Vec3A) -> [Self; 2] {
        let mut parts = [Self { len: 0, cuts: self.cuts + 1, ..*self }; 2];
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
