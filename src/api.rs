//! The public API: opaque wrappers, so that what is inside them can change.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use crate::mesh::distance::TriangleBvh;
use crate::mesh::{self, Material, Vertices};
use crate::progress::Progress;
use crate::select::ErrorTolerance;
use crate::settings::{ChainSettings, ImportSettings, TargetDisplay};
use crate::{formats, lod};

/// Why something could not be done. Its message is one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read as a model.
    #[error(transparent)]
    Read(Box<dyn std::error::Error + Send + Sync>),
    /// A file could not be written. Whatever stood at its path is unchanged.
    #[error(transparent)]
    Write(Box<dyn std::error::Error + Send + Sync>),
    /// An argument or option is outside its range.
    #[error("{0}")]
    Invalid(String),
}

/// Objects with their materials, placements and rig.
#[derive(Clone, Debug)]
pub struct Model(mesh::Model);

/// One object's triangles at one level, in the object's own space.
#[derive(Clone, Debug)]
pub struct Mesh(Arc<mesh::Mesh>);

/// How to simplify, and which levels a chain has.
#[derive(Clone, Debug, Default)]
pub struct Options(ChainSettings);

/// How far to simplify a whole model. Repeated objects count once.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// At most this many triangles.
    Triangles(usize),
    /// At most this share of the triangles.
    Ratio(f32),
    /// As few triangles as keep the measured error within this, in the model's units.
    Error(f32),
}

/// The result of [`Model::simplify`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simplified {
    /// The model with each object simplified.
    pub model: Model,
    /// In the model's units: a bound on the Hausdorff distance, or with leaf cards a coverage error.
    pub error: f32,
    /// Why the target was missed, if it was.
    pub obstacle: Option<&'static str>,
    /// How often a step was priced.
    pub evaluations: u64,
    /// The time that simplifying took, without measuring the error.
    pub time: Duration,
    /// What was lost, a sentence each.
    pub warnings: Vec<String>,
}

/// One object's levels.
#[derive(Clone, Debug)]
pub struct Chain(lod::Chain);

/// A perspective view, for choosing levels.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    /// The viewport's height.
    pub height_px: u32,
    /// The vertical field of view.
    pub fov_deg: f32,
    /// The most that a level's error may cover.
    pub tau_px: f32,
}

/// One level of a [`Chain`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Level {
    /// What is drawn.
    pub mesh: Mesh,
    /// Against level 0, in the object's units. It never falls along a chain.
    pub error: f32,
}

/// One object as a base mesh and vertex splits. It starts with all of them made.
#[derive(Clone, Debug)]
pub struct Progressive(lod::progressive::Progressive);

impl Model {
    /// Reads a glTF, GLB, OBJ, PLY, STL or FBX file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let model = formats::read_model(path.as_ref(), &ImportSettings::default());
        model.map(Self).map_err(|error| Error::Read(error.into()))
    }

    /// A model of one object, from triangles that are counter-clockwise from the front.
    pub fn from_triangles(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let cause = if triangles.is_empty() {
            "there are no triangles"
        } else if !positions.as_flattened().iter().all(|x| x.abs() <= formats::MAX_COORDINATE) {
            "a position is not a finite number within 1e9 of the origin"
        } else if triangles.as_flattened().iter().any(|&index| index as usize >= positions.len()) {
            "an index is past the last position"
        } else {
            let vertices = Vertices::from_positions(bytemuck::cast_slice(positions).to_vec());
            let mesh = mesh::Mesh::new(vertices, triangles.to_vec());
            return Ok(Self(mesh::Model::from_mesh("mesh", mesh, vec![Material::default()])));
        };
        Err(Error::Invalid(cause.into()))
    }

    /// Writes a GLB, OBJ, PLY or STL file, by its extension, but never over one of the inputs.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        formats::write_model(path.as_ref(), &self.0).map_err(|error| Error::Write(error.into()))
    }

    /// Everything in its file that is not kept, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Level 0 of each object.
    pub fn meshes(&self) -> Vec<Mesh> {
        self.0.objects.iter().map(|object| Mesh(object.levels[0].clone())).collect()
    }

    /// Makes one simplified copy, and measures its error.
    pub fn simplify(&self, target: Target, options: &Options) -> Result<Simplified, Error> {
        let total = lod::unique_triangles(&self.0);
        let target = match target {
            Target::Triangles(count) => {
                ChainSettings::TRIANGLES.check(count).map(lod::ReductionTarget::Triangles)
            }
            Target::Ratio(ratio) => ChainSettings::SHARE
                .check(ratio)
                .map(|r| lod::ReductionTarget::share_of(total, r.into())),
            Target::Error(error) => {
                ChainSettings::ERROR.check(error).map(lod::ReductionTarget::Error)
            }
        };
        let target = target.map_err(|refusal| Error::Invalid(format!("the target {refusal}")))?;
        let result = lod::simplify_model(&self.0, target, &options.0, &Progress::default());
        let result = result.expect("nobody can cancel it");
        Ok(Simplified {
            model: Self(result.model),
            error: result.error,
            obstacle: (!result.stopped_by.is_target_met()).then(|| result.stopped_by.explanation()),
            evaluations: result.evaluations,
            time: result.simplifying,
            warnings: result.warnings,
        })
    }

    /// Builds a chain for each object, in the order of [`Self::meshes`].
    pub fn build_chains(&self, options: &Options) -> Vec<Chain> {
        let chains = lod::build_chains(&self.0, &options.0, &Progress::default());
        chains.expect("nobody can cancel it").into_iter().map(Chain).collect()
    }

    /// Builds a progressive mesh of each object in its rest pose, in the order of [`Self::meshes`].
    pub fn build_progressive(&self, options: &Options) -> Vec<Progressive> {
        let build = |object| {
            lod::progressive::Progressive::build(&self.0, object, &options.0, &Progress::default())
        };
        let built = (0..self.0.objects.len()).into_par_iter().map(build);
        built.map(|mesh| Progressive(mesh.expect("nobody can cancel it"))).collect()
    }
}

