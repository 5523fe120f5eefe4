//! Drawing the frames of a switch at its real size on the target display, whole or in part.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use image::RgbImage;
use image::buffer::ConvertBuffer;

use super::{FRAME_SECONDS, compositing};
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

/// How frames are made, from the quickest way to the exact one.
#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    /// Four samples a pixel.
    Draft,
    /// Two by two pixels of four samples each, which make sixteen samples a pixel.
    Survey,
    /// Likewise, and a blend's frames are drawn, not composited.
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
            Sampling::Survey | Sampling::Full => 2,
        };
        let is_composited = self.can_composite(site);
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
                Sampling::Survey | Sampling::Full => mips::half_size(&picture),
            }))
        };

        let ends = [render_at(Transition::Hard, 0.0)?, render_at(Transition::Hard, 1.0)?];
        let frame = FRAME_SECONDS / self.settings.transition.seconds;
        let pairs_of = |&style: &Transition| {
            if style == Transition::Hard || frame >= 1.0 {
                return Ok(vec![ends.clone()]);
            }
            let levels = [&*ends[0], &*ends[1]];
            let middle =
                (is_composited && style == Transition::Blend && sampling != Sampling::Full)
                    .then(|| render_at(style, 0.5));
            let middle = middle.transpose()?;
            let mut frame_at = |t| match &middle {
                Some(middle) => Ok(compositing::blend(levels, middle, t).into()),
                None if is_composited && style == Transition::Dither => {
                    Ok(compositing::dither(levels, t).into())
                }
                None => render_at(style, t),
            };
            // Whatever jumps does so where a transition starts, ends, or swaps its two levels.
            Ok(vec![
                [Arc::clone(&ends[0]), frame_at(frame)?],
                [frame_at(0.5 - frame / 2.0)?, frame_at(0.5 + frame / 2.0)?],
                [frame_at(1.0 - frame)?, Arc::clone(&ends[1])],
            ])
        };
        styles.iter().map(pairs_of).collect()
    }

    /// Whether a dither's and a blend's frames follow from the pictures of their levels. They do not
    /// where shadows dither too, where layers show through each other, or into an impostor.
    fn can_composite(&self, site: SwitchSite) -> bool {
        let lod_info = &self.library.lod_infos[site.object];
        !self.settings.view.shadows
            && !lod_info.blended
            && !lod_info.levels[site.from + 1].is_impostor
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::{Material, Model, shapes};
    use crate::pipeline::{Asset, BuildSettings};
    use crate::scene::Workspace;

    const SITE: SwitchSite = SwitchSite { object: 0, from: 1, distance: 8.0 };
    const STYLES: [Transition; 3] = [Transition::Hard, Transition::Dither, Transition::Blend];

    /// With `is_blended`, the ball is said to be translucent, so that all its frames are drawn.
    fn renderer_of_a_ball(gpu: &Gpu, is_blended: bool) -> SwitchRenderer {
        let workspace = Workspace { inputs: vec!["ball".into()], ..Workspace::default() };
        let model = Model::from_mesh(
            "ball",
            shapes::icosphere(3).with_smooth_normals(),
            vec![Material::default()],
        );
        let asset =
            Asset::build(model, &workspace.settings, &Default::default(), &Default::default());
        let mut library = Library::new(BuildSettings::of_models(&workspace), vec![asset.unwrap()]);
        library.lod_infos[0].blended = is_blended;
        let content = Content::prepare(library.into(), None, Some(gpu), &Default::default());
        SwitchRenderer::new(gpu, content.unwrap(), &workspace.settings)
    }

    fn frames(renderer: &mut SwitchRenderer, rect: PixelRect) -> Vec<Arc<RgbImage>> {
        renderer
            .draw(SITE, Vec3::new(0.6, 0.0, 0.8), rect, Sampling::Survey, &STYLES)
            .unwrap()
            .concat()
            .concat()
    }

    fn differing_share(a: &RgbImage, b: &RgbImage) -> f32 {
        a.iter().zip(b.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count() as f32 / a.len() as f32
    }

    #[test]
    fn a_tile_of_composited_frames_is_that_part_of_the_drawn_ones() {
        let gpu = Gpu::headless(&Default::default()).unwrap();
        let [mut composited, mut drawn] =
            [false, true].map(|is_blended| renderer_of_a_ball(&gpu, is_blended));
        let tile = composited.tile_around(SITE, UVec2::new(141, 53), 64);
        let whole = PixelRect::whole(drawn.picture_size(SITE));
        let (tiles, wholes) = (frames(&mut composited, tile), frames(&mut drawn, whole));
        assert!(differing_share(&tiles[0], &tiles[1]) > 0.05);
        for (index, (part, whole)) in tiles.iter().zip(wholes).enumerate() {
            let PixelRect { origin, size } = tile;
            let expected = image::imageops::crop_imm(&*whole, origin.x, origin.y, size.x, size.y);
            let share = differing_share(part, &expected.to_image());
            assert!(share < 0.001, "frame {index}: {share}");
        }
    }
}
