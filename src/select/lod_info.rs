//! The few numbers of a chain that selection needs.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::lod::Chain;
use crate::mesh::{Aabb, Alpha, Material, Mesh, Object};

#[derive(Clone, Debug)]
pub struct LodInfo {
    pub name: String,
    pub radius: f32,
    /// Of its bounding box.
    pub size: Vec3,
    /// The largest at which its model places it. Switch distances are quoted for that one.
    pub scale: f32,
    /// Around every level in every pose.
    pub bounds: Aabb,
    pub levels: Vec<LodLevel>,
    /// The file's own switch points; see [`Object::screen_coverage`].
    pub authored_sizes: Vec<f32>,
    /// The share of its sphere's disc that it covers, averaged over all directions.
    pub fill: f32,
    /// Whether its instances must be drawn from back to front.
    pub blended: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct LodLevel {
    pub error: f32,
    pub triangles: u32,
    pub materials: u32,
    /// The part of the step to the next level that a morph can cover. A dither does the rest.
    pub morph_share: f32,
    pub impostor: bool,
}

/// Long enough for a morph to close most of the gap, and leaves the dither a few frames.
const INEXACT_MORPH_SHARE: f32 = 0.7;

impl LodInfo {
    pub fn new(object: &Object, chain: &Chain, materials: &[Material], scale: f32) -> Self {
        let used = |mesh: &Mesh| -> BTreeSet<_> {
            mesh.parts
                .iter()
                .filter(|part| !part.triangles.is_empty())
                .map(|part| part.material)
                .collect()
        };
        let levels = chain.levels.iter().map(|level| LodLevel {
            error: level.error,
            triangles: level.mesh.triangles.len() as u32,
            materials: used(&level.mesh).len() as u32,
            morph_share: level
                .morph
                .as_ref()
                .map_or(0.0, |morph| if morph.exact { 1.0 } else { INEXACT_MORPH_SHARE }),
            impostor: level.impostor.is_some(),
        });
        let finest = &chain.levels[0].mesh;
        let faces = finest.triangles.iter().map(|&triangle| finest.face(triangle));
        let area: f64 = faces.map(|face| f64::from(face.length()) / 2.0).sum();
        // By Cauchy's formula a convex surface's mean outline is a quarter of its area.
        let layers = area as f32 / 4.0 / (std::f32::consts::PI * chain.sphere.radius.powi(2));
        // The file's switch points mean nothing for any other levels than its own.
        let authored = chain.is_authored
            && object.levels.len() == chain.levels.len()
            && chain.impostor().is_none();
        Self {
            name: object.name.clone(),
            radius: chain.sphere.radius,
            size: Aabb::of(finest.vertices.positions.iter().copied()).size(),
            scale: if scale > 0.0 { scale } else { 1.0 },
            bounds: chain.bounds(),
            levels: levels.collect(),
            authored_sizes: if authored { object.screen_coverage.clone() } else { Vec::new() },
            fill: layers.min(1.0),
            blended: used(finest).iter().any(|&material| materials[material].alpha == Alpha::Blend),
        }
    }

    /// Its radius as its model places it.
    pub fn placed_radius(&self) -> f32 {
        self.radius * self.scale
    }

    /// ε at a place in the chain.
    pub fn error_at(&self, position: f32) -> f32 {
        let [fine, coarse] = [position, position.ceil()].map(|at| self.levels[at as usize].error);
        fine + (coarse - fine) * position.fract()
    }

    pub fn coarsest(&self) -> usize {
        self.levels.len() - 1
    }
}
