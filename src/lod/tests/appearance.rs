//! How each level of a default chain looks, at the size at which it begins.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3A, Vec4};

use super::*;
use crate::mesh::{Alpha, Image, Texture};
use crate::raster::{
    MaterialSamplers, OrthoView, RasterMesh, SurfaceSample, VisibilityBuffer, view_directions,
};

/// Smaller levels are not judged, and larger ones are judged at this size.
const MIN_PIXELS: f32 = 20.0;
const MAX_PIXELS: f32 = 200.0;
/// The samples along the side of a pixel.
const SAMPLES: usize = 2;

/// What each sample of a view sees.
struct Surfaces {
    width: usize,
    samples: Vec<Option<SurfaceSample>>,
}

/// For each level that is large enough, pairs of views of the source and of the level.
fn views_at_switches(model: &Model) -> Vec<Vec<[Surfaces; 2]>> {
    let chain = chain_for(model, "");
    let materials = &MaterialSamplers::new(model);
    let source = &*chain.levels[0].mesh;
    let diameter = 2.0 * chain.sphere.radius;
    let of_level = |level: &Level| {
        let spacing = level.visible_error.max(diameter / MAX_PIXELS) / SAMPLES as f32;
        let of_view = |to_eye: Vec3| {
            let view = OrthoView::framing(&source.vertices.positions, to_eye, spacing);
            [source, &level.mesh].map(|mesh| {
                let mut samples = vec![None; view.sample_count()];
                VisibilityBuffer::draw(
                    RasterMesh { mesh, posed: &mesh.vertices, materials },
                    &view,
                )
                .for_each_surface(|sample, surface| samples[sample] = Some(surface));
                Surfaces { width: view.width, samples }
            })
        };
        // Neither building nor measuring uses these directions.
        view_directions(11, None).into_iter().map(of_view).collect()
    };
    let large =
        chain.levels[1..].iter().filter(|level| level.visible_error < diameter / MIN_PIXELS);
    let views: Vec<_> = large.map(of_level).collect();
    assert!(!views.is_empty(), "no level begins at {MIN_PIXELS} pixels or more");
    views
}

/// At the worst switch, the share of the source's samples that `counts` where the level shows what
/// is `alike` to nothing within a pixel in the source.
fn worst_wrong_share(
    model: &Model,
    counts: impl Fn(&SurfaceSample) -> bool,
    are_alike: impl Fn(&SurfaceSample, &SurfaceSample) -> bool,
) -> f32 {
    let share = |views: Vec<[Surfaces; 2]>| {
        let mut counted = 0;
        let mut wrong = 0;
        for [source, level] in views {
            for (index, pair) in source.samples.iter().zip(&level.samples).enumerate() {
                let (Some(wanted), Some(shown)) = pair else { continue };
                if !counts(wanted) {
                    continue;
                }
                let first = index - SAMPLES * (source.width + 1);
                let rows = source.samples[first..].chunks(source.width).take(2 * SAMPLES + 1);
                let mut near = rows.flat_map(|row| &row[..=2 * SAMPLES]).flatten();
                counted += 1;
                wrong += usize::from(!near.any(|near| are_alike(near, shown)));
            }
        }
        wrong as f32 / counted as f32
    };
    views_at_switches(model).into_iter().map(share).fold(0.0, f32::max)
}

/// Asserts that at each switch, the area that `counts` is 0.67 to 1.5 times the source's.
fn assert_area_is_kept(model: &Model, counts: impl Fn(&SurfaceSample) -> bool) {
    for views in views_at_switches(model) {
        let [source, level] = [0, 1].map(|side| {
            let samples = views.iter().flat_map(|pair| &pair[side].samples).flatten();
            samples.filter(|surface| counts(surface)).count() as f32
        });
        assert!((0.67..1.5).contains(&(level / source)), "{}", level / source);
    }
}

/// Whether two colours are displayed within 32 codes of each other.
fn have_one_color(a: &SurfaceSample, b: &SurfaceSample) -> bool {
    let displayed = |surface: &SurfaceSample| surface.albedo.powf(1.0 / 2.2);
    displayed(a).abs_diff_eq(displayed(b), 32.0 / 255.0)
}

fn colored(r: f32, g: f32, b: f32) -> Material {
    Material { base_color: Vec4::new(r, g, b, 1.0), ..Material::default() }
}

