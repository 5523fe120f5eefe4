//! three.js draws an export in Chromium. What needs no picture is tested in Node, by `e2e`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::prelude::*;

use super::*;

#[test]
fn an_impostor_takes_over_and_looks_like_the_mesh() {
    let project = Project::new();
    project.bake("props.gltf -o out.glb --engine three --objects nodes --levels 2 --impostors on --distances 20,60");
    let modules = own_file("../node/node_modules").canonicalize().unwrap();
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    std::fs::copy(own_file("three.html"), project.path("index.html")).unwrap();
    let mut chromium = Command::new("timeout")
        .words("120 chromium")
        .words("--headless --no-sandbox --allow-file-access-from-files --enable-unsafe-swiftshader")
        .words("--use-angle=swiftshader --disable-background-networking --enable-logging=stderr")
        .arg(format!("--user-data-dir={}", project.path("profile").display()))
        .arg(project.path("index.html"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = String::new();
    let mut stderr = BufReader::new(chromium.stderr.take().unwrap());
    while !log.contains("\nRESULT ") && stderr.read_line(&mut log).unwrap() > 0 {}
    // `timeout` passes this signal on, which it could not do with that of `Child::kill`.
    output_of(Command::new("kill").arg(chromium.id().to_string()));
    chromium.wait().unwrap();
    let frames = result_in(&log);
    let picture = |index: usize| {
        let (_, data) = frames[index]["picture"].as_str().unwrap().split_once(',').unwrap();
        image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap()).unwrap().into_rgb8()
    };
    assert!(frames[1]["triangles"] == 2 && number(&frames[2]["triangles"]) > 2.0);
    assert_looks_like(&picture(1), &picture(3));
}
