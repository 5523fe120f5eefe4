//! Proxy levels of models whose right bake is known.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec4};
use image::{Rgba, RgbaImage};

use super::skins::{arm, bend, posed_distance};
use super::*;
use crate::lod::whole_model::Simplified;
use crate::lod::{Origin, ReductionTarget, bake_proxy_levels, simplify_model};
use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Aabb, Alpha, BlendShape, Image, Influences, Joint, Node, Texture};
use crate::progress::Cancelled;
use crate::raster::{
    Fragment, MaterialSample, MaterialSamplers, OrthoView, RasterMesh, VisibilityBuffer,
};

fn try_proxy(
    model: &Model,
    triangles: usize,
    text: &str,
    progress: &Progress,
) -> Result<Simplified, Cancelled> {
    let mut settings = settings(text);
    settings.proxies.from = Some(1);
    settings.proxies.atlas.get_or_insert(64);
    simplify_model(model, ReductionTarget::Triangles(triangles), 0.0, &settings, progress)
}

fn proxy_of(model: &Model, triangles: usize, text: &str) -> Model {
    let progress = Progress::default();
    let result = try_proxy(model, triangles, text, &progress).unwrap();
    assert!(result.triangles <= triangles && result.visible_error.is_finite());
    assert!(progress.fraction() > 0.99, "{}", progress.fraction());
    result.model
}

fn mesh_of(model: &Model) -> &Mesh {
    &model.objects[0].levels[0]
}

/// The material at the model's closest point to `point`.
fn material_near(model: &Model, point: Vec3) -> MaterialSample {
    let closest = TriangleBvh::of(mesh_of(model)).closest(point).unwrap();
    let triangle = closest.triangle as u32;
    let fragment = Fragment { triangle, weights: closest.barycentrics, is_front: true };
    RasterMesh::new(mesh_of(model), &MaterialSamplers::new(model)).material_at(fragment, 0.0)
}

/// The area that a model covers from a direction.
fn covered_area(model: &Model, to_eye: Vec3) -> f32 {
    const SPACING: f32 = 0.005;
    let view = OrthoView::framing(&mesh_of(model).vertices.positions, to_eye, SPACING);
    let materials = MaterialSamplers::new(model);
    let buffer = VisibilityBuffer::draw(RasterMesh::new(mesh_of(model), &materials), &view);
    buffer.seen_triangles().count() as f32 * SPACING * SPACING
}

/// A model with a part for each mesh and material.
fn assembled(parts: impl IntoIterator<Item = (Mesh, Material)>) -> Model {
    let mut whole = Mesh::default();
    let mut materials = Vec::new();
    for (mut mesh, material) in parts {
        mesh.parts[0].material = materials.len();
        materials.push(material);
        whole.append(&mesh);
    }
    Model::from_mesh("thing", whole, materials)
}

/// A unit square in the XY plane that faces +Z.
fn square(corner: Vec3) -> Mesh {
    shapes::sheet(4, 4, |uv| corner + uv.extend(0.0)).with_smooth_normals()
}

fn colored(color: Vec3) -> Material {
    Material { base_color: color.extend(1.0), ..Material::default() }
}

fn image_of(pixels: RgbaImage) -> Image {
    Image::new("image", pixels)
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 0.05), "{found} for {expected}");
}

#[test]
fn every_channel_of_two_materials_is_baked_into_one() {
    let map = |image| Some(Texture { image, ..Texture::default() });
    let metal =
        Material { metallic: 1.0, roughness: 0.3, occlusion_map: map(0), ..colored(Vec3::X) };
    let lamp = Material { emissive: Vec3::Y * 3.0, base_color_map: map(1), ..Material::default() };
    let mut tiled = square(Vec3::X);
    for uv in &mut tiled.vertices.uv_sets[0] {
        *uv = *uv * 2.0 - 5.0;
    }
    tiled.vertices.color_sets = vec![vec![Vec4::new(1.0, 1.0, 0.5, 1.0); 25]];
    let mut model = assembled([(square(Vec3::ZERO), metal), (tiled, lamp)]);
    let stripes = RgbaImage::from_fn(16, 1, |x, _| Rgba([0, 0, if x < 8 { 255 } else { 0 }, 255]));
    model.images = [RgbaImage::from_pixel(1, 1, Rgba([102; 4])), stripes].map(image_of).into();

    let proxy = proxy_of(&model, 2, "");
    assert_eq!((proxy.materials.len(), mesh_of(&proxy).parts.len()), (1, 1));
    assert!(proxy.images.iter().all(|image| image.pixels.dimensions() == (64, 64)));
    let left = material_near(&proxy, Vec3::new(0.5, 0.5, 0.0));
    assert_near(left.base_color, Vec3::X);
    assert_near(Vec3::new(left.occlusion, left.roughness, left.metallic), Vec3::new(0.4, 0.3, 1.0));
    assert_near(left.emission, Vec3::ZERO);
    for stripe in 0..4 {
        let right = material_near(&proxy, Vec3::new(1.125 + 0.25 * stripe as f32, 0.5, 0.0));
        assert_near(right.base_color, Vec3::Z * [0.5, 0.0][stripe % 2]);
        assert_near(right.emission / 3.0, Vec3::Y);
        assert_near(
            Vec3::new(right.occlusion, right.roughness, right.metallic),
            Vec3::new(1.0, 0.7, 0.0),
        );
    }
}

