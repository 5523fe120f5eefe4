//! Attaches a proxy to its model's rig: the node that draws it, and the joints that move it.

use glam::{Affine3A, Quat, Vec3};

use crate::diagnostic::{Code, Diagnostic};
use crate::lod::source_object::SourceObject;
use crate::mesh::{Joint, Mesh, Model, Part, Vertices};
use crate::settings::ProxySettings;

/// Returns a diagnostic for whatever the proxy cannot keep.
pub fn attach(
    proxy: &mut Mesh,
    source: &SourceObject,
    level: usize,
    settings: &ProxySettings,
) -> Vec<Diagnostic> {
    let name = &source.object().name;
    let host = host(source.mesh());
    for part in &mut proxy.parts {
        part.node = host;
    }
    let (max_influences, max_joints) = settings.skin_limits(level);
    let joints =
        limit_skin(proxy, source.model(), &source.object().joints, max_influences, max_joints);

    let mut losses = Vec::new();
    if joints > max_joints {
        let message = format!(
            "the proxy of {name:?} uses {joints} joints, since no other joint is above any of them"
        );
        losses.push(Diagnostic::new(Code::MissedTarget, message));
    }
    // A glTF mesh takes its morph weights from one node.
    let shapes = &mut proxy.vertices.blend_shapes;
    let count = shapes.len();
    shapes.retain(|shape| Some(shape.node) == host);
    if shapes.len() < count {
        let message = format!(
            "the proxy of {name:?} is one mesh, so it keeps only {} of {count} morph targets",
            shapes.len()
        );
        losses.push(Diagnostic::new(Code::LostMorphTargets, message));
    }
    turn_normals_with_blend_shapes(proxy);
    losses.into_iter().map(|loss| loss.object(name).level(level)).collect()
}

/// Gives each blend shape the offsets that turn normals and tangents as it turns the surface.
fn turn_normals_with_blend_shapes(mesh: &mut Mesh) {
    let Mesh {
        vertices: Vertices { positions, normals, tangents, blend_shapes, .. },
        triangles,
        ..
    } = mesh;
    let smooth_normals = |positions: Vec<Vec3>| {
        Mesh::new(Vertices::from_positions(positions), triangles.clone()).with_smooth_normals()
    };
    let at_rest = smooth_normals(positions.clone()).vertices.normals;
    for shape in blend_shapes.iter_mut().filter(|shape| !shape.positions.is_empty()) {
        let moved =
            positions.iter().zip(&shape.positions).map(|(position, offset)| position + offset);
        let shaped = smooth_normals(moved.collect()).vertices.normals;
        let offset = |(vertex, direction): (usize, Vec3)| {
            let (from, to) = (at_rest[vertex], shaped[vertex]);
            let is_turned = from != to && from.is_normalized() && to.is_normalized();
            if is_turned {
                Quat::from_rotation_arc(from, to) * direction - direction
            } else {
                Vec3::ZERO
            }
        };
        shape.normals = normals.iter().copied().enumerate().map(offset).collect();
        shape.tangents = tangents.iter().map(|t| t.truncate()).enumerate().map(offset).collect();
    }
}

/// The node of the largest part, of those with blend shapes if there are any.
fn host(mesh: &Mesh) -> Option<usize> {
    let rank = |part: &&Part| {
        let has_shapes =
            mesh.vertices.blend_shapes.iter().any(|shape| Some(shape.node) == part.node);
        let areas =
            mesh.triangles[part.triangles.clone()].iter().map(|&t| mesh.area_normal(t).length());
        (has_shapes, areas.sum::<f32>().to_bits())
    };
    mesh.parts.iter().filter(|part| !part.triangles.is_empty()).max_by_key(rank)?.node
}

