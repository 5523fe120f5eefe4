//! The start-up probes that the cost model is fitted to.
//!
//! They are views of the scene itself, since a triangle's cost depends on its material and its
//! size on screen. Between them they vary each term of the model apart from the others.

use std::time::Instant;

use glam::Vec3;

use super::projector::{Method, Projector, Sight, Take};
use super::{FrameInput, elapsed_ms};
use crate::render::{GpuError, Role};
use crate::scene::{Camera, PresetPath, Scene};
use crate::select::{Budget, CostModel, LodInfo, Rule, Sample, SelectionStats, Selector};
use crate::settings::{PredictiveSettings, Settings, ShadingSettings, ViewSettings};

const FIRST_TRIANGLES: f64 = 20_000.0;
/// However long the target, no probe needs to take longer than this.
const LONGEST_MS: f64 = 400.0;

#[derive(Clone, Copy)]
enum Outlook {
    /// Nothing but the backdrop.
    Sky,
    /// Many pixels and few instances.
    CloseUp,
    /// Every instance and few pixels.
    Afar,
    /// Across the scene from its rim, like an ordinary frame.
    Across,
}

/// After the climb: each outlook, with its share of the triangles that met the target.
const SURVEY: [(Outlook, f64); 11] = [
    (Outlook::Sky, 0.0),
    (Outlook::CloseUp, 0.05),
    (Outlook::Afar, 0.0),
    (Outlook::Across, 1.0),
    (Outlook::CloseUp, 0.5),
    (Outlook::Across, 0.7),
    (Outlook::Sky, 0.0),
    (Outlook::Afar, 0.7),
    (Outlook::Across, 1.0),
    (Outlook::Across, 0.4),
    (Outlook::Across, 1.15),
];

/// After those, if shading has levels of detail: each with its tier.
const TIER_SURVEY: [(Outlook, f64, usize); 6] = [
    (Outlook::CloseUp, 0.05, 1),
    (Outlook::CloseUp, 0.05, 2),
    (Outlook::Across, 0.4, 1),
    (Outlook::Across, 0.4, 2),
    (Outlook::Across, 1.0, 1),
    (Outlook::Across, 1.0, 2),
];

pub struct Calibration {
    /// What the probes were drawn with.
    view: ViewSettings,
    selected_on_gpu: bool,
    tiered: bool,
    instances: usize,
    stale: bool,
    /// Its own, so that the probes disturb no transition. It goes when they are done.
    selector: Option<Selector>,
    samples: Vec<Sample>,
    /// Raised probe by probe until a frame takes about the target time.
    triangles: f64,
    /// How far into the surveys it is, once the climb is over.
    surveyed: Option<usize>,
}

impl Calibration {
    pub fn new(
        settings: &Settings,
        selected_on_gpu: bool,
        scene: &Scene,
        lod_infos: &[LodInfo],
    ) -> Self {
        Self {
            view: settings.view.clone(),
            selected_on_gpu,
            tiered: settings.select.shading.enabled,
            instances: scene.instances.len(),
            stale: false,
            selector: Some(Selector::new(lod_infos.to_vec())),
            samples: Vec::new(),
            triangles: FIRST_TRIANGLES,
            surveyed: None,
        }
    }

    /// Whether its samples still describe such frames. Online refinement follows smaller changes.
    pub fn suits(&self, settings: &Settings, selected_on_gpu: bool) -> bool {
        let area = |view: &ViewSettings| view.size.as_vec2().element_product();
        let look = |view: &ViewSettings| (view.mode, view.msaa, view.shadows);
        let alike = (look(&self.view), self.selected_on_gpu, self.tiered)
            == (look(&settings.view), selected_on_gpu, settings.select.shading.enabled);
        alike && !self.stale && (0.7..1.4).contains(&(area(&self.view) / area(&settings.view)))
    }

