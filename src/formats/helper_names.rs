//! Meshes whose names tell an engine that they are not to be drawn: colliders, occluders and
//! navigation meshes.

use std::sync::Arc;

use glam::Affine3A;

use super::error::Fault;
use super::source::{Draw, SourceFile};
use super::{binding, limits};
use crate::diagnostic::Code;
use crate::mesh::HelperMesh;

/// Unreal's convex hull, box, capsule and sphere.
const UNREAL_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "UCP_", "USP_"];
/// Godot's hints for meshes that are not drawn.
const GODOT_HINTS: [&str; 4] = ["colonly", "convcolonly", "occonly", "navmesh"];

/// For one of Unreal's collision shapes, its prefix and the rest of its name.
pub fn split_unreal_prefix(name: &str) -> Option<(&str, &str)> {
    name.split_at_checked(4).filter(|(prefix, _)| UNREAL_PREFIXES.contains(prefix))
}

/// Whether a name has one of Godot's import hints, as in `Wall-col` or Blender's copy `Wall-col.001`.
pub fn has_godot_hint(name: &str, hint: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || " ._".contains(c));
    name.contains(&format!("${hint}"))
        || unnumbered.strip_suffix(hint).is_some_and(|rest| rest.ends_with(['-', '_']))
}

fn is_helper(name: &str) -> bool {
    split_unreal_prefix(name).is_some() || GODOT_HINTS.iter().any(|hint| has_godot_hint(name, hint))
}

/// Moves the helpers from the file's draws to its model, unless it has nothing else.
pub(super) fn set_helpers_aside(source: &mut SourceFile) -> Result<(), Fault> {
    let nodes = &source.model.rig.nodes;
    let draws_helper = |draw: &Draw| is_helper(&nodes[draw.node].name);
    if source.draws.iter().all(draws_helper) {
        return Ok(());
    }
    let mut triangles = 0;
    for draw in source.draws.extract_if(.., |draw| draws_helper(draw)) {
        triangles += draw.geometry.mesh.triangles.len() * draw.copies();
        limits::TRIANGLES.check(triangles)?;
        let node = draw.node;
        let mut mesh = binding::transformed_mesh(draw, Affine3A::IDENTITY);
        mesh.vertices.influence_sets.clear();
        source.model.helpers.push(HelperMesh { node, mesh: Arc::new(mesh) });
    }
    let count = source.model.helpers.len();
    if count > 0 {
        let message = format!("collision meshes are not drawn, but exports keep them ({count})");
        source.inputs.warn(Code::CollisionMesh, message);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_are_known_by_the_names_that_engines_look_for() {
        for name in ["UCX_Rock_00", "Body-colonly", "Body_ConvColOnly.001", "a$navmesh b"] {
            assert!(is_helper(name), "{name}");
        }
        for name in ["Body-col", "colonly", "ucx_lamp", "Würfel"] {
            assert!(!is_helper(name), "{name}");
        }
    }
}
