//! Compiling pipelines on another thread before a frame needs them. A driver can take seconds.

use std::thread::JoinHandle;

use glam::UVec2;

use crate::jobs::Content;
use crate::render::Gpu;
use crate::settings::{Compare, Environment, Processor, Settings, Transition, ViewMode};
use crate::viewer::{FrameInput, RenderBackend, Viewer};

/// A scene of this many instances needs the same pipelines as a larger one.
const MAX_INSTANCES: u32 = 64;

#[derive(Default)]
pub struct WarmUp {
    pub is_enabled: bool,
    /// What has been compiled for the content on screen.
    finished: Vec<PipelineSettings>,
    /// The thread, and what it compiles unless that is for content that has since gone.
    running: Option<(Option<PipelineSettings>, JoinHandle<()>)>,
}

/// The settings that decide which pipelines a frame uses.
#[derive(PartialEq)]
struct PipelineSettings {
    mode: ViewMode,
    transition: Transition,
    msaa: bool,
    shadows: bool,
    backdrop: bool,
    has_environment_map: bool,
    compares: bool,
    shading_lod: bool,
    occlusion_culling: bool,
    selects_on_gpu: bool,
}

impl PipelineSettings {
    fn of(Settings { view, select, transition, .. }: &Settings, selects_on_gpu: bool) -> Self {
        Self {
            mode: view.mode,
            transition: transition.style,
            msaa: view.msaa,
            shadows: view.shadows,
            backdrop: view.backdrop,
            has_environment_map: view.environment != Environment::Sky,
            compares: view.compare != Compare::Off,
            shading_lod: select.shading.enabled,
            occlusion_culling: select.occlusion_culling,
            selects_on_gpu,
        }
    }
}

impl WarmUp {
    /// A software adapter compiles as it draws, on threads of its own.
    pub fn new(gpu: &Gpu) -> Self {
        Self { is_enabled: !gpu.is_software(), ..Self::default() }
    }

    pub fn is_running(&self) -> bool {
        self.running.as_ref().is_some_and(|(_, thread)| !thread.is_finished())
    }

    pub fn forget_content(&mut self) {
        self.finished.clear();
        if let Some((compiled, _)) = &mut self.running {
            *compiled = None;
        }
    }

    /// Whether the viewer can draw with these settings and compile nothing. If not, this starts on
    /// their pipelines.
    pub fn is_ready(&mut self, gpu: &Gpu, viewer: &mut Viewer, settings: &Settings) -> bool {
        if !self.is_enabled {
            return true;
        }
        let finished = self.running.take_if(|(_, thread)| thread.is_finished());
        self.finished.extend(finished.and_then(|(compiled, _)| compiled));
        let selects_on_gpu = viewer.selects_on_gpu(settings);
        let needed = PipelineSettings::of(settings, selects_on_gpu);
        let is_ready = self.finished.contains(&needed);
        if !is_ready && self.running.is_none() {
            let (gpu, content, mut settings) =
                (gpu.clone(), viewer.content().clone(), settings.clone());
            settings.select.processor =
                if selects_on_gpu { Processor::Gpu } else { Processor::Cpu };
            // Whatever stops the warm-up also stops the frame, which reports it.
            let thread = std::thread::spawn(move || drop(compile(&gpu, content, settings)));
            self.running = Some((Some(needed), thread));
        }
        is_ready
    }
}

/// Draws a small copy of the scene, which leaves its pipelines in the device's cache.
fn compile(gpu: &Gpu, content: Content, mut settings: Settings) -> anyhow::Result<()> {
    settings.view.size = UVec2::splat(64);
    settings.scene.instances = settings.scene.instances.min(MAX_INSTANCES);
    settings.scene.edits.clear();
    settings.hlod.enabled = false;
    let mut viewer = Viewer::new(RenderBackend::real(gpu), content, &settings.scene)?;
    viewer.warm_pipelines(&settings)?;
    viewer.frame(&settings, &FrameInput::default())?;
    Ok(())
}
