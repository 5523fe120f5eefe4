//! Invalid flags are an error before any work is done, and flags without effect are a warning.

use crate::headless::TestDir;
use crate::support::Run;

#[test]
fn a_bad_output_path_or_flag_combination_is_an_error() {
    let dir = TestDir::new();
    for (words, status, reason) in [
        ("bench ring.obj --csv missing/a.csv", 1, "no such folder"),
        ("bench ring.obj --plot a.png", 2, "must end in .svg"),
        ("bench ring.obj --replay --geometry clusters", 2, "--replay"),
        ("tune ring.obj --max-pop 0.1 -o missing/a.toml", 1, "no such folder"),
        ("bake ring.obj --split levels -o a.lodc", 2, "no --split or --engine"),
    ] {
        let message = dir.run(words).stderr_on_exit(status);
        assert!(message.contains(reason), "{words}: {message}");
    }
}

#[test]
fn a_flag_without_effect_gives_a_warning() {
    let dir = TestDir::new();
    for (words, warning) in [
        ("--geometry clusters --levels 3", "only to --geometry chain"),
        ("--geometry clusters --lock nothing", "is named \"nothing\""),
        ("--progressive-triangles 50", "only to --geometry progressive"),
        ("--view residency", "need clusters"),
        ("--spacing 3", "only to a heightmap"),
        ("--path orbit --yaw 3", "no effect on a --path"),
    ] {
        let message =
            dir.run(&format!("render ring.obj --size 32x32 -o a.png {words}")).stderr_on_exit(0);
        assert!(message.contains(warning), "{words}: {message}");
    }
    assert!(!dir.run("bake ring.obj -o a.lodc").stderr_on_exit(0).contains("warning"));
}
