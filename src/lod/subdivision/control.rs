//! Recovers a control mesh: the polygons and creases that a triangle mesh was authored with.

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cage::{Cage, CageTopology};
use crate::mesh::Mesh;
use crate::mesh::weld::{Renumbering, UnionFind, corner_values, weld_positions};

/// The cosine of about 2°, within which two normals count as equal.
const EQUAL_NORMAL_COSINE: f32 = 0.9994;

pub struct ControlMesh {
    pub topology: CageTopology,
    /// For each point, its position.
    pub positions: Vec<Vec3>,
    /// For each corner, its vertex in the mesh.
    pub vertices: Vec<u32>,
}

impl ControlMesh {
    pub fn of(mesh: &Mesh, keeps_polygons: bool) -> Self {
        let point_ids = weld_positions(&mesh.vertices.positions);
        let mut numbers = Renumbering::new(point_ids.len());
        let mut cage = Cage::default();
        let mut vertices = Vec::new();
        for part in &mesh.parts {
            let first = cage.faces.len();
            let mut triangles = &mesh.triangles[part.triangles.clone()];
            let creases = part.faces.iter().flat_map(|faces| &faces.creases).map(|crease| {
                let points = corner_values(&point_ids, triangles[crease.triangle]);
                ([1, 2].map(|step| points[(crease.corner + step) % 3]), crease.sharpness)
            });
            let creases: FxHashMap<_, _> = creases.collect();
            let counts = part
                .faces
                .iter()
                .filter(|_| keeps_polygons)
                .flat_map(|faces| &faces.triangle_counts);
            let mut add = |face: &[u32]| {
                let point_id = |corner: usize| point_ids[face[corner % face.len()] as usize];
                let sharpness =
                    |corner| creases.get(&[point_id(corner), point_id(corner + 1)]).copied();
                cage.faces.push((0..face.len()).map(|corner| numbers.number(point_id(corner))));
                cage.sharpness
                    .extend((0..face.len()).map(|corner| sharpness(corner).unwrap_or(0.0)));
                vertices.extend(face);
            };
            let mut counts = counts.map(|&count| count as usize);
            while let Some(own) = triangles.split_off(..counts.next().unwrap_or(1)) {
                let has_area = |&&t: &&[u32; 3]| matches!(corner_values(&point_ids, t), [a, b, c] if a != b && b != c && c != a);
                let own: Vec<_> = own.iter().filter(has_area).copied().collect();
                match outline(&own, &point_ids) {
                    Some(polygon) => add(&polygon),
                    None => {
                        for triangle in &own {
                            add(triangle);
                        }
                    }
                }
            }
            cage.parts.push(first..cage.faces.len());
        }
        cage.points = numbers.old_from_new.len();
        let welded = CageTopology::new(cage);
        let (points, count) = fans(&welded);
        let mut positions = vec![Vec3::ZERO; count];
        for (&point, &vertex) in points.iter().zip(&vertices) {
            positions[point as usize] = mesh.vertices.positions[vertex as usize];
        }
        let mut cage = Cage { points: count, ..welded.cage };
        cage.faces.items = points;
        Self { topology: CageTopology::new(cage), positions, vertices }
    }

    /// Makes creases of the edges that bend by more than an angle, and of those where `normals` are
    /// split. Normals that are split at every bend are flat shading, and mark no crease.
    pub fn mark_creases(&mut self, angle_deg: Option<f32>, normals: &[Vec3]) {
        let Self { topology, positions, vertices } = &*self;
        let face_normal = |face: &[u32]| {
            let offset = |point: u32| positions[point as usize] - positions[face[0] as usize];
            face.array_windows()
                .map(|&[a, b]| offset(a).cross(offset(b)))
                .sum::<Vec3>()
                .normalize_or_zero()
        };
        let faces: Vec<_> = topology.cage.faces.iter().map(face_normal).collect();
        let agree = |a: u32, b: u32| {
            let [a, b] = [a, b].map(|corner| normals.get(vertices[corner as usize] as usize));
            a.zip(b).is_some_and(|(a, b)| a.dot(*b) > EQUAL_NORMAL_COSINE)
        };
        let cosine_and_smoothness = |edge: &super::cage::Edge| {
            let [a, b] = edge.corners;
            let face = |corner: u32| faces[topology.face_of[corner as usize] as usize];
            (face(a).dot(face(b)), agree(a, topology.next(b)) || agree(b, topology.next(a)))
        };
        let edges: Vec<_> = topology.edges.iter().map(cosine_and_smoothness).collect();
        let has_smoothing = edges.iter().any(|&(cosine, is_smooth)| is_smooth && cosine < 0.99);
        for (edge, (cosine, is_smooth)) in self.topology.edges.iter_mut().zip(edges) {
            let is_bent = angle_deg.is_some_and(|angle| cosine < angle.to_radians().cos() - 1e-6);
            if edge.sharpness == 0.0 && (is_bent || has_smoothing && !is_smooth) {
                edge.sharpness = f32::INFINITY;
            }
        }
    }
}

/// Returns each corner's fan, and the number of fans. Fans that only touch at a point get a point
/// each, or the surface would be pinched together there.
fn fans(topology: &CageTopology) -> (Vec<u32>, usize) {
    let mut sets = UnionFind::new(topology.corners().len());
    for corner in topology.corners() {
        let first = topology.edges[topology.edge_of[corner as usize] as usize].corners[0];
        let mut ends = [first, topology.next(first)];
        ends.rotate_left(usize::from(topology.point(corner) != topology.point(first)));
        sets.merge(corner, ends[0]);
        sets.merge(topology.next(corner), ends[1]);
    }
    let mut numbers = Renumbering::new(sets.len());
    (
        topology.corners().map(|corner| numbers.number(sets.find(corner))).collect(),
        numbers.old_from_new.len(),
    )
}

/// The vertices around some triangles, if they make up one simple polygon.
fn outline(triangles: &[[u32; 3]], point_ids: &[u32]) -> Option<Vec<u32>> {
    if triangles.len() < 2 {
        return None;
    }
    let point_id = |vertex: u32| point_ids[vertex as usize];
    let sides = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let all: FxHashSet<_> = sides().map(|side| side.map(point_id)).collect();
    let rim = sides().filter(|&[a, b]| !all.contains(&[point_id(b), point_id(a)]));
    let next: FxHashMap<_, _> = rim.map(|[a, b]| (point_id(a), b)).collect();
    let around = std::iter::successors(Some(triangles[0][0]), |&vertex| {
        next.get(&point_id(vertex)).copied()
    });
    let polygon: Vec<_> = around.take(triangles.len() + 2).collect();
    let distinct: FxHashSet<_> = polygon.iter().map(|&vertex| point_id(vertex)).collect();
    (distinct.len() == triangles.len() + 2).then_some(polygon)
}
