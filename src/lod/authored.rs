//! Levels that were not generated: those that came with the file, and those that replace others.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::hausdorff_error::HausdorffError;
use super::source_object::SourceObject;
use super::{Chain, Level, Origin, closest_morph};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::settings::MAX_LEVELS;

/// The object's levels as they are, with their measured errors and closest-point morphs.
pub fn authored_chain(source: &SourceObject, progress: &Progress) -> Result<Chain, Cancelled> {
    let object = source.object();
    let mut chain = source.chain_of_one();
    let coarse = object.levels[1..].iter().filter(|mesh| !mesh.triangles.is_empty());
    let mut meshes: BTreeMap<_, _> = (1..MAX_LEVELS).zip(coarse).collect();
    meshes.extend(object.replacements.iter().map(|(&number, mesh)| (number, mesh)));
    insert(&mut chain, meshes.into_iter().collect(), source, progress)?;
    Ok(Chain { is_authored: true, ..chain })
}

/// Puts the object's replacements in place of a generated chain's own levels.
pub fn with_replacements(
    mut chain: Chain,
    source: &SourceObject,
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let object = source.object();
    let meshes: Vec<_> = object.replacements.iter().map(|(&number, mesh)| (number, mesh)).collect();
    if !meshes.is_empty() {
        insert(&mut chain, meshes, source, &progress.stage(0.0))?;
    }
    Ok(chain)
}

/// Ends a chain with one of the object's own levels.
pub fn append(
    chain: &mut Chain,
    mesh: &Arc<Mesh>,
    source: &SourceObject,
    progress: &Progress,
) -> Result<(), Cancelled> {
    insert(chain, vec![(chain.levels.len(), mesh)], source, progress)
}

