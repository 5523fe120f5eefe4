//! The pictures of an audit's page: each switch's two levels, as large as they are there.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use image::codecs::png::PngEncoder;
use serde::{Deserialize, Serialize};

use super::AssetAudit;
use super::levels::MeasuredModel;
use crate::formats::WriteError;
use crate::mesh::Sphere;
use crate::raster::{MaterialSamplers, PORTRAIT_DIRECTION, RasterMesh, shaded_picture};
use crate::settings::Settings;
use crate::units::percent;

/// A scene file may have thousands of objects. Those with findings come first.
const MAX_OBJECTS: usize = 6;
/// The size of the picture of an object that has no switch.
const PORTRAIT_PX: f32 = 96.0;

/// One level or two, side by side.
#[derive(Clone, Serialize, Deserialize)]
pub struct Picture {
    pub caption: String,
    pub pngs: Vec<Vec<u8>>,
}

pub fn draw(model: &MeasuredModel, asset: &AssetAudit, settings: &Settings) -> Vec<Picture> {
    let height_px = settings.select.threshold_display.height_px();
    let materials = MaterialSamplers::new(&model.asset.model);
    let has_finding = |name: &String| {
        asset.findings.iter().any(|own| own.diagnostic.subject.object.as_ref() == Some(name))
    };
    let mut order: Vec<_> = (0..model.objects.len()).collect();
    order.sort_by_cached_key(|&index| !has_finding(&model.objects[index].name));

    let mut pictures = Vec::new();
    for index in order.into_iter().take(MAX_OBJECTS) {
        let object = &model.objects[index];
        let chain = &model.asset.lods.chains()[index];
        let at_rest = |level: usize| model.asset.model.at_rest(index, &chain.levels[level].mesh);
        let finest = at_rest(0);
        let diameter =
            (2.0 * Sphere::of(finest.vertices.positions.iter().copied()).radius).max(1e-15);
        let png = |level: usize, size_px: f32| {
            let mesh = at_rest(level);
            let drawn = RasterMesh::new(&mesh, &materials);
            let picture = shaded_picture(
                drawn,
                &finest.vertices.positions,
                PORTRAIT_DIRECTION,
                diameter / size_px,
            );
            let mut bytes = Vec::new();
            picture.write_with_encoder(PngEncoder::new(&mut bytes)).expect("a picture in memory");
            bytes
        };
        if object.own_count == 1 {
            pictures.push(Picture {
                caption: format!("{}: one level", object.name),
                pngs: vec![png(0, PORTRAIT_PX)],
            });
        }
        for level in 1..object.own_count {
            let size = object.begins_below(level);
            let size_px = (size * height_px).clamp(1.0, height_px);
            let [before, after] = [level - 1, level].map(|own| object.levels[own].triangles);
            let note = if size > 1.0 { ", shown at the screen's height" } else { "" };
            let caption = format!(
                "{}: level {} to {level}, {before} to {after} triangles, at {} of the screen ({:.0} px{note})",
                object.name,
                level - 1,
                percent(size),
                size * height_px,
            );
            pictures.push(Picture {
                caption,
                pngs: vec![png(level - 1, size_px), png(level, size_px)],
            });
        }
    }
    pictures
}

/// Holds pictures in a temporary file, so that memory does not grow with the library.
pub struct PictureStore(Mutex<File>);

/// Where in the store one asset's pictures are.
#[derive(Clone, Copy)]
pub struct StoredPictures {
    offset: u64,
    bytes: usize,
}

impl PictureStore {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Mutex::new(tempfile::tempfile()?)))
    }

    pub(super) fn keep(&self, pictures: &[Picture]) -> Result<StoredPictures, WriteError> {
        let bytes = postcard::to_stdvec(pictures).expect("plain data");
        let mut file = self.0.lock().expect("never poisoned");
        let offset =
            file.seek(SeekFrom::End(0)).and_then(|end| file.write_all(&bytes).map(|()| end));
        let offset = offset.map_err(|error| WriteError::Failed(std::env::temp_dir(), error))?;
        Ok(StoredPictures { offset, bytes: bytes.len() })
    }

    pub(super) fn get(&self, place: StoredPictures) -> io::Result<Vec<Picture>> {
        let mut bytes = vec![0; place.bytes];
        let mut file = self.0.lock().expect("never poisoned");
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }
}
