//! The real window under Xvfb, driven by xdotool. Screenshots are left in `target/tmp/window`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;

use crate::headless::TestDir;
use crate::support::{Run, lodscope, real_model};

/// The positions of buttons in a 1280×720 window.
const FLY_TAB: &str = "120 42";
const POLICIES: [(&str, &str); 3] =
    [("reactive", "212 187"), ("predictive", "275 187"), ("static", "162 187")];
const TRANSITIONS: [(&str, &str); 3] =
    [("hard", "160 210"), ("dither", "201 210"), ("morph", "294 210")];

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Desktop {
    viewer: KilledOnDrop,
    display: String,
    _server: KilledOnDrop,
}

impl Desktop {
    fn open(model: &Path) -> Self {
        let mut server = Command::new("Xvfb");
        // Without -noreset the server resets whenever its last client, such as xdotool, leaves, and
        // could then refuse the viewer's connection.
        server
            .words("-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = KilledOnDrop(server.spawn().expect("Xvfb is installed"));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        let viewer = lodscope()
            .env("DISPLAY", &display)
            .arg(model)
            .words("--scene field --instances 5000")
            .spawn()
            .unwrap();
        let mut desktop = Self { viewer: KilledOnDrop(viewer), display, _server: server };
        desktop.until_titled("field - static, morph");
        desktop.xdotool("search --name lodscope windowfocus --sync");
        desktop
    }

    fn xdotool(&self, words: &str) -> String {
        let output = Command::new("xdotool")
            .env("DISPLAY", &self.display)
            .words(words)
            .output()
            .expect("xdotool is installed");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn until(&mut self, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(180);
        while !done(self) {
            assert!(self.viewer.0.try_wait().unwrap().is_none(), "the viewer ended before {what}");
            assert!(Instant::now() < deadline, "waited in vain for {what}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn until_titled(&mut self, part: &str) {
        self.until(part, |desktop| {
            desktop.xdotool("search --name lodscope getwindowname").contains(part)
        });
    }

    /// Returns a part of the picture that no panel or text covers.
    fn screenshot(&self, name: &str) -> RgbImage {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("window");
        std::fs::create_dir_all(&folder).unwrap();
        let file = folder.join(format!("{name}.png"));
        let status = Command::new("import")
            .env("DISPLAY", &self.display)
            .words("-window root")
            .arg(&file)
            .status();
        assert!(status.expect("ImageMagick is installed").success());
        image::open(file).unwrap().crop_imm(365, 220, 905, 220).to_rgb8()
    }

    /// Sends the xdotool command `once`, and then repeats `again` until a tenth of the picture has
    /// changed.
    fn changes_the_picture(&mut self, name: &str, once: &str, again: &str) {
        let before = self.screenshot(name);
        self.xdotool(once);
        self.until(name, |desktop| {
            desktop.xdotool(again);
            let now = desktop.screenshot(name);
            let changed = before
                .pixels()
                .zip(now.pixels())
                .filter(|(a, b)| (0..3).any(|c| a[c].abs_diff(b[c]) > 8));
            changed.count() > before.pixels().len() / 10
        });
    }
}

fn exercise_window(model: &Path) {
    let name = model.file_stem().unwrap().to_string_lossy();
    let mut desktop = Desktop::open(model);
    desktop.xdotool(&format!("mousemove {FLY_TAB} click 1 sleep 1"));
    let mut keys = ["w", "d", "s", "a"].into_iter().cycle();
    for (policy, button) in POLICIES {
        desktop.xdotool(&format!("mousemove {button} click 1"));
        desktop.until_titled(policy);
        for (transition, button) in TRANSITIONS {
            desktop.xdotool(&format!("mousemove {button} click 1 mousemove 800 400"));
            desktop.until_titled(&format!("{policy}, {transition}"));
            let step = format!("key {}", keys.next().unwrap());
            desktop.changes_the_picture(&format!("{name}-{policy}-{transition}"), "sleep 0", &step);
        }
    }
    desktop.xdotool("key 3 t");
    desktop.until_titled("predictive, hard");
    desktop.changes_the_picture(&format!("{name}-levels"), "key l", "sleep 0");
    desktop.changes_the_picture(
        &format!("{name}-turned"),
        "mousedown 3",
        "mousemove_relative 30 0",
    );
    desktop.xdotool("mouseup 3");

    // The settings have changed, so the viewer asks before it quits.
    desktop.until_titled("* ");
    desktop.changes_the_picture(&format!("{name}-closing"), "key ctrl+q", "sleep 0");
    desktop.xdotool("key ctrl+d");
    desktop.until("the exit", |desktop| desktop.viewer.0.try_wait().unwrap().is_some());
    assert!(desktop.viewer.0.wait().unwrap().success());
}

#[test]
fn a_field_runs_in_every_pair_of_policy_and_transition() {
    exercise_window(&TestDir::new().path("ring.obj"));
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn fields_of_real_models_run_in_every_pair_of_policy_and_transition() {
    exercise_window(&real_model("scans/scorpion.obj"));
    exercise_window(&real_model("assets/flight_helmet/FlightHelmet.gltf"));
}
