//! Culling, shadows, shading LOD and impostors: what keeps a large scene cheap.

use egui::Ui;

use super::setting_row::setting;
use crate::app::session::Session;
use crate::settings::{
    ImpostorLayout, ImpostorSettings, SelectSettings, ShadingSettings, ViewSettings,
};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let viewer = session.open.as_ref().map(|open| &open.viewer);
    let why_no_gpu = viewer.and_then(|viewer| viewer.why_cannot_select_on_gpu());
    setting(SelectSettings::processor).unless(why_no_gpu.clone()).show(ui, session);
    setting(SelectSettings::frustum_culling).show(ui, session);
    setting(SelectSettings::occlusion_culling).unless(why_no_gpu).show(ui, session);

    setting(ViewSettings::shadows).show(ui, session);
    setting(SelectSettings::caster_level)
        .only_if(session.workspace.settings.view.shadows, "There are no shadows")
        .show(ui, session);

    setting(ShadingSettings::enabled).show(ui, session);
    let is_on = session.workspace.settings.select.shading.enabled;
    for size in [ShadingSettings::matte_below_px, ShadingSettings::per_vertex_below_px] {
        setting(size).only_if(is_on, "Shading LOD is off").show(ui, session);
    }
}

pub fn impostors(ui: &mut Ui, session: &mut Session) {
    const OFF: &str = "Impostors are off";
    setting(ImpostorSettings::enabled).show(ui, session);
    let ImpostorSettings { enabled, layout, .. } = session.workspace.settings.chain.impostors;
    setting(ImpostorSettings::layout).only_if(enabled, OFF).show(ui, session);
    setting(ImpostorSettings::views)
        .only_if(enabled, OFF)
        .only_if(layout != ImpostorLayout::Billboard, "A billboard has one")
        .show(ui, session);
    setting(ImpostorSettings::view_px)
        .only_if(enabled, OFF)
        .set_with(|settings, px| settings.chain.impostors.view_px = nearest_power_of_two(px))
        .show(ui, session);
    setting(ImpostorSettings::memory_mib).only_if(enabled, OFF).show(ui, session);
}

fn nearest_power_of_two(value: u32) -> u32 {
    1 << (value as f32).log2().round() as u32
}
