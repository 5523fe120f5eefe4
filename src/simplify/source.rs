//! The simplifier's input, analysed once: welded vertices, locked points and connected components.

use std::sync::OnceLock;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::channels::AttributeChannels;
use super::foliage::{AlphaMask, Card, find_cards};
use super::points::{Normalization, weld_points};
use super::seams;
use super::walk::Walker;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::weld::{UnionFind, corner_values};
use crate::mesh::{Aabb, Mesh};
use crate::raster::{Comparer, SourceViews};
use crate::settings::{Foliage, SimplifySettings, Topology};

/// The least weight of a hidden triangle. With none, it could be thrown out into view for free.
const MIN_VISIBILITY: f32 = 0.01;
/// The finest spacing of samples that is worth having, in pixels of the display.
const SPACING_IN_PIXELS: f32 = 0.7;

/// The caller's options for one part of a mesh.
#[derive(Clone, Debug)]
pub struct PartOptions {
    /// The factor on the part's error.
    pub importance: f32,
    pub lock: bool,
    pub double_sided: bool,
    pub alpha_mask: Option<AlphaMask>,
    /// Whether the part is made of leaf cards. `None` leaves that to be detected.
    pub cards: Option<bool>,
}

impl Default for PartOptions {
    fn default() -> Self {
        Self { importance: 1.0, lock: false, double_sided: false, alpha_mask: None, cards: None }
    }
}

/// A mesh prepared for simplification.
pub struct SourceMesh<'a> {
    pub(super) mesh: &'a Mesh,
    pub(super) settings: SimplifySettings,
    pub(super) has_uniform_weights: bool,
    /// For each triangle, the share of it that can be seen. Empty if that is not known.
    visibility: Vec<f32>,
    /// Set if levels are judged by pictures.
    views: Option<&'a SourceViews<'a>>,
    /// The side of the smallest pixel at which a level will be seen, or zero.
    min_pixel_size: f32,
    pub(super) normalization: Normalization,
    pub(super) channels: AttributeChannels,
    /// For each vertex, its point id: the first vertex that is in the same place in every pose.
    pub(super) points: Vec<u32>,
    /// For each vertex, its wedge id: the first vertex of its point with the same part and
    /// attributes.
    pub(super) wedges: Vec<u32>,
    /// For each vertex, the first vertex of its connected component.
    pub(super) components: Vec<u32>,
    /// For each vertex, the index of its part.
    pub(super) parts: Vec<u32>,
    /// For each vertex, whether its normal is that of its face. Such a normal is recomputed from
    /// the simplified face.
    pub(super) is_flat_shaded: Vec<bool>,
    /// For each point id, whether the point may not move.
    pub(super) locked: Vec<bool>,
    /// For each component that may be dropped, how far it reaches from the other components, in
    /// normalised space.
    clearances: FxHashMap<u32, f32>,
    pub(super) part_options: Vec<PartOptions>,
    /// The leaf cards, sorted by part.
    pub(super) cards: Vec<Card>,
    /// The index in `cards` of each component that is a card.
    card_of_component: FxHashMap<u32, usize>,
    wedge_walker: OnceLock<Walker>,
}

impl<'a> SourceMesh<'a> {
    /// `part_options` has an entry for each part.
    pub fn new(mesh: &'a Mesh, settings: SimplifySettings, part_options: Vec<PartOptions>) -> Self {
        Self::with_shared_vertices(mesh, settings, part_options, &[])
    }

    /// Prepares a region of a larger mesh. The `shared` vertices, which the rest also uses, are
    /// locked.
    pub fn with_shared_vertices(
        mesh: &'a Mesh,
        settings: SimplifySettings,
        part_options: Vec<PartOptions>,
        shared: &[u32],
    ) -> Self {
        let used = mesh.triangles.as_flattened().iter();
        let bounds = Aabb::of(used.map(|&vertex| mesh.vertices.positions[vertex as usize]));
        let scale = bounds.size().max_element().max(1e-30).recip();
        let normalization = Normalization { center: bounds.center(), scale };
        let points = weld_points(mesh, normalization, !settings.lock_border && shared.is_empty());
        let over_points = mesh.triangles.iter().map(|t| corner_values(&points, *t));
        let components = UnionFind::connected(points.len(), over_points).into_roots();
        let mut source = Self {
            mesh,
            settings,
            has_uniform_weights: false,
            visibility: Vec::new(),
            views: None,
            min_pixel_size: 0.0,
            normalization,
            channels: AttributeChannels::new(mesh, &settings, normalization.scale),
            components: points.iter().map(|&point| components[point as usize]).collect(),
            parts: part_of_each_vertex(mesh),
            wedges: Vec::new(),
            is_flat_shaded: vec![false; points.len()],
            locked: vec![false; points.len()],
            clearances: FxHashMap::default(),
            points,
            part_options,
            cards: Vec::new(),
            card_of_component: FxHashMap::default(),
            wedge_walker: OnceLock::new(),
        };
        source.weld_wedges();
        source.lock_points();
        for &vertex in shared {
            source.locked[source.points[vertex as usize] as usize] = true;
        }
        let count = mesh.triangles.len() as u32;
        let is_one_component =
            (1..count).all(|triangle| source.component_of(triangle) == source.component_of(0));
        if settings.topology == Topology::Simplify && !is_one_component {
            source.find_foliage();
            source.measure_clearances();
        }
        source
    }

