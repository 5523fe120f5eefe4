//! Per-vertex values for the debug views of a level.

use rayon::prelude::*;

use super::visibility::{Visibility, triangle_visibility};
use super::{Level, VertexClass, rules, visible_error};
use crate::mesh::Poses;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Mesh, Model};
use crate::progress::Progress;
use crate::raster::{MaterialSamplers, SourceViews};
use crate::settings::{ChainSettings, Views};
use crate::simplify;

/// The simplifier's class for each vertex of one of an object's levels.
pub fn vertex_classes(
    model: &Model,
    object: usize,
    level: &Mesh,
    settings: &ChainSettings,
) -> Vec<VertexClass> {
    simplify::vertex_classes(&rules::source_mesh(model, object, level, settings))
}

/// For each triangle of one of an object's levels, whether it can be seen from outside that level.
pub fn triangle_visibilities(
    materials: &MaterialSamplers,
    object: usize,
    level: &Mesh,
    views: Views,
) -> Vec<Visibility> {
    let poses = Poses::of(materials.model, &materials.model.objects[object]);
    let views = SourceViews::new(materials, object, level, views);
    triangle_visibility(&views, &poses, &Progress::default()).expect("nothing cancels it")
}

/// For each vertex of one of an object's levels, its share in the visible error, from 0 to about 1.
pub fn vertex_differences(
    materials: &MaterialSamplers,
    object: usize,
    source: &Mesh,
    level: &Level,
    views: Views,
) -> Vec<f32> {
    let views = SourceViews::new(materials, object, source, views);
    visible_error::vertex_differences(&views, &level.mesh, level.visible_error)
}

/// For each vertex of a level, the greatest distance between it and the source nearby. A fitted
/// vertex can lie on the source although its triangles cut off a whole feature, so each source
/// vertex also counts for the level's vertex that is nearest to its closest point.
pub fn vertex_deviations(source: &Mesh, level: &Mesh) -> Vec<f32> {
    let (on_source, on_level) = rayon::join(|| TriangleBvh::of(source), || TriangleBvh::of(level));
    let distance = |&position| on_source.closest(position).map_or(0.0, |closest| closest.distance);
    let mut deviations: Vec<_> = level.vertices.positions.par_iter().map(distance).collect();

    let is_used = source.used_vertices();
    let used = source.vertices.positions.par_iter().zip(is_used).filter(|&(_, is_used)| is_used);
    let missed = used.filter_map(|(&position, _)| {
        let closest = on_level.closest(position)?;
        Some((
            level.triangles[closest.triangle][closest.barycentrics.max_position()],
            closest.distance,
        ))
    });
    for (vertex, distance) in missed.collect::<Vec<_>>() {
        deviations[vertex as usize] = deviations[vertex as usize].max(distance);
    }
    deviations
}
