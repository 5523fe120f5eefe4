//! Geomorph targets from the simplifier's collapse map.

use rustc_hash::FxHashMap;

use super::Morph;
use crate::mesh::{Mesh, Vertices};
use crate::simplify::{CollapseMap, Destination};

/// The morph that takes `finer` exactly to `coarser`.
pub fn from_collapse_map(map: &CollapseMap, finer: &Mesh, coarser: &Mesh) -> Morph {
    // A vertex keeps its index for its own destination, and is split for each corner that ends
    // elsewhere.
    let mut sources: Vec<_> = (0..finer.vertices.len() as u32).collect();
    let mut destinations = map.vertices.clone();
    let mut splits = FxHashMap::default();
    let mut triangles = finer.triangles.clone();
    for (triangle, successor) in triangles.iter_mut().zip(&map.triangles) {
        let ends = match successor {
            Some(successor) => coarser.triangles[*successor as usize].map(Destination::Merged),
            None => make_degenerate(triangle.map(|vertex| destinations[vertex as usize]), coarser),
        };
        for (vertex, end) in triangle.iter_mut().zip(ends) {
            if destinations[*vertex as usize] != end {
                let key = (*vertex, key_of(end), successor.is_some());
                *vertex = *splits.entry(key).or_insert_with(|| {
                    sources.push(*vertex);
                    destinations.push(end);
                    sources.len() as u32 - 1
                });
            }
        }
    }
    Morph {
        targets: targets(&sources, &destinations, finer, coarser),
        sources,
        triangles,
        exact: true,
    }
}

/// The coarser vertex at which a destination lies, or else its anchor.
fn key_of(destination: Destination) -> Result<u32, u32> {
    match destination {
        Destination::Merged(end) | Destination::Moved(end) => Ok(end),
        Destination::Removed { anchor, .. } => Err(anchor),
    }
}

/// Makes the destinations of a removed triangle degenerate. One that was removed as a duplicate, or
/// as hidden, still has three distinct destinations, so it shrinks into the first instead.
fn make_degenerate(destinations: [Destination; 3], coarser: &Mesh) -> [Destination; 3] {
    let [p, q, r] = destinations.map(|destination| match destination {
        Destination::Merged(end) | Destination::Moved(end) => {
            coarser.vertices.positions[end as usize]
        }
        Destination::Removed { at, .. } => at,
    });
    if p == q || q == r || r == p {
        return destinations;
    }
    let first = destinations[0];
    let at_first = first.vertex().map_or(first, Destination::Moved);
    [first, at_first, at_first]
}

/// The end of each split vertex, with every attribute.
fn targets(
    sources: &[u32],
    destinations: &[Destination],
    finer: &Mesh,
    coarser: &Mesh,
) -> Vertices {
    // `pool` holds the coarser vertices, then the finer ones from which a target takes its
    // attributes or its deformation.
    let mut borrowed = Vec::new();
    let mut borrow = |vertex: u32| {
        borrowed.push(vertex);
        (coarser.vertices.len() + borrowed.len() - 1) as u32
    };
    let origins = |(&source, &destination): (&u32, &Destination)| match destination {
        Destination::Merged(end) => (end, end),
        Destination::Moved(end) => (borrow(source), end),
        Destination::Removed { anchor, .. } => (borrow(source), borrow(anchor)),
    };
    let (attribute_sources, deformation_sources): (Vec<_>, Vec<_>) =
        sources.iter().zip(destinations).map(origins).unzip();
    let mut pool = coarser.vertices.clone();
    let mut borrowed_vertices = finer.vertices.gather(&borrowed);
    // A level of positions only has none of the source's other attributes.
    borrowed_vertices.normals.truncate(pool.normals.len().saturating_mul(borrowed.len()));
    borrowed_vertices.tangents.truncate(pool.tangents.len().saturating_mul(borrowed.len()));
    borrowed_vertices.uv_sets.truncate(pool.uv_sets.len());
    borrowed_vertices.color_sets.truncate(pool.color_sets.len());
    pool.append(&borrowed_vertices);

    let mut targets = pool.gather(&attribute_sources);
    for (vertex, (&deformation_source, destination)) in
        deformation_sources.iter().zip(destinations).enumerate()
    {
        targets.positions[vertex] = match *destination {
            Destination::Merged(_) => continue,
            Destination::Moved(_) => pool.positions[deformation_source as usize],
            Destination::Removed { at, .. } => at,
        };
        for (set, pooled) in targets.influence_sets.iter_mut().zip(&pool.influence_sets) {
            set[vertex] = pooled[deformation_source as usize];
        }
        for (shape, pooled) in targets.blend_shapes.iter_mut().zip(&pool.blend_shapes) {
            if let Some(&offset) = pooled.positions.get(deformation_source as usize) {
                shape.positions[vertex] = offset;
            }
        }
    }
    targets
}
