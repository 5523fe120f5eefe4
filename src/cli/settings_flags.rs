//! The flags that the viewer shares with every command that takes a workspace.

use std::path::PathBuf;

use clap::ValueEnum;
use glam::UVec2;

use super::chain_flags::ChainFlags;
use super::flag::{Switch, apply, pair};
use super::geometry_flags::GeometryFlags;
use super::hlod_flags::HlodFlags;
use super::idle_flags::idle_flags;
use super::import_flags::ImportFlags;
use super::output::{self, BadUsage};
use super::scale_flags::ScaleFlags;
use super::select_flags::{ControlFlags, ThresholdFlags};
use crate::formats;
use crate::scene::{Orbit, PathChoice, PresetPath, Workspace};
use crate::settings::{
    AdapterChoice, Compare, Layout, Representation, SceneSettings, TargetDisplay, ViewMode,
    ViewSettings, name_of,
};

#[derive(clap::Args)]
pub struct SettingsFlags {
    /// glTF, GLB, OBJ, PLY, STL or FBX models, cluster files (.lodc) and a heightmap, a baked tileset (.json), or one workspace (.toml)
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub scene: SceneFlags,
    #[command(flatten)]
    pub camera: CameraFlags,
    #[command(flatten)]
    thresholds: ThresholdFlags,
    #[command(flatten)]
    pub control: ControlFlags,
    #[command(flatten)]
    look: LookFlags,
    #[command(flatten)]
    pub geometry: GeometryFlags,
    #[command(flatten)]
    scale: ScaleFlags,
    #[command(flatten)]
    hlod: HlodFlags,
    #[command(flatten)]
    chain: ChainFlags,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    pub gpu: AdapterChoice,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneFlags {
    /// The layout [default: single with an input, forest without]
    #[arg(long)]
    scene: Option<Layout>,
    /// How many models a scattered layout holds [default: 5000]
    #[arg(long, value_name = "N", value_parser = SceneSettings::INSTANCES.parser())]
    pub instances: Option<u32>,
    /// Seeds the layout and the simulated clock [default: 1]
    #[arg(long, value_name = "N", value_parser = SceneSettings::SEED.parser())]
    seed: Option<u64>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraFlags {
    /// The viewport, in pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<UVec2>,
    /// The vertical field of view [default: 60]
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::FOV_DEG.parser())]
    fov: Option<f32>,
    /// Choose levels for a screen of this size, whatever the viewport
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    target_size: Option<UVec2>,
    /// Choose levels for this vertical field of view, whatever the camera's
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::FOV_DEG.parser())]
    target_fov: Option<f32>,
    /// Use an orthographic view of this height
    #[arg(long, value_name = "HEIGHT", value_parser = ViewSettings::ORTHO_HEIGHT.parser())]
    ortho: Option<f32>,
    /// From the scene's centre [default: a single model framed whole, or else among the instances]
    #[arg(long, value_name = "D", value_parser = ViewSettings::DISTANCE.parser())]
    distance: Option<f32>,
    /// 0 looks along -Z, and 90 along -X
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::YAW_DEG.parser())]
    yaw: Option<f32>,
    /// Positive looks down
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::PITCH_DEG.parser())]
    pitch: Option<f32>,
    /// Fly a path: dolly, orbit, flyover, reveal, or a file that the viewer recorded
    #[arg(long, value_name = "PATH")]
    path: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Look")]
struct LookFlags {
    /// What the picture shows [default: shaded]
    #[arg(long)]
    view: Option<ViewMode>,
    /// Four samples a pixel [default: off]
    #[arg(long)]
    msaa: Option<Switch>,
    /// Draw the ground and the sky [default: on]
    #[arg(long)]
    backdrop: Option<Switch>,
    /// Set the picture against the same view of the reference level [default: off]
    #[arg(long)]
    compare: Option<Compare>,
    /// The level that is compared with [default: 0]
    #[arg(long, value_name = "L", value_parser = ViewSettings::REFERENCE_LEVEL.parser())]
    reference_level: Option<usize>,
    /// The yaw of a camera that has the sun at its back [default: 65]
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::YAW_DEG.parser())]
    sun_yaw: Option<f32>,
    /// The sun's height above the horizon [default: 35]
    #[arg(long, value_name = "DEG", value_parser = ViewSettings::SUN_ELEVATION_DEG.parser())]
    sun_elevation: Option<f32>,
    /// Brighten or darken [default: 0]
    #[arg(long, value_name = "STOPS", value_parser = ViewSettings::EXPOSURE.parser())]
    exposure: Option<f32>,
    /// Play the animation of this name
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
}

