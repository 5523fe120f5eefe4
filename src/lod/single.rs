//! One simplified copy of a whole model.

use std::time::{Duration, Instant};

use super::build::on_threads;
use super::descent::{Descent, Target};
use super::poses::Poses;
use super::shares::share_by_error;
use super::{ErrorKind, Stop, rules};
use crate::mesh::{Material, Model, Object};
use crate::progress::{Cancelled, Progress};
use crate::settings::ChainSettings;

pub struct Simplified {
    pub model: Model,
    /// Repeated objects count once.
    pub triangles: usize,
    /// The greatest of any placement, in the model's units.
    pub error: f32,
    pub error_kind: ErrorKind,
    pub stopped_by: Stop,
    /// How often a step was priced.
    pub evaluations: u64,
    pub simplifying: Duration,
    pub measuring: Duration,
    pub warnings: Vec<String>,
}

/// The triangles of level 0, with repeated objects counted once.
pub fn unique_triangles(model: &Model) -> usize {
    model.objects.iter().map(|object| object.levels[0].triangles.len()).sum()
}

/// Reduces level 0 of every object. A triangle target is shared so that their errors are alike.
pub fn simplify_model(
    model: &Model,
    target: Target,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Simplified, Cancelled> {
    let mut result = Simplified {
        model: model.clone(),
        triangles: 0,
        error: 0.0,
        error_kind: ErrorKind::Hausdorff,
        stopped_by: if let Target::Error(_) = target { Stop::Error } else { Stop::Target },
        evaluations: 0,
        simplifying: Duration::ZERO,
        measuring: Duration::ZERO,
        warnings: rules::unmatched(model, settings),
    };
    let scales = model.largest_scales();
    let size = |object: usize| model.objects[object].levels[0].triangles.len();
    let total = unique_triangles(model);
    on_threads(settings, || {
        let (mut shares, mut progress): (Vec<_>, _) =
            ((0..scales.len()).map(size).collect(), progress.clone());
        if let Some(budget) =
            target.triangles().filter(|&budget| shares.len() > 1 && budget < total)
        {
            let start = Instant::now();
            progress = progress.stage(0.5);
            shares = share_by_error(model, &scales, budget, settings, &progress)?;
            result.simplifying += start.elapsed();
        }
        // Small objects miss their shares most often, so they go first and the large make up for it.
        let mut order: Vec<_> = (0..shares.len()).collect();
        order.sort_by_key(|&object| shares[object]);
        let mut waiting: usize = shares.iter().sum();
        order.into_iter().try_for_each(|object| {
            let own = match target {
                Target::Error(error) => {
                    Target::Error(error / scales[object].max(f32::MIN_POSITIVE))
                }
                Target::Triangles(count) => {
                    let left = count.min(total).saturating_sub(result.triangles);
                    Target::Triangles((left * shares[object]).div_ceil(waiting.max(1)))
                }
            };
            waiting -= shares[object];
            let progress = progress.stage(size(object) as f32 / total.max(1) as f32);
            result.reduce_object(model, object, own, scales[object], settings, &progress)
        })
    })?;
    if let Target::Triangles(count) = target {
        result.stopped_by = match result.stopped_by {
            _ if result.triangles <= count => Stop::Target,
            Stop::Target => Stop::Minimum,
            obstacle => obstacle,
        };
    }
    if settings.simplify.positions_only {
        result.model.materials.iter_mut().for_each(drop_textures);
        result.model.images.clear();
    }
    Ok(result)
}

impl Simplified {
    fn reduce_object(
        &mut self,
        model: &Model,
        index: usize,
        target: Target,
        scale: f32,
        settings: &ChainSettings,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let start = Instant::now();
        let (object, mesh) = (&model.objects[index], &model.objects[index].levels[0]);
        let (source, poses) =
            (rules::source(model, index, mesh, settings), Poses::of(model, object));
        let mut descent = Descent::new(mesh, &source, &poses);
        let step = match descent.step(target, progress)? {
            Some(step) => step,
            None => descent.step(Target::Triangles(usize::MAX), progress)?.expect("a count is met"),
        };
        self.measuring += descent.time_measuring();
        self.simplifying += start.elapsed() - descent.time_measuring();
        self.evaluations += descent.simplifier.evaluations();

        // Triangles that are all points and lines leave nothing, and stay as they were.
        let (reduced, error) = match step.reduction.mesh.triangles.is_empty() {
            true => (mesh.clone(), 0.0),
            false => (step.reduction.mesh, step.error * scale),
        };
        let lost = rules::vanished_materials(model, mesh, &reduced, |_| false);
        self.warnings
            .extend(lost.iter().map(|material| format!("{:?} loses {material}", object.name)));
        self.triangles += reduced.triangles.len();
        if error > self.error {
            (self.error, self.error_kind) = (error, step.error_kind);
        }
        if !step.stopped_by.is_target_met() {
            self.stopped_by = step.stopped_by;
        }
        let (name, joints) = (object.name.clone(), object.joints.clone());
        self.model.objects[index] =
            Object { name, levels: vec![reduced], joints, ..Object::default() };
        Ok(())
    }
}

/// Without UVs nothing can be sampled.
fn drop_textures(material: &mut Material) {
    material.base_color_map = None;
    material.metallic_roughness_map = None;
    material.normal_map = None;
    material.occlusion_map = None;
    material.emissive_map = None;
}