#[test]
fn constant_maps_become_factors_and_a_sheet_keeps_its_one_side() {
    let material =
        Material { roughness: 0.25, emissive: Vec3::X, ..colored(Vec3::new(0.1, 0.2, 0.3)) };
    let proxy = proxy_of(&assembled([(square(Vec3::ZERO), material.clone())]), 8, "");
    let baked = &proxy.materials[0];
    assert!(proxy.images.is_empty() && mesh_of(&proxy).vertices.tangents.is_empty());
    assert!(
        baked.base_color.abs_diff_eq(material.base_color, 1e-3) && baked.alpha == Alpha::Opaque
    );
    assert_near(baked.emissive.with_z(baked.roughness), Vec3::new(1.0, 0.0, 0.25));
    assert!((covered_area(&proxy, Vec3::Z) - 1.0).abs() < 0.03);
    assert_eq!(covered_area(&proxy, Vec3::NEG_Z), 0.0);
}

#[test]
fn lost_bumps_go_into_the_normal_map_and_the_finest_into_roughness() {
    let proxy_with_waves = |count: f32| {
        let height =
            |uv: Vec2| 0.08 / count * ((uv.x + uv.y) * count * std::f32::consts::TAU).sin();
        let cells = 12 * count as u32;
        let mesh = shapes::sheet(cells, cells, |uv| uv.extend(height(uv))).with_smooth_normals();
        let model = assembled([(mesh, Material { roughness: 0.1, ..Material::default() })]);
        (
            proxy_of(
                &model,
                2,
                &format!("proxies.atlas = {}", if count < 10.0 { 128 } else { 16 }),
            ),
            model,
        )
    };
    let (proxy, model) = proxy_with_waves(4.0);
    for point in [Vec3::new(0.5, 0.5, 0.0), Vec3::new(0.3, 0.325, 0.0)] {
        let [found, expected] = [&proxy, &model].map(|own| material_near(own, point));
        assert!(expected.normal.z < 0.9 && found.normal.dot(expected.normal) > 0.98, "{found:?}");
        assert!(found.roughness < 0.3, "{found:?}");
    }
    let (proxy, _) = proxy_with_waves(14.0);
    let found = material_near(&proxy, Vec3::new(0.5, 0.4, 0.0));
    assert!(found.roughness > 0.4, "{found:?}");
}

#[test]
fn a_heap_of_boxes_loses_its_inside_and_each_face_keeps_its_own_colour_and_normal() {
    let mut heap = Mesh::default();
    for cell in 0..27 {
        let min = glam::IVec3::new(cell % 3, cell / 3 % 3, cell / 9).as_vec3() / 3.0;
        heap.append(&Mesh::of_box(Aabb { min, max: min + 0.35 }));
    }
    let faces = heap.clone();
    let color = |corner: usize| faces.area_normal(faces.triangles[corner / 3]).normalize().abs();
    heap.vertices.color_sets = vec![heap.split_by_corner(|corner| color(corner).extend(1.0))];
    let model = model_of(heap);
    let proxy = proxy_of(&model, 12, "");
    for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let found = material_near(&proxy, 0.51 + 0.51 * normal);
        assert_near(found.base_color, normal.abs());
        assert_near(found.normal, normal);
        let ratio = covered_area(&proxy, normal) / covered_area(&model, normal);
        assert!((ratio - 1.0).abs() < 0.06, "{ratio}");
    }
}

#[test]
fn a_fence_becomes_cards_that_cover_as_much_and_blend_if_its_wires_are_under_a_texel() {
    for (bars, width, alpha) in [(8, 0.03, None), (40, 0.003, Some(Alpha::Blend))] {
        let mut fence = Mesh::default();
        for bar in 0..bars {
            let at = bar as f32 / bars as f32;
            for (along, across) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::X)] {
                let min = across * at;
                fence.append(&Mesh::of_box(Aabb {
                    min,
                    max: min + along + (across + Vec3::Z / 3.0) * width,
                }));
            }
        }
        let model = model_of(fence);
        let proxy = proxy_of(&model, 4, "proxies.atlas = 128");
        let found = proxy.materials[0].alpha;
        assert!(found != Alpha::Opaque && alpha.is_none_or(|alpha| alpha == found), "{found:?}");
        for to_eye in [Vec3::Z, Vec3::new(0.3, 0.2, -1.0).normalize()] {
            let ratio = covered_area(&proxy, to_eye) / covered_area(&model, to_eye);
            assert!((0.75..1.25).contains(&ratio), "{bars} bars: {ratio}");
        }
    }
}

