//! Flags for what keeps a large scene's cost in step with the screen.

use super::flag::{Switch, apply};
use crate::settings::{
    CasterLevel, ImpostorLayout, ImpostorSettings, Processor, Settings, ShadingSettings,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Large scenes")]
pub struct ScaleFlags {
    /// Where instances are culled and their levels chosen [default: auto]
    #[arg(long)]
    select_on: Option<Processor>,
    /// Skip instances that others hide; this selects on the GPU [default: off]
    #[arg(long)]
    occlusion: Option<Switch>,
    /// End each chain with an impostor [default: off]
    #[arg(long)]
    impostors: Option<Switch>,
    /// The directions that it is pictured from [default: sphere]
    #[arg(long)]
    impostor_layout: Option<ImpostorLayout>,
    /// Its views along each side of the atlas [default: 12]
    #[arg(long, value_name = "N", value_parser = ImpostorSettings::VIEWS.parser())]
    impostor_views: Option<u32>,
    /// The side of each view, a power of two [default: 64]
    #[arg(long, value_name = "PX", value_parser = ImpostorSettings::VIEW_PX.parser())]
    impostor_size: Option<u32>,
    /// The most that one model's atlases may take [default: 256]
    #[arg(long, value_name = "MIB", value_parser = ImpostorSettings::MEMORY_MIB.parser())]
    impostor_memory: Option<u32>,
    /// Cast shadows from the sun [default: off]
    #[arg(long)]
    shadows: Option<Switch>,
    /// The level that casts them [default: same]
    #[arg(long)]
    shadow_level: Option<CasterLevel>,
    /// Light small instances more cheaply [default: off]
    #[arg(long)]
    shading_lod: Option<Switch>,
    /// Narrower instances have no normal map and no specular light [default: 64]
    #[arg(long, value_name = "PX", value_parser = ShadingSettings::SIZE_PX.parser())]
    matte_below: Option<f32>,
    /// Narrower instances are lit at their vertices [default: 16]
    #[arg(long, value_name = "PX", value_parser = ShadingSettings::SIZE_PX.parser())]
    per_vertex_below: Option<f32>,
}

impl ScaleFlags {
    pub fn apply(self, Settings { select, chain, view, .. }: &mut Settings) {
        apply! {
            self.select_on => select.processor,
            self.occlusion => select.occlusion_culling,
            self.impostors => chain.impostors.enabled,
            self.impostor_layout => chain.impostors.layout,
            self.impostor_views => chain.impostors.views,
            self.impostor_size => chain.impostors.view_px,
            self.impostor_memory => chain.impostors.memory_mib,
            self.shadows => view.shadows,
            self.shadow_level => select.caster_level,
            self.shading_lod => select.shading.enabled,
            self.matte_below => select.shading.matte_below_px,
            self.per_vertex_below => select.shading.per_vertex_below_px,
        }
    }
}
