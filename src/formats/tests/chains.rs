//! The ways in which a chain may be authored.

use super::*;
use crate::mesh::shapes::icosphere;

pub fn three_balls() -> Gltf {
    Gltf::of(&[icosphere(2), icosphere(1), icosphere(0)])
}

fn ball_obj(subdivisions: u32) -> String {
    let mesh = icosphere(subdivisions);
    let vertices = mesh.vertices.positions.iter().map(|p| format!("v {} {} {}\n", p.x, p.y, p.z));
    let count = mesh.vertices.len() as i64;
    let back = |triangle: &[u32; 3]| triangle.map(|vertex| i64::from(vertex) - count);
    vertices
        .chain(mesh.triangles.iter().map(back).map(|[a, b, c]| format!("f {a} {b} {c}\n")))
        .collect()
}

#[test]
fn msft_lod_is_one_chain_whose_thresholds_survive_a_round_trip() {
    let model = three_balls()
        .with_nodes(json!([
            { "name": "Rock", "mesh": 0, "translation": [3, 0, 0],
              "extensions": { "MSFT_lod": { "ids": [1, 2] } }, "extras": { "MSFT_screencoverage": [0.5, 0.2, 0.01] } },
            { "mesh": 1 }, { "mesh": 2, "translation": [3, 0, 0] },
        ]))
        .read();
    for model in [&model, &round_trip(&model, "out.glb")] {
        assert_eq!((level_counts(model), model.authored_triangles), (vec![vec![320, 80, 20]], 320));
        assert_eq!(
            (&*model.objects[0].name, &model.objects[0].screen_coverage[..]),
            ("Rock", &[0.5, 0.2, 0.01][..])
        );
        let center = |mesh: &Mesh| Aabb::of(mesh.vertices.positions.clone()).center();
        assert!(
            model.objects[0].levels.iter().all(|mesh| center(mesh).distance(3.0 * Vec3::X) < 1e-5)
        );
        assert_eq!(model.diagnostics, []);
    }
}

#[test]
fn nodes_named_as_levels_are_one_chain_wherever_it_is_repeated() {
    let model = three_balls()
        .with_nodes(json!([
            { "children": [1, 2, 3] },
            { "name": "Rock_LOD2", "mesh": 2 }, { "name": "Rock_LOD0", "mesh": 0 }, { "name": "Rock_LOD1", "mesh": 1 },
            { "children": [5, 6, 7], "translation": [9, 0, 0] },
            { "name": "Rock_LOD0.001", "mesh": 0 }, { "name": "Rock_LOD1.001", "mesh": 1 }, { "name": "Rock_LOD2.001", "mesh": 2 },
        ]))
        .read();
    for model in [&model, &round_trip(&model, "out.glb")] {
        assert_eq!(level_counts(model), [[320, 80, 20]]);
        assert_eq!((&*model.objects[0].name, model.placements.len()), ("Rock", 2));
        assert_bounds(model.bounds().0, [-1.0; 3], [10.0, 1.0, 1.0]);
    }
}

#[test]
fn levels_laid_out_side_by_side_are_moved_together() {
    let nodes = json!([{ "name": "a_LOD0", "mesh": 0 }, { "name": "a_LOD1", "mesh": 1, "translation": [3, 0, 0] }]);
    let model = three_balls().with_nodes(nodes).read();
    assert_bounds(
        Aabb::of(model.objects[0].levels[1].vertices.positions.clone()),
        [-1.0; 3],
        [1.0; 3],
    );
    assert!(model.diagnostics.iter().any(|warning| warning.message.contains("stand apart")));
}

#[test]
fn obj_groups_named_as_levels_are_one_chain() {
    let text = format!("g Rock_LOD0\n{}g Rock_LOD1\n{}", ball_obj(1), ball_obj(0));
    assert_eq!(level_counts(&read("rock.obj", text)), [[80, 20]]);
}

#[test]
fn level_0_brings_its_sibling_files_and_a_coarse_level_opens_alone() {
    let folder = Folder::new();
    assert_eq!(level_counts(&folder.read("Rock_LOD2.obj", ball_obj(0))), [[20]]);
    assert_eq!(level_counts(&folder.read("Rock_LOD1.obj", ball_obj(1))), [[80]]);
    let model = folder.read("Rock_LOD0.obj", ball_obj(2));
    assert_eq!(level_counts(&model), [[320, 80, 20]]);
    assert_eq!((&*model.name, model.materials.len(), model.files.len()), ("Rock", 1, 3));
}

#[test]
fn a_replaced_level_brings_its_material() {
    let folder = Folder::new();
    folder.add("low.mtl", "newmtl red\nKd 1 0 0");
    let file = folder.add("low.obj", format!("mtllib low.mtl\nusemtl red\n{}", ball_obj(0)));
    let path = folder.add("rock.obj", ball_obj(2));
    let read = |target: &str| {
        let replace_levels = vec![format!("{target}={}", file.display()).parse().unwrap()];
        read_model(&path, &ImportSettings { replace_levels, ..ImportSettings::default() })
    };
    let model = read("2").unwrap();
    assert_eq!(level_counts(&model), [[320]]);
    assert_eq!(model.materials[model.objects[0].replacements[&2].parts[0].material].name, "red");
    assert_eq!(level_counts(&read("rock:0").unwrap()), [[20]]);
    assert!(read("tree:1").unwrap_err().to_string().contains("no object \"tree\", only \"rock\""));
}
