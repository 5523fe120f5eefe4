//! Faults that users of simplifiers meet, each on a small mesh.

use glam::{Affine3A, Vec2, Vec4};

use super::*;
use crate::lod::{StopReason, VertexClass, vertex_classes, vertex_deviations};
use crate::mesh::distance::TriangleBvh;
use crate::mesh::weld::position_key;
use crate::simplify::{PartOptions, Simplifier, SourceMesh};

/// Reduces a mesh to a fraction of its triangles at each quality, and asserts that the target is
/// met.
fn reduced(mesh: &Mesh, ratio: f32, text: &str) -> [Mesh; 2] {
    ["fast", "best"].map(|quality| {
        let text = format!("ratios = [{ratio}]; simplify.quality = '{quality}'; {text}");
        let level = chain_of(mesh.clone(), &text).levels.remove(1);
        assert_eq!(level.stopped_by, StopReason::Target);
        assert!(level.mesh.triangles.len() <= level.target.unwrap());
        Mesh::clone(&level.mesh)
    })
}

fn unwelded(mesh: &Mesh) -> Mesh {
    let triangles = (0..mesh.triangles.len() as u32).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]);
    Mesh::new(mesh.vertices.gather(mesh.triangles.as_flattened()), triangles.collect())
}

fn face_normal(mesh: &Mesh, triangle: [u32; 3]) -> Vec3 {
    let [a, b, c] = mesh.corners(triangle);
    (b - a).cross(c - a).normalize()
}

fn flat_grid(cells: u32) -> Mesh {
    shapes::sheet(cells, cells, |uv| (uv * 2.0 - 1.0).extend(0.0))
}

fn bumpy_tile(x: f32) -> Mesh {
    let height = |at: Vec2| 0.05 * (9.0 * at.x).sin() * (7.0 * at.y).cos();
    shapes::sheet(32, 32, |uv| (uv + Vec2::X * x).extend(height(uv + Vec2::X * x)))
}

/// The greatest difference between a source vertex's attribute and the level's at its closest
/// point.
fn worst_change(source: &Mesh, level: &Mesh, read: impl Fn(&Vertices, usize) -> Vec3) -> f32 {
    let index = TriangleBvh::of(level);
    let change = |(vertex, &position): (usize, &Vec3)| {
        let closest = index.closest(position).unwrap();
        let corners = level.triangles[closest.triangle].map(|v| read(&level.vertices, v as usize));
        let found: Vec3 = (0..3).map(|corner| corners[corner] * closest.barycentrics[corner]).sum();
        found.distance(read(&source.vertices, vertex))
    };
    source.vertices.positions.iter().enumerate().map(change).fold(0.0, f32::max)
}

#[test]
fn a_flat_shaded_sphere_reduces_and_stays_closed_and_faceted() {
    let mut mesh = unwelded(&shapes::icosphere(3));
    mesh.vertices.normals =
        mesh.triangles.iter().flat_map(|&t| [face_normal(&mesh, t); 3]).collect();
    for level in reduced(&mesh, 0.25, "") {
        assert!(edge_uses(&level).values().all(|&uses| uses == 2));
        for &triangle in &level.triangles {
            let face = face_normal(&level, triangle);
            assert!(
                triangle.iter().all(|&v| level.vertices.normals[v as usize].dot(face) > 0.9999)
            );
        }
    }
}

#[test]
fn unwelded_triangles_reduce_as_the_welded_mesh_does() {
    let mesh = bumpy_tile(0.0).with_smooth_normals();
    assert_eq!(reduced(&unwelded(&mesh), 0.1, ""), reduced(&mesh, 0.1, ""));
}

#[test]
fn a_seam_that_rounding_has_opened_is_closed() {
    // Neither sin(2π) nor sin(π) is zero in floating point.
    let globe = shapes::sheet(32, 16, |uv| {
        let around = uv.x * std::f32::consts::TAU;
        let down = uv.y * std::f32::consts::PI;
        Vec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin())
    });
    for level in reduced(&globe, 0.1, "") {
        assert!(open_edges(&level).is_empty());
    }
}

