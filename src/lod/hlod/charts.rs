//! Cutting a mesh into nearly flat charts, and packing them into an atlas.

use glam::{Mat3, UVec2, Vec2, Vec3};

use crate::mesh::Mesh;
use crate::mesh::weld::TriangleAdjacency;

/// The cosine of the most that a triangle may tilt from its chart's plane.
const FLATNESS: f32 = 0.85;
/// The width in texels of the border around each chart that repeats its edge.
const GUTTER: u32 = 1;

/// Connected triangles that are projected onto one plane.
pub struct Chart {
    pub triangles: Vec<usize>,
    /// The chart's orientation. The rows are two axes in its plane, and its normal.
    frame: Mat3,
    min: Vec2,
    extent: Vec2,
    /// Whether the chart is alpha-tested. Such charts are packed apart, so that coarse mips make no
    /// holes in opaque ones.
    pub has_holes: bool,
    /// The first texel of the chart's rectangle in the atlas.
    pub corner: UVec2,
    pub size: UVec2,
}

pub struct AtlasLayout {
    pub charts: Vec<Chart>,
    pub size: UVec2,
    /// The side of a texel, as a length on the mesh.
    pub texel: f32,
}

/// Segments a mesh into charts, growing each from the largest triangle that is left.
pub fn segment(mesh: &Mesh, has_holes: impl Fn(usize) -> bool) -> Vec<Chart> {
    let faces: Vec<_> = mesh.triangles.iter().map(|&triangle| mesh.area_normal(triangle)).collect();
    let fans = TriangleAdjacency::new(mesh.vertices.len(), &mesh.triangles);
    let mut seeds: Vec<_> = (0..faces.len()).collect();
    seeds.sort_by(|&a, &b| faces[b].length_squared().total_cmp(&faces[a].length_squared()));

    let mut charts = Vec::new();
    let mut is_taken = vec![false; faces.len()];
    for seed in seeds {
        if std::mem::replace(&mut is_taken[seed], true) {
            continue;
        }
        let normal = faces[seed].normalize_or(Vec3::Y);
        let mut triangles = vec![seed];
        let mut next = 0;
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
    /// Aligns the chart with whichever edge of its first triangle gives the smallest rectangle.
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

    /// Projects a point into the chart's rectangle, in which texel centres are at whole numbers.
    /// The chart is stretched to reach the gutter.
    pub fn project(&self, point: Vec3) -> Vec2 {
        let share =
            ((self.frame * point).truncate() - self.min) / self.extent.max(Vec2::splat(1e-30));
        share.clamp(Vec2::ZERO, Vec2::ONE) * (self.size - 2 * GUTTER).as_vec2()
            + (GUTTER as f32 - 0.5)
    }
}

/// Packs the charts with the smallest texel that fits `max_texels`, but none smaller than `finest`.
pub fn pack(mut charts: Vec<Chart>, max_texels: u64, finest: f32) -> AtlasLayout {
    let area: f32 = charts.iter().map(|chart| chart.extent.element_product()).sum();
    let longest = charts.iter().map(|chart| chart.extent.max_element()).fold(1e-30, f32::max);
    let mut texel = (area / max_texels as f32).sqrt().max(finest).max(longest / 2000.0);
    loop {
        let size = pack_shelves(&mut charts, texel);
        if size.as_u64vec2().element_product() <= max_texels || texel > longest {
            return AtlasLayout { charts, size, texel };
        }
        texel *= 1.06;
    }
}

/// Shelf-packs the charts, tallest first, and returns the atlas's size. Even sides keep the charts
/// apart in the second mip too.
fn pack_shelves(charts: &mut [Chart], texel: f32) -> UVec2 {
    for chart in &mut *charts {
        let steps = (chart.extent / texel).ceil().as_uvec2().max(UVec2::ONE);
        chart.size = (steps + 2 * GUTTER).map(|side| side.next_multiple_of(2));
    }
    charts.sort_by_key(|chart| (chart.has_holes, std::cmp::Reverse(chart.size.y)));
    let area: u64 = charts.iter().map(|chart| chart.size.as_u64vec2().element_product()).sum();
    let width = charts.iter().map(|chart| chart.size.x).fold(area.isqrt() as u32, u32::max);
    let width = width.next_multiple_of(8);
    let mut next = UVec2::ZERO;
    let mut height = 0;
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
