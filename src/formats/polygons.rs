//! Polygon meshes with per-corner attributes, as OBJ, PLY and FBX store them, and their
//! triangulation.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::error::Fault;
use super::limits;
use super::source::SourceFile;
use crate::diagnostic::Code;
use crate::mesh::{Crease, Faces, Mesh, Part, Vertices, split_vertices};

#[derive(Default)]
pub struct Polygons {
    /// Positions, and the attributes that all corners at a point share.
    pub points: Vertices,
    /// Normals, tangents, UVs or colours that are given for each corner instead.
    pub corners: Vertices,
    /// Each corner's index into `points`, face after face. Readers check the range.
    pub corner_points: Vec<u32>,
    /// The materials and nodes that faces choose from.
    pub parts: Vec<Part>,
    /// The sharpness of edges, keyed by their two points in ascending order.
    creases: FxHashMap<[u32; 2], f32>,
    /// Each face's end in `corner_points`.
    face_ends: Vec<u32>,
    /// Runs of faces with the same part and smoothing group, each with its first face.
    runs: Vec<(usize, FaceStyle)>,
    triangle_count: usize,
    degenerate_faces: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FaceStyle {
    /// An index into [`Polygons::parts`].
    pub part: usize,
    /// Faces are smoothed within a group, and those of group 0 not at all.
    pub smoothing_group: u32,
}

impl FaceStyle {
    pub fn of_part(part: usize) -> Self {
        Self { part, smoothing_group: 1 }
    }
}

impl Polygons {
    /// Makes a face of the corners that were added since the last one.
    pub fn end_face(&mut self, style: FaceStyle) -> Result<(), Fault> {
        let corners =
            self.corner_points.len() - self.face_ends.last().map_or(0, |&end| end as usize);
        limits::POLYGON_CORNERS.check(corners)?;
        self.triangle_count += corners.saturating_sub(2);
        self.degenerate_faces += usize::from(corners < 3);
        limits::TRIANGLES.check(self.triangle_count)?;
        if self.runs.last().is_none_or(|&(_, last)| last != style) {
            self.runs.push((self.face_ends.len(), style));
        }
        self.face_ends.push(self.corner_points.len() as u32);
        Ok(())
    }

    pub fn crease(&mut self, [a, b]: [u32; 2], sharpness: f32) {
        if sharpness > 0.0 {
            self.creases.insert([a.min(b), a.max(b)], sharpness);
        }
    }

    /// Triangulates, splits points where their corners differ, and computes any missing normals.
    pub fn into_mesh(self, source: &mut SourceFile) -> Mesh {
        source.inputs.warn_left_out(
            Code::IncompleteFaces,
            self.degenerate_faces,
            "faces of fewer than three corners",
        );
        let (corner_triangles, parts, groups) = self.triangulate();
        let Self { points, corners, corner_points, .. } = self;
        let mut triangles: Vec<_> = corner_triangles
            .iter()
            .map(|t| t.map(|corner| corner_points[corner as usize]))
            .collect();
        drop(corner_points);

        let corner_of = corner_triangles.as_flattened();
        let part_of =
            |corner: usize| parts.partition_point(|part| 3 * part.triangles.end <= corner);
        let is_plain = parts.len() == 1 && corners == Vertices::default();
        let (sources, examples) = split_vertices(&mut triangles, points.len(), |a, b| {
            is_plain
                || (part_of(a) == part_of(b)
                    && agree(&corners, corner_of[a] as usize, corner_of[b] as usize))
        });
        let mut vertices = if sources.iter().copied().eq(0..points.len() as u32) {
            points
        } else {
            points.gather(&sources)
        };
        if !is_plain {
            let examples: Vec<_> =
                examples.iter().map(|&corner| corner_of[corner as usize]).collect();
            let own = corners.gather(&examples);
            vertices.normals.extend(own.normals);
            vertices.tangents.extend(own.tangents);
            vertices.uv_sets.extend(own.uv_sets);
            vertices.color_sets.extend(own.color_sets);
        }
        drop((corner_triangles, corners));

        let mut mesh = Mesh { vertices, triangles, parts };
        if mesh.vertices.normals.iter().all(|&normal| normal == Vec3::ZERO) {
            mesh.vertices.normals.clear();
            for shape in &mut mesh.vertices.blend_shapes {
                shape.normals.clear();
            }
            mesh.compute_creased_normals(source.settings.crease_angle, groups.as_deref());
            source.model.computed_normals = true;
        }
        move_colors_under_textures(&mut mesh, source);
        mesh
    }

