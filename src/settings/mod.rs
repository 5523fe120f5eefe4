//! Every option, declared once, and what each technique combines with.
//!
//! A setting is one entry in a `settings!` block. Its field, workspace key, default, validation,
//! flag, help, row in the window and what a change rebuilds all come from that entry:
//!
//! ```text
//! /// τ, the largest projected error allowed.
//! tau_px: f32 = 1.0 =>
//!     range(0.01, 1000.0), flag(Heading::Thresholds, "--tau PX"), label("Tolerance"), unit("px");
//! ```
//!
//! Code reads it as the plain field `settings.select.tau_px`, and a panel shows it with
//! `setting(SelectSettings::tau_px).show(ui, session)`.

mod adapter;
mod chain;
mod control;
mod declare;
mod environment;
mod export;
mod fit;
mod flag;
mod geometry;
mod hlod;
mod import;
mod impostor;
mod level_plan;
mod limits;
mod pops;
mod profile;
mod proxy;
mod root;
mod scene;
mod select;
mod shading;
mod technique;
mod terrain;
mod value;
mod view;

pub use adapter::*;
pub use chain::*;
pub use control::*;
use declare::settings;
pub use declare::{AnySetting, Invalidates, Setting, all_settings};
pub use environment::*;
pub use export::*;
pub use fit::*;
pub use flag::{Heading, OnOff};
pub use geometry::*;
pub use hlod::*;
pub use import::*;
pub use impostor::*;
pub use level_plan::*;
pub use limits::Limits;
pub use pops::*;
pub use profile::*;
pub use proxy::*;
pub use root::*;
pub use scene::*;
pub use select::*;
pub use shading::*;
pub use technique::*;
pub use terrain::*;
pub use value::*;
pub use view::*;
