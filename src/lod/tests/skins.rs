//! Skins and blend shapes.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Quat, Vec2};

use super::*;
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::mesh::{
    Animation, BlendShape, Channel, Influences, Interpolation, Joint, Node, Pose, Property,
};

/// A straight tube from z = -2 to 2, whose upper half follows a second bone.
pub fn arm() -> Model {
    let mut mesh = shapes::sheet(16, 80, |uv| {
        (Vec2::from_angle(uv.x.fract() * TAU) * 0.3).extend(uv.y * 4.0 - 2.0)
    });
    let influences = |p: &Vec3| {
        let upper = (p.z / 0.6 + 0.5).clamp(0.0, 1.0);
        Influences { joints: [0, 1, 0, 0], weights: [1.0 - upper, upper, 0.0, 0.0] }
    };
    mesh.vertices.influence_sets = vec![mesh.vertices.positions.iter().map(influences).collect()];
    let mut model = model_of(mesh);
    model.rig.nodes = vec![Node::default(), Node { parent: Some(0), ..Node::default() }];
    model.objects[0].joints =
        [0, 1].map(|node| Joint { node, node_from_object: Affine3A::IDENTITY }).into();
    model
}

pub fn bend() -> Animation {
    let channel = Channel {
        node: 1,
        property: Property::Rotation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0],
        values: [Quat::IDENTITY, Quat::from_rotation_x(FRAC_PI_2)].map(|q| q.to_array()).concat(),
    };
    Animation { name: "bend".into(), channels: vec![channel], ..Animation::default() }
}

pub fn posed_distance(model: &Model, pose: &Pose, level: &Mesh) -> f32 {
    let object = &model.objects[0];
    let posed = |mesh: &Mesh| {
        TriangleBvh::new(&pose.deform(&mesh.vertices, &object.joints).positions, &mesh.triangles)
    };
    hausdorff_bound(&posed(&object.levels[0]), &posed(level), 0.0, &Progress::default()).unwrap()
}

#[test]
fn an_elbow_keeps_its_rings_though_nothing_shows_that_it_bends() {
    let model = arm();
    let bent = model.rig.pose(&bend(), 1.0);
    let level =
        |text: &str| chain_for(&model, &format!("ratios = [0.08]; {text}")).levels.remove(1).mesh;
    let kept = level("");
    let ignored = level("simplify.skin_weight = 0");
    let [kept_error, ignored_error] =
        [&kept, &ignored].map(|mesh| posed_distance(&model, &bent, mesh));
    assert!(kept_error < 0.06 && ignored_error > 2.0 * kept_error, "{kept_error} {ignored_error}");
    for influences in &kept.vertices.influence_sets[0] {
        assert!((influences.weights.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn bounds_and_errors_cover_an_animation_and_seams_stay_shut_in_it() {
    let mut model = arm();
    model.rig.animations.push(bend());
    let chain = chain_for(&model, "");
    let bent = model.rig.pose(&bend(), 1.0);
    let posed = |mesh: &Mesh| Mesh {
        vertices: bent.deform(&mesh.vertices, &model.objects[0].joints),
        ..mesh.clone()
    };
    let is_inside = |p: &Vec3| p.distance(chain.sphere.center) <= chain.sphere.radius * 1.0001;
    assert!(posed(&chain.levels[0].mesh).vertices.positions.iter().all(is_inside));
    for level in &chain.levels[1..] {
        assert!(level.error * 1.03 >= posed_distance(&model, &bent, &level.mesh));
        assert_eq!(open_edges(&posed(&level.mesh)).len(), open_edges(&level.mesh).len());
    }
}

#[test]
fn a_blend_shape_on_a_flat_sheet_survives_and_counts_as_error() {
    let mut mesh = shapes::sheet(40, 40, |uv| uv.extend(0.0));
    let bump =
        |p: &Vec3| Vec3::Z * 0.3 * (-40.0 * p.distance_squared(Vec3::new(0.5, 0.5, 0.0))).exp();
    let positions = mesh.vertices.positions.iter().map(bump).collect();
    mesh.vertices.blend_shapes = vec![BlendShape { positions, ..BlendShape::default() }];
    let mut model = model_of(mesh);
    model.rig.nodes = vec![Node { weights: vec![0.0], ..Node::default() }];
    let level = chain_for(&model, "ratios = [0.05]").levels.remove(1);
    let raised = Pose { weights: vec![vec![1.0]], ..model.rig.rest_pose() };
    let distance = posed_distance(&model, &raised, &level.mesh);
    assert!(
        distance < 0.02 && (level.error / distance - 1.0).abs() < 0.03,
        "{distance} {}",
        level.error
    );
}

#[test]
fn blend_shapes_that_cancel_each_other_are_each_within_the_error() {
    let mut mesh = shapes::sheet(30, 30, |uv| uv.extend(0.0));
    let bulge = |weight: usize| {
        let center = Vec3::new(0.1 + 0.1 * (weight % 8) as f32, 0.5, 0.0);
        let height = if weight < 8 { 0.2 } else { -0.2 };
        let offset = |p: &Vec3| Vec3::Z * height * (-60.0 * p.distance_squared(center)).exp();
        let positions = mesh.vertices.positions.iter().map(offset).collect();
        BlendShape { positions, weight, ..BlendShape::default() }
    };
    mesh.vertices.blend_shapes = (0..16).map(bulge).collect();
    let mut model = model_of(mesh);
    model.rig.nodes = vec![Node { weights: vec![0.0; 16], ..Node::default() }];
    let level = chain_for(&model, "ratios = [0.05]").levels.remove(1);
    for shape in 0..16 {
        let mut pose = model.rig.rest_pose();
        pose.weights[0][shape] = 1.0;
        assert!(posed_distance(&model, &pose, &level.mesh) <= level.error * 1.03);
    }
}

#[test]
fn a_clip_that_moves_the_root_far_away_hardly_changes_the_bounds() {
    let mut model = arm();
    let still = chain_for(&model, "levels = 1").sphere;
    let channel = Channel {
        node: 0,
        property: Property::Translation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0],
        values: vec![0.0, 0.0, 0.0, 50.0, 0.0, 0.0],
    };
    model.rig.animations.push(Animation {
        name: "run".into(),
        channels: vec![channel],
        ..Animation::default()
    });
    let running = chain_for(&model, "levels = 1").sphere;
    assert!(running.center.distance(still.center) < 1e-4 && running.radius < 1.3 * still.radius);
}
