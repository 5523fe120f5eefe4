//! What keeps a large scene's cost in step with the screen.

use egui::Ui;

use super::objections::Objections;
use super::widgets::{NO_LEVELS, row, setting};
use crate::app::session::Session;
use crate::settings::{ImpostorLayout, ImpostorSettings, Settings, ShadingSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let viewer = session.open.as_ref().map(|open| &open.viewer);
    let refusal = viewer.and_then(|viewer| viewer.renderer()?.why_cannot_select(viewer.scene()));
    let (possible, why_not) = (refusal.is_none(), refusal.as_deref().unwrap_or_default());
    let ask = Objections::new(session);
    let Settings { select, view, geometry, .. } = &mut session.workspace.settings;

    row("Select on", "Where instances are culled and their levels chosen")
        .only_if(possible, why_not)
        .choice_among(ui, setting!(select.processor), |processor| {
            ask.against(|s| s.select.processor = processor)
        });
    row("Frustum", "Skip what is outside the view").check(ui, setting!(select.frustum_culling));
    row("Occlusion", "Skip what other things hide")
        .only_if(possible, why_not)
        .unless(ask.against(|s| s.select.occlusion_culling ^= true))
        .check(ui, setting!(select.occlusion_culling));
    row("Shadows", "From the sun, in the shaded view").check(ui, setting!(view.shadows));
    row("Cast by", "The level that casts an instance's shadow")
        .only_if(view.shadows, "There are no shadows")
        .only_if(geometry.kind.has_levels(), NO_LEVELS)
        .choice(ui, setting!(select.caster_level));

    let shading = &mut select.shading;
    row("Shading LOD", "Light small instances more cheaply. Predictive selection prices this")
        .only_if(geometry.kind.has_levels(), NO_LEVELS)
        .check(ui, setting!(shading.enabled));
    let (sizes, enabled) = (ShadingSettings::SIZE_PX, shading.enabled);
    row("Matte below", "No normal map and no specular light")
        .only_if(enabled, "Shading LOD is off")
        .slider(ui, setting!(shading.matte_below_px), sizes, " px");
    row("Per vertex below", "Lit at the vertices").only_if(enabled, "Shading LOD is off").slider(
        ui,
        setting!(shading.per_vertex_below_px),
        sizes,
        " px",
    );
}

pub fn impostors(ui: &mut Ui, session: &mut Session) {
    const OFF: &str = "Impostors are off";
    let objection = Objections::new(session).against(|s| s.chain.impostors.enabled ^= true);
    let impostors = &mut session.workspace.settings.chain.impostors;
    row("Impostors", "End each chain with pictures of the object")
        .unless(objection)
        .check(ui, setting!(impostors.enabled));
    row("Seen from", "The directions that it is pictured from")
        .only_if(impostors.enabled, OFF)
        .choice(ui, setting!(impostors.layout));
    row("Views", "Along each side of the atlas. With more, it can take over sooner")
        .only_if(impostors.enabled, OFF)
        .only_if(impostors.layout != ImpostorLayout::Billboard, "A billboard has one")
        .slider(ui, setting!(impostors.views), ImpostorSettings::VIEWS, "");
    row("View size", "The side of each view, a power of two")
        .only_if(impostors.enabled, OFF)
        .slider(ui, setting!(impostors.view_px), ImpostorSettings::VIEW_PX, " px");
    impostors.view_px = 1 << (impostors.view_px as f32).log2().round() as u32;
    row("Memory", "The most that one model's atlases may take")
        .only_if(impostors.enabled, OFF)
        .slider(ui, setting!(impostors.memory_mib), ImpostorSettings::MEMORY_MIB, " MiB");
}
