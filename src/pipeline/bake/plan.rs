//! Which models a bake reads, and where each one's files go.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::formats::{self, ExportFormat, WriteError};
use crate::pipeline::model_files::{self, ModelFile};
use crate::pipeline::{BuildSettings, Error};
use crate::scene::Workspace;
use crate::settings::{Engine, Representation};

/// What the user asks a bake to write.
pub struct Outputs {
    /// The file to write, or a folder for one file an input.
    pub path: PathBuf,
    /// A folder for a file of each level.
    pub split: Option<PathBuf>,
    pub engine: Option<Engine>,
}

pub struct Plan {
    pub(super) models: Vec<ModelFile>,
    pub(super) outputs: Outputs,
    output_is_file: bool,
    extension: &'static str,
    /// The inputs that would be written to each destination, by [`destination_key`].
    inputs_by_destination: BTreeMap<String, Vec<PathBuf>>,
    /// The input files, with links resolved.
    resolved_inputs: BTreeSet<PathBuf>,
}

impl Plan {
    /// Lists the workspace's models, and checks that `outputs` can take them.
    pub fn new(workspace: &Workspace, outputs: Outputs) -> Result<Self, Error> {
        let is_clusters = workspace.settings.geometry.kind == Representation::Clusters;
        if is_clusters && outputs.has_level_files() {
            return Err(Error::Usage("a cluster file has no --split or --engine".into()));
        }
        // A heightmap beside models is only their ground, and is skipped. A lone heightmap is kept,
        // so that the error names it.
        let model_inputs = BuildSettings::of(workspace).inputs;
        let inputs = if model_inputs.is_empty() { &workspace.inputs } else { &model_inputs };
        if inputs.is_empty() {
            return Err(Error::Usage("name at least one model to bake".into()));
        }

        let output = &outputs.path;
        let extension = if is_clusters { "lodc" } else { "glb" };
        let output_is_file = output.extension().is_some() && !output.is_dir();
        let has_extension = if is_clusters {
            formats::is_cluster_file(output)
        } else {
            ExportFormat::of(output).is_ok_and(ExportFormat::holds_levels)
        };
        if output_is_file && !has_extension {
            let output = output.display();
            let endings = if is_clusters { ".lodc" } else { ".glb or .fbx" };
            return Err(Error::Usage(format!("{output} must end in {endings}, or be a folder")));
        }
        let mut models = model_files::find(inputs)?;
        if output_is_file && (models.len() > 1 || inputs.iter().any(|input| input.is_dir())) {
            return Err(Error::Usage("several inputs need a folder to be baked into".into()));
        }
        for folder in [output].into_iter().chain(&outputs.split) {
            drop_earlier_output(&mut models, inputs, folder)?;
        }

        let mut inputs_by_destination: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for model in &models {
            inputs_by_destination
                .entry(destination_key(model))
                .or_default()
                .push(model.path.clone());
        }
        let resolved_inputs =
            models.iter().filter_map(|model| model.path.canonicalize().ok()).collect();
        Ok(Self {
            models,
            outputs,
            output_is_file,
            extension,
            inputs_by_destination,
            resolved_inputs,
        })
    }

    pub fn models(&self) -> &[ModelFile] {
        &self.models
    }

    pub(super) fn has_several_destinations(&self) -> bool {
        self.inputs_by_destination.len() > 1
    }

    /// The model file or cluster file that `model` is baked to.
    pub fn destination(&self, model: &ModelFile) -> Result<PathBuf, Error> {
        let output = if self.output_is_file {
            self.outputs.path.clone()
        } else {
            self.outputs.path.join(&model.relative).with_extension(self.extension)
        };
        // Two inputs with one destination both fail, or the file would hold whichever finished
        // last.
        let sharing = &self.inputs_by_destination[&destination_key(model)];
        if let Some(other) = sharing.iter().find(|&input| *input != model.path) {
            return Err(Error::SameOutput { inputs: [model.path.clone(), other.clone()], output });
        }
        if output.canonicalize().is_ok_and(|file| self.resolved_inputs.contains(&file)) {
            return Err(WriteError::OverInput(output).into());
        }
        Ok(output)
    }

    /// The folder for the file of each of `model`'s levels, if those are asked for.
    pub(super) fn split_folder(&self, model: &ModelFile) -> Option<PathBuf> {
        let subfolder = model.relative.parent().unwrap_or(Path::new(""));
        self.outputs.split.as_ref().map(|folder| folder.join(subfolder))
    }
}

impl Outputs {
    /// Whether a file for each level is asked for, which only chains have.
    pub(super) fn has_level_files(&self) -> bool {
        self.split.is_some() || self.engine.is_some()
    }
}

/// The same for two models that would be written to one file. It is in lower case, since many file
/// systems ignore case.
fn destination_key(model: &ModelFile) -> String {
    model.relative.with_extension("glb").to_string_lossy().to_lowercase()
}

/// Removes the models that are earlier exports: those in `output`, where that lies within an input
/// folder.
fn drop_earlier_output(
    models: &mut Vec<ModelFile>,
    inputs: &[PathBuf],
    output: &Path,
) -> Result<(), Error> {
    let Ok(resolved) = output.canonicalize() else { return Ok(()) };
    for input in inputs.iter().filter(|input| input.is_dir()) {
        let Ok(folder) = input.canonicalize() else { continue };
        let Ok(within) = resolved.strip_prefix(folder) else { continue };
        if within == Path::new("") {
            return Err(Error::Usage(format!(
                "{} is an input, so its models could not be told from their exports; \
                 name another folder to write to",
                output.display()
            )));
        }
        let written = input.join(within);
        models.retain(|model| !model.path.starts_with(&written));
    }
    Ok(())
}
