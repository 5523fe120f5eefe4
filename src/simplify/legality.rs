//! The legality of a collapse (face flips, the link condition, locks), and the cost of geometry
//! that vanishes unseen by quadrics.

use std::hint::select_unpredictable;

use glam::{Vec3A, Vec4};

use super::StopReason;
use super::collapse::Collapser;
use super::star::{Star, SurvivingFace};
use super::surface::other_points;
use crate::mesh::distance::Vec3x4;
use crate::mesh::weld::HUGE_FAN;
use crate::settings::Topology;

/// The cosine of about 75°, the most that one collapse may rotate a face. Nearer to a right angle,
/// a few collapses in a row fold a face over.
const MIN_ROTATION_COSINE: f32 = 0.25;
/// A virtual point that closes every open border, so that the link condition needs no rules for
/// borders.
const OUTSIDE: u32 = u32::MAX;

impl Star {
    /// Collects only the triangles of `tip`, and returns whether those are all fins on an edge of `base`
    /// that stays. Visiting a huge fan for each of its fins would take quadratic time.
    #[inline(always)]
    pub fn gather_fins(&mut self, collapser: &Collapser, tip: u32, base: u32) -> bool {
        let Collapser { surface, adjacency, source, .. } = collapser;
        let fan = adjacency.around(base);
        if fan.len() <= HUGE_FAN || source.settings.topology == Topology::Keep {
            return false;
        }
        let stays = |end: u32| {
            [fan[0], fan[fan.len() - 1]].into_iter().any(|triangle| {
                let points = surface.triangles[triangle as usize];
                points.contains(&end) && !points.contains(&tip)
            })
        };
        let is_fin = |face: &SurvivingFace| {
            face.opposite_edge.contains(&base) && face.opposite_edge.into_iter().all(stays)
        };
        self.gather(surface, adjacency, &[tip]);
        let are_fins = !self.survivors().is_empty() && self.survivors().iter().all(is_fin);
        self.collapse_survivors();
        // Of two points in one place, either might be kept.
        let [tip, base] = [tip, base].map(|point| surface.positions[point as usize]);
        are_fins && tip.distance_squared(base) > 0.0
    }

    /// Whether merging at a position rotates a face too far, or makes it a sliver.
    #[inline]
    pub fn flips(&self, collapser: &Collapser, position: Vec3A) -> bool {
        let flips_any = |faces: &[SurvivingFace]| {
            let lanes = |point_of: fn(&SurvivingFace) -> u32| {
                let at = |lane: usize| {
                    let face = &faces[lane.min(faces.len() - 1)];
                    collapser.surface.positions[point_of(face) as usize]
                };
                Vec3x4::transposed([at(0), at(1), at(2), at(3)])
            };
            let b = lanes(|face| face.opposite_edge[0]);
            let edge = lanes(|face| face.opposite_edge[1]) - b;
            let before = edge.cross(lanes(|face| face.point) - b);
            let after = edge.cross(Vec3x4::splat(position.into()) - b);
            let was = before.dot(before);
            let is = after.dot(after);
            let along = before.dot(after) / was;
            // For a face that had no area, `along` is NaN and passes.
            let is_turned = (along * along.abs() * was).cmplt(MIN_ROTATION_COSINE.powi(2) * is);
            (is_turned | along.cmplt(Vec4::splat(1e-3))).any()
        };
        self.survivors().chunks(4).any(flips_any)
    }

