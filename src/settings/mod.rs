//! Every option as plain data, with its default and valid range.
//!
//! The doc line of an enum's variant is also its `--help` text and its tooltip.

mod adapter;
mod chain;
mod control;
mod export;
mod geometry;
mod hlod;
mod import;
mod impostor;
mod limits;
mod pops;
mod scene;
mod select;
mod shading;
mod terrain;
mod view;

pub use adapter::*;
pub use chain::*;
pub use control::*;
pub use export::*;
pub use geometry::*;
pub use hlod::*;
pub use import::*;
pub use impostor::*;
pub use limits::Limits;
pub use pops::*;
pub use scene::*;
pub use select::*;
pub use shading::*;
pub use terrain::*;
pub use view::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub import: ImportSettings,
    pub chain: ChainSettings,
    pub geometry: GeometrySettings,
    pub terrain: TerrainSettings,
    pub scene: SceneSettings,
    pub hlod: HlodSettings,
    pub select: SelectSettings,
    pub transition: TransitionSettings,
    pub control: ControlSettings,
    pub view: ViewSettings,
    pub pops: PopSettings,
}

impl Settings {
    /// Refuses the first value that is out of range, naming its key, and settings that conflict.
    pub fn check(&self) -> Result<(), String> {
        self.import.check()?;
        self.chain.check()?;
        self.geometry.check()?;
        self.terrain.heightmap.check()?;
        self.scene.check()?;
        self.hlod.check()?;
        self.select.check()?;
        self.transition.check()?;
        self.control.check()?;
        self.view.check()?;
        self.pops.check()?;
        self.conflict().map_or(Ok(()), |reason| Err(reason.into()))
    }

    fn conflict(&self) -> Option<&'static str> {
        let Self { geometry, select, .. } = self;
        let is_hero = geometry.kind == Representation::Progressive;
        let on_the_gpu = select.processor == Processor::Gpu || select.occlusion_culling;
        let conflicts = [
            (
                is_hero && self.scene.layout != Layout::Single,
                "all copies of a progressive mesh share one triangle count, so it needs the single layout",
            ),
            (
                is_hero && on_the_gpu,
                "a progressive mesh is refined on the CPU, so it has no selection on the GPU and no occlusion culling",
            ),
            (
                geometry.kind == Representation::Clusters && select.processor == Processor::Cpu,
                "clusters are selected only on the GPU",
            ),
            (
                !geometry.kind.has_levels() && self.scene.layout == Layout::Lineup,
                "a lineup shows levels, which only chains and subdivision have",
            ),
            (
                !geometry.kind.has_levels() && (self.hlod.enabled || self.chain.impostors.enabled),
                "HLOD and impostors are made from levels, which only chains and subdivision have",
            ),
        ];
        conflicts.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
    }

    /// Also turns off whatever would conflict with it.
    pub fn represent_as(&mut self, kind: Representation) {
        self.geometry.kind = kind;
        if !kind.has_levels() {
            (self.hlod.enabled, self.chain.impostors.enabled) = (false, false);
            self.select.processor = Processor::Auto;
            if self.scene.layout == Layout::Lineup {
                self.scene.layout = Layout::Single;
            }
        }
        if kind == Representation::Progressive {
            (self.scene.layout, self.select.occlusion_culling) = (Layout::Single, false);
        }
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
