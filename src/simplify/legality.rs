//! What a collapse may not do, and what it loses that no quadric sees.

use std::hint::select_unpredictable;

use glam::Vec3A;

use super::Stop;
use super::collapse::{Collapser, Face};
use super::surface::{DEAD, others};
use crate::settings::Topology;

/// About 75°. Nearer to a right angle, a few collapses in a row fold a face over.
const MIN_TURN_COSINE: f32 = 0.25;
/// A made-up point that closes every open border, so that borders need no rules of their own.
const OUTSIDE: u32 = u32::MAX;

/// The triangles around a group of points. It is reused from step to step.
#[derive(Default)]
pub struct Star {
    /// Both lists have spare entries after their counts.
    survivors: Vec<Face>,
    survivor_count: usize,
    dying: Vec<u32>,
    dying_count: usize,
}

impl Star {
    /// Each triangle is written to both lists and counted in at most one. Branching on which
    /// would be mispredicted so often that it doubles the time of a collapse.
    #[inline(always)]
    pub fn gather(&mut self, mesh: &Collapser, group: &[u32]) {
        let most = group.iter().map(|&point| mesh.fans.around(point).len()).sum::<usize>() + 1;
        if self.dying.len() < most {
            self.dying.resize(most, 0);
            self.survivors.resize(most, Face::default());
        }
        let (mut survivors, mut dying) = (0, 0);
        for (index, &point) in group.iter().enumerate() {
            for &triangle in mesh.fans.around(point) {
                let points = mesh.surface.triangles[triangle as usize];
                let rim = others(points, point);
                let touches = |members: &[u32]| {
                    members.iter().fold(false, |any, &p| any | (p == rim[0]) | (p == rim[1]))
                };
                let (is_live, is_repeat) = (points[0] != DEAD[0], touches(&group[..index]));
                let dies = touches(&group[index + 1..]);
                self.survivors[survivors] = Face { triangle, point, rim };
                self.dying[dying] = triangle;
                survivors += usize::from(is_live & !is_repeat & !dies);
                dying += usize::from(is_live & !is_repeat & dies);
            }
        }
        (self.survivor_count, self.dying_count) = (survivors, dying);
    }

    #[inline(always)]
    pub fn survivors(&self) -> &[Face] {
        &self.survivors[..self.survivor_count]
    }

    #[inline(always)]
    pub fn dying(&self) -> &[u32] {
        &self.dying[..self.dying_count]
    }

    /// Whether merging at a position turns a face too far, or flattens it to a needle.
    #[inline]
    pub fn flips(&self, mesh: &Collapser, position: Vec3A) -> bool {
        let at = |point: u32| mesh.surface.positions[point as usize];
        self.survivors().iter().fold(false, |any, face| {
            let (b, edge) = (at(face.rim[0]), at(face.rim[1]) - at(face.rim[0]));
            let (before, after) = (edge.cross(at(face.point) - b), edge.cross(position - b));
            let (was, is) = (before.length_squared(), after.length_squared());
            let along = before.dot(after) / was;
            // For a face that had no area, `along` is NaN and passes.
            any | (along * along.abs() * was < MIN_TURN_COSINE.powi(2) * is) | (along < 1e-3)
        })
    }

    /// How far the surface reached that vanishes outright with this collapse: a fin, or the last
    /// of a piece. Such a part lies in its own planes, so to its quadric the loss is free.
    #[inline(always)]
    pub fn lost_reach(
        &self,
        mesh: &Collapser,
        group: &[u32],
        position: Vec3A,
    ) -> Result<f32, Stop> {
        if mesh.source.settings.topology == Topology::Keep {
            return if mesh.keeps_topology(group) { Ok(0.0) } else { Err(Stop::Topology) };
        }
        let (surface, mut reach) = (&mesh.surface, 0f32);
        for &triangle in self.dying() {
            let is_merged = |point| group.iter().fold(false, |any, &p| any | (p == point));
            let [a, b, c] = surface.triangles[triangle as usize];
            let tip =
                select_unpredictable(is_merged(a), select_unpredictable(is_merged(b), c, b), a);
            let is_on_rim = |any, face: &Face| any | (face.rim[0] == tip) | (face.rim[1] == tip);
            if !self.survivors().iter().fold(is_merged(tip), is_on_rim) {
                if surface.locked[tip as usize] {
                    return Err(Stop::Locked);
                }
                reach = reach.max(surface.positions[tip as usize].distance(position));
            }
        }
        if self.survivor_count > 0 {
            Ok(reach)
        } else if group.iter().any(|&point| surface.locked[point as usize]) {
            Err(Stop::Locked)
        } else {
            let clearance = mesh.source.clearance(surface.point_names[group[0] as usize]);
            let is_last = self.dying_count == mesh.live_triangles;
            clearance.filter(|_| !is_last).map(|gap| reach.max(2.0 * gap)).ok_or(Stop::Minimum)
        }
    }
}

impl Collapser<'_> {
    /// Whether the group can be merged edge by edge, each passing the link condition.
    fn keeps_topology(&self, group: &[u32]) -> bool {
        let mut numbers: Vec<_> = group.iter().flat_map(|&point| self.fan(point)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let mut patch: Vec<_> = numbers.into_iter().map(|(_, triangle)| triangle).collect();
        let mut lids = Vec::new();
        for &point in group.iter().filter(|&&point| self.surface.is_open[point as usize]) {
            let mut ends: Vec<_> = self.fan(point).flat_map(|(_, t)| others(t, point)).collect();
            ends.sort_unstable();
            let borders = ends.chunk_by(u32::eq).filter(|edge| edge.len() == 1).map(|edge| edge[0]);
            lids.extend(borders.map(|end| [point.min(end), point.max(end), OUTSIDE]));
        }
        lids.sort_unstable();
        lids.dedup();
        patch.extend(lids);

        let (kept, mut waiting) = (group[0], group[1..].to_vec());
        while !waiting.is_empty() {
            let Some(next) = waiting.iter().position(|&p| links_allow(&patch, kept, p)) else {
                return false;
            };
            let point = waiting.swap_remove(next);
            patch.retain(|triangle| !(triangle.contains(&kept) && triangle.contains(&point)));
            patch.as_flattened_mut().iter_mut().filter(|p| **p == point).for_each(|p| *p = kept);
        }
        true
    }
}

/// The link condition (Dey et al. 1999): the ends of an edge have nothing in common but the
/// edge's own triangles.
fn links_allow(patch: &[[u32; 3]], a: u32, b: u32) -> bool {
    let link = |point: u32| {
        let rims = patch.iter().filter(|t| t.contains(&point)).map(|&t| others(t, point));
        let mut rims: Vec<_> = rims.map(|[x, y]| [x.min(y), x.max(y)]).collect();
        rims.sort_unstable();
        let mut points = rims.as_flattened().to_vec();
        points.sort_unstable();
        points.dedup();
        (rims, points)
    };
    let ((rims_a, points_a), (rims_b, points_b)) = (link(a), link(b));
    let tips: Vec<_> =
        rims_a.iter().filter(|rim| rim.contains(&b)).map(|[x, y]| x ^ y ^ b).collect();
    !tips.is_empty()
        && points_a.iter().all(|p| points_b.binary_search(p).is_err() || tips.contains(p))
        && rims_a.iter().all(|rim| rims_b.binary_search(rim).is_err())
}
