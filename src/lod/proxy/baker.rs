//! Chooses among a proxy's candidates, and fits the best one's texels and vertices to pictures.

use super::candidate::Candidate;
use super::{ProxyRequest, TEXELS_PER_PIXEL};
use crate::atlas::{Atlas, BakeSource, Layer, Layout, Maps};
use crate::lod::StopReason;
use crate::lod::visible_error::picture_difference;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Mesh, Model, Poses};
use crate::progress::{Cancelled, Progress};
use crate::raster::{Comparer, MaterialSamplers, RasterMesh, SourceViews};
use crate::simplify::fit_positions;

/// The largest atlas with which candidates are compared.
const MAX_DRAFT_SIDE: u32 = 256;
/// How often a draft is baked and has its vertices fitted. A vertex that moves drags its texels out
/// of place, which holds it back until they are baked again.
const DRAFT_ROUNDS: usize = 2;
/// The finest spacing of the samples that vertices are fitted to, in pixels of the display.
const MIN_SPACING_IN_PIXELS: f32 = 0.5;
/// That spacing as a share of an ordinary level's, since a proxy shows detail between its vertices.
const SPACING_SHARE: f32 = 0.7;

pub struct ProxyBaker<'a> {
    /// The views of what the proxy stands for, and its BVH.
    views: &'a SourceViews<'a>,
    bvh: TriangleBvh,
    poses: &'a Poses<'a>,
    comparer: Comparer<'a>,
    side: u32,
    may_move_vertices: bool,
}

/// A candidate with an atlas.
struct Draft<'a> {
    source: BakeSource<'a>,
    atlas: Atlas,
    stopped_by: StopReason,
}

impl<'a> ProxyBaker<'a> {
    pub fn new(
        views: &'a SourceViews<'a>,
        poses: &'a Poses<'a>,
        request: ProxyRequest,
        may_move_vertices: bool,
    ) -> Self {
        let pixel_size = TEXELS_PER_PIXEL * views.diameter / request.atlas_side as f32;
        let spacing = (SPACING_SHARE * views.spacing_for(request.triangles))
            .max(MIN_SPACING_IN_PIXELS * pixel_size);
        Self {
            views,
            bvh: TriangleBvh::of(views.source),
            poses,
            comparer: Comparer::new(views, views.clamp_spacing(spacing)),
            side: request.atlas_side,
            may_move_vertices,
        }
    }

    /// Returns a model of the proxy, and what kept it from its target if anything did.
    pub fn bake_best(
        &self,
        candidates: Vec<Candidate>,
        progress: &Progress,
    ) -> Result<(Model, StopReason), Cancelled> {
        let of_draft = progress.stage(0.5 / candidates.len() as f32);
        let drafts = candidates.into_iter().map(|candidate| self.draft(candidate, &of_draft));
        let drafts = drafts.collect::<Result<Vec<_>, _>>()?;
        // Differences are positive, and so sort as their bits do.
        let rank = |draft: &Draft| {
            let difference = draft.with_drawn(|drawn| picture_difference(&self.comparer, drawn));
            (!draft.stopped_by.is_target_met(), difference.to_bits())
        };
        let mut best = drafts.into_iter().min_by_key(rank).expect("there is a candidate");

        let layout = best.with_drawn(|drawn| {
            best.atlas.layout_by_importance(self.side, drawn, self.views, &progress.stage(0.05))
        })?;
        best.atlas = Atlas::cast_rays(layout, &best.source, &progress.stage(0.15))?;
        self.fit_texels(&mut best, &progress.stage(0.12))?;
        self.fit_vertices(&mut best, &progress.stage(0.06))?;
        self.fit_texels(&mut best, &progress.stage(0.12))?;
        Ok((best.atlas.encode(&best.source, Maps::All), best.stopped_by))
    }

    fn draft(&self, candidate: Candidate, progress: &Progress) -> Result<Draft<'_>, Cancelled> {
        let Candidate { mesh, layers, source_layers, stopped_by } = candidate;
        let source = self.views.raster_mesh(self.views.source);
        let source = BakeSource::new(source, &self.bvh, source_layers);
        let side = self.side.min(MAX_DRAFT_SIDE);
        let layout = Layout::new(&mesh, &layers, side, Maps::All, &progress.stage(0.2))?;
        let progress = progress.stage(0.4 / DRAFT_ROUNDS as f32);
        let atlas = Atlas::cast_rays(layout, &source, &progress)?;
        let mut draft = Draft { source, atlas, stopped_by };
        self.fit_vertices(&mut draft, &progress)?;
        for _ in 1..DRAFT_ROUNDS {
            draft.atlas = Atlas::cast_rays(draft.atlas.layout, &draft.source, &progress)?;
            self.fit_vertices(&mut draft, &progress)?;
        }
        Ok(draft)
    }

    fn fit_texels(&self, draft: &mut Draft, progress: &Progress) -> Result<(), Cancelled> {
        draft.atlas.fit_to_pictures(&draft.source, self.views, self.poses, progress)
    }

    fn fit_vertices(&self, draft: &mut Draft, progress: &Progress) -> Result<(), Cancelled> {
        if !self.may_move_vertices {
            return progress.advance(1.0);
        }
        // Pictures dither what is blended, and the edges in that pattern would pull a card about.
        let layers = &draft.atlas.layout.layers;
        let is_fixed = |triangle: usize| matches!(layers[triangle], Layer::BlendedCard(_));
        // Tangents split some vertices, so the two meshes are matched by their corners.
        let corners = draft.with_drawn(|drawn| {
            let positions = fit_positions(&self.comparer, drawn, is_fixed, progress)?;
            let vertices = drawn.mesh.triangles.as_flattened().iter();
            Ok(vertices.map(|&vertex| positions[vertex as usize]).collect::<Vec<_>>())
        })?;
        let Mesh { vertices, triangles, .. } = &mut draft.atlas.layout.mesh;
        for (&vertex, position) in triangles.as_flattened().iter().zip(corners) {
            vertices.positions[vertex as usize] = position;
        }
        Ok(())
    }
}

impl Draft<'_> {
    /// Calls `work` with the mesh as it would be drawn now.
    fn with_drawn<T>(&self, work: impl FnOnce(RasterMesh) -> T) -> T {
        let model = self.atlas.encode(&self.source, Maps::All);
        work(RasterMesh::new(&model.objects[0].levels[0], &MaterialSamplers::new(&model)))
    }
}
