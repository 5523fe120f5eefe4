//! The public API, with no files but those that the tests write.

use super::*;
use crate::lod::ModelLods;
use crate::mesh::shapes;
use crate::select::{LodInfo, LodThresholds};
use crate::{formats, mesh};

const SCREEN: Screen = Screen { height_px: 720, fov_deg: 60.0, tau_px: 1.0 };
const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

fn ball() -> mesh::Model {
    mesh::Model::from_mesh("ball", shapes::icosphere(3), vec![mesh::Material::default()])
}

fn two_materials() -> [Material; 2] {
    let texture = Texture::from_rgba(2, 1, vec![255, 0, 0, 255, 0, 0, 255, 255]).unwrap();
    let painted = Material {
        name: "painted".into(),
        base_color_map: Some(texture.clone()),
        emissive_map: Some(texture),
        emissive: [0.5, 0.25, 0.0],
        ..Material::default()
    };
    let glass = Material {
        name: "glass".into(),
        base_color: [0.25, 0.5, 1.0, 0.5],
        roughness: 0.125,
        alpha_mode: AlphaMode::Blend,
        double_sided: true,
        ..Material::default()
    };
    [painted, glass]
}

/// A unit ball in two materials, each of whose attributes follows from the position.
fn attributed_ball() -> Model {
    let ball = Model::new(ball()).meshes().remove(0);
    let positions = ball.positions();
    let (first, second) = ball.triangles().split_at(640);
    let [painted, glass] = two_materials();
    ModelBuilder::new("ball", positions)
        .normals(&positions.iter().map(|position| position.map(|x| 3.0 * x)).collect::<Vec<_>>())
        .uvs(&positions.iter().map(|&[x, y, _]| [x, y]).collect::<Vec<_>>())
        .colors(
            &positions.iter().map(|&[.., z]| [0.5 + z / 2.0, 0.0, 0.0, 1.0]).collect::<Vec<_>>(),
        )
        .part(first, painted)
        .part(second, glass)
        .build()
        .unwrap()
}

