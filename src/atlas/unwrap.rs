//! Cutting a mesh into charts and packing them, which the `uvunwrap` crate does.

use bytemuck::cast_slice;
use glam::Vec2;
use uvunwrap::{Density, MeshInput, Options, Packing};

use super::{Layer, Maps};
use crate::mesh::{Mesh, Rows, Vertices};
use crate::progress::{Cancelled, Progress};

/// The most that a face turns from its chart, in degrees. Normals are smooth within a chart, so
/// without a normal map the edges of a box must be seams. With one, fewer seams save vertices.
const MAX_CHART_ANGLE: f32 = 42.0;
const MAX_CHART_ANGLE_WITH_NORMAL_MAP: f32 = 60.0;
/// A gutter is at most this share of an average chart's side, and at most this many texels. Four hold
/// for three mips, by when the next level has taken over.
const MAX_GUTTER_SHARE: f32 = 1.0 / 6.0;
const MAX_GUTTER: u32 = 4;
/// Packing by shape is denser, but takes too long for more triangles than this.
const MAX_TRIANGLES_PACKED_BY_SHAPE: usize = 8000;

/// A mesh with UVs of its own.
#[derive(Clone)]
pub struct Layout {
    /// One part with one UV set. No vertex is in two charts.
    pub mesh: Mesh,
    /// The layer of each triangle. See-through ones are last.
    pub layers: Vec<Layer>,
    /// The chart of each triangle.
    pub(super) charts: Vec<u32>,
    /// The atlas is square, with this many texels a side.
    pub side: u32,
}

impl Layout {
    /// Unwraps a mesh at one density, with gutters of one texel. `layers` has each triangle's layer.
    pub fn new(
        mesh: &Mesh,
        layers: &[Layer],
        side: u32,
        maps: Maps,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut order: Vec<_> = (0..layers.len()).collect();
        order.sort_by_key(|&triangle| layers[triangle]);
        let of_layer = |triangles: &[usize]| Patch {
            mesh: mesh.subset(triangles.iter().copied()),
            layer: layers[triangles[0]],
            density: None,
        };
        let patches = order.chunk_by(|&a, &b| layers[a] == layers[b]).map(of_layer);
        let max_chart_angle =
            if maps == Maps::All { MAX_CHART_ANGLE_WITH_NORMAL_MAP } else { MAX_CHART_ANGLE };
        let options = Options { max_chart_angle, padding: 1, ..Options::default() };
        Self::pack(&patches.collect::<Vec<_>>(), side, options, progress)
    }

    /// Packs the same charts again, each with its own relative number of texels along a length.
    pub(super) fn repacked(
        &self,
        densities: &[f32],
        side: u32,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let by_chart = Rows::sorted(densities.len(), self.charts.iter().copied().zip(0..));
        let of_chart = |(triangles, &density): (&[usize], &f32)| {
            let layer = self.layers[*triangles.first()?];
            let mesh = self.mesh.subset(triangles.iter().copied());
            Some(Patch { mesh, layer, density: Some(density) })
        };
        let mut patches: Vec<_> = by_chart.iter().zip(densities).filter_map(of_chart).collect();
        patches.sort_by_key(|patch| patch.layer);
        let chart_side = side as f32 / (patches.len() as f32).sqrt();
        let padding = ((MAX_GUTTER_SHARE * chart_side) as u32).clamp(1, MAX_GUTTER);
        Self::pack(&patches, side, Options { padding, ..Options::default() }, progress)
    }

    pub(super) fn chart_count(&self) -> usize {
        self.charts.iter().max().map_or(0, |&last| last as usize + 1)
    }

    /// A triangle's corners in the atlas, in texels from its top left corner.
    pub(super) fn corners_in_texels(&self, triangle: usize) -> [Vec2; 3] {
        let uvs = &self.mesh.vertices.uv_sets[0];
        self.mesh.triangles[triangle].map(|vertex| uvs[vertex as usize] * self.side as f32)
    }

