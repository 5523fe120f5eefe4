//! Flat cards for leaves, fences and rigging, after Décoret et al. 2003, "Billboard Clouds for
//! Extreme Model Simplification". Baking draws each triangle on its card.

use glam::Vec3;
use rayon::prelude::*;

use super::candidate::Candidate;
use super::card_planes::{Clustering, WeightedTriangle};
use crate::atlas::Layer;
use crate::mesh::weld::connected_components;
use crate::mesh::{Mesh, Vertices};
use crate::raster::{Fragment, SourceViews, VisibilityBuffer, view_directions};

const VIEWS: usize = 12;
/// A sample is on something thin if there is nothing near its depth this many samples to both sides.
const THIN_REACH: usize = 3;
/// A component goes on cards if this share of its picture is thin, or of its area is holes.
const MIN_THIN_SHARE: f32 = 0.5;
const MIN_HOLE_SHARE: f32 = 0.1;
/// Cards are not tried for less of the picture than this.
const MIN_PICTURE_SHARE: f32 = 0.02;
/// More cards would overlap so much that each got too few texels.
const MAX_CARDS: usize = 128;

/// Cards for a source's thin components.
pub struct Cards {
    pub corners: Vec<[Vec3; 4]>,
    /// The layer of each of the source's triangles, with the thin ones on their cards.
    pub source_layers: Vec<Layer>,
    /// Whether any of those triangles has an alpha mask.
    pub have_leaves: bool,
}

impl Cards {
    /// The cards take their share of `triangles`. Returns `None` if too little is thin.
    pub fn find(
        views: &SourceViews,
        layers: &[Layer],
        visibility: &[f32],
        triangles: usize,
    ) -> Option<Self> {
        let (thin, picture_share) = thin_triangles(views, layers, triangles);
        let weighted = |thin: &ThinTriangle| {
            WeightedTriangle::of(views, thin.index, visibility[thin.index], thin.is_leaf)
        };
        let members: Vec<_> = thin.iter().map(weighted).collect();
        // Triangles go to the cards and to the rest as the square roots of their shares of the picture.
        let share = picture_share.sqrt() / (picture_share.sqrt() + (1.0 - picture_share).sqrt());
        let count = ((triangles as f32 * share / 2.0) as usize).min(MAX_CARDS).min(members.len());
        if picture_share < MIN_PICTURE_SHARE || count == 0 {
            return None;
        }
        let clustering = Clustering::fit(&members, count);
        let mut clusters = vec![Vec::new(); count];
        for (member, nearest) in clustering.assign(&members).into_iter().enumerate() {
            clusters[nearest].push(member);
        }
        let have_leaves = thin.iter().any(|triangle| triangle.is_leaf);
        let mut cards = Self { corners: Vec::new(), source_layers: layers.to_vec(), have_leaves };
        for (plane, cluster) in
            clustering.planes.iter().zip(clusters).filter(|(_, own)| !own.is_empty())
        {
            for &member in &cluster {
                cards.source_layers[thin[member].index] = Layer::Card(cards.corners.len() as u16);
            }
            let points = cluster.iter().flat_map(|&member| members[member].corners);
            cards.corners.push(plane.rectangle_around(points));
        }
        Some(cards)
    }

    pub fn added_to(&self, mut candidate: Candidate) -> Candidate {
        for (number, corners) in (0..).zip(&self.corners) {
            let vertices = Vertices::from_positions(corners.to_vec());
            candidate.mesh.append(&Mesh::new(vertices, vec![[0, 1, 2], [0, 2, 3]]));
            candidate.layers.extend([Layer::Card(number); 2]);
        }
        candidate
    }
}

struct ThinTriangle {
    index: usize,
    /// Whether its component has an alpha mask.
    is_leaf: bool,
}

/// What is known of one connected component.
#[derive(Clone, Copy, Default)]
struct Component {
    samples: f32,
    thin_samples: f32,
    area: f32,
    hole_area: f32,
}

/// The triangles of the components that have holes, or are thin beside a level of this many
/// triangles, and their share of the picture.
fn thin_triangles(
    views: &SourceViews,
    layers: &[Layer],
    triangles: usize,
) -> (Vec<ThinTriangle>, f32) {
    let mesh = views.source;
    let roots = connected_components(&mesh.vertices.positions, &mesh.triangles);
    let component_of = |triangle: usize| roots[triangle] as usize;
    let mut components = vec![Component::default(); mesh.vertices.len()];

    let spacing = views.clamp_spacing(views.spacing_for(triangles) / 2.0);
    let in_view = |to_eye| {
        let buffer = views.draw(mesh, &views.view(&mesh.vertices, to_eye, spacing));
        let seen = |sample: usize| Some((buffer.triangle_at(sample)?, is_thin(&buffer, sample)));
        (0..buffer.view.sample_count()).filter_map(seen).collect::<Vec<_>>()
    };
    let seen: Vec<_> = view_directions(VIEWS, views.up).into_par_iter().flat_map(in_view).collect();
    for &(triangle, is_thin) in &seen {
        components[component_of(triangle)].samples += 1.0;
        components[component_of(triangle)].thin_samples += f32::from(is_thin);
    }
    let drawn = views.raster_mesh(mesh);
    for (triangle, &corners) in mesh.triangles.iter().enumerate() {
        let area = mesh.area_normal(corners).length();
        for weights in Vec3::AXES.map(|axis| (1.0 + 3.0 * axis) / 6.0) {
            let fragment = Fragment { triangle: triangle as u32, weights, is_front: true };
            components[component_of(triangle)].area += area;
            components[component_of(triangle)].hole_area +=
                area * (1.0 - drawn.opacity_at(fragment));
        }
    }

    let on_card = |index: usize| {
        let Component { samples, thin_samples, area, hole_area } = components[component_of(index)];
        let is_leaf = hole_area > MIN_HOLE_SHARE * area;
        let is_thin = is_leaf || thin_samples > MIN_THIN_SHARE * samples;
        (is_thin && layers[index] == Layer::Solid).then_some(ThinTriangle { index, is_leaf })
    };
    let samples_on_cards = seen.iter().filter_map(|&(triangle, _)| on_card(triangle)).count();
    let thin = (0..mesh.triangles.len()).filter_map(on_card).collect();
    (thin, samples_on_cards as f32 / seen.len().max(1) as f32)
}

fn is_thin(buffer: &VisibilityBuffer, sample: usize) -> bool {
    let behind = buffer.nearness[sample] - 3.0 * THIN_REACH as f32;
    let is_behind = |other: usize| buffer.nearness.get(other).is_none_or(|&near| near < behind);
    let has_gap = |step: isize| {
        (1..=THIN_REACH as isize).any(|count| is_behind(sample.wrapping_add_signed(count * step)))
    };
    [1, buffer.view.width as isize].into_iter().any(|step| has_gap(step) && has_gap(-step))
}
