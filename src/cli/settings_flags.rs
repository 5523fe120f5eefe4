//! The flags that the viewer shares with every command that takes a workspace.

use std::path::PathBuf;

use super::camera_flags::CameraFlags;
use super::declared_flags::{DeclaredFlags, Sections};
use super::ineffective_flags::ineffective_flags;
use super::named_flags::NamedFlags;
use super::output::{self, BadUsage};
use super::threshold_flags::ThresholdFlags;
use crate::formats::{self, ProfileError};
use crate::scene::{Orbit, Workspace};
use crate::settings::{
    AdapterChoice, ChainSettings, ControlSettings, FitSettings, GeometrySettings, Heading,
    ImportSettings, Layout, Metric, Profile, ProxySettings, Representation, SceneSettings,
    SelectSettings, Settings, ViewSettings, name_of,
};

#[derive(clap::Args)]
pub struct SettingsFlags {
    /// glTF, GLB, OBJ, PLY, STL or FBX models, cluster files (.lodc) and a heightmap, a baked tileset (.json), or one workspace (.toml)
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A preset for the display, tolerance and levels: desktop, mobile, vr, web, one that you saved, or a file
    #[arg(long, visible_alias = "preset", value_name = "NAME|FILE")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    pub declared: DeclaredFlags<WorkspaceSections>,
    #[command(flatten)]
    pub camera: CameraFlags,
    #[command(flatten)]
    thresholds: ThresholdFlags,
    #[command(flatten)]
    named: NamedFlags,
    #[command(flatten)]
    pub gpu: AdapterChoice,
}

pub struct WorkspaceSections;

impl Sections for WorkspaceSections {
    const HEADINGS: &[Heading] = &[
        Heading::Scene,
        Heading::Camera,
        Heading::Thresholds,
        Heading::Selection,
        Heading::Look,
        Heading::Geometry,
        Heading::Heightmaps,
        Heading::LargeScenes,
        Heading::Hlod,
        Heading::Levels,
        Heading::Proxies,
        Heading::Simplifier,
        Heading::Import,
    ];
}

impl SettingsFlags {
    /// The workspace among the inputs, if there is one.
    pub fn workspace_file(&self) -> Option<PathBuf> {
        self.inputs.iter().find(|input| formats::is_workspace(input)).cloned()
    }

    /// An unknown name is a usage error, and a file that cannot be read is not.
    pub fn profile(&self) -> anyhow::Result<Option<Profile>> {
        let Some(name) = &self.profile else { return Ok(None) };
        match formats::read_profile(name, formats::user_profile_folder().as_deref()) {
            Err(unknown @ ProfileError::Unknown(..)) => Err(BadUsage(unknown.to_string()))?,
            outcome => Ok(Some(outcome?)),
        }
    }

    /// The workspace and the profile, which no output may replace.
    pub fn own_files(&self) -> Vec<PathBuf> {
        self.workspace_file().into_iter().chain(self.profile.clone()).collect()
    }

    /// [`Self::into_workspace`] for a command that has no viewport, where `--size` and `--fov`
    /// name the target display. The representation must have levels, or be in `also_accepted`.
    pub fn into_targeted_workspace(
        mut self,
        also_accepted: &[Representation],
    ) -> anyhow::Result<Workspace> {
        let size = self.declared.get(ViewSettings::size);
        self.camera.imply_target(size, self.declared.get(ViewSettings::fov_deg));
        let mut workspace = self.into_workspace()?;
        let kind = workspace.settings.geometry.kind;
        if !kind.has_levels() && !also_accepted.contains(&kind) {
            Err(BadUsage(format!(
                "this command needs levels, and --geometry {} has none",
                name_of(kind)
            )))?;
        }
        workspace.settings.select.target_display = Some(workspace.settings.lod_display());
        Ok(workspace)
    }

    /// The defaults, overridden in turn by a workspace file, a profile and the flags.
    pub fn into_workspace(mut self) -> anyhow::Result<Workspace> {
        let mut workspace = self.workspace_without_flags()?;
        if let Some(profile) = self.profile()? {
            profile.apply(&mut workspace.settings);
        }
        let ineffective_before = ineffective_flags(&workspace);
        let settings = &mut workspace.settings;

        let layout = self.declared.get(SceneSettings::layout);
        if self.camera.orbit() != Orbit::default()
            || layout.is_some_and(|layout| layout != settings.scene.layout)
        {
            workspace.camera = None;
        }
        if let Some(display) = settings.select.target_display {
            settings.view.size = display.size;
        }
        self.clear_superseded(settings);
        // `--replace-level` and `--relink` add to the workspace's lists.
        let mut links = std::mem::take(&mut settings.import.relink_textures);
        links.extend(self.declared.get(ImportSettings::relink_textures).unwrap_or_default());
        let mut replacements = std::mem::take(&mut settings.import.replace_levels);
        replacements.extend(self.declared.get(ImportSettings::replace_levels).unwrap_or_default());
        self.declared.apply(settings);
        settings.import.replace_levels = replacements;
        settings.import.relink_textures = links;

        self.camera.apply_target(settings);
        self.thresholds.apply(self.declared.get(SelectSettings::metric), &mut settings.select)?;
        self.named.apply(settings);
        settings.check().map_err(BadUsage)?;
        for warning in ineffective_flags(&workspace) {
            if ineffective_before.iter().all(|before| before.message != warning.message) {
                output::warn(&warning);
            }
        }
        Ok(workspace)
    }

    /// The workspace file, or else a new workspace for the inputs.
    fn workspace_without_flags(&mut self) -> anyhow::Result<Workspace> {
        if let Some(file) = self.workspace_file() {
            if self.inputs.len() > 1 {
                let file = file.display();
                Err(BadUsage(format!("{file} names its own inputs, so give no others")))?;
            }
            return Ok(formats::read_workspace(&file)?);
        }
        let inputs = std::mem::take(&mut self.inputs);
        let mut workspace = Workspace { inputs, ..Workspace::default() };
        let is_progressive =
            self.declared.get(GeometrySettings::kind) == Some(Representation::Progressive);
        if !workspace.inputs.is_empty() || is_progressive {
            workspace.settings.scene.layout =
                Layout::for_inputs(self.declared.has(SceneSettings::instances));
        }
        formats::adopt_baked_settings(&mut workspace)?;
        Ok(workspace)
    }

    /// Clears the settings that would otherwise leave a given flag without effect.
    fn clear_superseded(&self, Settings { select, control, chain, .. }: &mut Settings) {
        let flags = &self.declared;
        // Authored thresholds are screen sizes, so they do not contradict `--metric size`.
        if flags.has(SelectSettings::tau_px)
            || flags.get(SelectSettings::metric).is_some_and(|metric| metric != Metric::Size)
        {
            select.authored_thresholds = false;
        }
        if flags.has(SelectSettings::tau_px) {
            select.clear_thresholds();
        }
        if flags.has(ControlSettings::target_ms) {
            control.target_triangles = None;
        }
        let is_fitted = flags.has(FitSettings::distances) || flags.has(FitSettings::screen_sizes);
        if is_fitted {
            select.clear_thresholds();
            chain.levels = None;
        }
        if flags.has(ChainSettings::levels) || flags.has(ProxySettings::from) {
            chain.plans.clear();
        }
        if is_fitted
            || flags.has(ChainSettings::ratio)
            || flags.has(ChainSettings::ratios)
            || flags.has(ChainSettings::triangles)
            || flags.has(ChainSettings::errors)
        {
            chain.clear_targets();
        }
    }
}
