//! Drawing the frames of a switch at its real size on the target display, whole or in part.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use image::RgbImage;
use image::buffer::ConvertBuffer;

use super::FRAME_SECONDS;
use crate::jobs::Content;
use crate::mesh::mips;
use crate::pipeline::Library;
use crate::raster::mirrored_above;
use crate::render::{Gpu, GpuError};
use crate::scene::{Camera, PixelRect};
use crate::settings::{Settings, Transition, ViewMode};
use crate::viewer::{FrameInput, ObjectViewer};

/// Room around the object for FLIP's filters, and for a coarse level that stands out of the sphere.
const MARGIN_PX: f32 = 14.0;
/// The period of the dither pattern. A crop starts on a multiple of it, and so keeps the pattern.
const DITHER_PERIOD_PX: u32 = 8;

/// One switch of one object, from a level to the next, and the distance at which it is measured.
#[derive(Clone, Copy, Debug)]
pub struct SwitchSite {
    pub object: usize,
    pub from: usize,
    /// From the eye to the sphere's centre.
    pub distance: f32,
}

#[derive(Clone, Copy)]
pub enum Sampling {
    /// Four samples a pixel.
    Draft,
    /// Two by two pixels of four samples each, which make sixteen samples a pixel.
    Full,
}

/// Two frames that follow each other.
pub type FramePair = [Arc<RgbImage>; 2];

pub struct SwitchRenderer {
    viewer: ObjectViewer,
    pub library: Arc<Library>,
    /// The user's settings, from which each picture's are derived.
    pub settings: Settings,
}

impl SwitchRenderer {
    pub fn new(gpu: &Gpu, content: Content, settings: &Settings) -> Self {
        let library = Arc::clone(&content.library);
        Self { viewer: ObjectViewer::new(gpu, content), library, settings: settings.clone() }
    }

    /// `direction`, or its mirror image if the object is never seen from there.
    pub fn allowed_direction(&self, object: usize, direction: Vec3) -> Vec3 {
        let (asset, index) = self.library.asset_of(object);
        let up = asset.model.seen_only_from(index, self.settings.chain.views);
        -mirrored_above(-direction, up)
    }

    pub fn focal_px(&self) -> f32 {
        self.settings.select.threshold_display.focal_px()
    }

    /// The size of the picture: the middle of the target display, cropped to the object's sphere.
    pub fn picture_size(&self, site: SwitchSite) -> UVec2 {
        let radius = self.library.lod_infos[site.object].placed_radius();
        let tangent_length = (site.distance.powi(2) - radius.powi(2)).max(0.0).sqrt();
        let radius_px = radius * self.focal_px() / tangent_length;
        let side = (1.05 * radius_px + MARGIN_PX).min(1e5) as u32 * 2;
        self.settings.select.threshold_display.size.min(UVec2::splat(side))
    }

    /// The part of the picture that the object's bounding box covers.
    pub fn covered_rect(&self, site: SwitchSite, direction: Vec3) -> PixelRect {
        let lod_info = &self.library.lod_infos[site.object];
        let (asset, index) = self.library.asset_of(site.object);
        let center = asset.lods.sphere(index).center;
        let view_from_world = Camera::looking_along(direction).rotation().inverse();
        let size = self.picture_size(site);
        let (mut min, mut max) = (size.as_vec2() / 2.0, size.as_vec2() / 2.0);
        for corner in (0..8).map(|corner| lod_info.bounds.corner(corner)) {
            let in_view = view_from_world * (corner - center) * lod_info.scale;
            let depth = site.distance - in_view.z;
            if depth <= 0.0 {
                return PixelRect::whole(size);
            }
            let from_middle = Vec2::new(in_view.x, -in_view.y) * self.focal_px() / depth;
            let pixel = size.as_vec2() / 2.0 + from_middle;
            (min, max) = (min.min(pixel), max.max(pixel));
        }
        crop((min - MARGIN_PX).as_uvec2(), (max + MARGIN_PX).as_uvec2().min(size))
    }

    /// A square of the picture around a pixel, or all of a picture that is smaller.
    pub fn tile_around(&self, site: SwitchSite, pixel: UVec2, side: u32) -> PixelRect {
        let size = self.picture_size(site);
        let side = size.min(UVec2::splat(side));
        let origin = pixel.saturating_sub(side / 2).min(size - side);
        let rect = crop(origin, origin + side);
        // Tiles of one size share their render targets.
        PixelRect { size: (side + DITHER_PERIOD_PX).min(size - rect.origin), ..rect }
    }

    /// For each of `styles`, the pairs of frames between which it can pop.
    pub fn draw(
        &mut self,
        site: SwitchSite,
        direction: Vec3,
        rect: PixelRect,
        sampling: Sampling,
        styles: &[Transition],
    ) -> Result<Vec<Vec<FramePair>>, GpuError> {
        let scale = match sampling {
            Sampling::Draft => 1,
            Sampling::Full => 2,
        };
        let mut settings = self.picture_settings(site, scale);
        let input = FrameInput {
            camera: Camera::looking_along(direction).facing(Vec3::ZERO, site.distance),
            crop: Some(PixelRect { origin: rect.origin * scale, size: rect.size * scale }),
            ..FrameInput::default()
        };
        let mut render_at = |style, t: f32| -> Result<Arc<RgbImage>, GpuError> {
            settings.transition.style = style;
            let picture = self.viewer.draw(site.object, site.from as f32 + t, &settings, &input)?;
            Ok(Arc::new(match sampling {
                Sampling::Draft => picture.convert(),
                Sampling::Full => mips::half_size(&picture),
            }))
        };

        let ends = [render_at(Transition::Hard, 0.0)?, render_at(Transition::Hard, 1.0)?];
        let frame = FRAME_SECONDS / self.settings.transition.seconds;
        let pairs_of = |&style: &Transition| {
            if style == Transition::Hard || frame >= 1.0 {
                return Ok(vec![ends.clone()]);
            }
            // Whatever jumps does so where a transition starts, ends, or swaps its two levels.
            Ok(vec![
                [Arc::clone(&ends[0]), render_at(style, frame)?],
                [render_at(style, 0.5 - frame / 2.0)?, render_at(style, 0.5 + frame / 2.0)?],
                [render_at(style, 1.0 - frame)?, Arc::clone(&ends[1])],
            ])
        };
        styles.iter().map(pairs_of).collect()
    }

    /// The settings for a picture that will be scaled down by `scale`.
    fn picture_settings(&self, site: SwitchSite, scale: u32) -> Settings {
        let size = self.picture_size(site);
        let mut settings = self.settings.clone();
        let view = &mut settings.view;
        view.size = size * scale;
        view.fov_deg = settings.select.threshold_display.matching_fov_deg(size.y);
        view.mode = ViewMode::Shaded;
        view.msaa = true;
        view.dither_px = scale;
        settings
    }
}

/// The rectangle between two corners, extended to start on the dither pattern's grid.
fn crop(start: UVec2, end: UVec2) -> PixelRect {
    let origin = start / DITHER_PERIOD_PX * DITHER_PERIOD_PX;
    PixelRect { origin, size: end - origin }
}