    /// The extent of any surface that this collapse removes outright, such as a fin or the last of
    /// a component, or why the collapse is illegal. Such a surface lies in its own planes, so its
    /// quadric sees no error in the loss.
    #[inline(always)]
    pub fn vanishing_extent(
        &self,
        collapser: &Collapser,
        group: &[u32],
        position: Vec3A,
    ) -> Result<f32, StopReason> {
        if collapser.source.settings.topology == Topology::Keep {
            return if collapser.keeps_topology(group) {
                Ok(0.0)
            } else {
                Err(StopReason::Topology)
            };
        }
        let surface = &collapser.surface;
        let mut extent = 0f32;
        for &triangle in self.collapsing() {
            let is_merged = |point| group.iter().fold(false, |any, &p| any | (p == point));
            let [a, b, c] = surface.triangles[triangle as usize];
            let tip =
                select_unpredictable(is_merged(a), select_unpredictable(is_merged(b), c, b), a);
            let is_on_link = |any, face: &SurvivingFace| {
                any | (face.opposite_edge[0] == tip) | (face.opposite_edge[1] == tip)
            };
            if !self.survivors().iter().fold(is_merged(tip), is_on_link) {
                if surface.locked[tip as usize] {
                    return Err(StopReason::Locked);
                }
                extent = extent.max(surface.positions[tip as usize].distance(position));
            }
        }
        if !self.survivors().is_empty() {
            Ok(extent)
        } else if group.iter().any(|&point| surface.locked[point as usize]) {
            Err(StopReason::Locked)
        } else {
            let clearance = collapser.source.clearance(surface.point_ids[group[0] as usize]);
            let is_last = self.collapsing().len() == collapser.live_triangles;
            clearance
                .filter(|_| !is_last)
                .map(|gap| extent.max(2.0 * gap))
                .ok_or(StopReason::Minimum)
        }
    }
}

impl Collapser<'_> {
    /// Whether the group can be merged edge by edge, each passing the link condition.
    fn keeps_topology(&self, group: &[u32]) -> bool {
        let mut star: Vec<_> = group.iter().flat_map(|&point| self.fan(point)).collect();
        star.sort_unstable();
        star.dedup();
        let mut patch: Vec<_> = star.into_iter().map(|(_, triangle)| triangle).collect();
        let mut caps = Vec::new();
        for &point in group.iter().filter(|&&point| self.surface.is_open[point as usize]) {
            let mut ends: Vec<_> =
                self.fan(point).flat_map(|(_, t)| other_points(t, point)).collect();
            ends.sort_unstable();
            let borders = ends.chunk_by(u32::eq).filter(|edge| edge.len() == 1).map(|edge| edge[0]);
            caps.extend(borders.map(|end| [point.min(end), point.max(end), OUTSIDE]));
        }
        caps.sort_unstable();
        caps.dedup();
        patch.extend(caps);

        let kept = group[0];
        let mut unmerged = group[1..].to_vec();
        while !unmerged.is_empty() {
            let Some(next) =
                unmerged.iter().position(|&p| satisfies_link_condition(&patch, kept, p))
            else {
                return false;
            };
            let point = unmerged.swap_remove(next);
            patch.retain(|triangle| !(triangle.contains(&kept) && triangle.contains(&point)));
            for p in patch.as_flattened_mut().iter_mut().filter(|p| **p == point) {
                *p = kept;
            }
        }
        true
    }
}

/// The link condition (Dey et al. 1999): the links of an edge's two ends share only the link of the
/// edge.
fn satisfies_link_condition(patch: &[[u32; 3]], a: u32, b: u32) -> bool {
    let link = |point: u32| {
        let edges = patch.iter().filter(|t| t.contains(&point)).map(|&t| other_points(t, point));
        let mut edges: Vec<_> = edges.map(|[x, y]| [x.min(y), x.max(y)]).collect();
        edges.sort_unstable();
        let mut points = edges.as_flattened().to_vec();
        points.sort_unstable();
        points.dedup();
        (edges, points)
    };
    let (edges_a, points_a) = link(a);
    let (edges_b, points_b) = link(b);
    let opposite_points: Vec<_> = edges_a
        .iter()
        .filter(|opposite_edge| opposite_edge.contains(&b))
        .map(|[x, y]| x ^ y ^ b)
        .collect();
    !opposite_points.is_empty()
        && points_a
            .iter()
            .all(|p| points_b.binary_search(p).is_err() || opposite_points.contains(p))
        && edges_a.iter().all(|opposite_edge| edges_b.binary_search(opposite_edge).is_err())
}
