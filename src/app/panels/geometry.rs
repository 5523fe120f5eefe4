//! How meshes are represented, and terrain.

use egui::Ui;

use super::setting_row::setting;
use super::widgets::{self, row};
use crate::app::session::Session;
use crate::formats;
use crate::pipeline::Ground;
use crate::settings::{
    GeometrySettings, HeightmapSettings, Settings, SubdivisionSettings, TerrainSettings,
};
use crate::units;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let is_baked = session.workspace.inputs.iter().any(|input| formats::is_cluster_file(input));
    setting(GeometrySettings::kind)
        .shortcut("K swaps chains and clusters")
        .only_if(!is_baked, "A cluster file holds only clusters")
        .set_with(Settings::represent_as)
        .show(ui, session);

    // Each representation's own settings are hidden, rather than disabled, under the others.
    let techniques = session.techniques();
    if techniques.why_no_effect(&GeometrySettings::forced_triangles).is_none() {
        progressive(ui, session);
    }
    if techniques.why_no_effect(&GeometrySettings::pool_mib).is_none() {
        clusters(ui, session);
    }
    if techniques.why_no_effect(&SubdivisionSettings::scheme).is_none() {
        setting(SubdivisionSettings::scheme).show(ui, session);
        setting(SubdivisionSettings::depth).show(ui, session);
        setting(SubdivisionSettings::sharp_angle_deg).show(ui, session);
    }
}

fn progressive(ui: &mut Ui, session: &mut Session) {
    let Some(open) = &session.open else { return };
    let meshes = || open.viewer.progressive_meshes();
    let Some((first, collapses)) = meshes().next() else { return };
    let min_triangles: usize = meshes().map(|(mesh, _)| mesh.triangles_after(mesh.splits())).sum();
    let max_triangles: usize = meshes().map(|(mesh, _)| mesh.triangles_after(0)).sum();
    let triangles = meshes().map(|(mesh, collapses)| mesh.triangles_after(collapses)).sum();
    let all_splits: usize = meshes().map(|(mesh, _)| mesh.splits()).sum();
    let splits_made: usize = meshes().map(|(mesh, collapses)| mesh.splits() - collapses).sum();
    let bytes: usize = meshes().map(|(mesh, _)| mesh.extra_bytes()).sum();
    // The objects share a triangle count in proportion, so this is the total at which the first
    // has made so many collapses.
    let total_after = |collapses| {
        (first.triangles_after(collapses) * max_triangles).div_ceil(first.triangles_after(0))
    };
    let steps = [
        ("−", total_after((collapses + 1).min(first.splits()))),
        ("+", total_after(collapses.saturating_sub(1))),
    ];

    let forced = GeometrySettings::forced_triangles.range(min_triangles.max(1), max_triangles);
    setting(forced.suggest(triangles)).show(ui, session);
    row("Splits", "Make or undo one vertex split").show(ui, |ui| {
        for (label, total) in steps {
            if ui.button(label).clicked() {
                session.workspace.settings.geometry.forced_triangles = Some(total);
            }
        }
        ui.label(format!("{splits_made} of {all_splits}"))
    });
    ui.weak(format!("The splits take {}", units::bytes(bytes as u64)));
}

fn clusters(ui: &mut Ui, session: &mut Session) {
    setting(GeometrySettings::pool_mib).show(ui, session);
    let Some(stream) = session.open.as_ref().and_then(|open| open.viewer.cluster_stream()) else {
        return;
    };
    let [used, all] = stream.pool_bytes();
    let rate = units::bytes(stream.bytes_per_second as u64);
    let text = format!("{} of {}, reading {rate}/s", units::bytes(used), units::bytes(all));
    widgets::name(&ui.add(egui::ProgressBar::new(used as f32 / all as f32).text(text)), "Pool use");
}

pub fn terrain(ui: &mut Ui, session: &mut Session) {
    const NO_FILE: &str = "No heightmap is open";
    let library = session.open.as_ref().map(|open| open.viewer.library());
    let file_spacing = library.and_then(|library| Some(library.terrain.as_ref()?.field.spacing));
    let has_file = library
        .is_some_and(|library| matches!(library.build_settings.ground, Ground::Heightmaps(..)));
    setting(TerrainSettings::cracks).show(ui, session);

    let heightmap = &mut session.workspace.settings.terrain.heightmap;
    let spacing = heightmap.spacing.or(file_spacing).unwrap_or(glam::Vec2::ONE);
    let mut between_columns = spacing.x;
    let limits = HeightmapSettings::SPACING;
    if row("Spacing", "The distance between two columns. Rows keep in proportion")
        .only_if(has_file, NO_FILE)
        .slider(ui, &mut between_columns, limits, "m")
        .changed()
    {
        heightmap.spacing =
            Some((spacing * between_columns / spacing.x).map(|s| s.clamp(limits.min, limits.max)));
    }
    if heightmap.spacing.is_some() && ui.button("Use the file's spacing").clicked() {
        heightmap.spacing = None;
    }
    setting(HeightmapSettings::height_scale).only_if(has_file, NO_FILE).show(ui, session);
    setting(HeightmapSettings::raw_size).show(ui, session);
}
