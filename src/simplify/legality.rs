//! What a collapse may not do, and what it loses that no quadric sees.

use glam::Vec3A;

use super::Stop;
use super::collapse::Collapser;
use super::surface::others;
use crate::settings::Topology;

/// A made-up point that closes every open border, so that borders need no rules of their own.
const OUTSIDE: u32 = u32::MAX;

impl Collapser<'_> {
    /// Whether merging a group at a position turns a face too far, or flattens it to a needle.
    #[inline]
    pub fn flips(&self, group: &[u32], position: Vec3A) -> bool {
        let positions = &self.surface.positions;
        let limit = 0.25f32;
        group.iter().any(|&point| {
            let old = positions[point as usize];
            old != position
                && self.fan(point).any(|(_, triangle)| {
                    let [b, c] = others(triangle, point);
                    if group.iter().any(|&merged| (merged == b) | (merged == c)) {
                        return false;
                    }
                    let (b, c) = (positions[b as usize], positions[c as usize]);
                    let (before, after) = ((c - b).cross(old - b), (c - b).cross(position - b));
                    let (was, is) = (before.length(), after.length());
                    was > 0.0 && before.dot(after) <= limit * was * is.max(was * 1e-3)
                })
        })
    }

    /// How far the surface reached that vanishes outright with this collapse: a fin, or the last
    /// of a piece. Such a part lies in its own planes, so to its quadric the loss is free.
    #[inline]
    pub fn lost_reach(&self, group: &[u32], position: Vec3A) -> Result<f32, Stop> {
        if self.source.settings.topology == Topology::Keep {
            return if self.keeps_topology(group) { Ok(0.0) } else { Err(Stop::Topology) };
        }
        let merged_corners = |t: [u32; 3]| t.iter().filter(|&p| group.contains(p)).count();
        let around = || group.iter().flat_map(|&point| self.fan(point)).map(|(_, t)| t);
        let survivors = || around().filter(|&triangle| merged_corners(triangle) == 1);
        let mut reach = 0f32;
        for &point in &group[1..] {
            for (_, triangle) in self.fan(point).filter(|&(_, t)| merged_corners(t) == 2) {
                let tip = *triangle.iter().find(|p| !group.contains(p)).expect("one is left");
                if !survivors().any(|survivor| survivor.contains(&tip)) {
                    if self.surface.locked[tip as usize] {
                        return Err(Stop::Locked);
                    }
                    reach = reach.max(self.surface.positions[tip as usize].distance(position));
                }
            }
        }
        if survivors().next().is_some() {
            return Ok(reach);
        }
        if group.iter().any(|&point| self.surface.locked[point as usize]) {
            return Err(Stop::Locked);
        }
        let clearance = self.source.clearance(self.surface.point_names[group[0] as usize]);
        let is_last = around().count() >= self.live_triangles;
        clearance.filter(|_| !is_last).map(|gap| reach.max(2.0 * gap)).ok_or(Stop::Minimum)
    }

    /// Whether the group can be merged edge by edge, each passing the link condition.
    fn keeps_topology(&self, group: &[u32]) -> bool {
        let mut numbers: Vec<_> = group.iter().flat_map(|&point| self.fan(point)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let mut patch: Vec<_> = numbers.into_iter().map(|(_, triangle)| triangle).collect();
        let mut lids = Vec::new();
        for &point in group.iter().filter(|&&point| self.is_open[point as usize]) {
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
