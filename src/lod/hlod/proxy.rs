//! One mesh with one material, which stands for all the instances under a node.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use glam::Vec4;

use super::baker::TextureBaker;
use super::budget::ProxyBudget;
use super::geometry::ProxyGeometry;
use super::material_sampler::MaterialSampler;
use super::surface::MergedSurface;
use super::{Node, ProxySources, Tree, charts};
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::mesh::{Aabb, Alpha, Image, Material, Mesh, Model, Texture, Wrap};
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::settings::ProxyMode;

/// Sizes count the CPU's copy and the GPU's, where an atlas also has mips.
const VERTEX_BYTES: u64 = 32 + 52;
const TRIANGLE_BYTES: u64 = 12 + 12;
const THREE_TEXELS_BYTES: u64 = 12 + 16;

/// The most triangles that a proxy is merged from directly. With more, an edit would take seconds
/// to work its way up to the root.
const MAX_MERGED_TRIANGLES: u64 = 250_000;

/// The most triangles merged in the finest mode. A leaf that has more at level 0 is merged from the
/// finest levels that fit.
const MAX_FINE_TRIANGLES: u64 = 2_000_000;

#[derive(Clone, Debug)]
pub struct Proxy {
    /// One object in the world's space, with one material whose one image is the atlas.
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
        let is_light = node.coarsest_triangles <= MAX_MERGED_TRIANGLES && mode != ProxyMode::Finest;
        let max_triangles = match mode {
            ProxyMode::Merge => 0,
            // The extra half refines the worst members. Otherwise one poor level among a thousand
            // would set the error of them all.
            ProxyMode::Simplify => node.coarsest_triangles * 3 / 2,
            ProxyMode::Finest => MAX_FINE_TRIANGLES,
        };
        let surface = if children.is_empty() || is_light {
            sources.merge(scene, tree.members(node), max_triangles)
        } else {
            children
                .iter()
                .map(|c| c.surface())
                .fold(MergedSurface::default(), MergedSurface::merged_with)
        };
        let proxy = Self::of(&surface, node.budget.expect("it may have a proxy"), progress)?;
        Ok(Self {
            error: children.iter().map(|child| child.error).fold(proxy.error, f32::max),
            ..proxy
        })
    }

    fn of(
        surface: &MergedSurface,
        budget: ProxyBudget,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut geometry = ProxyGeometry::whole(&surface.mesh);
        let mut max_distance = 0.0;
        let bvh = (geometry.source_triangles.len() > budget.triangles)
            .then(|| TriangleBvh::of(&surface.mesh));
        if let Some(bvh) = &bvh {
            let negligible = surface.error.max(
                1e-3 * Aabb::of(surface.mesh.vertices.positions.iter().copied()).size().length(),
            );
            geometry = geometry.reduced(bvh, budget.triangles, negligible, &progress.stage(0.0))?;
            max_distance =
                hausdorff_bound(bvh, &TriangleBvh::of(&geometry.mesh), 0.0, &progress.stage(0.0))?;
        }
        let ProxyGeometry { mesh: geometry, source_triangles } = geometry;
        let error = surface.error + max_distance;

        let baker = TextureBaker {
            surface,
            bvh: bvh.as_ref(),
            geometry: &geometry,
            source_triangles: &source_triangles,
            max_distance,
        };
        let samplers = || {
            source_triangles
                .iter()
                .map(|&source_triangle| surface.sampler(source_triangle as usize))
        };
        let charts = charts::segment(&geometry, |triangle| {
            surface.sampler(source_triangles[triangle] as usize).has_holes
        });
        let mesh_bytes = mesh_bytes(baker.count_vertices(&charts), geometry.triangles.len());
        let max_texels = (budget.bytes - mesh_bytes) * 3 / THREE_TEXELS_BYTES;
        // When a proxy is first drawn its error is about a pixel, so finer texels would not show.
        let layout = charts::pack(charts, max_texels, 0.7 * error);
        let (mesh, atlas) = rayon::join(|| baker.mesh(&layout), || baker.atlas(&layout));
        progress.advance(1.0)?;

        let areas = source_triangles
            .iter()
            .map(|&source_triangle| surface.area_normal(source_triangle as usize).length());
        let finish: Vec4 = samplers().zip(areas).map(|(s, area)| s.finish.extend(1.0) * area).sum();
        let finish = finish.truncate() / finish.w.max(f32::MIN_POSITIVE);
        let material = Material {
            name: "proxy".into(),
            base_color_map: Some(Texture { wrap: [Wrap::Clamp; 2], ..Texture::default() }),
            metallic: finish.x,
            roughness: finish.y,
            unlit: finish.z > 0.5,
            alpha: if samplers().any(|s| s.has_holes) { Alpha::Mask(0.5) } else { Alpha::Opaque },
            double_sided: samplers().any(|sampler| sampler.double_sided),
            ..Material::default()
        };
        let images = vec![Image { name: "atlas".into(), pixels: Arc::new(atlas), encoded: None }];
        let model = Model { images, ..Model::from_mesh("proxy", mesh, vec![material]) };
        Ok(Self { model, error: error.max(FRAC_1_SQRT_2 * layout.texel) })
    }

    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.model.objects[0].levels[0]
    }

    pub fn bytes(&self) -> u64 {
        let texels = self.model.images.iter().map(|image| image.pixels.pixels().len() as u64);
        mesh_bytes(self.mesh().vertices.len(), self.mesh().triangles.len())
            + texels.sum::<u64>() * THREE_TEXELS_BYTES / 3
    }

    fn surface(&self) -> MergedSurface {
        let Model { materials, images, .. } = &self.model;
        let sampler = |material: usize| {
            Arc::new(MaterialSampler::new(&materials[material], images, u32::MAX))
        };
        MergedSurface::new(self.mesh(), materials, sampler, self.error)
    }
}

fn mesh_bytes(vertices: usize, triangles: usize) -> u64 {
    VERTEX_BYTES * vertices as u64 + TRIANGLE_BYTES * triangles as u64
}
