//! Impostors against the meshes that they stand in for.

use glam::{Affine3A, UVec2, Vec2, Vec3};
use image::RgbaImage;

use super::fixtures::{FOREST, GPU, TestViewer, covered, painted, square};
use crate::measure::directions;
use crate::mesh::{Alpha, Material, Mesh, Model, shapes};
use crate::scene::{Camera, Scene};
use crate::settings::{ImpostorLayout, Settings, Transition, ViewMode};

fn ball(center: Vec3, radii: Vec3, color: Vec3) -> Mesh {
    let mut mesh = shapes::icosphere(3).with_smooth_normals();
    mesh.transform(Affine3A::from_translation(center) * Affine3A::from_scale(radii));
    painted(mesh, color)
}

/// Also returns the number of the level that is the impostor.
fn pictured(mesh: Mesh, layout: ImpostorLayout, mode: ViewMode) -> (TestViewer, f32) {
    let matte = Material { metallic: 0.0, roughness: 1.0, ..Material::default() };
    let tester = TestViewer::with(Model::from_mesh("thing", mesh, vec![matte]), &GPU, |settings| {
        settings.chain.impostors.enabled = true;
        settings.chain.impostors.layout = layout;
        settings.view.backdrop = false;
    });
    let last = tester.viewer.library().max_levels() - 1;
    assert!(tester.viewer.library().lod_infos[0].levels[last].is_impostor);
    (tester.flattened(mode), last as f32)
}

/// The count and the mean place of the pixels that are mostly of one channel.
fn blot(picture: &RgbaImage, channel: usize) -> (f32, Vec2) {
    let own = picture.enumerate_pixels().filter(|(.., pixel)| pixel[channel] > 200);
    let sum: Vec3 = own.map(|(x, y, _)| Vec3::new(x as f32, y as f32, 1.0)).sum();
    (sum.z, sum.truncate() / sum.z)
}

#[test]
fn at_its_switch_distance_it_covers_what_the_mesh_does() {
    /// An impostor is a few pixels wide at its switch, so each direction is drawn at many sub-pixel
    /// offsets.
    const COPIES: u32 = 36;
    let mut settings = Settings::default();
    settings.view.size = UVec2::splat(512);
    let mut tester = TestViewer::of(&FOREST, &GPU, settings);
    for (object, lod_info) in FOREST.lod_infos.iter().enumerate() {
        let sphere = FOREST.chain(object).unwrap().sphere;
        let last = lod_info.coarsest();
        // At this distance the impostor's error is one pixel.
        let px = lod_info.levels[last].error;
        tester.settings.view.ortho_height = Some(512.0 * px);
        let mut worst = 0f32;
        for direction in directions(14, 0.0) {
            let camera = Camera::looking_along(direction);
            let mut scene = Scene::of_object(object as u32, sphere, 1.0);
            scene.instances.clear();
            scene.dimensions.bounds.radius = 512.0 * px;
            for copy in 0..COPIES {
                let place = (UVec2::new(copy % 6, copy / 6).as_vec2() - 2.5) * (80.0 + 1.0 / 6.0);
                let place = camera.rotation() * (place * px).extend(0.0) - sphere.center;
                scene.push(object as u32, sphere, Affine3A::from_translation(place));
            }
            tester.viewer.set_scene(scene);
            tester.input.camera = camera.facing(Vec3::ZERO, 4.0 * sphere.radius);
            let [mesh, impostor] =
                [1, last].map(|level| covered(&tester.at_level(level as f32, ViewMode::Mask)));
            worst = worst.max((impostor as f32 / mesh as f32 - 1.0).abs());
        }
        println!(
            "{}: {:.1} px wide, {:.1}%",
            lod_info.name,
            2.0 * sphere.radius / px,
            100.0 * worst
        );
        assert!(worst <= 0.1, "{} differs by {worst}", lod_info.name);
    }
}

#[test]
fn a_lopsided_tree_keeps_its_trunk_and_crown_through_the_zenith() {
    let mut tree = ball(Vec3::new(-0.5, -0.2, 0.2), Vec3::new(0.3, 0.9, 0.3), Vec3::X);
    tree.append(&ball(Vec3::new(0.5, 0.6, -0.3), Vec3::splat(0.6), Vec3::Y));
    for layout in [ImpostorLayout::Sphere, ImpostorLayout::Hemisphere] {
        let (mut tester, impostor) = pictured(tree.clone(), layout, ViewMode::Albedo);
        for step in 0..=24 {
            // Up one side, and down the other.
            let angle_deg = 7.5 * step as f32;
            let (yaw_deg, pitch_deg) =
                if angle_deg <= 90.0 { (20.0, angle_deg) } else { (200.0, 180.0 - angle_deg) };
            tester.input.camera =
                Camera { yaw_deg, pitch_deg, ..Camera::default() }.facing(Vec3::ZERO, 5.0);
            let pictures = [0.0, impostor].map(|level| tester.at_level(level, ViewMode::Albedo));
            for part in 0..2 {
                let [(area, place), (its_area, its_place)] =
                    pictures.each_ref().map(|picture| blot(picture, part));
                assert!(
                    (its_area / area - 1.0).abs() < 0.2 && its_place.distance(place) < 4.0,
                    "{layout:?} at {angle_deg}°: {its_area} at {its_place}, for {area} at {place}"
                );
            }
        }
    }
}

