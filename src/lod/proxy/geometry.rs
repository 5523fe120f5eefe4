//! The meshes that a proxy could have.

use std::collections::BTreeMap;

use glam::Vec3;
use meshopt::RemeshOptions;
use rayon::prelude::*;

use super::candidate::Candidate;
use super::cards::Cards;
use crate::atlas::Layer;
use crate::lod::source_object::SourceObject;
use crate::lod::visibility::{Visibility, triangle_visibility};
use crate::lod::{StopReason, rules};
use crate::mesh::distance::TriangleBvh;
use crate::mesh::weld::{connected_components, weld_positions};
use crate::mesh::{Aabb, Material, Mesh, Model, Poses, Vertices, meshopt_positions};
use crate::progress::{Cancelled, Progress};
use crate::raster::{MaterialSamplers, SourceViews};
use crate::settings::{ChainSettings, Foliage, Hidden, SimplifySettings, Topology, Views};
use crate::simplify::{PartOptions, Simplifier, SourceMesh};

/// The range of the voxels along the remesher's grid. meshoptimizer allows no more.
const RESOLUTIONS: (f32, f32) = (16.0, 256.0);
/// A remeshed face is kept if a source face within this many voxels has this cosine with it.
const FACING_REACH_IN_VOXELS: f32 = 1.5;
const MIN_FACING_COSINE: f32 = -0.3;

/// The share that is assumed to be seen of a cavity that no view looked into.
const CAVITY_SHARE: f32 = 0.01;

/// Triangles that the simplifier treats alike.
struct Piece {
    mesh: Mesh,
    layer: Layer,
    options: PartOptions,
    /// For each triangle, the share of it that can be seen.
    visibility: Vec<f32>,
}

pub struct CandidateBuilder<'a> {
    views: &'a SourceViews<'a>,
    settings: SimplifySettings,
    /// The options of each of the source's parts.
    part_options: Vec<PartOptions>,
    /// For each of the source's triangles, its layer and the share of it that can be seen.
    layers: Vec<Layer>,
    visibility: Vec<f32>,
}

impl<'a> CandidateBuilder<'a> {
    pub fn new(
        object: &SourceObject,
        views: &'a SourceViews<'a>,
        settings: &ChainSettings,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mesh = views.source;
        Ok(Self {
            views,
            settings: SimplifySettings {
                positions_only: true,
                foliage: Foliage::Off,
                ..settings.simplify
            },
            part_options: rules::part_options(object.model(), object.index, mesh, settings),
            layers: Layer::of_triangles(views.raster_mesh(mesh)),
            visibility: visible_shares(views, &object.poses, progress)?,
        })
    }

    /// Whether some vertices must stay where they are.
    pub fn has_locks(&self) -> bool {
        self.settings.lock_border || self.part_options.iter().any(|options| options.lock)
    }

    /// The source simplified with no regard to its seams; remeshed, which fuses pieces that overlap;
    /// and both again with cards for what is thin. Only the first keeps a skin, locks or topology.
    pub fn candidates(
        &self,
        triangles: usize,
        progress: &Progress,
    ) -> Result<Vec<Candidate>, Cancelled> {
        let keeps_surface = self.views.source.vertices.deforms()
            || self.has_locks()
            || self.settings.topology == Topology::Keep;
        let remeshings = if keeps_surface { &[false][..] } else { &[false, true] };
        let find_cards = || Cards::find(self.views, &self.layers, &self.visibility, triangles);
        let cards = if keeps_surface { None } else { find_cards() };
        let passes = remeshings.len() * (1 + usize::from(cards.is_some()));
        let progress = progress.stage(1.0 / passes as f32);

        let mut candidates = Vec::new();
        for &is_remeshed in remeshings {
            candidates.extend(self.without_cards(
                &self.layers,
                is_remeshed,
                triangles,
                &progress,
            )?);
            let Some(cards) = &cards else { continue };
            let left = triangles - 2 * cards.corners.len();
            let Some(rest) =
                self.without_cards(&cards.source_layers, is_remeshed, left, &progress)?
            else {
                continue;
            };
            let masked = cards.added_to(rest);
            // There is only one see-through material, and leaves are too many layers deep to blend.
            if !cards.have_leaves && !self.layers.contains(&Layer::Translucent) {
                candidates.push(masked.with_blended_cards());
            }
            candidates.push(masked);
        }
        candidates.retain(|candidate| !candidate.layers.is_empty());
        Ok(candidates)
    }

    /// A mesh for the source's triangles that `layers` puts on no card. It is `None` if it was to be
    /// remeshed, and has nothing to remesh.
    fn without_cards(
        &self,
        layers: &[Layer],
        is_remeshed: bool,
        triangles: usize,
        progress: &Progress,
    ) -> Result<Option<Candidate>, Cancelled> {
        let mut pieces = self.pieces(layers);
        if is_remeshed && !self.remesh_solids(&mut pieces, layers, triangles)? {
            return progress.advance(1.0).map(|()| None);
        }
        let candidate = self.simplify(pieces, triangles, progress)?;
        Ok(Some(Candidate { source_layers: layers.to_vec(), ..candidate }))
    }

    /// The source's triangles that are on no card, in as few pieces as the user's rules allow.
    fn pieces(&self, layers: &[Layer]) -> Vec<Piece> {
        let mesh = self.views.source;
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (part, options) in mesh.parts.iter().zip(&self.part_options) {
            for triangle in part.triangles.clone().filter(|&t| !layers[t].is_card()) {
                let key = (layers[triangle], options.lock, options.importance.to_bits());
                groups.entry(key).or_default().push(triangle);
            }
        }
        let piece = |((layer, lock, importance), triangles): (_, Vec<usize>)| Piece {
            mesh: mesh.subset(triangles.iter().copied()),
            layer,
            options: PartOptions {
                lock,
                importance: f32::from_bits(importance),
                ..Default::default()
            },
            visibility: triangles.iter().map(|&triangle| self.visibility[triangle]).collect(),
        };
        groups.into_iter().map(piece).collect()
    }

