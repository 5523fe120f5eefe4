//! A four-way bounding volume hierarchy that finds the closest point of a surface, and where a ray
//! hits it.

use glam::{Vec3, Vec3A, Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::oriented_box::OrientedBoxes;
use super::simd::{Vec3x4, closest_on_triangle};
use crate::mesh::weld::corner_values;
use crate::mesh::{Aabb, Mesh};

/// Below this many triangles, handing work to another thread costs more than doing it.
const PARALLEL_TRIANGLES: usize = 4096;

/// A surface consists of slivers if its leaves' boxes have this many times the area of their
/// triangles. Even triangles have two or three times.
const SLIVER_BOX_AREA: f32 = 24.0;

/// A BVH for closest-point and ray queries on triangles. It keeps its own copy of the geometry.
///
/// A *slot* is a triangle's position in the BVH: four times its leaf, plus its SIMD lane.
pub struct TriangleBvh {
    nodes: Vec<BvhNode>,
    /// Tighter boxes around each node's children. It is empty unless the surface consists of slivers.
    oriented_boxes: Vec<OrientedBoxes>,
    /// Each leaf holds four neighbouring triangles. The last leaf repeats a triangle to fill its
    /// lanes.
    leaves: Vec<[Vec3x4; 3]>,
    /// The caller's index of the triangle in each slot.
    triangles: Vec<u32>,
    bounds: Aabb,
}

/// The point of a surface that is closest to another point.
#[derive(Clone, Copy, Debug)]
pub struct ClosestPoint {
    pub triangle: usize,
    /// The weights of the triangle's three corners.
    pub barycentrics: Vec3,
    pub position: Vec3,
    pub distance: f32,
}

#[derive(Clone, Copy)]
struct BvhNode {
    min: Vec3x4,
    max: Vec3x4,
    /// Node indices, or leaf indices with [`LEAF`] set. An unused child has an empty box.
    children: [u32; 4],
}

const LEAF: u32 = 1 << 31;

/// A triangle while the tree is built.
#[derive(Clone, Copy)]
struct BuildTriangle {
    center: Vec3,
    triangle: u32,
}

impl TriangleBvh {
    pub fn of(mesh: &Mesh) -> Self {
        Self::new(&mesh.vertices.positions, &mesh.triangles)
    }

    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let corners = |triangle: u32| corner_values(positions, triangles[triangle as usize]);
        let item =
            |triangle| BuildTriangle { center: corners(triangle).into_iter().sum(), triangle };
        let mut items: Vec<_> = (0..triangles.len() as u32).map(item).collect();
        sort_into_leaves(&mut items);

        let mut order: Vec<_> = items.into_iter().map(|item| item.triangle).collect();
        if let Some(&last) = order.last() {
            order.resize(order.len().next_multiple_of(4), last);
        }
        let mut bvh = Self {
            nodes: Vec::new(),
            oriented_boxes: Vec::new(),
            leaves: Vec::new(),
            triangles: order,
            bounds: Aabb::EMPTY,
        };
        bvh.refit(positions, triangles);
        bvh
    }

    /// Refits the BVH to new positions of the same triangles. Queries stay fast if they moved
    /// little.
    pub fn refit(&mut self, positions: &[Vec3], triangles: &[[u32; 3]]) {
        let leaf = |four: &[u32]| {
            let at = |lane: usize, corner: usize| {
                positions[triangles[four[lane] as usize][corner] as usize]
            };
            let lanes =
                |corner| Vec3x4::of([at(0, corner), at(1, corner), at(2, corner), at(3, corner)]);
            [lanes(0), lanes(1), lanes(2)]
        };
        let fours = self.triangles.par_chunks(4).with_min_len(PARALLEL_TRIANGLES / 4);
        fours.map(leaf).collect_into_vec(&mut self.leaves);
        self.nodes.clear();
        self.oriented_boxes.clear();
        self.bounds = self.add_node(0, self.leaves.len(), self.has_slivers());
    }

    fn has_slivers(&self) -> bool {
        let mut box_area = 0.0;
        let mut triangle_area = 0.0;
        for leaf in (0..self.leaves.len()).step_by(self.leaves.len() / 64 + 1) {
            let size = leaf_bounds(&self.leaves[leaf]).size();
            box_area += size.dot(size.yzx());
            for [a, b, c] in (0..4).map(|lane| self.corners(4 * leaf + lane)) {
                triangle_area += (b - a).cross(c - a).length() / 2.0;
            }
        }
        box_area > SLIVER_BOX_AREA * triangle_area
    }

    /// The closest point, unless the surface has no triangles or `point` is not finite.
    pub fn closest(&self, point: Vec3) -> Option<ClosestPoint> {
        self.closest_filtered(point, f32::INFINITY, |_| true)
    }

    /// The closest point on the triangles that `accepts` passes, if it is nearer than `max_distance`.
    pub fn closest_filtered(
        &self,
        point: Vec3,
        max_distance: f32,
        accepts: impl Fn(usize) -> bool,
    ) -> Option<ClosestPoint> {
        // NaN would be at no distance from the empty box of an unused child.
        if point.is_nan() {
            return None;
        }
        let accepts = |slot: usize| accepts(self.triangles[slot] as usize);
        let (slot, _) = self.search(point, max_distance * max_distance, 0.0, accepts)?;
        let [a, b, c] = self.corners(slot);
        let (barycentrics, squared) = closest_on_triangle(point, [a, b, c]);
        Some(ClosestPoint {
            triangle: self.triangles[slot] as usize,
            barycentrics,
            position: a + (b - a) * barycentrics.y + (c - a) * barycentrics.z,
            distance: squared.sqrt(),
        })
    }

    /// The first triangle on a ray that `accepts` passes, and how far along the ray it is, if that is under `max_distance`. No
    /// component of `direction` may be zero.
    pub fn first_hit(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        accepts: impl Fn(usize) -> bool,
    ) -> Option<(usize, f32)> {
        let (origin, direction) = (Vec3x4::splat(origin), Vec3x4::splat(direction));
        let (slot, distance) = self.traverse(
            |_, node| origin.ray_distances_to_boxes(direction, node.min, node.max),
            |leaf| origin.ray_distances_to_triangles(direction, leaf),
            max_distance,
            0.0,
            |slot| accepts(self.triangle(slot)),
        )?;
        Some((self.triangle(slot), distance))
    }

    /// The slot of the closest triangle, or of any triangle within the distance `enough`, and the
    /// squared distance to it. The search is fastest if the slot `guess` is near.
    #[inline]
    pub(super) fn nearest_slot(&self, point: Vec3, guess: usize, enough: f32) -> (usize, f32) {
        let distances =
            Vec3x4::splat(point).squared_distances_to_triangles(&self.leaves[guess / 4]);
        let guess = (guess / 4 * 4 + distances.min_position(), distances.min_element());
        if guess.1 <= enough * enough {
            return guess;
        }
        self.search(point, guess.1, enough * enough, |_| true).unwrap_or(guess)
    }

    pub(super) fn triangle(&self, slot: usize) -> usize {
        self.triangles[slot] as usize
    }

    pub(super) fn slots(&self) -> usize {
        self.triangles.len()
    }

    #[inline]
    pub(super) fn corners(&self, slot: usize) -> [Vec3; 3] {
        let [a, b, c] = &self.leaves[slot / 4];
        [a.lane(slot % 4), b.lane(slot % 4), c.lane(slot % 4)]
    }

    pub(super) fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// The closest slot to a point. `best`, `enough` and the result are squared distances.
    #[inline]
    fn search(
        &self,
        point: Vec3,
        best: f32,
        enough: f32,
        accepts: impl Fn(usize) -> bool,
    ) -> Option<(usize, f32)> {
        let point = Vec3x4::splat(point);
        self.traverse(
            |index, node| {
                let aligned = point.squared_distances_to_boxes(node.min, node.max);
                let oriented = self.oriented_boxes.get(index);
                oriented.map_or(aligned, |boxes| aligned.max(boxes.squared_distances(point)))
            },
            |leaf| point.squared_distances_to_triangles(leaf),
            best,
            enough,
            accepts,
        )
    }

    /// Traverses nearer children first, and skips those that cannot beat the distance `best`. The
    /// search ends early once `best` is down to `enough`.
    #[inline(always)]
    fn traverse(
        &self,
        to_children: impl Fn(usize, &BvhNode) -> Vec4,
        to_triangles: impl Fn(&[Vec3x4; 3]) -> Vec4,
        mut best: f32,
        enough: f32,
        accepts: impl Fn(usize) -> bool,
    ) -> Option<(usize, f32)> {
        let mut found = None;
        // The stack holds three children for each of at most 16 levels.
        let mut stack = [(0u32, 0f32); 52];
        let mut count = 1;
        while count > 0 && best > enough {
            count -= 1;
            let (child, distance) = stack[count];
            if distance >= best {
                continue;
            }
            if child & LEAF != 0 {
                let leaf = (child & !LEAF) as usize;
                let distances = to_triangles(&self.leaves[leaf]);
                for lane in lanes_below(distances, best) {
                    if distances[lane] < best && accepts(leaf * 4 + lane) {
                        best = distances[lane];
                        found = Some(leaf * 4 + lane);
                    }
                }
                continue;
            }
            let node = &self.nodes[child as usize];
            let distances = to_children(child as usize, node);
            let first = count;
            for lane in lanes_below(distances, best) {
                stack[count] = (node.children[lane], distances[lane]);
                if count > first && stack[count].1 > stack[count - 1].1 {
                    stack.swap(count, count - 1);
                }
                count += 1;
            }
        }
        found.map(|slot| (slot, best))
    }

    /// Adds the subtree over `count` leaves, split as [`sort_into_leaves`] did, and returns its box.
    fn add_node(&mut self, first: usize, count: usize, has_slivers: bool) -> Aabb {
        let node = self.nodes.len();
        let zero = Vec3x4::splat(Vec3::ZERO);
        self.nodes.push(BvhNode { min: zero, max: zero, children: [0; 4] });
        let half = count.div_ceil(2);
        let splits = [0, half.div_ceil(2), half, half + (count - half).div_ceil(2), count];
        if has_slivers {
            let runs =
                [0, 1, 2, 3].map(|lane| &self.leaves[first..][splits[lane]..splits[lane + 1]]);
            self.oriented_boxes.push(OrientedBoxes::around(runs));
        }
        let mut boxes = [Aabb::EMPTY; 4];
        let mut children = [0; 4];
        for lane in 0..4 {
            let first = first + splits[lane];
            let count = splits[lane + 1] - splits[lane];
            if count == 1 {
                children[lane] = first as u32 | LEAF;
                boxes[lane] = leaf_bounds(&self.leaves[first]);
            } else if count > 1 {
                children[lane] = self.nodes.len() as u32;
                boxes[lane] = self.add_node(first, count, has_slivers);
            }
        }
        let (min, max) = (Vec3x4::of(boxes.map(|b| b.min)), Vec3x4::of(boxes.map(|b| b.max)));
        self.nodes[node] = BvhNode { min, max, children };
        boxes.into_iter().fold(Aabb::EMPTY, Aabb::union)
    }
}

