//! The start-up probes that the cost model is fitted to.
//!
//! They are views of the scene itself, since a triangle's cost depends on its material and its size
//! on screen. The first probes ramp the triangles up until a frame takes about the target time. The
//! rest, between them, vary each term of the model apart from the others.

use std::time::Instant;

use glam::Vec3;

use super::frame::FrameViews;
use super::scene_renderer::SceneRenderer;
use super::{FrameInput, elapsed_ms};
use crate::render::{FrameKind, GpuError};
use crate::scene::{Camera, PresetPath, Scene};
use crate::select::{Budget, CostModel, LodInfo, Rule, Sample};
use crate::settings::{PredictiveSettings, Settings, ShadingSettings, ViewSettings};

const FIRST_TRIANGLES: f64 = 20_000.0;
/// However long the target, no probe needs to take longer than this.
const MAX_PROBE_MS: f64 = 400.0;

#[derive(Clone, Copy)]
enum ProbeView {
    /// Nothing but the backdrop.
    Sky,
    /// Many pixels and few instances.
    CloseUp,
    /// Every instance and few pixels.
    Afar,
    /// Across the scene from its rim, like an ordinary frame.
    Across,
}

/// The probes after the ramp: each a view, and a share of the triangles that met the target.
const PROBES: [(ProbeView, f64); 11] = [
    (ProbeView::Sky, 0.0),
    (ProbeView::CloseUp, 0.05),
    (ProbeView::Afar, 0.0),
    (ProbeView::Across, 1.0),
    (ProbeView::CloseUp, 0.5),
    (ProbeView::Across, 0.7),
    (ProbeView::Sky, 0.0),
    (ProbeView::Afar, 0.7),
    (ProbeView::Across, 1.0),
    (ProbeView::Across, 0.4),
    (ProbeView::Across, 1.15),
];

/// Further probes for shading LOD, which each have a shading tier too.
const SHADING_PROBES: [(ProbeView, f64, usize); 6] = [
    (ProbeView::CloseUp, 0.05, 1),
    (ProbeView::CloseUp, 0.05, 2),
    (ProbeView::Across, 0.4, 1),
    (ProbeView::Across, 0.4, 2),
    (ProbeView::Across, 1.0, 1),
    (ProbeView::Across, 1.0, 2),
];

pub struct Calibration {
    /// The view settings that the probes are drawn with.
    view: ViewSettings,
    selected_on_gpu: bool,
    has_shading_lod: bool,
    instances: usize,
    is_stale: bool,
    samples: Vec<Sample>,
    /// Raised probe by probe until a frame takes about the target time.
    triangles: f64,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Ramp,
    /// The index of the next of the listed probes.
    Listed(usize),
    Finished,
}

impl Calibration {
    pub fn new(settings: &Settings, selected_on_gpu: bool, scene: &Scene) -> Self {
        Self {
            view: settings.view.clone(),
            selected_on_gpu,
            has_shading_lod: settings.select.shading.enabled,
            instances: scene.instances.len(),
            is_stale: false,
            samples: Vec::new(),
            triangles: FIRST_TRIANGLES,
            phase: Phase::Ramp,
        }
    }

    /// Whether its samples still describe such frames. Online refinement follows smaller changes.
    pub fn is_valid_for(&self, settings: &Settings, selected_on_gpu: bool) -> bool {
        let area = |view: &ViewSettings| view.size.as_vec2().element_product();
        let look = |view: &ViewSettings| (view.mode, view.msaa, view.shadows);
        !self.is_stale
            && look(&self.view) == look(&settings.view)
            && self.selected_on_gpu == selected_on_gpu
            && self.has_shading_lod == settings.select.shading.enabled
            && (0.7..1.4).contains(&(area(&self.view) / area(&settings.view)))
    }

    /// A scene that has grown much needs new probes, since the old ones say too little of what
    /// instances cost.
    pub fn set_scene(&mut self, scene: &Scene) {
        self.is_stale |= scene.instances.len() > 4 * self.instances;
    }

