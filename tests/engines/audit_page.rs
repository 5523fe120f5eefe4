//! An audit's page, used in Chromium.

use serde_json::json;

use super::*;

const MARKUP: &str = "<img src=x onerror=\"parent.isHacked=true\">&amp;.gltf";

#[test]
fn the_page_sorts_filters_unfolds_and_shows_markup_as_text() {
    let project = Project::new();
    project.bake("props.gltf -o out.glb --levels 2 --screen-sizes 0.1");
    let script = "</td></script><script>parent.isHacked=true</script>";
    let character = std::fs::read_to_string(project.path("character.gltf")).unwrap();
    std::fs::write(project.path(MARKUP), character.replace("Skin", script)).unwrap();
    std::fs::write(project.path("broken.gltf"), format!("{{\"asset\": \"{script}\"}}")).unwrap();
    project.lodscope("audit --report audit.html out.glb broken.gltf").arg(MARKUP).json();
    std::fs::copy(own_file("audit.html"), project.path("index.html")).unwrap();

    let seen = result_in_chromium(&project, "index.html");
    assert_eq!(seen["isHacked"], false);
    assert_eq!(seen["ranked"][0], "broken.gltf");
    assert_eq!(seen["byTriangles"][2], "broken.gltf");
    assert_eq!(seen["byTrianglesAgain"][0], "broken.gltf");
    assert_eq!(seen["byName"], json!([MARKUP]));
    assert_eq!(seen["byFinding"], json!(["broken.gltf"]));
    // Both levels are shown pixel for pixel. The asset is about 10% of 720 pixels wide.
    assert_eq!(seen["widthsBefore"], json!([0, 0]));
    assert_eq!(seen["widths"], seen["naturalWidths"]);
    assert!((55.0..85.0).contains(&number(&seen["widths"][0])), "{}", seen["widths"]);
}
