//! What is drawn, on scenes whose picture can be worked out. A missing adapter fails these.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use image::{Rgba, RgbaImage};

use super::fixtures::{GPU, TestViewer, covered, differing, painted, square, with_image};
use crate::mesh::{
    Alpha, Animation, Channel, Influences, Interpolation, Joint, Material, Model, Node, Property,
    Texture, shapes,
};
use crate::scene::{Camera, Orbit};
use crate::settings::{Compare, Layout, SceneSettings, Transition, ViewMode};

fn assert_morphs_are_seamless(model: Model) {
    let name = model.name.clone();
    let mut tester = TestViewer::new(model, &GPU);
    let levels = tester.viewer.library().max_levels();
    assert!(levels >= 4);
    for level in (1..levels).map(|level| level as f32) {
        let area = covered(&tester.at_level(level, ViewMode::Mask));
        let [before, halfway, nearly, after] =
            [1.0, 0.5, 0.0001, 0.0].map(|back| tester.at_level(level - back, ViewMode::Shaded));
        let share = differing(&nearly, &after) as f32 / area as f32;
        println!("{name}: {:.3}% of pixels jump into level {level}", 100.0 * share);
        assert!(share <= 0.005, "{share} of {name} jumps into level {level}");
        assert!(differing(&before, &halfway) > 0 && differing(&halfway, &after) > 0);
    }
}

#[test]
fn a_morph_ends_on_the_next_level_of_a_textured_globe() {
    let globe = shapes::sheet(96, 48, |uv| {
        let longitude = uv.x.fract() * TAU;
        let latitude = (uv.y - 0.5) * PI * 0.98;
        let bumps = 1.0 + 0.08 * (7.0 * longitude).sin() * (8.0 * latitude).cos();
        Vec3::new(
            longitude.sin() * latitude.cos(),
            latitude.sin(),
            longitude.cos() * latitude.cos(),
        ) * bumps
    });
    let checks = RgbaImage::from_fn(64, 64, |x, y| {
        Rgba([4 * x as u8, 255 * ((x / 8 + y / 8) % 2) as u8, 4 * y as u8, 255])
    });
    let material = Material { base_color_map: Some(Texture::default()), ..Material::default() };
    assert_morphs_are_seamless(with_image(globe.with_smooth_normals(), material, checks));
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_morph_ends_on_the_next_level_of_real_models() {
    for file in [
        "scans/scorpion.obj",
        "assets/flight_helmet/FlightHelmet.gltf",
        "assets/shoe/MaterialsVariantsShoe.gltf",
    ] {
        assert_morphs_are_seamless(
            crate::formats::read_model(&crate::formats::real_model(file), &Default::default())
                .unwrap(),
        );
    }
}

#[test]
fn the_two_dither_masks_leave_no_hole_and_no_overlap() {
    // Side by side, so that neither level can hide a pixel of the other.
    let mut model = Model::from_mesh("pair", square(Vec3::ZERO), vec![Material::default()]);
    model.objects[0].levels.push(Arc::new(square(Vec3::NEG_X)));
    let mut tester = TestViewer::flat(model, ViewMode::Mask);
    tester.settings.transition.style = Transition::Dither;
    for sixty_fourths in [1, 13, 32, 63] {
        let mask = tester.at_level(sixty_fourths as f32 / 64.0, ViewMode::Mask);
        let [coarse, fine] =
            [64, 128].map(|left| image::imageops::crop_imm(&mask, left, 64, 64, 64).to_image());
        assert_eq!(differing(&coarse, &fine), 64 * 64);
        assert_eq!(covered(&coarse), 64 * sixty_fourths);
    }
}

#[test]
fn a_mirrored_model_looks_like_its_mirror_image() {
    let mut mesh = square(Vec3::new(-0.5, -0.5, 0.0));
    mesh.vertices.tangents = vec![Vec3::X.extend(1.0); 4];
    let slopes = RgbaImage::from_fn(16, 16, |x, y| {
        Rgba([30 + 12 * x as u8, 220 - (x * y / 2) as u8, 200, 255])
    });
    let model = with_image(
        mesh,
        Material { normal_map: Some(Texture::default()), ..Material::default() },
        slopes,
    );
    let settled_picture = |model, sun_yaw_deg| {
        let mut tester = TestViewer::flat(model, ViewMode::Shaded);
        tester.settings.view.sun_yaw_deg = sun_yaw_deg;
        image::imageops::crop_imm(&tester.settled_picture(), 96, 96, 64, 64).to_image()
    };
    let plain = settled_picture(model.clone(), 50.0);
    let expected = image::imageops::flip_horizontal(&plain);
    assert!(differing(&plain, &expected) > 2000, "the normal map shows");

    let mirror = Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    let mut placed = model.clone();
    let mut baked = model;
    placed.placements[0].model_from_object = mirror;
    Arc::make_mut(&mut baked.objects[0].levels[0]).transform(mirror);
    assert_eq!(
        [placed, baked].map(|model| differing(&settled_picture(model, -50.0), &expected)),
        [0, 0]
    );
}

#[test]
fn colours_multiply_and_blend_as_light() {
    let shown = |material: Material| {
        let mut mesh = square(Vec3::ZERO);
        mesh.vertices.color_sets = vec![vec![Vec4::new(1.0, 1.0, 0.5, 1.0); 4]];
        let material = Material { base_color_map: Some(Texture::default()), ..material };
        let model =
            with_image(mesh, material, RgbaImage::from_pixel(1, 1, Rgba([100, 255, 255, 255])));
        TestViewer::flat(model, ViewMode::Albedo).settled_picture().get_pixel(160, 96).0
    };
    let near = |a: [u8; 4], b: [u8; 4]| {
        assert!(a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 1), "{a:?} is not {b:?}")
    };
    near(shown(Material::default()), [100, 255, 188, 255]);
    let half = Material { base_color: Vec3::ONE.extend(0.5), ..Material::default() };
    near(shown(half.clone()), [100, 255, 188, 255]);
    near(shown(Material { alpha: Alpha::Blend, ..half.clone() }), [71, 188, 137, 255]);
    near(shown(Material { alpha: Alpha::Mask(0.6), ..half }), [0, 0, 0, 255]);
}

