//! The plan that would build a chain again, from which the user edits it.

use std::sync::Arc;

use super::fit::ViewedObject;
use super::{Chain, Level, Origin};
use crate::mesh::Model;
use crate::settings::{ChainSettings, LevelPlan, PlannedLevel, PlannedMesh};

impl Chain {
    /// `settings` are those that the chain was built with, which had no plan for it.
    pub fn plan(&self, model: &Model, object: usize, settings: &ChainSettings) -> LevelPlan {
        let max_error = |level: &Level| {
            let (metric, value) = level.fitted_to?;
            let viewed = ViewedObject::new(settings.fit.viewing?, model, object, self);
            Some(viewed.max_error_at(viewed.distance_of(metric, value)))
        };
        let planned = |level: &Level| {
            let mut authored = model.objects[object].levels.iter();
            if let Some(number) = authored.position(|own| Arc::ptr_eq(own, &level.mesh)) {
                return PlannedMesh::Authored(number).into();
            }
            let by_count =
                PlannedMesh::Triangles(level.target.unwrap_or(level.mesh.triangles.len()));
            let mesh = max_error(level).map_or(by_count, PlannedMesh::Error);
            PlannedLevel { mesh, proxy: level.origin == Origin::Proxy, atlas: None }
        };
        LevelPlan(self.meshes().iter().map(planned).collect())
    }
}
