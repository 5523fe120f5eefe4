//! Every option as plain data, with its default and valid range.
//!
//! The doc line of an enum's variant is also its `--help` text and its tooltip.

mod chain;
mod control;
mod export;
mod import;
mod limits;
mod scene;
mod select;
mod view;

pub use chain::*;
pub use control::*;
pub use export::*;
pub use import::*;
pub use limits::Limits;
pub use scene::*;
pub use select::*;
pub use view::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub import: ImportSettings,
    pub chain: ChainSettings,
    pub scene: SceneSettings,
    pub select: SelectSettings,
    pub transition: TransitionSettings,
    pub control: ControlSettings,
    pub view: ViewSettings,
}

/// A variant as it is typed after its flag.
pub fn name_of(variant: impl clap::ValueEnum) -> String {
    variant.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
