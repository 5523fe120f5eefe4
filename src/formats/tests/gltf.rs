//! glTF scenes, and damaged ones.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Mat4;

use super::*;
use crate::mesh::shapes::icosphere;
use crate::settings::UpAxis;

/// A sphere of radius 1.
fn ball() -> Gltf {
    Gltf::of(&[icosphere(1)]).with_nodes(json!([{ "mesh": 0 }]))
}

/// A ball on one bone, which rests at y = 1 and rises to y = 3. Its own node is far away.
pub fn skinned_ball() -> Gltf {
    let mut gltf = ball().with_nodes(json!([
        { "mesh": 0, "skin": 0, "rotation": [FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2], "translation": [50, 0, 0] },
        { "name": "bone", "translation": [0, 1, 0] },
    ]));
    let joints = gltf.accessor("VEC4", 5121, 42, &[0; 4 * 42]);
    let weights = gltf.floats("VEC4", &[0.25, 0.25, 0.0, 0.0].repeat(42));
    let attributes = &mut gltf.0["meshes"][0]["primitives"][0]["attributes"];
    attributes["JOINTS_0"] = joints.into();
    attributes["WEIGHTS_0"] = weights.into();
    let bind = gltf.floats("MAT4", &Mat4::from_scale(Vec3::new(1.0, 2.0, 1.0)).to_cols_array());
    gltf.push("skins", json!({ "joints": [1], "inverseBindMatrices": bind }));
    gltf.animate(1, "translation", "VEC3", &[0.0, 1.0, 0.0, 0.0, 3.0, 0.0]);
    gltf
}

/// The bounds of a level of the first object at the end of the first animation.
pub fn posed_bounds(model: &Model, level: usize) -> Aabb {
    let object = &model.objects[0];
    let pose = model.rig.pose(&model.rig.animations[0], 1.0);
    Aabb::of(pose.deform(&object.levels[level].vertices, &object.joints).positions)
}

#[test]
fn a_skinned_mesh_ignores_its_node_and_stands_as_its_bones_rest() {
    let model = skinned_ball().read();
    assert_bounds(model.bounds().0, [-1.0, -1.0, -1.0], [1.0, 3.0, 1.0]);
    assert_bounds(posed_bounds(&model, 0), [-1.0, 1.0, -1.0], [1.0, 5.0, 1.0]);
    let influences: Vec<_> = model.objects[0].levels[0].vertices.influences(0).collect();
    assert_eq!(influences, [(0, 1.0)]);
}

#[test]
fn the_up_axis_and_unit_scale_carry_skins_and_animations_along() {
    let folder = Folder::new();
    let settings = ImportSettings { up: UpAxis::Z, unit_scale: 10.0, ..ImportSettings::default() };
    let model =
        read_model(&folder.add("model.GLTF", skinned_ball().0.to_string()), &settings).unwrap();
    assert_bounds(model.bounds().0, [-10.0, -10.0, -30.0], [10.0, 10.0, 10.0]);
    assert_bounds(posed_bounds(&model, 0), [-10.0, -10.0, -50.0], [10.0, 10.0, -10.0]);
}

#[test]
fn meshes_drawn_once_merge_and_repeated_ones_are_placed() {
    let mut gltf = Gltf::of(&[icosphere(0), icosphere(1), icosphere(2), icosphere(0)]);
    let translations = gltf.floats("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 9.0]);
    let model = gltf
        .with_nodes(json!([
            { "mesh": 0 }, { "mesh": 1 }, { "mesh": 2 }, { "mesh": 2, "translation": [5, 0, 0] },
            { "mesh": 3, "scale": [2, 2, 2], "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": translations } } } },
        ]))
        .read();
    assert_eq!(level_counts(&model), [[100], [320], [20]]);
    assert_eq!((model.placements.len(), model.authored_triangles), (5, 780));
    assert_eq!(model.placements[4].model_from_object.translation.z, 18.0);
}

#[test]
fn a_mirrored_node_keeps_its_faces_outward() {
    let mirrored = ball().with_nodes(json!([{ "mesh": 0, "scale": [-1, 1, 1] }])).read();
    assert!(volume(&mirrored) > 3.0);
    assert!(volume(&round_trip(&mirrored, "out.glb")) > 3.0);
}

#[test]
fn a_node_that_grows_from_nothing_keeps_its_mesh() {
    let mut gltf =
        ball().with_nodes(json!([{ "mesh": 0, "scale": [0, 0, 0], "translation": [4, 0, 0] }]));
    gltf.animate(0, "scale", "VEC3", &[0.0, 0.0, 0.0, 2.0, 2.0, 2.0]);
    for model in [gltf.read(), round_trip(&gltf.read(), "out.glb")] {
        assert_bounds(posed_bounds(&model, 0), [2.0, -2.0, -2.0], [6.0, 2.0, 2.0]);
    }
}

#[test]
fn damage_is_refused_with_its_cause() {
    let deep: Vec<_> =
        (1..2000).map(|child| json!({ "children": [child] })).chain([json!({})]).collect();
    let changes = [
        ("/nodes", json!([{ "children": [1] }, { "children": [0], "mesh": 0 }]), "cycle"),
        ("/nodes", json!(deep), "past the limit of 1024"),
        ("/nodes/0/mesh", json!(7), "mesh index 7 is out of range"),
        ("/accessors/0/count", json!(41), "vertex index 41 is out of range"),
        ("/accessors/0/count", json!(4_000_000_000u64), "more than its buffer view holds"),
        (
            "/accessors/0",
            json!({ "type": "VEC3", "componentType": 5126, "count": 200_000_000 }),
            "limit",
        ),
        ("/buffers/0/byteLength", json!(1 << 30), "truncated"),
        ("/buffers/0/uri", json!("https://example.invalid/a.bin"), "network"),
        ("/buffers/0/uri", json!("absent.bin"), "\"absent.bin\": it was not found"),
        ("/asset/version", json!("1.0"), "only 2"),
    ];
    for (pointer, value, cause) in changes {
        let mut gltf = ball();
        *gltf.0.pointer_mut(pointer).unwrap() = value;
        assert!(gltf.read_error().contains(cause), "{}", gltf.read_error());
    }
    let mut broken = icosphere(0);
    broken.vertices.positions[3].y = f32::NAN;
    assert!(Gltf::of(&[broken]).read_error().contains("NaN"));
}

#[test]
fn a_texture_that_is_missing_or_no_image_is_a_warning_and_is_not_exported() {
    let folder = Folder::new();
    folder.add("notes.png", "a private note");
    let mut gltf = ball();
    gltf.0["images"] = json!([{ "uri": "notes.png" }, { "uri": "absent.png" }]);
    gltf.0["textures"] = json!([{ "source": 0 }, { "source": 1 }]);
    gltf.0["materials"] =
        json!([{ "normalTexture": { "index": 0 }, "emissiveTexture": { "index": 1 } }]);
    gltf.0["extensionsUsed"] = json!(["VENDOR_sparkle"]);
    let model = folder.read("model.gltf", gltf.0.to_string());
    assert!(model.images.is_empty() && model.materials[0].textures().next().is_none());
    for (warning, subject) in
        model.diagnostics.iter().zip(["VENDOR_sparkle", "notes.png", "absent.png"])
    {
        assert!(warning.message.contains(subject), "{warning}");
    }
    assert_eq!((model.diagnostics.len(), model.files.len()), (3, 3));
}
