//! A texture's pixels, and the files that they were decoded from.

use std::sync::Arc;

use image::{ImageFormat, RgbaImage};

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub name: String,
    /// Whether these are sRGB or linear depends on the material slot that samples them.
    pub pixels: Arc<RgbaImage>,
    /// The image's PNG or JPEG file, which an export passes on unchanged.
    pub encoded: Option<EncodedImage>,
    /// Likewise its KTX2 file. If it has both, `encoded` is the fallback.
    pub ktx2: Option<Arc<[u8]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EncodedImage {
    pub format: ImageFormat,
    pub bytes: Arc<[u8]>,
}

impl Image {
    pub fn new(name: impl Into<String>, pixels: impl Into<Arc<RgbaImage>>) -> Self {
        Self { name: name.into(), pixels: pixels.into(), encoded: None, ktx2: None }
    }

    /// One channel as a grey image.
    pub fn channel(&self, channel: usize) -> Self {
        let mut pixels = RgbaImage::clone(&self.pixels);
        for pixel in pixels.pixels_mut() {
            pixel.0 = [pixel[channel], pixel[channel], pixel[channel], 255];
        }
        Self::new(&self.name, pixels)
    }
}
