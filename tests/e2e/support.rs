//! Running the binary, and finding models.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Output};

/// The binary, with no display to open a window on.
pub fn lodscope() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lodscope"));
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    // A separate configuration folder leaves the user's own list of recent files alone.
    command.env("XDG_CONFIG_HOME", env!("CARGO_TARGET_TMPDIR"));
    // So does a separate cache, which also spares the tests building the same levels again.
    command.env("LODSCOPE_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command
}

pub trait Run {
    /// Adds arguments that hold no spaces.
    fn words(&mut self, words: &str) -> &mut Self;
    /// Runs with `--json`, which must succeed.
    fn json(&mut self) -> serde_json::Value;
    /// Runs, asserts this exit status, and returns standard error.
    fn stderr_on_exit(&mut self, status: i32) -> String;
}

impl Run for Command {
    fn words(&mut self, words: &str) -> &mut Self {
        self.args(words.split_whitespace().map(OsStr::new))
    }

    fn json(&mut self) -> serde_json::Value {
        let output = exits_with(self.arg("--json"), 0);
        serde_json::from_slice(&output.stdout).expect("one JSON document")
    }

    fn stderr_on_exit(&mut self, status: i32) -> String {
        String::from_utf8_lossy(&exits_with(self, status).stderr).into_owned()
    }
}

fn exits_with(command: &mut Command, status: i32) -> Output {
    let output = command.output().expect("the binary starts");
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{message}");
    output
}

/// A file in the folder of real models. Tests that call this are `#[ignore]`d, and
/// `scripts/test` includes them when `LODSCOPE_MODELS` is set.
pub fn real_model(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LODSCOPE_MODELS").expect("LODSCOPE_MODELS is set")).join(path)
}
