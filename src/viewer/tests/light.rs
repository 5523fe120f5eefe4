//! Shadows, and the levels of detail of shading.

use std::sync::Arc;

use glam::{UVec2, Vec3};
use image::{Rgba, RgbaImage};

use super::fixtures::{
    FOREST, GPU, TestViewer, covered, differing, largest_change, square, with_image,
};
use crate::mesh::{Material, Mesh, Model, Texture, shapes};
use crate::scene::{Camera, Orbit};
use crate::settings::{CasterLevel, Environment, Processor, Settings, Transition, ViewMode};

fn matte(mesh: Mesh) -> Model {
    let grey = Vec3::splat(0.4).extend(1.0);
    let material =
        Material { base_color: grey, metallic: 0.0, roughness: 1.0, ..Material::default() };
    Model::from_mesh("thing", mesh, vec![material])
}

fn cube(half_side: f32) -> Mesh {
    let face = |normal: Vec3| {
        let across = Vec3::new(normal.y, normal.z, normal.x);
        let corner = |uv: glam::Vec2| {
            (normal + (2.0 * uv.x - 1.0) * across + (2.0 * uv.y - 1.0) * normal.cross(across))
                * half_side
        };
        shapes::sheet(1, 1, corner).with_smooth_normals()
    };
    let mut cube = face(Vec3::X);
    for normal in [Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
        cube.append(&face(normal));
    }
    cube
}

/// A view straight down on the origin, at 64 pixels to the unit. The sun shines along −X.
fn from_above(model: Model, processor: Processor) -> TestViewer {
    let mut tester = TestViewer::with(model, &GPU, |settings| {
        settings.view.shadows = true;
        settings.select.processor = processor;
        settings.view.sun_yaw_deg = 90.0;
        settings.view.sun_elevation_deg = 30.0;
        settings.view.ortho_height = Some(8.0);
    });
    tester.input.camera = Camera { position: Vec3::Y * 5.0, pitch_deg: 90.0, yaw_deg: 0.0 };
    tester
}

/// By how many codes shadows darken each pixel.
fn darkening(tester: &mut TestViewer, level: f32) -> image::GrayImage {
    let [lit, shadowed] = [false, true].map(|shadows| {
        tester.settings.view.shadows = shadows;
        tester.at_level(level, ViewMode::Shaded)
    });
    image::GrayImage::from_fn(lit.width(), lit.height(), |x, y| {
        [lit.get_pixel(x, y)[1].saturating_sub(shadowed.get_pixel(x, y)[1])].into()
    })
}

fn darkest(shadow: &image::GrayImage, [x, y, side]: [u32; 3]) -> u8 {
    *image::imageops::crop_imm(shadow, x, y, side, side).to_image().iter().max().unwrap()
}

#[test]
fn a_shadow_fades_with_its_caster_whose_levels_do_not_shadow_each_other() {
    for processor in [Processor::Cpu, Processor::Gpu] {
        // The cube and the ball each stick out of the other.
        let mut model = matte(shapes::icosphere(3).with_smooth_normals());
        model.objects[0].levels.push(Arc::new(cube(0.8)));
        let mut tester = from_above(model, processor);
        tester.settings.transition.style = Transition::Dither;
        let shadows = [0.0, 0.25, 0.5, 0.75, 1.0].map(|level| darkening(&mut tester, level));

        // A far corner of the cube's shadow, which the ball's does not reach.
        let corner = shadows.each_ref().map(|shadow| shadow.get_pixel(30, 212)[0]);
        assert!(corner[0] == 0 && corner.is_sorted_by(|a, b| a + 4 < *b), "{corner:?}");
        // The cube's top is inside the ball here, and the ball inside the cube there.
        for (shadow, patch) in
            shadows.iter().flat_map(|s| [(s, [256, 248, 16]), (s, [286, 286, 8])])
        {
            assert!(darkest(shadow, patch) <= 2, "{} in {patch:?}", darkest(shadow, patch));
        }
    }
}

#[test]
fn a_caster_outside_the_view_casts_into_it() {
    for processor in [Processor::Cpu, Processor::Gpu] {
        let mut tester = from_above(matte(cube(0.8)), processor);
        tester.settings.view.ortho_height = Some(1.0);
        tester.input.camera.position.x = -2.8;
        assert_eq!(covered(&tester.at_level(0.0, ViewMode::Mask)), 0);
        assert!(darkening(&mut tester, 0.0).iter().all(|&codes| codes > 20));
    }
}

#[test]
fn casters_are_culled_only_where_their_shadows_would_not_show() {
    for (yaw_deg, sun_elevation_deg) in [(0.0, 35.0), (65.0, 8.0), (245.0, 20.0)] {
        let mut settings = Settings::default();
        settings.scene.instances = 600;
        settings.view.size = UVec2::new(320, 180);
        settings.view.shadows = true;
        settings.view.sun_elevation_deg = sun_elevation_deg;
        let mut tester = TestViewer::of(&FOREST, &GPU, settings);
        tester.input.camera.yaw_deg = yaw_deg;
        let [(all, every), (fewer, culled)] = [false, true].map(|culling| {
            tester.settings.select.frustum_culling = culling;
            (tester.step().selection.drawn.instances, tester.picture())
        });
        assert!(2 * fewer < all && differing(&every, &culled) == 0, "{fewer} of {all}");
    }
}

