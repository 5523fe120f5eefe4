//! Ending a model's chains with impostors.

use std::cmp::Reverse;

use super::Error;
use crate::diagnostic::{Code, Diagnostic};
use crate::lod::{Chain, Impostor};
use crate::mesh::Model;
use crate::progress::Progress;
use crate::settings::{ChainSettings, ImpostorSettings};

/// What draws the views of impostors. It is the one step of a build that needs a GPU.
pub trait ImpostorBackend: Sync {
    /// Prepares to draw the objects of `model`.
    fn baker<'a>(
        &'a self,
        model: &'a Model,
        settings: ImpostorSettings,
    ) -> Result<BakeImpostor<'a>, Error>;
}

/// Bakes the impostor of one of a model's chains.
pub type BakeImpostor<'a> = Box<dyn FnMut(&Chain) -> Result<Impostor, Error> + 'a>;

/// Appends an impostor to each chain that can have one, until the memory for atlases runs out.
pub(super) fn append_impostors(
    model: &Model,
    chains: &mut [Chain],
    chain_settings: &ChainSettings,
    backend: &dyn ImpostorBackend,
    progress: &Progress,
) -> Result<Vec<Diagnostic>, Error> {
    let settings = chain_settings.impostors;
    let mut bake = backend.baker(model, settings)?;
    // An atlas is two maps of four bytes a texel, and a third as much again for their mips.
    let atlas_bytes = u64::from(settings.grid() * settings.view_px).pow(2) * 8 * 4 / 3;
    let mut atlases_left = (u64::from(settings.memory_mib) << 20) / atlas_bytes;
    let mut over_memory = 0;
    let mut diagnostics = Vec::new();
    for index in by_triangles_saved(model, chains) {
        let object = &model.objects[index];
        let name = &object.name;
        let chain = &mut chains[index];
        let finest = &chain.levels[0].mesh;
        let is_worthwhile = finest.triangles.len() > 2 && chain.sphere.radius > 0.0;
        if finest.vertices.deforms() {
            let message = format!("\"{name}\" has no impostor, since a picture cannot be posed");
            diagnostics.push(Diagnostic::new(Code::AnimatedImpostor, message).object(name));
        } else if is_worthwhile && atlases_left == 0 {
            over_memory += 1;
        } else if is_worthwhile {
            atlases_left -= 1;
            let asked_for = chain.is_authored
                || !object.replacements.is_empty()
                || !chain_settings.has_default_targets()
                || chain_settings.plans.contains_key(name)
                || chain_settings.proxies.is_enabled();
            let before = chain.levels.len();
            chain.append_impostor(bake(chain)?, asked_for);
            let level = chain.meshes().len();
            if level < before {
                let message = format!(
                    "\"{name}\" has an impostor as its level {level}, in place of the meshes from \
                     there on"
                );
                let replaced = Diagnostic::new(Code::ImpostorReplacesLevels, message);
                diagnostics.push(replaced.object(name).level(level));
            }
        }
        progress.advance(1.0 / chains.len() as f32)?;
    }
    if over_memory > 0 {
        let message = format!(
            "{over_memory} objects of \"{}\" have no impostor, since their atlases would pass {} MiB; \
             allow more memory, or use fewer or smaller views",
            model.name, settings.memory_mib
        );
        let limit = ImpostorSettings::memory_mib.info.key();
        diagnostics.push(Diagnostic::new(Code::ImpostorMemory, message).setting(limit));
    }
    Ok(diagnostics)
}

/// The objects' indices, beginning with the one whose impostor saves the most triangles.
fn by_triangles_saved(model: &Model, chains: &[Chain]) -> Vec<usize> {
    let mut savings = vec![0; chains.len()];
    for placement in &model.placements {
        let coarsest = chains[placement.object].levels.last();
        savings[placement.object] += coarsest.map_or(0, |level| level.mesh.triangles.len());
    }
    let mut order: Vec<_> = (0..chains.len()).collect();
    order.sort_by_key(|&object| Reverse(savings[object]));
    order
}
