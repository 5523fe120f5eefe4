//! Borders and seams: the edges where the surface or its attributes end.

use serde::Serialize;

use super::Source;
use super::surface::{Surface, corner_of};
use crate::mesh::weld::Fans;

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

/// In rising order of how much it shows when the edge moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EdgeKind {
    /// Only normals or tangents differ across it.
    Crease,
    /// UVs or colours differ.
    Seam,
    /// Parts differ.
    Junction,
    /// Its triangles do not pair up, front with front.
    Tangle,
    Border,
}

/// One triangle's side of an edge, as seen from a point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spoke {
    pub end: u32,
    /// At the point, and at the end.
    wedges: [u32; 2],
    is_outgoing: bool,
    pub triangle: u32,
}

/// Calls `visit` for each side of each edge at a point, unless the edge is smooth and interior.
pub(super) fn for_each_special_edge(
    source: &Source,
    surface: &Surface,
    fans: &Fans,
    point: u32,
    mut visit: impl FnMut(Spoke, EdgeKind),
) {
    let spokes_of = |&triangle: &u32| {
        let (points, wedges) =
            (surface.triangles[triangle as usize], surface.corners[triangle as usize]);
        let own = corner_of(points, point);
        let spoke = |end: usize, is_outgoing| Spoke {
            end: points[end],
            wedges: [wedges[own], wedges[end]],
            is_outgoing,
            triangle,
        };
        [spoke((own + 1) % 3, true), spoke((own + 2) % 3, false)]
    };
    // At nearly every point each outgoing side has an equal incoming one, and hashes cancel.
    let hash = |spoke: Spoke| {
        let key = (u64::from(spoke.wedges[0]) << 32 | u64::from(spoke.wedges[1]))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (key ^ key >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
    };
    let sides = fans.around(point).iter().map(spokes_of);
    if sides.clone().fold(0u64, |sum, [a, b]| sum.wrapping_add(hash(a)).wrapping_sub(hash(b))) == 0
    {
        return;
    }
    let mut spokes: Vec<_> = sides.flatten().collect();
    spokes.sort_unstable();
    for edge in spokes.chunk_by(|a, b| a.end == b.end) {
        if let Some(kind) = classify(source, surface, edge) {
            edge.iter().for_each(|&spoke| visit(spoke, kind));
        }
    }
}

fn classify(source: &Source, surface: &Surface, edge: &[Spoke]) -> Option<EdgeKind> {
    let (first, last) = (edge[0].wedges, edge[edge.len() - 1].wedges);
    let part = |wedge: u32| source.parts[surface.wedge_names[wedge as usize] as usize];
    let is_painted_alike = |(a, b): (u32, u32)| {
        let paint = |wedge: u32| &surface.row(wedge)[source.channels.painting()];
        paint(a).iter().zip(paint(b)).all(|(a, b)| (a - b).abs() < 1e-4)
    };
    if edge.len() == 1 {
        Some(EdgeKind::Border)
    } else if edge.iter().filter(|spoke| spoke.is_outgoing).count() * 2 != edge.len() {
        Some(EdgeKind::Tangle)
    } else if first == last {
        None
    } else if part(first[0]) != part(last[0]) {
        Some(EdgeKind::Junction)
    } else if first.into_iter().zip(last).all(is_painted_alike) {
        Some(EdgeKind::Crease)
    } else {
        Some(EdgeKind::Seam)
    }
}

/// The name of each point on a special edge, with the kind that shows most.
fn special_points(source: &Source) -> impl Iterator<Item = (u32, EdgeKind)> {
    let surface = Surface::new(source, |_| true);
    let fans = Fans::new(surface.positions.len(), &surface.triangles);
    (0..surface.positions.len() as u32).filter_map(move |point| {
        let mut most = None;
        for_each_special_edge(source, &surface, &fans, point, |_, kind| {
            most = most.max(Some(kind))
        });
        Some((surface.point_names[point as usize], most?))
    })
}

pub(super) fn border_points(source: &Source) -> Vec<u32> {
    special_points(source).filter(|&(_, kind)| kind == EdgeKind::Border).map(|p| p.0).collect()
}

/// How the simplifier sees each vertex of its source.
pub fn vertex_classes(source: &Source) -> Vec<VertexClass> {
    let mut classes = vec![VertexClass::Interior; source.points.len()];
    for (point, kind) in special_points(source) {
        classes[point as usize] = match kind {
            EdgeKind::Crease | EdgeKind::Seam | EdgeKind::Junction => VertexClass::Seam,
            EdgeKind::Tangle | EdgeKind::Border => VertexClass::Border,
        };
    }
    let class = |&point: &u32| match source.locked[point as usize] {
        true => VertexClass::Locked,
        false => classes[point as usize],
    };
    source.points.iter().map(class).collect()
}
