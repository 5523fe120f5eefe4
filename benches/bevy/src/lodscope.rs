//! lodscope's side, through its command line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::report::Run;
use crate::view::{EYE, FOV_DEG, GAZE, SIZE, SUN};

const PLAIN_FLAGS: &[&str] = &["--select-on=gpu"];
const FULL_FLAGS: &[&str] = &["--impostors=on", "--occlusion=on"];

pub const PLAIN: Mode = Mode { label: "lodscope", picture: "lodscope.png", flags: PLAIN_FLAGS };
pub const FULL: Mode = Mode {
    label: "lodscope, impostors and occlusion",
    picture: "lodscope-impostors.png",
    flags: FULL_FLAGS,
};

const WORKSPACE: &str = "forest.toml";

pub struct Mode {
    pub label: &'static str,
    picture: &'static str,
    flags: &'static [&'static str],
}

/// The `lods.json` of an export for Bevy.
#[derive(Deserialize)]
pub struct Export {
    /// The folder of the levels' files.
    #[serde(skip)]
    pub folder: PathBuf,
    pub objects: Vec<Chain>,
}

#[derive(Deserialize)]
pub struct Chain {
    /// The centre of the bounding sphere, which distances are measured to. It is each level's
    /// origin.
    pub center: [f32; 3],
    pub levels: Vec<Level>,
    pub placements: Vec<Placement>,
}

#[derive(Deserialize)]
pub struct Level {
    pub file: String,
    pub start_margin: [f32; 2],
    pub end_margin: [f32; 2],
}

#[derive(Deserialize)]
pub struct Placement {
    pub translation: [f32; 3],
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
    /// The factor by which this placement scales every switch distance.
    pub reach: f32,
}

#[derive(Deserialize)]
struct Bench {
    adapter: String,
    frame_ms: Summary,
    cpu_ms: Summary,
    triangles: Summary,
}

#[derive(Deserialize)]
struct Summary {
    p50: f64,
}

pub struct Lodscope<'a> {
    binary: &'a Path,
    folder: &'a Path,
}

impl<'a> Lodscope<'a> {
    /// Writes the model into `folder`, with the workspace that every command is then run on. So
    /// `bench` builds the very levels that `bake` exports, and switches them at the same distances.
    pub fn open(binary: &'a Path, folder: &'a Path, glb: &[u8]) -> Result<Self> {
        let workspace = format!(
            r#"workspace_version = 1
inputs = ["forest.glb"]
scene = {{ layout = "single" }}
select = {{ policy = "static", tau_px = 1.0, hysteresis = 0.0, cull_px = 1.0 }}
transition = {{ style = "hard" }}
camera = {{ position = {:?}, yaw_deg = {:?}, pitch_deg = {:?} }}

[view]
fov_deg = {FOV_DEG:?}
msaa = false
backdrop = false
sun_yaw_deg = {:?}
sun_elevation_deg = {:?}
"#,
            EYE.to_array(),
            GAZE.yaw_deg,
            GAZE.pitch_deg,
            SUN.yaw_deg,
            SUN.pitch_deg,
        );
        fs::write(folder.join("forest.glb"), glb)?;
        fs::write(folder.join(WORKSPACE), workspace)?;
        Ok(Self { binary, folder })
    }

    pub fn export(&self) -> Result<Export> {
        let baked = self.folder.join("baked.glb");
        run::<IgnoredAny>(self.command("bake").args(["--engine", "bevy", "-o"]).arg(baked))?;
        let folder = self.folder.join("baked_bevy");
        let export = serde_json::from_slice(&fs::read(folder.join("lods.json"))?)?;
        Ok(Export { folder, ..export })
    }

    /// Times lodscope on the scene, and saves a picture.
    pub fn measure(&self, mode: &Mode, frames: usize) -> Result<Run> {
        let bench: Bench =
            run(self.command("bench").args(mode.flags).arg(format!("--frames={frames}")))?;
        let picture = self.folder.join(mode.picture);
        run::<IgnoredAny>(self.command("render").args(mode.flags).arg("-o").arg(picture))?;
        Ok(Run {
            label: mode.label,
            adapter: bench.adapter,
            frames,
            frame_ms: bench.frame_ms.p50,
            cpu_ms: bench.cpu_ms.p50,
            triangles: Some(bench.triangles.p50 as usize),
        })
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(self.binary);
        command.arg(verb).arg(self.folder.join(WORKSPACE));
        command.args(["--json", &format!("--size={}x{}", SIZE.x, SIZE.y)]);
        command
    }
}

fn run<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    serde_json::from_slice(&output.stdout).with_context(|| format!("cannot read {command:?}"))
}
