//! OBJ, PLY and STL.

use glam::{DVec3, Vec2, Vec4};

use super::*;
use crate::mesh::Alpha;

const QUAD: &str =
    "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

fn ply(vertex_properties: &str, face_properties: &str, body: &str) -> String {
    let lines = |properties: &str| -> String {
        properties.split(',').filter(|p| !p.is_empty()).map(|p| format!("property {p}\n")).collect()
    };
    let vertex = lines(&format!("double x,double y,double z,{vertex_properties}"));
    let face = lines(&format!("list uchar int vertex_indices,{face_properties}"));
    format!(
        "ply\nformat ascii 1.0\nelement vertex 3\n{vertex}element face 1\n{face}end_header\n{body}"
    )
}

#[test]
fn a_concave_face_is_covered_once_in_either_winding() {
    let outline = "v 3 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nv 0 0 0\nv 3 0 0\n";
    for (face, sign) in [("f 1 2 3 4 5 6", 1.0), ("f -1 -2 -3 \\\n -4 -5 -6", -1.0)] {
        let model = read("l.obj", format!("{outline}{face}"));
        let mesh = &model.objects[0].levels[0];
        let area = |&triangle: &[u32; 3]| {
            let [a, b, c] = mesh.corners(triangle);
            sign * (b - a).cross(c - a).z / 2.0
        };
        assert!(mesh.triangles.iter().map(area).all(|area| area >= 0.0));
        assert_eq!((mesh.triangles.len(), mesh.triangles.iter().map(area).sum()), (4, 5.0));
    }
}

#[test]
fn a_texture_is_found_by_a_path_from_another_machine() {
    let folder = Folder::new();
    folder.add("Textures/leaf one.PNG", png(|x, _| [0, 255, 0, if x < 4 { 0 } else { 255 }]));
    folder
        .add("my lib.mtl", "newmtl leaf\nKd 0 0 0\nTr 1\nmap_Kd -bm 1 C:\\Users\\me\\Leaf One.png");
    let model = folder.read("leaf.obj", format!("mtllib my lib.mtl\nusemtl leaf\n{QUAD}"));
    for model in [&model, &round_trip(&model, "out.obj")] {
        let leaf = &model.materials[0];
        assert_eq!(
            (leaf.base_color, leaf.alpha, leaf.double_sided),
            (Vec4::ONE, Alpha::Mask(0.5), true)
        );
        assert_eq!((model.images.len(), model.diagnostics.len()), (1, 0));
        assert_eq!(model.objects[0].levels[0].vertices.uv_sets[0][0], Vec2::Y);
    }
}

#[test]
fn an_opacity_map_becomes_alpha_and_a_bump_map_must_hold_normals() {
    let folder = Folder::new();
    folder.add("grey.png", png(|x, _| if x < 4 { [0, 0, 0, 255] } else { [255; 4] }));
    folder.add("blue.png", png(|_, _| [128, 128, 255, 255]));
    folder.add("a.mtl", "newmtl a\nmap_d grey.png\nmap_Bump blue.png\nnewmtl b\nbump grey.png");
    let model = folder.read("a.obj", format!("mtllib a.mtl\nusemtl a\n{QUAD}usemtl b\nf 1 2 3"));
    let pixels = &model.images[model.materials[0].base_color_map.unwrap().image].pixels;
    assert_eq!((pixels[(0, 0)].0, pixels[(7, 0)].0), ([255, 255, 255, 0], [255; 4]));
    assert!(model.materials[0].normal_map.is_some() && model.materials[1].normal_map.is_none());
    assert_eq!(model.objects[0].levels[0].vertices.tangents[0], Vec4::new(1.0, 0.0, 0.0, 1.0));
    assert!(model.diagnostics[0].message.contains("bump maps"));
}