impl Progressive {
    /// How many splits lead from the base mesh to the full one.
    pub fn most_splits(&self) -> usize {
        self.0.splits()
    }

    /// Leaves this many splits made, or all. It takes time in proportion to the change.
    pub fn set_splits(&mut self, splits: usize) {
        self.0.move_to(self.0.splits().saturating_sub(splits), &mut Default::default());
    }

    /// A copy of the mesh as it is now.
    pub fn mesh(&self) -> Mesh {
        let mut whole = mesh::Mesh::default();
        self.0.parts().for_each(|part| whole.append(&self.0.mesh().extract(&part)));
        Mesh(Arc::new(whole))
    }
}

impl Mesh {
    /// One for each vertex. Vertices on a seam share a position.
    pub fn positions(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.0.vertices.positions)
    }

    /// Indices into [`Self::positions`], counter-clockwise from the front.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    /// The distance from each point to the closest point of this surface.
    pub fn distances(&self, points: &[[f32; 3]]) -> Vec<f32> {
        let index = TriangleBvh::of(&self.0);
        let distance =
            |&point: &[f32; 3]| index.closest(point.into()).map_or(f32::INFINITY, |c| c.distance);
        points.par_iter().map(distance).collect()
    }
}

impl Options {
    /// Reads options such as `simplify.quality = "fast"`. `docs/simplification.md` lists the keys.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        let settings: ChainSettings =
            toml::from_str(text).map_err(|e| Error::Invalid(e.message().into()))?;
        settings.check().map_err(Error::Invalid)?;
        Ok(Self(settings))
    }
}

impl Chain {
    /// Finest first. Level 0 is the source, unchanged.
    pub fn levels(&self) -> Vec<Level> {
        let level =
            |level: &lod::Level| Level { mesh: Mesh(level.mesh.clone()), error: level.error };
        self.0.levels.iter().map(level).collect()
    }

    /// The coarsest level whose error is within τ, for an unscaled copy whose bounding sphere's
    /// centre is this far from the eye.
    pub fn select(&self, distance: f32, screen: Screen) -> usize {
        let display =
            TargetDisplay { size: glam::UVec2::splat(screen.height_px), fov_deg: screen.fov_deg };
        let tolerance = ErrorTolerance::new(screen.tau_px);
        let to_surface = distance - self.0.sphere.radius;
        let is_within = |level: &lod::Level| {
            tolerance.min_distance(level.error, display.focal_px()) <= to_surface
        };
        self.0.levels.iter().rposition(is_within).unwrap_or(0)
    }

    /// What its levels lose, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::{LodInfo, LodThresholds};

    #[test]
    fn levels_are_selected_where_the_viewer_switches_and_splits_lead_to_the_source() {
        let model = Model(mesh::Model::from_mesh(
            "ball",
            mesh::shapes::icosphere(3),
            vec![Material::default()],
        ));
        let (chain, settings) = (&model.build_chains(&Options::default())[0], Default::default());
        let lod_info =
            LodInfo::new(&model.0, &lod::ModelLods::Chains(vec![chain.0.clone()]), 0, 1.0);
        let screen = Screen { height_px: 720, fov_deg: 60.0, tau_px: 1.0 };
        let switches: Vec<_> = LodThresholds::new(&lod_info, &settings)
            .switches(&lod_info, settings.display)
            .collect();
        assert!(switches.len() > 1);
        for (from, switch) in switches.iter().enumerate() {
            assert_eq!(
                [0.999, 1.001].map(|side| chain.select(side * switch.distance, screen)),
                [from, from + 1]
            );
        }

        let mut progressive = model.build_progressive(&Options::default()).remove(0);
        let counts = [0, 10, usize::MAX].map(|splits| {
            progressive.set_splits(splits);
            progressive.mesh().triangles().len()
        });
        assert_eq!(counts, [4, 24, 1280]);
    }
}
