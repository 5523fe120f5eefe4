//! Finding the instance under the pointer, and what selection makes of it.

use glam::Vec3;

use super::Viewer;
use crate::mesh::{Mesh, Sphere};
use crate::scene::View;
use crate::select::InstanceSwitch;

/// Picking tests the finest level that has at most this many triangles.
const PICKING_TRIANGLES: usize = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Inspection {
    pub object: usize,
    pub sphere: Sphere,
    /// Its fractional level, if it was drawn.
    pub position: Option<f32>,
    pub distance: f32,
    pub size_px: f32,
    /// The sphere's share of the screen's height.
    pub screen_size: f32,
    /// A level's screen-space error is its ε times this.
    pub px_per_unit: f32,
}

impl Viewer {
    /// Whether other instances probably hide this one. Each is taken for a ball of `solid_share` of
    /// its radius.
    pub fn is_hidden_from(&self, eye: glam::Vec3, instance: usize, solid_share: f32) -> bool {
        let scene = self.scene();
        let radius_of = |index: usize| {
            let other = &scene.instances[index];
            solid_share * other.scale * self.library().lod_infos[other.object as usize].radius
        };
        scene.is_hidden_from(eye, instance, radius_of)
    }
    /// The instance whose surface the ray meets first; or else, since a twig is hard to hit, the
    /// nearest whose sphere it crosses.
    pub fn pick(&self, (origin, direction): (Vec3, Vec3)) -> Option<usize> {
        let crossing = |index: usize| {
            let sphere = self.sphere(index);
            let along = (sphere.center - origin).dot(direction);
            let crosses = along > -sphere.radius
                && sphere.center.distance(origin + direction * along) <= sphere.radius;
            crosses.then_some((along - sphere.radius, index))
        };
        let mut crossed: Vec<_> = (0..self.scene.instances.len()).filter_map(crossing).collect();
        crossed.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut nearest: Option<(f32, usize)> = None;
        for &(entry, index) in &crossed {
            if nearest.is_some_and(|(along, _)| along < entry) {
                break;
            }
            let (asset, object) =
                self.library().asset_of(self.scene.instances[index].object as usize);
            let mesh = asset.lods.mesh_within(object, PICKING_TRIANGLES);
            let to_object = self.scene.world_from_object(index).inverse();
            let hit = first_hit(
                &mesh,
                to_object.transform_point3(origin),
                to_object.transform_vector3(direction),
            );
            if let Some(along) = hit.filter(|&along| nearest.is_none_or(|(best, _)| along < best)) {
                nearest = Some((along, index));
            }
        }
        nearest.or(crossed.iter().copied().find(|&(entry, _)| entry > 0.0)).map(|(_, index)| index)
    }

    pub fn inspect(&self, index: usize, lod_view: &View) -> Option<Inspection> {
        let instance = self.scene.instances.get(index)?;
        let sphere = self.sphere(index);
        let distance = instance.center.distance(lod_view.eye);
        let size_px = 2.0 * sphere.radius * lod_view.px_per_unit(distance);
        Some(Inspection {
            object: instance.object as usize,
            sphere,
            position: self.fractional_level(index),
            distance,
            size_px,
            screen_size: size_px / lod_view.size_px.y,
            px_per_unit: instance.scale * lod_view.px_per_unit(distance - sphere.radius),
        })
    }

    /// The instances that switched in the last frame. Selection on the GPU only counts them.
    pub fn switches(&self) -> impl Iterator<Item = InstanceSwitch> {
        let chains = self.scene_renderer.techniques.cpu_chains.iter();
        let on_cpu = chains.filter(|_| self.selected_on_gpu == Some(false));
        on_cpu.flat_map(|chains| chains.selector.switches())
    }

    fn fractional_level(&self, index: usize) -> Option<f32> {
        if self.selected_on_gpu == Some(true) {
            let (inspected, level) = self.latest_gpu_stats.inspected?;
            return (inspected == index).then_some(level);
        }
        self.scene_renderer.techniques.cpu_chains.as_ref()?.selector.fractional_level(index)
    }

    fn sphere(&self, index: usize) -> Sphere {
        let instance = &self.scene.instances[index];
        Sphere {
            center: instance.center,
            radius: self.library().lod_infos[instance.object as usize].radius * instance.scale,
        }
    }
}

/// How many times `direction` from `origin` the mesh lies (Möller and Trumbore 1997).
fn first_hit(mesh: &Mesh, origin: Vec3, direction: Vec3) -> Option<f32> {
    let hit = |[a, b, c]: [Vec3; 3]| {
        let p = direction.cross(c - a);
        let q = (origin - a).cross(b - a);
        let [u, v, along] =
            [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|x| x / (b - a).dot(p));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && along > 0.0).then_some(along)
    };
    mesh.triangles.iter().filter_map(|&triangle| hit(mesh.corners(triangle))).min_by(f32::total_cmp)
}
