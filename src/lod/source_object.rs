//! An object's level 0, with what its other levels are built from and measured against.

use std::sync::Arc;

use super::visibility::triangle_visibility;
use super::visible_error::VisibleError;
use super::{Chain, Level, rules};
use crate::mesh::{Mesh, Model, Object, Poses};
use crate::progress::{Cancelled, Progress};
use crate::raster::{MaterialSamplers, RasterMesh, SourceViews};
use crate::settings::{ChainSettings, Views};
use crate::simplify::SourceMesh;

pub struct SourceObject<'a> {
    /// An index into [`Model::objects`].
    pub index: usize,
    pub poses: Poses<'a>,
    pub views: SourceViews<'a>,
    visible_error: VisibleError,
}

impl<'a> SourceObject<'a> {
    pub fn new(materials: &'a MaterialSamplers<'a>, index: usize, views: Views) -> Self {
        let object = &materials.model.objects[index];
        Self {
            index,
            poses: Poses::of(materials.model, object),
            views: SourceViews::new(materials, index, &object.levels[0], views),
            visible_error: VisibleError::default(),
        }
    }

    pub fn model(&self) -> &'a Model {
        self.views.materials.model
    }

    pub fn object(&self) -> &'a Object {
        &self.model().objects[self.index]
    }

    pub fn mesh(&self) -> &'a Mesh {
        self.views.source
    }

    pub fn chain_of_one(&self) -> Chain {
        let mesh = Arc::clone(&self.object().levels[0]);
        Chain::new(self.poses.sphere(&mesh), vec![Level { mesh, ..Level::default() }])
    }

    /// Prepares level 0 for the simplifier. `min_pixel_size` is the side of the smallest pixel at
    /// which a level will be seen, or zero if that is not known.
    pub fn prepare(
        &self,
        settings: &ChainSettings,
        min_pixel_size: f32,
        progress: &Progress,
    ) -> Result<SourceMesh<'_>, Cancelled> {
        let source = rules::source_mesh(self.model(), self.index, self.mesh(), settings);
        if !settings.builds_by_appearance() {
            return progress.advance(1.0).map(|()| source);
        }
        let visibility = triangle_visibility(&self.views, &self.poses, progress)?;
        let weights = visibility.into_iter().map(|visibility| visibility.weight(settings.hidden));
        Ok(source.judged_by_pictures(&self.views, weights.collect(), min_pixel_size))
    }

    /// A level's visible error in the object's units, given its distance from level 0.
    pub fn visible_error(
        &self,
        level: &Mesh,
        shape_error: f32,
        progress: &Progress,
    ) -> Result<f32, Cancelled> {
        self.visible_error_of(self.views.raster_mesh(level), shape_error, progress)
    }

    /// The same for a level with materials of its own.
    pub fn visible_error_of(
        &self,
        level: RasterMesh,
        shape_error: f32,
        progress: &Progress,
    ) -> Result<f32, Cancelled> {
        self.visible_error.measure(&self.views, &self.poses, level, shape_error, progress)
    }
}