#[test]
fn a_missed_target_says_what_stopped_it() {
    let stop =
        |mesh, text: &str| chain_of(mesh, &format!("triangles = [4]; {text}")).levels[1].stopped_by;
    assert_eq!(stop(bumpy_tile(0.0), "simplify.lock_border = true"), StopReason::Locked);
    assert_eq!(stop(torus(24, 12, 0.4), "simplify.topology = 'keep'"), StopReason::Topology);
    assert_eq!(stop(torus(24, 12, 0.4), ""), StopReason::Target);
}

#[test]
fn no_level_of_a_long_thin_box_is_empty_or_short() {
    let corner = |i: u32| Vec3::new((i & 1) as f32 * 100.0, (i >> 1 & 1) as f32, (i >> 2) as f32);
    let quads =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    let mesh = Mesh::new(Vertices::from_positions((0..8).map(corner).collect()), triangles);
    let chain = chain_of(mesh, "ratio = 0.015625; levels = 4");
    assert!(chain.levels.len() > 1 && chain.levels.iter().all(|level| level.error < 2.0));
}

#[test]
fn uv_islands_stay_apart_and_the_surface_closed() {
    let mut mesh = unwelded(&bumpy_sphere(4));
    let uvs = mesh.triangles.iter().flat_map(|&triangle| {
        let center: Vec3 = mesh.corners(triangle).into_iter().sum();
        let axis = center.abs().max_position();
        let island = Vec2::X * 10.0 * (2 * axis + usize::from(center[axis] > 0.0)) as f32;
        mesh.corners(triangle).map(|p| island + Vec2::new(p[(axis + 1) % 3], p[(axis + 2) % 3]))
    });
    mesh.vertices.uv_sets = vec![uvs.collect()];
    for level in &chain_of(mesh, "").levels {
        assert!(open_edges(&level.mesh).is_empty());
        for triangle in &level.mesh.triangles {
            let [a, b, c] =
                triangle.map(|v| (level.mesh.vertices.uv_sets[0][v as usize].x / 10.0).round());
            assert!(a == b && b == c);
        }
    }
}

#[test]
fn the_fold_of_mirrored_uvs_survives() {
    let mut mesh = flat_grid(32);
    mesh.vertices.uv_sets =
        vec![mesh.vertices.positions.iter().map(|p| Vec2::new(p.x.abs(), p.y)).collect()];
    for level in reduced(&mesh, 0.01, "") {
        assert!(
            worst_change(&mesh, &level, |vertices, v| vertices.uv_sets[0][v].extend(0.0)) < 1e-3
        );
    }
}

#[test]
fn a_stripe_of_colour_on_a_plane_survives() {
    let mut mesh = flat_grid(32);
    let color = |p: &Vec3| if (0.2..0.4).contains(&p.x) { Vec4::W } else { Vec4::ONE };
    mesh.vertices.color_sets = vec![mesh.vertices.positions.iter().map(color).collect()];
    let worst = |level: &Mesh| {
        worst_change(&mesh, level, |vertices, v| vertices.color_sets[0][v].truncate())
    };
    assert!(reduced(&mesh, 0.02, "").iter().all(|level| worst(level) < 0.02));
    assert!(
        reduced(&mesh, 0.02, "simplify.color_weight = 0").iter().all(|level| worst(level) > 0.5)
    );
}

fn two_materials() -> Mesh {
    let mut mesh = bumpy_tile(-1.0);
    let mut right = bumpy_tile(0.0);
    right.parts[0].material = 1;
    mesh.append(&right);
    mesh
}

