//! A picture of a model's level 0, which the window shows until the other levels are built.

use std::sync::{Arc, OnceLock};

use image::RgbaImage;

use crate::jobs::Content;
use crate::mesh::Model;
use crate::pipeline::{Asset, BuildContext, BuildSettings, Library};
use crate::progress::Progress;
use crate::render::Gpu;
use crate::scene::{Camera, Orbit, Workspace};
use crate::settings::{Layout, Settings, ViewSettings};
use crate::viewer::{FrameInput, RenderBackend, Viewer};

/// Clones share one picture.
#[derive(Clone)]
pub struct Preview {
    gpu: Gpu,
    settings: Settings,
    picture: Arc<OnceLock<Arc<RgbaImage>>>,
}

impl Preview {
    pub fn new(gpu: &Gpu, view: &ViewSettings) -> Self {
        let mut settings = Settings::default();
        settings.view.size = view.size;
        settings.view.fov_deg = view.fov_deg;
        settings.view.msaa = view.msaa;
        // One instance, since a field of them has no coarser levels to draw yet.
        settings.scene.layout = Layout::Single;
        settings.chain.levels = Some(1);
        settings.chain.regenerate = true;
        Self { gpu: gpu.clone(), settings, picture: Arc::default() }
    }

    /// Draws on a thread of its own, since the build is about to occupy the pool of jobs.
    pub fn start(&self, model: &Model) {
        let (preview, model) = (self.clone(), model.clone());
        std::thread::spawn(move || {
            // Whatever stops the preview also stops the load, which reports it.
            if let Ok(picture) = preview.draw(model) {
                preview.picture.get_or_init(|| picture.into());
            }
        });
    }

    pub fn picture(&self) -> Option<&Arc<RgbaImage>> {
        self.picture.get()
    }

    fn draw(&self, model: Model) -> anyhow::Result<RgbaImage> {
        let Self { gpu, settings, .. } = self;
        let progress = &Progress::default();
        let inputs = vec![model.name.clone().into()];
        let build_settings =
            BuildSettings { inputs, ..BuildSettings::of_models(&Workspace::default()) };
        let asset = Asset::build(model, settings, &BuildContext::default(), progress)?;
        let library = Arc::new(Library::new(build_settings, vec![asset]));
        let content = Content::prepare(library, None, Some(gpu), progress)?;
        let mut viewer = Viewer::new(RenderBackend::real(gpu), content, &settings.scene)?;
        let camera = Camera::start(&viewer.scene().dimensions, Orbit::default(), &settings.view);
        viewer.frame(settings, &FrameInput { camera, ..FrameInput::default() })?;
        Ok(viewer.renderer().expect("it has a GPU").capture()?)
    }
}
