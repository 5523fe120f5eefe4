//! Leaf cards.

use glam::{Affine3A, Quat, Vec2};

use super::*;
use crate::lod::{ErrorKind, StopReason};

fn in_ball(rng: &mut fastrand::Rng) -> Vec3 {
    let in_cube = || Vec3::from_array([(); 3].map(|()| rng.f32() * 2.0 - 1.0));
    std::iter::repeat_with(in_cube).find(|point| point.length() < 1.0).unwrap()
}

fn cards(placements: impl Iterator<Item = Affine3A>, size: f32) -> Model {
    let mut mesh = Mesh::default();
    for placement in placements {
        let mut card = shapes::sheet(1, 1, |uv| ((uv - 0.5) * size).extend(0.0));
        card.transform(placement);
        mesh.append(&card);
    }
    let material = Material { double_sided: true, ..Material::default() };
    Model::from_mesh("bush", Mesh::new(mesh.vertices, mesh.triangles), vec![material])
}

/// The area of the shadow that a mesh casts along a direction.
fn covered(mesh: &Mesh, direction: Vec3) -> f32 {
    let (right, up) = direction.any_orthonormal_pair();
    let flat =
        |&triangle| mesh.corners(triangle).map(|p| Vec2::new(p.dot(right), p.dot(up)) * 100.0);
    let mut pixels = rustc_hash::FxHashSet::default();
    for [a, b, c] in mesh.triangles.iter().map(flat) {
        let (low, high) = (a.min(b).min(c).floor().as_ivec2(), a.max(b).max(c).ceil().as_ivec2());
        for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
            let is_left = |(from, to): (Vec2, Vec2)| {
                (to - from).perp_dot(Vec2::new(x as f32, y as f32) - from) > 0.0
            };
            let sides = [(a, b), (b, c), (c, a)].map(is_left);
            pixels.extend((sides[0] == sides[1] && sides[1] == sides[2]).then_some((x, y)));
        }
    }
    pixels.len() as f32
}

#[test]
fn a_tenth_of_the_cards_grow_to_cover_as_much_from_every_side() {
    for (seed, size, quality) in
        [(1, 0.08, "best"), (2, 0.15, "best"), (3, 0.3, "best"), (4, 0.15, "fast")]
    {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let placement = |_| {
            let turn = Quat::from_rotation_arc(Vec3::Z, in_ball(rng).normalize());
            Affine3A::from_rotation_translation(turn, in_ball(rng))
        };
        let model = cards((0..500).map(placement), size);
        let chain = chain_for(&model, &format!("ratios = [0.1]; simplify.quality = '{quality}'"));
        let [source, level] = &chain.levels[..] else { panic!("two levels") };
        assert_eq!((level.mesh.triangles.len(), level.stopped_by), (100, StopReason::Target));
        assert_eq!(level.error_kind, ErrorKind::Coverage);
        for _ in 0..24 {
            let direction = in_ball(rng).normalize();
            let ratio = covered(&level.mesh, direction) / covered(&source.mesh, direction);
            assert!((0.9..1.1).contains(&ratio), "cards of {size}: {ratio}");
        }
    }
}

#[test]
fn rows_of_window_panes_are_not_foliage() {
    let pane =
        |i: u32| Affine3A::from_translation(Vec3::new((i % 10) as f32, (i / 10) as f32, 0.0));
    let chain = chain_for(&cards((0..100).map(pane), 0.5), "levels = 2");
    assert_eq!(chain.levels[1].error_kind, ErrorKind::Hausdorff);
}