#[test]
fn the_line_between_two_materials_stays_shut_and_in_place() {
    for level in reduced(&two_materials(), 0.05, "") {
        let is_outline = |p: &Vec3| p.x.abs() > 0.98 || (p.y - 0.5).abs() > 0.48;
        assert!(open_edges(&level).iter().all(|&[a, b]| is_outline(&a.midpoint(b))));
        for (part, side) in level.parts.iter().zip([-1.0, 1.0]) {
            let corners =
                level.triangles[part.triangles.clone()].iter().flat_map(|&t| level.corners(t));
            let overhang = corners.map(|corner| -corner.x * side).fold(f32::MIN, f32::max);
            assert!(overhang.abs() < 2e-3, "{overhang}");
        }
    }
}

#[test]
fn an_open_hemisphere_keeps_its_rim_and_faces_outward() {
    let dome = shapes::sheet(64, 16, |uv| {
        let around = uv.x.fract() * std::f32::consts::TAU;
        let up = uv.y * std::f32::consts::FRAC_PI_2;
        (Vec2::from_angle(around) * up.cos().max(0.0)).extend(up.sin())
    });
    for level in reduced(&dome, 0.1, "") {
        assert!(
            level.triangles.iter().all(|&t| face_normal(&level, t).dot(level.corners(t)[0]) > 0.5)
        );
        let rim = open_edges(&level);
        let is_on_rim = |p: Vec3| p.z.abs() < 0.015 && (p.length() - 1.0).abs() < 0.03;
        assert!(
            rim.len() > 12 && rim.iter().all(|&[a, b]| is_on_rim(a) && is_on_rim(a.midpoint(b)))
        );
    }
}

#[test]
fn the_shading_of_a_bevel_between_floor_and_ramp_stays() {
    let profile = |x: f32| if x < 0.02 { (x + 0.02).max(0.0).powi(2) * 5.0 } else { x * 0.4 };
    let mut mesh = shapes::sheet(200, 10, |uv| (uv * 2.0 - 1.0).extend(profile(uv.x * 2.0 - 1.0)));
    mesh = mesh.with_smooth_normals();
    let worst = |level: &Mesh| worst_change(&mesh, level, |vertices, v| vertices.normals[v]);
    for level in reduced(&mesh, 0.005, "") {
        assert!(worst(&level) < 0.05, "{}", worst(&level));
    }
}

#[test]
fn tiles_with_locked_borders_meet_at_any_two_levels() {
    let shared_edge = |mesh: &Mesh| {
        let edges = open_edges(mesh).into_iter().filter(|[a, b]| a.x == 1.0 && b.x == 1.0);
        let mut ends: Vec<_> = edges.flatten().map(position_key).collect();
        ends.sort();
        ends
    };
    let expected = shared_edge(&bumpy_tile(0.0));
    assert_eq!(expected.len(), 64);
    for x in [0.0, 1.0] {
        let chain = chain_of(bumpy_tile(x), "simplify.lock_border = true");
        assert!(chain.levels.len() > 2);
        assert!(chain.levels.iter().all(|level| shared_edge(&level.mesh) == expected));
    }
}

#[test]
fn scale_and_distance_from_the_origin_do_not_matter() {
    let relative_rms = |scale: f32, offset: f32| {
        let mut mesh = bumpy_sphere(4);
        mesh.transform(
            Affine3A::from_translation(Vec3::X * offset) * Affine3A::from_scale(Vec3::splat(scale)),
        );
        reduced(&mesh, 0.1, "").map(|level| {
            let index = TriangleBvh::of(&level);
            let positions = &mesh.vertices.positions;
            let squares =
                positions.iter().map(|&p| (index.closest(p).unwrap().distance / scale).powi(2));
            (squares.sum::<f32>() / positions.len() as f32).sqrt()
        })
    };
    let usual = relative_rms(1.0, 0.0);
    for (scale, offset) in [(1e-3, 0.0), (1e3, 0.0), (1.0, 1e3)] {
        let found = relative_rms(scale, offset);
        assert!((0..2).all(|quality| (found[quality] / usual[quality] - 1.0).abs() < 0.1));
    }
}

