//! A viewer to take pictures with, and things to put in front of it.

use std::sync::{Arc, LazyLock};

use glam::{UVec2, Vec3};
use image::RgbaImage;

use crate::jobs::Content;
use crate::measure::{FRAME_SECONDS, settled_frame};
use crate::mesh::{Image, Material, Mesh, Model, shapes};
use crate::pipeline::{Asset, BuildSettings, Library};
use crate::progress::Progress;
use crate::render::Gpu;
use crate::scene::{Camera, Orbit, Workspace};
use crate::select::{ChainSelector, DrawInstance};
use crate::settings::{Layout, Quality, Settings, ViewMode};
use crate::viewer::{FrameInput, FrameStats, RenderBackend, Viewer};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless(&Default::default()).unwrap());

/// The built-in forest's species, with impostors.
pub static FOREST: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let mut workspace = Workspace::default();
    workspace.settings.chain.simplify.quality = Quality::Fast;
    workspace.settings.chain.impostors.enabled = true;
    Arc::new(
        Library::build(
            BuildSettings::of(&workspace),
            &crate::pipeline::BuildContext { impostors: Some(&*GPU), ..Default::default() },
            &Progress::default(),
        )
        .unwrap(),
    )
});

pub struct TestViewer {
    pub viewer: Viewer,
    pub settings: Settings,
    pub input: FrameInput,
}

impl TestViewer {
    /// Square on and orthographic: the unit square at the origin is 64 pixels a side.
    pub fn flat(model: Model, mode: ViewMode) -> Self {
        Self::new(model, &GPU).flattened(mode)
    }

    pub fn flattened(mut self, mode: ViewMode) -> Self {
        self.settings.view.size = UVec2::splat(256);
        self.settings.view.ortho_height = Some(4.0);
        self.settings.view.mode = mode;
        self.settings.select.forced_level = Some(0.0);
        self.input.camera = Camera { position: Vec3::Z * 5.0, ..Camera::default() };
        self
    }

    pub fn new(model: Model, gpu: &Gpu) -> Self {
        Self::with(model, gpu, |_| {})
    }

    /// The model alone, unless `adjust` lays it out otherwise.
    pub fn with(model: Model, gpu: &Gpu, adjust: impl FnOnce(&mut Settings)) -> Self {
        let mut workspace = Workspace { inputs: vec!["model".into()], ..Workspace::default() };
        workspace.settings.scene.layout = Layout::Single;
        workspace.settings.view.size = UVec2::splat(512);
        adjust(&mut workspace.settings);
        let build_settings = BuildSettings::of(&workspace);
        let asset = Asset::build(
            model,
            &build_settings.settings,
            &crate::pipeline::BuildContext { impostors: Some(gpu), ..Default::default() },
            &Progress::default(),
        )
        .unwrap();
        let library = Library::new(build_settings, vec![asset]);
        Self::of(&Arc::new(library), gpu, workspace.settings)
    }

    pub fn of(library: &Arc<Library>, gpu: &Gpu, settings: Settings) -> Self {
        let content = Content::prepare(Arc::clone(library), None, Some(gpu), &Progress::default());
        let viewer =
            Viewer::new(RenderBackend::real(gpu), content.unwrap(), &settings.scene).unwrap();
        let camera = Camera::start(&viewer.scene().dimensions, Orbit::default(), &settings.view);
        Self { viewer, settings, input: FrameInput { camera, ..FrameInput::default() } }
    }

    /// Draws the next frame of a flight, and waits for it.
    pub fn step(&mut self) -> FrameStats {
        let input = FrameInput { seconds: FRAME_SECONDS, ..self.input };
        self.viewer.frame(&self.settings, &input).unwrap();
        self.viewer.timed(&self.settings, true).unwrap()
    }

    pub fn picture(&self) -> RgbaImage {
        self.viewer.renderer().unwrap().capture().unwrap()
    }

    pub fn settled_picture(&mut self) -> RgbaImage {
        settled_frame(&mut self.viewer, &self.settings, self.input).unwrap();
        self.picture()
    }

    pub fn at_level(&mut self, level: f32, mode: ViewMode) -> RgbaImage {
        self.settings.select.forced_level = Some(level);
        self.settings.view.mode = mode;
        self.settled_picture()
    }
}

impl Viewer {
    pub fn chain_selector(&self) -> &ChainSelector {
        &self.scene_renderer.techniques.cpu_chains.as_ref().unwrap().selector
    }

    /// The start of the draw list that the GPU filled last.
    pub fn gpu_draw_list(&self, entries: u32) -> Vec<DrawInstance> {
        let chains = self.scene_renderer.techniques.gpu_chains.as_ref().unwrap();
        chains.selector.as_ref().unwrap().read_draw_list(self.renderer().unwrap().gpu(), entries)
    }
}

pub fn square(corner: Vec3) -> Mesh {
    shapes::sheet(1, 1, |uv| corner + uv.extend(0.0)).with_smooth_normals()
}

pub fn painted(mut mesh: Mesh, color: Vec3) -> Mesh {
    mesh.vertices.color_sets = vec![vec![color.extend(1.0); mesh.vertices.len()]];
    mesh
}

pub fn with_image(mesh: Mesh, material: Material, pixels: RgbaImage) -> Model {
    let image = Image::new("image", pixels);
    Model { images: vec![image], ..Model::from_mesh("model", mesh, vec![material]) }
}

pub fn covered(mask: &RgbaImage) -> usize {
    mask.pixels().filter(|pixel| pixel[0] > 0).count()
}

pub fn differing(a: &RgbaImage, b: &RgbaImage) -> usize {
    a.pixels()
        .zip(b.pixels())
        .filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 2))
        .count()
}

pub fn largest_change(a: &RgbaImage, b: &RgbaImage) -> u8 {
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}
