//! A visibility buffer: the nearest triangle at each sample. Materials are evaluated afterwards,
//! once for each sample that is covered.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::materials::MaterialSampler;
use super::scan::for_each_span;
use super::surface::ScreenTriangle;
use super::{OrthoView, RasterMesh, SurfaceSample};
use crate::mesh::Mesh;
use crate::mesh::weld::corner_values;

const NO_TRIANGLE: u32 = u32::MAX;

/// The point of a triangle that a sample sees.
#[derive(Clone, Copy)]
pub struct Fragment {
    pub triangle: u32,
    /// The barycentric weights of its corners.
    pub weights: Vec3,
    pub is_front: bool,
}

impl Fragment {
    /// A vertex attribute of `mesh` at this point.
    #[inline]
    pub fn interpolate<T>(&self, mesh: &Mesh, values: &[T]) -> T
    where
        T: Copy + Add<Output = T> + Mul<f32, Output = T>,
    {
        let [a, b, c] = corner_values(values, mesh.triangles[self.triangle as usize]);
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }
}

pub struct VisibilityBuffer<'a> {
    pub view: OrthoView,
    raster_mesh: RasterMesh<'a>,
    /// Each vertex, as [`OrthoView::project`] gives it.
    projected: Vec<Vec3A>,
    triangles: Vec<u32>,
    /// For each sample, the z of [`OrthoView::project`]. It is −∞ for the background.
    pub nearness: Vec<f32>,
}

impl<'a> VisibilityBuffer<'a> {
    /// Draws with a depth test, back-face culling and alpha testing, as the materials ask.
    pub fn draw(raster_mesh: RasterMesh<'a>, view: &OrthoView) -> Self {
        Self::draw_where(raster_mesh, view, |_, _| true)
    }

