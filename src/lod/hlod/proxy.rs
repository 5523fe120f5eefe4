//! One mesh with one material, which stands for all the instances under a node.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use glam::Vec4;

use super::allowance::Allowance;
use super::paint::Painter;
use super::shape::Shape;
use super::surface::Surface;
use super::swatch::Swatch;
use super::{Node, Stock, Tree, charts};
use crate::mesh::distance::{SurfaceIndex, hausdorff_bound};
use crate::mesh::{Aabb, Alpha, Image, Material, Mesh, Model, Texture, Wrap};
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::settings::ProxyMode;

/// Each on the CPU and on the GPU together, where an atlas has mips.
const VERTEX_BYTES: u64 = 32 + 52;
const TRIANGLE_BYTES: u64 = 12 + 12;
const THREE_TEXELS_BYTES: u64 = 12 + 16;

/// With more, an edit would take seconds to work its way up to the root.
const MAX_MERGED_TRIANGLES: u64 = 250_000;

/// A leaf that has more at level 0 is merged from the finest levels that fit.
const MAX_FINE_TRIANGLES: u64 = 2_000_000;

#[derive(Clone, Debug)]
pub struct Proxy {
    /// One object in the world's space, with one material whose one image is the atlas.
    pub model: Model,
    /// The greater of half a texel's diagonal and a bound on the Hausdorff distance to its members'
    /// level 0. It is never less than a child's.
    pub error: f32,
}

impl Proxy {
    /// It is made from its members while those are few enough, and else from its children's
    /// proxies, whose errors then add to its own.
    pub fn build(
        (tree, node): (&Tree, &Node),
        children: &[Arc<Self>],
        (scene, stock): (&Scene, &Stock),
        mode: ProxyMode,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let is_light = node.weight <= MAX_MERGED_TRIANGLES && mode != ProxyMode::Finest;
        let most_triangles = match mode {
            ProxyMode::Merge => 0,
            // Or one poor level among a thousand would set the error of them all.
            ProxyMode::Simplify => node.weight * 3 / 2,
            ProxyMode::Finest => MAX_FINE_TRIANGLES,
        };
        let surface = match children.is_empty() || is_light {
            true => stock.merge(scene, tree.members(node), most_triangles),
            false => children.iter().map(|c| c.surface()).fold(Surface::default(), Surface::joined),
        };
        let proxy = Self::of(&surface, node.allowance.expect("it may have a proxy"), progress)?;
        Ok(Self {
            error: children.iter().map(|child| child.error).fold(proxy.error, f32::max),
            ..proxy
        })
    }

    fn of(surface: &Surface, allowance: Allowance, progress: &Progress) -> Result<Self, Cancelled> {
        let (mut shape, mut gap) = (Shape::whole(&surface.mesh), 0.0);
        let index =
            (shape.origins.len() > allowance.triangles).then(|| SurfaceIndex::of(&surface.mesh));
        if let Some(index) = &index {
            let negligible = surface.error.max(
                1e-3 * Aabb::of(surface.mesh.vertices.positions.iter().copied()).size().length(),
            );
            shape = shape.reduced(index, allowance.triangles, negligible, &progress.stage(0.0))?;
            gap =
                hausdorff_bound(index, &SurfaceIndex::of(&shape.mesh), 0.0, &progress.stage(0.0))?;
        }
        let Shape { mesh: shape, origins } = shape;
        let error = surface.error + gap;

        let painter =
            Painter { surface, index: index.as_ref(), shape: &shape, origins: &origins, gap };
        let swatches = || origins.iter().map(|&origin| surface.swatch(origin as usize));
        let charts =
            charts::cut(&shape, |triangle| surface.swatch(origins[triangle] as usize).has_holes);
        let mesh_bytes = mesh_bytes(painter.count_vertices(&charts), shape.triangles.len());
        let most_texels = (allowance.bytes - mesh_bytes) * 3 / THREE_TEXELS_BYTES;
        // When it takes over, its error is about a pixel, so finer texels would not show.
        let layout = charts::pack(charts, most_texels, 0.7 * error);
        let (mesh, atlas) = rayon::join(|| painter.mesh(&layout), || painter.atlas(&layout));
        progress.advance(1.0)?;

        let areas = origins.iter().map(|&origin| surface.face(origin as usize).length());
        let finish: Vec4 = swatches().zip(areas).map(|(s, area)| s.finish.extend(1.0) * area).sum();
        let finish = finish.truncate() / finish.w.max(f32::MIN_POSITIVE);
        let material = Material {
            name: "proxy".into(),
            base_color_map: Some(Texture { wrap: [Wrap::Clamp; 2], ..Texture::default() }),
            metallic: finish.x,
            roughness: finish.y,
            unlit: finish.z > 0.5,
            alpha: if swatches().any(|s| s.has_holes) { Alpha::Mask(0.5) } else { Alpha::Opaque },
            double_sided: swatches().any(|swatch| swatch.double_sided),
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

    fn surface(&self) -> Surface {
        let Model { materials, images, .. } = &self.model;
        let swatch =
            |material: usize| Arc::new(Swatch::new(&materials[material], images, u32::MAX));
        Surface::new(self.mesh(), materials, swatch, self.error)
    }
}

fn mesh_bytes(vertices: usize, triangles: usize) -> u64 {
    VERTEX_BYTES * vertices as u64 + TRIANGLE_BYTES * triangles as u64
}