#[test]
fn glass_is_a_second_material_and_what_lies_behind_it_is_not_tinted() {
    let glass = Material {
        base_color: Vec4::new(0.0, 0.0, 1.0, 0.3),
        alpha: Alpha::Blend,
        ..Default::default()
    };
    let model = assembled([
        (square(Vec3::Z * 0.02), glass.clone()),
        (square(Vec3::ZERO), colored(Vec3::X)),
    ]);
    let proxy = proxy_of(&model, 8, "");
    let [solid, baked] = &proxy.materials[..] else { panic!("{:?}", proxy.materials) };
    assert_eq!((solid.alpha, baked.alpha), (Alpha::Opaque, Alpha::Blend));
    assert!(solid.base_color.abs_diff_eq(Vec4::new(1.0, 0.0, 0.0, 1.0), 0.01));
    assert!(baked.base_color.abs_diff_eq(glass.base_color, 0.01));
}

/// An arm with a finger joint at its tip, and a ball that a joint of its own holds there. The ball is
/// bound where it rests, and the arm in another pose.
fn arm_with_ball() -> Model {
    let mut model = arm();
    model.rig.animations.push(bend());
    model.rig.nodes[1].rotation = Quat::from_rotation_y(0.4);
    let child =
        |parent, z| Node { parent: Some(parent), translation: Vec3::Z * z, ..Node::default() };
    model.rig.nodes.extend([child(1, 1.8), child(1, 2.3)]);
    let ball_at_rest = model.rig.rest_pose().model_from_node[3];
    let object = &mut model.objects[0];
    object
        .joints
        .push(Joint { node: 2, node_from_object: Affine3A::from_translation(Vec3::Z * -1.8) });
    object.joints.push(Joint { node: 3, node_from_object: ball_at_rest.inverse() });
    let only = |joint| Influences { joints: [joint, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] };
    let mesh = Arc::make_mut(&mut object.levels[0]);
    let Vertices { positions, influence_sets, .. } = &mut mesh.vertices;
    for (influences, _) in
        influence_sets[0].iter_mut().zip(&*positions).filter(|(_, at)| at.z > 1.8)
    {
        *influences = only(2);
    }
    let mut ball = shapes::icosphere(2);
    ball.transform(ball_at_rest * Affine3A::from_scale(Vec3::splat(0.4)));
    ball.vertices.influence_sets = vec![vec![only(3); ball.vertices.len()]];
    ball.parts[0].material = 1;
    mesh.append(&ball);
    model
}

#[test]
fn a_skinned_proxy_follows_its_clip_with_no_tear_when_joints_are_folded() {
    let model = arm_with_ball();
    for (text, max_influences, joints) in [
        ("", 4, vec![0, 1, 2, 3]),
        ("proxies.joints = [2]", 4, vec![0, 1]),
        ("proxies.influences = [1]", 1, vec![0, 1, 2, 3]),
    ] {
        let proxy = proxy_of(&model, 200, text);
        let mesh = mesh_of(&proxy);
        let influences = |vertex| mesh.vertices.influences(vertex);
        assert!(
            (0..mesh.vertices.len()).all(|v| (1..=max_influences).contains(&influences(v).count()))
        );
        let used = (0..mesh.vertices.len()).flat_map(influences).map(|(joint, _)| joint);
        assert_eq!(
            Vec::from_iter(used.collect::<std::collections::BTreeSet<_>>()),
            joints,
            "{text}"
        );

        let pose = model.rig.pose(&bend(), 1.0);
        let open_edges = |positions: &[Vec3]| {
            shapes::open_edges(mesh.triangles.iter().map(|t| t.map(|v| positions[v as usize])))
        };
        let posed = pose.deform(&mesh.vertices, &model.objects[0].joints).positions;
        assert_eq!(
            (mesh.parts.len(), open_edges(&posed)),
            (1, open_edges(&mesh.vertices.positions))
        );
        let distance = posed_distance(&model, &pose, mesh);
        assert!(distance < 0.3, "{text}: {distance}");
    }
}

#[test]
fn a_blend_shape_turns_the_proxy_s_normals() {
    let mut mesh = square(Vec3::ZERO);
    let positions = mesh.vertices.positions.iter().map(|at| Vec3::Z * at.x).collect();
    mesh.vertices.blend_shapes.push(BlendShape { positions, ..BlendShape::default() });
    mesh.parts[0].node = Some(0);
    let mut model = model_of(mesh);
    model.rig.nodes.push(Node { weights: vec![1.0], ..Node::default() });
    let proxy = proxy_of(&model, 4, "");
    for &normal in &proxy.at_rest(0, mesh_of(&proxy)).vertices.normals {
        assert_near(normal, Vec3::new(-1.0, 0.0, 1.0).normalize());
    }
}

