//! Borders and seams: the edges where the surface or its attributes end.

use serde::Serialize;

use super::SourceMesh;
use super::surface::{WorkingSurface, corner_of};
use crate::mesh::weld::TriangleAdjacency;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum VertexClass {
    #[default]
    Interior,
    /// Where UVs, colours, smooth normals or parts change abruptly.
    Seam,
    /// On an open or non-manifold edge.
    Border,
    Locked,
}

/// What is discontinuous at an edge, in rising order of how much it shows when the edge moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EdgeKind {
    /// Only normals or tangents differ across the edge.
    Crease,
    /// UVs or colours differ across the edge.
    Seam,
    /// The edge lies between two parts.
    PartBoundary,
    /// The edge's half-edges do not pair up with opposite ones.
    NonManifold,
    /// The edge has only one triangle.
    Border,
}

/// One triangle's side of an edge, as seen from a point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HalfEdge {
    pub end: u32,
    /// The triangle's wedges at the point and at `end`.
    wedges: [u32; 2],
    is_outgoing: bool,
    pub triangle: u32,
}

/// Calls `visit` for each half-edge at a point that is on a crease, seam, part boundary,
/// non-manifold edge or border.
pub(super) fn for_each_feature_edge(
    source: &SourceMesh,
    surface: &WorkingSurface,
    adjacency: &TriangleAdjacency,
    point: u32,
    mut visit: impl FnMut(HalfEdge, EdgeKind),
) {
    let half_edges_of = |&triangle: &u32| {
        let points = surface.triangles[triangle as usize];
        let wedges = surface.triangle_wedges[triangle as usize];
        let own = corner_of(points, point);
        let half_edge = |end: usize, is_outgoing| HalfEdge {
            end: points[end],
            wedges: [wedges[own], wedges[end]],
            is_outgoing,
            triangle,
        };
        [half_edge((own + 1) % 3, true), half_edge((own + 2) % 3, false)]
    };
    // Fast path: at nearly every point each outgoing half-edge has an equal incoming one, and their
    // hashes cancel.
    let hash = |half_edge: HalfEdge| {
        let key = (u64::from(half_edge.wedges[0]) << 32 | u64::from(half_edge.wedges[1]))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (key ^ key >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
    };
    let sides = adjacency.around(point).iter().map(half_edges_of);
    if sides.clone().fold(0u64, |sum, [a, b]| sum.wrapping_add(hash(a)).wrapping_sub(hash(b))) == 0
    {
        return;
    }
    let mut half_edges: Vec<_> = sides.flatten().collect();
    half_edges.sort_unstable();
    for edge in half_edges.chunk_by(|a, b| a.end == b.end) {
        if let Some(kind) = classify(source, surface, edge) {
            for &half_edge in edge {
                visit(half_edge, kind);
            }
        }
    }
}

fn classify(source: &SourceMesh, surface: &WorkingSurface, edge: &[HalfEdge]) -> Option<EdgeKind> {
    let (first, last) = (edge[0].wedges, edge[edge.len() - 1].wedges);
    let part = |wedge: u32| source.parts[surface.wedge_ids[wedge as usize] as usize];
    let has_same_colors_and_uvs = |(a, b): (u32, u32)| {
        let values = |wedge: u32| &surface.row(wedge)[source.channels.colors_and_uvs()];
        values(a).iter().zip(values(b)).all(|(a, b)| (a - b).abs() < 1e-4)
    };
    if edge.len() == 1 {
        Some(EdgeKind::Border)
    } else if edge.iter().filter(|half_edge| half_edge.is_outgoing).count() * 2 != edge.len() {
        Some(EdgeKind::NonManifold)
    } else if first == last {
        None
    } else if part(first[0]) != part(last[0]) {
        Some(EdgeKind::PartBoundary)
    } else if first.into_iter().zip(last).all(has_same_colors_and_uvs) {
        Some(EdgeKind::Crease)
    } else {
        Some(EdgeKind::Seam)
    }
}

/// The id of each point on a feature edge, with the most visible kind of edge there.
fn feature_points(source: &SourceMesh) -> impl Iterator<Item = (u32, EdgeKind)> {
    let surface = WorkingSurface::new(source, |_| true);
    let adjacency = TriangleAdjacency::new(surface.positions.len(), &surface.triangles);
    (0..surface.positions.len() as u32).filter_map(move |point| {
        let mut strongest = None;
        for_each_feature_edge(source, &surface, &adjacency, point, |_, kind| {
            strongest = strongest.max(Some(kind))
        });
        Some((surface.point_ids[point as usize], strongest?))
    })
}

pub(super) fn border_points(source: &SourceMesh) -> Vec<u32> {
    feature_points(source).filter(|&(_, kind)| kind == EdgeKind::Border).map(|p| p.0).collect()
}

/// The class of each vertex of the source mesh.
pub fn vertex_classes(source: &SourceMesh) -> Vec<VertexClass> {
    let mut classes = vec![VertexClass::Interior; source.points.len()];
    for (point, kind) in feature_points(source) {
        classes[point as usize] = match kind {
            EdgeKind::Crease | EdgeKind::Seam | EdgeKind::PartBoundary => VertexClass::Seam,
            EdgeKind::NonManifold | EdgeKind::Border => VertexClass::Border,
        };
    }
    let class = |&point: &u32| {
        if source.locked[point as usize] { VertexClass::Locked } else { classes[point as usize] }
    };
    source.points.iter().map(class).collect()
}
