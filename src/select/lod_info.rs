//! The few numbers that selection needs of an object and its levels.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::lod::{Level, ModelLods};
use crate::mesh::{Aabb, Alpha, Mesh, Model};
use crate::settings::{ErrorModel, Metric};

#[derive(Clone, Debug)]
pub struct LodInfo {
    pub name: String,
    /// The radius of its bounding sphere.
    pub radius: f32,
    /// The size of level 0's bounding box.
    pub size: Vec3,
    /// The largest scale at which its model places it. Switch distances are quoted for that scale.
    pub scale: f32,
    /// The box around every level in every pose.
    pub bounds: Aabb,
    /// A progressive mesh or a cluster DAG has no levels to choose from, and has one entry here,
    /// which describes [`ModelLods::finest_mesh`].
    pub levels: Vec<LodLevel>,
    /// Which error the levels' ε is.
    pub error_model: ErrorModel,
    /// The file's own switch points; see [`crate::mesh::Object::screen_coverage`]. The chain may
    /// have more levels than those.
    pub authored_sizes: Vec<f32>,
    /// The switch points that levels 1, 2, ... were built for, if they were.
    pub fitted: Option<(Metric, Vec<f32>)>,
    /// The share of its sphere's disc that it covers on screen, averaged over all directions.
    pub disc_coverage: f32,
    /// Whether it has a blended material, so that its instances must be drawn from back to front.
    pub blended: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct LodLevel {
    /// ε, under the chain's error model.
    pub error: f32,
    /// How far its seen surface may be from level 0's, by which shadow lookups are offset.
    pub shape_error: f32,
    pub triangles: u32,
    pub draws: u32,
    /// The part of the step to the next level that a morph can cover. A dither does the rest.
    pub morph_share: f32,
    pub is_impostor: bool,
}

/// [`LodLevel::morph_share`] where a morph does not end exactly. It closes most of the gap, and
/// leaves the dither a few frames.
const INEXACT_MORPH_SHARE: f32 = 0.7;
/// A level's distance from level 0 counts the hidden parts that it has dropped. As a shadow's offset
/// that would leak light, so the offset is at most this many times the error that selects the level.
const MAX_SHAPE_IN_ERRORS: f32 = 4.0;

impl LodLevel {
    fn of(level: &Level, error_model: ErrorModel) -> Self {
        let morph_share = match &level.morph {
            None => 0.0,
            Some(morph) if morph.exact => 1.0,
            Some(_) => INEXACT_MORPH_SHARE,
        };
        Self {
            error: level.error_under(error_model),
            shape_error: level.error.min(MAX_SHAPE_IN_ERRORS * level.error_under(error_model)),
            morph_share,
            is_impostor: level.impostor.is_some(),
            ..Self::of_mesh(&level.mesh)
        }
    }

    fn of_mesh(mesh: &Mesh) -> Self {
        Self {
            error: 0.0,
            shape_error: 0.0,
            triangles: mesh.triangles.len() as u32,
            draws: mesh.draws() as u32,
            morph_share: 0.0,
            is_impostor: false,
        }
    }
}

fn used_materials(mesh: &Mesh) -> BTreeSet<usize> {
    mesh.drawn_parts().map(|part| part.material).collect()
}

impl LodInfo {
    /// `index` is the object's within its model.
    pub fn new(model: &Model, lods: &ModelLods, index: usize, scale: f32) -> Self {
        let object = &model.objects[index];
        let radius = lods.sphere(index).radius;
        let finest = &lods.finest_mesh(index);
        let finest_bounds = Aabb::of(finest.vertices.positions.iter().copied());
        let normals = finest.triangles.iter().map(|&triangle| finest.area_normal(triangle));
        let area: f64 = normals.map(|normal| f64::from(normal.length()) / 2.0).sum();
        // By Cauchy's formula, a convex surface's mean silhouette is a quarter of its area.
        let coverage = area as f32 / 4.0 / (std::f32::consts::PI * radius.powi(2));
        let is_blended = |&material: &usize| model.materials[material].alpha == Alpha::Blend;
        let mut info = Self {
            name: object.name.clone(),
            radius,
            size: finest_bounds.size(),
            scale: if scale > 0.0 { scale } else { 1.0 },
            bounds: finest_bounds,
            levels: vec![LodLevel::of_mesh(finest)],
            error_model: ErrorModel::Shape,
            authored_sizes: Vec::new(),
            fitted: None,
            disc_coverage: coverage.min(1.0),
            blended: used_materials(finest).iter().any(is_blended),
        };
        if let Some(chain) = lods.chains().get(index) {
            info.bounds = chain.bounds();
            info.error_model = chain.error_model;
            info.levels =
                chain.levels.iter().map(|level| LodLevel::of(level, chain.error_model)).collect();
            let fitted = || chain.levels[1..].iter().map_while(|level| level.fitted_to);
            info.fitted =
                fitted().next().map(|(metric, _)| (metric, fitted().map(|(_, at)| at).collect()));
            // The file's switch points mean nothing for any other levels than its own.
            if chain.is_authored && object.levels.len() <= chain.levels.len() {
                info.authored_sizes.clone_from(&object.screen_coverage);
            }
        }
        info
    }

    /// The bounding sphere's radius, at the scale at which the model places the object.
    pub fn placed_radius(&self) -> f32 {
        self.radius * self.scale
    }

    /// [`LodLevel::shape_error`] at a fractional level.
    pub fn shape_error_at(&self, level: f32) -> f32 {
        let [fine, coarse] = [level, level.ceil()].map(|at| self.levels[at as usize].shape_error);
        fine + (coarse - fine) * level.fract()
    }

    pub fn coarsest(&self) -> usize {
        self.levels.len() - 1
    }
}
