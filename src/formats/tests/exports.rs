//! What the writers keep.

use std::sync::Arc;

use super::chains::three_balls;
use super::gltf::{posed_bounds, skinned_ball};
use super::*;
use crate::formats::ExportFormat;
use crate::formats::{WriteError, losses};
use crate::mesh::shapes::icosphere;

/// Adds a level to each object, with the first half of each part's triangles, or none of part 1's.
fn with_coarse_level(mut model: Model) -> Model {
    for object in &mut model.objects {
        let finest = &object.levels[0];
        let mut coarse = Mesh::default();
        for (index, part) in finest.parts.iter().enumerate() {
            let start = part.triangles.start;
            let count = if index == 1 { 0 } else { part.triangles.len() / 2 };
            coarse.append(
                &finest.extract(&crate::mesh::Part {
                    triangles: start..start + count,
                    ..part.clone()
                }),
            );
        }
        object.levels.push(Arc::new(coarse));
        object.screen_coverage = vec![0.3, 0.01];
        object.level_errors = vec![0.0, 0.125];
    }
    model
}

#[test]
fn an_object_of_several_nodes_reads_back_as_one_with_its_hierarchy() {
    let source = three_balls()
        .with_nodes(json!([
            { "name": "body", "mesh": 0, "children": [1, 2], "scale": [0.096, 0.45, 0.45], "extras": { "team": 2 } },
            { "name": "wheel", "mesh": 1, "translation": [2, 0, 0], "scale": [0.3, 0.3, 0.3] },
            { "name": "lamp", "mesh": 2, "translation": [0, 2, 0] },
        ]))
        .read();
    let model = with_coarse_level(source);
    let once = round_trip(&model, "out.glb");
    let twice = round_trip(&once, "out.glb");
    assert_eq!(once.rig.nodes, twice.rig.nodes);
    for back in [once, twice] {
        assert_eq!(level_counts(&back), [[420, 170]]);
        let object = &back.objects[0];
        let original = &model.objects[0];
        assert_eq!(
            (&object.screen_coverage, &object.level_errors),
            (&original.screen_coverage, &original.level_errors)
        );
        for (level, original) in object.levels.iter().zip(&original.levels) {
            let Aabb { min, max } = Aabb::of(original.vertices.positions.clone());
            assert_bounds(Aabb::of(level.vertices.positions.clone()), min, max);
        }
        for node in &model.rig.nodes {
            let kept = back.rig.nodes.iter().find(|other| other.name == node.name).unwrap();
            assert_eq!(
                (kept.translation, kept.scale, &kept.passthrough.extras),
                (node.translation, node.scale, &node.passthrough.extras)
            );
        }
    }
}

#[test]
fn every_level_keeps_its_skin_its_rigid_animation_or_its_morph_targets() {
    let ball =
        || Gltf::of(&[icosphere(1)]).with_nodes(json!([{ "mesh": 0, "translation": [1, 0, 0] }]));
    let mut moved = ball();
    let mut morphed = ball();
    moved.animate(0, "translation", "VEC3", &[1.0, 0.0, 0.0, 7.0, 0.0, 0.0]);
    let offsets = morphed.floats("VEC3", &[0.0, 5.0, 0.0].repeat(42));
    morphed.0["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": offsets }]);
    morphed.animate(0, "weights", "SCALAR", &[0.0, 1.0]);
    for gltf in [skinned_ball(), moved, morphed] {
        let model = with_coarse_level(gltf.read());
        let back = round_trip(&model, "out.glb");
        assert_eq!(back.objects[0].joints.len(), model.objects[0].joints.len());
        assert_ne!(posed_bounds(&model, 0), model.bounds().0);
        for level in 0..2 {
            let Aabb { min, max } = posed_bounds(&model, level);
            assert_bounds(posed_bounds(&back, level), min, max);
        }
    }
}

#[test]
fn instances_are_stored_once_with_every_placement() {
    let mut gltf = three_balls();
    let scales = gltf.floats("VEC3", &[1.0, 1.0, 1.0, -2.0, 3.0, 4.0]);
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "SCALE": scales } } });
    let nodes =
        json!([{ "mesh": 0, "translation": [9, 0, 0], "extensions": instancing }, { "mesh": 0 }]);
    let back = round_trip(&with_coarse_level(gltf.with_nodes(nodes).read()), "out.glb");
    assert_eq!((level_counts(&back), back.placements.len()), (vec![vec![320, 160]], 3));
    assert_bounds(back.bounds().0, [-1.0, -3.0, -4.0], [11.0, 3.0, 4.0]);
    assert_eq!(back.objects[0].screen_coverage, [0.3, 0.01]);
}

