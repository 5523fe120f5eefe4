//! Loading, simplifying and saving a model, and building its levels.

use std::path::Path;
use std::time::Duration;

use rayon::prelude::*;

use super::model_builder::check_triangles;
use super::{
    Baked, Chain, Error, ImportOptions, Material, Mesh, Options, Progress, Progressive, Target,
};
use crate::mesh::{self, Vertices};
use crate::pipeline::{self, Asset};
use crate::progress::Cancelled;
use crate::settings::Settings;
use crate::{diagnostic, formats, lod};

/// Objects with their materials, placements and rig.
#[derive(Clone, Debug)]
pub struct Model {
    inner: mesh::Model,
    /// The messages of the model's diagnostics.
    warnings: Vec<String>,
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

impl Model {
    pub(super) fn new(inner: mesh::Model) -> Self {
        Self { warnings: diagnostic::messages(&inner.diagnostics), inner }
    }

    /// Reads a glTF, GLB, OBJ, PLY, STL or FBX file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, &ImportOptions::default())
    }

    /// [`Self::load`], with a choice of up axis, units and more.
    pub fn load_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self, Error> {
        let model = formats::read_model(path.as_ref(), &options.0);
        model.map(Self::new).map_err(|error| Error::Read(error.into()))
    }

    /// A model of one object, from triangles that are counter-clockwise from the front.
    /// [`ModelBuilder`](super::ModelBuilder) also takes normals, UVs, colours and materials.
    pub fn from_triangles(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let vertices = Vertices::from_positions(bytemuck::cast_slice(positions).to_vec());
        check_triangles(&vertices.positions, triangles)?;
        let mesh = mesh::Mesh::new(vertices, triangles.to_vec());
        Ok(Self::new(mesh::Model::from_mesh("mesh", mesh, vec![mesh::Material::default()])))
    }

    /// Writes a GLB, OBJ, PLY or STL file, by its extension, but never over one of the inputs.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        formats::write_model(path.as_ref(), &self.inner).map_err(|error| Error::Write(error.into()))
    }

    /// Everything in its file that is not kept, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Level 0 of each object.
    pub fn meshes(&self) -> Vec<Mesh> {
        self.inner.objects.iter().map(|object| Mesh(object.levels[0].clone())).collect()
    }

    /// The materials that the parts of the model's meshes index, at every level.
    pub fn materials(&self) -> Vec<Material> {
        let mesh::Model { materials, images, .. } = &self.inner;
        materials.iter().map(|material| Material::from_internal(material, images)).collect()
    }

    /// Makes one simplified copy, and measures its error.
    pub fn simplify(&self, target: Target, options: &Options) -> Result<Simplified, Error> {
        self.simplify_with_progress(target, options, &Progress::default())
    }

    /// [`Self::simplify`], which another thread can watch and cancel.
    pub fn simplify_with_progress(
        &self,
        target: Target,
        options: &Options,
        progress: &Progress,
    ) -> Result<Simplified, Error> {
        let target = target.checked()?.for_model(&self.inner);
        let result = lod::simplify_model(&self.inner, target, 0.0, &options.0, &progress.0)
            .map_err(|Cancelled| Error::Cancelled)?;
        Ok(Simplified {
            model: Self::new(result.model),
            error: result.error,
            obstacle: (!result.stopped_by.is_target_met()).then(|| result.stopped_by.explanation()),
            evaluations: result.evaluations,
            time: result.simplifying,
            warnings: diagnostic::messages(&result.diagnostics),
        })
    }

    /// Builds a chain for each object, in the order of [`Self::meshes`]. Proxy levels need materials
    /// of their own, so only [`Self::bake`] builds those.
    pub fn build_chains(&self, options: &Options) -> Vec<Chain> {
        let chains =
            lod::build_chains(&self.inner, &options.0, &Default::default(), &Default::default());
        chains.expect("nobody can cancel it").into_iter().map(Chain::new).collect()
    }

    /// Builds the same chains as [`Self::build_chains`], and keeps them with the model so that they
    /// can be saved. Another thread can watch and cancel it. Options that ask for impostors are an
    /// error, since those are drawn on a GPU.
    pub fn bake(&self, options: &Options, progress: &Progress) -> Result<Baked, Error> {
        let settings = Settings { chain: options.0.clone(), ..Settings::default() };
        match Asset::build(self.inner.clone(), &settings, &Default::default(), &progress.0) {
            Ok(asset) => Ok(Baked::new(asset)),
            Err(pipeline::Error::Cancelled(_)) => Err(Error::Cancelled),
            Err(error) => Err(Error::Invalid(error.to_string())),
        }
    }

    /// Builds a progressive mesh of each object in its rest pose, in the order of [`Self::meshes`].
    pub fn build_progressive(&self, options: &Options) -> Vec<Progressive> {
        let build = |object| {
            lod::progressive::Progressive::build(
                &self.inner,
                object,
                &options.0,
                &Default::default(),
            )
        };
        let built = (0..self.inner.objects.len()).into_par_iter().map(build);
        built.map(|mesh| Progressive(mesh.expect("nobody can cancel it"))).collect()
    }
}