    /// Replaces the solid pieces with one surface around them all. Returns false if there is none.
    fn remesh_solids(
        &self,
        pieces: &mut Vec<Piece>,
        layers: &[Layer],
        triangles: usize,
    ) -> Result<bool, Cancelled> {
        pieces.retain(|piece| piece.layer != Layer::Solid);
        let source = self.views.source;
        let solids: Vec<_> = (0..layers.len()).filter(|&t| layers[t] == Layer::Solid).collect();
        let solid = source.subset(solids.iter().copied());
        let extent = Aabb::of(solid.vertices.positions.iter().copied()).size().max_element();
        if solids.is_empty() || extent <= 0.0 {
            return Ok(false);
        }
        let resolution =
            (extent / self.views.spacing_for(triangles)).clamp(RESOLUTIONS.0, RESOLUTIONS.1);
        let corners = meshopt::remesh(
            solid.triangles.as_flattened(),
            &meshopt_positions(&solid.vertices.positions),
            resolution as u32,
            RemeshOptions::Solve,
        );
        let positions: Vec<_> = corners.into_iter().map(Vec3::from).collect();
        let points = weld_positions(&positions);
        let shell = Mesh::new(Vertices::from_positions(positions), points.as_chunks().0.to_vec());

        // The remesher gives a sheet two sides, although the source may draw only one.
        let bvh = TriangleBvh::of(&solid);
        let drawn = self.views.raster_mesh(source);
        let has_source_face = |&triangle: &usize| {
            let corners = shell.triangles[triangle];
            let normal = shell.area_normal(corners).normalize_or_zero();
            let faces_alike = |other: usize| {
                let its_normal = solid.area_normal(solid.triangles[other]).normalize_or_zero();
                its_normal.dot(normal) > MIN_FACING_COSINE
                    || drawn.material_of(solids[other]).double_sided
            };
            let center = shell.corners(corners).into_iter().sum::<Vec3>() / 3.0;
            let reach = FACING_REACH_IN_VOXELS * extent / resolution;
            bvh.closest_filtered(center, reach, faces_alike).is_some()
        };
        let kept: Vec<_> =
            (0..shell.triangles.len()).into_par_iter().filter(has_source_face).collect();
        if kept.is_empty() {
            return Ok(false);
        }
        let mesh = shell.subset(kept);
        let visibility = self.visibility_of(&mesh)?;
        pieces.insert(
            0,
            Piece { mesh, layer: Layer::Solid, options: PartOptions::default(), visibility },
        );
        Ok(true)
    }

    /// The share of each triangle of a remeshed surface that can be seen.
    fn visibility_of(&self, mesh: &Mesh) -> Result<Vec<f32>, Cancelled> {
        let model = Model { materials: vec![Material::default()], ..Model::default() };
        let materials = MaterialSamplers::new(&model);
        let mut views = SourceViews::new(&materials, 0, mesh, Views::All);
        views.up = self.views.up;
        visible_shares(&views, &Poses::default(), &Progress::default())
    }

    fn simplify(
        &self,
        pieces: Vec<Piece>,
        triangles: usize,
        progress: &Progress,
    ) -> Result<Candidate, Cancelled> {
        let mut candidate = Candidate {
            mesh: Mesh::default(),
            layers: Vec::new(),
            source_layers: Vec::new(),
            stopped_by: StopReason::Target,
        };
        if pieces.is_empty() || triangles == 0 {
            return progress.advance(1.0).map(|()| candidate);
        }
        let mut whole = Mesh::default();
        for piece in &pieces {
            whole.append(&piece.mesh);
        }
        let options = pieces.iter().map(|piece| piece.options.clone()).collect();
        let visibility = pieces.iter().flat_map(|piece| &piece.visibility).copied().collect();
        let source = SourceMesh::new(&whole, self.settings, options).with_visibility(visibility);
        let (reduction, stopped_by) = Simplifier::new(&source).reduce(triangles, progress)?;
        for (part, piece) in reduction.mesh.parts.iter().zip(&pieces) {
            candidate.layers.extend(part.triangles.clone().map(|_| piece.layer));
        }
        Ok(Candidate { mesh: Mesh::clone(&reduction.mesh), stopped_by, ..candidate })
    }
}

/// For each triangle, the share of it that can be seen, which is zero if it may be dropped.
fn visible_shares(
    views: &SourceViews,
    poses: &Poses,
    progress: &Progress,
) -> Result<Vec<f32>, Cancelled> {
    let mesh = views.source;
    let visibilities = triangle_visibility(views, poses, progress)?;
    let components = connected_components(&mesh.vertices.positions, &mesh.triangles);
    let mut is_seen = vec![false; mesh.vertices.len()];
    for (&component, visibility) in components.iter().zip(&visibilities) {
        is_seen[component as usize] |= matches!(visibility, Visibility::Seen(_));
    }
    let share = |(visibility, component): (Visibility, u32)| match visibility {
        // A joint can uncover it.
        Visibility::Enclosed if mesh.vertices.deforms() => visibility.weight(Hidden::DropBuried),
        // It may be the toe of a shoe, which would be left with a hole.
        Visibility::Enclosed if is_seen[component as usize] => CAVITY_SHARE,
        _ => visibility.weight(Hidden::Drop),
    };
    Ok(visibilities.into_iter().zip(components).map(share).collect())
}
