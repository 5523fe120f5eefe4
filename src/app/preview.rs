//! Pictures of a model and of its levels so far, which the window shows until all are built.

use std::sync::{Arc, Mutex, MutexGuard};

use image::RgbaImage;

use crate::jobs::Content;
use crate::lod::Chain;
use crate::mesh::Model;
use crate::pipeline::{Asset, BuildContext, BuildObserver, BuildSettings, Library};
use crate::progress::Progress;
use crate::raster::{MaterialSamplers, PORTRAIT_DIRECTION, RasterMesh, shaded_picture};
use crate::render::Gpu;
use crate::scene::{Camera, Orbit, Workspace};
use crate::settings::{Layout, Settings, ViewSettings};
use crate::viewer::{FrameInput, RenderBackend, Viewer};

/// The diameter of an object's sphere in the picture of a level.
const LEVEL_PX: f32 = 256.0;

/// Clones share their pictures.
#[derive(Clone)]
pub struct Preview {
    gpu: Gpu,
    settings: Settings,
    pictures: Arc<Mutex<PreviewPictures>>,
}

#[derive(Clone, Default)]
pub struct PreviewPictures {
    pub model: Option<Arc<RgbaImage>>,
    /// The triangles and the picture of each level of the largest object so far.
    pub levels: Vec<(usize, Arc<RgbaImage>)>,
    /// That object's triangles, name and index.
    object: (usize, String, usize),
}

impl BuildObserver for Preview {
    /// Draws on a thread of its own, since the build is about to occupy the pool of jobs.
    fn model_read(&self, model: &Model) {
        let (preview, model) = (self.clone(), model.clone());
        std::thread::spawn(move || {
            // Whatever stops the preview also stops the load, which reports it.
            let picture = preview.draw(model).ok();
            preview.lock().model = picture.map(Arc::new);
        });
    }

    fn level_built(&self, materials: &MaterialSamplers, index: usize, chain: &Chain) {
        let model = materials.model;
        let own = &model.objects[index];
        let object = (own.levels[0].triangles.len(), own.name.clone(), index);
        let mut pictures = self.lock();
        if object < pictures.object {
            return;
        } else if object > pictures.object {
            pictures.object.clone_from(&object);
            pictures.levels.clear();
        }
        // The last level may have taken the place of one that was hardly used.
        let first_new = pictures.levels.len().min(chain.levels.len() - 1);
        drop(pictures);

        let framed = &model.at_rest(index, &own.levels[0]).vertices.positions;
        let pixel_size = (2.0 * chain.sphere.radius / LEVEL_PX).max(1e-15);
        let new = Vec::from_iter(chain.levels[first_new..].iter().map(|level| {
            let mesh = model.at_rest(index, &level.mesh);
            let drawn = RasterMesh::new(&mesh, materials);
            let picture = shaded_picture(drawn, framed, PORTRAIT_DIRECTION, pixel_size);
            (mesh.triangles.len(), Arc::new(picture))
        }));
        let mut pictures = self.lock();
        if pictures.object == object {
            pictures.levels.truncate(first_new);
            pictures.levels.extend(new);
        }
    }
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
        Self { gpu: gpu.clone(), settings, pictures: Arc::default() }
    }

    /// The pictures so far, unless there are none.
    pub fn pictures(&self) -> Option<PreviewPictures> {
        Some(self.lock().clone()).filter(|own| own.model.is_some() || !own.levels.is_empty())
    }

    fn lock(&self) -> MutexGuard<'_, PreviewPictures> {
        self.pictures.lock().expect("never poisoned")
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
