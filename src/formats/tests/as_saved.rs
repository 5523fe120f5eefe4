//! Files in the encodings and locales that tools really save them in.

use super::*;
use crate::formats::{read_workspace, refuse_overwriting};

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\n";
const PLY_HEADER: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n\
    property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\n\
    end_header\n";

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Reads a triangle whose one material has these lines.
fn read_with_material(folder: &Folder, lines: &[u8]) -> Model {
    folder.add("a.mtl", [b"newmtl a\n", lines].concat());
    folder.read("a.obj", format!("mtllib a.mtl\n{CORNERS}usemtl a\nf 1/1 2/1 3/1"))
}

#[test]
fn materials_whose_names_decode_alike_stay_apart_and_survive_an_export() {
    let folder = Folder::new();
    // Both are five Cyrillic letters in Windows-1251.
    let [grass, steel]: [&[u8]; 2] = [b"\xf2\xf0\xe0\xe2\xe0", b"\xf1\xf2\xe0\xeb\xfc"];
    folder.add("a.mtl", [b"newmtl ", grass, b"\nKd 0 1 0\nnewmtl ", steel, b"\nKd 0 0 1"].concat());
    let faces = [b"usemtl ", grass, b"\nf 1 2 3\nusemtl ", steel, b"\nf 1 2 4"].concat();
    let model = folder.read("a.obj", [b"mtllib a.mtl\n", CORNERS.as_bytes(), &faces].concat());
    for model in [&model, &round_trip(&model, "out.obj")] {
        let colors: Vec<_> = model.materials.iter().map(|own| own.base_color.truncate()).collect();
        assert_eq!(colors, [Vec3::Y, Vec3::Z]);
    }
}

#[test]
fn a_shift_jis_name_that_ends_in_a_backslash_s_byte_does_not_take_the_next_line() {
    for keyword in ["g", "o", "usemtl"] {
        let start = format!("{CORNERS}f 1 2 4\n{keyword} ");
        let model = read("a.obj", [start.as_bytes(), b"\x95\x5c\nf 1 2 3\n"].concat());
        assert_eq!(level_counts(&model), [[2]], "{keyword}");
    }
}

#[test]
fn a_texture_that_is_named_in_a_code_page_gets_a_warning_that_says_so() {
    let model = read_with_material(&Folder::new(), b"map_Kd \xf2\xf0\xe0\xe2\xe0.png");
    assert!(model.diagnostics[0].message.contains("not UTF-8"), "{:?}", model.diagnostics);
}

#[test]
fn a_texture_is_found_despite_decomposed_accents_a_comment_or_a_hash_in_its_name() {
    for (on_disk, written) in [
        ("be\u{301}ton.png", "b\u{e9}ton.png"),
        ("wood.png", "wood.png # colour"),
        ("Map #2.png", "Map #2.png"),
    ] {
        let folder = Folder::new();
        folder.add(on_disk, png(|_, _| [9; 4]));
        let model = read_with_material(&folder, format!("map_Kd {written}").as_bytes());
        assert_eq!(model.images.len(), 1, "{written}");
    }
}

#[test]
fn a_texture_that_is_not_drawn_is_still_an_input() {
    for lines in ["map_Ks spec.png", "newmtl unused\nmap_Kd spec.png"] {
        let folder = Folder::new();
        let texture = folder.add("spec.png", png(|_, _| [9; 4]));
        let model = read_with_material(&folder, lines.as_bytes());
        assert!(refuse_overwriting(&texture, &model.files).is_err(), "{lines}");
    }
}

#[test]
fn decimal_commas_and_utf_16_give_the_same_model() {
    let stl = "solid\nouter loop\nvertex 0 0 0\nvertex 1.5 0 0\nvertex 0 2.5 0\nendloop\nendsolid";
    let ply_body = "0 0 0\n1.5 0 0\n0 2.5 0\n3 0 1 2\n";
    for (name, header, body) in [
        ("a.obj", "", "v 0 0 0\nv 1.5 0 0\nv 0 2.5 0\nvt -1.#IND00 0\nf 1/1 2/1 3/1"),
        ("a.stl", "", stl),
        ("a.ply", PLY_HEADER, ply_body),
    ] {
        let with_commas = format!("{header}{}", body.replace('.', ",")).into_bytes();
        for bytes in [with_commas, utf_16(&format!("{header}{body}"))] {
            let positions = read(name, bytes).objects[0].levels[0].vertices.positions.clone();
            assert_bounds(Aabb::of(positions), Vec3::ZERO, [1.5, 2.5, 0.0]);
        }
    }
    let folder = Folder::new();
    let file = folder.add("a.toml", utf_16("workspace_version = 2\n[select]\nhysteresis = 0.5"));
    assert_eq!(read_workspace(&file).unwrap().settings.select.hysteresis, 0.5);
}

#[test]
fn a_gltf_may_write_its_integers_as_floats() {
    let mut gltf = Gltf::of(&[crate::mesh::shapes::icosphere(0)]);
    gltf.push("nodes", json!({ "mesh": 0.0 }));
    gltf.0["accessors"][1]["count"] = json!(60.0);
    assert_eq!(level_counts(&read("a.gltf", gltf.0.to_string())), [[20]]);
}
