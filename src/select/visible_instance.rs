//! Culling one instance and measuring it on screen.

use std::f32::consts::FRAC_PI_4;

use glam::{BVec2, Vec2};

use super::frustum::frustum_cull;
use super::transition::{InstanceState, LevelDraw, LodChoice};
use super::{LodInfo, SelectionInput, Workload};
use crate::scene::{Instance, View};
use crate::settings::{CasterLevel, Transition};

/// An instance that passed frustum culling, for the length of one frame.
#[derive(Clone, Copy, Debug)]
pub struct VisibleInstance {
    /// Its index within its chunk.
    pub slot: usize,
    pub object: usize,
    /// The views that draw it; see [`frustum_cull`].
    pub view_mask: u8,
    /// How many levels coarser it is in the shadow cascades.
    pub caster_offset: u8,
    /// From the LOD view's eye to the centre of the bounding sphere.
    pub center_distance: f32,
    /// The pixels that one unit of the object covers at the sphere's nearest point. A level's
    /// screen-space error is its ε times this.
    pub px_per_object_unit: f32,
    /// The sphere's diameter on screen.
    pub size_px: f32,
    /// An estimate of the pixels that it shades.
    pub covered_px: f32,
    /// Under predictive selection, the benefit of removing one unit of error from it.
    pub benefit_weight: f32,
    /// This frame's choice, which [`InstanceState`] then moves towards.
    pub choice: LodChoice,
    /// Its shading tier; see [`super::shading`].
    pub shading_tier: f32,
    /// Its fractional level, if distance and not time drives transitions.
    pub level_in_band: Option<f32>,
    /// Pixels whose dither value is below this belong to an HLOD proxy that is fading.
    pub dither_start: f32,
    pub was_in_view: bool,
    /// The level that it had chosen in the last frame, if it has visibly switched from that.
    pub switched_from: Option<u8>,
}

impl VisibleInstance {
    /// Returns `None` if the instance is outside every frustum.
    pub fn cull(
        slot: usize,
        instance: &Instance,
        state: &InstanceState,
        input: &SelectionInput,
        lod_info: &LodInfo,
    ) -> Option<Self> {
        let SelectionInput { view, lod_view, settings, .. } = input;
        let radius = lod_info.radius * instance.scale;
        let view_mask = frustum_cull(instance.center, radius, input);
        if view_mask == 0 {
            return None;
        }
        let center_distance = instance.center.distance(lod_view.eye);
        let size_px = 2.0 * radius * lod_view.px_per_unit(center_distance);
        let hysteresis_scale = state.hysteresis_scale(settings.hysteresis);
        Some(Self {
            slot,
            object: instance.object as usize,
            view_mask,
            caster_offset: settings.caster_level.offset(),
            center_distance,
            px_per_object_unit: instance.scale * lod_view.px_per_unit(center_distance - radius),
            size_px,
            covered_px: if view_mask & 1 != 0 {
                lod_info.disc_coverage * disc_area_px(view, instance, radius)
            } else {
                0.0
            },
            benefit_weight: 0.0,
            choice: LodChoice {
                level: 0,
                shown: size_px >= settings.cull_px * hysteresis_scale
                    && center_distance <= input.draw_distance(),
            },
            shading_tier: 0.0,
            level_in_band: None,
            dither_start: 0.0,
            was_in_view: state.was_in_view,
            switched_from: None,
        })
    }

    /// False if it only casts a shadow into the picture.
    pub fn is_in_camera_view(&self) -> bool {
        self.view_mask & 1 != 0
    }

    /// The triangles of one level, summed over the views that draw the instance.
    pub fn triangles_in_all_views(&self, lod_info: &LodInfo, level: usize) -> u32 {
        let triangles = lod_info.levels[level].triangles;
        if self.view_mask == 1 {
            return triangles;
        }
        let caster = (level + usize::from(self.caster_offset)).min(lod_info.coarsest());
        triangles * u32::from(self.view_mask & 1)
            + lod_info.levels[caster].triangles * (self.view_mask >> 1).count_ones()
    }

    /// What the instance costs in all its views when it rests at one level.
    pub fn settled_workload(&self, lod_info: &LodInfo, level: usize) -> Workload {
        Workload {
            instances: self.view_mask.count_ones(),
            triangles: self.triangles_in_all_views(lod_info, level).into(),
            ..self.pixel_workload()
        }
    }

    /// What one level draw costs in one view.
    pub fn draw_workload(&self, lod_info: &LodInfo, view: u8, draw: &LevelDraw) -> Workload {
        let pixels = if view == 0 { self.pixel_workload() } else { Workload::default() };
        Workload { instances: 1, triangles: lod_info.levels[draw.level].triangles.into(), ..pixels }
    }

    fn pixel_workload(&self) -> Workload {
        let is_cheap = Vec2::from(BVec2::new(self.shading_tier >= 1.0, self.shading_tier >= 2.0));
        Workload {
            pixels: self.covered_px,
            cheap_pixels: is_cheap * self.covered_px,
            ..Default::default()
        }
    }

    /// Calls `visit` with each view's index and each level that is drawn in that view.
    pub fn for_each_level_draw(
        &self,
        state: &InstanceState,
        lod_info: &LodInfo,
        style: Transition,
        mut visit: impl FnMut(u8, LevelDraw),
    ) {
        if self.is_in_camera_view() {
            for draw in state.level_draws(lod_info, style) {
                visit(0, draw);
            }
        }
        let last_view = self.view_mask.ilog2() as u8;
        for cascade in (1..=last_view).filter(|view| self.view_mask >> view & 1 != 0) {
            // A shadow map cannot blend.
            let style = if style == Transition::Blend { Transition::Dither } else { style };
            for draw in state.as_caster(lod_info, self.caster_offset).level_draws(lod_info, style) {
                visit(cascade, draw);
            }
        }
    }

    /// The shadow's normal bias, in the object's units. Where the caster is not the very surface
    /// that is drawn, the bias must clear the caster's error.
    pub fn normal_bias(
        &self,
        state: &InstanceState,
        lod_info: &LodInfo,
        casters: CasterLevel,
    ) -> f32 {
        let caster_level = state.as_caster(lod_info, self.caster_offset).fractional_level;
        let is_impostor = lod_info.levels[state.fractional_level.ceil() as usize].is_impostor;
        if casters == CasterLevel::Coarser || is_impostor {
            lod_info.shape_error_at(caster_level)
        } else {
            0.0
        }
    }
}

/// Roughly how many pixels of a sphere's disc lie inside the viewport.
fn disc_area_px(view: &View, instance: &Instance, radius: f32) -> f32 {
    let center_px = view.project(instance.center, radius);
    let radius_px = radius * view.px_per_unit(instance.center.distance(view.eye).max(radius));
    let half_screen = view.size_px / 2.0;
    let square =
        (center_px + radius_px).min(half_screen) - (center_px - radius_px).max(-half_screen);
    FRAC_PI_4 * square.max(Vec2::ZERO).element_product()
}
