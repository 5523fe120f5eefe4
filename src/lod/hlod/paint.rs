//! Taking a proxy's normals and its atlas from the surface that it stands for.

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::{GenericImage, Rgba, RgbaImage};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::charts::{Chart, Layout};
use super::surface::Surface;
use crate::mesh::distance::{SurfaceIndex, closest_on_triangle};
use crate::mesh::mips::srgb_from_linear;
use crate::mesh::{Mesh, Vertices};

/// Samples keep this share of the way to a triangle's middle, clear of the faces beyond its edges.
const INSET: f32 = 0.04;
/// Bilinear filtering reaches no further from a triangle, in texels.
const REACH: f32 = 1.5;

pub struct Painter<'a> {
    pub surface: &'a Surface,
    /// Of the surface, unless every triangle of the shape is one of its own.
    pub index: Option<&'a SurfaceIndex>,
    /// The proxy's positions, and for each triangle the surface's that it once was.
    pub shape: &'a Mesh,
    pub origins: &'a [u32],
    /// The most by which the two are apart.
    pub gap: f32,
}

impl Painter<'_> {
    /// How many [`Self::mesh`] will have.
    pub fn count_vertices(&self, charts: &[Chart]) -> usize {
        let in_chart = |chart: &Chart| {
            let mut used: Vec<_> =
                chart.triangles.iter().flat_map(|&t| self.shape.triangles[t]).collect();
            used.sort_unstable();
            used.chunk_by(u32::eq).count()
        };
        charts.iter().map(in_chart).sum()
    }

    /// The shape, with normals and UVs, and with vertices of its own for each chart.
    pub fn mesh(&self, layout: &Layout) -> Mesh {
        let (mut vertices, mut uvs, mut triangles) = (Vertices::default(), Vec::new(), Vec::new());
        let mut numbers = FxHashMap::default();
        for chart in &layout.charts {
            numbers.clear();
            for &triangle in &chart.triangles {
                let face = self.shape.face(self.shape.triangles[triangle]);
                triangles.push([0, 1, 2].map(|corner| {
                    let vertex = self.shape.triangles[triangle][corner];
                    let number = *numbers.entry(vertex).or_insert_with(|| {
                        let position = self.shape.vertices.positions[vertex as usize];
                        vertices.positions.push(position);
                        vertices.normals.push(Vec3::ZERO);
                        let texel = chart.corner.as_vec2() + chart.place(position) + 0.5;
                        uvs.push(texel / layout.size.as_vec2());
                        uvs.len() as u32 - 1
                    });
                    let normal =
                        self.normal(triangle, Vec3::AXES[corner], face.normalize_or_zero());
                    vertices.normals[number as usize] += normal * face.length();
                    number
                }));
            }
        }
        vertices.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
        Mesh::new(Vertices { uv_sets: vec![uvs], ..vertices }, triangles)
    }

    pub fn atlas(&self, layout: &Layout) -> RgbaImage {
        let patches: Vec<_> =
            layout.charts.par_iter().map(|c| self.patch(c, layout.texel)).collect();
        // What no chart covers still shows in coarse mips.
        let spare = patches.first().map_or(Rgba([0; 4]), |patch| *patch.get_pixel(0, 0));
        let mut atlas = RgbaImage::from_pixel(layout.size.x, layout.size.y, spare);
        for (chart, patch) in layout.charts.iter().zip(patches) {
            atlas.copy_from(&patch, chart.corner.x, chart.corner.y).expect("it was packed");
        }
        atlas
    }

    fn patch(&self, chart: &Chart, texel: f32) -> RgbaImage {
        let size = chart.size;
        // For each texel, the nearest triangle in reach: the squared distance, and the point of it.
        let mut nearest = vec![(REACH * REACH, None); size.element_product() as usize];
        for &triangle in &chart.triangles {
            let corners =
                self.shape.corners(self.shape.triangles[triangle]).map(|c| chart.place(c));
            let [a, b, c] = corners;
            let start = (a.min(b).min(c) - REACH).ceil().as_uvec2();
            let end = (a.max(b).max(c) + REACH).as_uvec2().min(size - 1);
            for (x, y) in (start.y..=end.y).flat_map(|y| (start.x..=end.x).map(move |x| (x, y))) {
                let point = UVec2::new(x, y).as_vec2().extend(0.0);
                let (weights, squared) = closest_on_triangle(point, corners.map(|c| c.extend(0.0)));
                let best = &mut nearest[(y * size.x + x) as usize];
                if squared < best.0 {
                    *best = (squared, Some((triangle, weights)));
                }
            }
        }
        let color = |(triangle, weights)| {
            let (source, weights) = self.counterpart(triangle, weights);
            self.surface.color(source, weights, texel)
        };
        let colors: Vec<_> = nearest.iter().map(|(_, point)| point.map(color)).collect();
        let mean =
            colors.iter().flatten().sum::<Vec4>() / colors.iter().flatten().count().max(1) as f32;
        RgbaImage::from_fn(size.x, size.y, |x, y| {
            let color = colors[(y * size.x + x) as usize].unwrap_or(mean);
            // A fixed cutoff would lose sparse leaves. The R2 sequence keeps their share.
            let cutoff = (chart.corner + UVec2::new(x, y))
                .as_vec2()
                .dot(Vec2::new(0.754_877_7, 0.569_840_3));
            let is_drawn = !chart.has_holes || color.w > cutoff.fract();
            let [r, g, b] = color.truncate().to_array().map(srgb_from_linear);
            Rgba([r, g, b, 255 * u8::from(is_drawn)])
        })
    }

    /// The surface's own, as long as it belongs to a face that is turned the same way.
    fn normal(&self, triangle: usize, weights: Vec3, face: Vec3) -> Vec3 {
        let (source, weights) = self.counterpart(triangle, weights);
        let agreement = self.surface.face(source).normalize_or_zero().dot(face);
        if agreement > 0.5 { self.surface.normal(source, weights) } else { face }
    }

    /// The point of the surface that shows where a point of the shape does. It must face the same
    /// way, or a wall would take the colour of its other side. And it is looked for from a little
    /// outside, so that a lawn or a poster that was dropped is still painted on.
    fn counterpart(&self, triangle: usize, weights: Vec3) -> (usize, Vec3) {
        let weights = weights.lerp(Vec3::splat(1.0 / 3.0), INSET);
        let (origin, source) = (self.origins[triangle] as usize, &self.surface.mesh);
        let corners @ [a, b, c] = self.shape.corners(self.shape.triangles[triangle]);
        let is_own_card = self.surface.swatch(origin).has_holes
            && corners == source.corners(source.triangles[origin]);
        let Some(index) = self.index.filter(|_| !is_own_card) else { return (origin, weights) };
        let normal = self.shape.face(self.shape.triangles[triangle]).normalize_or_zero();
        let point = a * weights.x + b * weights.y + c * weights.z;
        let agrees = |other| self.surface.face(other).normalize_or_zero().dot(normal) > 0.3;
        let outside = point + 0.5 * self.gap * normal;
        let closest =
            index.closest_among(outside, 1.5 * self.gap, agrees).or_else(|| index.closest(point));
        closest.map_or((origin, weights), |closest| (closest.triangle, closest.barycentrics))
    }
}
