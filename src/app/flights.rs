//! Recording and replaying the camera's path, and flying it under each policy in turn.

use std::path::PathBuf;

use glam::Vec3;

use crate::formats;
use crate::measure::{FRAME_SECONDS, Flight, POLICIES, Trace};
use crate::render::GpuError;
use crate::scene::{Camera, CameraPath, Key, PathChoice, PresetPath, Scene};
use crate::settings::Settings;
use crate::viewer::{FrameStats, Viewer};

pub struct Flights {
    pub path: PathChoice,
    /// How many frames a comparison spreads the path over.
    pub frames: u32,
    /// The finished flights of the last comparison.
    pub traces: Vec<Trace>,
    activity: Activity,
}

enum Activity {
    Idle,
    /// The path given by `--path` plays as soon as there is a scene.
    Waiting,
    Recording(Vec<Key>),
    Playing {
        path: CameraPath,
        seconds: f32,
    },
    /// The camera moves to and fro between two distances from a point, and rests at each while a
    /// transition runs.
    Rocking {
        /// The switch's finer level, and the switch's distance when rocking began.
        switch: (usize, f32),
        camera: Camera,
        center: Vec3,
        distances: [f32; 2],
        rest: f32,
        seconds: f32,
    },
    Comparing {
        path: CameraPath,
        flight: Flight,
    },
}

impl Flights {
    pub fn new(asked: Option<PathChoice>) -> Self {
        Self {
            activity: if asked.is_some() { Activity::Waiting } else { Activity::Idle },
            path: asked.unwrap_or(PathChoice::Preset(PresetPath::Reveal)),
            frames: 300,
            traces: Vec::new(),
        }
    }

    pub fn reset_for_new_scene(&mut self, scene: &Scene) {
        self.traces.clear();
        match self.activity {
            Activity::Waiting => self.play(scene),
            _ => self.stop(),
        }
    }

    pub fn record(&mut self) {
        self.stop();
        self.activity = Activity::Recording(Vec::new());
    }

    pub fn play(&mut self, scene: &Scene) {
        self.stop();
        self.activity = Activity::Playing { path: self.path.over(scene), seconds: 0.0 };
    }

    pub fn rock(
        &mut self,
        switch: (usize, f32),
        camera: Camera,
        center: Vec3,
        distances: [f32; 2],
        transition_seconds: f32,
    ) {
        self.stop();
        self.activity = Activity::Rocking {
            switch,
            camera,
            center,
            distances,
            rest: transition_seconds + 0.4,
            seconds: 0.0,
        };
    }

    pub fn rocked_switch(&self) -> Option<(usize, f32)> {
        if let Activity::Rocking { switch, .. } = self.activity { Some(switch) } else { None }
    }

    pub fn is_comparing(&self) -> bool {
        matches!(self.activity, Activity::Comparing { .. })
    }

    pub fn start_comparing(&mut self, scene: &Scene) {
        self.stop();
        let path = self.path.over(scene);
        self.traces.clear();
        self.activity = Activity::Comparing {
            flight: Flight::new(path.clone(), self.frames, POLICIES[0]),
            path,
        };
    }

    /// Ends the activity. A recording becomes the current path.
    pub fn stop(&mut self) {
        if let Activity::Recording(keys) = std::mem::replace(&mut self.activity, Activity::Idle)
            && !keys.is_empty()
        {
            self.path = PathChoice::Recorded(PathBuf::new(), CameraPath { keys });
        }
    }

    /// Ends a replay or rocking, because the user has moved the camera.
    pub fn interrupt(&mut self) {
        if matches!(self.activity, Activity::Playing { .. } | Activity::Rocking { .. }) {
            self.stop();
        }
    }

    /// Describes the activity, if there is one.
    pub fn status(&self) -> Option<String> {
        match &self.activity {
            Activity::Idle | Activity::Waiting => None,
            Activity::Recording(keys) => {
                Some(format!("Recording, {:.0} s", keys.last().map_or(0.0, |key| key.seconds)))
            }
            Activity::Playing { path, seconds } => {
                Some(format!("Playing, {seconds:.0} of {:.0} s", path.seconds()))
            }
            Activity::Rocking { .. } => Some("Looping a switch; move to stop".into()),
            Activity::Comparing { flight, .. } => {
                let policy = crate::settings::name_of(flight.trace().policy);
                Some(format!("Flying with {policy} selection, {:.0}%", 100.0 * flight.fraction()))
            }
        }
    }

    /// The finished traces, and the one being flown.
    pub fn all_traces(&self) -> impl Iterator<Item = &Trace> {
        let current = if let Activity::Comparing { flight, .. } = &self.activity {
            Some(flight.trace())
        } else {
            None
        };
        self.traces.iter().chain(current)
    }

    /// Records the camera or moves it. Returns the frame's time step, which a replay fixes.
    pub fn steer(&mut self, camera: &mut Camera, elapsed: f32) -> f32 {
        match &mut self.activity {
            Activity::Recording(keys) => {
                keys.push(Key::new(keys.last().map_or(0.0, |key| key.seconds + elapsed), *camera))
            }
            Activity::Playing { path, seconds } => {
                *camera = path.at((*seconds / path.seconds()).min(1.0));
                *seconds += FRAME_SECONDS;
                if *seconds > path.seconds() + FRAME_SECONDS {
                    self.stop();
                }
                return FRAME_SECONDS;
            }
            Activity::Rocking { camera: facing, center, distances, rest, seconds, .. } => {
                const SWING_SECONDS: f32 = 1.0;
                *seconds += elapsed;
                let period = SWING_SECONDS + *rest;
                let swings = (*seconds / period) as usize;
                let within = *seconds % period;
                let eased =
                    (1.0 - ((within / SWING_SECONDS).min(1.0) * std::f32::consts::PI).cos()) / 2.0;
                let (from, to) = (distances[swings % 2], distances[(swings + 1) % 2]);
                *camera = facing.facing(*center, from + (to - from) * eased);
            }
            _ => {}
        }
        elapsed
    }

    /// Draws the comparison's next frame, if one is under way.
    pub fn compare(
        &mut self,
        viewer: &mut Viewer,
        settings: &Settings,
    ) -> Result<Option<(Camera, FrameStats)>, GpuError> {
        let Activity::Comparing { path, flight } = &mut self.activity else { return Ok(None) };
        let frame = flight.step(viewer, settings)?;
        if flight.is_finished() {
            self.traces.push(flight.trace().clone());
            match POLICIES.get(self.traces.len()) {
                Some(&policy) => *flight = Flight::new(path.clone(), self.frames, policy),
                None => self.stop(),
            }
        }
        Ok(Some(frame))
    }

    pub fn load(&mut self, file: PathBuf) -> anyhow::Result<String> {
        let path = formats::read_camera_path(&file)?;
        let message = format!("Opened a path of {:.1} s.", path.seconds());
        self.path = PathChoice::Recorded(file, path);
        Ok(message)
    }

    pub fn save(&mut self, file: PathBuf) -> anyhow::Result<String> {
        let PathChoice::Recorded(home, path) = &mut self.path else {
            anyhow::bail!("record a path first")
        };
        formats::write_camera_path(&file, path)?;
        *home = file;
        Ok(format!("Saved {}.", home.display()))
    }
}