    /// Draws only the fragments that `accepts` passes, given their sample and triangle. It is called
    /// before the depth and alpha tests.
    pub fn draw_where(
        raster_mesh: RasterMesh<'a>,
        view: &OrthoView,
        mut accepts: impl FnMut(usize, usize) -> bool,
    ) -> Self {
        let mut buffer = Self {
            view: *view,
            raster_mesh,
            projected: raster_mesh.posed.positions.iter().map(|&p| view.project(p)).collect(),
            triangles: vec![NO_TRIANGLE; view.sample_count()],
            nearness: vec![f32::NEG_INFINITY; view.sample_count()],
        };
        let mut alpha_tested = Vec::new();
        for part in raster_mesh.mesh.parts.iter().filter(|part| !part.triangles.is_empty()) {
            let sampler = raster_mesh.materials.get(part.material);
            for triangle in part.triangles.clone() {
                let corners @ [a, b, c] = buffer.corners(triangle);
                let area = (b - a).xy().perp_dot((c - a).xy());
                let is_drawn = area > 0.0 || area < 0.0 && sampler.material.double_sided;
                if is_drawn && sampler.is_opaque {
                    buffer.rasterize(triangle, corners, &mut accepts, |_, _| true);
                } else if is_drawn {
                    alpha_tested.push((a.z + b.z + c.z, triangle, sampler));
                }
            }
        }
        // From front to back, the depth test spares most alpha tests.
        alpha_tested.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, triangle, sampler) in alpha_tested {
            let corners = buffer.corners(triangle);
            let mut on_screen = None;
            buffer.rasterize(triangle, corners, &mut accepts, |x, y| {
                let set_up = || screen_triangle(raster_mesh, triangle, sampler, corners);
                let at = Vec2::new(x as f32, y as f32);
                on_screen.get_or_insert_with(set_up).passes_alpha_test(at, dither(x, y))
            });
        }
        buffer
    }

    #[inline(always)]
    fn rasterize(
        &mut self,
        triangle: usize,
        [a, b, c]: [Vec3A; 3],
        accepts: &mut impl FnMut(usize, usize) -> bool,
        mut passes_alpha_test: impl FnMut(i32, i32) -> bool,
    ) {
        let normal = (b - a).cross(c - a);
        let slope = -normal.xy() / normal.z;
        let width = self.view.width;
        for_each_span([a.xy(), b.xy(), c.xy()], width, self.view.height, |y, columns| {
            let z_of_row = a.z + slope.y * (y as f32 - a.y);
            for x in columns {
                let sample = y as usize * width + x as usize;
                let z = z_of_row + slope.x * (x as f32 - a.x);
                // Where two triangles are equally near, the later wins, as on a GPU.
                if accepts(sample, triangle)
                    && z >= self.nearness[sample]
                    && passes_alpha_test(x, y)
                {
                    self.nearness[sample] = z;
                    self.triangles[sample] = triangle as u32;
                }
            }
        });
    }

    #[inline]
    pub fn triangle_at(&self, sample: usize) -> Option<usize> {
        Some(self.triangles[sample]).filter(|&t| t != NO_TRIANGLE).map(|t| t as usize)
    }

    /// The triangle at each sample that is covered.
    pub fn seen_triangles(&self) -> impl Iterator<Item = usize> {
        (0..self.triangles.len()).filter_map(|sample| self.triangle_at(sample))
    }

    /// What each sample sees.
    pub fn fragments(&self) -> Vec<Option<Fragment>> {
        let mut fragments = vec![None; self.triangles.len()];
        self.for_each_run(|triangle, y, columns| {
            for x in columns {
                let at = Vec2::new(x as f32, y as f32);
                fragments[y * self.view.width + x] = Some(self.fragment_near(triangle as u32, at));
            }
        });
        fragments
    }

    /// The point of a triangle at a place in the view, or on its outline if the place is outside.
    #[inline]
    pub fn fragment_near(&self, triangle: u32, at: Vec2) -> Fragment {
        let [a, b, c] = self.corners(triangle as usize);
        let (a, b, c) = (a.xy() - at, b.xy() - at, c.xy() - at);
        let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        let is_front = areas.element_sum() > 0.0;
        let inside = if is_front { areas } else { -areas }.max(Vec3::ZERO);
        Fragment {
            triangle,
            weights: inside / (inside.element_sum() + f32::MIN_POSITIVE),
            is_front,
        }
    }

    /// Calls `visit` with each sample that is covered, and its surface.
    #[inline]
    pub fn for_each_surface(&self, mut visit: impl FnMut(usize, SurfaceSample)) {
        let RasterMesh { mesh, materials, .. } = self.raster_mesh;
        self.for_each_run(|triangle, y, columns| {
            let sampler = materials.get(mesh.part_of(triangle).material);
            let on_screen =
                screen_triangle(self.raster_mesh, triangle, sampler, self.corners(triangle));
            for x in columns {
                let at = Vec2::new(x as i32 as f32, y as i32 as f32);
                visit(y * self.view.width + x, on_screen.surface_at(at));
            }
        });
    }

    /// Calls `visit` with the triangle, row and columns of each run of samples that see one triangle.
    #[inline(always)]
    fn for_each_run(&self, mut visit: impl FnMut(usize, usize, std::ops::Range<usize>)) {
        for (y, row) in self.triangles.chunks(self.view.width).enumerate() {
            let mut x = 0;
            for run in row.chunk_by(|a, b| a == b) {
                if run[0] != NO_TRIANGLE {
                    visit(run[0] as usize, y, x..x + run.len());
                }
                x += run.len();
            }
        }
    }

    #[inline(always)]
    fn corners(&self, triangle: usize) -> [Vec3A; 3] {
        corner_values(&self.projected, self.raster_mesh.mesh.triangles[triangle])
    }
}

#[inline(always)]
fn screen_triangle<'a>(
    raster_mesh: RasterMesh<'a>,
    triangle: usize,
    sampler: &'a MaterialSampler,
    [a, b, c]: [Vec3A; 3],
) -> ScreenTriangle<'a> {
    ScreenTriangle::new(raster_mesh, triangle, sampler, [a.xy(), b.xy(), c.xy()])
}

/// A 4×4 Bayer matrix.
fn dither(x: i32, y: i32) -> f32 {
    const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
    (f32::from(BAYER[y as usize % 4][x as usize % 4]) + 0.5) / 16.0
}
