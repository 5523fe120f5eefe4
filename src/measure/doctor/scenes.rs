//! What the checks draw: a unit ball, alone or in a field.

use std::cell::OnceCell;
use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use image::RgbaImage;

use crate::jobs::Content;
use crate::measure::settled_frame;
use crate::mesh::{Material, Model, mips, shapes};
use crate::pipeline::{Asset, BuildContext, BuildSettings, Library};
use crate::progress::Progress;
use crate::render::Gpu;
use crate::scene::{Camera, Orbit, Workspace};
use crate::settings::{ErrorModel, Layout, Processor, Quality, Settings, ViewMode};
use crate::viewer::{FrameInput, FrameStats, RenderBackend, Viewer};

pub const PICTURE_PX: u32 = 256;
pub const FIELD_INSTANCES: u32 = 600;

pub struct Scenes {
    pub gpu: Gpu,
    /// The ball's chain, which most checks share.
    chain: OnceCell<Arc<Library>>,
}

/// A viewer with its settings and camera.
pub struct Setup {
    pub viewer: Viewer,
    pub settings: Settings,
    pub camera: Camera,
}

impl Scenes {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), chain: OnceCell::new() }
    }

    pub fn ball(&self) -> Result<Setup> {
        self.show(self.chain()?, ball_settings())
    }

    /// The ball, built with other settings than the usual ones.
    pub fn ball_built_with(&self, adjust: impl FnOnce(&mut Settings)) -> Result<Setup> {
        let mut settings = ball_settings();
        adjust(&mut settings);
        if let Some(reason) = self.gpu.why_unsupported(&settings) {
            Err(crate::render::GpuError::Unsupported(reason))?;
        }
        self.show(self.build(&settings)?, settings)
    }

    pub fn field(&self) -> Result<Setup> {
        let mut settings = ball_settings();
        settings.scene.layout = Layout::Field;
        settings.scene.instances = FIELD_INSTANCES;
        self.show(self.chain()?, settings)
    }

    pub fn show(&self, library: Arc<Library>, settings: Settings) -> Result<Setup> {
        let content = Content::prepare(library, None, Some(&self.gpu), &Progress::default())?;
        let viewer = Viewer::new(RenderBackend::real(&self.gpu), content, &settings.scene)?;
        let camera = Camera::start(&viewer.scene().dimensions, Orbit::default(), &settings.view);
        Ok(Setup { viewer, settings, camera })
    }

    fn chain(&self) -> Result<Arc<Library>> {
        if let Some(chain) = self.chain.get() {
            return Ok(Arc::clone(chain));
        }
        let chain = self.build(&ball_settings())?;
        Ok(Arc::clone(self.chain.get_or_init(|| chain)))
    }

    fn build(&self, settings: &Settings) -> Result<Arc<Library>> {
        let mut mesh = shapes::icosphere(4);
        mesh.vertices.normals.clone_from(&mesh.vertices.positions);
        let material = Material { metallic: 0.0, ..Material::default() };
        let model = Model::from_mesh("ball", mesh, vec![material]);
        let context = BuildContext { impostors: Some(&self.gpu), ..BuildContext::default() };
        let asset = Asset::build(model, settings, &context, &Progress::default())?;
        let inputs = vec!["ball".into()];
        let workspace = Workspace { inputs, settings: settings.clone(), ..Workspace::default() };
        Ok(Library::new(BuildSettings::of_models(&workspace), vec![asset]).into())
    }
}

/// The settings for a white ball on black.
pub fn ball_settings() -> Settings {
    let mut settings = Settings::default();
    settings.scene.layout = Layout::Single;
    settings.chain.error_model = ErrorModel::Shape;
    settings.chain.simplify.quality = Quality::Fast;
    settings.select.processor = Processor::Cpu;
    settings.select.cull_px = 0.0;
    settings.view.size = UVec2::splat(PICTURE_PX);
    settings.view.mode = ViewMode::Mask;
    settings
}

impl Setup {
    pub fn input(&self) -> FrameInput {
        FrameInput { camera: self.camera, ..FrameInput::default() }
    }

    pub fn draw(&mut self) -> Result<(RgbaImage, FrameStats)> {
        let input = self.input();
        let stats = settled_frame(&mut self.viewer, &self.settings, input)?;
        Ok((self.viewer.renderer().expect("it has a GPU").capture()?, stats))
    }
}

/// The pixels that white covers, with a grey one counted by its light.
pub fn covered_px(picture: &RgbaImage) -> f32 {
    picture.pixels().map(|pixel| mips::linear_from_srgb(pixel[0])).sum()
}
