//! The simplification operators: edge, pair, triangle, cell and vertex collapse. An operator only
//! lists the groups of points that may merge.

use glam::{IVec3, Vec3A};
use rustc_hash::FxHashMap;

use super::SourceMesh;
use super::collapse::Collapser;
use super::surface::{WorkingSurface, other_points};
use crate::settings::Operator;

/// The most points that one collapse merges, which is the capacity of a cell.
const MAX_GROUP_POINTS: usize = 8;
const NONE: u32 = u32::MAX;

/// Lists the candidate collapses of one round. A collapse is identified by a point and a *choice*:
/// the other point, or for triangle and cell collapse the index of the triangle or cell.
pub struct CandidateFinder {
    operator: Operator,
    /// For pair collapse: each point's nearest point on another component, or `NONE`.
    partners: Vec<u32>,
    /// For cell collapse: the cell of which each point is the first member, or `NONE`.
    cell_of_first_point: Vec<u32>,
    cells: Vec<Vec<u32>>,
}

impl CandidateFinder {
    /// `round` shifts the grid, so that no two rounds have the same cell walls.
    pub fn new(source: &SourceMesh, surface: &WorkingSurface, round: u32) -> Self {
        let operator = source.settings.operator;
        let mut finder = Self {
            operator,
            partners: Vec::new(),
            cell_of_first_point: Vec::new(),
            cells: Vec::new(),
        };
        match operator {
            Operator::Pair => finder.partners = partners(source, surface),
            Operator::Cell => {
                finder.cells = cells(surface, round);
                finder.cell_of_first_point = vec![NONE; surface.positions.len()];
                for (index, cell) in (0..).zip(&finder.cells) {
                    finder.cell_of_first_point[cell[0] as usize] = index;
                }
            }
            Operator::Edge | Operator::Triangle | Operator::Vertex => {}
        }
        finder
    }

    /// Lists the choices of the collapses that belong to a point. Only one end lists an edge of a
    /// closed surface, so that its cost is not evaluated twice.
    #[inline(always)]
    pub fn list_choices(&self, collapser: &Collapser, point: u32, choices: &mut Vec<u32>) {
        choices.clear();
        let is_open = collapser.surface.is_open[point as usize];
        let fan = collapser.fan(point);
        match self.operator {
            Operator::Edge | Operator::Pair => {
                // This loop is branchless, because whether a neighbour's index is higher is
                // unpredictable.
                let around = collapser.adjacency.around(point);
                choices.resize(around.len(), 0);
                let mut count = 0;
                for &triangle in around {
                    let points = collapser.surface.triangles[triangle as usize];
                    let [next, _] = other_points(points, point);
                    choices[count] = next;
                    count += usize::from((points[0] != NONE) & ((next > point) | is_open));
                }
                choices.truncate(count);
            }
            Operator::Triangle => {
                choices.extend(fan.filter(|(_, t)| t[0] == point).map(|(t, _)| t))
            }
            Operator::Vertex => {
                let sides = 1 + usize::from(is_open);
                choices
                    .extend(fan.flat_map(|(_, t)| other_points(t, point).into_iter().take(sides)));
            }
            Operator::Cell => {
                let is_whole = |&cell: &u32| {
                    cell != NONE
                        && self.cells[cell as usize].iter().all(|&p| collapser.successor(p) == p)
                };
                choices.extend(Some(self.cell_of_first_point[point as usize]).filter(is_whole));
            }
        }
        if let Some(&partner) = self.partners.get(point as usize).filter(|&&p| p != NONE)
            && let partner = collapser.successor(partner)
            && partner != point
            && collapser.fan(point).next().is_some()
            && collapser.fan(partner).next().is_some()
        {
            choices.push(partner);
        }
    }

    /// Whether every collapse merges two points, so that a choice is the other point. The hot paths
    /// are specialised for this case.
    #[inline(always)]
    pub fn are_pairs(&self) -> bool {
        !matches!(self.operator, Operator::Triangle | Operator::Cell)
    }

    /// The points that a collapse merges. Some may have been merged away since it was listed.
    #[inline(always)]
    pub fn group(&self, collapser: &Collapser, point: u32, choice: u32) -> PointGroup {
        let points = match self.operator {
            Operator::Edge | Operator::Pair | Operator::Vertex => {
                return PointGroup { points: [point, choice, 0, 0, 0, 0, 0, 0], len: 2 };
            }
            Operator::Triangle => &collapser.surface.triangles[choice as usize][..],
            Operator::Cell => &self.cells[choice as usize],
        };
        let mut group = PointGroup { points: [0; MAX_GROUP_POINTS], len: points.len() };
        group.points[..points.len()].copy_from_slice(points);
        group
    }
}

/// The points that one collapse merges.
pub struct PointGroup {
    points: [u32; MAX_GROUP_POINTS],
    len: usize,
}

impl std::ops::Deref for PointGroup {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        &self.points[..self.len]
    }
}

/// For each point, the nearest point on another component within half a typical edge, or `NONE`.
fn partners(source: &SourceMesh, surface: &WorkingSurface) -> Vec<u32> {
    /// The points tried in each grid cell. Trying all of a crowded cell would take quadratic time.
    const MAX_TRIED: usize = 32;
    let max_distance = surface.typical_edge().max(1e-6) / 2.0;
    let cell_of = |position: Vec3A| (position / (2.0 * max_distance)).floor().as_ivec3();
    let mut grid = FxHashMap::<IVec3, Vec<u32>>::default();
    for (point, &position) in (0..).zip(&surface.positions) {
        grid.entry(cell_of(position)).or_default().push(point);
    }
    let component = |point: u32| source.components[surface.point_ids[point as usize] as usize];
    let partner = |(point, &position): (u32, &Vec3A)| {
        let cells = (0..8)
            .map(|i| cell_of(position - max_distance) + IVec3::new(i & 1, i >> 1 & 1, i >> 2));
        let near = cells.filter_map(|cell| grid.get(&cell)).flat_map(|c| c.iter().take(MAX_TRIED));
        near.filter(|&&other| component(other) != component(point))
            .map(|&other| (surface.positions[other as usize].distance(position), other))
            .filter(|&(distance, _)| distance <= max_distance)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(NONE, |(_, other)| other)
    };
    (0..).zip(&surface.positions).map(partner).collect()
}

/// The points of each leaf of a k-d tree that bisects space wherever a cell holds too many.
fn cells(surface: &WorkingSurface, round: u32) -> Vec<Vec<u32>> {
    let shift = (Vec3A::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * round as f32).fract() - 0.5;
    // A coarse mesh allows few large collapses, so the cells' capacity varies from round to round.
    let capacity = [MAX_GROUP_POINTS, 5, 3][round as usize % 3];
    let mut cells = Vec::new();
    let mut stack = vec![((0..surface.positions.len() as u32).collect::<Vec<_>>(), shift, 0)];
    while let Some((points, center, depth)) = stack.pop() {
        if points.len() <= capacity || depth == 72 {
            cells.extend(points.chunks(capacity).filter(|cell| cell.len() > 1).map(Vec::from));
            continue;
        }
        let axis = depth % 3;
        let step = Vec3A::AXES[axis] * 0.5f32.powi(depth as i32 / 3 + 1);
        let is_low = |&point: &u32| surface.positions[point as usize][axis] < center[axis];
        let (low, high) = points.into_iter().partition(is_low);
        stack.extend([(low, center - step, depth + 1), (high, center + step, depth + 1)]);
    }
    cells
}
