//! A texture's pixels, and the files that they were decoded from.

use std::sync::Arc;

use image::{ImageFormat, RgbaImage};
use serde::{Deserialize, Serialize};

/// It is serialised without its files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredImage", try_from = "StoredImage")]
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

#[derive(Serialize, Deserialize)]
struct StoredImage {
    name: String,
    size: (u32, u32),
    texels: Vec<u8>,
}

impl From<Image> for StoredImage {
    fn from(Image { name, pixels, .. }: Image) -> Self {
        Self { name, size: pixels.dimensions(), texels: pixels.to_vec() }
    }
}

impl TryFrom<StoredImage> for Image {
    type Error = &'static str;

    fn try_from(StoredImage { name, size, texels }: StoredImage) -> Result<Self, Self::Error> {
        Ok(Self::new(name, RgbaImage::from_raw(size.0, size.1, texels).ok_or("too few texels")?))
    }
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