/// A model with a part for each layer.
fn layered(layers: [(Mesh, Material); 2]) -> Model {
    let [(mut mesh, under), (mut top, over)] = layers;
    top.parts[0].material = 1;
    mesh.append(&top);
    Model::from_mesh("layers", mesh.with_smooth_normals(), vec![under, over])
}

fn image_of(side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let pixels = image::RgbaImage::from_fn(side, side, |x, y| image::Rgba(texel(x, y)));
    Image::new("image", pixels)
}

/// A point of the unit sphere, by its longitude and its latitude from the south pole.
fn on_sphere(uv: Vec2) -> Vec3 {
    (Vec2::from_angle(uv.x.fract() * TAU) * (uv.y * PI).sin()).extend(-(uv.y * PI).cos())
}

#[test]
fn a_bevelled_box_does_not_shade_like_a_pillow() {
    let half = Vec3::new(0.7, 0.3, 0.5);
    let inner = half - 0.006;
    let mut mesh = Mesh::default();
    let about_y = (0..4).map(|turn| Quat::from_rotation_y(turn as f32 * PI / 2.0));
    for turn in about_y.chain([-0.5, 0.5].map(|turn| Quat::from_rotation_x(turn * PI))) {
        let to_surface = |uv: Vec2| {
            let steps = (uv * 3.0).round();
            let on_face = (turn * (steps - 1.5).signum().extend(1.0)).round() * inner;
            let is_rim = (steps - 1.5).abs().cmpgt(Vec2::ONE);
            let outward = Vec2::select(is_rim, (steps - 1.5).signum(), Vec2::ZERO).extend(1.0);
            (on_face, (turn * outward).round().normalize())
        };
        let mut face = shapes::sheet(3, 3, |uv| to_surface(uv).0 + to_surface(uv).1 * 0.006);
        let uvs = std::mem::take(&mut face.vertices.uv_sets).remove(0);
        face.vertices.normals = uvs.into_iter().map(|uv| to_surface(uv).1).collect();
        mesh.append(&face);
    }
    let model = model_of(Mesh::new(mesh.vertices, mesh.triangles));
    let within_15_degrees = |a: &SurfaceSample, b: &SurfaceSample| a.normal.dot(b.normal) > 0.966;
    let share = worst_wrong_share(&model, |_| true, within_15_degrees);
    assert!(share <= 0.05, "{share}");
}

#[test]
fn a_decal_stays_above_a_curved_door() {
    let on_door = |at: Vec2, height: f32| at.extend(height - 0.3 * at.x * at.x - 0.1 * at.y * at.y);
    let door = shapes::sheet(40, 30, |uv| on_door(2.0 * uv - 1.0, 0.0));
    let decal = shapes::sheet(14, 10, |uv| on_door((uv - 0.4) * Vec2::new(0.9, 0.5), 0.002));
    let model = layered([(door, colored(0.02, 0.1, 0.4)), (decal, colored(1.0, 0.9, 0.2))]);
    let share = worst_wrong_share(&model, |surface| surface.albedo.x > 0.5, have_one_color);
    assert!(share <= 0.02, "{share}");
}

#[test]
fn a_torso_stays_under_its_shirt() {
    let tube = |gap: f32, from: f32, to: f32| {
        shapes::sheet(36, 36, |uv| {
            let height = from + (to - from) * uv.y;
            let radius = 0.17 + 0.035 * (8.0 * height).sin() + gap;
            (Vec2::from_angle(uv.x.fract() * TAU) * radius * Vec2::new(1.0, 0.7)).extend(height)
        })
    };
    let torso = (tube(0.0, 0.0, 0.7), colored(0.8, 0.5, 0.4));
    let model = layered([torso, (tube(0.003, 0.1, 0.6), colored(0.03, 0.3, 0.05))]);
    let share = worst_wrong_share(&model, |surface| surface.albedo.x < 0.5, have_one_color);
    assert!(share <= 0.02, "{share}");
}

