//! What keeps a large scene's cost in step with the screen.

use egui::Ui;

use super::widgets::row;
use crate::app::session::Session;
use crate::settings::{ImpostorLayout, ImpostorSettings, Processor, Settings, ShadingSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let viewer = session.open.as_ref().map(|open| &open.viewer);
    let refusal = viewer.and_then(|viewer| viewer.renderer()?.refusal_to_select(viewer.scene()));
    let (possible, why_not) = (refusal.is_none(), refusal.as_deref().unwrap_or_default());
    let Settings { select, chain, view, .. } = &mut session.workspace.settings;

    row("Select on", "Where instances are culled and their levels chosen")
        .only_if(possible, why_not)
        .choice(ui, &mut select.processor);
    select.occlusion_culling &= select.processor != Processor::Cpu;
    row("Occlusion", "Skip instances that others hide")
        .only_if(possible, why_not)
        .only_if(select.processor != Processor::Cpu, "Only selection on the GPU can do it")
        .check(ui, &mut select.occlusion_culling);
    row(
        "Impostors",
        "End each chain with pictures of the object. Their options are under Generate",
    )
    .check(ui, &mut chain.impostors.enabled);
    row("Shadows", "From the sun, in the shaded view").check(ui, &mut view.shadows);
    row("Cast by", "The level that casts an instance's shadow")
        .only_if(view.shadows, "There are no shadows")
        .choice(ui, &mut select.caster_level);

    let shading = &mut select.shading;
    row("Shading LOD", "Light small instances more cheaply. Predictive selection prices this")
        .check(ui, &mut shading.enabled);
    for (name, help, size_px) in [
        ("Matte below", "No normal map and no specular light", &mut shading.matte_below_px),
        ("Per vertex below", "Lit at the vertices", &mut shading.per_vertex_below_px),
    ] {
        row(name, help).only_if(shading.enabled, "Shading LOD is off").slider(
            ui,
            size_px,
            ShadingSettings::SIZE_PX,
            " px",
        );
    }
}

pub fn impostors(ui: &mut Ui, session: &mut Session) {
    const OFF: &str = "Impostors are off";
    let impostors = &mut session.workspace.settings.chain.impostors;
    row("Impostors", "End each chain with pictures of the object")
        .check(ui, &mut impostors.enabled);
    row("Seen from", "The directions that it is pictured from")
        .only_if(impostors.enabled, OFF)
        .choice(ui, &mut impostors.layout);
    row("Views", "Along each side of the atlas. With more, it can take over sooner")
        .only_if(impostors.enabled, OFF)
        .only_if(impostors.layout != ImpostorLayout::Billboard, "A billboard has one")
        .slider(ui, &mut impostors.views, ImpostorSettings::VIEWS, "");
    row("View size", "The side of each view, a power of two")
        .only_if(impostors.enabled, OFF)
        .slider(ui, &mut impostors.view_px, ImpostorSettings::VIEW_PX, " px");
    impostors.view_px = 1 << (impostors.view_px as f32).log2().round() as u32;
    row("Memory", "The most that one model's atlases may take")
        .only_if(impostors.enabled, OFF)
        .slider(ui, &mut impostors.memory_mib, ImpostorSettings::MEMORY_MIB, " MiB");
}
