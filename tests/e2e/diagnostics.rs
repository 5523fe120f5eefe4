//! `diagnostics[]` in each report that has it.

use std::fs;

use serde_json::{Value, json};

use crate::headless::TestDir;
use crate::support::Run;

/// A folder with `sign.obj`, which has a line and a texture that is missing.
fn faulty_model() -> TestDir {
    let dir = TestDir::new();
    let geometry = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1\nl 1 2\n";
    fs::write(dir.path("sign.obj"), format!("mtllib sign.mtl\n{geometry}")).unwrap();
    fs::write(dir.path("sign.mtl"), "newmtl paint\nmap_Kd absent.png\n").unwrap();
    dir
}

/// Runs a command, and checks that `diagnostics[]`, `warnings[]` and standard error agree.
fn diagnostics_of(dir: &TestDir, words: &str) -> Vec<Value> {
    let output = dir.run(words).words("--json").output().unwrap();
    assert!(output.status.success(), "{words}: {output:?}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let diagnostics = report["diagnostics"].as_array().unwrap().clone();
    let messages: Vec<_> = diagnostics.iter().map(|own| own["message"].as_str().unwrap()).collect();
    assert_eq!(report["warnings"], json!(messages), "{words}");
    let stderr = String::from_utf8(output.stderr).unwrap();
    let printed: Vec<_> =
        stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    assert_eq!(printed, messages, "{words}");
    diagnostics
}

fn with_code<'a>(diagnostics: &'a [Value], code: &str) -> &'a Value {
    let found = diagnostics.iter().find(|diagnostic| diagnostic["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {diagnostics:#?}"))
}

#[test]
fn every_report_gives_a_fault_in_a_file_the_same_code_and_subject() {
    let dir = faulty_model();
    for words in [
        "info sign.obj",
        "simplify sign.obj --ratio 1 -o small.glb",
        "bake sign.obj -o levels.glb",
        "bake sign.obj -o clusters.lodc",
        "bake sign.obj --hlod on -o tiles",
    ] {
        let diagnostics = diagnostics_of(&dir, words);
        let expected = json!({
            "code": "unreadable-texture",
            "severity": "warning",
            "message": "texture \"absent.png\" is not drawn: it was not found",
            "subject": { "file": "sign.obj", "texture": "absent.png" },
        });
        assert_eq!(*with_code(&diagnostics, "unreadable-texture"), expected, "{words}");
        let lines = with_code(&diagnostics, "non-triangle-geometry");
        assert_eq!(lines["subject"], json!({ "file": "sign.obj" }), "{words}");
    }
    assert!(diagnostics_of(&dir, "info ring.obj").is_empty());
}

#[test]
fn a_batch_names_each_diagnostics_file_object_and_level() {
    let dir = faulty_model();
    let diagnostics =
        diagnostics_of(&dir, "bake ring.obj sign.obj --triangles 40 --lock nobody -o out");
    let late = with_code(&diagnostics, "late-switch");
    assert_eq!(late["subject"], json!({ "file": "ring.obj", "object": "ring", "level": 1 }));
    assert!(late["message"].as_str().unwrap().starts_with("ring.obj: level 1 of"), "{late}");
    assert_eq!(with_code(&diagnostics, "unreadable-texture")["subject"]["file"], "sign.obj");
    assert_eq!(with_code(&diagnostics, "unmatched-rule")["subject"]["setting"], "rules");
}

#[test]
fn a_level_file_that_cannot_be_read_is_an_error_about_that_file() {
    let dir = TestDir::new();
    fs::rename(dir.path("ring.obj"), dir.path("ring_LOD0.obj")).unwrap();
    fs::write(dir.path("ring_LOD1.obj"), "f 1 2 3\n").unwrap();
    let diagnostics = diagnostics_of(&dir, "info ring_LOD0.obj");
    let unreadable = with_code(&diagnostics, "unreadable-level");
    assert_eq!(unreadable["severity"], "error");
    assert_eq!(unreadable["subject"], json!({ "file": "ring_LOD1.obj", "level": 1 }));
}

#[test]
fn what_an_output_format_loses_is_about_the_output() {
    let dir = faulty_model();
    let diagnostics = diagnostics_of(&dir, "simplify sign.obj --ratio 1 -o small.stl");
    assert_eq!(with_code(&diagnostics, "format-loss")["subject"], json!({ "file": "small.stl" }));
}
