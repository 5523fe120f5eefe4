//! A recorded flight as a TOML file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{WriteError, write_atomically};
use crate::scene::{Camera, CameraPath, Key};
use crate::settings::Limits;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    camera_path_version: u32,
    keys: Vec<Key>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read the camera path {}: {cause}", path.display())]
pub struct CameraPathError {
    path: PathBuf,
    cause: String,
}

pub fn read_camera_path(path: &Path) -> Result<CameraPath, CameraPathError> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string());
    bytes
        .and_then(|bytes| parse(&super::inputs::text(&bytes)))
        .map_err(|cause| CameraPathError { path: path.into(), cause })
}

pub fn write_camera_path(path: &Path, camera_path: &CameraPath) -> Result<(), WriteError> {
    let file = File { camera_path_version: VERSION, keys: camera_path.keys.clone() };
    write_atomically(path, |out| {
        out.write_all(toml::to_string(&file).map_err(std::io::Error::other)?.as_bytes())
    })
}

fn parse(text: &str) -> Result<CameraPath, String> {
    let File { camera_path_version, keys } =
        toml::from_str(text).map_err(|error| error.to_string())?;
    let fault = |(number, &Key { seconds, position, yaw_deg, pitch_deg }): (usize, &Key)| {
        let timing = Limits::new(-1e9, 1e9).check_key("seconds", [seconds]);
        let fault = timing.and(Camera { position, yaw_deg, pitch_deg }.check()).err()?;
        Some(format!("key {number}: {fault}"))
    };
    if camera_path_version != VERSION {
        Err(format!(
            "it has version {camera_path_version}, and this lodscope reads version {VERSION}"
        ))
    } else if keys.is_empty() {
        Err("it has no keys".into())
    } else if let Some(fault) = (1..).zip(&keys).find_map(fault) {
        Err(fault)
    } else if let Some(index) = keys.array_windows().position(|[a, b]| b.seconds < a.seconds) {
        Err(format!("key {} is earlier than the one before it", index + 2))
    } else {
        Ok(CameraPath { keys })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = "camera_path_version = 1
[[keys]]
seconds = 0
position = [0, 1, 5]
yaw_deg = 0
pitch_deg = 10
[[keys]]
seconds = 2.5
position = [4, 1, 5]
yaw_deg = 90
pitch_deg = 10
";

    #[test]
    fn a_version_1_file_reads_the_same_however_it_was_saved() {
        let path = parse(VERSION_1).unwrap();
        assert_eq!(
            (path.seconds(), path.at(0.5).position.x, path.at(0.5).yaw_deg),
            (2.5, 2.0, 45.0)
        );
        assert_eq!(
            parse(&format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))),
            Ok(path.clone())
        );

        let folder = tempfile::tempdir().unwrap();
        write_camera_path(&folder.path().join("a.toml"), &path).unwrap();
        assert_eq!(read_camera_path(&folder.path().join("a.toml")).unwrap(), path);
    }

    #[test]
    fn an_error_says_where() {
        let error = |from, to| parse(&VERSION_1.replace(from, to)).unwrap_err();
        assert!(error("2.5", "-1").contains("key 2 is earlier"));
        assert!(error("90", "nan").contains("key 2: yaw_deg"));
        assert!(error("pitch_deg = 10", "pitch_deg = 100").contains("-90 to 90"));
        assert!(error("yaw_deg = 90", "yaw = 90").contains("line 10"));
        assert!(error("version = 1", "version = 2").contains("version 2"));
    }
}