#[test]
fn only_casters_that_drift_from_the_view_s_level_blotch_it() {
    let mut tester = from_above(matte(shapes::icosphere(3).with_smooth_normals()), Processor::Cpu);
    let levels = tester.viewer.library().max_levels();
    assert!(levels >= 3);
    let blotched = [CasterLevel::Same, CasterLevel::Coarser, CasterLevel::Drift].map(|casters| {
        tester.settings.select.caster_level = casters;
        let shadow = darkening(&mut tester, 0.0);
        // The side that faces the sun.
        let side = image::imageops::crop_imm(&shadow, 266, 226, 40, 60).to_image();
        side.iter().filter(|&&codes| codes > 8).count()
    });
    assert!(blotched[..2] == [0, 0] && blotched[2] > 100, "{blotched:?}");
}

#[test]
fn shading_fades_to_matte_and_then_to_the_vertices_as_an_instance_shrinks() {
    let mut mesh = square(Vec3::new(-0.5, -0.5, 0.0));
    mesh.vertices.tangents = vec![Vec3::X.extend(1.0); 4];
    // Light between these changes more than its mean at the corners can show.
    for (normal, position) in mesh.vertices.normals.iter_mut().zip(&mesh.vertices.positions) {
        *normal = (Vec3::Z + 3.0 * position.x * Vec3::X).normalize();
    }
    let ridges = RgbaImage::from_fn(8, 8, |_, y| Rgba([128, [60, 196][y as usize % 2], 230, 255]));
    let material = Material {
        normal_map: Some(Texture::default()),
        ..matte(mesh.clone()).materials[0].clone()
    };
    let mut tester = TestViewer::flat(with_image(mesh, material, ridges), ViewMode::Shaded);
    tester.settings.select.forced_level = None;
    tester.settings.view.sun_yaw_deg = 0.0;
    let full = tester.settled_picture();

    tester.settings.select.shading.enabled = true;
    // Raising the thresholds is as good as shrinking it from its 90 pixels, and keeps it in place.
    let pictures: Vec<_> = (0..=40)
        .map(|step| {
            let below_px = 50.0 * 1.06f32.powi(step);
            tester.settings.select.shading.matte_below_px = below_px;
            tester.settings.select.shading.per_vertex_below_px = below_px / 4.0;
            tester.settled_picture()
        })
        .collect();
    let ridged = |picture: &RgbaImage| {
        picture.get_pixel(128, 124)[1].abs_diff(picture.get_pixel(128, 132)[1])
    };
    let matte = &pictures[20];
    let per_vertex = &pictures[40];
    assert!(differing(&pictures[0], &full) == 0 && ridged(&full) > 20 && ridged(matte) == 0);
    assert!(differing(matte, per_vertex) > 1000);
    assert!(pictures.array_windows().all(|[a, b]| largest_change(a, b) < 12));
}

#[test]
fn shadows_hold_still_while_the_camera_turns() {
    let mut tester = TestViewer::with(matte(cube(0.8)), &GPU, |settings| {
        settings.view.shadows = true;
        settings.view.size = UVec2::splat(256);
    });
    let orbit = Orbit { pitch_deg: Some(90.0), distance: Some(9.0), yaw_deg: Some(0.0) };
    tester.input.camera =
        Camera::start(&tester.viewer.scene().dimensions, orbit, &tester.settings.view);
    let before = darkening(&mut tester, 0.0);
    tester.input.camera.yaw_deg = 180.0;
    let after = image::imageops::rotate180(&darkening(&mut tester, 0.0));
    assert!(before.iter().filter(|&&codes| codes > 20).count() > 500);
    assert!(before.iter().zip(after.iter()).all(|(a, b)| a.abs_diff(*b) <= 3));
}

#[test]
fn a_mirror_shows_the_environment_and_roughness_blurs_it() {
    // The map is red towards +X and blue towards −X.
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("halves.hdr");
    let color = |x: u32| if (16..48).contains(&x) { [1.0, 0.0, 0.0] } else { [0.0, 0.0, 1.0] };
    image::Rgb32FImage::from_fn(64, 32, |x, _| image::Rgb(color(x))).save(&file).unwrap();
    let redness_left_and_right = |roughness: f32| {
        let metal = Material { metallic: 1.0, roughness, ..Material::default() };
        let ball =
            Model::from_mesh("ball", shapes::icosphere(3).with_smooth_normals(), vec![metal]);
        let mut tester = TestViewer::flat(ball, ViewMode::Shaded);
        tester.settings.view.environment = Environment::File(file.clone());
        // The sun is behind the ball.
        tester.settings.view.sun_yaw_deg = 180.0;
        tester.settings.view.sun_elevation_deg = 0.0;
        let picture = tester.settled_picture();
        [118, 138]
            .map(|x| picture.get_pixel(x, 128).0)
            .map(|[r, _, b, _]| i32::from(r) - i32::from(b))
    };
    let [left, right] = redness_left_and_right(0.0);
    assert!(left < -140 && right > 140, "{left}, {right}");
    let [left, right] = redness_left_and_right(1.0);
    assert!((-100..-20).contains(&left) && (20..100).contains(&right), "{left}, {right}");
}