/// Makes each mesh the level of its number, from the finest on, and joins it to its neighbours.
fn insert(
    chain: &mut Chain,
    meshes: Vec<(usize, &Arc<Mesh>)>,
    source: &SourceObject,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let Chain { levels, diagnostics, .. } = chain;
    let name = &source.object().name;
    let hausdorff = HausdorffError::new(source.mesh(), &source.mesh().triangles, &source.poses);
    // Each mesh is measured twice.
    let progress = progress.stage(0.5 / meshes.len() as f32);
    for (wanted, mesh) in meshes {
        let number = wanted.min(levels.len());
        if number < wanted {
            let message = format!(
                "{name:?} has no level {}, so its level {wanted} is level {number}",
                wanted - 1
            );
            diagnostics
                .push(Diagnostic::new(Code::RenumberedLevel, message).object(name).level(number));
        }
        let finer = &mut levels[number - 1];
        if mesh.triangles.len() > finer.mesh.triangles.len() {
            let message =
                format!("level {number} of {name:?} has more triangles than the one before");
            diagnostics
                .push(Diagnostic::new(Code::HeavierLevel, message).object(name).level(number));
        }
        finer.morph = None;
        let error = hausdorff.error(mesh, &mesh.triangles, finer.error, &progress)?;
        let visible_error = source.visible_error(mesh, error, &progress)?.max(finer.visible_error);
        let origin = Origin::of_coarse_level(source.model(), mesh);
        let level = Level { mesh: mesh.clone(), error, visible_error, origin, ..Level::default() };
        levels.splice(number..levels.len().min(number + 1), [level]);
        for coarser in &mut levels[number..] {
            coarser.error = coarser.error.max(error);
            coarser.visible_error = coarser.visible_error.max(visible_error);
        }
    }

    let mut inexact = Vec::new();
    for number in 1..levels.len() {
        if let [.., finer, coarser] = &mut levels[..=number]
            && finer.morph.is_none()
        {
            let morph =
                finer.morph.insert(closest_morph::from_closest_points(&finer.mesh, &coarser.mesh));
            inexact.extend((!morph.exact).then(|| number.to_string()));
        }
    }
    if !inexact.is_empty() {
        let numbers = inexact.join(", ");
        let message = format!(
            "morphs of {name:?} cannot end exactly on level {numbers}, so a dither finishes them"
        );
        diagnostics.push(Diagnostic::new(Code::InexactMorph, message).object(name));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use glam::{Affine3A, Vec3};

    use super::*;
    use crate::lod::build_chains;
    use crate::mesh::{Material, Model, shapes};
    use crate::settings::ChainSettings;

    fn chain_of(
        mut levels: Vec<Mesh>,
        replacements: Vec<(usize, Mesh)>,
        regenerate: bool,
    ) -> Chain {
        let mut model = Model::from_mesh("shape", levels.remove(0), vec![Material::default()]);
        model.objects[0].levels.extend(levels.into_iter().map(Arc::new));
        model.objects[0]
            .replacements
            .extend(replacements.into_iter().map(|(n, mesh)| (n, Arc::new(mesh))));
        let settings = ChainSettings { regenerate, ..ChainSettings::default() };
        build_chains(&model, &settings, &Default::default(), &Progress::default())
            .unwrap()
            .remove(0)
    }

    fn ball(subdivisions: u32, radius: f32) -> Mesh {
        let mut mesh = shapes::icosphere(subdivisions);
        mesh.transform(Affine3A::from_scale(Vec3::splat(radius)));
        mesh
    }

    #[test]
    fn a_level_whose_corners_are_the_finer_ones_is_reached_exactly() {
        let chain = chain_of(vec![ball(2, 1.0), ball(0, 1.0)], Vec::new(), false);
        let morph = chain.levels[0].morph.as_ref().unwrap();
        let coarse = &chain.levels[1].mesh;
        assert!(morph.exact && chain.diagnostics.is_empty());
        let ends = morph.triangles.iter().map(|t| t.map(|v| morph.targets.positions[v as usize]));
        let drawn: Vec<_> = ends.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        assert_eq!(drawn.len(), 20);
        for [a, b, c] in coarse.triangles.iter().map(|&triangle| coarse.corners(triangle)) {
            assert!([[a, b, c], [b, c, a], [c, a, b]].iter().any(|turn| drawn.contains(turn)));
        }
        // The centres of an icosahedron's faces lie 0.205 inside its sphere.
        assert!((0.18..0.21).contains(&chain.levels[1].error), "{}", chain.levels[1].error);
    }

    #[test]
    fn an_unrelated_level_is_approached_and_then_dithered_to() {
        let floor = shapes::sheet(3, 3, |uv| (4.0 * uv - 2.0).extend(0.0));
        let chain = chain_of(vec![ball(2, 1.0), floor], Vec::new(), false);
        let morph = chain.levels[0].morph.as_ref().unwrap();
        assert!(!morph.exact && chain.diagnostics[0].message.contains("dither"));
        for (start, end) in
            chain.levels[0].mesh.vertices.positions.iter().zip(&morph.targets.positions)
        {
            assert!(end.distance(start.with_z(0.0)) < 1e-5);
        }
    }

    #[test]
    fn a_generated_level_can_be_replaced_and_errors_still_rise() {
        let authored = || vec![ball(4, 1.0), ball(0, 1.0)];
        let chain = chain_of(authored(), vec![(2, ball(1, 1.5))], true);
        let counts: Vec<_> = chain.levels.iter().map(|level| level.mesh.triangles.len()).collect();
        assert_eq!(counts[..3], [5120, 1280, 80]);
        assert!((0.5..0.52).contains(&chain.levels[2].error));
        assert!(chain.levels.is_sorted_by_key(|level| level.error));
        for [finer, _] in chain.levels.array_windows() {
            assert_eq!(finer.morph.as_ref().unwrap().triangles.len(), finer.mesh.triangles.len());
        }
        let chain = chain_of(authored(), vec![(5, ball(0, 0.5))], false);
        assert!(
            chain.levels.len() == 3 && chain.diagnostics[0].message.contains("level 5 is level 2")
        );
    }
}