    /// The area of the surface that one of a triangle's texels covers.
    pub(super) fn texel_area(&self, triangle: usize) -> f32 {
        let [a, b, c] = self.corners_in_texels(triangle);
        let area = self.mesh.area_normal(self.mesh.triangles[triangle]).length();
        area / (b - a).perp_dot(c - a).abs().max(1e-6)
    }

    /// The side of an average texel on the surface.
    pub fn texel_size(&self) -> f32 {
        let areas = |triangle: usize| {
            let [a, b, c] = self.corners_in_texels(triangle);
            let on_surface = self.mesh.area_normal(self.mesh.triangles[triangle]).length();
            Vec2::new(on_surface, (b - a).perp_dot(c - a).abs())
        };
        let total: Vec2 = (0..self.layers.len()).map(areas).sum();
        (total.x / total.y.max(1.0)).sqrt()
    }

    fn pack(
        patches: &[Patch],
        side: u32,
        options: Options,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let (page, page_side) = pack_one_page(patches, side, options, progress)?;
        let crop = Vec2::new(page.width as f32, page.height as f32) / page_side as f32;
        let mut vertices = Vertices::default();
        let mut triangles = Vec::new();
        let mut layers = Vec::new();
        let mut charts = Vec::new();
        for (patch, packed) in patches.iter().zip(&page.meshes) {
            let first = vertices.len() as u32;
            let originals: Vec<_> = packed.vertices.iter().map(|vertex| vertex.xref).collect();
            let uvs = packed.vertices.iter().map(|vertex| Vec2::from(vertex.uv) * crop).collect();
            vertices
                .append(&Vertices { uv_sets: vec![uvs], ..patch.mesh.vertices.gather(&originals) });
            for corners in packed.indices.as_chunks::<3>().0 {
                triangles.push(corners.map(|vertex| first + vertex));
                layers.push(patch.layer);
                charts.push(packed.vertices[corners[0] as usize].chart.unwrap_or(0));
            }
        }
        Ok(Self { mesh: Mesh::new(vertices, triangles), layers, charts, side })
    }
}

/// Triangles of one layer.
struct Patch {
    mesh: Mesh,
    layer: Layer,
    /// Set if the mesh is a chart that has its UVs already.
    density: Option<f32>,
}

/// Returns the page and its side. If the charts do not fit, the side is doubled, so that small charts
/// share texels in an atlas of the size that was asked for.
fn pack_one_page(
    patches: &[Patch],
    mut side: u32,
    options: Options,
    progress: &Progress,
) -> Result<(uvunwrap::Atlas, u32), Cancelled> {
    let inputs: Vec<_> = patches.iter().map(Patch::as_input).collect();
    let triangles: usize = patches.iter().map(|patch| patch.mesh.triangles.len()).sum();
    let packing =
        if triangles <= MAX_TRIANGLES_PACKED_BY_SHAPE { Packing::Shape } else { Packing::Fast };
    loop {
        let options = Options { density: Density::Auto { page_size: side }, packing, ..options };
        let goes_on = |_| progress.advance(0.0).is_ok();
        match uvunwrap::generate_with_progress(&inputs, &options, goes_on) {
            Ok(page) if page.page_count <= 1 => {
                return progress.advance(1.0).map(|()| (page, side));
            }
            Ok(_) => side *= 2,
            Err(uvunwrap::Error::Cancelled) => return Err(Cancelled),
            Err(error) => unreachable!("the mesh and the options are valid: {error}"),
        }
    }
}

impl Patch {
    fn as_input(&self) -> MeshInput<'_> {
        let Vertices { positions, uv_sets, .. } = &self.mesh.vertices;
        MeshInput {
            scale: self.density.unwrap_or(1.0),
            existing_uvs: self.density.map(|_| cast_slice(&uv_sets[0])),
            ..MeshInput::new(cast_slice(positions), self.mesh.triangles.as_flattened())
        }
    }
}
