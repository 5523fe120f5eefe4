//! The prism that a triangle sweeps along its normal, and what lies within it.

use glam::{Mat4, Vec3, Vec3A, Vec4};

/// Below this ratio of twice its area to its longest edge squared, a triangle's normal is mostly rounding.
const MIN_ASPECT: f32 = 1e-3;

/// Maps a point to *prism coordinates*: the barycentric coordinates of its projection onto the
/// triangle's plane, and then its height above that.
#[derive(Clone, Copy)]
pub(super) struct Prism {
    origin: Vec3,
    from_offset: Mat4,
    longest_edge: f32,
}

impl Prism {
    /// Returns `None` for a triangle that is nearly a line.
    #[inline]
    pub fn of([a, b, c]: [Vec3; 3]) -> Option<Self> {
        let (ab, ac) = ((b - a).to_vec3a(), (c - a).to_vec3a());
        // In single precision, the plane of a sliver would miss its own corners.
        let normal = ab.as_dvec3().cross(ac.as_dvec3()).as_vec3a();
        let twice_area = normal.length();
        let longest_squared =
            ab.length_squared().max(ac.length_squared()).max(ab.distance_squared(ac));
        let scale = twice_area.recip();
        let up = normal * scale;
        let (towards_b, towards_c) = (ac.cross(up) * scale, up.cross(ab) * scale);
        let towards_a = (-towards_b - towards_c).extend(1.0);
        let rows = Mat4::from_cols(
            towards_a,
            towards_b.extend(0.0),
            towards_c.extend(0.0),
            up.extend(0.0),
        );
        (twice_area > MIN_ASPECT * longest_squared).then(|| Self {
            origin: a,
            from_offset: rows.transpose(),
            longest_edge: longest_squared.sqrt(),
        })
    }

    /// The prism of a smaller triangle, from which no point of this one is farther than `margin`.
    #[inline]
    pub fn inset(mut self, margin: f32) -> Self {
        let inset = (margin / (3.0 * self.longest_edge)).min(0.1);
        self.from_offset.w_axis -= Vec3::splat(inset).extend(0.0);
        self
    }

    #[inline]
    pub fn coordinates(&self, point: Vec3) -> Vec4 {
        self.from_offset * (point - self.origin).extend(1.0)
    }
}

/// A bit for each side of the prism that a point is outside of.
#[inline]
pub(super) fn outcode(point: Vec4) -> u32 {
    point.cmplt(Vec4::ZERO).bitmask() & 0b111
}

/// The greatest distance from the plane along the part of an edge that is within the prism, if any is
/// (Liang and Barsky 1984).
#[inline]
pub(super) fn height_along_edge(from: Vec4, to: Vec4) -> Option<f32> {
    if outcode(from) & outcode(to) != 0 {
        return None;
    }
    let (start, end) = (Vec3A::from_vec4(from), Vec3A::from_vec4(to));
    let crossings = start / (start - end);
    let entry = Vec3A::select(start.cmplt(Vec3A::ZERO), crossings, Vec3A::ZERO).max_element();
    let exit = Vec3A::select(end.cmplt(Vec3A::ZERO), crossings, Vec3A::ONE).min_element();
    let height_at = |t: f32| (from.w + (to.w - from.w) * t).abs();
    (entry <= exit).then(|| height_at(entry).max(height_at(exit)))
}

/// The greatest distance from the plane at which one of the prism's three edges meets a triangle, or
/// zero if none does.
#[inline]
pub(super) fn height_at_corners([a, b, c]: [Vec4; 3]) -> f32 {
    /// Keeps rounding from losing a corner between two triangles.
    const MIN_WEIGHT: Vec3A = Vec3A::splat(-1e-4);
    let (x, y, z) = (Vec3A::from_vec4(a), Vec3A::from_vec4(b), Vec3A::from_vec4(c));
    // Each lane holds the barycentric coordinates of one corner in the other triangle.
    let (of_a, of_b, of_c) = (y.cross(z), z.cross(x), x.cross(y));
    let scale = (of_a + of_b + of_c).recip();
    let (of_a, of_b, of_c) = (of_a * scale, of_b * scale, of_c * scale);
    let is_met = of_a.cmpge(MIN_WEIGHT) & of_b.cmpge(MIN_WEIGHT) & of_c.cmpge(MIN_WEIGHT);
    let heights = (of_a * a.w + of_b * b.w + of_c * c.w).abs();
    Vec3A::select(is_met, heights, Vec3A::ZERO).max_element()
}

/// Whether an edge's projection crosses the ray from the triangle's centroid through its third corner.
#[inline]
pub(super) fn crosses_ray_from_centroid(from: Vec4, to: Vec4) -> bool {
    let (before, after) = (from.x - from.y, to.x - to.y);
    let crossing = from.lerp(to, before / (before - after));
    ((before > 0.0) != (after > 0.0)) & (crossing.z > crossing.x)
}
