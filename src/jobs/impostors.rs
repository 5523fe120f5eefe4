//! Ending an asset's chains with impostors.

use super::{Asset, JobError};
use crate::lod::ModelLods;
use crate::progress::Progress;
use crate::render::{Gpu, GpuError, ImpostorBaker};
use crate::settings::ImpostorSettings;

impl Asset {
    /// Does nothing unless the settings ask for them.
    pub(super) fn with_impostors(
        mut self,
        settings: ImpostorSettings,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let (true, ModelLods::Chains(chains)) = (settings.enabled, &mut self.lods) else {
            progress.advance(1.0)?;
            return Ok(self);
        };
        let mut baker = ImpostorBaker::new(gpu.ok_or(GpuError::NoAdapter)?, &self.model, settings)?;

        // Two maps of four bytes a texel, and a third as much again for their mips.
        let bytes = u64::from(settings.grid() * settings.view_px).pow(2) * 8 * 4 / 3;
        let mut room = (u64::from(settings.memory_mib) << 20) / bytes;
        // The objects that save the most triangles go first, in case there is not room for all.
        let mut savings = vec![0; chains.len()];
        for placement in &self.model.placements {
            let coarsest = chains[placement.object].levels.last();
            savings[placement.object] += coarsest.map_or(0, |level| level.mesh.triangles.len());
        }
        let mut order: Vec<_> = (0..chains.len()).collect();
        order.sort_by_key(|&object| std::cmp::Reverse(savings[object]));

        let (mut warnings, mut left_out) = (Vec::new(), 0);
        for index in order {
            let (object, chain) = (&self.model.objects[index], &mut chains[index]);
            let (name, finest) = (&object.name, &chain.levels[0].mesh);
            if finest.vertices.deforms() {
                warnings
                    .push(format!("\"{name}\" has no impostor, since a picture cannot be posed"));
            } else if finest.triangles.len() > 2 && chain.sphere.radius > 0.0 {
                match room.checked_sub(1) {
                    Some(rest) => {
                        room = rest;
                        chain.append_impostor(baker.bake(chain)?);
                        if object.levels.len() > 1 {
                            warnings.push(format!(
                                "\"{name}\" has an impostor as its level {}, in place of any authored \
                                 levels from there on and of any thresholds in its file",
                                chain.meshes().len()
                            ));
                        }
                    }
                    None => left_out += 1,
                }
            }
            progress.advance(1.0 / savings.len() as f32)?;
        }
        if left_out > 0 {
            warnings.push(format!(
                "{left_out} objects of \"{}\" have no impostor, since their atlases would pass {} MiB; \
                 allow more memory, or use fewer or smaller views",
                self.model.name, settings.memory_mib
            ));
        }
        self.model.warnings.extend(warnings);
        Ok(self)
    }
}
