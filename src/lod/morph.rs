//! Geomorph targets from the simplifier's collapse map.

use rustc_hash::FxHashMap;

use super::Morph;
use crate::mesh::{Mesh, Vertices};
use crate::simplify::{CollapseMap, Fate};

/// The morph that takes `finer` exactly to `coarser`.
pub fn along(map: &CollapseMap, finer: &Mesh, coarser: &Mesh) -> Morph {
    // A vertex keeps its number for its own fate, and is split for a corner that ends otherwise.
    let mut sources: Vec<_> = (0..finer.vertices.len() as u32).collect();
    let mut fates = map.vertices.clone();
    let mut splits = FxHashMap::default();
    let mut triangles = finer.triangles.clone();
    for (triangle, successor) in triangles.iter_mut().zip(&map.triangles) {
        let ends = match successor {
            Some(successor) => coarser.triangles[*successor as usize].map(Fate::Becomes),
            None => without_area(triangle.map(|vertex| fates[vertex as usize]), coarser),
        };
        for (vertex, end) in triangle.iter_mut().zip(ends) {
            if fates[*vertex as usize] != end {
                let key = (*vertex, end.vertex(), successor.is_some());
                *vertex = *splits.entry(key).or_insert_with(|| {
                    sources.push(*vertex);
                    fates.push(end);
                    sources.len() as u32 - 1
                });
            }
        }
    }
    Morph { targets: targets(&sources, &fates, finer, coarser), sources, triangles, exact: true }
}

/// A triangle that was dropped for repeating another still has three places to go. It shrinks
/// into the first instead.
fn without_area(fates: [Fate; 3], coarser: &Mesh) -> [Fate; 3] {
    let [Some(a), Some(b), Some(c)] = fates.map(Fate::vertex) else { return fates };
    let [p, q, r] = coarser.corners([a, b, c]);
    if p == q || q == r || r == p { fates } else { [fates[0], Fate::Joins(a), Fate::Joins(a)] }
}

fn targets(sources: &[u32], fates: &[Fate], finer: &Mesh, coarser: &Mesh) -> Vertices {
    // The coarser vertices, then those of the finer that lend a target their look or their motion.
    let mut lenders = Vec::new();
    let mut lend = |vertex: u32| {
        lenders.push(vertex);
        (coarser.vertices.len() + lenders.len() - 1) as u32
    };
    let origins = |(&source, &fate): (&u32, &Fate)| match fate {
        Fate::Becomes(end) => (end, end),
        Fate::Joins(end) => (lend(source), end),
        Fate::Vanishes { anchor, .. } => (lend(source), lend(anchor)),
    };
    let (looks, motions): (Vec<_>, Vec<_>) = sources.iter().zip(fates).map(origins).unzip();
    let mut pool = coarser.vertices.clone();
    let mut lent = finer.vertices.gather(&lenders);
    // A level of positions only has none of the source's other attributes.
    lent.normals.truncate(pool.normals.len().saturating_mul(lenders.len()));
    lent.tangents.truncate(pool.tangents.len().saturating_mul(lenders.len()));
    lent.uv_sets.truncate(pool.uv_sets.len());
    lent.color_sets.truncate(pool.color_sets.len());
    pool.append(&lent);

    let mut targets = pool.gather(&looks);
    for (vertex, (&motion, fate)) in motions.iter().zip(fates).enumerate() {
        targets.positions[vertex] = match *fate {
            Fate::Becomes(_) => continue,
            Fate::Joins(_) => pool.positions[motion as usize],
            Fate::Vanishes { at, .. } => at,
        };
        for (set, pooled) in targets.influence_sets.iter_mut().zip(&pool.influence_sets) {
            set[vertex] = pooled[motion as usize];
        }
        for (shape, pooled) in targets.blend_shapes.iter_mut().zip(&pool.blend_shapes) {
            if let Some(&offset) = pooled.positions.get(motion as usize) {
                shape.positions[vertex] = offset;
            }
        }
    }
    targets
}
