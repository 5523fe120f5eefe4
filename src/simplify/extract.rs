//! From the working surface back to a mesh with every attribute.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::surface::Surface;
use super::{Source, transfer};
use crate::mesh::weld::Renumbering;
use crate::mesh::{Mesh, Part, Vertices};

/// A simplified mesh, and where in the source it came from.
#[derive(Clone)]
pub struct Reduction {
    pub mesh: Arc<Mesh>,
    /// For each triangle, the source triangle that it once was.
    pub origins: Vec<u32>,
    /// For each vertex.
    pub(super) point_names: Vec<u32>,
    pub(super) wedge_names: Vec<u32>,
}

/// One mesh from surfaces that share no triangle, but for those whose origin `is_gone`. `place`
/// may move each named point.
pub(super) fn extract(
    source: &Source,
    surfaces: &[&Surface],
    is_gone: impl Fn(u32) -> bool,
    place: impl Fn(u32, Vec3) -> Vec3,
) -> Reduction {
    let mut draft = Draft::default();
    surfaces.iter().for_each(|surface| draft.add(source, surface));
    for (position, &name) in draft.vertices.positions.iter_mut().zip(&draft.point_names) {
        *position = place(name, *position);
    }
    draft.triangles.retain(|&(origin, _)| !is_gone(origin));
    draft.triangles.sort_by_key(|&(origin, _)| origin);
    draft.drop_repeats(source);
    if source.faceted.contains(&true) {
        draft.shade_facets(source);
    }
    let start_of = |origin| draft.triangles.partition_point(|&(own, _)| (own as usize) < origin);
    let part = |part: &Part| Part {
        triangles: start_of(part.triangles.start)..start_of(part.triangles.end),
        faces: None,
        ..part.clone()
    };
    let parts: Vec<_> = source.mesh.parts.iter().map(part).collect();
    let mut local = vec![u32::MAX; draft.vertices.len()];
    for part in &parts {
        order_for_cache(&mut draft.triangles[part.triangles.clone()], &mut local);
    }

    let mut used = Renumbering::new(draft.vertices.len());
    let triangles = draft.triangles.iter().map(|(_, t)| t.map(|v| used.number(v))).collect();
    Reduction {
        mesh: Arc::new(Mesh {
            vertices: draft.vertices.gather(&used.old_from_new),
            triangles,
            parts,
        }),
        origins: draft.triangles.iter().map(|&(origin, _)| origin).collect(),
        point_names: used.gather(&draft.point_names),
        wedge_names: used.gather(&draft.wedge_names),
    }
}

#[derive(Default)]
struct Draft {
    vertices: Vertices,
    point_names: Vec<u32>,
    wedge_names: Vec<u32>,
    /// Each with its origin.
    triangles: Vec<(u32, [u32; 3])>,
}

impl Draft {
    /// Adds a vertex for each wedge.
    fn add(&mut self, source: &Source, surface: &Surface) {
        let mut points = vec![0; surface.wedge_names.len()];
        for (&wedge, &point) in
            surface.corners.as_flattened().iter().zip(surface.triangles.as_flattened())
        {
            points[wedge as usize] = point;
        }
        let name = |&point: &u32| surface.point_names[point as usize];
        let positions =
            points.iter().map(|p| source.restore(name(p), surface.positions[*p as usize]));
        let mut vertices =
            transfer::from_source(source, &surface.wedge_names, &points, positions.collect());

        let (channels, rows) = (&source.channels, (0..points.len() as u32).map(|w| surface.row(w)));
        if !channels.normal.is_empty() {
            let normal =
                |row: &[f32]| Vec3::from_slice(&row[channels.normal.clone()]).normalize_or_zero();
            vertices.normals = rows.clone().map(normal).collect();
        }
        let color_set = |start| rows.clone().map(|row| Vec4::from_slice(&row[start..])).collect();
        vertices.color_sets = channels.colors.clone().step_by(4).map(color_set).collect();
        square_up_tangents(&mut vertices);

        let first = self.vertices.len() as u32;
        let triangles = surface.corners.iter().map(|wedges| wedges.map(|wedge| wedge + first));
        self.triangles.extend(surface.origins.iter().copied().zip(triangles));
        self.vertices.append(&vertices);
        self.point_names.extend(points.iter().map(name));
        self.wedge_names.extend(&surface.wedge_names);
    }

