//! How much of each triangle can be seen from outside its object.

use glam::Vec3;
use rayon::prelude::*;

use crate::mesh::Poses;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Alpha, Material, Mesh, Vertices};
use crate::progress::{Cancelled, Progress};
use crate::raster::{RasterMesh, SourceViews, VisibilityBuffer, view_directions};
use crate::settings::Hidden;

const VIEWS: usize = 32;
/// The rays that look for a way out from a triangle that no view saw.
const RAYS: usize = 12;
/// A camera fits into a space that is this share of the object's diameter across.
const ROOM_SIZE: f32 = 0.1;
/// The share that is assumed to be seen inside a room, and under a part that can move away.
const ENCLOSED_SHARE: f32 = 0.25;
/// What is seen in two views of three counts as wholly seen. Otherwise the noise of sampling would
/// reorder the collapses of a mesh that hides nothing.
const WHOLLY_SEEN: f32 = 2.0 / 3.0;
/// The share that is assumed to be seen in a crevice. A few rays can miss its opening, and dropping it
/// would leave a hole in a closed mesh.
const CREVICE_SHARE: f32 = 0.01;

/// Whether a triangle can be seen from outside its object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    /// In about this share of the views that face it, nothing hides it.
    Seen(f32),
    /// It is in a room that holds a camera, or under a part that a joint or blend shape can move.
    Enclosed,
    /// It is inside a solid or under another layer, or faces only where the object is never seen from.
    Buried,
}

impl Visibility {
    /// The weight of its errors, which is zero only if it may be dropped.
    pub fn weight(self, hidden: Hidden) -> f32 {
        match (self, hidden) {
            (_, Hidden::Keep) => 1.0,
            (Self::Seen(share), _) => (share / WHOLLY_SEEN).min(1.0),
            (Self::Enclosed, Hidden::DropBuried) => ENCLOSED_SHARE,
            (Self::Enclosed, Hidden::Drop) | (Self::Buried, _) => 0.0,
        }
    }
}

/// The visibility of each triangle of the source.
pub fn triangle_visibility(
    views: &SourceViews,
    poses: &Poses,
    progress: &Progress,
) -> Result<Vec<Visibility>, Cancelled> {
    let counts = count_fragments(views, poses, progress)?;
    let rays = counts.iter().any(|count| count.seen == 0).then(|| RayTest::new(views));
    let visibility = |(triangle, count): (usize, &FragmentCount)| match &rays {
        Some(rays) if count.seen == 0 => rays.visibility(triangle),
        _ => Visibility::Seen((count.seen + 1) as f32 / (count.all + 1) as f32),
    };
    Ok(counts.par_iter().enumerate().map(visibility).collect())
}

#[derive(Clone, Copy, Default)]
struct FragmentCount {
    all: u32,
    seen: u32,
}

fn count_fragments(
    views: &SourceViews,
    poses: &Poses,
    progress: &Progress,
) -> Result<Vec<FragmentCount>, Cancelled> {
    let mesh = views.source;
    let spacing = views.spacing_for(mesh.triangles.len() / 4);
    let directions = view_directions(VIEWS, views.up);
    let count_some = |(task, directions): (usize, &[Vec3])| {
        let mut counts = vec![FragmentCount::default(); mesh.triangles.len()];
        for (index, &to_eye) in (task * directions.len()..).zip(directions) {
            let posed = poses.posed(poses.for_view(index, VIEWS), mesh);
            let view = views.view(&posed, to_eye, spacing);
            let raster_mesh = RasterMesh { mesh, posed: &posed, materials: views.materials };
            let buffer = VisibilityBuffer::draw_where(raster_mesh, &view, |_, triangle| {
                counts[triangle].all += 1;
                true
            });
            for triangle in buffer.seen_triangles() {
                counts[triangle].seen += 1;
            }
            progress.advance(1.0 / VIEWS as f32)?;
        }
        Ok(counts)
    };
    let add = |mut sums: Vec<FragmentCount>, counts: Vec<FragmentCount>| {
        for (sum, count) in sums.iter_mut().zip(counts) {
            sum.all += count.all;
            sum.seen += count.seen;
        }
        Ok(sums)
    };
    let tasks = directions.par_chunks(VIEWS / 8).enumerate();
    tasks.map(count_some).try_reduce_with(add).expect("there are views")
}

/// Finds out why no view saw a triangle: it may be small, behind glass, in a room, or buried.
struct RayTest<'a> {
    views: &'a SourceViews<'a>,
    bvh: TriangleBvh,
    directions: Vec<Vec3>,
}

impl<'a> RayTest<'a> {
    fn new(views: &'a SourceViews<'a>) -> Self {
        let directions = view_directions(2 * RAYS, None);
        Self { views, bvh: TriangleBvh::of(views.source), directions }
    }

    fn visibility(&self, triangle: usize) -> Visibility {
        let mesh = self.views.source;
        let [a, b, c] = mesh.corners(mesh.triangles[triangle]);
        let normal = (b - a).cross(c - a);
        let is_double_sided = self.material(triangle).double_sided;
        let leaves_drawn_side = |direction: &&Vec3| is_double_sided || direction.dot(normal) >= 0.0;
        let mut is_enclosed = false;
        let mut rays = 0;
        let mut fronts_hit = 0;
        for (ray, &direction) in self.directions.iter().filter(leaves_drawn_side).enumerate() {
            rays += 1;
            let origin = (a + b + c + 3.0 * [a, b, c][ray % 3]) / 6.0;
            let blocks = |other: usize| other != triangle && self.is_opaque(other);
            match self.bvh.first_hit(origin, direction, f32::INFINITY, blocks) {
                None if self.views.up.is_some_and(|up| up.dot(direction) < 0.0) => {}
                None => return Visibility::Seen(1.0 / (1 + ray) as f32),
                Some((blocker, distance)) => {
                    // From inside a solid, a ray hits a back face.
                    let is_front = mesh.area_normal(mesh.triangles[blocker]).dot(direction) < 0.0;
                    let is_drawn = is_front || self.material(blocker).double_sided;
                    let is_in_room = is_drawn && distance > ROOM_SIZE * self.views.diameter;
                    is_enclosed |= is_in_room || !move_as_one(mesh, [triangle, blocker]);
                    fronts_hit += usize::from(is_front);
                }
            }
        }
        if is_enclosed {
            Visibility::Enclosed
        } else if 2 * fronts_hit >= rays {
            Visibility::Seen(CREVICE_SHARE)
        } else {
            Visibility::Buried
        }
    }

    fn is_opaque(&self, triangle: usize) -> bool {
        let material = self.material(triangle);
        material.alpha == Alpha::Opaque && !material.is_transmissive()
    }

    fn material(&self, triangle: usize) -> &Material {
        &self.views.materials.model.materials[self.views.source.part_of(triangle).material]
    }
}

/// Whether no joint or blend shape can move these triangles apart.
fn move_as_one(mesh: &Mesh, triangles: [usize; 2]) -> bool {
    let Vertices { influence_sets, blend_shapes, .. } = &mesh.vertices;
    let corners = triangles.map(|triangle| mesh.triangles[triangle].map(|vertex| vertex as usize));
    let first = corners[0][0];
    corners.as_flattened().iter().all(|&vertex| {
        influence_sets.iter().all(|set| set.get(vertex) == set.get(first))
            && blend_shapes.iter().all(|s| s.positions.get(vertex) == s.positions.get(first))
    })
}
