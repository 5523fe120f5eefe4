//! The input, analysed once: which vertices coincide, which are locked, which hang together.

use std::sync::OnceLock;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::channels::Channels;
use super::foliage::{Card, Cutout, find_cards};
use super::points::{Frame, weld_points};
use super::seams;
use super::walk::Walker;
use crate::mesh::distance::SurfaceIndex;
use crate::mesh::weld::{Sets, look_up};
use crate::mesh::{Aabb, Mesh};
use crate::settings::{Foliage, SimplifySettings, Topology};

/// What the caller asks for one part of a mesh.
#[derive(Clone, Debug)]
pub struct PartControl {
    /// Its error counts this many times.
    pub importance: f32,
    pub lock: bool,
    pub double_sided: bool,
    pub cutout: Option<Cutout>,
    /// Whether it is leaf cards, if that is known already.
    pub cards: Option<bool>,
}

impl Default for PartControl {
    fn default() -> Self {
        Self { importance: 1.0, lock: false, double_sided: false, cutout: None, cards: None }
    }
}

/// Each array has an entry for each vertex of the mesh.
pub struct Source<'a> {
    pub(super) mesh: &'a Mesh,
    pub(super) settings: SimplifySettings,
    pub(super) weighs_evenly: bool,
    pub(super) frame: Frame,
    pub(super) channels: Channels,
    /// The first vertex that is in the same place in every pose.
    pub(super) points: Vec<u32>,
    /// The first vertex that also has the same part and attributes.
    pub(super) wedges: Vec<u32>,
    /// The first vertex of the same connected piece.
    pub(super) pieces: Vec<u32>,
    pub(super) parts: Vec<u32>,
    /// Whether its normal is just that of its face. Such a normal follows the face.
    pub(super) faceted: Vec<bool>,
    /// By point.
    pub(super) locked: Vec<bool>,
    /// For each piece that may be dropped, how far it reaches from the others, in the frame.
    clearances: FxHashMap<u32, f32>,
    pub(super) controls: Vec<PartControl>,
    /// In the order of their parts, and their numbers by piece.
    pub(super) cards: Vec<Card>,
    card_numbers: FxHashMap<u32, usize>,
    wedge_walker: OnceLock<Walker>,
}

impl<'a> Source<'a> {
    /// `controls` has an entry for each part.
    pub fn new(mesh: &'a Mesh, settings: SimplifySettings, controls: Vec<PartControl>) -> Self {
        Self::within(mesh, settings, controls, &[])
    }

    /// Of a piece of a larger mesh. The vertices that it shares with the rest stay where they are.
    pub fn within(
        mesh: &'a Mesh,
        settings: SimplifySettings,
        controls: Vec<PartControl>,
        shared: &[u32],
    ) -> Self {
        let used = mesh.triangles.as_flattened().iter();
        let bounds = Aabb::of(used.map(|&vertex| mesh.vertices.positions[vertex as usize]));
        let scale = bounds.size().max_element().max(1e-30).recip();
        let frame = Frame { center: bounds.center(), scale };
        let points = weld_points(mesh, frame, !settings.lock_border && shared.is_empty());
        let over_points = mesh.triangles.iter().map(|t| look_up(&points, *t));
        let pieces = Sets::connected(points.len(), over_points).into_names();
        let mut source = Self {
            mesh,
            settings,
            weighs_evenly: false,
            frame,
            channels: Channels::new(mesh, &settings, frame.scale),
            pieces: points.iter().map(|&point| pieces[point as usize]).collect(),
            parts: part_of_each_vertex(mesh),
            wedges: Vec::new(),
            faceted: vec![false; points.len()],
            locked: vec![false; points.len()],
            clearances: FxHashMap::default(),
            points,
            controls,
            cards: Vec::new(),
            card_numbers: FxHashMap::default(),
            wedge_walker: OnceLock::new(),
        };
        source.weld_wedges();
        source.lock_points();
        shared
            .iter()
            .for_each(|&vertex| source.locked[source.points[vertex as usize] as usize] = true);
        let count = mesh.triangles.len() as u32;
        let is_one_piece =
            (1..count).all(|triangle| source.piece_of(triangle) == source.piece_of(0));
        if settings.topology == Topology::Simplify && !is_one_piece {
            source.find_foliage();
            source.measure_clearances();
        }
        source
    }

