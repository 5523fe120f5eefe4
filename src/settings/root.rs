//! All groups of settings together.

use super::{
    ChainSettings, ControlSettings, ExportSettings, GeometrySettings, HlodSettings, ImportSettings,
    PopSettings, SceneSettings, SelectSettings, TargetDisplay, TerrainSettings, TransitionSettings,
    ViewSettings, settings,
};

settings! {
    pub struct Settings in settings, invalidates Nothing, checked by check_techniques {
        /// How model files are interpreted.
        import: ImportSettings = ImportSettings::default();
        /// How chains are built.
        chain: ChainSettings = ChainSettings::default();
        /// How a mesh is represented.
        geometry: GeometrySettings = GeometrySettings::default();
        /// How a heightmap is read, and how its patches meet.
        terrain: TerrainSettings = TerrainSettings::default();
        /// How instances are laid out.
        scene: SceneSettings = SceneSettings::default();
        /// How the HLOD tree and its proxies are built.
        hlod: HlodSettings = HlodSettings::default();
        /// How levels are chosen.
        select: SelectSettings = SelectSettings::default();
        /// How one level gives way to the next.
        transition: TransitionSettings = TransitionSettings::default();
        /// What reactive and predictive selection aim for.
        control: ControlSettings = ControlSettings::default();
        /// How the scene is seen and lit.
        view: ViewSettings = ViewSettings::default();
        /// How popping is measured.
        pops: PopSettings = PopSettings::default();
        /// Where the levels are written, and for which engine.
        export: ExportSettings = ExportSettings::default();
    }
}

impl Settings {
    /// The projection that levels are chosen for: the target display's, or else the viewport's.
    pub fn lod_view_settings(&self) -> ViewSettings {
        let TargetDisplay { size, fov_deg } = self.lod_display();
        ViewSettings {
            size,
            fov_deg,
            ortho_height: self.view.ortho_height,
            ..ViewSettings::default()
        }
    }

    /// The screen that levels are chosen for: the target display, or else the viewport.
    pub fn lod_display(&self) -> TargetDisplay {
        let size = self.view.lod_size.unwrap_or(self.view.size);
        self.select.target_display.unwrap_or(TargetDisplay { size, fov_deg: self.view.fov_deg })
    }
}