#[test]
fn small_holes_and_parts_go_only_if_topology_may_change() {
    let mut mesh = bumpy_sphere(4);
    mesh = Mesh::new(mesh.vertices, mesh.triangles[4..].to_vec());
    for position in [Vec3::X * 1.12, Vec3::Y * 0.9] {
        let mut speck = shapes::icosphere(1);
        speck.transform(
            Affine3A::from_translation(position) * Affine3A::from_scale(Vec3::splat(0.01)),
        );
        mesh.append(&speck);
    }
    for level in reduced(&mesh, 0.01, "") {
        assert!(
            open_edges(&level).is_empty()
                && level.parts[0].triangles.len() == level.triangles.len()
        );
    }
    for level in reduced(&mesh, 0.01, "simplify.topology = 'keep'") {
        assert_eq!(euler_characteristic(&level), euler_characteristic(&mesh));
    }
}

#[test]
fn pair_collapse_joins_pieces_that_edge_collapse_leaves_apart() {
    let mut mesh = bumpy_tile(0.0);
    mesh.append(&bumpy_tile(1.001));
    let pieces = |text| euler_characteristic(&reduced(&mesh, 0.02, text)[0]);
    assert_eq!(pieces("simplify.operator = 'edge'"), 2);
    assert!(pieces("simplify.operator = 'pair'") < 2);
}

#[test]
fn an_error_target_is_kept_with_little_to_spare() {
    let chain = chain_of(bumpy_sphere(4), "errors = [0.01, 0.05]");
    assert_eq!(chain.levels.len(), 3);
    for (level, limit) in chain.levels[1..].iter().zip([0.01, 0.05]) {
        assert!((limit * 0.7..=limit).contains(&level.error), "{}", level.error);
        assert_eq!((level.target, level.stopped_by), (None, StopReason::Error));
    }
}

