//! One mesh with one material, which stands for all the instances under a node.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use glam::Vec3;

use super::budget::ProxyBudget;
use super::geometry::ProxyGeometry;
use super::sources::MergedSurface;
use super::{Node, ProxySources, Tree};
use crate::atlas::{Atlas, BakeSource, Layer, Layout, Maps};
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::mesh::{Aabb, Mesh, Model, Poses};
use crate::progress::{Cancelled, Progress};
use crate::raster::{MaterialSamplers, RasterMesh, SourceViews};
use crate::scene::Scene;
use crate::settings::{ProxyMode, ProxySettings, Views};

/// Sizes count the CPU's copy and the GPU's, where an atlas also has mips.
const VERTEX_BYTES: u64 = 32 + 52;
const TRIANGLE_BYTES: u64 = 12 + 12;
const THREE_TEXELS_BYTES: u64 = 12 + 16;

/// The most triangles that a proxy is merged from directly, or baked from. With more, an edit would
/// take seconds to work its way up to the root.
const MAX_MERGED_TRIANGLES: u64 = 250_000;

/// The most triangles merged in the finest mode. A leaf that has more at level 0 is merged from the
/// finest levels that fit.
const MAX_FINE_TRIANGLES: u64 = 2_000_000;

/// The finest texel that is worth baking, as a share of the proxy's error. The error is about a pixel
/// where the proxy begins, but a controller that is short of time brings it nearer.
const TEXEL_IN_ERRORS: f32 = 0.35;
/// The most source triangles, and the largest atlas, of a proxy whose texels are fitted to pictures.
/// A district of a city would take seconds, and its buildings are too small to gain by it.
const MAX_FITTED_TRIANGLES: usize = 50_000;
const MAX_FITTED_SIDE: u32 = 192;
/// About how many texels of an atlas a triangle's gutters take, and the share of the rest that is used.
const GUTTER_TEXELS_PER_TRIANGLE: f32 = 10.0;
const PACKING_EFFICIENCY: f32 = 0.6;
/// An atlas this small costs next to nothing, so a lone building gets it if its budget allows.
const MIN_WANTED_TEXELS: f32 = 128.0 * 128.0;

#[derive(Clone, Debug)]
pub struct Proxy {
    /// One object in the world's space, with one material.
    pub model: Model,
    /// The greater of half a texel's diagonal and a bound on the Hausdorff distance to the members'
    /// level 0. It is never less than a child's error.
    pub error: f32,
}

impl Proxy {
    /// Builds a node's proxy from its members while they have few enough triangles, and otherwise
    /// from its children's proxies, whose errors then add to its own.
    pub fn build(
        tree: &Tree,
        node: &Node,
        children: &[Arc<Self>],
        scene: &Scene,
        sources: &ProxySources,
        mode: ProxyMode,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let budget = node.budget.expect("it may have a proxy");
        let is_light = node.coarsest_triangles <= MAX_MERGED_TRIANGLES && mode != ProxyMode::Finest;
        let proxy = if children.is_empty() || is_light {
            Self::of_members(node, tree.members(node), scene, sources, mode, budget, progress)?
        } else {
            Self::of_children(children, budget, progress)?
        };
        Ok(Self {
            error: children.iter().map(|child| child.error).fold(proxy.error, f32::max),
            ..proxy
        })
    }

    fn of_members(
        node: &Node,
        members: &[u32],
        scene: &Scene,
        sources: &ProxySources,
        mode: ProxyMode,
        budget: ProxyBudget,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let max_triangles = match mode {
            ProxyMode::Merge => 0,
            // The extra half refines the worst members. Otherwise one poor level among a thousand
            // would set the error of them all.
            ProxyMode::Simplify => node.coarsest_triangles * 3 / 2,
            ProxyMode::Finest => MAX_FINE_TRIANGLES,
        };
        let surface = sources.merge(scene, members, max_triangles, f32::MIN);
        let shape = Shape::of(&surface, budget, progress)?;
        // Coarse levels have lost the windows and beams that texels can still show.
        let finer = (max_triangles < MAX_MERGED_TRIANGLES)
            .then(|| sources.merge(scene, members, MAX_MERGED_TRIANGLES, shape.finest_texel()));
        let source = finer.as_ref().filter(|finer| finer.error < surface.error).unwrap_or(&surface);
        shape.bake(RasterMesh::new(&source.mesh, &sources.materials), budget, progress)
    }