#[test]
fn materials_keep_their_order_their_image_bytes_and_their_extensions() {
    let folder = Folder::new();
    let bytes = png(|x, y| [x as u8, y as u8, 0, 255]);
    folder.add("a.png", &bytes);
    let mut gltf = three_balls().with_nodes(json!([{ "mesh": 0 }]));
    gltf.0["meshes"][0]["primitives"][0]["material"] = 1.into();
    gltf.0["images"] = json!([{ "uri": "a.png" }]);
    gltf.0["textures"] = json!([{ "source": 0 }]);
    let map = json!({ "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": { "rotation": 0.5 } } });
    gltf.0["materials"] = json!([
        { "name": "unused", "alphaMode": "MASK", "emissiveFactor": [1, 0.5, 0],
          "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 4 } } },
        { "name": "glass", "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1, "transmissionTexture": map } } },
    ]);
    let model = folder.read("model.gltf", gltf.0.to_string());
    let back = round_trip(&model, "out.glb");
    assert_eq!((&back.materials, back.materials[1].extensions.len()), (&model.materials, 1));
    assert_eq!(back.images[0].encoded.as_ref().unwrap().bytes[..], bytes);
}

#[test]
fn flat_formats_keep_the_shape_and_say_what_they_lose() {
    let model = skinned_ball().read();
    for name in ["out.obj", "out.PLY", "out.stl"] {
        let back = round_trip(&model, name);
        assert_bounds(back.bounds().0, [-1.0; 3], [1.0, 3.0, 1.0]);
        assert!((volume(&back) - volume(&model)).abs() < 1e-4);
        let message = losses(name.as_ref(), &model).unwrap().message;
        assert!(message.contains("skins") && message.contains("animations"), "{message}");
    }
    assert_eq!(losses("out.glb".as_ref(), &model), None);
}

#[test]
fn each_extension_writes_its_own_format_and_any_other_writes_nothing() {
    let folder = Folder::new();
    let model = three_balls().with_nodes(json!([{ "mesh": 2 }])).read();
    for name in ["out.gltf", "out.txt", "out"] {
        let path = folder.0.path().join(name);
        let message = write_model(&path, &model).unwrap_err().to_string();
        assert!(
            message.ends_with("its name must end in .glb, .fbx, .obj, .ply, .stl"),
            "{message}"
        );
    }
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 0);

    for format in ExportFormat::ALL {
        let signature = match format {
            ExportFormat::Glb => "glTF",
            ExportFormat::Fbx => "Kaydara FBX Binary",
            ExportFormat::Obj => "v ",
            ExportFormat::Ply => "ply\n",
            ExportFormat::Stl => "Binary STL",
        };
        let path = folder.0.path().join("out").with_extension(format.extension().to_uppercase());
        write_model(&path, &model).unwrap();
        assert!(std::fs::read(path).unwrap().starts_with(signature.as_bytes()), "{format:?}");
    }
}

#[test]
fn a_hostile_name_stays_text() {
    let name = "=\"a\"\nf 1 1 1\n<script>../";
    let mut model = three_balls().with_nodes(json!([{ "mesh": 2, "name": name }])).read();
    model.materials[0].name = name.into();
    assert_eq!(round_trip(&model, "out.glb").rig.nodes[0].name, name);
    let back = round_trip(&model, "out.obj");
    assert_eq!((back.authored_triangles, back.diagnostics.len()), (20, 0));
}

#[test]
fn no_input_is_written_over_and_the_bytes_are_reproducible() {
    let folder = Folder::new();
    let library = folder.add("out.mtl", "newmtl a");
    let model =
        folder.read("in.obj", "mtllib out.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    for name in ["./in.obj", "out.obj"] {
        assert!(matches!(
            write_model(&folder.0.path().join(name), &model),
            Err(WriteError::OverInput(_))
        ));
    }
    assert_eq!(std::fs::read(library).unwrap(), b"newmtl a");
    let bytes = || {
        let path = folder.0.path().join("out.glb");
        write_model(&path, &with_coarse_level(skinned_ball().read())).unwrap();
        std::fs::read(path).unwrap()
    };
    assert_eq!(bytes(), bytes());
}

#[test]
fn instances_below_a_mesh_node_stay_an_object_of_their_own() {
    let nodes = json!([{ "mesh": 0, "children": [1, 2] }, { "mesh": 2 }, { "mesh": 2, "translation": [3, 0, 0] }]);
    let back = round_trip(&three_balls().with_nodes(nodes).read(), "out.glb");
    assert_eq!((level_counts(&back), back.placements.len()), (vec![vec![320], vec![20]], 3));
}
