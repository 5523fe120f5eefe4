//! What the visible error sees, and what is done with surfaces that nobody sees.

use std::sync::Arc;

use glam::{Affine3A, Vec4};

use super::*;
use crate::diagnostic::Code;
use crate::mesh::{Influences, Joint, Node};

fn ball(subdivisions: u32, radius: f32) -> Mesh {
    let mut mesh = shapes::icosphere(subdivisions).with_smooth_normals();
    mesh.transform(Affine3A::from_scale(Vec3::splat(radius)));
    mesh
}

/// The errors of an authored level 1, by shape and by pictures.
fn errors_of(source: Mesh, level: Mesh, second_material: Material) -> (f32, f32) {
    let mut model = Model::from_mesh("shape", source, vec![Material::default(), second_material]);
    model.objects[0].levels.push(Arc::new(level));
    let chains =
        build_chains(&model, &settings(""), &Default::default(), &Progress::default()).unwrap();
    (chains[0].levels[1].error, chains[0].levels[1].visible_error)
}

/// A model whose second part is `inner`.
fn nested(mut outer: Mesh, mut inner: Mesh) -> Model {
    inner.parts[0].material = 1;
    outer.append(&inner);
    model_of(outer)
}

fn triangles_of_second_part(model: &Model, text: &str) -> usize {
    let chain = chain_for(model, &format!("levels = 2; {text}"));
    chain.levels[1].mesh.parts[1].triangles.len()
}

#[test]
fn the_same_mesh_has_no_visible_error_and_a_moved_outline_about_as_much_as_it_moved() {
    assert!(errors_of(ball(3, 1.0), ball(3, 1.0), Material::default()).1 < 1e-6);
    for shift in [0.004, 0.01] {
        let (_, visible) = errors_of(ball(3, 1.0), ball(3, 1.0 - shift), Material::default());
        assert!((0.5..3.0).contains(&(visible / shift)), "{visible} for {shift}");
    }
}

#[test]
fn colour_emission_and_normals_count_although_the_shape_is_the_same() {
    let mut recolored = ball(3, 1.0);
    recolored.parts[0].material = 1;
    let red = Material { base_color: Vec4::new(1.0, 0.0, 0.0, 1.0), ..Material::default() };
    let glowing = Material { emissive: Vec3::X, ..Material::default() };
    let mut tilted = ball(3, 1.0);
    tilted.vertices.normals.fill(Vec3::Y);
    for (level, material) in
        [(recolored.clone(), red), (recolored, glowing), (tilted, Material::default())]
    {
        let (error, visible) = errors_of(ball(3, 1.0), level, material);
        assert!(error < 1e-4 && visible > 0.1, "{error} {visible}");
    }
}

#[test]
fn a_lost_core_and_a_lost_whisker_count_for_little() {
    let mut whisker = shapes::cube();
    whisker.transform(Affine3A::from_scale(Vec3::new(0.001, 2.0, 0.001)));
    for lost in [ball(2, 0.2), whisker] {
        let mut source = ball(3, 1.0);
        source.append(&lost.with_smooth_normals());
        let (error, visible) = errors_of(source, ball(3, 1.0), Material::default());
        assert!(error > 0.7 && visible < error / 30.0, "{error} {visible}");
    }
}

#[test]
fn what_is_buried_goes_unless_it_is_to_be_kept() {
    let model = nested(ball(3, 1.0), ball(3, 0.6));
    assert_eq!(triangles_of_second_part(&model, ""), 0);
    assert!(triangles_of_second_part(&model, "hidden = 'keep'") > 20);
    assert!(triangles_of_second_part(&model, "error_model = 'shape'") > 100);
}

#[test]
fn a_closed_room_stays_unless_it_is_to_be_dropped() {
    let mut room = ball(3, 0.9);
    room.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let model = nested(ball(3, 1.0), room);
    assert!(triangles_of_second_part(&model, "") > 20);
    assert_eq!(triangles_of_second_part(&model, "hidden = 'drop'"), 0);
}

#[test]
fn what_a_joint_can_uncover_stays() {
    let on_joint = |mut mesh: Mesh, joint: u16| {
        let influences = Influences { joints: [joint, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] };
        mesh.vertices.influence_sets = vec![vec![influences; mesh.vertices.len()]];
        mesh
    };
    for (joint, stays) in [(0, false), (1, true)] {
        let mut model = nested(on_joint(ball(3, 1.0), 0), on_joint(ball(3, 0.9), joint));
        model.rig.nodes = vec![Node::default(); 2];
        model.objects[0].joints =
            [0, 1].map(|node| Joint { node, node_from_object: Affine3A::IDENTITY }).into();
        assert_eq!(triangles_of_second_part(&model, "") > 20, stays);
    }
}

#[test]
fn an_underside_goes_only_from_what_is_seen_from_above() {
    let hill = |uv: glam::Vec2, height: f32| {
        let bump = (uv * (1.0 - uv)).element_product() * (2.0 + (20.0 * uv.x).sin());
        Vec3::new(uv.y, height * bump, uv.x)
    };
    let top = shapes::sheet(20, 20, |uv| hill(uv, 2.0));
    let mut underside = shapes::sheet(20, 20, |uv| hill(uv, 0.0));
    underside.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let model = nested(top, underside);
    assert!(triangles_of_second_part(&model, "") >= 2);
    assert_eq!(triangles_of_second_part(&model, "views = 'above'"), 0);
}

#[test]
fn a_level_that_is_hardly_used_is_left_out_or_if_asked_for_is_a_warning() {
    let model = model_of(shapes::sheet(32, 32, |uv| uv.extend(0.0)));
    let chain = chain_for(&model, "");
    assert!(chain.levels.len() == 2 && chain.diagnostics.is_empty());
    let chain = chain_for(&model, "levels = 3");
    assert_eq!(chain.levels.len(), 3);
    assert_eq!(chain.diagnostics.iter().map(|d| d.code).collect::<Vec<_>>(), [Code::BriefLevel]);
}
