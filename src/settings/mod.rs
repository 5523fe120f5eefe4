//! Every option as plain data, with its default and valid range.
//!
//! The doc line of an enum's variant is also its `--help` text and its tooltip.

mod chain;
mod control;
mod export;
mod hlod;
mod import;
mod impostor;
mod limits;
mod pops;
mod scene;
mod select;
mod shading;
mod view;

pub use chain::*;
pub use control::*;
pub use export::*;
pub use hlod::*;
pub use import::*;
pub use impostor::*;
pub use limits::Limits;
pub use pops::*;
pub use scene::*;
pub use select::*;
pub use shading::*;
pub use view::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub import: ImportSettings,
    pub chain: ChainSettings,
    pub scene: SceneSettings,
    pub hlod: HlodSettings,
    pub select: SelectSettings,
    pub transition: TransitionSettings,
    pub control: ControlSettings,
    pub view: ViewSettings,
    pub pops: PopSettings,
}

impl Settings {
    /// Refuses the first value that is out of range, naming its key.
    pub fn check(&self) -> Result<(), String> {
        self.import.check()?;
        self.chain.check()?;
        self.scene.check()?;
        self.hlod.check()?;
        self.select.check()?;
        self.transition.check()?;
        self.control.check()?;
        self.view.check()?;
        self.pops.check()
    }

    /// The lens that levels are chosen for: the target display's, or else the viewport's.
    pub fn lod_lens(&self) -> ViewSettings {
        let TargetDisplay { size, fov_deg } = self.lod_display();
        ViewSettings {
            size,
            fov_deg,
            ortho_height: self.view.ortho_height,
            ..ViewSettings::default()
        }
    }

    pub fn lod_display(&self) -> TargetDisplay {
        self.select
            .target_display
            .unwrap_or(TargetDisplay { size: self.view.size, fov_deg: self.view.fov_deg })
    }
}

/// A variant as it is typed after its flag.
pub fn name_of(variant: impl clap::ValueEnum) -> String {
    variant.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