fn ball_on_a_slab() -> Model {
    let slab =
        Mesh::of_box(Aabb { min: Vec3::new(-1.5, -1.0, -1.5), max: Vec3::new(1.5, -0.6, 1.5) });
    let named = Material { name: "ball".into(), ..colored(Vec3::X) };
    assembled([(shapes::icosphere(3).with_smooth_normals(), named), (slab, colored(Vec3::Z))])
}

#[test]
fn a_chain_dithers_into_its_proxies_which_leave_out_removed_parts() {
    let mut model = ball_on_a_slab();
    let settings = settings(
        "triangles = [400, 100, 30]; proxies.from = 2; proxies.atlas = 64; \
         rules = [{ name = 'ball', remove_from = 3 }]",
    );
    let mut chains =
        build_chains(&model, &settings, &Default::default(), &Progress::default()).unwrap();
    bake_proxy_levels(
        &mut model,
        &mut chains,
        &settings,
        &Default::default(),
        &Progress::default(),
    )
    .unwrap();
    let levels = &chains[0].levels;
    let origins: Vec<_> = levels.iter().map(|level| level.origin).collect();
    assert_eq!(origins, [Origin::Source, Origin::Generated, Origin::Proxy, Origin::Proxy]);
    assert!(levels[0].morph.is_some() && levels[1..].iter().all(|level| level.morph.is_none()));
    assert!(levels.is_sorted_by_key(|l| l.error) && levels.is_sorted_by_key(|l| l.visible_error));
    let top = |level: usize| Aabb::of(levels[level].mesh.vertices.positions.iter().copied()).max.y;
    assert!(top(2) > 0.9 && top(3) < -0.5);
    assert_eq!([2, 3].map(|level| levels[level].mesh.parts[0].material), [2, 3]);
}

#[test]
fn a_proxy_is_the_same_on_any_number_of_threads_and_can_be_cancelled() {
    let model = ball_on_a_slab();
    let [one, three] = [1, 3].map(|threads| proxy_of(&model, 60, &format!("threads = {threads}")));
    assert!(mesh_of(&one) == mesh_of(&three) && one.images == three.images);
    assert_eq!(one.materials, three.materials);
    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(try_proxy(&model, 60, "", &cancelled).is_err());
}

#[test]
fn gutters_keep_a_chart_s_colour_through_the_mips() {
    let colors = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE];
    let tile =
        |(index, color): (usize, Vec3)| (square(Vec3::X * 1.5 * index as f32), colored(color));
    let proxy = proxy_of(&assembled(colors.into_iter().enumerate().map(tile)), 8, "");
    let mesh = mesh_of(&proxy);
    let materials = MaterialSamplers::new(&proxy);
    for (triangle, &corners) in (0..).zip(&mesh.triangles) {
        let color = colors[(mesh.corners(corners)[0].x / 1.5 + 0.1) as usize];
        let [a, b, c] = corners.map(|vertex| mesh.vertices.uv_sets[0][vertex as usize] * 64.0);
        let texel_area = mesh.area_normal(corners).length() / (b - a).perp_dot(c - a).abs();
        for weights in Vec3::AXES {
            let corner = Fragment { triangle, weights, is_front: true };
            let in_second_mip =
                RasterMesh::new(mesh, &materials).material_at(corner, 5.0 * texel_area);
            assert_near(in_second_mip.base_color, color);
        }
    }
}

#[test]
fn degenerate_and_overcrowded_meshes_give_valid_proxies() {
    let mut random = fastrand::Rng::with_seed(5);
    for count in [1, 2, 5, 40, 400] {
        let mut point = || Vec3::from([(); 3].map(|()| random.u8(0..3) as f32));
        let positions: Vec<_> = (0..3 * count).map(|_| point()).collect();
        let triangles = (0..count as u32).map(|t| [0, 1, 2].map(|corner| 3 * t + corner)).collect();
        let model = model_of(Mesh::new(Vertices::from_positions(positions), triangles));
        let proxy =
            try_proxy(&model, count, "proxies.atlas = 16", &Progress::default()).unwrap().model;
        let Vertices { positions, normals, uv_sets, .. } = &mesh_of(&proxy).vertices;
        assert!(!positions.is_empty() && positions.iter().chain(normals).all(|v| v.is_finite()));
        assert!(uv_sets.iter().flatten().all(|uv| uv.clamp(Vec2::ZERO, Vec2::ONE) == *uv));
    }
}