#[test]
fn only_a_double_sided_face_shows_from_behind() {
    let from_behind = |double_sided| {
        let model = Model::from_mesh(
            "card",
            square(Vec3::ZERO),
            vec![Material { double_sided, ..Material::default() }],
        );
        let mut tester = TestViewer::flat(model, ViewMode::Mask);
        tester.input.camera.yaw_deg = 180.0;
        covered(&tester.settled_picture())
    };
    assert_eq!([from_behind(false), from_behind(true)], [0, 64 * 64]);
}

#[test]
fn masked_leaves_cover_as_much_from_afar() {
    let leaves = RgbaImage::from_fn(1024, 1024, |x, y| {
        let leaf =
            crate::scene::builtin::noise(Vec2::new(x as f32, y as f32).extend(0.0) / 5.0, 256)
                > 0.35;
        Rgba([40, 160, 40, 255 * u8::from(leaf)])
    });
    let expected =
        leaves.pixels().filter(|texel| texel[3] > 0).count() as f32 / leaves.pixels().len() as f32;
    let material = Material {
        base_color_map: Some(Texture::default()),
        alpha: Alpha::Mask(0.5),
        ..Material::default()
    };
    let mut tester =
        TestViewer::flat(with_image(square(Vec3::ZERO), material, leaves), ViewMode::Mask);
    for side_px in [128.0, 64.0, 32.0] {
        tester.settings.view.ortho_height = Some(256.0 / side_px);
        let coverage = covered(&tester.settled_picture()) as f32 / (side_px * side_px);
        assert!(
            (coverage / expected - 1.0).abs() < 0.15,
            "{coverage} for {expected} at {side_px} pixels"
        );
    }
}

#[test]
fn an_animation_moves_both_ends_of_a_morph() {
    let mut mesh = shapes::icosphere(3).with_smooth_normals();
    mesh.vertices.influence_sets =
        vec![vec![
            Influences { joints: [0; 4], weights: [1.0, 0.0, 0.0, 0.0] };
            mesh.vertices.len()
        ]];
    let mut model = Model::from_mesh("ball", mesh, vec![Material::default()]);
    model.objects[0].joints = vec![Joint { node: 0, node_from_object: Affine3A::IDENTITY }];
    model.rig.nodes = vec![Node::default()];
    let times = vec![0.0, 2.0];
    // Any further, and the slide would be taken for root motion.
    let values = vec![0.0, 0.0, 0.0, 0.375, 0.0, 0.0];
    let slide = Channel {
        node: 0,
        property: Property::Translation,
        interpolation: Interpolation::Linear,
        times,
        values,
    };
    model.rig.animations =
        vec![Animation { name: "slide".into(), channels: vec![slide], ..Animation::default() }];

    let mut tester = TestViewer::flat(model, ViewMode::Mask);
    for level in [0.0, 0.5, 1.9] {
        tester.settings.view.animation = None;
        let resting = tester.at_level(level, ViewMode::Mask);
        tester.settings.view.animation = Some("slide".into());
        tester.input.animation_seconds = 1.0;
        let moved = tester.settled_picture();
        let window =
            |mask: &RgbaImage, left| image::imageops::crop_imm(mask, left, 0, 200, 256).to_image();
        assert!(
            differing(&resting, &moved) > 1000
                && differing(&window(&resting, 10), &window(&moved, 22)) < 10,
            "level {level}"
        );
    }
}