#[test]
fn rules_weigh_lock_and_remove_a_material() {
    let counts = |rule: &str| {
        let chain =
            chain_of(two_materials(), &format!("ratios = [0.6, 0.1]; rules = [{{ {rule} }}]"));
        let last = &chain.levels[2].mesh.parts;
        (
            [last[0].triangles.len(), last[1].triangles.len()],
            crate::diagnostic::messages(chain.all_diagnostics()),
        )
    };
    let ([plain, important], _) = counts("name = 'second', importance = 5");
    assert!(important > 2 * plain);
    assert_eq!(counts("name = 'first', lock = true").0[0], 2048);
    let ([_, removed], warnings) = counts("name = 'second', remove_from = 2");
    assert!(removed == 0 && warnings.is_empty());
    assert_eq!(
        counts("name = 'third'").1,
        [r#"no node or material with triangles is named "third""#]
    );
}

#[test]
fn a_material_that_vanishes_is_a_warning() {
    let mut mesh = shapes::icosphere(3);
    let mut speck = shapes::icosphere(0);
    speck.transform(Affine3A::from_translation(Vec3::X) * Affine3A::from_scale(Vec3::splat(1e-3)));
    speck.parts[0].material = 1;
    mesh.append(&speck);
    assert_eq!(
        crate::diagnostic::messages(&chain_of(mesh, "").levels[1].diagnostics),
        [r#"level 1 of "shape" loses material "second""#]
    );
}

#[test]
fn vertices_are_classed_and_their_deviations_reach_the_error() {
    let model = model_of(two_materials());
    let source = &model.objects[0].levels[0];
    let count = |text, class| {
        vertex_classes(&model, 0, source, &settings(text)).iter().filter(|&&c| c == class).count()
    };
    assert_eq!((count("", VertexClass::Seam), count("", VertexClass::Border)), (62, 194));
    assert_eq!(count("simplify.lock_border = true", VertexClass::Locked), 194);

    let level = &chain_for(&model, "").levels[2];
    let worst = vertex_deviations(source, &level.mesh).into_iter().fold(0.0, f32::max);
    assert!((level.error * 0.7..=level.error).contains(&worst));
}

#[test]
fn a_cone_of_two_huge_fans_reduces() {
    const SPOKES: u32 = 4000;
    let rim =
        (0..SPOKES).map(|i| Vec2::from_angle(i as f32 / SPOKES as f32 * std::f32::consts::TAU));
    let positions = [Vec3::Z, Vec3::ZERO].into_iter().chain(rim.map(|p| p.extend(0.0))).collect();
    let ends = (0..SPOKES).map(|i| (2 + i, 2 + (i + 1) % SPOKES));
    let triangles = ends.flat_map(|(a, b)| [[0, a, b], [1, b, a]]).collect();
    let cone = Mesh::new(Vertices::from_positions(positions), triangles);
    assert!(reduced(&cone, 0.01, "").iter().all(|level| open_edges(level).is_empty()));
}

#[test]
fn the_best_quality_does_not_swell_a_wire_into_blades() {
    let mut wire = shapes::sheet(4, 24, |uv| {
        let kink = (uv.y * 24.0).round() % 2.0;
        let around = glam::Vec2::from_angle(uv.x.fract() * std::f32::consts::TAU) * 0.002;
        (around + glam::Vec2::X * 0.05 * kink).extend(1.2 * uv.y)
    });
    wire.vertices.uv_sets.clear();
    let error = |quality: &str| {
        let text = format!("ratios = [0.3]; simplify.quality = '{quality}'");
        chain_of(wire.clone().with_smooth_normals(), &text).levels[1].error
    };
    let [fast, best] = ["fast", "best"].map(error);
    assert!(fast < 0.005 && best <= 1.25 * fast, "{fast} {best}");
}

#[test]
fn locks_that_put_a_target_out_of_reach_do_not_wreck_the_rest() {
    let mut mesh = shapes::icosphere(3);
    for stud in 0..60 {
        let corner = shapes::icosphere(2).vertices.positions[stud] * 1.01;
        mesh.append(&shapes::sheet(3, 1, |uv| corner + uv.extend(0.0) * 0.01));
    }
    let mesh = Mesh::new(mesh.vertices, mesh.triangles);
    let level = chain_of(mesh, "ratios = [0.2]; simplify.lock_border = true").levels.remove(1);
    assert_eq!(level.stopped_by, StopReason::Locked);
    assert!(level.error < 0.1, "{}", level.error);
}

#[test]
fn fins_on_one_edge_go_one_by_one_but_the_last_stays_with_its_locked_edge() {
    const FINS: u32 = 300;
    let tip = |index: u32| Vec3::X * 2.0 + 1e-4 * Vec2::from_angle(index as f32).extend(0.0);
    let edge = [Vec3::new(2.0, 0.0, -1e-4), Vec3::new(2.0, 0.0, 1e-4)];
    let positions = edge.into_iter().chain((0..FINS).map(tip)).collect();
    let triangles = (0..FINS).map(|index| [0, 1, 2 + index]).collect();
    let mut mesh = Mesh::new(Vertices::from_positions(positions), triangles);
    mesh.append(&shapes::icosphere(3));
    let mesh = Mesh::new(mesh.vertices, mesh.triangles);
    let options = vec![PartOptions { cards: Some(false), ..PartOptions::default() }];
    let source = SourceMesh::with_shared_vertices(&mesh, settings("").simplify, options, &[0, 1]);
    let (level, _) = Simplifier::new(&source).reduce(800, &Progress::default()).unwrap();
    let fins = level.source_triangles.iter().filter(|&&triangle| triangle < FINS).count();
    assert!((1..10).contains(&fins), "{fins}");
}

#[test]
fn levels_of_positions_alone_are_chosen_by_their_shape() {
    let chain = chain_of(bumpy_sphere(3), "simplify.positions_only = true");
    assert_eq!(chain.error_model, crate::settings::ErrorModel::Shape);
}
