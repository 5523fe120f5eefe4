//! three.js draws an export in Chromium. What needs no picture is tested in Node, by `e2e`.

use base64::prelude::*;

use super::*;

#[test]
fn an_impostor_takes_over_and_looks_like_the_mesh() {
    let project = Project::new();
    project.bake("props.gltf -o out.glb --engine three --objects nodes --levels 2 --impostors on --distances 20,60");
    let modules = own_file("../node/node_modules").canonicalize().unwrap();
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    std::fs::copy(own_file("three.html"), project.path("index.html")).unwrap();
    let frames = result_in_chromium(&project, "index.html");
    let picture = |index: usize| {
        let (_, data) = frames[index]["picture"].as_str().unwrap().split_once(',').unwrap();
        image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap()).unwrap().into_rgb8()
    };
    assert!(frames[1]["triangles"] == 2 && number(&frames[2]["triangles"]) > 2.0);
    assert_looks_like(&picture(1), &picture(3));
}
