//! Converts the working surface back to a mesh with every attribute.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::surface::WorkingSurface;
use super::{SourceMesh, transfer};
use crate::mesh::weld::Renumbering;
use crate::mesh::{Mesh, Part, Vertices, compact_indices};

/// A part of more triangles is ordered for the vertex cache in runs of this many, one to a thread.
const MAX_REORDERED_AT_ONCE: usize = 1 << 16;

/// A simplified mesh, and where in the source it came from.
#[derive(Clone)]
pub struct Reduction {
    pub mesh: Arc<Mesh>,
    /// For each triangle, its index in the source mesh.
    pub source_triangles: Vec<u32>,
    /// For each vertex, its point id.
    pub(super) point_ids: Vec<u32>,
    /// For each vertex, its wedge id.
    pub(super) wedge_ids: Vec<u32>,
}

impl Reduction {
    /// Whether a triangle's corners are where they are in the source.
    pub(super) fn is_untouched(&self, source: &SourceMesh, triangle: usize) -> bool {
        let authored = source.mesh.triangles[self.source_triangles[triangle] as usize];
        self.mesh.corners(self.mesh.triangles[triangle]) == source.mesh.corners(authored)
    }
}

/// Builds one mesh from surfaces that share no triangle, leaving out the source triangles that
/// `is_missing` accepts. `place` maps each point's id and position to its final position.
pub(super) fn extract(
    source: &SourceMesh,
    surfaces: &[&WorkingSurface],
    is_missing: impl Fn(u32) -> bool,
    place: impl Fn(u32, Vec3) -> Vec3,
) -> Reduction {
    let mut builder = MeshBuilder::default();
    for surface in surfaces {
        builder.add(source, surface);
    }
    for (position, &id) in builder.vertices.positions.iter_mut().zip(&builder.point_ids) {
        *position = place(id, *position);
    }
    builder.triangles.retain(|&(source_triangle, _)| !is_missing(source_triangle));
    builder.triangles.sort_by_key(|&(source_triangle, _)| source_triangle);
    builder.remove_duplicate_triangles(source);
    if source.is_flat_shaded.contains(&true) {
        builder.recompute_flat_normals(source);
    }
    let start_of = |source_triangle| {
        builder.triangles.partition_point(|&(own, _)| (own as usize) < source_triangle)
    };
    let part = |part: &Part| Part {
        triangles: start_of(part.triangles.start)..start_of(part.triangles.end),
        faces: None,
        ..part.clone()
    };
    let parts: Vec<_> = source.mesh.parts.iter().map(part).collect();
    let vertex_count = builder.vertices.len();
    let mut rest = &mut builder.triangles[..];
    let of_parts = parts.iter().flat_map(|part| rest.split_off_mut(..part.triangles.len()));
    let runs: Vec<_> = of_parts.flat_map(|own| own.chunks_mut(MAX_REORDERED_AT_ONCE)).collect();
    runs.into_par_iter().for_each(|run| optimize_vertex_cache(run, vertex_count));

    let mut used = Renumbering::new(builder.vertices.len());
    let triangles = builder.triangles.iter().map(|(_, t)| used.number_all(*t)).collect();
    Reduction {
        mesh: Arc::new(Mesh {
            vertices: builder.vertices.gather(&used.old_from_new),
            triangles,
            parts,
        }),
        source_triangles: builder
            .triangles
            .iter()
            .map(|&(source_triangle, _)| source_triangle)
            .collect(),
        point_ids: used.gather(&builder.point_ids),
        wedge_ids: used.gather(&builder.wedge_ids),
    }
}

#[derive(Default)]
struct MeshBuilder {
    vertices: Vertices,
    point_ids: Vec<u32>,
    wedge_ids: Vec<u32>,
    /// Each triangle's index in the source mesh, and its vertices.
    triangles: Vec<(u32, [u32; 3])>,
}

impl MeshBuilder {
    /// Adds a vertex for each wedge.
    fn add(&mut self, source: &SourceMesh, surface: &WorkingSurface) {
        let mut points = vec![0; surface.wedge_ids.len()];
        for (&wedge, &point) in
            surface.triangle_wedges.as_flattened().iter().zip(surface.triangles.as_flattened())
        {
            points[wedge as usize] = point;
        }
        let id = |&point: &u32| surface.point_ids[point as usize];
        let positions =
            points.iter().map(|p| source.denormalize(id(p), surface.positions[*p as usize]));
        let mut vertices =
            transfer::from_source(source, &surface.wedge_ids, &points, positions.collect());

        let channels = &source.channels;
        let rows = (0..points.len() as u32).map(|w| surface.row(w));
        if !channels.normal.is_empty() {
            let normal =
                |row: &[f32]| Vec3::from_slice(&row[channels.normal.clone()]).normalize_or_zero();
            vertices.normals = rows.clone().map(normal).collect();
        }
        let color_set = |start| rows.clone().map(|row| Vec4::from_slice(&row[start..])).collect();
        vertices.color_sets = channels.colors.clone().step_by(4).map(color_set).collect();
        vertices.orthonormalize_tangents();

        let first = self.vertices.len() as u32;
        let triangles =
            surface.triangle_wedges.iter().map(|wedges| wedges.map(|wedge| wedge + first));
        self.triangles.extend(surface.source_triangles.iter().copied().zip(triangles));
        self.vertices.append(&vertices);
        self.point_ids.extend(points.iter().map(id));
        self.wedge_ids.extend(&surface.wedge_ids);
    }

