//! Sharing the memory budget among a tree's proxies, before any of them is built.

use crate::settings::{HlodSettings, ProxyMode};

/// Three vertices and their indices on both processors take 276. The rest pays for at least 18
/// texels, and the smallest chart has 16.
const BYTES_PER_TRIANGLE: u64 = 448;
/// So that a few large triangles still get a picture.
const BYTES_PER_PROXY: u64 = 32 << 10;
/// The rest of the budget is left for what edits add.
const PLANNED: f64 = 0.9;
const MIN_TRIANGLES: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    pub triangles: usize,
    /// For the mesh and the atlas.
    pub bytes: u64,
}

/// How many triangles a proxy gets, for those of its members' coarsest meshes.
#[derive(Clone, Copy)]
pub enum Shares {
    /// All of them, or no proxy if there are more than this.
    Whole {
        most: u64,
    },
    Reduced {
        share: f64,
        most: u64,
    },
}

impl Shares {
    /// The most generous under which nodes of these weights fit, if any is.
    pub fn fit(
        weights: impl Iterator<Item = u64> + Clone,
        settings: &HlodSettings,
    ) -> Option<Self> {
        let (most, largest) = (settings.proxy_triangles.into(), HlodSettings::PROXY_TRIANGLES.max);
        let shares = |generosity: f64| match settings.mode {
            ProxyMode::Merge => Self::Whole { most: (generosity * f64::from(largest)) as u64 },
            ProxyMode::Simplify => Self::Reduced { share: generosity / 2.0, most },
            ProxyMode::Finest => Self::Reduced { share: generosity, most },
        };
        let fits = |shares: &Self| {
            let allowances = weights.clone().filter_map(|weight| shares.allowance(weight));
            let bytes: u64 = allowances.map(|allowance| allowance.bytes).sum();
            bytes as f64 <= PLANNED * (u64::from(settings.memory_mib) << 20) as f64
        };
        (0..400).map(|step| shares(0.97f64.powi(step))).find(fits)
    }

    pub fn allowance(self, weight: u64) -> Option<Allowance> {
        let triangles = match self {
            Self::Whole { most } => (weight <= most).then_some(weight)?,
            Self::Reduced { share, most } => {
                ((share * weight as f64) as u64).clamp(weight.min(MIN_TRIANGLES), most)
            }
        };
        let bytes = BYTES_PER_PROXY + BYTES_PER_TRIANGLE * triangles;
        (triangles > 0).then_some(Allowance { triangles: triangles as usize, bytes })
    }
}
