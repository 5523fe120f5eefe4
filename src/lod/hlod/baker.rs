//! Bakes a proxy's normals and atlas from the merged surface that it stands for.

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::{GenericImage, Rgba, RgbaImage};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::charts::{AtlasLayout, Chart};
use super::surface::MergedSurface;
use crate::mesh::distance::{TriangleBvh, closest_on_triangle};
use crate::mesh::mips::srgb_from_linear;
use crate::mesh::{Mesh, Vertices};

/// Samples move this fraction of the way to their triangle's centre, to stay clear of the faces
/// beyond its edges.
const INSET: f32 = 0.04;
/// How far from a triangle bilinear filtering reads, in texels.
const REACH: f32 = 1.5;

pub struct TextureBaker<'a> {
    pub surface: &'a MergedSurface,
    /// The BVH of `surface`. It is `None` if the proxy was not simplified, and so has the surface's
    /// own triangles.
    pub bvh: Option<&'a TriangleBvh>,
    /// The proxy's positions and triangles.
    pub geometry: &'a Mesh,
    /// For each of the proxy's triangles, its index in `surface`.
    pub source_triangles: &'a [u32],
    /// An upper bound on the distance between the proxy and `surface`.
    pub max_distance: f32,
}

impl TextureBaker<'_> {
    /// The number of vertices that [`Self::mesh`] will have.
    pub fn count_vertices(&self, charts: &[Chart]) -> usize {
        let in_chart = |chart: &Chart| {
            let mut used: Vec<_> =
                chart.triangles.iter().flat_map(|&t| self.geometry.triangles[t]).collect();
            used.sort_unstable();
            used.chunk_by(u32::eq).count()
        };
        charts.iter().map(in_chart).sum()
    }

    /// The proxy's mesh, with normals and UVs, and with separate vertices for each chart.
    pub fn mesh(&self, layout: &AtlasLayout) -> Mesh {
        let mut vertices = Vertices::default();
        let mut uvs = Vec::new();
        let mut triangles = Vec::new();
        let mut numbers = FxHashMap::default();
        for chart in &layout.charts {
            numbers.clear();
            for &triangle in &chart.triangles {
                let face = self.geometry.area_normal(self.geometry.triangles[triangle]);
                triangles.push([0, 1, 2].map(|corner| {
                    let vertex = self.geometry.triangles[triangle][corner];
                    let number = *numbers.entry(vertex).or_insert_with(|| {
                        let position = self.geometry.vertices.positions[vertex as usize];
                        vertices.positions.push(position);
                        vertices.normals.push(Vec3::ZERO);
                        let texel = chart.corner.as_vec2() + chart.project(position) + 0.5;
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
        for normal in &mut vertices.normals {
            *normal = normal.normalize_or(Vec3::Y);
        }
        Mesh::new(Vertices { uv_sets: vec![uvs], ..vertices }, triangles)
    }

    pub fn atlas(&self, layout: &AtlasLayout) -> RgbaImage {
        let images: Vec<_> =
            layout.charts.par_iter().map(|c| self.bake_chart(c, layout.texel)).collect();
        // Texels that no chart covers still show in coarse mips, so they take a chart's colour.
        let spare = images.first().map_or(Rgba([0; 4]), |image| *image.get_pixel(0, 0));
        let mut atlas = RgbaImage::from_pixel(layout.size.x, layout.size.y, spare);
        for (chart, image) in layout.charts.iter().zip(images) {
            atlas.copy_from(&image, chart.corner.x, chart.corner.y).expect("it was packed");
        }
        atlas
    }

    fn bake_chart(&self, chart: &Chart, texel: f32) -> RgbaImage {
        let size = chart.size;
        // For each texel: the squared distance to the nearest triangle in reach, that triangle, and
        // the barycentrics of its closest point.
        let mut nearest = vec![(REACH * REACH, None); size.element_product() as usize];
        for &triangle in &chart.triangles {
            let corners =
                self.geometry.corners(self.geometry.triangles[triangle]).map(|c| chart.project(c));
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
            let (source, weights) = self.corresponding_point(triangle, weights);
            self.surface.color(source, weights, texel)
        };
        let colors: Vec<_> = nearest.iter().map(|(_, point)| point.map(color)).collect();
        let mean =
            colors.iter().flatten().sum::<Vec4>() / colors.iter().flatten().count().max(1) as f32;
        RgbaImage::from_fn(size.x, size.y, |x, y| {
            let color = colors[(y * size.x + x) as usize].unwrap_or(mean);
            // A fixed cutoff would lose sparse leaves. Dithering it with the R2 sequence keeps
            // their coverage.
            let cutoff = (chart.corner + UVec2::new(x, y))
                .as_vec2()
                .dot(Vec2::new(0.754_877_7, 0.569_840_3));
            let is_drawn = !chart.has_holes || color.w > cutoff.fract();
            let [r, g, b] = color.truncate().to_array().map(srgb_from_linear);
            Rgba([r, g, b, 255 * u8::from(is_drawn)])
        })
    }

    /// The surface's normal at a point of the proxy, or `face` if the surface there faces another
    /// way.
    fn normal(&self, triangle: usize, weights: Vec3, face: Vec3) -> Vec3 {
        let (source, weights) = self.corresponding_point(triangle, weights);
        let agreement = self.surface.area_normal(source).normalize_or_zero().dot(face);
        if agreement > 0.5 { self.surface.normal(source, weights) } else { face }
    }

    /// The point of the surface that corresponds to a point of the proxy, as a triangle and
    /// barycentrics. It must face the same way, or a wall would take the colour of its other side.
    /// The search starts a little outside the proxy, so that a lawn or a poster that was dropped is
    /// still baked in.
    fn corresponding_point(&self, triangle: usize, weights: Vec3) -> (usize, Vec3) {
        let weights = weights.lerp(Vec3::splat(1.0 / 3.0), INSET);
        let source_triangle = self.source_triangles[triangle] as usize;
        let source = &self.surface.mesh;
        let corners @ [a, b, c] = self.geometry.corners(self.geometry.triangles[triangle]);
        let is_own_card = self.surface.sampler(source_triangle).has_holes
            && corners == source.corners(source.triangles[source_triangle]);
        let Some(bvh) = self.bvh.filter(|_| !is_own_card) else {
            return (source_triangle, weights);
        };
        let normal =
            self.geometry.area_normal(self.geometry.triangles[triangle]).normalize_or_zero();
        let point = a * weights.x + b * weights.y + c * weights.z;
        let agrees = |other| self.surface.area_normal(other).normalize_or_zero().dot(normal) > 0.3;
        let outside = point + 0.5 * self.max_distance * normal;
        let closest = bvh
            .closest_filtered(outside, 1.5 * self.max_distance, agrees)
            .or_else(|| bvh.closest(point));
        closest
            .map_or((source_triangle, weights), |closest| (closest.triangle, closest.barycentrics))
    }
}
