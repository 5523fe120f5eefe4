//! Chains of levels: choosing a level, and saving them all.

use std::path::Path;
use std::sync::Arc;

use glam::UVec2;

use super::{Error, Mesh};
use crate::pipeline::{Asset, export};
use crate::select::ErrorTolerance;
use crate::settings::{SelectSettings, Settings, TargetDisplay};
use crate::{diagnostic, lod};

/// A model with a chain for each object: the result of [`Model::bake`](super::Model::bake).
#[derive(Clone, Debug)]
pub struct Baked {
    asset: Arc<Asset>,
    chains: Vec<Chain>,
}

/// One object's levels.
#[derive(Clone, Debug)]
pub struct Chain {
    inner: lod::Chain,
    /// The messages of the chain's diagnostics.
    warnings: Vec<String>,
}

/// A perspective view, for choosing levels.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    /// The viewport's height.
    pub height_px: u32,
    /// The vertical field of view.
    pub fov_deg: f32,
    /// The most that a level's error may cover.
    pub tau_px: f32,
}

/// One level of a [`Chain`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Level {
    /// What is drawn.
    pub mesh: Mesh,
    /// Against level 0, in the object's units. It never falls along a chain.
    pub error: f32,
    /// The size of the smallest pixel at which it looks like level 0, in the object's units. It never falls along a chain.
    pub visible_error: f32,
}

impl Baked {
    pub(super) fn new(asset: Asset) -> Self {
        let chains = asset.lods.chains().iter().cloned().map(Chain::new).collect();
        Self { asset: Arc::new(asset), chains }
    }

    /// A chain for each object, in the order of [`Model::meshes`](super::Model::meshes).
    pub fn chains(&self) -> &[Chain] {
        &self.chains
    }

    /// Writes a GLB with every level, as `MSFT_lod`, but never over one of the inputs. Its switch
    /// points are for `screen` and the options' error model, unless the model's own file gave some.
    pub fn save(&self, path: impl AsRef<Path>, screen: Screen) -> Result<(), Error> {
        let path = path.as_ref();
        let is_glb = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("glb"));
        Error::ensure(is_glb, &format!("{} must end in .glb", path.display()))?;
        let select = SelectSettings {
            tau_px: screen.tau_px,
            target_display: Some(screen.display()),
            threshold_display: screen.display(),
            ..SelectSettings::default()
        };
        select.check().map_err(Error::Invalid)?;
        let settings = Settings { select, ..Settings::default() };
        let written = export::write_chains(&self.asset, &settings, path, None, None);
        written.map(drop).map_err(|error| Error::Write(error.into()))
    }
}

impl Screen {
    /// Only a display's height bears on levels, so any width will do.
    fn display(self) -> TargetDisplay {
        TargetDisplay { size: UVec2::splat(self.height_px), fov_deg: self.fov_deg }
    }
}

impl Chain {
    pub(super) fn new(inner: lod::Chain) -> Self {
        Self { warnings: diagnostic::messages(&inner.diagnostics), inner }
    }

    /// Finest first. Level 0 is the source, unchanged.
    pub fn levels(&self) -> Vec<Level> {
        let level = |level: &lod::Level| Level {
            mesh: Mesh(level.mesh.clone()),
            error: level.error,
            visible_error: level.visible_error,
        };
        self.inner.levels.iter().map(level).collect()
    }

    /// The coarsest level whose error is within τ, for an unscaled copy whose bounding sphere's
    /// centre is this far from the eye. That is [`Level::visible_error`], or under the option
    /// `error_model = "shape"` [`Level::error`].
    pub fn select(&self, distance: f32, screen: Screen) -> usize {
        let focal_px = screen.display().focal_px();
        let tolerance = ErrorTolerance::new(screen.tau_px);
        let to_surface = distance - self.inner.sphere.radius;
        let is_within = |level: &lod::Level| {
            let error = level.error_under(self.inner.error_model);
            tolerance.min_distance(error, focal_px) <= to_surface
        };
        self.inner.levels.iter().rposition(is_within).unwrap_or(0)
    }

    /// What its levels lose, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
