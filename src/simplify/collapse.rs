//! The one step that every operator makes: merging a few points into one.

use std::hint::select_unpredictable;

use glam::Vec3A;
use rayon::prelude::*;

use super::Source;
use super::fields::Fields;
use super::lineage::Lineage;
use super::planes::Planes;
use super::quadric::Quadric;
use super::surface::{DEAD, Surface, corner_of};
use crate::mesh::weld::{Fans, Sets};

/// A triangle with one corner in a group that is to be merged.
#[derive(Clone, Copy, Default)]
pub struct Face {
    pub triangle: u32,
    pub point: u32,
    pub rim: [u32; 2],
}

/// A surface during one round of collapses.
pub struct Collapser<'a> {
    pub source: &'a Source<'a>,
    pub surface: Surface,
    /// These may still list dead triangles.
    pub fans: Fans,
    /// For each point, the cost of moving it to its seams and attributes. Empty without any.
    pub appearance: Vec<Quadric>,
    pub fields: Fields,
    /// For each point, the one that it was merged into, or itself.
    successors: Vec<u32>,
    wedges: Sets,
    /// Each removed point and the one that took it in, in the order of the collapses.
    merges: Vec<[u32; 2]>,
    pub live_triangles: usize,
}

impl<'a> Collapser<'a> {
    pub fn new(source: &'a Source<'a>, mut surface: Surface) -> Self {
        let count = surface.positions.len();
        let fans = Fans::new(count, &surface.triangles);
        let planes =
            Planes { source, surface: &surface, fans: &fans, edge: surface.typical_edge() };
        let (appearance, fields) = planes.of_appearance();
        if surface.quadrics.is_empty() {
            let shapes = planes.points().map(|point| planes.of_shape(point));
            (surface.quadrics, surface.is_open) = shapes.unzip();
        }
        Self {
            source,
            fields,
            fans,
            appearance,
            successors: (0..count as u32).collect(),
            wedges: Sets::new(surface.wedge_names.len()),
            merges: Vec::new(),
            live_triangles: surface.triangles.len(),
            surface,
        }
    }

    /// The live triangles around a point, by number and as points.
    #[inline]
    pub fn fan(&self, point: u32) -> impl Iterator<Item = (u32, [u32; 3])> + Clone {
        let triangles = self.fans.around(point).iter();
        triangles.map(|&t| (t, self.surface.triangles[t as usize])).filter(|(_, t)| t[0] != DEAD[0])
    }

    /// The point that stands for this one now.
    pub fn successor(&self, mut point: u32) -> u32 {
        while self.successors[point as usize] != point {
            point = self.successors[point as usize];
        }
        point
    }

    /// Merges a group at a position. `survivors` and `dying` must be all the triangles around it.
    #[inline(always)]
    pub fn apply(&mut self, group: &[u32], survivors: &[Face], dying: &[u32], position: Vec3A) {
        // The survivor's name leads back to the source, which should be near.
        let remoteness = |point: u32| match self.surface.locked[point as usize] {
            true => 0,
            false => {
                self.surface.positions[point as usize].distance_squared(position).to_bits() + 1
            }
        };
        let nearer = |a: u32, &b: &u32| select_unpredictable(remoteness(b) < remoteness(a), b, a);
        let kept = group[1..].iter().fold(group[0], nearer);
        if !self.appearance.is_empty() {
            self.appearance[kept as usize] = self.sum_about(&self.appearance, group, position);
        }
        self.surface.quadrics[kept as usize] =
            self.sum_about(&self.surface.quadrics, group, position);
        self.surface.positions[kept as usize] = position;

        for &triangle in dying {
            if !self.appearance.is_empty() {
                self.join_wedges(triangle as usize, group, kept);
            }
            let points = std::mem::replace(&mut self.surface.triangles[triangle as usize], DEAD);
            self.live_triangles -= usize::from(points != DEAD);
        }
        for face in survivors {
            let points = &mut self.surface.triangles[face.triangle as usize];
            let corner = corner_of(*points, face.point);
            points[corner] = kept;
            if !self.appearance.is_empty() {
                let wedge = &mut self.surface.corners[face.triangle as usize][corner];
                *wedge = self.wedges.find(*wedge);
            }
        }
        for &point in group.iter().filter(|&&point| point != kept) {
            self.fans.clear(point);
            self.surface.is_open[kept as usize] |= self.surface.is_open[point as usize];
            self.successors[point as usize] = kept;
            self.merges.push([point, kept]);
        }
        self.fans.set(kept, survivors.iter().map(|face| face.triangle));
    }

    /// Ends the round. The result says whether anything was merged.
    pub fn finish(mut self, lineage: &mut Lineage) -> (Surface, bool) {
        if self.appearance.is_empty() {
            self.let_wedges_follow_points();
        }
        let wedge_into = std::mem::take(&mut self.wedges).into_names();
        if !self.fields.is_empty() {
            self.settle_values(&wedge_into);
        }
        lineage.record(&self.surface, &self.merges, &wedge_into);
        (self.surface.compacted(), !self.merges.is_empty())
    }

    /// With one part and no attributes, each point has one wedge, which has the same number.
    fn let_wedges_follow_points(&mut self) {
        self.merges.iter().for_each(|&[point, kept]| self.wedges.merge(point, kept));
        self.surface.corners.clone_from(&self.surface.triangles);
    }

    /// A dying triangle makes one wedge of those that it had on the group.
    fn join_wedges(&mut self, triangle: usize, group: &[u32], kept: u32) {
        let (points, wedges) = (self.surface.triangles[triangle], self.surface.corners[triangle]);
        let mut corners = (0..3).filter(|&corner| group.contains(&points[corner]));
        let Some(first) = corners.next() else { return };
        for corner in corners {
            let pair = if points[corner] == kept { [first, corner] } else { [corner, first] };
            let [wedge, into] = pair.map(|corner| self.wedges.find(wedges[corner]));
            if wedge != into && !self.fields.is_empty() {
                let position = self.surface.positions[kept as usize];
                self.appearance[kept as usize] += self.fields.mismatch([wedge, into], position);
                self.fields.merge(wedge, into);
            }
            self.wedges.merge(wedge, into);
        }
    }

    /// Gives each wedge its field's values at its point. Normals and colours stay between those
    /// that were merged, since a steep gradient extrapolates to nonsense.
    fn settle_values(&mut self, wedge_into: &[u32]) {
        let (surface, channels) = (&mut self.surface, &self.source.channels);
        let (width, shading) = (channels.len(), channels.shading());
        let (mut least, mut most) = (surface.values.clone(), surface.values.clone());
        for (wedge, &into) in wedge_into.iter().enumerate() {
            for k in shading.clone() {
                let (value, slot) = (surface.values[wedge * width + k], into as usize * width + k);
                (least[slot], most[slot]) = (least[slot].min(value), most[slot].max(value));
            }
        }
        let mut is_settled = vec![false; wedge_into.len()];
        let live = surface.triangles.iter().zip(&surface.corners).filter(|(t, _)| **t != DEAD);
        for (&point, &wedge) in live.flat_map(|(points, wedges)| points.iter().zip(wedges)) {
            if std::mem::replace(&mut is_settled[wedge as usize], true)
                || surface.locked[point as usize]
            {
                continue;
            }
            let values = self.fields.values_at(wedge, surface.positions[point as usize]);
            for (k, value) in values.enumerate() {
                let slot = wedge as usize * width + k;
                let is_bounded = shading.contains(&k);
                surface.values[slot] =
                    if is_bounded { value.max(least[slot]).min(most[slot]) } else { value };
            }
        }
    }
}