    /// Weights small faces as much as large ones. In a whole scene, where only the worst error
    /// matters, a lamp post would otherwise go before any wall had moved by a tenth of its height.
    pub fn with_uniform_weights(self) -> Self {
        Self { has_uniform_weights: true, ..self }
    }

    /// Weights each triangle by the share of it that can be seen. One that has none may be dropped.
    pub fn with_visibility(self, visibility: Vec<f32>) -> Self {
        Self { visibility, ..self }
    }

    /// Makes reductions aim for the source's look, in `views` with pixels of `min_pixel_size` or
    /// more. Each triangle is weighted by its `visibility`, and may be dropped if it has none.
    pub fn judged_by_pictures(
        self,
        views: &'a SourceViews<'a>,
        visibility: Vec<f32>,
        min_pixel_size: f32,
    ) -> Self {
        Self { views: Some(views), visibility, min_pixel_size, ..self }
    }

    pub(super) fn has_visibility(&self) -> bool {
        !self.visibility.is_empty()
    }

    pub fn is_judged_by_pictures(&self) -> bool {
        self.views.is_some()
    }

    /// What compares a level of this many triangles with the source, unless it is judged by shape or
    /// is too fine for pictures to resolve.
    pub(super) fn comparer(&self, triangles: usize) -> Option<Comparer<'a>> {
        let (views, spacing) = self.views_for(triangles)?;
        Some(Comparer::new(views, spacing))
    }

    /// The source's views and the spacing of their samples, under the same conditions.
    pub(super) fn views_for(&self, triangles: usize) -> Option<(&'a SourceViews<'a>, f32)> {
        let views = self.views.filter(|views| views.resolves(triangles))?;
        Some((views, views.spacing_for(triangles).max(self.min_pixel_size * SPACING_IN_PIXELS)))
    }

    pub fn has_cards(&self) -> bool {
        !self.cards.is_empty()
    }

    /// Whether a triangle is on a leaf card.
    pub fn is_card(&self, triangle: u32) -> bool {
        self.card_of(triangle).is_some()
    }

    pub(super) fn card_of(&self, triangle: u32) -> Option<usize> {
        self.card_at(self.mesh.triangles[triangle as usize][0])
    }

    pub(super) fn card_at(&self, vertex: u32) -> Option<usize> {
        self.has_cards()
            .then(|| self.card_of_component.get(&self.components[vertex as usize]).copied())?
    }

    /// A vertex's position in normalised space.
    #[inline]
    pub(super) fn position(&self, vertex: u32) -> Vec3A {
        self.normalization.apply(self.mesh.vertices.positions[vertex as usize])
    }

    /// Converts a point's position back to the mesh's space. A point that has not moved gets its
    /// original bits.
    pub(super) fn denormalize(&self, point: u32, position: Vec3A) -> Vec3 {
        if position == self.position(point) {
            return self.mesh.vertices.positions[point as usize];
        }
        Vec3::from(position) / self.normalization.scale + self.normalization.center
    }

    /// The factor on the squared errors of a source triangle.
    #[inline]
    pub(super) fn weight(&self, triangle: u32) -> f32 {
        let visibility = self.visibility.get(triangle as usize);
        let visibility = visibility.map_or(1.0, |share| share.max(MIN_VISIBILITY));
        self.importance(triangle).powi(2) * visibility
    }

    /// Whether a triangle is never seen, is not on a leaf card, and nothing asks for it to be kept.
    pub(super) fn is_hidden_solid(&self, triangle: u32) -> bool {
        let is_locked = |vertex: &u32| self.locked[self.points[*vertex as usize] as usize];
        self.visibility.get(triangle as usize) == Some(&0.0)
            && !self.is_card(triangle)
            && self.settings.topology == Topology::Simplify
            && !self.mesh.triangles[triangle as usize].iter().any(is_locked)
    }

    /// The user's factor on the errors of a source triangle.
    #[inline]
    pub(super) fn importance(&self, triangle: u32) -> f32 {
        let part = match self.part_options.len() {
            1 => 0,
            _ => self.parts[self.mesh.triangles[triangle as usize][0] as usize],
        };
        self.part_options[part as usize].importance
    }

    pub(super) fn component_of(&self, triangle: u32) -> u32 {
        self.components[self.mesh.triangles[triangle as usize][0] as usize]
    }

    /// A triangle's component, except that all leaf cards are one layer: among them, which is on top
    /// does not matter.
    pub(super) fn layer_of(&self, triangle: u32) -> u32 {
        if self.is_card(triangle) { u32::MAX } else { self.component_of(triangle) }
    }

    /// The error of dropping the component that holds a vertex, or `None` if it may not be dropped.
    pub(super) fn clearance(&self, vertex: u32) -> Option<f32> {
        self.clearances.get(&self.components[vertex as usize]).copied()
    }

    /// A walker over the source's wedges, which therefore cannot cross a seam.
    pub(super) fn wedge_walker(&self) -> &Walker {
        let triangles = self.mesh.triangles.iter().map(|&t| corner_values(&self.wedges, t));
        self.wedge_walker.get_or_init(|| Walker::new(self.wedges.len(), triangles.collect()))
    }

    fn lock_points(&mut self) {
        for (part, _) in self.mesh.parts.iter().zip(&self.part_options).filter(|(_, c)| c.lock) {
            for &vertex in self.mesh.triangles[part.triangles.clone()].as_flattened() {
                self.locked[self.points[vertex as usize] as usize] = true;
            }
        }
        if self.settings.lock_border {
            for point in seams::border_points(self) {
                self.locked[point as usize] = true;
            }
        }
    }

    /// Detects leaf cards. Thinning moves cards and their borders, so it is off with locked
    /// borders, and on meshes that deform, such as hair on a moving head.
    fn find_foliage(&mut self) {
        let vertices = &self.mesh.vertices;
        let is_still = !vertices.deforms();
        if self.settings.foliage == Foliage::Auto && is_still && !self.settings.lock_border {
            self.cards = find_cards(self);
            self.card_of_component =
                self.cards.iter().map(|card| card.component).zip(0..).collect();
        }
    }

    /// Measures each solid component's clearance from its six extreme vertices. The largest
    /// component is never dropped, nor is one with a locked point.
    fn measure_clearances(&mut self) {
        let mut extremes = FxHashMap::<u32, [Vec3; 6]>::default();
        for &[vertex, ..] in self.mesh.triangles.iter().filter(|t| self.card_at(t[0]).is_none()) {
            let position = self.mesh.vertices.positions[vertex as usize];
            let ends = extremes.entry(self.components[vertex as usize]).or_insert([position; 6]);
            for axis in 0..3 {
                if position[axis] < ends[axis][axis] {
                    ends[axis] = position;
                } else if position[axis] > ends[axis + 3][axis] {
                    ends[axis + 3] = position;
                }
            }
        }
        if extremes.len() < 2 {
            return;
        }
        let size = |ends: &[Vec3; 6]| Aabb::of(*ends).size().length();
        let largest = extremes.iter().max_by(|a, b| size(a.1).total_cmp(&size(b.1))).map(|e| *e.0);
        let held = self
            .locked
            .iter()
            .zip(&self.components)
            .filter(|(locked, _)| **locked)
            .map(|(_, &component)| component);
        for component in held.chain(largest) {
            _ = extremes.remove(&component);
        }
        if extremes.is_empty() {
            return;
        }
        let bvh = TriangleBvh::of(self.mesh);
        let clearance = |(&component, ends): (&u32, &[Vec3; 6])| {
            let is_other =
                |t: usize| self.component_of(t as u32) != component && !self.is_card(t as u32);
            let gaps =
                ends.iter().filter_map(|&end| bvh.closest_filtered(end, f32::INFINITY, is_other));
            (
                component,
                gaps.map(|closest| closest.distance).fold(0.0, f32::max) * self.normalization.scale,
            )
        };
        self.clearances = extremes.par_iter().map(clearance).collect();
    }
}

fn part_of_each_vertex(mesh: &Mesh) -> Vec<u32> {
    let mut parts = vec![0; mesh.vertices.len()];
    for (index, part) in (0..).zip(&mesh.parts).skip(1) {
        let vertices = mesh.triangles[part.triangles.clone()].as_flattened();
        for &vertex in vertices {
            parts[vertex as usize] = index;
        }
    }
    parts
}
