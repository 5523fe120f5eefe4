//! From a mesh back to the polygons and creases that it was authored with.

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cage::{Cage, Linked};
use crate::mesh::Mesh;
use crate::mesh::weld::{Renumbering, Sets, first_equal, look_up, position_key};

/// About 2°.
const ALIKE: f32 = 0.9994;

pub struct Control {
    pub linked: Linked,
    /// By point.
    pub positions: Vec<Vec3>,
    /// By corner, the mesh's vertex.
    pub vertices: Vec<u32>,
}

impl Control {
    pub fn of(mesh: &Mesh, keeps_polygons: bool) -> Self {
        let names = first_equal(mesh.vertices.positions.iter().copied().map(position_key));
        let mut numbers = Renumbering::new(names.len());
        let (mut cage, mut vertices) = (Cage::default(), Vec::new());
        for part in &mesh.parts {
            let (first, mut triangles) =
                (cage.faces.len(), &mesh.triangles[part.triangles.clone()]);
            let creases = part.faces.iter().flat_map(|faces| &faces.creases).map(|crease| {
                let points = look_up(&names, triangles[crease.triangle]);
                ([1, 2].map(|step| points[(crease.corner + step) % 3]), crease.sharpness)
            });
            let creases: FxHashMap<_, _> = creases.collect();
            let counts = part
                .faces
                .iter()
                .filter(|_| keeps_polygons)
                .flat_map(|faces| &faces.triangle_counts);
            let mut add = |face: &[u32]| {
                let name = |corner: usize| names[face[corner % face.len()] as usize];
                let sharpness = |corner| creases.get(&[name(corner), name(corner + 1)]).copied();
                cage.faces.push((0..face.len()).map(|corner| numbers.number(name(corner))));
                cage.sharpness
                    .extend((0..face.len()).map(|corner| sharpness(corner).unwrap_or(0.0)));
                vertices.extend(face);
            };
            let mut counts = counts.map(|&count| count as usize);
            while let Some(own) = triangles.split_off(..counts.next().unwrap_or(1)) {
                let has_area = |&&t: &&[u32; 3]| matches!(look_up(&names, t), [a, b, c] if a != b && b != c && c != a);
                let own: Vec<_> = own.iter().filter(has_area).copied().collect();
                match outline(&own, &names) {
                    Some(polygon) => add(&polygon),
                    None => own.iter().for_each(|triangle| add(triangle)),
                }
            }
            cage.parts.push(first..cage.faces.len());
        }
        cage.points = numbers.old_from_new.len();
        let touching = Linked::new(cage);
        let (points, count) = fans(&touching);
        let mut positions = vec![Vec3::ZERO; count];
        for (&point, &vertex) in points.iter().zip(&vertices) {
            positions[point as usize] = mesh.vertices.positions[vertex as usize];
        }
        let mut cage = Cage { points: count, ..touching.cage };
        cage.faces.items = points;
        Self { linked: Linked::new(cage), positions, vertices }
    }

    /// Makes creases of the edges that bend by more than an angle, and of those along which
    /// `normals` part. If they part wherever it bends, that is flat shading, which says nothing.
    pub fn sharpen(&mut self, angle_deg: Option<f32>, normals: &[Vec3]) {
        let Self { linked, positions, vertices } = &*self;
        let face_normal = |face: &[u32]| {
            let offset = |point: u32| positions[point as usize] - positions[face[0] as usize];
            face.array_windows()
                .map(|&[a, b]| offset(a).cross(offset(b)))
                .sum::<Vec3>()
                .normalize_or_zero()
        };
        let faces: Vec<_> = linked.cage.faces.iter().map(face_normal).collect();
        let agree = |a: u32, b: u32| {
            let [a, b] = [a, b].map(|corner| normals.get(vertices[corner as usize] as usize));
            a.zip(b).is_some_and(|(a, b)| a.dot(*b) > ALIKE)
        };
        let judge = |edge: &super::cage::Edge| {
            let ([a, b], face) =
                (edge.corners, |corner: u32| faces[linked.face_of[corner as usize] as usize]);
            (face(a).dot(face(b)), agree(a, linked.next(b)) || agree(b, linked.next(a)))
        };
        let edges: Vec<_> = linked.edges.iter().map(judge).collect();
        let has_smoothing = edges.iter().any(|&(cosine, is_smooth)| is_smooth && cosine < 0.99);
        for (edge, (cosine, is_smooth)) in self.linked.edges.iter_mut().zip(edges) {
            let is_bent = angle_deg.is_some_and(|angle| cosine < angle.to_radians().cos() - 1e-6);
            if edge.sharpness == 0.0 && (is_bent || has_smoothing && !is_smooth) {
                edge.sharpness = f32::INFINITY;
            }
        }
    }
}

/// For each corner its fan, and the number of fans. Two that only touch are two points, or the
/// surface would be pinched together there.
fn fans(linked: &Linked) -> (Vec<u32>, usize) {
    let mut sets = Sets::new(linked.corners().len());
    for corner in linked.corners() {
        let first = linked.edges[linked.edge_of[corner as usize] as usize].corners[0];
        let mut ends = [first, linked.next(first)];
        ends.rotate_left(usize::from(linked.point(corner) != linked.point(first)));
        sets.merge(corner, ends[0]);
        sets.merge(linked.next(corner), ends[1]);
    }
    let mut numbers = Renumbering::new(sets.len());
    (
        linked.corners().map(|corner| numbers.number(sets.find(corner))).collect(),
        numbers.old_from_new.len(),
    )
}

/// The vertices around some triangles, if they make up one simple polygon.
fn outline(triangles: &[[u32; 3]], names: &[u32]) -> Option<Vec<u32>> {
    if triangles.len() < 2 {
        return None;
    }
    let name = |vertex: u32| names[vertex as usize];
    let sides = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let all: FxHashSet<_> = sides().map(|side| side.map(name)).collect();
    let rim = sides().filter(|&[a, b]| !all.contains(&[name(b), name(a)]));
    let next: FxHashMap<_, _> = rim.map(|[a, b]| (name(a), b)).collect();
    let around =
        std::iter::successors(Some(triangles[0][0]), |&vertex| next.get(&name(vertex)).copied());
    let polygon: Vec<_> = around.take(triangles.len() + 2).collect();
    let distinct: FxHashSet<_> = polygon.iter().map(|&vertex| name(vertex)).collect();
    (distinct.len() == triangles.len() + 2).then_some(polygon)
}