    /// Small faces count as much as large ones. In a whole scene, whose worst error is all that
    /// matters, a lamp post would otherwise go before any wall had moved by a tenth of its height.
    pub fn weighing_evenly(self) -> Self {
        Self { weighs_evenly: true, ..self }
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
        self.has_cards().then(|| self.card_numbers.get(&self.pieces[vertex as usize]).copied())?
    }

    #[inline]
    pub(super) fn position(&self, vertex: u32) -> Vec3A {
        self.frame.enter(self.mesh.vertices.positions[vertex as usize])
    }

    /// A point's position in the mesh's own space. One that has not moved is exactly as it was.
    pub(super) fn restore(&self, point: u32, position: Vec3A) -> Vec3 {
        if position == self.position(point) {
            return self.mesh.vertices.positions[point as usize];
        }
        Vec3::from(position) / self.frame.scale + self.frame.center
    }

    /// The factor on the squared errors of a source triangle.
    #[inline]
    pub(super) fn weight(&self, triangle: u32) -> f32 {
        let part = match self.controls.len() {
            1 => 0,
            _ => self.parts[self.mesh.triangles[triangle as usize][0] as usize],
        };
        self.controls[part as usize].importance.powi(2)
    }

    pub(super) fn piece_of(&self, triangle: u32) -> u32 {
        self.pieces[self.mesh.triangles[triangle as usize][0] as usize]
    }

    /// The error of dropping the piece that a vertex is in, if that is allowed.
    pub(super) fn clearance(&self, vertex: u32) -> Option<f32> {
        self.clearances.get(&self.pieces[vertex as usize]).copied()
    }

    /// Walks over the source that cannot cross a seam.
    pub(super) fn wedge_walker(&self) -> &Walker {
        let triangles = self.mesh.triangles.iter().map(|&t| look_up(&self.wedges, t));
        self.wedge_walker.get_or_init(|| Walker::new(self.wedges.len(), triangles.collect()))
    }

    fn lock_points(&mut self) {
        for (part, _) in self.mesh.parts.iter().zip(&self.controls).filter(|(_, c)| c.lock) {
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

    /// Thinning moves cards and their borders, which is wrong for hair on a moving head too.
    fn find_foliage(&mut self) {
        let vertices = &self.mesh.vertices;
        let is_still = !vertices.deforms();
        if self.settings.foliage == Foliage::Auto && is_still && !self.settings.lock_border {
            self.cards = find_cards(self);
            self.card_numbers = self.cards.iter().map(|card| card.piece).zip(0..).collect();
        }
    }

    /// Measures from each solid piece's six extreme vertices. The largest is never dropped, nor is one with a locked point.
    fn measure_clearances(&mut self) {
        let mut extremes = FxHashMap::<u32, [Vec3; 6]>::default();
        for &[vertex, ..] in self.mesh.triangles.iter().filter(|t| self.card_at(t[0]).is_none()) {
            let position = self.mesh.vertices.positions[vertex as usize];
            let ends = extremes.entry(self.pieces[vertex as usize]).or_insert([position; 6]);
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
            .zip(&self.pieces)
            .filter(|(locked, _)| **locked)
            .map(|(_, &piece)| piece);
        held.chain(largest).for_each(|piece| _ = extremes.remove(&piece));
        if extremes.is_empty() {
            return;
        }
        let index = SurfaceIndex::of(self.mesh);
        let clearance = |(&piece, ends): (&u32, &[Vec3; 6])| {
            let is_other = |t: usize| self.piece_of(t as u32) != piece && !self.is_card(t as u32);
            let gaps =
                ends.iter().filter_map(|&end| index.closest_among(end, f32::INFINITY, is_other));
            (piece, gaps.map(|closest| closest.distance).fold(0.0, f32::max) * self.frame.scale)
        };
        self.clearances = extremes.par_iter().map(clearance).collect();
    }
}

fn part_of_each_vertex(mesh: &Mesh) -> Vec<u32> {
    let mut parts = vec![0; mesh.vertices.len()];
    for (index, part) in (0..).zip(&mesh.parts).skip(1) {
        let vertices = mesh.triangles[part.triangles.clone()].as_flattened();
        vertices.iter().for_each(|&vertex| parts[vertex as usize] = index);
    }
    parts
}