#[inline]
fn lanes_below(values: Vec4, limit: f32) -> impl Iterator<Item = usize> {
    let mut mask = values.cmplt(Vec4::splat(limit)).bitmask();
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 3);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

fn leaf_bounds([a, b, c]: &[Vec3x4; 3]) -> Aabb {
    let axes = [[a.x, b.x, c.x], [a.y, b.y, c.y], [a.z, b.z, c.z]];
    Aabb {
        min: axes.map(|[a, b, c]| a.min(b).min(c).min_element()).into(),
        max: axes.map(|[a, b, c]| a.max(b).max(c).max_element()).into(),
    }
}

/// Orders triangles by recursive median splits along the longest axis, in multiples of a leaf.
fn sort_into_leaves(items: &mut [BuildTriangle]) {
    if items.len() <= 4 {
        return;
    }
    let centers = items.iter().step_by(items.len().div_ceil(64)).map(|i| Vec3A::from(i.center));
    let (min, max) = centers
        .fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), |(min, max), c| (min.min(c), max.max(c)));
    let axis = (max - min).max_position();
    let middle = items.len().div_ceil(4).div_ceil(2) * 4;
    items.select_nth_unstable_by(middle, |a, b| a.center[axis].total_cmp(&b.center[axis]));
    let (low, high) = items.split_at_mut(middle);
    if middle > PARALLEL_TRIANGLES {
        rayon::join(|| sort_into_leaves(low), || sort_into_leaves(high));
    } else {
        sort_into_leaves(low);
        sort_into_leaves(high);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_trying_every_triangle_even_when_many_are_degenerate() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [1, 3, 4, 5, 17, 300] {
            let mut on_grid = || Vec3::from_array([(); 3].map(|()| rng.i32(0..5) as f32));
            let positions: Vec<_> = (0..count * 3).map(|_| on_grid()).collect();
            let triangles: Vec<_> = (0..count).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect();
            let bvh = TriangleBvh::new(&positions, &triangles);
            assert!(bvh.closest(Vec3::NAN).is_none());
            for _ in 0..100 {
                let point = on_grid() * 1.3 - 0.7;
                let to =
                    |t: &[u32; 3]| closest_on_triangle(point, t.map(|v| positions[v as usize]));
                let expected = triangles.iter().map(|t| to(t).1).fold(f32::MAX, f32::min).sqrt();
                let found = bvh.closest(point).unwrap();
                assert!((found.distance - expected).abs() < 1e-5);
                assert!((found.position.distance(point) - expected).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn oriented_boxes_around_slivers_lose_no_closest_point() {
        let turn = glam::Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 0.9);
        let wavy = |uv: glam::Vec2| turn * Vec3::new(uv.x, 0.05 * (20.0 * uv.x).sin(), uv.y);
        let strip = crate::mesh::shapes::sheet(500, 1, wavy);
        let bvh = TriangleBvh::of(&strip);
        assert!(!bvh.oriented_boxes.is_empty());
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let point = wavy(glam::Vec2::new(rng.f32(), rng.f32())) + 0.1 * rng.f32().powi(4);
            let to = |&triangle: &[u32; 3]| closest_on_triangle(point, strip.corners(triangle)).1;
            let expected = strip.triangles.iter().map(to).fold(f32::MAX, f32::min).sqrt();
            assert!((bvh.closest(point).unwrap().distance - expected).abs() < 1e-6);
        }
    }

    #[test]
    fn nothing_is_closest_on_an_empty_surface() {
        assert!(TriangleBvh::new(&[], &[]).closest(Vec3::ZERO).is_none());
    }
}