    /// Probes of a much smaller scene say too little of what instances cost.
    pub fn notice(&mut self, scene: &Scene) {
        self.stale |= scene.instances.len() > 4 * self.instances;
    }

    pub fn is_finished(&self) -> bool {
        self.selector.is_none()
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    pub fn probe(
        &mut self,
        projector: &mut Projector,
        scene: &Scene,
        settings: &Settings,
    ) -> Result<(), GpuError> {
        let Some(selector) = &mut self.selector else { return Ok(()) };
        let tiers = TIER_SURVEY.into_iter().filter(|_| self.tiered);
        let survey = SURVEY.into_iter().map(|(outlook, share)| (outlook, share, 0)).chain(tiers);
        let next = self.surveyed.and_then(|index| survey.clone().nth(index));
        let (outlook, share, tier) = next.unwrap_or((Outlook::Across, 1.0, 0));

        let mut settings = settings.clone();
        (settings.view.ortho_height, settings.geometry.forced_triangles) = (None, None);
        let (sizes, shading) = (ShadingSettings::SIZE_PX, &mut settings.select.shading);
        [shading.matte_below_px, shading.per_vertex_below_px] =
            [0, 1].map(|finer| if tier > finer { sizes.max } else { sizes.min });
        let (settings, input) = (&settings, &FrameInput::default());
        let sight = Sight::new(
            &outlook.camera(scene, selector.lod_infos(), &settings.view),
            settings,
            scene,
        );
        let budget = Budget { model: CostModel::TRIANGLES, limit: share * self.triangles };
        let request =
            sight.request(scene, settings, Rule::Budget(budget, PredictiveSettings::default()));

        let take = Take { role: Role::Frame(0), request, settings, input, uses_proxies: false };
        // A probe that lacks its pages would draw too little to learn from.
        for _ in 0..projector.frames_to_settle(scene) {
            projector.submit(&take, Method::Drive(SelectionStats::default()))?;
            projector.next_outcome(true);
            if projector.has_settled() {
                break;
            }
        }

        let start = Instant::now();
        let method = if self.selected_on_gpu {
            Method::Drive(SelectionStats::default())
        } else {
            Method::Select(selector)
        };
        let submitted = projector.submit(&take, method)?;
        let cpu_ms = elapsed_ms(start);
        let outcome = projector
            .next_outcome(true)
            .ok_or_else(|| GpuError::Failed("a frame's time never came back".into()))?;
        // The GPU has one state for each instance, and no frame should go on from a probe's.
        projector.restart();
        let selection = outcome.selection.unwrap_or(submitted.instances).beside(submitted.beside);
        let ms = projector.backend.frame_ms(cpu_ms, outcome.time.total_ms);
        self.samples.push(Sample { workload: selection.drawn, ms });

        let target_ms = f64::from(settings.control.target_ms).min(LONGEST_MS);
        let drawn = selection.drawn.triangles as f64;
        // If even the first probe is over the target, a few more are needed to see a slope.
        let high_enough = ms > 0.8 * target_ms && self.samples.len() > 2;
        match &mut self.surveyed {
            Some(index) if *index + 1 == survey.count() => self.selector = None,
            Some(index) => *index += 1,
            None if high_enough || self.triangles > 8.0 * drawn => {
                (self.triangles, self.surveyed) = (drawn, Some(0))
            }
            None => self.triangles = self.triangles.max(drawn) * (target_ms / ms).clamp(1.5, 4.0),
        }
        Ok(())
    }
}

impl Outlook {
    fn camera(self, scene: &Scene, lod_infos: &[LodInfo], lens: &ViewSettings) -> Camera {
        let bounds = scene.stage.bounds;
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
                None => looking_down(90.0).facing(bounds.center, scene.stage.unit),
            },
            Self::Afar => looking_down(25.0).framing(bounds, lens),
            Self::Across => PresetPath::Reveal.over(scene).at(1.0),
        }
    }
}
