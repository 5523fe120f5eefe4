//! Blender reads our FBX files as it reads our GLBs, and runs its own export's script.

use std::process::Command;

use serde_json::{Value, json};

use super::*;

/// Each object of the scene, by name.
fn import(file: &Path) -> Value {
    let mut python = Command::new(installed("blender/bin/python"));
    result_in(&output_of(python.arg(own_file("describe_in_blender.py")).arg(file)))
}

/// Asserts that an FBX file has each mesh of a GLB of one level, and returns their number.
#[track_caller]
fn assert_has_level(fbx: &Value, glb: &Value, level: usize) -> usize {
    let meshes = glb.as_object().unwrap().iter().filter(|(_, own)| !own["mesh"].is_null());
    let compare = |(name, own): (&String, &Value)| {
        let expected = &own["mesh"];
        // From glTF, Blender moves the skinned mesh of an animated node into a numbered object.
        let node = name.strip_suffix(".001").filter(|node| !glb[node].is_null()).unwrap_or(name);
        let names = [format!("{node}_LOD{level}"), node.to_owned()];
        let found = names.iter().map(|name| &fbx[name]["mesh"]).find(|mesh| !mesh.is_null());
        let found = found.unwrap_or_else(|| panic!("{name} is not in {fbx}"));
        assert_eq!(found["shapes"], expected["shapes"], "{name}");
        // From glTF, Blender drops one of two triangles that lie back to back.
        let ratio = number(&found["triangles"]) / number(&expected["triangles"]);
        assert!((1.0..1.01).contains(&ratio), "{name}: {ratio}");
        let numbers = |key: &str| list(&expected[key]).iter().map(number).collect::<Vec<_>>();
        assert_near(&found["bounds"], &numbers("bounds"), 1e-3);
        assert_near(&found["sums"], &numbers("sums"), 5e-3 * numbers("sums")[2].abs());
        for (bone, weight) in expected["weights"].as_object().unwrap() {
            assert_near(&json!([found["weights"][bone]]), &[number(weight)], 1e-3);
        }
    };
    meshes.map(compare).count()
}

/// Bakes a model as FBX, and as a GLB of each level, and compares them. Returns the first.
fn compare_formats(project: &Project, model: &Path) -> Value {
    for output in ["out.fbx", "out.glb --split levels"] {
        project.lodscope(&format!("bake --quality fast --levels 3 -o {output}")).arg(model).json();
    }
    let fbx = import(&project.path("out.fbx"));
    for level in 0..3 {
        let glb = import(&project.path(&format!("levels/out_LOD{level}.glb")));
        assert!(assert_has_level(&fbx, &glb, level) > 0);
    }
    fbx
}

#[test]
fn props_in_fbx_have_their_meshes_textures_pivots_and_colliders() {
    let project = Project::new();
    let fbx = compare_formats(&project, &project.path("props.gltf"));
    assert_eq!(fbx["Crate_LOD0"]["mesh"]["textures"], json!([[16, 16]]));
    assert_eq!([&fbx["Lid"]["parent"], &fbx["UCX_Crate_00"]["parent"]], ["Crate"; 2]);
    assert_near(&fbx["SOCKET_top"]["position"], &[10.0, 0.0, 1.5], 1e-4);
    assert_eq!(fbx["Crate"]["health"], 50);
}

#[test]
fn a_character_in_fbx_has_its_weights_and_blend_shapes_at_every_level() {
    let project = Project::new();
    let fbx = compare_formats(&project, &project.path("character.gltf"));
    assert_eq!(fbx["Nose_LOD1"]["mesh"]["shapes"], json!(["Grow"]));
    assert_eq!(fbx["Body_LOD2"]["mesh"]["weights"].as_object().unwrap().len(), 2);
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn real_models_in_fbx_have_the_meshes_of_their_glbs() {
    for model in ["assets/mannequiny.glb", "assets/tree/CommonTree_1.gltf"] {
        compare_formats(&Project::new(), &support::real_model(model));
    }
}

#[test]
fn the_script_puts_every_level_under_its_own_node() {
    let project = Project::new();
    project.bake("props.gltf -o out.glb --engine blender --objects nodes --levels 3");
    let scene = import(&project.path("out_blender/import_lods.py"));
    for level in 0..3 {
        let own = &scene[format!("Crate_LOD{level}")];
        assert_eq!((&own["parent"], &own["visible"]), (&json!("Crate"), &json!(level == 0)));
        assert_near(&own["position"], &[10.0, 0.0, 0.0], 1e-4);
    }
}
