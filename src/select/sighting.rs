//! An instance that some view holds, as the LOD camera measures it.

use std::f32::consts::FRAC_PI_4;

use glam::{BVec2, Vec2, Vec3};

use super::transition::{Choice, Piece, State};
use super::{LodInfo, Request, Workload};
use crate::scene::{Instance, View};
use crate::settings::{CasterLevel, Transition};

/// How many of a cascade's texels from a point its shadow can be looked up, filter and lift
/// together.
pub const LOOKUP_TEXELS: f32 = 8.0;
/// Within so many of its edge, the next cascade is looked up too.
pub const OVERLAP_TEXELS: f32 = 80.0;

#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// Its index in the chunk.
    pub slot: usize,
    pub object: usize,
    /// A bit for each view that holds it: the camera's, and then the cascades.
    pub views: u8,
    /// How many levels coarser it is in the cascades.
    pub caster_offset: u8,
    /// To the sphere's centre.
    pub distance: f32,
    /// At the sphere's nearest point, per unit of the object: ρ is ε times this.
    pub px_per_unit: f32,
    /// The sphere's diameter.
    pub size_px: f32,
    pub covered_px: f32,
    /// What a unit of error is worth to predictive selection.
    pub weight: f32,
    pub choice: Choice,
    pub shading: f32,
    /// Its place in the chain, where that follows from distance and not from time.
    pub banded: Option<f32>,
    /// The dither values below this belong to a proxy.
    pub from: f32,
    pub was_seen: bool,
}

impl Sighting {
    /// Culls against each view, and measures it if it is in any.
    pub fn of(
        slot: usize,
        instance: &Instance,
        state: &State,
        request: &Request,
        lod_info: &LodInfo,
    ) -> Option<Self> {
        let Request { view, lod_view, settings, .. } = request;
        let radius = lod_info.radius * instance.scale;
        let views = views_of(instance.center, radius, request);
        if views == 0 {
            return None;
        }
        let distance = instance.center.distance(lod_view.eye);
        let size_px = 2.0 * radius * lod_view.px_per_unit(distance);
        Some(Self {
            slot,
            object: instance.object as usize,
            views,
            caster_offset: settings.caster_level.offset(),
            distance,
            px_per_unit: instance.scale * lod_view.px_per_unit(distance - radius),
            size_px,
            covered_px: if views & 1 != 0 {
                lod_info.fill * disc_on_screen(view, instance, radius)
            } else {
                0.0
            },
            weight: 0.0,
            choice: Choice {
                level: 0,
                shown: size_px >= settings.cull_px * state.leeway(settings.hysteresis),
            },
            shading: 0.0,
            banded: None,
            from: 0.0,
            was_seen: state.seen,
        })
    }

    pub fn is_in_view(&self) -> bool {
        self.views & 1 != 0
    }

    /// Of this level in all its views.
    pub fn triangles(&self, lod_info: &LodInfo, level: usize) -> u32 {
        let own = lod_info.levels[level].triangles;
        if self.views == 1 {
            return own;
        }
        let caster = (level + usize::from(self.caster_offset)).min(lod_info.coarsest());
        own * u32::from(self.views & 1)
            + lod_info.levels[caster].triangles * (self.views >> 1).count_ones()
    }

    /// Settled at this level, in all its views.
    pub fn workload(&self, lod_info: &LodInfo, level: usize) -> Workload {
        Workload {
            instances: self.views.count_ones(),
            triangles: self.triangles(lod_info, level).into(),
            ..self.fill()
        }
    }

    /// Of one piece in one view.
    pub fn workload_of(&self, lod_info: &LodInfo, view: u8, piece: &Piece) -> Workload {
        let fill = if view == 0 { self.fill() } else { Workload::default() };
        Workload { instances: 1, triangles: lod_info.levels[piece.level].triangles.into(), ..fill }
    }

    fn fill(&self) -> Workload {
        let spared = Vec2::from(BVec2::new(self.shading >= 1.0, self.shading >= 2.0));
        Workload { pixels: self.covered_px, spared: spared * self.covered_px, ..Default::default() }
    }

    /// Calls `each` with all that is drawn of it, and the view that it is drawn in.
    pub fn for_each_piece(
        &self,
        state: &State,
        lod_info: &LodInfo,
        style: Transition,
        mut each: impl FnMut(u8, Piece),
    ) {
        if self.is_in_view() {
            state.pieces(lod_info, style).for_each(|piece| each(0, piece));
        }
        for view in (1..=self.views.ilog2() as u8).filter(|view| self.views >> view & 1 != 0) {
            // A shadow map cannot blend.
            let style = if style == Transition::Blend { Transition::Dither } else { style };
            let caster = state.as_caster(lod_info, self.caster_offset);
            caster.pieces(lod_info, style).for_each(|piece| each(view, piece));
        }
    }

    /// How far along its normals it looks for shadow, in the object's units: far enough to clear
    /// a caster that is not the very surface that is drawn.
    pub fn lift(&self, state: &State, lod_info: &LodInfo, casters: CasterLevel) -> f32 {
        let position = state.as_caster(lod_info, self.caster_offset).position;
        let impostor = lod_info.levels[state.position.ceil() as usize].impostor;
        if casters == CasterLevel::Coarser || impostor { lod_info.error_at(position) } else { 0.0 }
    }
}

/// A bit for each view that needs the sphere. A cascade does if the sphere's shadow can reach
/// into the picture, somewhere that no finer cascade covers.
pub fn views_of(center: Vec3, radius: f32, request: &Request) -> u8 {
    let Request { view, settings, cascades, scene, .. } = request;
    let mut views = u8::from(!settings.frustum_culling || view.sees(center, radius));
    for (bit, cascade) in (1..).zip(*cascades) {
        let (texel, light) = (cascade.focal_px.recip(), cascade.forward());
        let reach = radius + LOOKUP_TEXELS * texel;
        let fall = (center.y + reach - scene.stage.ground_height).max(0.0);
        let end = center + light * fall / (-light.y).max(1e-3);
        let shows = !settings.frustum_culling || view.sees_capsule([center, end], reach);
        views |= u8::from(shows && cascade.sees(center, radius)) << bit;
        if cascade.sees(center, -radius - OVERLAP_TEXELS * texel) {
            break;
        }
    }
    views
}

/// Roughly how many pixels of a sphere's disc lie inside the viewport.
fn disc_on_screen(view: &View, instance: &Instance, radius: f32) -> f32 {
    let center = view.project(instance.center, radius);
    let reach = radius * view.px_per_unit(instance.center.distance(view.eye).max(radius));
    let half = view.size_px / 2.0;
    let square = ((center + reach).min(half) - (center - reach).max(-half)).max(Vec2::ZERO);
    FRAC_PI_4 * square.element_product()
}