/// Folds joints into their ancestors and drops weak influences. The rest pose stays as it is. Returns
/// the number of joints in use.
fn limit_skin(
    mesh: &mut Mesh,
    model: &Model,
    joints: &[Joint],
    max_influences: usize,
    max_joints: usize,
) -> usize {
    if mesh.vertices.influence_sets.is_empty() {
        return 0;
    }
    let rest = model.rig.rest_pose();
    let palette = rest.palette(joints);
    let skins = |vertices: &Vertices| -> Vec<Affine3A> {
        (0..vertices.len()).map(|vertex| vertices.blended_joint(vertex, &palette)).collect()
    };
    let before = skins(&mesh.vertices);
    let (replacements, count) = fold_joints(mesh, model, joints, max_joints);

    let vertices = &mut mesh.vertices;
    for influences in vertices.influence_sets.iter_mut().flatten() {
        influences.joints = influences.joints.map(|joint| replacements[usize::from(joint)]);
    }
    vertices.normalize_influences();
    vertices.influence_sets.truncate(max_influences.div_ceil(4));
    for (index, set) in vertices.influence_sets.iter_mut().enumerate() {
        for influences in set {
            influences.weights[(max_influences - 4 * index).min(4)..].fill(0.0);
        }
    }
    vertices.normalize_influences();

    // A sword may be bound in the rest pose, and the hand that takes it over in another.
    for (vertex, (before, after)) in before.into_iter().zip(skins(vertices)).enumerate() {
        let correction = after.inverse() * before;
        if before != after && correction.is_finite() {
            vertices.positions[vertex] = correction.transform_point3(vertices.positions[vertex]);
            let turned =
                |direction: Vec3| correction.transform_vector3(direction).normalize_or(direction);
            vertices.normals[vertex] = turned(vertices.normals[vertex]);
            if let Some(tangent) = vertices.tangents.get_mut(vertex) {
                *tangent = turned(tangent.truncate()).extend(tangent.w);
            }
        }
    }
    count
}

/// For each joint, the one that takes over its vertices, and how many are then in use. The joint that
/// goes next is the one with the least leverage: the area that it and its descendants move, times that
/// area's distance from it. So fingers go before hands.
fn fold_joints(mesh: &Mesh, model: &Model, joints: &[Joint], max: usize) -> (Vec<u16>, usize) {
    let mut joint_of_node = vec![None; model.rig.nodes.len()];
    for (index, joint) in joints.iter().enumerate().rev() {
        joint_of_node[joint.node] = Some(index);
    }
    let parent_of = |joint: usize| {
        let parent = |&node: &usize| model.rig.nodes[node].parent;
        std::iter::successors(parent(&joints[joint].node), parent).find_map(|n| joint_of_node[n])
    };
    let parents: Vec<_> = (0..joints.len()).map(parent_of).collect();
    let rest = model.rig.rest_pose();
    let positions = rest.deform(&mesh.vertices, joints).positions;
    let mut leverages = vec![0.0; joints.len()];
    let mut is_used = vec![false; joints.len()];
    for &triangle in &mesh.triangles {
        let area = mesh.area_normal(triangle).length();
        for vertex in triangle.map(|vertex| vertex as usize) {
            for (joint, weight) in mesh.vertices.influences(vertex) {
                is_used[usize::from(joint)] = true;
                for moving in std::iter::successors(Some(usize::from(joint)), |&own| parents[own]) {
                    let pivot = rest.model_from_node[joints[moving].node].translation;
                    leverages[moving] += weight * area * positions[vertex].distance(pivot.into());
                }
            }
        }
    }

    let mut order: Vec<_> = (0..joints.len()).collect();
    order.sort_by(|&a, &b| f32::total_cmp(&leverages[a], &leverages[b]));
    let mut is_folded = vec![false; joints.len()];
    let survivor = |is_folded: &[bool], joint: Option<usize>| {
        std::iter::successors(joint, |&own| parents[own]).find(|&own| !is_folded[own])
    };
    let mut count = is_used.iter().filter(|&&is_used| is_used).count();
    for joint in order {
        if let Some(heir) = survivor(&is_folded, parents[joint]).filter(|_| count > max) {
            is_folded[joint] = true;
            count -= usize::from(is_used[joint] && is_used[heir]);
            is_used[heir] |= is_used[joint];
        }
    }
    let replacement = |joint| survivor(&is_folded, Some(joint)).expect("roots stay") as u16;
    ((0..joints.len()).map(replacement).collect(), count)
}
