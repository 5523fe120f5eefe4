//! What the table shows of each level besides its triangles: its cost and its thumbnail.

use std::sync::{Arc, Weak};

use image::RgbaImage;

use crate::jobs::Job;
use crate::lod::Level;
use crate::mesh::{DrawCost, Model, Sphere};
use crate::pipeline::{self, Library};
use crate::progress::Progress;
use crate::raster::{MaterialSamplers, PORTRAIT_DIRECTION, RasterMesh, shaded_picture};

/// The pixels across an object's bounding sphere. A thumbnail is enlarged under the pointer.
const THUMBNAIL_PX: f32 = 144.0;

#[derive(Default)]
pub struct LevelDetails {
    /// The library and the object that they are of.
    subject: (Weak<Library>, usize),
    pub costs: Vec<DrawCost>,
    /// Empty until they have been drawn.
    pub thumbnails: Vec<Arc<RgbaImage>>,
    job: Option<Job<Vec<Arc<RgbaImage>>>>,
}

impl LevelDetails {
    pub fn update(&mut self, library: &Arc<Library>, object: usize) {
        if self.subject.0.as_ptr() != Arc::as_ptr(library) || self.subject.1 != object {
            let levels = library.chain(object).map_or(&[][..], |chain| &chain.levels);
            let model = &library.asset_of(object).0.model;
            let shared = Arc::clone(library);
            *self = Self {
                subject: (Arc::downgrade(library), object),
                costs: levels.iter().map(|level| cost(model, level)).collect(),
                thumbnails: Vec::new(),
                job: Some(Job::spawn(move |progress| thumbnails(&shared, object, progress))),
            };
        }
        if let Some(outcome) = self.job.as_mut().and_then(Job::poll) {
            self.thumbnails = outcome.unwrap_or_default();
        }
    }
}

fn cost(model: &Model, level: &Level) -> DrawCost {
    match &level.impostor {
        // An impostor has two maps.
        Some(own) => {
            DrawCost { vertices: 4, draws: 1, texels: 2 * own.color[0].pixels().len() as u64 }
        }
        None => DrawCost::of(model, [&*level.mesh]),
    }
}

fn thumbnails(
    library: &Library,
    object: usize,
    progress: &Progress,
) -> Result<Vec<Arc<RgbaImage>>, pipeline::Error> {
    let Some(chain) = library.chain(object) else { return Ok(Vec::new()) };
    let (asset, index) = library.asset_of(object);
    let materials = MaterialSamplers::new(&asset.model);
    let finest = asset.model.at_rest(index, &chain.levels[0].mesh);
    let framed = &finest.vertices.positions;
    let diameter = (2.0 * Sphere::of(framed.iter().copied()).radius).max(1e-15);
    let thumbnail = |level: &Level| {
        progress.advance(0.0)?;
        Ok(Arc::new(match &level.impostor {
            Some(impostor) => impostor.color[0].clone(),
            None => {
                let mesh = asset.model.at_rest(index, &level.mesh);
                let mesh = RasterMesh::new(&mesh, &materials);
                shaded_picture(mesh, framed, PORTRAIT_DIRECTION, diameter / THUMBNAIL_PX)
            }
        }))
    };
    chain.levels.iter().map(thumbnail).collect()
}
