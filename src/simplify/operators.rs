//! The classic operators. Each only says which groups of points may merge.

use glam::{IVec3, Vec3A};
use rustc_hash::FxHashMap;

use super::Source;
use super::collapse::Collapser;
use super::surface::{Surface, others};
use crate::settings::Operator;

/// The most points in a cell.
const MAX_GROUP: usize = 8;
const NONE: u32 = u32::MAX;

/// The steps on offer during one round. A step is a point and a *choice*: another point, or for
/// triangle and cell collapse the number of the triangle or cell.
pub struct Steps {
    operator: Operator,
    /// For each point, a near one on another piece.
    partners: Vec<u32>,
    /// For each point, the cell that it is the first of.
    leads: Vec<u32>,
    cells: Vec<Vec<u32>>,
}

impl Steps {
    /// `round` shifts the grid, so that no two rounds have the same cell walls.
    pub fn new(source: &Source, surface: &Surface, round: u32) -> Self {
        let operator = source.settings.operator;
        let mut steps =
            Self { operator, partners: Vec::new(), leads: Vec::new(), cells: Vec::new() };
        match operator {
            Operator::Pair => steps.partners = partners(source, surface),
            Operator::Cell => {
                steps.cells = cells(surface, round);
                steps.leads = vec![NONE; surface.positions.len()];
                for (index, cell) in (0..).zip(&steps.cells) {
                    steps.leads[cell[0] as usize] = index;
                }
            }
            Operator::Edge | Operator::Triangle | Operator::Vertex => {}
        }
        steps
    }

    /// Lists the steps that a point offers. One point offers each, so none is priced twice.
    #[inline(always)]
    pub fn list_choices(&self, mesh: &Collapser, point: u32, choices: &mut Vec<u32>) {
        choices.clear();
        let is_open = mesh.surface.is_open[point as usize];
        let fan = mesh.fan(point);
        match self.operator {
            Operator::Edge | Operator::Pair => {
                // Branchless, since whether a neighbour's number is higher is a toss of a coin.
                let around = mesh.fans.around(point);
                choices.resize(around.len(), 0);
                let mut count = 0;
                for &triangle in around {
                    let points = mesh.surface.triangles[triangle as usize];
                    let [next, _] = others(points, point);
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
                choices.extend(fan.flat_map(|(_, t)| others(t, point).into_iter().take(sides)));
            }
            Operator::Cell => {
                let is_whole = |&cell: &u32| {
                    cell != NONE
                        && self.cells[cell as usize].iter().all(|&p| mesh.successor(p) == p)
                };
                choices.extend(Some(self.leads[point as usize]).filter(is_whole));
            }
        }
        if let Some(&partner) = self.partners.get(point as usize).filter(|&&p| p != NONE)
            && let partner = mesh.successor(partner)
            && partner != point
            && mesh.fan(point).next().is_some()
            && mesh.fan(partner).next().is_some()
        {
            choices.push(partner);
        }
    }

    /// Whether a choice is the other end of a pair, which is what the hot paths are made for.
    #[inline(always)]
    pub fn are_pairs(&self) -> bool {
        !matches!(self.operator, Operator::Triangle | Operator::Cell)
    }

    /// The points of a step. Some may have been merged away since it was offered.
    #[inline(always)]
    pub fn group(&self, mesh: &Collapser, point: u32, choice: u32) -> Group {
        let points = match self.operator {
            Operator::Edge | Operator::Pair | Operator::Vertex => {
                return Group { points: [point, choice, 0, 0, 0, 0, 0, 0], len: 2 };
            }
            Operator::Triangle => &mesh.surface.triangles[choice as usize][..],
            Operator::Cell => &self.cells[choice as usize],
        };
        let mut group = Group { points: [0; MAX_GROUP], len: points.len() };
        group.points[..points.len()].copy_from_slice(points);
        group
    }
}

pub struct Group {
    points: [u32; MAX_GROUP],
    len: usize,
}

impl std::ops::Deref for Group {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        &self.points[..self.len]
    }
}

/// For each point, the nearest on another piece within half a typical edge.
fn partners(source: &Source, surface: &Surface) -> Vec<u32> {
    /// Looking at all of a crowded cell would take quadratic time.
    const MAX_TRIED: usize = 32;
    let reach = surface.typical_edge().max(1e-6) / 2.0;
    let cell_of = |position: Vec3A| (position / (2.0 * reach)).floor().as_ivec3();
    let mut grid = FxHashMap::<IVec3, Vec<u32>>::default();
    for (point, &position) in (0..).zip(&surface.positions) {
        grid.entry(cell_of(position)).or_default().push(point);
    }
    let piece = |point: u32| source.pieces[surface.point_names[point as usize] as usize];
    let partner = |(point, &position): (u32, &Vec3A)| {
        let cells =
            (0..8).map(|i| cell_of(position - reach) + IVec3::new(i & 1, i >> 1 & 1, i >> 2));
        let near = cells.filter_map(|cell| grid.get(&cell)).flat_map(|c| c.iter().take(MAX_TRIED));
        near.filter(|&&other| piece(other) != piece(point))
            .map(|&other| (surface.positions[other as usize].distance(position), other))
            .filter(|&(distance, _)| distance <= reach)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(NONE, |(_, other)| other)
    };
    (0..).zip(&surface.positions).map(partner).collect()
}

/// The leaves of a grid that is halved wherever a cell holds too many points.
fn cells(surface: &Surface, round: u32) -> Vec<Vec<u32>> {
    let shift = (Vec3A::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * round as f32).fract() - 0.5;
    // A coarse mesh has little room for large groups, so rounds take turns with smaller ones.
    let capacity = [MAX_GROUP, 5, 3][round as usize % 3];
    let mut cells = Vec::new();
    let mut waiting = vec![((0..surface.positions.len() as u32).collect::<Vec<_>>(), shift, 0)];
    while let Some((points, center, depth)) = waiting.pop() {
        if points.len() <= capacity || depth == 72 {
            cells.extend(points.chunks(capacity).filter(|cell| cell.len() > 1).map(Vec::from));
            continue;
        }
        let axis = depth % 3;
        let step = Vec3A::AXES[axis] * 0.5f32.powi(depth as i32 / 3 + 1);
        let is_low = |&point: &u32| surface.positions[point as usize][axis] < center[axis];
        let (low, high) = points.into_iter().partition(is_low);
        waiting.extend([(low, center - step, depth + 1), (high, center + step, depth + 1)]);
    }
    cells
}