#[test]
fn it_is_lit_by_the_sun_as_it_stands() {
    let grey = ball(Vec3::ZERO, Vec3::ONE, Vec3::splat(0.4));
    for layout in [ImpostorLayout::Sphere, ImpostorLayout::Billboard] {
        let (mut tester, impostor) = pictured(grey.clone(), layout, ViewMode::Shaded);
        tester.input.camera = Camera { yaw_deg: 50.0, ..Camera::default() }.facing(Vec3::ZERO, 5.0);
        for sun_yaw_deg in [-30.0, 130.0] {
            tester.settings.view.sun_yaw_deg = sun_yaw_deg;
            let [mesh, picture] = [0.0, impostor].map(|level| {
                let picture = tester.at_level(level, ViewMode::Shaded);
                [(88, 128), (168, 128), (128, 88)].map(|(x, y)| picture.get_pixel(x, y)[1])
            });
            assert!(mesh[0].abs_diff(mesh[1]) > 40, "the sun is to one side");
            let near = mesh.iter().zip(picture).all(|(a, b)| a.abs_diff(b) <= 8);
            assert!(near, "{layout:?}: {picture:?} for {mesh:?}");
        }
    }
}

#[test]
fn it_writes_its_own_depth_and_not_its_quad_s() {
    let mut dumbbell = ball(Vec3::new(-0.6, 0.0, 0.6), Vec3::splat(0.4), Vec3::X);
    dumbbell.append(&ball(Vec3::new(0.6, 0.0, -0.6), Vec3::splat(0.4), Vec3::Y));
    let (mut tester, impostor) = pictured(dumbbell, ImpostorLayout::Sphere, ViewMode::Albedo);
    // The copy's centre is further away, yet its red ball hides the first one's green ball.
    let mut scene = tester.viewer.scene().clone();
    let sphere = tester.viewer.library().chain(0).unwrap().sphere;
    scene.push(0, sphere, Affine3A::from_translation(Vec3::new(1.2, 0.0, -0.5)));
    tester.viewer.set_scene(scene);
    let [mesh, picture] =
        [0.0, impostor].map(|level| tester.at_level(level, ViewMode::Albedo).get_pixel(166, 128).0);
    assert_eq!([mesh, picture], [[255, 0, 0, 255]; 2]);
}

#[test]
fn blended_layers_add_up_in_it() {
    let mut veils = square(Vec3::new(-0.5, -0.5, 0.0));
    veils.append(&square(Vec3::new(-0.5, -0.5, 0.13)));
    let base_color = Vec3::ONE.extend(0.4);
    let gauze = Material { alpha: Alpha::Blend, base_color, ..Material::default() };
    let tester =
        TestViewer::with(Model::from_mesh("veils", veils, vec![gauze]), &GPU, |settings| {
            settings.chain.impostors.enabled = true;
        });
    let mask = tester.flattened(ViewMode::Mask).at_level(1.0, ViewMode::Mask);
    let share =
        covered(&image::imageops::crop_imm(&mask, 104, 104, 48, 48).to_image()) as f32 / 2304.0;
    assert!((share - 0.64).abs() < 0.06, "{share}");
}

#[test]
fn it_dithers_in_under_every_gentle_transition() {
    let white = ball(Vec3::ZERO, Vec3::ONE, Vec3::ONE);
    let (mut tester, impostor) = pictured(white, ImpostorLayout::Sphere, ViewMode::Level);
    let middle =
        |picture: RgbaImage| image::imageops::crop_imm(&picture, 120, 120, 16, 16).to_image();
    let [before, after] =
        [1.0, 0.0].map(|back| middle(tester.at_level(impostor - back, ViewMode::Level)));
    for style in [Transition::Dither, Transition::Blend, Transition::Morph] {
        tester.settings.transition.style = style;
        let quarter = middle(tester.at_level(impostor - 0.75, ViewMode::Level));
        let shared =
            |end: &RgbaImage| quarter.pixels().zip(end.pixels()).filter(|(a, b)| a == b).count();
        assert_eq!([shared(&before), shared(&after)], [192, 64], "{style:?}");
    }
}
