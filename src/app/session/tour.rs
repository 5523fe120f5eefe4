//! The built-in tour: scenes that each show one fault of level of detail, and its cure.

use std::f32::consts::TAU;

use super::{DocumentState, Session};
use crate::app::document::Document;
use crate::scene::{Camera, Orbit, PresetPath, Workspace};
use crate::settings::{
    CasterLevel, Cracks, Layout, Metric, Policy, Settings, TargetDisplay, Transition, ViewMode,
    ViewSettings,
};

pub struct TourStop {
    pub title: &'static str,
    pub fault: &'static str,
    pub cure: &'static str,
    /// Changes the default settings into the stop's scene, with or without the cure.
    arrange: fn(&mut Settings, bool),
    motion: Motion,
}

#[derive(Clone, Copy)]
enum Motion {
    /// Moves to and fro across the switch from a level: the level, the factor in distance, and the
    /// period in seconds.
    Across(usize, f32, f32),
    Zoom,
    Reveal,
    /// Orbits the scene's centre slowly: the distance in scene radii, and the pitch in degrees.
    Circle(f32, f32),
}

pub const STOPS: [TourStop; 6] = [
    TourStop {
        title: "Popping",
        fault: "One level replaces the next within a frame, and the eye catches the jump.",
        cure: "A geomorph slides each vertex to where it is in the next level.",
        arrange: |settings, cured| {
            settings.scene.layout = Layout::Single;
            settings.select.tau_px = 8.0;
            settings.transition.style = if cured { Transition::Morph } else { Transition::Hard };
        },
        motion: Motion::Across(3, 1.35, 4.0),
    },
    TourStop {
        title: "Thrashing",
        fault: "With no hysteresis, a camera that sways at a threshold switches at every sway.",
        cure: "With hysteresis, the coarser level waits until the camera is well past it.",
        arrange: |settings, cured| {
            settings.scene.layout = Layout::Single;
            settings.select.tau_px = 8.0;
            settings.transition.style = Transition::Hard;
            settings.view.mode = ViewMode::Level;
            settings.select.hysteresis = if cured { 0.15 } else { 0.0 };
        },
        motion: Motion::Across(3, 1.02, 1.2),
    },
    TourStop {
        title: "A zoom",
        fault: "Distance thresholds know nothing of the lens, so a zoom shows a coarse level large.",
        cure: "Projected error grows with the zoom, and brings the detail back.",
        arrange: |settings, cured| {
            settings.scene.layout = Layout::Single;
            settings.select.metric = if cured { Metric::Error } else { Metric::Distance };
        },
        motion: Motion::Zoom,
    },
    TourStop {
        title: "Overshoot",
        fault: "Reactive selection learns of a heavy view only by drawing it. Watch the triangles after the turn.",
        cure: "Predictive selection predicts each frame's cost before it draws it.",
        arrange: |settings, cured| {
            settings.scene.instances = 1000;
            settings.control.target_triangles = Some(600_000);
            settings.select.policy = if cured { Policy::Predictive } else { Policy::Reactive };
        },
        motion: Motion::Reveal,
    },
    TourStop {
        title: "Shadow mismatch",
        fault: "A coarser level casts the shadow, and blotches the finer one where it sticks out.",
        cure: "The level that is seen casts its own shadow.",
        arrange: |settings, cured| {
            settings.scene.layout = Layout::Single;
            settings.view.shadows = true;
            settings.select.tau_px = 3.0;
            settings.select.caster_level =
                if cured { CasterLevel::Same } else { CasterLevel::Drift };
        },
        motion: Motion::Circle(2.1, 15.0),
    },
    TourStop {
        title: "Terrain cracks",
        fault: "A patch's edge has vertices that its coarser neighbour lacks, and the black behind shows through.",
        cure: "Morphing takes those vertices onto the neighbour's edge.",
        arrange: |settings, cured| {
            settings.scene.layout = Layout::Terrain;
            settings.scene.instances = 1;
            settings.select.tau_px = 80.0;
            settings.view.mode = ViewMode::Albedo;
            settings.terrain.cracks = if cured { Cracks::Morph } else { Cracks::None };
        },
        motion: Motion::Circle(0.5, 20.0),
    },
];