    /// Layers that have been pressed together can leave several fins of one part on the same
    /// corners. They would fight for depth, so only the first stays. Triangles go in pairs, back
    /// to back, which keeps a closed mesh closed.
    fn drop_repeats(&mut self, source: &Source) {
        let mut stacks = FxHashMap::<_, [u32; 2]>::default();
        let mut place = |&(origin, triangle): &(u32, [u32; 3])| {
            let mut points = triangle.map(|vertex| self.point_names[vertex as usize]);
            let [a, b, c] = points;
            let authored = source.mesh.triangles[origin as usize];
            if points == authored.map(|vertex| source.points[vertex as usize]) {
                return None;
            }
            points.sort_unstable();
            let part = source.mesh.parts.partition_point(|p| p.triangles.end <= origin as usize);
            let side = usize::from((a < b) ^ (b < c) ^ (c < a));
            let count = &mut stacks.entry((part, points)).or_default()[side];
            *count += 1;
            (*count > 1).then_some(((part, points), side, *count))
        };
        let repeats: Vec<_> = self.triangles.iter().map(&mut place).collect();
        let mut is_paired = repeats.iter().map(|repeat| {
            repeat.is_some_and(|(stack, side, count)| stacks[&stack][1 - side] >= count)
        });
        self.triangles.retain(|_| is_paired.next() == Some(false));
    }

    /// Gives flat-shaded triangles the normals of their new faces, splitting vertices to do so.
    fn shade_facets(&mut self, source: &Source) {
        let mut copied: Vec<_> = (0..self.vertices.len() as u32).collect();
        let mut normals = std::mem::take(&mut self.vertices.normals);
        let mut copies = FxHashMap::default();
        for (origin, triangle) in &mut self.triangles {
            let first = source.mesh.triangles[*origin as usize][0] as usize;
            if !source.faceted[first] {
                continue;
            }
            let [a, b, c] = triangle.map(|vertex| self.vertices.positions[vertex as usize]);
            let old = source.mesh.vertices.normals[first];
            let new =
                (b - a).normalize_or_zero().cross((c - a).normalize_or_zero()).normalize_or(old);
            // A bent quad keeps its one normal, and with it its diagonal stays invisible.
            let is_untouched =
                [a, b, c] == source.mesh.corners(source.mesh.triangles[*origin as usize]);
            let normal = if is_untouched { old } else { new };
            for vertex in triangle {
                *vertex = *copies
                    .entry((*vertex, (normal * 128.0).round().as_ivec3()))
                    .or_insert_with(|| {
                        copied.push(*vertex);
                        normals.push(normal);
                        copied.len() as u32 - 1
                    });
            }
        }
        self.vertices = Vertices { normals, ..self.vertices.gather(&copied) };
        square_up_tangents(&mut self.vertices);
        for names in [&mut self.point_names, &mut self.wedge_names] {
            *names = copied.iter().map(|&vertex| names[vertex as usize]).collect();
        }
    }
}

/// Makes tangents unit vectors at right angles to their normals. Absent ones stay zero.
fn square_up_tangents(vertices: &mut Vertices) {
    for (tangent, &normal) in vertices.tangents.iter_mut().zip(&vertices.normals) {
        if tangent.w != 0.0 {
            let across = tangent.truncate().reject_from_normalized(normal).try_normalize();
            let any = || normal.normalize_or(Vec3::Z).any_orthonormal_vector();
            *tangent = across.unwrap_or_else(any).extend(tangent.w);
        }
    }
}

/// Reorders one part's triangles. `local` numbers its vertices, which no other part uses.
fn order_for_cache(triangles: &mut [(u32, [u32; 3])], local: &mut [u32]) {
    let mut count = 0;
    let mut number = |vertex: u32| {
        if local[vertex as usize] == u32::MAX {
            (local[vertex as usize], count) = (count, count + 1);
        }
        local[vertex as usize]
    };
    let before: Vec<_> = triangles.iter().map(|(_, triangle)| triangle.map(&mut number)).collect();
    let after = meshopt::optimize_vertex_cache(before.as_flattened(), count as usize);

    // meshopt returns the triangles but not which is which, so each is looked up by a corner.
    let (mut heads, mut nexts) = (vec![usize::MAX; count as usize], vec![0; before.len()]);
    for (index, triangle) in before.iter().enumerate().rev() {
        nexts[index] = std::mem::replace(&mut heads[triangle[0] as usize], index);
    }
    let unordered = triangles.to_vec();
    for (slot, wanted) in triangles.iter_mut().zip(after.as_chunks::<3>().0) {
        let (mut previous, mut index) = (None, heads[wanted[0] as usize]);
        while before[index] != *wanted {
            (previous, index) = (Some(index), nexts[index]);
        }
        match previous {
            Some(previous) => nexts[previous] = nexts[index],
            None => heads[wanted[0] as usize] = nexts[index],
        }
        *slot = unordered[index];
    }
}