#[test]
fn hair_cards_keep_the_scalp_covered() {
    let rng = &mut fastrand::Rng::with_seed(2);
    let mut hair = Mesh::default();
    for _ in 0..200 {
        let root = Vec2::new(rng.f32(), 0.45 + 0.3 * rng.f32());
        let radius = 1.03 + 0.1 * rng.f32();
        hair.append(&shapes::sheet(1, 5, |uv| {
            on_sphere(root + uv * Vec2::new(0.05, 0.24)) * radius
        }));
    }
    let strands = Material {
        alpha: Alpha::Mask(0.5),
        base_color_map: Some(Texture::default()),
        double_sided: true,
        ..colored(0.1, 0.05, 0.02)
    };
    let head = shapes::sheet(28, 18, on_sphere);
    let hair = Mesh::new(hair.vertices, hair.triangles);
    let mut model = layered([(head, colored(0.8, 0.5, 0.4)), (hair, strands)]);
    model.images.push(image_of(16, |x, _| [255, 255, 255, if x % 8 < 6 { 255 } else { 0 }]));
    let share = worst_wrong_share(&model, |surface| surface.albedo.x < 0.5, have_one_color);
    assert!(share <= 0.05, "{share}");
}

#[test]
fn a_painted_path_stays_on_a_flat_lawn() {
    let mut mesh = shapes::sheet(40, 40, |uv| (uv * 10.0).extend(0.0)).with_smooth_normals();
    let color = |uv: &Vec2| {
        let is_path = (uv.y - 0.5 - 0.25 * (7.0 * uv.x).sin()).abs() < 0.06;
        if is_path { Vec4::new(0.7, 0.55, 0.3, 1.0) } else { Vec4::new(0.05, 0.25, 0.03, 1.0) }
    };
    let uvs = std::mem::take(&mut mesh.vertices.uv_sets).remove(0);
    mesh.vertices.color_sets = vec![uvs.iter().map(color).collect()];
    let share = worst_wrong_share(&model_of(mesh), |_| true, have_one_color);
    assert!(share <= 0.02, "{share}");
}

#[test]
fn a_grille_keeps_its_coverage() {
    let mut mesh = Mesh::default();
    for bar in 0..24 {
        let mut tube = shapes::sheet(8, 10, |uv| {
            let bow = Vec2::new(bar as f32 / 24.0, 0.05 * (uv.y * PI).sin());
            (bow + Vec2::from_angle(uv.x.fract() * TAU) * 0.003).extend(uv.y)
        });
        tube.vertices.uv_sets.clear();
        mesh.append(&tube);
    }
    let mesh = Mesh::new(mesh.vertices, mesh.triangles).with_smooth_normals();
    assert_area_is_kept(&model_of(mesh), |_| true);
}

#[test]
fn a_scan_of_many_uv_islands_keeps_its_colours() {
    const SIDE: u32 = 12;
    let mut mesh = Mesh::default();
    for index in 0..SIDE * SIDE {
        let cell = Vec2::new((index % SIDE) as f32, (index / SIDE) as f32);
        let mut island = shapes::sheet(4, 4, |uv| on_sphere((cell + uv) / SIDE as f32));
        // Each island lies transposed in the atlas, so that no neighbours meet there.
        for uv in &mut island.vertices.uv_sets[0] {
            *uv = (Vec2::new(cell.y, cell.x) + 0.1 + 0.8 * *uv) / SIDE as f32;
        }
        mesh.append(&island);
    }
    let mesh = Mesh::new(mesh.vertices, mesh.triangles).with_smooth_normals();
    let material = Material { base_color_map: Some(Texture::default()), ..Material::default() };
    let mut model = Model::from_mesh("scan", mesh, vec![material]);
    let color = |x: u32, y: u32| [(x / 16 % 3 * 100) as u8, (y / 16 % 4 * 70) as u8, 90, 255];
    model.images.push(image_of(16 * SIDE, color));
    let share = worst_wrong_share(&model, |_| true, have_one_color);
    assert!(share <= 0.05, "{share}");
}

#[test]
fn emissive_trim_keeps_glowing() {
    let band = |rows: u32, from: f32, to: f32| {
        let mut band =
            shapes::sheet(40, rows, |uv| on_sphere(uv.with_y(from + (to - from) * uv.y)));
        band.transform(Affine3A::from_scale(Vec3::new(1.0, 0.6, 0.5)));
        band
    };
    let mut hull = band(16, 0.0, 0.49);
    hull.append(&band(16, 0.51, 1.0));
    let hull = Mesh::new(hull.vertices, hull.triangles);
    let trim = Material { emissive: Vec3::new(1.0, 0.4, 0.0), ..colored(0.0, 0.0, 0.0) };
    let model = layered([(hull, colored(0.04, 0.04, 0.04)), (band(1, 0.49, 0.51), trim)]);
    assert_area_is_kept(&model, |surface| surface.emission != Vec3A::ZERO);
}
