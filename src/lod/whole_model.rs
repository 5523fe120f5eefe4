//! Simplifies a whole model to one target, as `lodscope simplify` does.

use std::time::{Duration, Instant};

use super::build::on_threads;
use super::level_builder::{LevelBuilder, ReductionTarget};
use super::source_object::SourceObject;
use super::triangle_budget::distribute_triangle_budget;
use super::{ErrorKind, Level, StopReason, proxy, rules};
use crate::diagnostic::Diagnostic;
use crate::mesh::{Material, Model, Object};
use crate::progress::{Cancelled, Progress};
use crate::raster::MaterialSamplers;
use crate::settings::ChainSettings;
use crate::simplify::SourceMesh;

/// A simplified model, and what it cost.
pub struct Simplified {
    pub model: Model,
    /// The triangles that are left, with repeated objects counted once.
    pub triangles: usize,
    /// The greatest error of any placement, in the model's units.
    pub error: f32,
    pub error_kind: ErrorKind,
    /// Likewise the greatest visible error.
    pub visible_error: f32,
    pub stopped_by: StopReason,
    /// The number of collapse costs evaluated.
    pub evaluations: u64,
    pub simplifying: Duration,
    pub measuring: Duration,
    pub diagnostics: Vec<Diagnostic>,
}

/// The triangles of level 0, with repeated objects counted once.
pub fn unique_triangles(model: &Model) -> usize {
    model.objects.iter().map(|object| object.levels[0].triangles.len()).sum()
}

