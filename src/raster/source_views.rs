//! Looking at an object: from where, and with how many samples.

use glam::Vec3;

use super::{MaterialSamplers, OrthoView, Picture, RasterMesh, VisibilityBuffer, view_directions};
use crate::mesh::{Alpha, Mesh, Sphere, Vertices};
use crate::settings::Views;

/// A view of a level of n triangles covers this many samples times n to the power ¾: six for each of
/// 200 triangles, and two for each of 20,000. With fewer, small triangles are fitted to noise.
const SAMPLE_FACTOR: f32 = 23.0;
/// A level with fewer samples than this for each triangle is too fine to be judged by pictures.
const MIN_SAMPLES_PER_TRIANGLE: f32 = 0.5;
/// A pixel that is this much covered counts as covered. A fence needs no finer samples than a wall.
const SPARSE_COVERAGE: f32 = 0.25;
/// Where a surface lies more layers deep than this, as stacked duplicates do, samples are spaced
/// wider. Otherwise both the samples and the layers under each would grow with the triangles.
const MAX_DEPTH_COMPLEXITY: f32 = 32.0;
/// The views from which the covered area is estimated.
const SURVEY_VIEWS: usize = 4;
/// The range of the samples across an object.
const MIN_SAMPLES_ACROSS: f32 = 48.0;
const MAX_SAMPLES_ACROSS: f32 = 512.0;

/// An object's level 0, and the views in which levels are compared with it.
pub struct SourceViews<'a> {
    pub source: &'a Mesh,
    pub materials: &'a MaterialSamplers<'a>,
    /// Set if the object is only seen from this side.
    pub up: Option<Vec3>,
    /// The diameter of the source's bounding sphere, which is never zero.
    pub diameter: f32,
    /// The area that the source covers in an average view.
    covered_area: f32,
    /// The same with every layer counted, hidden or not.
    drawn_area: f32,
    /// The share of the source's picture whose material has an alpha mask.
    pub masked_share: f32,
}

impl<'a> SourceViews<'a> {
    /// `source` is usually level 0 of `object`.
    pub fn new(
        materials: &'a MaterialSamplers<'a>,
        object: usize,
        source: &'a Mesh,
        views: Views,
    ) -> Self {
        let sphere = Sphere::of(source.vertices.positions.iter().copied());
        let diameter = (2.0 * sphere.radius).max(1e-15);
        let up = materials.model.seen_only_from(object, views);
        let mut views = Self {
            source,
            materials,
            up,
            diameter,
            covered_area: 0.0,
            drawn_area: 0.0,
            masked_share: 0.0,
        };
        views.survey();
        views
    }

    /// Estimates the two areas and the masked share.
    fn survey(&mut self) {
        let pixel_size = self.diameter / MIN_SAMPLES_ACROSS;
        let is_masked = |&triangle: &usize| {
            let sampler = self.materials.get(self.source.part_of(triangle).material);
            !sampler.is_opaque && sampler.material.alpha != Alpha::Blend
        };
        let mut pixels = 0.0;
        let mut fragments = 0u64;
        let mut samples = 0;
        let mut masked_samples = 0;
        for to_eye in view_directions(SURVEY_VIEWS, self.up) {
            let view = self.view(&self.source.vertices, to_eye, pixel_size / 2.0);
            let buffer =
                VisibilityBuffer::draw_where(self.raster_mesh(self.source), &view, |_, _| {
                    fragments += 1;
                    true
                });
            samples += buffer.seen_triangles().count();
            masked_samples += buffer.seen_triangles().filter(is_masked).count();
            for pixel in Picture::of(&buffer).halved().pixels {
                pixels += (pixel.coverage_and_glow().x / SPARSE_COVERAGE).min(1.0);
            }
        }
        self.covered_area = pixels * pixel_size * pixel_size / SURVEY_VIEWS as f32;
        self.drawn_area = fragments as f32 * (pixel_size / 2.0).powi(2) / SURVEY_VIEWS as f32;
        self.masked_share = masked_samples as f32 / samples.max(1) as f32;
    }

    /// The spacing of samples that resolves a level of this many triangles. So the time for a view
    /// grows with the triangles, even for a thousand small objects.
    pub fn spacing_for(&self, triangles: usize) -> f32 {
        let root = (triangles.max(1) as f32).sqrt();
        let samples = SAMPLE_FACTOR * root * root.sqrt();
        let area = self.covered_area.max(self.drawn_area / MAX_DEPTH_COMPLEXITY);
        self.clamp_spacing((area / samples).sqrt())
    }

    /// A spacing within the range that views are drawn at.
    pub fn clamp_spacing(&self, spacing: f32) -> f32 {
        spacing.clamp(self.diameter / MAX_SAMPLES_ACROSS, self.diameter / MIN_SAMPLES_ACROSS)
    }

    /// Whether the finest views have enough samples for a level of this many triangles.
    pub fn resolves(&self, triangles: usize) -> bool {
        let finest = self.diameter / MAX_SAMPLES_ACROSS;
        self.covered_area >= finest * finest * triangles as f32 * MIN_SAMPLES_PER_TRIANGLE
    }

    /// The view that frames the source in a pose. Its spacing is widened if the pose is so much
    /// larger than the source that the samples would be too many.
    pub fn view(&self, posed: &Vertices, to_eye: Vec3, spacing: f32) -> OrthoView {
        let view = OrthoView::framing(&posed.positions, to_eye, spacing);
        let excess = view.width.max(view.height) as f32 / (2.0 * MAX_SAMPLES_ACROSS);
        if excess > 1.0 {
            OrthoView::framing(&posed.positions, to_eye, spacing * excess)
        } else {
            view
        }
    }

    /// Draws the source or one of its levels, as it is stored.
    pub fn draw<'m>(&'m self, mesh: &'m Mesh, view: &OrthoView) -> VisibilityBuffer<'m> {
        VisibilityBuffer::draw(self.raster_mesh(mesh), view)
    }

    pub fn raster_mesh<'m>(&'m self, mesh: &'m Mesh) -> RasterMesh<'m> {
        RasterMesh::new(mesh, self.materials)
    }
}