fn assert_attributes_follow_positions(mesh: &Mesh, tolerance: f32) {
    let count = mesh.positions().len();
    assert_eq!([mesh.normals().len(), mesh.uvs().len(), mesh.colors().len()], [count; 3]);
    for (vertex, &[x, y, z]) in mesh.positions().iter().enumerate() {
        let found = [&mesh.normals()[vertex][..], &mesh.uvs()[vertex], &mesh.colors()[vertex][..1]];
        for (found, expected) in found.concat().into_iter().zip([x, y, z, x, y, 0.5 + z / 2.0]) {
            assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
        }
    }
    let parts = mesh.parts();
    assert_eq!(parts.iter().map(|part| part.material).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(parts[1].triangles, parts[0].triangles.end..mesh.triangles().len());
}

#[test]
fn attributes_and_materials_survive_simplifying_saving_and_loading() {
    let model = attributed_ball();
    assert_eq!(model.materials(), two_materials());
    assert_attributes_follow_positions(&model.meshes()[0], 1e-6);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ball.glb");
    let simplified = model.simplify(Target::Ratio(0.5), &Options::default()).unwrap();
    simplified.model.save(&file).unwrap();
    let loaded = Model::load(&file).unwrap();
    assert!(loaded.meshes()[0].triangles().len() <= 640);
    assert_attributes_follow_positions(&loaded.meshes()[0], 0.1);
    let [painted, glass] = two_materials();
    let materials = loaded.materials();
    let texture = materials[0].base_color_map.as_ref().unwrap();
    assert_eq!(texture.size(), [2, 1]);
    assert_eq!(texture.rgba(), painted.base_color_map.unwrap().rgba());
    assert_eq!(materials[1], glass);
}

#[test]
fn bad_arrays_and_materials_are_refused_with_their_cause() {
    let triangle = |material| ModelBuilder::new("a", &CORNERS).part(&[[0, 1, 2]], material);
    let plain = || triangle(Material::default());
    let [painted, _] = two_materials();
    let cases = [
        (ModelBuilder::new("a", &CORNERS), "no triangles"),
        (plain().part(&[[0, 1, 3]], Material::default()), "index"),
        (ModelBuilder::new("a", &[[f32::NAN; 3]]).part(&[[0; 3]], Material::default()), "position"),
        (plain().normals(&[[0.0; 3]; 2]), "for each position"),
        (plain().uvs(&[[0.0; 2]; 4]), "for each position"),
        (plain().colors(&[[f32::INFINITY; 4]; 3]), "infinite"),
        (triangle(painted), "no UVs"),
        (triangle(Material { roughness: 2.0, ..Material::default() }), "from 0 to 1"),
        (
            triangle(Material { alpha_mode: AlphaMode::Mask(f32::NAN), ..Material::default() }),
            "cutoff",
        ),
    ];
    for (builder, cause) in cases {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(plain().normals(&[]).uvs(&[]).colors(&[]).build().is_ok());
    assert!(Texture::from_rgba(2, 2, vec![0; 15]).is_err());
    assert!(Texture::from_rgba(0, 2, Vec::new()).is_err());
}

#[test]
fn import_options_turn_and_scale_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tall.obj");
    std::fs::write(&file, "v 0 0 0\nv 1000 0 0\nv 0 0 2000\nf 1 2 3\n").unwrap();
    let options = ImportOptions::from_toml("up = 'z'\nunit_scale = 0.001").unwrap();
    let mesh = Model::load_with(&file, &options).unwrap().meshes().remove(0);
    let top = mesh.positions().iter().map(|position| position[1]).fold(0.0, f32::max);
    assert!((top - 2.0).abs() < 1e-5, "{top}");
    for text in ["unit_scale = 0", "upward = 'z'"] {
        assert!(matches!(ImportOptions::from_toml(text), Err(Error::Invalid(_))), "{text}");
    }
}

#[test]
fn a_saved_chain_has_its_levels_and_switches_where_they_are_selected() {
    let options = Options::from_toml("levels = 3").unwrap();
    let baked = Model::new(ball()).bake(&options, &Progress::default()).unwrap();
    let chain = &baked.chains()[0];
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ball.glb");
    let screen = Screen { height_px: 1080, fov_deg: 90.0, tau_px: 2.0 };
    baked.save(&file, screen).unwrap();

    let object = formats::read_model(&file, &Default::default()).unwrap().objects.remove(0);
    let triangles: Vec<_> = object.levels.iter().map(|level| level.triangles.len()).collect();
    assert_eq!(triangles, [1280, 320, 80]);
    for (from, coverage) in object.screen_coverage[..2].iter().enumerate() {
        // At 90°, a unit ball covers the reciprocal of its distance of the screen's height.
        assert_eq!(
            [0.98, 1.02].map(|side| chain.select(side / coverage, screen)),
            [from, from + 1]
        );
    }

    let refused = [
        baked.save(folder.path().join("ball.obj"), screen),
        baked.save(&file, Screen { tau_px: 0.0, ..screen }),
        baked.save(&file, Screen { height_px: 0, ..screen }),
    ];
    assert!(refused.iter().all(|result| matches!(result, Err(Error::Invalid(_)))), "{refused:?}");
    let again = Model::load(&file).unwrap().bake(&options, &Progress::default()).unwrap();
    assert!(matches!(again.save(&file, screen), Err(Error::Write(_))));
}

#[test]
fn progress_reaches_the_end_and_cancelling_stops_the_work() {
    let model = Model::new(ball());
    let options = Options::default();
    let bake = |progress: &Progress| model.bake(&options, progress).map(drop);
    let simplify = |progress: &Progress| {
        model.simplify_with_progress(Target::Ratio(0.1), &options, progress).map(drop)
    };
    for operation in [&bake as &dyn Fn(&Progress) -> Result<(), Error>, &simplify] {
        let progress = Progress::default();
        operation(&progress.clone()).unwrap();
        assert!(progress.fraction() > 0.99, "{}", progress.fraction());

        let progress = Progress::default();
        progress.clone().cancel();
        assert!(matches!(operation(&progress), Err(Error::Cancelled)));
    }
}

#[test]
fn baking_impostors_is_an_error() {
    let options = Options::from_toml("impostors.enabled = true").unwrap();
    let error = Model::new(ball()).bake(&options, &Progress::default()).unwrap_err();
    assert!(error.to_string().contains("GPU"), "{error}");
}

#[test]
fn levels_are_selected_where_the_viewer_switches() {
    let chain = &Model::new(ball()).build_chains(&Options::default())[0];
    let lods = crate::lod::build_chains(
        &ball(),
        &Default::default(),
        &Default::default(),
        &Default::default(),
    )
    .unwrap();
    let lod_info = LodInfo::new(&ball(), &ModelLods::Chains(lods), 0, 1.0);
    let settings = Default::default();
    let thresholds = LodThresholds::new(&lod_info, &settings);
    let switches: Vec<_> = thresholds.switches(&lod_info, settings.threshold_display).collect();
    assert!(switches.len() > 1);
    for (from, switch) in switches.iter().enumerate() {
        let selected = [0.999, 1.001].map(|side| chain.select(side * switch.distance, SCREEN));
        assert_eq!(selected, [from, from + 1]);
    }
}

#[test]
fn splits_lead_from_the_base_mesh_to_the_source() {
    let mut progressive = Model::new(ball()).build_progressive(&Options::default()).remove(0);
    let counts = [0, 10, usize::MAX].map(|splits| {
        progressive.set_splits(splits);
        progressive.mesh().triangles().len()
    });
    assert_eq!(counts, [4, 24, 1280]);
}
