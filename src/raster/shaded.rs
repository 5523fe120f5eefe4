//! A lit picture of a mesh for people to look at, where there is no GPU or it is not worth one.

use glam::{Vec3, Vec3A, Vec4};
use image::{Rgba, RgbaImage};

use super::{OrthoView, Picture, RasterMesh, VisibilityBuffer};
use crate::mesh::mips::srgb_from_linear;

/// A three-quarter view from the front, the right and a little above.
pub const PORTRAIT_DIRECTION: Vec3 = Vec3::new(0.408_218, 0.258_819, 0.875_426);
const AMBIENT: f32 = 0.3;

/// Draws `mesh` with pixels of this size, in a view that frames `framed`. The background is
/// transparent.
pub fn shaded_picture(
    mesh: RasterMesh,
    framed: &[Vec3],
    to_eye: Vec3,
    pixel_size: f32,
) -> RgbaImage {
    // Each pixel has four samples.
    let view = OrthoView::upright(framed, to_eye, pixel_size / 2.0);
    let to_light = Vec3A::from(view.to_eye + view.up - 0.6 * view.right).normalize();
    let mut pixels = vec![Vec4::ZERO; view.sample_count()];
    VisibilityBuffer::draw(mesh, &view).for_each_surface(|sample, surface| {
        let light = AMBIENT + surface.normal.dot(to_light).max(0.0);
        let lit = surface.albedo * light + 0.02 + surface.emission;
        let color = if surface.is_unlit { surface.albedo } else { lit };
        pixels[sample] = color.min(Vec3A::ONE).extend(1.0);
    });
    let picture = Picture { width: view.width, pixels }.halved();
    let height = picture.height();
    RgbaImage::from_fn(picture.width as u32, height as u32, |x, y| {
        let pixel = picture.pixels[(height - 1 - y as usize) * picture.width + x as usize];
        let [r, g, b] = (pixel.truncate() / pixel.w.max(1e-6)).to_array().map(srgb_from_linear);
        Rgba([r, g, b, (255.0 * pixel.w) as u8])
    })
}