    pub fn is_finished(&self) -> bool {
        self.phase == Phase::Finished
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Draws and times the next probe.
    pub fn draw_probe(
        &mut self,
        renderer: &mut SceneRenderer,
        scene: &Scene,
        settings: &Settings,
    ) -> Result<(), GpuError> {
        let shading_probes = SHADING_PROBES.into_iter().filter(|_| self.has_shading_lod);
        let probes: Vec<_> = PROBES
            .into_iter()
            .map(|(view, share)| (view, share, 0))
            .chain(shading_probes)
            .collect();
        let (view, share, tier) = match self.phase {
            Phase::Ramp => (ProbeView::Across, 1.0, 0),
            Phase::Listed(index) => probes[index],
            Phase::Finished => return Ok(()),
        };
        let sample = measure(
            renderer,
            scene,
            &with_shading_tier(settings, tier),
            view,
            share * self.triangles,
        )?;
        self.samples.push(sample);

        let target_ms = f64::from(settings.control.target_ms).min(MAX_PROBE_MS);
        let drawn = sample.workload.triangles as f64;
        // If even the first probe is over the target, a few more are needed to see a slope.
        let reached_target = sample.ms > 0.8 * target_ms && self.samples.len() > 2;
        let scene_is_too_light = self.triangles > 8.0 * drawn;
        match self.phase {
            Phase::Ramp if reached_target || scene_is_too_light => {
                self.triangles = drawn;
                self.phase = Phase::Listed(0);
            }
            Phase::Ramp => {
                self.triangles = self.triangles.max(drawn) * (target_ms / sample.ms).clamp(1.5, 4.0)
            }
            Phase::Listed(index) if index + 1 < probes.len() => {
                self.phase = Phase::Listed(index + 1)
            }
            Phase::Listed(_) | Phase::Finished => self.phase = Phase::Finished,
        }
        Ok(())
    }
}

/// The settings in perspective, with every instance in one shading tier.
fn with_shading_tier(settings: &Settings, tier: usize) -> Settings {
    let sizes = ShadingSettings::SIZE_PX;
    let mut settings = settings.clone();
    settings.view.ortho_height = None;
    settings.select.shading.matte_below_px = if tier >= 1 { sizes.max } else { sizes.min };
    settings.select.shading.per_vertex_below_px = if tier >= 2 { sizes.max } else { sizes.min };
    settings
}

/// Draws one view within a budget of triangles, and waits for its time.
fn measure(
    renderer: &mut SceneRenderer,
    scene: &Scene,
    settings: &Settings,
    view: ProbeView,
    triangles: f64,
) -> Result<Sample, GpuError> {
    let input = &FrameInput::default();
    let camera = view.camera(scene, &renderer.content.library.lod_infos, &settings.view);
    let views = FrameViews::new(&camera, settings, scene);
    let budget = Budget { model: CostModel::TRIANGLES, limit: triangles };
    let selection =
        views.selection_input(scene, settings, Rule::Budget(budget, PredictiveSettings::default()));

    // A probe that lacks its cluster pages would draw too little to learn from.
    for _ in 0..renderer.max_streaming_frames(scene) {
        renderer.submit(FrameKind::Probe, selection.clone(), settings, input)?;
        renderer.next_finished(true);
        if renderer.wait_for_pages() {
            break;
        }
    }

    let start = Instant::now();
    let submitted = renderer.submit(FrameKind::Probe, selection, settings, input)?;
    let cpu_ms = elapsed_ms(start);
    let finished = renderer
        .next_finished(true)
        .ok_or_else(|| GpuError::Failed("a frame's time never came back".into()))?;
    let stats = finished.gpu_stats.unwrap_or_default().combined_with(submitted.cpu_stats);
    Ok(Sample {
        workload: stats.drawn,
        ms: renderer.backend.frame_ms(cpu_ms, finished.time.total_ms),
    })
}

impl ProbeView {
    fn camera(self, scene: &Scene, lod_infos: &[LodInfo], view: &ViewSettings) -> Camera {
        let bounds = scene.dimensions.bounds;
        let looking_down = |pitch_deg| Camera { pitch_deg, ..Camera::default() };
        match self {
            Self::Sky => Camera {
                position: bounds.center + Vec3::new(0.0, 2.0, -2.0) * bounds.radius,
                ..Camera::default()
            },
            Self::CloseUp => match scene.instances.first() {
                Some(first) => looking_down(30.0).facing(
                    first.center,
                    1.1 * lod_infos[first.object as usize].radius * first.scale,
                ),
                None => looking_down(90.0).facing(bounds.center, scene.dimensions.unit),
            },
            Self::Afar => looking_down(25.0).framing(bounds, view),
            Self::Across => PresetPath::Reveal.over(scene).at(1.0),
        }
    }
}