/// Reduces level 0 of every object. A triangle target is divided among the objects so that their
/// errors are alike. `min_pixel_size` is the side of the smallest pixel at which the result will be
/// seen, or zero if that is not known.
pub fn simplify_model(
    model: &Model,
    target: ReductionTarget,
    min_pixel_size: f32,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Simplified, Cancelled> {
    let error_model = match target {
        ReductionTarget::Triangles(_) => settings.error_model_in_force(),
        ReductionTarget::Error(error_model, _) => error_model,
    };
    let settings = &ChainSettings { error_model, ..settings.clone() };
    let mut result = Simplified {
        model: model.clone(),
        triangles: 0,
        error: 0.0,
        error_kind: ErrorKind::Hausdorff,
        visible_error: 0.0,
        stopped_by: if let ReductionTarget::Error(..) = target {
            StopReason::Error
        } else {
            StopReason::Target
        },
        evaluations: 0,
        simplifying: Duration::ZERO,
        measuring: Duration::ZERO,
        diagnostics: rules::unmatched(model, settings),
    };
    let scales = model.largest_scales();
    let materials = MaterialSamplers::new(model);
    let size = |object: usize| model.objects[object].levels[0].triangles.len();
    let total = unique_triangles(model);
    on_threads(settings, || {
        let mut shares: Vec<_> = (0..scales.len()).map(size).collect();
        let mut progress = progress.clone();
        if let Some(budget) =
            target.triangles().filter(|&budget| shares.len() > 1 && budget < total)
        {
            let start = Instant::now();
            progress = progress.stage(0.5);
            shares = distribute_triangle_budget(&materials, &scales, budget, settings, &progress)?;
            result.simplifying += start.elapsed();
        }
        // Small objects miss their shares most often, so they go first and the large make up for it.
        let mut order: Vec<_> = (0..shares.len()).collect();
        order.sort_by_key(|&object| shares[object]);
        let mut remaining_shares: usize = shares.iter().sum();
        order.into_iter().try_for_each(|object| {
            let scale = scales[object].max(f32::MIN_POSITIVE);
            let object_target = match target {
                ReductionTarget::Error(error_model, error) => {
                    ReductionTarget::Error(error_model, error / scale)
                }
                ReductionTarget::Triangles(count) => {
                    let left = count.min(total).saturating_sub(result.triangles);
                    ReductionTarget::Triangles(
                        (left * shares[object]).div_ceil(remaining_shares.max(1)),
                    )
                }
            };
            remaining_shares -= shares[object];
            let progress = progress.stage(size(object) as f32 / total.max(1) as f32);
            let source = SourceObject::new(&materials, object, settings.views);
            if settings.proxies.is_enabled() {
                let pixel_size = min_pixel_size / scale;
                return result.bake_object(
                    &source,
                    object_target,
                    pixel_size,
                    scale,
                    settings,
                    &progress,
                );
            }
            let start = Instant::now();
            let prepared =
                source.prepare(settings, min_pixel_size / scale, &progress.stage(0.1))?;
            result.simplifying += start.elapsed();
            result.reduce_object(
                &source,
                &prepared,
                object_target,
                scales[object],
                &progress.stage(0.9),
            )
        })
    })?;
    if let ReductionTarget::Triangles(count) = target {
        result.stopped_by = match result.stopped_by {
            _ if result.triangles <= count => StopReason::Target,
            StopReason::Target => StopReason::Minimum,
            reason => reason,
        };
    }
    if settings.proxies.is_enabled() {
        result.model.remove_unused_materials();
    } else if settings.simplify.positions_only {
        for material in &mut result.model.materials {
            drop_textures(material);
        }
        result.model.images.clear();
    }
    Ok(result)
}

impl Simplified {
    fn reduce_object(
        &mut self,
        source: &SourceObject,
        prepared: &SourceMesh,
        target: ReductionTarget,
        scale: f32,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let start = Instant::now();
        let model = source.model();
        let object = source.object();
        let mesh = &object.levels[0];
        let mut builder = LevelBuilder::new(source, prepared);
        let measured = match builder.next_level(target, progress)? {
            Some(measured) => measured,
            None => builder
                .next_level(ReductionTarget::Triangles(usize::MAX), progress)?
                .expect("a count is met"),
        };
        self.measuring += builder.time_measuring();
        self.simplifying += start.elapsed() - builder.time_measuring();
        self.evaluations += builder.evaluations();

        // A mesh of only degenerate triangles reduces to nothing, so it is kept as it was.
        let level = if measured.reduction.mesh.triangles.is_empty() {
            Level { mesh: mesh.clone(), stopped_by: measured.stopped_by, ..Level::default() }
        } else {
            let label = format!("{:?}", object.name);
            let lost =
                rules::lost_materials(model, &label, mesh, &measured.reduction.mesh, |_| false);
            Level {
                mesh: measured.reduction.mesh,
                error: measured.error,
                error_kind: measured.error_kind,
                visible_error: measured.visible_error,
                stopped_by: measured.stopped_by,
                diagnostics: lost.into_iter().map(|lost| lost.object(&object.name)).collect(),
                ..Level::default()
            }
        };
        self.replace_object(source, level, scale);
        Ok(())
    }

    /// Replaces an object with its proxy. `pixel_size` is the side of the smallest pixel at which it
    /// will be seen, or zero.
    fn bake_object(
        &mut self,
        source: &SourceObject,
        target: ReductionTarget,
        pixel_size: f32,
        scale: f32,
        settings: &ChainSettings,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let start = Instant::now();
        let baked = proxy::bake_alone(source, target, pixel_size, settings, progress)?;
        self.simplifying += start.elapsed();
        let level = match baked {
            Some(baked) => baked.add_to(&mut self.model, &source.object().name),
            None => Level { mesh: source.object().levels[0].clone(), ..Level::default() },
        };
        self.replace_object(source, level, scale);
        Ok(())
    }

    fn replace_object(&mut self, source: &SourceObject, level: Level, scale: f32) {
        self.diagnostics.extend(level.diagnostics);
        self.triangles += level.mesh.triangles.len();
        self.visible_error = self.visible_error.max(level.visible_error * scale);
        if level.error * scale > self.error {
            self.error = level.error * scale;
            self.error_kind = level.error_kind;
        }
        if !level.stopped_by.is_target_met() {
            self.stopped_by = level.stopped_by;
        }
        let Object { name, joints, .. } = source.object().clone();
        self.model.objects[source.index] =
            Object { name, levels: vec![level.mesh], joints, ..Object::default() };
    }
}

/// Removes a material's textures, which a mesh without UVs cannot sample.
fn drop_textures(material: &mut Material) {
    material.base_color_map = None;
    material.metallic_roughness_map = None;
    material.normal_map = None;
    material.occlusion_map = None;
    material.emissive_map = None;
}
