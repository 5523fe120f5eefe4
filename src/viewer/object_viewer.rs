//! Pictures of one object alone at a given level, for the pop meter and the grid of levels.

use image::RgbaImage;

use super::{FrameInput, RenderBackend, Viewer};
use crate::jobs::Content;
use crate::pipeline::Library;
use crate::render::{Gpu, GpuError};
use crate::scene::Scene;
use crate::settings::{Compare, Processor, Settings};

pub struct ObjectViewer {
    viewer: Viewer,
    /// The object that the viewer's scene holds.
    object: usize,
}

impl ObjectViewer {
    pub fn new(gpu: &Gpu, content: Content) -> Self {
        let scene = scene_of(&content.library, 0);
        Self { viewer: Viewer::of_scene(RenderBackend::real(gpu), content, scene), object: 0 }
    }

    /// Draws an object at a fractional level and waits for the picture. The object has the scale of
    /// its largest placement, the centre of its sphere at the origin, and a plain background.
    pub fn draw(
        &mut self,
        object: usize,
        level: f32,
        settings: &Settings,
        input: &FrameInput,
    ) -> Result<RgbaImage, GpuError> {
        if self.object != object {
            self.object = object;
            self.viewer.set_scene(scene_of(self.viewer.library(), object));
        }
        let mut settings = settings.clone();
        settings.hlod.enabled = false;
        settings.select.forced_level = Some(level);
        settings.select.frustum_culling = false;
        settings.select.occlusion_culling = false;
        settings.select.processor = Processor::Cpu;
        settings.view.ortho_height = None;
        settings.view.compare = Compare::Off;
        settings.view.backdrop = false;
        self.viewer.frame(&settings, input)?;
        let picture = self.viewer.renderer().expect("it has a GPU").capture();
        self.viewer.timed(&settings, true);
        picture
    }
}

fn scene_of(library: &Library, object: usize) -> Scene {
    let (asset, index) = library.asset_of(object);
    Scene::of_object(object as u32, asset.lods.sphere(index), library.lod_infos[object].scale)
}
