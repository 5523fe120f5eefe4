//! Baking: each model as a GLB or FBX file of chains or as a cluster file, or a whole scene as a tileset.

mod clusters;
mod plan;
mod report;
mod tileset;

pub use plan::{Outputs, Plan};
pub use report::BakeReport;
pub use tileset::TilesetBake;

use super::model_files::ModelFile;
use super::{Asset, BuildContext, Error, batch, export};
use crate::progress::Progress;
use crate::scene::Workspace;
use crate::settings::Representation;
use report::ObjectReport;

/// Builds and writes every model of the plan. One that fails does not stop the others.
pub fn bake_models(
    plan: &Plan,
    workspace: &Workspace,
    context: &BuildContext,
    progress: &Progress,
) -> BakeReport {
    let (reports, failures) = batch::run(&plan.models, progress, |model, progress| {
        bake_model(model, plan, workspace, context, progress)
    });
    let mut whole = BakeReport { failures, ..BakeReport::default() };
    for report in reports {
        whole.append(report);
    }
    whole
}

fn bake_model(
    model: &ModelFile,
    plan: &Plan,
    workspace: &Workspace,
    context: &BuildContext,
    progress: &Progress,
) -> Result<BakeReport, Error> {
    let settings = &workspace.settings;
    let input = &model.path;
    let output = plan.destination(model)?;
    let asset = Asset::read_input(input, workspace, context, progress)?;
    let mut diagnostics: Vec<_> = asset.diagnostics().cloned().collect();

    let mut report = BakeReport::default();
    let files = if settings.geometry.kind == Representation::Clusters {
        report.dags = clusters::write(&asset, input, &output)?;
        vec![output]
    } else {
        let engine = plan.outputs.engine;
        let select = &settings.select;
        report.objects = ObjectReport::all(&asset, input, select).collect();
        diagnostics
            .extend(asset.lod_infos().filter_map(|info| info.late_switch_diagnostic(select)));
        let split = plan.split_folder(model);
        let exported = export::write_chains(&asset, settings, &output, split.as_deref(), engine)?;
        diagnostics.extend(exported.losses);
        exported.files
    };
    report.files = files.iter().map(|file| file.display().to_string()).collect();
    for mut diagnostic in diagnostics {
        if plan.has_several_destinations() {
            diagnostic = diagnostic.prefixed(input.display());
        }
        report.diagnostics.push(diagnostic.in_file(input));
    }
    Ok(report)
}