#[test]
fn colours_are_srgb_on_a_white_material() {
    let models = [
        read("a.obj", "v 0 0 0 255 188 0\nv 1 0 0 0 0 0\nv 0 1 0 0 0 0\nf 1 2 3"),
        read(
            "a.ply",
            ply(
                "uchar red,uchar green,uchar blue",
                "",
                "0 0 0 255 188 0 1 0 0 0 0 0 0 1 0 0 0 0 3 0 1 2",
            ),
        ),
        read("a.ply", ply("", "float r,float g,float b", "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 1. .737 0")),
    ];
    for model in
        models.iter().flat_map(|m| [m.clone(), round_trip(m, "b.ply"), round_trip(m, "b.obj")])
    {
        let color = model.objects[0].levels[0].vertices.color_sets[0][0];
        assert!(color.abs_diff_eq(Vec4::new(1.0, 0.5, 0.0, 1.0), 0.005), "{color}");
        assert_eq!(model.materials[0].base_color, Vec4::ONE);
    }
}

#[test]
fn a_georeferenced_scan_keeps_its_detail_and_its_place() {
    let body = "500000.01 5000000 0\n500000.02 5000000 0\n500000.01 5000000.01 0\n3 0 1 2";
    let model = read("site.ply", ply("", "", body));
    for model in [&model, &round_trip(&model, "out.ply"), &round_trip(&model, "out.obj")] {
        let corner = model.objects[0].levels[0].vertices.positions[1].as_dvec3() + model.origin;
        assert!(corner.distance(DVec3::new(500_000.02, 5e6, 0.0)) < 1e-6);
    }
}

#[test]
fn a_binary_stl_may_begin_with_the_word_solid() {
    let corners =
        [0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 2.0, 0.0].map(f32::to_le_bytes);
    let bytes =
        [format!("{:80}", "solid part").as_bytes(), &[1, 0, 0, 0], corners.as_flattened(), &[0, 0]]
            .concat();
    assert_bounds(read("part.STL", &bytes).bounds().0, [0.0; 3], [2.0, 2.0, 0.0]);
    assert!(read_error("part.stl", &bytes[..120]).contains("claims 1 triangles, but it holds 0"));
}

#[test]
fn damage_is_refused_with_its_cause() {
    let whole = ply("", "", "0 0 0 1 0 0 0 1 0 3 0 1 2");
    let cases = [
        ("a.obj", "v 0 0 0\nv 1;5 0 0".into(), "line 2: \"1;5\" is not a number"),
        ("a.obj", "v 0 0 0\nf 1 2 3".into(), "vertex index 2 is out of range"),
        ("a.obj", "v 0 nan 0".into(), "line 1: a position is NaN"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nl 1 2".into(), "no triangles; lines"),
        (
            "a.ply",
            whole.replace("vertex 3", "vertex 4000000000"),
            "truncated: its header claims 4000000000",
        ),
        ("a.ply", whole.replace("0 1 2", "0 1 3"), "face 0: vertex index 3 is out of range"),
        ("a.ply", whole.replace("0 1 2", "0 1"), "truncated"),
        ("a.ply", whole.replace("double y", "real y"), "\"property real y\" is not valid"),
        ("a.stl", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0".into(), "truncated"),
        ("a.fbx", "version https://git-lfs.github.com/spec/v1".into(), "Git LFS pointer"),
        ("a.glb", String::new(), "empty"),
        ("a.blend", "x".into(), ".gltf, .glb"),
    ];
    for (name, contents, cause) in cases {
        let message = read_error(name, contents);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_textured_scan_is_not_tinted_by_its_own_colours() {
    let folder = Folder::new();
    folder.add("skin.png", png(|_, _| [200, 0, 0, 255]));
    let body = "0 0 0 9 0 0\n1 0 0 9 0 0\n0 1 0 9 0 0\n3 0 1 2 6 0 0 1 0 0 1";
    let text = ply("uchar red,uchar green,uchar blue", "list uchar float texcoord", body);
    let model =
        folder.read("scan.ply", text.replace("1.0\n", "1.0\ncomment TextureFile skin.png\n"));
    let vertices = &model.objects[0].levels[0].vertices;
    assert_eq!(vertices.uv_sets, [[Vec2::Y, Vec2::ONE, Vec2::ZERO]]);
    assert_eq!((vertices.color_sets[0][0], vertices.color_sets[1][0].y), (Vec4::ONE, 0.0));
    assert!(
        model.materials[0].base_color_map.is_some()
            && model.diagnostics[0].message.contains("COLOR_1")
    );
}
