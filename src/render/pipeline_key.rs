//! Which pipeline draws a bucket with a material in a pass.

use super::materials::{BASE_COLOR_MAP, BoundMaterial, MATTE_MAPS, PER_VERTEX_MAPS};
use super::pipelines::{PipelineOutput, RenderPipelineOptions, Shader};
use super::{Draw, Gpu, Resources};
use crate::mesh::Alpha;
use crate::select::Bucket;
use crate::settings::ViewMode;

/// What all draws of one pass share.
#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    pub kind: PassKind,
    pub resources: &'a Resources,
    pub samples: u32,
    pub has_shadows: bool,
    pub has_environment_map: bool,
    pub has_shading_lod: bool,
    /// Whether instances come in a steady order. On the GPU, atomics decide it anew in each frame.
    pub is_sorted: bool,
}

impl<'a> PassContext<'a> {
    pub fn offscreen(shading: ShadingMode, resources: &'a Resources) -> Self {
        let kind = PassKind::Offscreen(shading);
        Self {
            kind,
            resources,
            samples: 1,
            has_shadows: false,
            has_environment_map: false,
            has_shading_lod: false,
            is_sorted: false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum PassKind {
    /// The picture that the user sees.
    Picture(ViewMode),
    /// A shadow map or an impostor's atlas, where nothing can be blended.
    Offscreen(ShadingMode),
}

/// The part of a material that one draw covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// The texels that hide what is behind them.
    Opaque(PipelineOutput),
    /// Translucent texels, or the wireframe's lines.
    Overlay,
}

/// What the fragment shader outputs. These are the `SHADING_*` constants of `pipeline.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShadingMode {
    Lit,
    Albedo,
    LevelColor,
    VertexColor,
    Mask,
    Wireframe,
    ShadowCaster,
    NormalAndDepth,
}

/// Which texels are discarded. These are the `ALPHA_TEST_*` constants of `pipeline.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AlphaTest {
    None,
    /// Discards texels below the material's cutoff.
    Cutoff,
    KeepOpaque,
    KeepTranslucent,
    /// Keeps each texel with the probability of its alpha.
    Stochastic,
    /// Keeps that share of the pixels in an ordered dither, which looks the same in any draw order.
    ScreenDoor,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DrawnFaces {
    Front,
    Both,
    /// Back faces, biased a little behind any front face in the same place.
    BiasedBack,
}

/// All that tells one pipeline of a shader from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    shading: ShadingMode,
    alpha_test: AlphaTest,
    output: PipelineOutput,
    /// A bit for each of the material's maps that is sampled.
    maps: u32,
    morphs: bool,
    dithers: bool,
    blends: bool,
    mirrored: bool,
    pub faces: DrawnFaces,
    /// One of the `TIER_` constants of `pipeline.wgsl`. 0 never fades, and n + 1 is a bucket's tier
    /// n, which fades into the next.
    tier: u8,
    has_shadows: bool,
    has_environment_map: bool,
    samples: u32,
}

impl PipelineKey {
    /// Returns `None` if the material has nothing in this layer.
    pub fn new(
        pass: &PassContext,
        technique: &dyn Draw,
        bucket: &Bucket,
        material: &BoundMaterial,
        layer: Layer,
    ) -> Option<Self> {
        let shading = shading_mode(pass.kind, technique, material, layer);
        let (alpha_test, output) = alpha_handling(pass, shading, material, layer)?;
        let is_lit = shading == ShadingMode::Lit;
        let is_caster = shading == ShadingMode::ShadowCaster;
        let tier = technique
            .fixed_shading_tier(pass.has_shadows)
            .or(pass.has_shading_lod.then_some(bucket.tier));
        let needed_maps = match shading {
            ShadingMode::Lit | ShadingMode::NormalAndDepth => {
                [u32::MAX, MATTE_MAPS, PER_VERTEX_MAPS][tier.unwrap_or(0)]
            }
            ShadingMode::ShadowCaster if alpha_test == AlphaTest::None => 0,
            _ => BASE_COLOR_MAP,
        };
        Some(Self {
            shading,
            alpha_test,
            output: if is_caster { PipelineOutput::ShadowMap } else { output },
            maps: material.maps & needed_maps,
            morphs: bucket.morphs,
            dithers: bucket.dithers,
            // The mask view is strictly black and white.
            blends: bucket.blends && shading != ShadingMode::Mask,
            mirrored: bucket.mirrored,
            faces: if material.double_sided || is_caster {
                DrawnFaces::Both
            } else {
                DrawnFaces::Front
            },
            tier: tier.filter(|_| is_lit).map_or(0, |tier| 1 + tier as u8),
            has_shadows: is_lit && pass.has_shadows,
            has_environment_map: is_lit && pass.has_environment_map,
            samples: pass.samples,
        })
    }

