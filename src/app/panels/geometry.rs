//! How meshes are represented, and terrain.

use egui::Ui;

use super::objections::Objections;
use super::widgets::{self, Field, row, setting};
use crate::app::session::Session;
use crate::formats;
use crate::jobs::Ground;
use crate::settings::{
    GeometrySettings, HeightmapSettings, Limits, Representation, SubdivisionSettings,
};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let ask = Objections::new(session);
    let is_baked = session.workspace.inputs.iter().any(|input| formats::is_cluster_file(input));
    let settings = &mut session.workspace.settings;
    let mut kind = settings.geometry.kind;
    row("Geometry", "How a mesh is represented. K swaps chains and clusters")
        .only_if(!is_baked, "A cluster file holds only clusters")
        .choice_among(ui, Field { value: &mut kind, usual: Some(Representation::Chain) }, |kind| {
            ask.against(|s| s.represent_as(kind))
        });
    if kind != settings.geometry.kind {
        settings.represent_as(kind);
    }
    match kind {
        Representation::Chain => {}
        Representation::Clusters => clusters(ui, session),
        Representation::Progressive => progressive(ui, session),
        Representation::Subdivision => subdivision(ui, &mut settings.geometry.subdivision),
    }
}

fn progressive(ui: &mut Ui, session: &mut Session) {
    let Some(open) = &session.open else { return };
    let meshes = || open.viewer.progressive_meshes();
    let Some((first, collapses)) = meshes().next() else { return };
    let [fewest, now, most] = [None, Some(true), Some(false)].map(|end| {
        let at = |splits, collapses| end.map_or(splits, |is_now| usize::from(is_now) * collapses);
        meshes().map(|(mesh, collapses)| mesh.triangles_after(at(mesh.splits(), collapses))).sum()
    });
    let geometry = &mut session.workspace.settings.geometry;
    row("Triangles", "Hold this many, whatever the policy").optional(
        ui,
        setting!(geometry.forced_triangles),
        now,
        Limits::new(fewest.max(1), most),
    );
    row("Splits", "Make or undo one vertex split").show(ui, |ui| {
        for (label, next) in
            [("−", (collapses + 1).min(first.splits())), ("+", collapses.saturating_sub(1))]
        {
            if ui.button(label).clicked() {
                // Objects share a count in proportion.
                geometry.forced_triangles =
                    Some((first.triangles_after(next) * most).div_ceil(first.triangles_after(0)));
            }
        }
        let made: usize = meshes().map(|(mesh, collapses)| mesh.splits() - collapses).sum();
        ui.label(format!("{made} of {}", meshes().map(|(mesh, _)| mesh.splits()).sum::<usize>()))
    });
    let bytes: usize = meshes().map(|(mesh, _)| mesh.extra_bytes()).sum();
    ui.weak(format!("The splits take {} MiB", widgets::mib(bytes as u64)));
}

fn clusters(ui: &mut Ui, session: &mut Session) {
    let geometry = &mut session.workspace.settings.geometry;
    row("Pool", "The most that pages may take on the GPU").slider(
        ui,
        setting!(geometry.pool_mib),
        GeometrySettings::POOL_MIB,
        " MiB",
    );
    let Some(stream) = session.open.as_ref().and_then(|open| open.viewer.stream()) else { return };
    let [used, all] = stream.pool_bytes();
    let rate = widgets::mib(stream.bytes_per_second as u64);
    let text = format!("{} of {} MiB, reading {rate} MiB/s", widgets::mib(used), widgets::mib(all));
    widgets::name(&ui.add(egui::ProgressBar::new(used as f32 / all as f32).text(text)), "Pool use");
}

fn subdivision(ui: &mut Ui, settings: &mut SubdivisionSettings) {
    row("Scheme", "How faces are split").choice(ui, setting!(settings.scheme));
    row("Depth", "The most times to subdivide").slider(
        ui,
        setting!(settings.depth),
        SubdivisionSettings::DEPTH,
        "",
    );
    row(
        "Sharp angle",
        "Edges that bend by more than this stay sharp, as those that the file marks do",
    )
    .optional(
        ui,
        setting!(settings.sharp_angle_deg),
        45.0,
        SubdivisionSettings::SHARP_ANGLE_DEG,
    );
}

pub fn terrain(ui: &mut Ui, session: &mut Session) {
    const NO_FILE: &str = "No heightmap is open";
    let library = session.open.as_ref().map(|open| open.viewer.library());
    let field = library.and_then(|library| Some(&library.terrain.as_ref()?.field));
    let is_read = library
        .is_some_and(|library| matches!(library.build_settings.ground, Ground::Heightmaps(..)));
    let settings = &mut session.workspace.settings.terrain;
    row("Cracks", "What closes the gaps between levels")
        .only_if(field.is_some(), "Open a heightmap, or choose the terrain layout")
        .choice(ui, setting!(settings.cracks));

    let heightmap = &mut settings.heightmap;
    let spacing = heightmap.spacing.or(field.map(|field| field.spacing)).unwrap_or(glam::Vec2::ONE);
    let mut between_columns = spacing.x;
    let limits = HeightmapSettings::SPACING;
    if row("Spacing", "The distance between two columns. Rows keep in proportion")
        .only_if(is_read, NO_FILE)
        .slider(ui, &mut between_columns, limits, "")
        .changed()
    {
        heightmap.spacing =
            Some((spacing * between_columns / spacing.x).map(|s| s.clamp(limits.min, limits.max)));
    }
    if heightmap.spacing.is_some() && ui.button("Use the file's spacing").clicked() {
        heightmap.spacing = None;
    }
    row("Height scale", "The height of a sample whose value is 1")
        .only_if(is_read, NO_FILE)
        .slider(ui, setting!(heightmap.height_scale), HeightmapSettings::HEIGHT_SCALE, "");
    row("Raw size", "The columns and rows of a file that has no header. Set it before opening one")
        .optional_size(
            ui,
            &mut heightmap.raw_size,
            glam::UVec2::splat(1025),
            HeightmapSettings::SIDE,
        );
}
