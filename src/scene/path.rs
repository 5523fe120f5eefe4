//! Camera paths: recorded flights, and the presets in `assets/paths` that fit any scene.

use std::path::PathBuf;

use clap::ValueEnum;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Camera, Scene};

/// A camera path of at least one keyframe, in order of time. Two keys at the same time make a cut.
#[derive(Clone, Debug, PartialEq)]
pub struct CameraPath {
    pub keys: Vec<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub seconds: f32,
    pub position: Vec3,
    pub yaw_deg: f32,
    pub pitch_deg: f32,
}

impl Key {
    pub fn new(seconds: f32, Camera { position, yaw_deg, pitch_deg }: Camera) -> Self {
        Self { seconds, position, yaw_deg, pitch_deg }
    }
}

impl CameraPath {
    pub fn seconds(&self) -> f32 {
        self.keys[self.keys.len() - 1].seconds - self.keys[0].seconds
    }

    /// The camera at `fraction` of the way, from 0 to 1.
    pub fn at(&self, fraction: f32) -> Camera {
        let seconds = self.keys[0].seconds + fraction * self.seconds();
        let next = self.keys.partition_point(|key| key.seconds <= seconds);
        let (from, to) =
            (self.keys[next.saturating_sub(1)], self.keys[next.min(self.keys.len() - 1)]);
        let span = to.seconds - from.seconds;
        let t = if span > 0.0 { (seconds - from.seconds) / span } else { 0.0 };
        Camera {
            position: Vec3::from_array(
                [0, 1, 2].map(|axis| mix(from.position[axis], to.position[axis], t)),
            ),
            yaw_deg: mix(from.yaw_deg, to.yaw_deg, t),
            pitch_deg: mix(from.pitch_deg, to.pitch_deg, t),
        }
    }
}

/// Linear interpolation that is exact at both ends and between equal values, so that a camera that
/// stands still does not shake.
fn mix(from: f32, to: f32, t: f32) -> f32 {
    if t < 1.0 { from + (to - from) * t } else { to }
}

/// A path that was asked for. A preset takes its shape only once there is a scene.
#[derive(Clone, Debug, PartialEq)]
pub enum PathChoice {
    Preset(PresetPath),
    /// A recorded path and its file, whose name is empty if it has not been saved.
    Recorded(PathBuf, CameraPath),
}

impl PathChoice {
    pub fn over(&self, scene: &Scene) -> CameraPath {
        match self {
            Self::Preset(preset) => preset.over(scene),
            Self::Recorded(_, path) => path.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum PresetPath {
    /// Back away from the middle, and return
    Dolly,
    /// Circle the middle once
    Orbit,
    /// Swoop across the scene
    Flyover,
    /// Face almost nothing for the first third, then turn at once to the densest view
    Reveal,
}

/// A preset's file: its waypoints for a single model, and for a scattered scene.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PresetFile {
    seconds: f32,
    single: Vec<Waypoint>,
    scattered: Vec<Waypoint>,
}

/// A camera in polar coordinates about the scene's centre. Interpolating in this form makes circles
/// round.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Waypoint {
    /// The fraction of the path's time.
    at: f32,
    /// The yaw at which a camera there faces the centre.
    bearing: f32,
    /// The horizontal distance from the centre, in scene radii.
    distance: f32,
    /// The height above the centre, in model radii.
    height: f32,
    /// The camera's yaw, relative to `bearing`.
    #[serde(default)]
    turn: f32,
    pitch: f32,
}

impl PresetPath {
    pub fn over(self, scene: &Scene) -> CameraPath {
        const KEYS_A_LEG: u32 = 120;
        let dimensions = &scene.dimensions;
        let text = match self {
            Self::Dolly => include_str!("../../assets/paths/dolly.toml"),
            Self::Orbit => include_str!("../../assets/paths/orbit.toml"),
            Self::Flyover => include_str!("../../assets/paths/flyover.toml"),
            Self::Reveal => include_str!("../../assets/paths/reveal.toml"),
        };
        let file: PresetFile = toml::from_str(text).expect("a valid embedded path");
        let is_wide = dimensions.layout.is_scattered() || scene.ground.is_some();
        let waypoints = if is_wide { &file.scattered } else { &file.single };
        let keys = waypoints.array_windows().flat_map(|[from, to]| {
            (0..=KEYS_A_LEG).map(move |step| {
                let along = |of: fn(&Waypoint) -> f32| {
                    mix(of(from), of(to), step as f32 / KEYS_A_LEG as f32)
                };
                let level = Camera { yaw_deg: along(|w| w.bearing), ..Camera::default() };
                let above =
                    dimensions.bounds.center + Vec3::Y * along(|w| w.height) * dimensions.unit;
                let camera = Camera {
                    position: level
                        .facing(above, along(|w| w.distance) * dimensions.bounds.radius)
                        .position,
                    yaw_deg: level.yaw_deg + along(|w| w.turn),
                    pitch_deg: along(|w| w.pitch),
                };
                Key::new(along(|w| w.at) * file.seconds, scene.lift_above_terrain(camera, 3.0))
            })
        });
        CameraPath { keys: keys.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Sphere;
    use crate::settings::Layout;

    fn scene(layout: Layout) -> Scene {
        let bounds = Sphere { center: Vec3::ONE, radius: 50.0 };
        Scene::empty(crate::scene::SceneDimensions::around(layout, bounds, 2.0, 0.0))
    }

    #[test]
    fn every_preset_runs_forwards_in_time() {
        for preset in PresetPath::value_variants() {
            for layout in [Layout::Single, Layout::Field] {
                assert!(
                    preset.over(&scene(layout)).keys.is_sorted_by_key(|key| key.seconds),
                    "{preset:?}"
                );
            }
        }
    }

    #[test]
    fn the_reveal_turns_within_one_frame_after_a_third_and_then_stands_still() {
        let path = PresetPath::Reveal.over(&scene(Layout::Field));
        let frames: Vec<_> = (0..300).map(|frame| path.at(frame as f32 / 299.0)).collect();
        let changes: Vec<_> =
            (1..300).filter(|&frame| frames[frame] != frames[frame - 1]).collect();
        assert_eq!(changes, [100]);
        assert!(frames[100].forward().dot((Vec3::ONE - frames[100].position).normalize()) > 0.9);
    }
}