    /// Removes duplicate triangles. Layers that have been pressed together can leave several
    /// triangles of one part on the same points, which would z-fight, so only the first stays. They
    /// are removed in back-to-back pairs, which keeps a closed mesh closed.
    fn remove_duplicate_triangles(&mut self, source: &SourceMesh) {
        let mut stacks = FxHashMap::<_, [u32; 2]>::default();
        let mut place = |&(source_triangle, triangle): &(u32, [u32; 3])| {
            let mut points = triangle.map(|vertex| self.point_ids[vertex as usize]);
            let [a, b, c] = points;
            let authored = source.mesh.triangles[source_triangle as usize];
            if points == authored.map(|vertex| source.points[vertex as usize]) {
                return None;
            }
            points.sort_unstable();
            let part =
                source.mesh.parts.partition_point(|p| p.triangles.end <= source_triangle as usize);
            let side = usize::from((a < b) ^ (b < c) ^ (c < a));
            let count = &mut stacks.entry((part, points)).or_default()[side];
            *count += 1;
            (*count > 1).then_some(((part, points), side, *count))
        };
        let duplicates: Vec<_> = self.triangles.iter().map(&mut place).collect();
        let mut is_paired = duplicates.iter().map(|duplicate| {
            duplicate.is_some_and(|(stack, side, count)| stacks[&stack][1 - side] >= count)
        });
        self.triangles.retain(|_| is_paired.next() == Some(false));
    }

    /// Gives flat-shaded triangles the normals of their new faces, splitting vertices to do so.
    fn recompute_flat_normals(&mut self, source: &SourceMesh) {
        let mut copied: Vec<_> = (0..self.vertices.len() as u32).collect();
        let mut normals = std::mem::take(&mut self.vertices.normals);
        let mut copies = FxHashMap::default();
        for (source_triangle, triangle) in &mut self.triangles {
            let first = source.mesh.triangles[*source_triangle as usize][0] as usize;
            if !source.is_flat_shaded[first] {
                continue;
            }
            let [a, b, c] = triangle.map(|vertex| self.vertices.positions[vertex as usize]);
            let old = source.mesh.vertices.normals[first];
            let new =
                (b - a).normalize_or_zero().cross((c - a).normalize_or_zero()).normalize_or(old);
            // An unchanged triangle keeps its authored normal, so that the diagonal of a bent quad
            // stays invisible.
            let is_untouched =
                [a, b, c] == source.mesh.corners(source.mesh.triangles[*source_triangle as usize]);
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
        self.vertices.orthonormalize_tangents();
        for ids in [&mut self.point_ids, &mut self.wedge_ids] {
            *ids = copied.iter().map(|&vertex| ids[vertex as usize]).collect();
        }
    }
}

/// Reorders triangles for the vertex cache.
fn optimize_vertex_cache(triangles: &mut [(u32, [u32; 3])], vertex_count: usize) {
    let mut before: Vec<_> = triangles.iter().map(|&(_, triangle)| triangle).collect();
    let count = compact_indices(&mut before, vertex_count).len();
    let after = meshopt::optimize_vertex_cache(before.as_flattened(), count);

    // meshopt returns the reordered triangles but not the permutation, so each is looked up by its
    // first corner.
    let mut heads = vec![usize::MAX; count];
    let mut nexts = vec![0; before.len()];
    for (index, triangle) in before.iter().enumerate().rev() {
        nexts[index] = std::mem::replace(&mut heads[triangle[0] as usize], index);
    }
    let unordered = triangles.to_vec();
    for (slot, wanted) in triangles.iter_mut().zip(after.as_chunks::<3>().0) {
        let mut previous = None;
        let mut index = heads[wanted[0] as usize];
        while before[index] != *wanted {
            previous = Some(index);
            index = nexts[index];
        }
        match previous {
            Some(previous) => nexts[previous] = nexts[index],
            None => heads[wanted[0] as usize] = nexts[index],
        }
        *slot = unordered[index];
    }
}
