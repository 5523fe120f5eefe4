//! Proxy levels: one mesh of the visible surface, with one material that is baked from level 0.
//!
//! `geometry` offers a few meshes of the right size, with `cards` for what is thin. `baker` gives each
//! a draft atlas, and fits the one that then looks most like level 0 to its pictures.

mod alone;
mod baker;
mod candidate;
mod card_planes;
mod cards;
mod geometry;
mod levels;
mod skin;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use alone::bake_alone;
pub use levels::bake_proxy_levels;

use self::baker::ProxyBaker;
use self::geometry::CandidateBuilder;
use super::hausdorff_error::HausdorffError;
use super::source_object::SourceObject;
use super::{Level, Origin, rules};
use crate::cache::as_json;
use crate::mesh::{Image, Material, MaterialExtension, Mesh, Model};
use crate::progress::{Cancelled, Progress};
use crate::raster::{MaterialSamplers, RasterMesh, SourceViews};
use crate::settings::{ChainSettings, ProxySettings};

/// An atlas has this many texels a side for each pixel that the object spans. The whole surface must
/// fit in it, with gutters.
const TEXELS_PER_PIXEL: f32 = 2.0;
/// With fewer, an atlas would be mostly gutters.
const MIN_TEXELS_PER_TRIANGLE: f32 = 32.0;
/// The range of the atlases that are chosen without being asked for.
const MIN_DEFAULT_SIDE: u32 = 64;
const MAX_DEFAULT_SIDE: u32 = 1024;

/// What a proxy is to be.
#[derive(Clone, Copy)]
pub struct ProxyRequest {
    /// Its number in the chain, by which rules and limits name it.
    pub level: usize,
    pub triangles: usize,
    pub atlas_side: u32,
}

/// A proxy level whose materials are not yet among its model's.
#[derive(Clone, Serialize, Deserialize)]
pub struct BakedLevel {
    /// Its mesh's parts index `materials`.
    pub level: Level,
    materials: Vec<Material>,
    /// Each material's extensions, which a material does not serialise.
    #[serde(with = "as_json")]
    extensions: Vec<Vec<MaterialExtension>>,
    images: Vec<Image>,
}

/// The side of the atlas for a proxy that spans this many pixels.
fn atlas_side(pixels: f32, triangles: usize, settings: &ProxySettings) -> u32 {
    let max = settings.atlas.unwrap_or(MAX_DEFAULT_SIDE);
    let for_charts = (MIN_TEXELS_PER_TRIANGLE * triangles as f32).sqrt();
    let wanted = (TEXELS_PER_PIXEL * pixels).max(for_charts).min(max as f32).ceil() as u32;
    wanted.next_power_of_two().max(MIN_DEFAULT_SIDE).min(max)
}

impl BakedLevel {
    /// Returns `None` if the object has no area to bake.
    pub fn build(
        source: &SourceObject,
        request: ProxyRequest,
        settings: &ChainSettings,
        progress: &Progress,
    ) -> Result<Option<Self>, Cancelled> {
        let kept = without_removed_parts(source, request.level, settings);
        let views = SourceViews::new(source.views.materials, source.index, &kept, settings.views);
        let builder = CandidateBuilder::new(source, &views, settings, &progress.stage(0.05))?;
        let candidates = builder.candidates(request.triangles, &progress.stage(0.2))?;
        if candidates.is_empty() {
            return progress.advance(0.75).map(|()| None);
        }
        let baker = ProxyBaker::new(&views, &source.poses, request, !builder.has_locks());
        let (mut model, stopped_by) = baker.bake_best(candidates, &progress.stage(0.65))?;

        let mut mesh = Arc::unwrap_or_clone(model.objects.remove(0).levels.remove(0));
        let diagnostics = skin::attach(&mut mesh, source, request.level, &settings.proxies);
        let level_0 = source.mesh();
        let hausdorff = HausdorffError::new(level_0, &level_0.triangles, &source.poses);
        let error = hausdorff.error(&mesh, &mesh.triangles, 0.0, &progress.stage(0.05))?;
        let materials = MaterialSamplers::new(&model);
        let drawn = RasterMesh::new(&mesh, &materials);
        let visible_error = source.visible_error_of(drawn, error, &progress.stage(0.05))?;
        let level = Level {
            mesh: Arc::new(mesh),
            error,
            visible_error,
            target: Some(request.triangles),
            stopped_by,
            diagnostics,
            origin: Origin::Proxy,
            ..Level::default()
        };
        let extensions = model.materials.iter().map(|own| own.extensions.clone()).collect();
        Ok(Some(Self { level, materials: model.materials, extensions, images: model.images }))
    }

    /// Adds the materials and images to `model` under names that begin with `name`, and returns the
    /// level that uses them there.
    pub fn add_to(mut self, model: &mut Model, name: &str) -> Level {
        for (material, extensions) in self.materials.iter_mut().zip(self.extensions) {
            material.extensions = extensions;
            material.is_baked = true;
            material.name = format!("{name} {}", material.name);
        }
        for image in &mut self.images {
            image.name = format!("{name} {}", image.name);
        }
        let own = Model { materials: self.materials, images: self.images, ..Model::default() };
        let first_material = model.append_materials(&own);
        for part in &mut Arc::make_mut(&mut self.level.mesh).parts {
            part.material += first_material;
        }
        self.level
    }
}

/// Level 0 without the parts that a rule removes by this level, unless nothing else is left.
fn without_removed_parts<'a>(
    source: &SourceObject<'a>,
    level: usize,
    settings: &ChainSettings,
) -> Cow<'a, Mesh> {
    let mesh = source.mesh();
    let is_kept = |part: &&_| {
        rules::first_level_without(source.model(), source.index, part, settings)
            .is_none_or(|first| level < first)
    };
    if mesh.parts.iter().all(|part| is_kept(&part)) {
        return Cow::Borrowed(mesh);
    }
    let mut kept = Mesh::default();
    for part in mesh.parts.iter().filter(is_kept) {
        kept.append(&mesh.extract(part));
    }
    if kept.triangles.is_empty() { Cow::Borrowed(mesh) } else { Cow::Owned(kept) }
}
