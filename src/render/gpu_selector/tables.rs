//! The objects, their levels and their thresholds, as the shaders read them.
//! `shaders/select/bindings.wgsl` describes the fields.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::render::Resources;
use crate::select::{LodInfo, LodThresholds, UpgradeHull};
use crate::settings::SelectSettings;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ObjectRow {
    pub box_center: Vec3,
    pub radius: f32,
    pub box_half: Vec3,
    pub disc_coverage: f32,
    pub first_level: u32,
    pub coarsest_level: u32,
    pub coarsest_level_in_use: u32,
    pub cheapest_level: u32,
    pub metric: u32,
    pub follows_scale: u32,
    pub cull_threshold: f32,
    pub importance: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LevelRow {
    pub error: f32,
    pub shape_error: f32,
    pub triangles: u32,
    pub morph_share: f32,
    pub is_impostor: u32,
    pub threshold: f32,
    pub upgrade: u32,
    pub first_submesh: u32,
    pub submesh_count: u32,
    pub draws: u32,
}

pub struct LodTables {
    pub objects: Vec<ObjectRow>,
    /// The levels of each object in turn.
    pub levels: Vec<LevelRow>,
    /// The submeshes of all those levels.
    pub submesh_count: u32,
}

impl LodTables {
    /// Fills in what does not depend on the settings.
    pub fn new(lod_infos: &[LodInfo], resources: &Resources) -> Self {
        let mut tables = Self { objects: Vec::new(), levels: Vec::new(), submesh_count: 0 };
        for (lod_info, chain) in lod_infos.iter().zip(&resources.chains) {
            let hull = UpgradeHull::of(lod_info);
            tables.objects.push(ObjectRow {
                box_center: lod_info.bounds.center(),
                radius: lod_info.radius,
                box_half: lod_info.bounds.size() / 2.0,
                disc_coverage: lod_info.disc_coverage,
                first_level: tables.levels.len() as u32,
                coarsest_level: lod_info.coarsest() as u32,
                cheapest_level: hull.cheapest().into(),
                ..ObjectRow::zeroed()
            });
            for ((number, level), geometry) in (0..).zip(&lod_info.levels).zip(&chain.levels) {
                let upgrade = hull.0.array_windows().find(|[from, _]| *from == number);
                let submesh_count = geometry.submeshes.len() as u32;
                tables.levels.push(LevelRow {
                    error: level.error,
                    shape_error: level.shape_error,
                    triangles: level.triangles,
                    morph_share: level.morph_share,
                    is_impostor: level.is_impostor.into(),
                    threshold: 0.0,
                    upgrade: upgrade.map_or(number, |&[_, to]| to).into(),
                    first_submesh: tables.submesh_count,
                    submesh_count,
                    draws: level.draws,
                });
                tables.submesh_count += submesh_count;
            }
        }
        tables
    }

    /// Fills in what the settings decide. This is how τ reaches the GPU: as each level's threshold.
    pub fn set_thresholds(&mut self, lod_infos: &[LodInfo], settings: &SelectSettings) {
        for (object, lod_info) in self.objects.iter_mut().zip(lod_infos) {
            let thresholds = LodThresholds::new(lod_info, settings);
            object.coarsest_level_in_use = thresholds.in_use().len() as u32 - 1;
            object.metric = thresholds.metric() as u32;
            object.follows_scale = thresholds.follows_scale().into();
            object.cull_threshold = thresholds.cull_threshold();
            object.importance = settings.importance_of(&lod_info.name);
            let levels = &mut self.levels[object.first_level as usize..];
            for (level, threshold) in levels.iter_mut().zip(thresholds.in_use()) {
                // WGSL lets a shader assume that no number is infinite.
                level.threshold = threshold.min(3e38);
            }
        }
    }

    pub fn level(&self, object: usize, level: usize) -> &LevelRow {
        &self.levels[self.objects[object].first_level as usize + level]
    }
}
