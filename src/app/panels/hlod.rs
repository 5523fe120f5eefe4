//! Hierarchical LOD: its settings, and what it saves and costs.

use std::time::{Duration, Instant};

use egui::Ui;

use super::objections::Objections;
use super::widgets::{count, mib, row, setting};
use crate::app::session::Session;
use crate::settings::{HlodSettings, ProxyMode};

/// Counting the draws without proxies means selecting from every instance.
const RECOUNT_AFTER: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct HlodPanel {
    draws_without: Option<(Instant, u32)>,
}

impl HlodPanel {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, node_boxes: &mut bool) {
        const OFF: &str = "HLOD is off";
        let objection = Objections::new(session).against(|settings| settings.hlod.enabled ^= true);
        let hlod = &mut session.workspace.settings.hlod;
        row("HLOD", "Draw each distant group of instances as one proxy")
            .unless(objection)
            .check(ui, setting!(hlod.enabled));
        let on = hlod.enabled;
        row("Proxies", "How they are made").only_if(on, OFF).choice(ui, setting!(hlod.mode));
        row("Split by", "What a leaf's size counts")
            .only_if(on, OFF)
            .choice(ui, setting!(hlod.split_by));
        row("Leaf size", "The most in a leaf. Unticked, it grows with the scene")
            .only_if(on, OFF)
            .optional(ui, setting!(hlod.leaf_size), 64, HlodSettings::LEAF_SIZE);
        row("Triangles", "The most in any one proxy")
            .only_if(on, OFF)
            .only_if(hlod.mode != ProxyMode::Merge, "Merged proxies keep every triangle")
            .slider(ui, setting!(hlod.proxy_triangles), HlodSettings::PROXY_TRIANGLES, "");
        row("Memory", "The most that all proxies and their atlases may take")
            .only_if(on, OFF)
            .slider(ui, setting!(hlod.memory_mib), HlodSettings::MEMORY_MIB, " MiB");
        row(
            "Node boxes",
            "Outline each proxy in the colour of its depth, and each open leaf in white",
        )
        .only_if(on, OFF)
        .check(ui, node_boxes);
        self.figures(ui, session);
    }

    fn figures(&mut self, ui: &mut Ui, session: &mut Session) {
        let Session { open: Some(open), workspace, camera, frozen, .. } = session else { return };
        let (Some(latest), Some(_)) = (open.latest, open.viewer.hierarchy()) else { return };
        self.draws_without.take_if(|(when, _)| when.elapsed() > RECOUNT_AFTER);
        let (_, without) = *self.draws_without.get_or_insert_with(|| {
            (
                Instant::now(),
                open.viewer.draw_count_without_proxies(&workspace.settings, camera, *frozen),
            )
        });
        let Some(hierarchy) = open.viewer.hierarchy() else { return };
        ui.label(format!("{} draws with HLOD, {without} without", latest.selection.draws));
        ui.label(format!(
            "{} of {} proxies in memory, {} MiB",
            count(hierarchy.proxies().flatten().count() as u64),
            count(hierarchy.tree.nodes.len() as u64),
            mib(hierarchy.bytes()),
        ));
        if let Some(fraction) = hierarchy.progress() {
            ui.add(
                egui::ProgressBar::new(fraction).text(format!("{} to build", hierarchy.missing())),
            );
        }
    }
}
