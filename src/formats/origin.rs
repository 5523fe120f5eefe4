//! Moving a model to the origin, if it is so far from there that an `f32` would lose its detail.

use std::rc::Rc;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::source::{Draw, SourceFile};
use crate::diagnostic::Code;
use crate::mesh::{Aabb, Property};

/// The distance from the origin, in diagonals of the model, beyond which it is moved. There an
/// `f32` has steps of 1/4,000 of the diagonal.
const MAX_DIAGONALS_FROM_ORIGIN: f64 = 2000.0;

impl SourceFile<'_> {
    /// Converts `f64` positions to `f32`, first subtracting an origin if they are far from zero.
    pub fn narrow_positions(&mut self, positions: &[DVec3]) -> Vec<Vec3> {
        let origin = self.choose_origin(positions.iter().copied(), |origin| origin);
        positions.iter().map(|&position| (position - origin).as_vec3()).collect()
    }

    /// Recentres a file whose nodes carry it far from the origin. With the top nodes moved back,
    /// the distances cancel in the matrices, before they reach a vertex.
    pub fn recenter_far_nodes(&mut self) {
        let rig = &self.model.rig;
        let is_top = |node: usize| rig.nodes[node].parent == self.root;
        let mut channels = rig.animations.iter().flat_map(|animation| &animation.channels);
        if rig.nodes.iter().all(|node| node.translation == Vec3::ZERO)
            || channels
                .any(|channel| channel.property == Property::Translation && is_top(channel.node))
        {
            return;
        }
        let tops: Vec<_> = (0..rig.nodes.len()).filter(|&node| is_top(node)).collect();
        // The origin is rounded to `f32`, so that it is exactly what is subtracted from the nodes.
        let narrow = |origin: DVec3| origin.as_vec3().as_dvec3();
        let origin =
            self.choose_origin(self.drawn_extents().into_iter().flatten(), narrow).as_vec3();
        for top in tops {
            self.model.rig.nodes[top].translation -= origin;
            if let Some(matrix) = self.node_matrices.get_mut(&top) {
                *matrix = Affine3A::from_translation(-origin) * *matrix;
            }
        }
    }

    /// Two opposite corners of the box of each draw, in the file's own space.
    fn drawn_extents(&self) -> Vec<[DVec3; 2]> {
        let mut file_from_node: Vec<DAffine3> = Vec::new();
        for (index, node) in self.model.rig.nodes.iter().enumerate() {
            let own = self.parent_from_node(index).as_daffine3();
            file_from_node.push(match node.parent {
                _ if Some(index) == self.root => DAffine3::IDENTITY,
                Some(parent) => file_from_node[parent] * own,
                None => own,
            });
        }
        let mut boxes = FxHashMap::default();
        let extent = |draw: &Draw| {
            let own = *boxes
                .entry(Rc::as_ptr(&draw.geometry))
                .or_insert_with(|| Aabb::of(draw.geometry.mesh.vertices.positions.iter().copied()));
            let copies =
                draw.instances.iter().flat_map(|all| all.iter().map(|&at| own.transformed(at)));
            let bounds = copies.reduce(Aabb::union).unwrap_or(own);
            let file_from_mesh = match draw.skin.and_then(|skin| self.skins[skin].first()) {
                Some(joint) => file_from_node[joint.node] * joint.node_from_object.as_daffine3(),
                None => file_from_node[draw.node],
            };
            [bounds.min, bounds.max]
                .map(|corner| file_from_mesh.transform_point3(corner.as_dvec3()))
        };
        self.draws.iter().map(extent).collect()
    }

    /// Chooses and records a round origin near the points, or returns zero if they are near enough
    /// to zero already.
    fn choose_origin(
        &mut self,
        points: impl Iterator<Item = DVec3>,
        adjust: fn(DVec3) -> DVec3,
    ) -> DVec3 {
        let nothing = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        let (min, max) = points.fold(nothing, |(min, max), point| (min.min(point), max.max(point)));
        let center = (min + max) / 2.0;
        let diagonal = min.distance(max);
        if !(diagonal > 0.0 && center.length() > MAX_DIAGONALS_FROM_ORIGIN * diagonal) {
            return DVec3::ZERO;
        }
        let step = 10f64.powf(diagonal.log10().floor());
        let origin = adjust((center / step).round() * step);
        self.inputs.warn(
            Code::FarFromOrigin,
            format_args!(
                "the model is far from the origin, so {origin} is subtracted; exports add it back"
            ),
        );
        let root = self.root.map(|root| self.parent_from_node(root)).unwrap_or_default();
        self.model.origin = root.as_daffine3().transform_point3(origin);
        origin
    }
}
