//! Pictures in the panels. Each is uploaded once, and freed when it is no longer shown.

use std::sync::Arc;

use egui::load::SizedTexture;
use egui::{ColorImage, Context, Id, TextureHandle, TextureOptions};
use image::RgbaImage;

#[derive(Clone)]
struct Uploaded {
    picture: Arc<RgbaImage>,
    texture: TextureHandle,
    is_used: bool,
}

fn with_uploaded<T>(context: &Context, work: impl FnOnce(&mut Vec<Uploaded>) -> T) -> T {
    context.data_mut(|data| work(data.get_temp_mut_or_default(Id::unique("textures"))))
}

pub fn texture(
    context: &Context,
    picture: &Arc<RgbaImage>,
    options: TextureOptions,
) -> SizedTexture {
    let known = with_uploaded(context, |all| {
        let own = all.iter_mut().find(|own| Arc::ptr_eq(&own.picture, picture))?;
        own.is_used = true;
        Some(SizedTexture::from_handle(&own.texture))
    });
    known.unwrap_or_else(|| {
        let size = [picture.width() as usize, picture.height() as usize];
        let texture = context.load_texture(
            "picture",
            ColorImage::from_rgba_unmultiplied(size, picture),
            options,
        );
        let sized = SizedTexture::from_handle(&texture);
        let uploaded = Uploaded { picture: Arc::clone(picture), texture, is_used: true };
        with_uploaded(context, |all| all.push(uploaded));
        sized
    })
}

/// Frees the textures that have not been asked for since the last call.
pub fn free_unused(context: &Context) {
    with_uploaded(context, |all| all.retain_mut(|own| std::mem::take(&mut own.is_used)));
}
