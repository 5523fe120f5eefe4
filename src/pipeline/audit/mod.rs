//! Auditing a library: judging each model's levels as they are, and writing better ones.
//!
//! `levels` measures an object's own levels and generates the ones that it lacks. `judge` makes
//! findings of that, `proposal` the chain that would mend them, and `fix` builds that within the
//! profile's budgets.

mod budget;
mod csv;
mod finding;
mod fix;
mod judge;
mod levels;
mod mismatch;
mod page;
mod pictures;
mod proposal;
mod report;
mod stored;
mod table;

use std::path::{Path, PathBuf};

pub use self::csv::write_csv;
pub use self::page::write_page;
pub use self::pictures::PictureStore;
pub use self::report::{AssetAudit, AuditReport};

use self::levels::MeasuredModel;
use super::bake::{Outputs, Plan};
use super::model_files::{self, ModelFile};
use super::{Error, batch};
use crate::cache::Cache;
use crate::formats::{self, WriteError};
use crate::progress::Progress;
use crate::scene::Workspace;
use crate::settings::{Profile, Settings};

pub struct Audit<'a> {
    /// The settings, with the profile applied to them.
    pub settings: &'a Settings,
    pub profile: &'a Profile,
    pub cache: Cache,
    /// Where the pictures for a page are kept, if they are wanted.
    pub pictures: Option<&'a PictureStore>,
}

impl Audit<'_> {
    /// Audits the models that are named, and those below the folders that are. With `fix_folder`,
    /// each that has a finding is written there with better levels.
    pub fn run(
        &self,
        inputs: &[PathBuf],
        fix_folder: Option<&Path>,
        progress: &Progress,
    ) -> Result<AuditReport, Error> {
        let plan = fix_folder.map(|folder| plan_fixes(inputs, folder)).transpose()?;
        let files = match &plan {
            Some(plan) => plan.models().to_vec(),
            None => model_files::find(inputs)?,
        };
        let (mut assets, failures) = batch::run(&files, progress, |file, progress| {
            let fix_share = if plan.is_some() { 0.7 } else { 0.0 };
            let mut asset = self.audit_file(&file.path, &progress.stage(1.0 - fix_share))?;
            let progress = progress.stage(fix_share);
            match plan.as_ref().filter(|_| asset.is_failing()) {
                Some(plan) => asset.fixed = Some(self.fix_file(file, plan, &progress).into()),
                None => progress.advance(1.0)?,
            }
            Ok(asset)
        });
        progress.advance(0.0)?;
        for failure in failures.list {
            let mut asset = AssetAudit::unreadable(&failure.input, &failure.error);
            asset.accept(failure.input.as_ref(), self.profile);
            assets.push(asset);
        }
        Ok(AuditReport::new(assets, self.settings))
    }

    fn audit_file(&self, path: &Path, progress: &Progress) -> Result<AssetAudit, Error> {
        progress.advance(0.0)?;
        let entry = stored::Entry::of(path, self);
        let (mut asset, pictures) = match entry.read() {
            Some(stored) => progress.advance(1.0).map(|()| stored)?,
            None => {
                let model = formats::read_model(path, &self.settings.import)?;
                let measured = MeasuredModel::new(model, self.settings, &self.cache, progress)?;
                let asset = AssetAudit::of(&measured, self.settings, &self.profile.budgets);
                let pictures =
                    self.pictures.map(|_| pictures::draw(&measured, &asset, self.settings));
                entry.write(&measured.asset.model, &asset, pictures.as_deref());
                (asset, pictures)
            }
        };
        asset.set_input(path);
        asset.accept(path, self.profile);
        if let Some((store, pictures)) = self.pictures.zip(pictures) {
            asset.pictures = Some(store.keep(&pictures)?);
        }
        Ok(asset)
    }

    /// Writes a model with better levels, and audits what was written.
    fn fix_file(&self, file: &ModelFile, plan: &Plan, progress: &Progress) -> AssetAudit {
        let attempt = || {
            let output = plan.destination(file)?;
            fix::write_fixed(&file.path, &output, self, &progress.stage(0.8))?;
            let mut result = self.audit_file(&output, &progress.stage(0.2))?;
            result.accept(&file.path, self.profile);
            Ok(result)
        };
        attempt().unwrap_or_else(|error| AssetAudit::not_fixed(&file.path, &error))
    }
}

fn plan_fixes(inputs: &[PathBuf], folder: &Path) -> Result<Plan, Error> {
    // The folder is made first, or a dot in its name would make it a file to the plan.
    std::fs::create_dir_all(folder).map_err(|error| WriteError::Failed(folder.into(), error))?;
    let workspace = Workspace { inputs: inputs.into(), ..Workspace::default() };
    Plan::new(&workspace, Outputs { path: folder.into(), split: None, engine: None })
}
