//! Levels that do not match level 0: shifted, rescaled, or without one of its materials.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};

use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Aabb, Material, Mesh, Model};
use crate::raster::{MaterialSamplers, OrthoView, RasterMesh, VisibilityBuffer, view_directions};
use crate::units::{length, percent, significant};

/// A level is misplaced only if it lies this share of level 0's diagonal from it, on average.
const MIN_MEAN_DISTANCE: f32 = 0.005;
/// A coarse level has other bounds than its source. It is misplaced only if giving it the same
/// bounds also leaves no more than this share of its distance from the source.
const MAX_DISTANCE_LEFT: f32 = 0.5;
const MAX_SAMPLED_TRIANGLES: usize = 500;
/// A material is missed if it has this share of level 0's picture, and if that share of the level's
/// triangles is at least this many.
const MIN_SEEN_SHARE: f32 = 0.05;
const MIN_TRIANGLES_OF_MATERIAL: f32 = 8.0;
const SURVEY_VIEWS: usize = 8;
const SURVEY_SAMPLES_ACROSS: f32 = 64.0;

/// An object's level 0, ready to be compared with its other levels.
pub struct Reference<'a> {
    model: &'a Model,
    mesh: &'a Mesh,
    bounds: Aabb,
    bvh: TriangleBvh,
    /// For each of its materials, the share of its pictures that shows it.
    seen_shares: BTreeMap<usize, f32>,
}

impl<'a> Reference<'a> {
    pub fn new(materials: &MaterialSamplers<'a>, mesh: &'a Mesh) -> Self {
        let bounds = bounds_of(mesh);
        let seen_shares = seen_shares(RasterMesh::new(mesh, materials), bounds);
        Self { model: materials.model, mesh, bounds, bvh: TriangleBvh::of(mesh), seen_shares }
    }

    /// What is wrong with a level, as predicates. `scale` turns lengths into the model's units.
    pub fn mismatches(&self, level: &Mesh, scale: f32) -> Vec<String> {
        self.misplacement(level, scale).into_iter().chain(self.lost_materials(level)).collect()
    }

    fn misplacement(&self, level: &Mesh, scale: f32) -> Option<String> {
        let stride = level.triangles.len().div_ceil(MAX_SAMPLED_TRIANGLES).max(1);
        // Corners and centres err to opposite sides of a curved source, so no scale suits both.
        let samples = level.triangles.iter().step_by(stride).flat_map(|&triangle| {
            let [a, b, c] = level.corners(triangle);
            [a, (a + b + c) / 3.0]
        });
        let samples: Vec<_> = samples.collect();
        let own = bounds_of(level);
        let mean_distance = |shift: Vec3, factor: f32| {
            let moved =
                samples.iter().map(|&point| own.center() + shift + (point - own.center()) / factor);
            let distances =
                moved.filter_map(|point| self.bvh.closest(point)).map(|own| own.distance);
            distances.sum::<f32>() / samples.len() as f32
        };
        let diagonal = self.bounds.size().length();
        let as_it_is = mean_distance(Vec3::ZERO, 1.0);
        let shift = self.bounds.center() - own.center();
        let factor = own.size().length() / diagonal;
        let is_mended_by = |factor| mean_distance(shift, factor) < MAX_DISTANCE_LEFT * as_it_is;
        if as_it_is <= MIN_MEAN_DISTANCE * diagonal {
            None
        } else if is_mended_by(1.0) {
            let share = percent(shift.length() / diagonal);
            Some(format!(
                "is shifted by {}, which is {share} of its size",
                length(scale * shift.length())
            ))
        } else {
            is_mended_by(factor)
                .then(|| format!("is {} times the size of level 0", significant(factor)))
        }
    }

    fn lost_materials(&self, level: &Mesh) -> Vec<String> {
        let used = |mesh: &Mesh| {
            Vec::from_iter(mesh.drawn_parts().map(|part| &self.model.materials[part.material]))
        };
        let is_among = |own: &Material, others: &[&Material]| {
            others
                .iter()
                .any(|&other| other == own || !own.name.is_empty() && other.name == own.name)
        };
        let (before, after) = (used(self.mesh), used(level));
        // A material of the level's own, such as a proxy's, may stand for any of level 0's.
        let has_colors =
            !level.vertices.color_sets.is_empty() && self.mesh.vertices.color_sets.is_empty();
        let mut new = after.iter().filter(|own| !is_among(own, &before));
        if has_colors || new.clone().any(|own| !is_blank(own) || own.is_baked) {
            return Vec::new();
        }
        let has_blank = new.next().is_some();
        let lost = self.seen_shares.iter().filter_map(|(&index, &share)| {
            let material = &self.model.materials[index];
            let is_missed = share >= MIN_SEEN_SHARE
                && share * level.triangles.len() as f32 >= MIN_TRIANGLES_OF_MATERIAL;
            let is_kept = is_among(material, &after) || has_blank && is_blank(material);
            (is_missed && !is_kept).then(|| {
                format!(
                    "has lost the material {:?}, which shows on {} of level 0",
                    material.name,
                    percent(share)
                )
            })
        });
        lost.collect()
    }
}

/// Whether a material is what a mesh gets when it has none.
fn is_blank(material: &Material) -> bool {
    material.base_color == Vec4::ONE && material.textures().next().is_none()
}

fn bounds_of(mesh: &Mesh) -> Aabb {
    Aabb::of(mesh.triangles.iter().flat_map(|&triangle| mesh.corners(triangle)))
}

fn seen_shares(drawn: RasterMesh, bounds: Aabb) -> BTreeMap<usize, f32> {
    let spacing = (bounds.size().length() / SURVEY_SAMPLES_ACROSS).max(1e-15);
    let corners: Vec<_> = (0..8).map(|corner| bounds.corner(corner)).collect();
    let mut samples = BTreeMap::<usize, f32>::new();
    for to_eye in view_directions(SURVEY_VIEWS, None) {
        for triangle in
            VisibilityBuffer::draw(drawn, &OrthoView::framing(&corners, to_eye, spacing))
                .seen_triangles()
        {
            *samples.entry(drawn.mesh.part_of(triangle).material).or_default() += 1.0;
        }
    }
    let total: f32 = samples.values().sum();
    samples.into_iter().map(|(material, count)| (material, count / total)).collect()
}