impl SettingsFlags {
    /// The workspace among the inputs, if there is one.
    pub fn workspace_file(&self) -> Option<PathBuf> {
        self.inputs.iter().find(|input| formats::is_workspace(input)).cloned()
    }

    /// For a command that has no viewport: there, `--size` and `--fov` name the target display.
    /// It takes the representations that have levels, and `others`.
    pub fn into_targeted_workspace(
        mut self,
        others: &[Representation],
    ) -> anyhow::Result<Workspace> {
        self.camera.target_size = self.camera.target_size.or(self.camera.size);
        self.camera.target_fov = self.camera.target_fov.or(self.camera.fov);
        let mut workspace = self.into_workspace()?;
        let kind = workspace.settings.geometry.kind;
        if !kind.has_levels() && !others.contains(&kind) {
            Err(BadUsage(format!(
                "this command needs levels, and --geometry {} has none",
                name_of(kind)
            )))?;
        }
        workspace.settings.select.target_display = Some(workspace.settings.lod_display());
        Ok(workspace)
    }

    /// The defaults, overridden by a workspace file, overridden by the flags.
    pub fn into_workspace(self) -> anyhow::Result<Workspace> {
        let mut workspace = match self.workspace_file() {
            Some(file) if self.inputs.len() == 1 => formats::read_workspace(&file)?,
            Some(file) => Err(BadUsage(format!(
                "{} names its own inputs, so give no others",
                file.display()
            )))?,
            None => {
                let mut workspace = Workspace { inputs: self.inputs, ..Workspace::default() };
                if !workspace.inputs.is_empty()
                    || self.geometry.geometry == Some(Representation::Progressive)
                {
                    workspace.settings.scene.layout =
                        Layout::for_inputs(self.scene.instances.is_some());
                }
                formats::adopt_baked_settings(&mut workspace)?;
                workspace
            }
        };
        let Self {
            scene,
            camera,
            thresholds,
            control,
            look,
            geometry,
            scale,
            hlod,
            chain,
            import,
            ..
        } = self;
        let idle_before = idle_flags(&workspace);
        let settings = &mut workspace.settings;
        if camera.orbit() != Orbit::default()
            || scene.scene.is_some_and(|layout| layout != settings.scene.layout)
        {
            workspace.camera = None;
        }
        if let Some(display) = settings.select.target_display {
            settings.view.size = display.size;
        }
        apply! {
            scene.scene => settings.scene.layout,
            scene.instances => settings.scene.instances,
            scene.seed => settings.scene.seed,
            camera.size => settings.view.size,
            camera.fov => settings.view.fov_deg,
            camera.ortho => settings.view.ortho_height,
            look.view => settings.view.mode,
            look.msaa => settings.view.msaa,
            look.backdrop => settings.view.backdrop,
            look.compare => settings.view.compare,
            look.reference_level => settings.view.reference_level,
            look.sun_yaw => settings.view.sun_yaw_deg,
            look.sun_elevation => settings.view.sun_elevation_deg,
            look.exposure => settings.view.exposure,
            look.animation => settings.view.animation,
        }
        if camera.target_size.is_some() || camera.target_fov.is_some() {
            let TargetDisplay { size, fov_deg } = settings.lod_display();
            let (size, fov_deg) =
                (camera.target_size.unwrap_or(size), camera.target_fov.unwrap_or(fov_deg));
            settings.select.target_display = Some(TargetDisplay { size, fov_deg });
        }
        settings.select.display = settings.lod_display();
        thresholds.apply(&mut settings.select)?;
        control.apply(settings);
        geometry.apply(settings);
        scale.apply(settings);
        hlod.apply(&mut settings.hlod);
        import.apply(&mut settings.import);
        chain.apply(&mut settings.chain);
        settings.check().map_err(BadUsage)?;
        let idle = idle_flags(&workspace).into_iter().filter(|idle| !idle_before.contains(idle));
        idle.for_each(output::warn);
        Ok(workspace)
    }
}

impl CameraFlags {
    pub fn orbit(&self) -> Orbit {
        Orbit { distance: self.distance, yaw_deg: self.yaw, pitch_deg: self.pitch }
    }

    pub fn path(&self) -> anyhow::Result<Option<PathChoice>> {
        let Some(path) = &self.path else { return Ok(None) };
        if self.orbit() != Orbit::default() {
            output::warn("--distance, --yaw and --pitch have no effect on a --path");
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
}

fn parse_size(text: &str) -> Result<UVec2, String> {
    pair(text, ViewSettings::SIDE_PX).map(UVec2::from)
}