#[derive(Clone)]
pub struct Tour {
    pub stop: usize,
    pub cured: bool,
    /// The time into the stop's camera motion, or `None` once the user has taken the camera.
    pub seconds: Option<f32>,
    /// What the user had open.
    before: (Workspace, Document),
}

impl Session {
    pub fn visit(&mut self, stop: usize, cured: bool) {
        let mut workspace = Workspace::default();
        workspace.settings.view.msaa = self.workspace.settings.view.msaa;
        self.grid.is_open = false;
        (STOPS[stop].arrange)(&mut workspace.settings, cured);
        let seconds =
            self.tour.as_ref().filter(|tour| tour.stop == stop).and_then(|tour| tour.seconds);
        let camera = self.open.as_ref().map(|_| self.camera);
        let before = match &self.tour {
            Some(tour) => tour.before.clone(),
            None => (Workspace { camera, ..self.workspace.clone() }, self.document.clone()),
        };
        let tour = Some(Tour { stop, cured, seconds: seconds.or(Some(0.0)), before });
        self.switch_to(DocumentState {
            document: Document::new(None, &workspace),
            workspace,
            tour,
        });
        self.flights.stop();
        self.frozen = None;
    }

    /// Restores what was open before the tour, with any unsaved changes.
    pub fn end_tour(&mut self) {
        if let Some((workspace, document)) = self.tour.as_ref().map(|tour| tour.before.clone()) {
            self.switch_to(DocumentState { workspace, document, tour: None });
        }
    }

    pub(super) fn guide_camera(&mut self, elapsed: f32) {
        let switches = self.switches();
        let (Some(Tour { stop, seconds: Some(seconds), .. }), Some(open)) =
            (&mut self.tour, &mut self.open)
        else {
            return;
        };
        if open.layout().layout != self.workspace.settings.scene.layout {
            // The stop's own scene is still being built.
            return;
        }
        *seconds += elapsed;
        let dimensions = open.viewer.scene().dimensions;
        let settings = &mut self.workspace.settings;
        let swing = |period: f32| (*seconds * TAU / period).sin();
        let orbit = |distance, yaw_deg, pitch_deg| {
            let orbit = Orbit {
                distance: Some(distance),
                yaw_deg: Some(yaw_deg),
                pitch_deg: Some(pitch_deg),
            };
            Camera::start(&dimensions, orbit, &ViewSettings::default())
        };
        let radius = dimensions.bounds.radius;
        self.camera = match STOPS[*stop].motion {
            Motion::Across(from, factor, period) => {
                let distance = switches.get(from).map_or(radius, |switch| switch.distance);
                orbit(distance * factor.powf(swing(period)), 25.0, 15.0)
            }
            Motion::Zoom => {
                let wide = ViewSettings::DEFAULT_FOV_DEG;
                settings.view.fov_deg = wide * 0.06f32.powf(0.5 + 0.5 * swing(8.0));
                settings.select.threshold_display = TargetDisplay::default();
                orbit(34.0 * radius, 25.0, 5.0)
            }
            Motion::Reveal => {
                let fraction = (*seconds / 9.0).fract();
                if fraction < 0.1 {
                    // Without the reset, c would still suit the forest from the last lap, and
                    // nothing would overshoot.
                    open.viewer.reset_controller();
                }
                PresetPath::Reveal.over(open.viewer.scene()).at(fraction)
            }
            Motion::Circle(radii, pitch_deg) => {
                orbit(radii * radius, 25.0 + 5.0 * *seconds % 360.0, pitch_deg)
            }
        };
    }
}