    fn of_children(
        children: &[Arc<Self>],
        budget: ProxyBudget,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut materials = Model::default();
        let mut surface = MergedSurface::default();
        for child in children {
            surface.add(child.mesh(), materials.append_materials(&child.model), child.error);
        }
        let samplers = MaterialSamplers::new(&materials);
        let shape = Shape::of(&surface, budget, progress)?;
        shape.bake(RasterMesh::new(&surface.mesh, &samplers), budget, progress)
    }

    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.model.objects[0].levels[0]
    }

    pub fn bytes(&self) -> u64 {
        let texels = self.model.images.iter().map(|image| image.pixels.pixels().len() as u64);
        mesh_bytes(self.mesh().vertices.len(), self.mesh().triangles.len())
            + texels.sum::<u64>() * THREE_TEXELS_BYTES / 3
    }
}

/// A proxy before it is baked.
struct Shape {
    mesh: Mesh,
    error: f32,
}

impl Shape {
    fn of(
        surface: &MergedSurface,
        budget: ProxyBudget,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let whole = ProxyGeometry::whole(&surface.mesh);
        if whole.mesh.triangles.len() <= budget.triangles {
            return Ok(Self { mesh: whole.mesh, error: surface.error });
        }
        let bvh = TriangleBvh::of(&surface.mesh);
        let size = Aabb::of(surface.mesh.vertices.positions.iter().copied()).size().length();
        let negligible = surface.error.max(1e-3 * size);
        let mesh = whole.reduced(&bvh, budget.triangles, negligible, &progress.stage(0.0))?.mesh;
        let distance = hausdorff_bound(&bvh, &TriangleBvh::of(&mesh), 0.0, &progress.stage(0.0))?;
        Ok(Self { mesh, error: surface.error + distance })
    }

    fn finest_texel(&self) -> f32 {
        TEXEL_IN_ERRORS * self.error
    }

    /// Glass is baked as a mask, since a proxy is one draw.
    fn bake(
        &self,
        source: RasterMesh,
        budget: ProxyBudget,
        progress: &Progress,
    ) -> Result<Proxy, Cancelled> {
        let solid = |mesh: &Mesh| vec![Layer::Solid; mesh.triangles.len()];
        let bvh = TriangleBvh::of(source.mesh);
        let source = BakeSource::new(source, &bvh, solid(source.mesh));
        let side = self.atlas_side(&source, budget);
        let layers = solid(&self.mesh);
        let layout = Layout::new(&self.mesh, &layers, side, Maps::Colors, &progress.stage(0.3))?;
        let error = self.error.max(FRAC_1_SQRT_2 * layout.texel_size());
        let mut atlas = Atlas::cast_rays(layout, &source, &progress.stage(0.7))?;
        let RasterMesh { mesh, materials, .. } = source.mesh;
        if mesh.triangles.len() <= MAX_FITTED_TRIANGLES && side <= MAX_FITTED_SIDE {
            let views = SourceViews::new(materials, 0, mesh, Views::All);
            atlas.fit_to_pictures(&source, &views, &Poses::default(), &progress.stage(0.0))?;
        }
        Ok(Proxy { model: atlas.encode(&source, Maps::Colors), error })
    }

    /// The side that gives the finest useful texel, or the largest that the budget allows even if no
    /// two triangles share a vertex.
    fn atlas_side(&self, source: &BakeSource, budget: ProxyBudget) -> u32 {
        let triangles = self.mesh.triangles.len();
        let glows = source.materials().any(|own| own.unlit || own.emissive != Vec3::ZERO);
        let bytes_per_map =
            (budget.bytes - mesh_bytes(3 * triangles, triangles)) / (1 + glows as u64);
        let max_texels = bytes_per_map * 3 / THREE_TEXELS_BYTES;
        let areas = self.mesh.triangles.iter().map(|&t| self.mesh.area_normal(t).length() / 2.0);
        let wanted = areas.sum::<f32>() / self.finest_texel().powi(2) / PACKING_EFFICIENCY
            + GUTTER_TEXELS_PER_TRIANGLE * triangles as f32;
        let side = max_texels.min(wanted.max(MIN_WANTED_TEXELS) as u64).isqrt() as u32;
        // Block compression needs a multiple of four.
        side.clamp(ProxySettings::ATLAS.min, ProxySettings::ATLAS.max) / 4 * 4
    }
}

fn mesh_bytes(vertices: usize, triangles: usize) -> u64 {
    VERTEX_BYTES * vertices as u64 + TRIANGLE_BYTES * triangles as u64
}
