//! Which pipeline draws a bucket with a material.

use super::materials::{BoundMaterial, MATTE_MAPS, PER_VERTEX_MAPS};
use super::shaders::{Output, PipelineShape, Shader};
use super::source::Source;
use super::vertex_function::VertexFunction;
use super::{Gpu, Resources};
use crate::mesh::Alpha;
use crate::select::Bucket;
use crate::settings::ViewMode;

/// What is drawn, and onto what.
#[derive(Clone, Copy)]
pub struct Canvas<'a> {
    pub purpose: Purpose,
    pub resources: &'a Resources,
    pub source: Source<'a>,
    pub samples: u32,
    pub shadows: bool,
    /// Whether shading has levels of detail.
    pub tiered: bool,
}

impl<'a> Canvas<'a> {
    pub fn plain(purpose: Purpose, resources: &'a Resources, source: Source<'a>) -> Self {
        Self { purpose, resources, source, samples: 1, shadows: false, tiered: false }
    }
}

#[derive(Clone, Copy)]
pub enum Purpose {
    /// The picture.
    View(ViewMode),
    /// A shadow map or an atlas.
    Only(Look),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// The texels that hide what is behind them.
    Solid(Output),
    /// Translucent texels, or the wireframe's lines.
    Overlay,
}

/// The `LOOK_*` constants of the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Look {
    Shaded,
    Albedo,
    Level,
    Painted,
    Mask,
    Lines,
    Caster,
    /// The normal and the depth.
    Surface,
}

/// The `CUT_*` constants of the shader: which texels are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    Nothing,
    BelowCutoff,
    Translucent,
    Solid,
    /// As many as it lets light through, where nothing can be blended.
    Dithered,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Faces {
    Front,
    Both,
    /// Set a little behind any front face in the same place.
    Back,
}

/// What tells one pipeline from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    look: Look,
    cut: Cut,
    output: Output,
    maps: u32,
    morphs: bool,
    dithers: bool,
    ghosts: bool,
    mirrored: bool,
    pub faces: Faces,
    /// The `TIER_*` constants of the shader.
    tier: u8,
    shadows: bool,
    samples: u32,
}

impl Variant {
    /// How this layer of the material is drawn, if it has one.
    pub fn of(
        bucket: &Bucket,
        material: &BoundMaterial,
        canvas: &Canvas,
        layer: Layer,
    ) -> Option<Self> {
        let Bucket { morphs, dithers, ghosts, mirrored, .. } = *bucket;
        let is_proxy = matches!(canvas.source, Source::Proxies(..));
        let look = match canvas.purpose {
            Purpose::Only(look) => look,
            Purpose::View(mode) => match mode {
                ViewMode::Proxies if is_proxy => Look::Level,
                ViewMode::Shaded | ViewMode::Proxies if !material.unlit => Look::Shaded,
                ViewMode::Shaded | ViewMode::Proxies | ViewMode::Albedo => Look::Albedo,
                ViewMode::Wireframe if layer == Layer::Overlay => Look::Lines,
                ViewMode::Level | ViewMode::Wireframe if !is_proxy => Look::Level,
                ViewMode::Clusters | ViewMode::Triangles | ViewMode::Residency
                    if matches!(canvas.source, Source::Clusters(_)) =>
                {
                    Look::Level
                }
                // What a view says nothing about has no paint, and so is white.
                ViewMode::Clusters
                | ViewMode::Triangles
                | ViewMode::Residency
                | ViewMode::Level
                | ViewMode::Wireframe
                | ViewMode::Constraints
                | ViewMode::Deviation => Look::Painted,
                ViewMode::Mask => Look::Mask,
            },
        };
        // Exporters often mark a mostly solid material as blended. Its solid texels go first and
        // write depth, so that it does not show its own far side.
        let blends = material.alpha == Alpha::Blend
            && matches!(canvas.purpose, Purpose::View(ViewMode::Shaded | ViewMode::Albedo));
        let stipples = material.alpha == Alpha::Blend && matches!(canvas.purpose, Purpose::Only(_));
        let (cut, output) = match layer {
            Layer::Solid(output) if stipples => (Cut::Dithered, output),
            Layer::Solid(_) if blends && material.translucent => return None,
            Layer::Solid(output) if blends => (Cut::Translucent, output),
            Layer::Solid(output) if material.alpha == Alpha::Opaque => (Cut::Nothing, output),
            Layer::Solid(output) => (Cut::BelowCutoff, output),
            Layer::Overlay if blends => (Cut::Solid, Output::Blend),
            Layer::Overlay if look == Look::Lines => (Cut::Nothing, Output::Blend),
            Layer::Overlay => return None,
        };
        // A proxy's faces are a few pixels wide, and only shadows vary across them.
        let (tiered, tier) = if is_proxy {
            (true, 2 - usize::from(canvas.shadows))
        } else {
            (canvas.tiered, bucket.tier)
        };
        let (lit, casts) = (look == Look::Shaded, look == Look::Caster);
        let wanted_maps = match look {
            Look::Shaded | Look::Surface => [u32::MAX, MATTE_MAPS, PER_VERTEX_MAPS][tier],
            Look::Caster => u32::from(cut != Cut::Nothing),
            _ => 1,
        };
        // A mask has no greys.
        let ghosts = ghosts && look != Look::Mask;
        Some(Self {
            look,
            cut,
            output: if casts { Output::Shadow } else { output },
            maps: material.maps & wanted_maps,
            morphs,
            dithers,
            ghosts,
            mirrored,
            faces: if material.double_sided || casts { Faces::Both } else { Faces::Front },
            tier: if lit && tiered { 1 + tier as u8 } else { 0 },
            shadows: lit && canvas.shadows,
            samples: canvas.samples,
        })
    }

    pub fn showing(self, faces: Faces) -> Self {
        Self { faces, ..self }
    }

    pub fn pipeline(
        self,
        gpu: &Gpu,
        shader: &Shader,
        function: VertexFunction,
    ) -> wgpu::RenderPipeline {
        let shape = PipelineShape {
            entry_points: ["vertex", "fragment"],
            constants: &[
                ("MORPHS", self.morphs.into()),
                ("DITHERS", self.dithers.into()),
                ("GHOSTS", self.ghosts.into()),
                ("RECEDES", (self.faces == Faces::Back).into()),
                ("MAPS", self.maps.into()),
                ("LOOK", (self.look as u8).into()),
                ("CUT", (self.cut as u8).into()),
                ("TIER", self.tier.into()),
                ("SHADOWS", self.shadows.into()),
            ],
            buffers: &function.buffers(),
            primitive: wgpu::PrimitiveState {
                front_face: if self.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: match self.faces {
                    Faces::Front => Some(wgpu::Face::Back),
                    Faces::Both => None,
                    Faces::Back => Some(wgpu::Face::Front),
                },
                polygon_mode: if self.look == Look::Lines {
                    wgpu::PolygonMode::Line
                } else {
                    wgpu::PolygonMode::Fill
                },
                ..Default::default()
            },
            output: self.output,
            samples: self.samples,
        };
        shader.pipeline(gpu, &shape)
    }
}