    /// Returns the triangles as corner indices, sorted by part; the parts; and each triangle's
    /// smoothing group.
    fn triangulate(&self) -> (Vec<[u32; 3]>, Vec<Part>, Option<Vec<u32>>) {
        let run_ends = self.runs.iter().skip(1).map(|run| run.0).chain([self.face_ends.len()]);
        let mut runs: Vec<_> =
            self.runs.iter().zip(run_ends).map(|(run, end)| (run.0..end, run.1)).collect();
        runs.sort_by_key(|(_, style)| style.part);

        let mut triangles = Vec::with_capacity(self.triangle_count);
        let mut parts = Vec::new();
        let mut groups = runs.iter().any(|(_, style)| style.smoothing_group != 1).then(Vec::new);
        for of_part in runs.chunk_by(|a, b| a.1.part == b.1.part) {
            let first = triangles.len();
            let mut triangle_counts = Vec::new();
            for (faces, style) in of_part {
                for face in faces.clone() {
                    let start = face.checked_sub(1).map_or(0, |before| self.face_ends[before]);
                    let corners = start..self.face_ends[face];
                    triangle_counts.extend((corners.len() > 2).then(|| corners.len() as u32 - 2));
                    self.triangulate_face(corners, &mut triangles);
                }
                if let Some(groups) = &mut groups {
                    groups.resize(triangles.len(), style.smoothing_group);
                }
            }
            let faces = Faces { triangle_counts, creases: self.creases_of(&triangles[first..]) };
            let is_plain =
                faces.creases.is_empty() && faces.triangle_counts.len() == triangles.len() - first;
            parts.push(Part {
                triangles: first..triangles.len(),
                faces: (!is_plain).then(|| Arc::new(faces)),
                ..self.parts[of_part[0].1.part].clone()
            });
        }
        (triangles, parts, groups)
    }

    fn creases_of(&self, triangles: &[[u32; 3]]) -> Vec<Crease> {
        let crease = |index: usize| {
            let triangle = index / 3;
            let corner = index % 3;
            let end = |step| self.corner_points[triangles[triangle][(corner + step) % 3] as usize];
            let sharpness = *self.creases.get(&[end(1).min(end(2)), end(1).max(end(2))])?;
            Some(Crease { triangle, corner, sharpness })
        };
        let corners = if self.creases.is_empty() { 0 } else { 3 * triangles.len() };
        (0..corners).filter_map(crease).collect()
    }

    /// Adds n − 2 triangles for n corners: a fan where that covers the face, and otherwise by ear
    /// clipping.
    fn triangulate_face(&self, face: Range<u32>, triangles: &mut Vec<[u32; 3]>) {
        let fan = (face.start + 1..face.end.saturating_sub(1)).map(|c| [face.start, c, c + 1]);
        if face.len() <= 3 {
            return triangles.extend(fan);
        }
        let position =
            |corner: u32| self.points.positions[self.corner_points[corner as usize] as usize];
        let offset = |corner: u32| position(corner) - position(face.start);
        let area_normal = |[_, b, c]: [u32; 3]| offset(b).cross(offset(c));
        let normal: Vec3 = fan.clone().map(area_normal).sum();
        let folds = fan.clone().any(|triangle| area_normal(triangle).dot(normal) <= 0.0);
        let Some(normal) = normal.try_normalize().filter(|_| folds) else {
            return triangles.extend(fan);
        };
        let (u, v) = normal.any_orthonormal_pair();
        let outline =
            face.clone().map(|corner| [u, v].map(|axis| f64::from(axis.dot(offset(corner)))));
        let mut ears: Vec<u32> = Vec::new();
        earcut::Earcut::new().earcut(outline, &[], &mut ears);

        let first = triangles.len();
        let count = face.len() - 2;
        for ear in ears.as_chunks::<3>().0.iter().take(count) {
            let [a, b, c] = ear.map(|corner| face.start + corner);
            let is_reversed =
                (offset(b) - offset(a)).cross(offset(c) - offset(a)).dot(normal) < 0.0;
            triangles.push(if is_reversed { [a, c, b] } else { [a, b, c] });
        }
        // earcut drops ears with no area. They are padded back, so that the count is as authored.
        triangles.resize(first + count, [face.start; 3]);
    }
}

/// Moves vertex colours under a texture to the second colour set. Unlike glTF's, these formats'
/// vertex colours do not multiply a texture: beside one, they are the scan colours that it was made
/// from, or a shader's masks.
fn move_colors_under_textures(mesh: &mut Mesh, source: &mut SourceFile) {
    let Some(colors) = mesh.vertices.color_sets.first() else { return };
    let materials = &source.model.materials;
    let is_textured =
        |part: &&Part| materials.get(part.material).is_some_and(|m| m.base_color_map.is_some());
    let mut shown = colors.clone();
    for part in mesh.parts.iter().filter(is_textured) {
        let vertices = mesh.triangles[part.triangles.clone()].as_flattened();
        for &vertex in vertices {
            shown[vertex as usize] = Vec4::ONE;
        }
    }
    if shown != *colors {
        mesh.vertices.color_sets.insert(0, shown);
        source.inputs.warn(
            Code::UndrawnVertexColors,
            "vertex colours under a texture are not drawn, but a GLB export keeps them as COLOR_1",
        );
    }
}

fn agree(corners: &Vertices, a: usize, b: usize) -> bool {
    corners.normals.get(a) == corners.normals.get(b)
        && corners.tangents.get(a) == corners.tangents.get(b)
        && corners.uv_sets.iter().all(|set| set[a] == set[b])
        && corners.color_sets.iter().all(|set| set[a] == set[b])
}
