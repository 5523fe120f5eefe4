//! Hierarchical LOD: its settings, and what it saves and costs.

use std::time::{Duration, Instant};

use egui::Ui;

use super::setting_row::setting;
use super::widgets::row;
use crate::app::session::Session;
use crate::settings::{HlodSettings, ProxyMode};
use crate::units::{self, count};

/// How long the count of draws without proxies is cached: it takes a selection over every instance.
const RECOUNT_AFTER: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct HlodPanel {
    draws_without: Option<(Instant, u32)>,
}

impl HlodPanel {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, node_boxes: &mut bool) {
        setting(HlodSettings::enabled).show(ui, session);
        setting(HlodSettings::mode).show(ui, session);
        setting(HlodSettings::split_by).show(ui, session);
        setting(HlodSettings::leaf_size).show(ui, session);
        let HlodSettings { enabled, mode, .. } = session.workspace.settings.hlod;
        setting(HlodSettings::proxy_triangles)
            .only_if(mode != ProxyMode::Merge, "Merged proxies keep every triangle")
            .show(ui, session);
        setting(HlodSettings::memory_mib).show(ui, session);
        row(
            "Node boxes",
            "Outline each proxy in the colour of its depth, and each open leaf in white",
        )
        .only_if(enabled, "HLOD is off")
        .check(ui, node_boxes);
        self.figures(ui, session);
    }

    fn figures(&mut self, ui: &mut Ui, session: &mut Session) {
        let Session { open: Some(open), workspace, camera, frozen, .. } = session else { return };
        let (Some(latest), Some(_)) = (open.latest, open.viewer.hlod()) else { return };
        self.draws_without.take_if(|(when, _)| when.elapsed() > RECOUNT_AFTER);
        let (_, without) = *self.draws_without.get_or_insert_with(|| {
            (
                Instant::now(),
                open.viewer.draw_count_without_proxies(&workspace.settings, camera, *frozen),
            )
        });
        let Some(hlod) = open.viewer.hlod() else { return };
        ui.label(format!("{} draws with HLOD, {without} without", latest.selection.draws));
        ui.label(format!(
            "{} of {} proxies in memory, {}",
            count(hlod.proxies().flatten().count() as u64),
            count(hlod.tree.nodes.len() as u64),
            units::bytes(hlod.bytes()),
        ));
        if let Some(fraction) = hlod.progress() {
            ui.add(egui::ProgressBar::new(fraction).text(format!("{} to build", hlod.missing())));
        }
    }
}
