//! Pictures whose answer can be calculated.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec3A, Vec4};

use super::scan::for_each_span;
use super::*;
use crate::mesh::{Alpha, Image, Material, Mesh, Model, Texture, shapes};

const SPACING: f32 = 0.01;

/// The surface at each sample that a model covers.
fn surfaces(model: &Model, to_eye: Vec3) -> Vec<SurfaceSample> {
    let mesh = &model.objects[0].levels[0];
    let materials = &MaterialSamplers::new(model);
    let view = OrthoView::framing(&mesh.vertices.positions, to_eye, SPACING);
    let mut surfaces = Vec::new();
    VisibilityBuffer::draw(RasterMesh { mesh, posed: &mesh.vertices, materials }, &view)
        .for_each_surface(|_, surface| surfaces.push(surface));
    surfaces
}

fn area(model: &Model, to_eye: Vec3) -> f32 {
    surfaces(model, to_eye).len() as f32 * SPACING * SPACING
}

fn square(z: f32) -> Mesh {
    shapes::sheet(1, 1, |uv| uv.extend(z))
}

#[test]
fn triangles_that_share_edges_cover_each_sample_once() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        // Half-integer corners put many samples exactly on edges.
        let center = Vec2::new(rng.u8(1..16).into(), rng.u8(1..16).into()) / 2.0;
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| corner * 8.0);
        let mut counts = [0; 64];
        for side in 0..4 {
            for_each_span([center, corners[side], corners[(side + 1) % 4]], 8, 8, |y, columns| {
                columns.for_each(|x| counts[(8 * y + x) as usize] += 1);
            });
        }
        assert_eq!(counts, [1; 64], "{center}");
    }
}

#[test]
fn a_sphere_covers_a_disc_and_its_normals_average_two_thirds_towards_the_eye() {
    let mesh = shapes::icosphere(4).with_smooth_normals();
    let model = Model::from_mesh("ball", mesh, vec![Material::default()]);
    for to_eye in view_directions(5, None) {
        assert!((area(&model, to_eye) / PI - 1.0).abs() < 0.005);
        let normals: Vec<_> = surfaces(&model, to_eye).iter().map(|s| s.normal).collect();
        let mean = normals.iter().sum::<Vec3A>() / normals.len() as f32;
        assert!(Vec3::from(mean).distance(to_eye * 2.0 / 3.0) < 0.005);
    }
}

#[test]
fn a_back_face_is_drawn_only_if_double_sided_and_then_faces_the_eye() {
    let with = |double_sided| {
        Model::from_mesh(
            "card",
            square(0.0),
            vec![Material { double_sided, ..Material::default() }],
        )
    };
    assert_eq!(area(&with(false), Vec3::NEG_Z), 0.0);
    assert!((area(&with(true), Vec3::NEG_Z) - 1.0).abs() < 0.01);
    assert!(surfaces(&with(true), Vec3::NEG_Z).iter().all(|s| s.normal.z < -0.999));
}

#[test]
fn the_nearer_surface_shows_except_through_its_alpha_mask() {
    let mut mesh = square(0.1);
    let mut behind = square(0.0);
    behind.parts[0].material = 1;
    mesh.append(&behind);
    let masked = Material {
        alpha: Alpha::Mask(0.5),
        base_color_map: Some(Texture::default()),
        ..Material::default()
    };
    let red = Material { base_color: Vec4::new(1.0, 0.0, 0.0, 1.0), ..Material::default() };
    let mut model = Model::from_mesh("layers", mesh, vec![masked, red]);
    let texel = |x, _| image::Rgba([0, 255, 0, if x == 0 { 0 } else { 255 }]);
    let pixels = Arc::new(image::RgbaImage::from_fn(4, 4, texel));
    model.images.push(Image::new("mask", pixels));

    let albedos: Vec<_> = surfaces(&model, Vec3::Z).iter().map(|s| s.albedo).collect();
    let mean = albedos.iter().sum::<Vec3A>() / albedos.len() as f32;
    assert!(mean.distance(Vec3A::new(0.25, 0.75, 0.0)) < 0.01, "{mean}");
}

#[test]
fn halving_and_blurring_keep_the_covered_area() {
    let mut mesh = square(0.0);
    mesh.transform(Affine3A::from_rotation_z(0.3));
    let model = Model::from_mesh("card", mesh, vec![Material::default()]);
    let materials = MaterialSamplers::new(&model);
    let mesh = &model.objects[0].levels[0];
    let views = SourceViews::new(&materials, 0, mesh, crate::settings::Views::All);
    let picture = Picture::of(&views.draw(mesh, &views.view(&mesh.vertices, Vec3::Z, SPACING)));
    let covered = |picture: &Picture| {
        picture.pixels.iter().map(|pixel| pixel.coverage_and_glow().x).sum::<f32>()
    };
    for area in [covered(&picture), 4.0 * covered(&picture.halved()), covered(&picture.blurred())] {
        assert!((area * SPACING * SPACING - 1.0).abs() < 0.005, "{area}");
    }
}

#[test]
fn directions_are_spread_evenly_and_can_stay_above() {
    let all = view_directions(64, None);
    assert!(all.iter().sum::<Vec3>().length() < 0.5);
    assert!(view_directions(64, Some(Vec3::X)).iter().all(|to_eye| to_eye.x >= 0.0));
}