#[test]
fn frames_are_timed_with_or_without_timestamps() {
    for gpu in [GPU.clone(), GPU.without_optional_features()] {
        let mut tester = TestViewer::new(
            Model::from_mesh("ball", shapes::icosphere(3), vec![Material::default()]),
            &gpu,
        );
        let drawn = tester.viewer.frame(&tester.settings, &tester.input).unwrap();
        let timed = tester.viewer.timed(&tester.settings, true).unwrap();
        assert!(timed.submission == drawn.submission && timed.gpu.unwrap().total_ms > 0.0);
        assert_eq!(timed.gpu.unwrap().passes_ms.is_some(), gpu.has_timestamps());
    }
}

/// A red square at level 0 and a green one at level 1, which overlap by half.
fn shifting_square() -> Model {
    let mut model =
        Model::from_mesh("pair", painted(square(Vec3::ZERO), Vec3::X), vec![Material::default()]);
    model.objects[0].levels.push(Arc::new(painted(square(Vec3::new(-0.5, 0.0, 0.1)), Vec3::Y)));
    model
}

#[test]
fn a_blend_never_lets_the_background_through_and_never_jumps() {
    let mut tester = TestViewer::flat(shifting_square(), ViewMode::Albedo);
    tester.settings.transition.style = Transition::Blend;
    let light = |pixel: &Rgba<u8>| {
        Vec2::new(pixel[0].into(), pixel[1].into()).map(|code| (code / 255.0).powf(2.2))
    };
    let mut last = [Vec2::ZERO, Vec2::X, Vec2::X];
    for step in 0..=20 {
        let picture = tester.at_level(step as f32 / 20.0, ViewMode::Albedo);
        // Only the coarse level, both, and only the fine one.
        let now = [112, 144, 176].map(|x| light(picture.get_pixel(x, 96)));
        assert!((now[1].element_sum() - 1.0).abs() < 0.03, "{now:?} at step {step}");
        assert!(
            now.iter().zip(last).all(|(now, last)| now.abs_diff_eq(last, 0.12)),
            "{last:?} to {now:?}"
        );
        last = now;
    }
    assert_eq!(last, [Vec2::Y, Vec2::Y, Vec2::ZERO]);
}

#[test]
fn a_comparison_sets_the_frame_against_level_0() {
    let mut tester = TestViewer::flat(shifting_square(), ViewMode::Albedo);
    let [fine, coarse] = [0.0, 1.0].map(|level| tester.at_level(level, ViewMode::Albedo));
    tester.settings.view.compare = Compare::Wipe;
    tester.settings.view.wipe = 0.5625;
    let expected =
        RgbaImage::from_fn(256, 256, |x, y| *if x < 144 { &fine } else { &coarse }.get_pixel(x, y));
    assert_eq!(differing(&tester.settled_picture(), &expected), 0);

    tester.settings.view.compare = Compare::Difference;
    let bright = |picture: RgbaImage| picture.pixels().filter(|pixel| pixel[0] > 128).count();
    assert_eq!(
        [0.0, 1.0].map(|level| bright(tester.at_level(level, ViewMode::Albedo))),
        [0, 96 * 64]
    );
}

#[test]
fn a_lineup_shows_each_level_once_and_each_can_be_picked() {
    let mut tester = TestViewer::new(
        Model::from_mesh("ball", shapes::icosphere(3), vec![Material::default()]),
        &GPU,
    );
    let library = Arc::clone(&tester.viewer.content().library);
    let layout = SceneSettings { layout: Layout::Lineup, ..SceneSettings::default() };
    tester.viewer.set_scene(library.scene(&layout).unwrap());
    tester.input.camera =
        Camera::start(&tester.viewer.scene().dimensions, Orbit::default(), &tester.settings.view);
    tester.settled_picture();
    let eye = tester.input.camera.position;
    let view = tester.viewer.lod_view(&tester.input.camera, &tester.settings);
    for level in 0..library.max_levels() {
        let picked = tester
            .viewer
            .pick((eye, (tester.viewer.scene().instances[level].center - eye).normalize()))
            .unwrap();
        assert_eq!(
            (picked, tester.viewer.inspect(picked, &view).unwrap().position),
            (level, Some(level as f32))
        );
    }
    assert_eq!(tester.viewer.pick((eye, Vec3::Y)), None);
}
