//! A frame's request and its objects, as the shaders read them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::render::Resources;
use crate::scene::{CASCADES, View};
use crate::select::{self, CostModel, Hull, LodInfo, LodThresholds, Rule};
use crate::settings::{CasterLevel, Overload, PredictiveSettings, SelectSettings, Transition};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Lens {
    pub view_from_offset: [Vec4; 3],
    pub sides: [Vec4; 4],
    pub eye: Vec3,
    pub focal_px: f32,
    pub size_px: Vec2,
    pub near: f32,
    pub orthographic: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Request {
    pub lenses: [Lens; CASCADES + 3],
    pub clip_from_offset: Mat4,
    pub inspected: Vec4,
    pub saved_per_pixel: Vec2,
    pub shading_px: Vec2,
    pub constant: f32,
    pub per_instance: f32,
    pub per_pixel: f32,
    pub rule: u32,
    pub value: f32,
    pub hysteresis: f32,
    pub loyalty: f32,
    pub cull_px: f32,
    pub style: u32,
    pub progress: f32,
    pub band: f32,
    pub focus: f32,
    pub motion_per_px: f32,
    pub drops: u32,
    pub frustum_culling: u32,
    pub occlusion_culling: u32,
    pub caster_offset: u32,
    pub lifts: u32,
    pub views: u32,
    pub tiers: u32,
    pub frame: u32,
    pub runs: u32,
    pub ground_height: f32,
    pub hierarchical: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Object {
    pub box_center: Vec3,
    pub radius: f32,
    pub box_half: Vec3,
    pub fill: f32,
    pub first_level: u32,
    pub coarsest: u32,
    pub coarsest_in_use: u32,
    pub cheapest: u32,
    pub metric: u32,
    pub follows_scale: u32,
    pub least_demand: f32,
    pub importance: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Level {
    pub error: f32,
    pub triangles: u32,
    pub morph_share: f32,
    pub impostor: u32,
    pub limit: f32,
    pub finer: u32,
    pub first_run: u32,
    pub runs: u32,
    pub materials: u32,
}

impl Lens {
    fn of(view: &View) -> Self {
        Self {
            view_from_offset: [0, 1, 2].map(|column| view.view_from_offset.col(column).extend(0.0)),
            sides: view.sides,
            eye: view.eye,
            focal_px: view.focal_px,
            size_px: view.size_px,
            near: view.near,
            orthographic: view.orthographic.into(),
        }
    }
}

impl Request {
    /// All but what only the driver knows: `inspected`, `frame` and `runs`.
    pub fn of(request: &select::Request, last_lod_view: &View) -> Self {
        let select::Request { view, cascades, lod_view, settings, transition, .. } = *request;
        let (no_model, no_weights) = (CostModel::TRIANGLES, PredictiveSettings::default());
        let (rule, value, model, weights) = match request.rule {
            Rule::Level(level) if transition.style == Transition::Hard => {
                (0, level.floor(), no_model, no_weights)
            }
            Rule::Level(level) => (0, level, no_model, no_weights),
            Rule::Thresholds { c } => (1, c, no_model, no_weights),
            Rule::Budget(select::Budget { model, limit }, weights) => {
                (2, (limit / model.per_triangle) as f32, model, weights)
            }
            Rule::Price(price, model, weights) => (3, price, model, weights),
        };
        let in_triangles = |cost: f64| (cost / model.per_triangle) as f32;
        let cascade = |index: usize| cascades.get(index).unwrap_or(view);
        Self {
            lenses: [view, cascade(0), cascade(1), cascade(2), lod_view, last_lod_view]
                .map(Lens::of),
            clip_from_offset: view.clip_from_offset,
            saved_per_pixel: model
                .shading_in_triangles()
                .filter(|_| settings.shading.enabled)
                .unwrap_or_default(),
            shading_px: Vec2::new(
                settings.shading.matte_below_px,
                settings.shading.per_vertex_below_px,
            ),
            constant: in_triangles(model.constant),
            per_instance: in_triangles(model.per_instance),
            per_pixel: in_triangles(model.per_pixel),
            rule,
            value,
            hysteresis: settings.hysteresis,
            loyalty: request.loyalty(),
            cull_px: if let Rule::Level(_) = request.rule { 0.0 } else { settings.cull_px },
            style: transition.style as u32,
            progress: request.progress().unwrap_or(-1.0),
            band: request.band().unwrap_or(0.0),
            focus: weights.focus,
            motion_per_px: request.motion_per_px(&weights),
            drops: (weights.overload == Overload::Drop).into(),
            frustum_culling: settings.frustum_culling.into(),
            occlusion_culling: settings.occlusion_culling.into(),
            caster_offset: settings.caster_level.offset().into(),
            lifts: (settings.caster_level == CasterLevel::Coarser).into(),
            views: 1 + cascades.len() as u32,
            tiers: request.tiers() as u32,
            hierarchical: request.open.is_some().into(),
            ground_height: request.scene.stage.ground_height,
            ..Self::zeroed()
        }
    }
}

/// Levels and runs count through all objects.
pub struct Tables {
    pub objects: Vec<Object>,
    pub levels: Vec<Level>,
    pub runs: u32,
}

impl Tables {
    pub fn new(lod_infos: &[LodInfo], resources: &Resources) -> Self {
        let mut tables = Self { objects: Vec::new(), levels: Vec::new(), runs: 0 };
        for (lod_info, object) in lod_infos.iter().zip(&resources.objects) {
            let hull = Hull::of(lod_info);
            tables.objects.push(Object {
                box_center: lod_info.bounds.center(),
                radius: lod_info.radius,
                box_half: lod_info.bounds.size() / 2.0,
                fill: lod_info.fill,
                first_level: tables.levels.len() as u32,
                coarsest: lod_info.coarsest() as u32,
                cheapest: hull.cheapest().into(),
                ..Object::zeroed()
            });
            for ((number, level), geometry) in (0..).zip(&lod_info.levels).zip(&object.levels) {
                let step = hull.0.array_windows().find(|[from, _]| *from == number);
                let runs = geometry.runs.len() as u32;
                tables.levels.push(Level {
                    error: level.error,
                    triangles: level.triangles,
                    morph_share: level.morph_share,
                    impostor: level.impostor.into(),
                    limit: 0.0,
                    finer: step.map_or(number, |&[_, to]| to).into(),
                    first_run: tables.runs,
                    runs,
                    materials: level.materials,
                });
                tables.runs += runs;
            }
        }
        tables
    }

    /// Fills in what the settings decide.
    pub fn set_thresholds(&mut self, lod_infos: &[LodInfo], settings: &SelectSettings) {
        for (object, lod_info) in self.objects.iter_mut().zip(lod_infos) {
            let lod_thresholds = LodThresholds::new(lod_info, settings);
            object.coarsest_in_use = lod_thresholds.limits().len() as u32 - 1;
            object.metric = lod_thresholds.metric() as u32;
            object.follows_scale = lod_thresholds.follows_scale().into();
            object.least_demand = lod_thresholds.floor();
            object.importance = settings.importance_of(&lod_info.name);
            let levels = &mut self.levels[object.first_level as usize..];
            // A shader may assume that no number is infinite.
            levels
                .iter_mut()
                .zip(lod_thresholds.limits())
                .for_each(|(level, limit)| level.limit = limit.min(3e38));
        }
    }

    pub fn level(&self, object: usize, level: usize) -> &Level {
        &self.levels[self.objects[object].first_level as usize + level]
    }
}
