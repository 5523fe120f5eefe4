//! A frame's [`SelectionInput`] as the shaders read it. `shaders/select/uniform.wgsl` describes the
//! fields.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::scene::{CASCADES, View};
use crate::select::{Budget, CostModel, Rule, SelectionInput};
use crate::settings::{CasterLevel, Overload, PredictiveSettings, Transition};

/// The `RULE_*` constants of the shaders.
#[derive(Clone, Copy, Debug)]
pub enum RuleCode {
    ForcedLevel,
    Thresholds,
    Budget,
    ValueThreshold,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ViewUniform {
    pub view_from_offset: [Vec4; 3],
    pub frustum_planes: [Vec4; 4],
    pub eye: Vec3,
    pub focal_px: f32,
    pub size_px: Vec2,
    pub near: f32,
    pub orthographic: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SelectionUniform {
    pub views: [ViewUniform; CASCADES + 3],
    pub clip_from_offset: Mat4,
    pub inspected: Vec4,
    pub saved_per_pixel: Vec2,
    pub shading_px: Vec2,
    pub constant_cost: f32,
    pub cost_per_instance: f32,
    pub cost_per_pixel: f32,
    pub rule: u32,
    pub rule_value: f32,
    pub hysteresis: f32,
    pub hysteresis_weight: f32,
    pub cull_px: f32,
    pub draw_distance: f32,
    pub transition_style: u32,
    pub transition_step: f32,
    pub transition_band: f32,
    pub focus: f32,
    pub motion_per_px: f32,
    pub drops_instances: u32,
    pub frustum_culling: u32,
    pub occlusion_culling: u32,
    pub caster_offset: u32,
    pub uses_normal_bias: u32,
    pub view_count: u32,
    pub shading_tiers: u32,
    pub frame_number: u32,
    pub submesh_count: u32,
    pub ground_height: f32,
    pub has_hlod: u32,
    pub max_triangles: f32,
    pub _padding: [u32; 2],
}

impl ViewUniform {
    fn new(view: &View) -> Self {
        Self {
            view_from_offset: [0, 1, 2].map(|column| view.view_from_offset.col(column).extend(0.0)),
            frustum_planes: view.frustum_planes,
            eye: view.eye,
            focal_px: view.focal_px,
            size_px: view.size_px,
            near: view.near,
            orthographic: view.orthographic.into(),
        }
    }
}

impl SelectionUniform {
    /// Leaves `inspected`, `frame_number`, `submesh_count` and `max_triangles` zero, which only chains need.
    pub fn new(input: &SelectionInput, previous_lod_view: &View) -> Self {
        let &SelectionInput { view, cascades, lod_view, settings, transition, .. } = input;
        let (model, weights) = match input.rule {
            Rule::Budget(Budget { model, .. }, weights)
            | Rule::ValueThreshold(_, model, weights) => (model, weights),
            Rule::ForcedLevel(_) | Rule::Thresholds { .. } => {
                (CostModel::TRIANGLES, PredictiveSettings::default())
            }
        };
        let in_triangles = |cost: f64| (cost / model.per_triangle) as f32;
        let (rule, rule_value) = match input.rule {
            Rule::ForcedLevel(level) if transition.style == Transition::Hard => {
                (RuleCode::ForcedLevel, level.floor())
            }
            Rule::ForcedLevel(level) => (RuleCode::ForcedLevel, level),
            Rule::Thresholds { lod_bias } => (RuleCode::Thresholds, lod_bias),
            Rule::Budget(budget, _) => (RuleCode::Budget, in_triangles(budget.limit)),
            Rule::ValueThreshold(threshold, ..) => (RuleCode::ValueThreshold, threshold),
        };
        let cascade = |index: usize| cascades.get(index).unwrap_or(view);
        let shading = &settings.shading;
        Self {
            views: [view, cascade(0), cascade(1), cascade(2), lod_view, previous_lod_view]
                .map(ViewUniform::new),
            clip_from_offset: view.clip_from_offset,
            saved_per_pixel: model
                .shading_in_triangles()
                .filter(|_| shading.enabled)
                .unwrap_or_default(),
            shading_px: Vec2::new(shading.matte_below_px, shading.per_vertex_below_px),
            constant_cost: in_triangles(model.constant),
            cost_per_instance: in_triangles(model.per_instance),
            cost_per_pixel: in_triangles(model.per_pixel),
            rule: rule as u32,
            rule_value,
            hysteresis: settings.hysteresis,
            hysteresis_weight: input.hysteresis_weight(),
            cull_px: if let Rule::ForcedLevel(_) = input.rule { 0.0 } else { settings.cull_px },
            draw_distance: input.draw_distance(),
            transition_style: transition.style as u32,
            transition_step: input.transition_step().unwrap_or(-1.0),
            transition_band: input.transition_band().unwrap_or(0.0),
            focus: weights.focus,
            motion_per_px: input.motion_per_px(&weights),
            drops_instances: (weights.overload == Overload::Drop).into(),
            frustum_culling: settings.frustum_culling.into(),
            occlusion_culling: settings.occlusion_culling.into(),
            caster_offset: settings.caster_level.offset().into(),
            uses_normal_bias: (settings.caster_level == CasterLevel::Coarser).into(),
            view_count: 1 + cascades.len() as u32,
            shading_tiers: input.shading_tiers() as u32,
            has_hlod: input.open_leaves.is_some().into(),
            ground_height: input.scene.dimensions.ground_height,
            ..Self::zeroed()
        }
    }
}