    pub fn with_faces(self, faces: DrawnFaces) -> Self {
        Self { faces, ..self }
    }

    pub fn create_pipeline(
        self,
        gpu: &Gpu,
        shader: &Shader,
        buffers: &[Option<wgpu::VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        let options = RenderPipelineOptions {
            entry_points: ["vertex", "fragment"],
            constants: &[
                ("pipeline::MORPHS", self.morphs.into()),
                ("pipeline::DITHERS", self.dithers.into()),
                ("pipeline::BLENDS", self.blends.into()),
                ("pipeline::DEPTH_BIASED", (self.faces == DrawnFaces::BiasedBack).into()),
                ("pipeline::MAPS", self.maps.into()),
                ("pipeline::SHADING_MODE", (self.shading as u8).into()),
                ("pipeline::ALPHA_TEST", (self.alpha_test as u8).into()),
                ("pipeline::TIER", self.tier.into()),
                ("shadows::SHADOWS", self.has_shadows.into()),
                ("lighting::ENVIRONMENT_MAP", self.has_environment_map.into()),
            ],
            buffers,
            primitive: wgpu::PrimitiveState {
                front_face: if self.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: match self.faces {
                    DrawnFaces::Front => Some(wgpu::Face::Back),
                    DrawnFaces::Both => None,
                    DrawnFaces::BiasedBack => Some(wgpu::Face::Front),
                },
                polygon_mode: if self.shading == ShadingMode::Wireframe {
                    wgpu::PolygonMode::Line
                } else {
                    wgpu::PolygonMode::Fill
                },
                ..Default::default()
            },
            output: self.output,
            samples: self.samples,
        };
        shader.render_pipeline(gpu, &options)
    }
}

fn shading_mode(
    pass: PassKind,
    technique: &dyn Draw,
    material: &BoundMaterial,
    layer: Layer,
) -> ShadingMode {
    let view = match pass {
        PassKind::Picture(view) => view,
        PassKind::Offscreen(shading) => return shading,
    };
    match view {
        ViewMode::Wireframe if layer == Layer::Overlay => ShadingMode::Wireframe,
        _ if technique.is_colored_in(view) => ShadingMode::LevelColor,
        ViewMode::Shaded | ViewMode::Proxies if !material.unlit => ShadingMode::Lit,
        ViewMode::Shaded | ViewMode::Proxies | ViewMode::Albedo => ShadingMode::Albedo,
        ViewMode::Mask => ShadingMode::Mask,
        // The other debug views show vertex colours, which are white where none were uploaded.
        _ => ShadingMode::VertexColor,
    }
}

/// Exporters often mark a mostly opaque material as blended. So a blended material's opaque texels
/// go first and write depth, and it does not show its own far side.
fn alpha_handling(
    &PassContext { kind: pass, is_sorted, .. }: &PassContext,
    shading: ShadingMode,
    material: &BoundMaterial,
    layer: Layer,
) -> Option<(AlphaTest, PipelineOutput)> {
    let is_blended = material.alpha == Alpha::Blend;
    let shows_translucency =
        is_blended && matches!(pass, PassKind::Picture(ViewMode::Shaded | ViewMode::Albedo));
    match layer {
        Layer::Opaque(output) if is_blended && matches!(pass, PassKind::Offscreen(_)) => {
            Some((AlphaTest::Stochastic, output))
        }
        Layer::Opaque(output) if shows_translucency && !is_sorted => {
            Some((AlphaTest::ScreenDoor, output))
        }
        Layer::Opaque(_) if shows_translucency && material.is_wholly_translucent => None,
        Layer::Opaque(output) if shows_translucency => Some((AlphaTest::KeepOpaque, output)),
        Layer::Opaque(output) if material.alpha == Alpha::Opaque => Some((AlphaTest::None, output)),
        Layer::Opaque(output) => Some((AlphaTest::Cutoff, output)),
        Layer::Overlay if shows_translucency && is_sorted => {
            Some((AlphaTest::KeepTranslucent, PipelineOutput::Blended))
        }
        Layer::Overlay if shading == ShadingMode::Wireframe => {
            Some((AlphaTest::None, PipelineOutput::Blended))
        }
        Layer::Overlay => None,
    }
}
