//! Cutting a mesh into nearly flat charts, and packing them into an atlas.

use glam::{Mat3, UVec2, Vec2, Vec3};

use crate::mesh::Mesh;
use crate::mesh::weld::Fans;

/// The cosine of the most that a triangle may tilt from its chart's plane.
const FLATNESS: f32 = 0.85;
/// The texels around each chart that repeat its edge.
const GUTTER: u32 = 1;

pub struct Chart {
    pub triangles: Vec<usize>,
    /// Its rows are two axes in its plane, and the normal.
    frame: Mat3,
    min: Vec2,
    extent: Vec2,
    /// Charts with holes are packed apart, so that coarse mips make no holes in solid ones.
    pub has_holes: bool,
    /// Its rectangle of the atlas.
    pub corner: UVec2,
    pub size: UVec2,
}

pub struct Layout {
    pub charts: Vec<Chart>,
    pub size: UVec2,
    /// The side of a texel, on the mesh.
    pub texel: f32,
}

/// Grows each chart from the largest triangle that is left.
pub fn cut(mesh: &Mesh, has_holes: impl Fn(usize) -> bool) -> Vec<Chart> {
    let faces: Vec<_> = mesh.triangles.iter().map(|&triangle| mesh.face(triangle)).collect();
    let fans = Fans::new(mesh.vertices.len(), &mesh.triangles);
    let mut seeds: Vec<_> = (0..faces.len()).collect();
    seeds.sort_by(|&a, &b| faces[b].length_squared().total_cmp(&faces[a].length_squared()));

    let (mut charts, mut is_taken) = (Vec::new(), vec![false; faces.len()]);
    for seed in seeds {
        if std::mem::replace(&mut is_taken[seed], true) {
            continue;
        }
        let (normal, mut triangles, mut next) = (faces[seed].normalize_or(Vec3::Y), vec![seed], 0);
        while let Some(&reached) = triangles.get(next) {
            let corners = mesh.triangles[reached];
            for other in corners.iter().flat_map(|&vertex| fans.around(vertex)).map(|&t| t as usize)
            {
                let shared = mesh.triangles[other].iter().filter(|v| corners.contains(v)).count();
                let is_flat = faces[other].normalize_or(normal).dot(normal) >= FLATNESS;
                if !is_taken[other] && shared == 2 && is_flat && has_holes(other) == has_holes(seed)
                {
                    is_taken[other] = true;
                    triangles.push(other);
                }
            }
            next += 1;
        }
        charts.push(Chart::new(mesh, triangles, normal, has_holes(seed)));
    }
    charts
}

impl Chart {
    /// It lies along whichever edge of its first triangle gives it the smallest rectangle.
    fn new(mesh: &Mesh, triangles: Vec<usize>, normal: Vec3, has_holes: bool) -> Self {
        let [a, b, c] = mesh.corners(mesh.triangles[triangles[0]]);
        let spans = [b - a, c - b, a - c].map(|edge| {
            let along =
                edge.reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
            let frame = Mat3::from_cols(along, normal.cross(along), normal).transpose();
            let points = triangles.iter().flat_map(|&t| mesh.corners(mesh.triangles[t]));
            let (min, max) = (points.map(|point| (frame * point).truncate()))
                .fold((Vec2::MAX, Vec2::MIN), |(min, max), at| (min.min(at), max.max(at)));
            (frame, min, max - min)
        });
        let area = |span: &(Mat3, Vec2, Vec2)| span.2.element_product();
        let (frame, min, extent) =
            spans.into_iter().min_by(|a, b| area(a).total_cmp(&area(b))).expect("three edges");
        Self { triangles, frame, min, extent, has_holes, corner: UVec2::ZERO, size: UVec2::ZERO }
    }

    /// Where a point of it is within its rectangle, with the texels' centres at whole numbers. It
    /// is stretched to reach the gutter.
    pub fn place(&self, point: Vec3) -> Vec2 {
        let share =
            ((self.frame * point).truncate() - self.min) / self.extent.max(Vec2::splat(1e-30));
        share.clamp(Vec2::ZERO, Vec2::ONE) * (self.size - 2 * GUTTER).as_vec2()
            + (GUTTER as f32 - 0.5)
    }
}

/// With the smallest texel that fits `most_texels`, but none smaller than `finest`.
pub fn pack(mut charts: Vec<Chart>, most_texels: u64, finest: f32) -> Layout {
    let area: f32 = charts.iter().map(|chart| chart.extent.element_product()).sum();
    let longest = charts.iter().map(|chart| chart.extent.max_element()).fold(1e-30, f32::max);
    let mut texel = (area / most_texels as f32).sqrt().max(finest).max(longest / 2000.0);
    loop {
        let size = shelve(&mut charts, texel);
        if size.as_u64vec2().element_product() <= most_texels || texel > longest {
            return Layout { charts, size, texel };
        }
        texel *= 1.06;
    }
}

/// In rows, the tallest first. Even sides keep the charts apart in the second mip too.
fn shelve(charts: &mut [Chart], texel: f32) -> UVec2 {
    for chart in &mut *charts {
        let steps = (chart.extent / texel).ceil().as_uvec2().max(UVec2::ONE);
        chart.size = (steps + 2 * GUTTER).map(|side| side.next_multiple_of(2));
    }
    charts.sort_by_key(|chart| (chart.has_holes, std::cmp::Reverse(chart.size.y)));
    let area: u64 = charts.iter().map(|chart| chart.size.as_u64vec2().element_product()).sum();
    let width = charts.iter().map(|chart| chart.size.x).fold(area.isqrt() as u32, u32::max);
    let (width, mut next, mut height) = (width.next_multiple_of(8), UVec2::ZERO, 0);
    for chart in charts {
        if next.x + chart.size.x > width {
            next = UVec2::new(0, height);
        }
        chart.corner = next;
        next.x += chart.size.x;
        height = height.max(next.y + chart.size.y);
    }
    UVec2::new(width, height.next_multiple_of(8))
}
