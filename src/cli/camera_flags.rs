//! Flags for where the camera starts, the path that it flies, and the target display.

use std::path::PathBuf;

use clap::ValueEnum;
use glam::UVec2;

use super::output::{self, BadUsage};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats;
use crate::scene::{Orbit, PathChoice, PresetPath};
use crate::settings::{Heading, Settings, TargetDisplay, ViewSettings};

#[derive(clap::Args)]
#[command(next_help_heading = Heading::Camera.title())]
pub struct CameraFlags {
    /// Choose levels for a screen of this size, whatever the viewport
    #[arg(long, value_name = "WxH", value_parser = ViewSettings::SIDE_PX.size_parser())]
    target_size: Option<UVec2>,
    /// Choose levels for this vertical field of view, whatever the camera's
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::fov_deg.limits().parser())]
    target_fov: Option<f32>,
    /// The camera's distance from the scene's centre [default: a single model framed whole, or else among the instances]
    #[arg(long, value_name = "D", value_parser = ViewSettings::DISTANCE.parser())]
    distance: Option<f32>,
    /// The camera's yaw: 0 looks along -Z, and 90 along -X
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::YAW_DEG.parser())]
    yaw: Option<f32>,
    /// The camera's pitch: positive looks down
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::PITCH_DEG.parser())]
    pitch: Option<f32>,
    /// Fly a path: dolly, orbit, flyover, reveal, or a file that the viewer recorded
    #[arg(long, value_name = "PATH")]
    path: Option<PathBuf>,
}

impl CameraFlags {
    pub fn orbit(&self) -> Orbit {
        Orbit { distance: self.distance, yaw_deg: self.yaw, pitch_deg: self.pitch }
    }

    pub fn path(&self) -> anyhow::Result<Option<PathChoice>> {
        let Some(path) = &self.path else { return Ok(None) };
        if self.orbit() != Orbit::default() {
            let message = "--distance, --yaw and --pitch have no effect on a --path";
            output::warn(&Diagnostic::new(Code::IneffectiveSetting, message));
        }
        Ok(Some(match PresetPath::from_str(&path.to_string_lossy(), true) {
            Ok(preset) => PathChoice::Preset(preset),
            Err(_) if path.extension().is_none() && !path.exists() => Err(BadUsage(format!(
                "--path must be dolly, orbit, flyover, reveal or a file, not {}",
                path.display()
            )))?,
            Err(_) => PathChoice::Recorded(path.clone(), formats::read_camera_path(path)?),
        }))
    }

    /// Acts as if `--target-size` and `--target-fov` had these values, unless they were given.
    pub(super) fn imply_target(&mut self, size: Option<UVec2>, fov_deg: Option<f32>) {
        self.target_size = self.target_size.or(size);
        self.target_fov = self.target_fov.or(fov_deg);
    }

    pub(super) fn apply_target(&self, settings: &mut Settings) {
        if self.target_size.is_some() || self.target_fov.is_some() {
            let current = settings.lod_display();
            settings.select.target_display = Some(TargetDisplay {
                size: self.target_size.unwrap_or(current.size),
                fov_deg: self.target_fov.unwrap_or(current.fov_deg),
            });
        }
        settings.select.threshold_display = settings.lod_display();
    }
}
