//! Why a reduction ended.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    /// The triangle target was met, or there was none.
    #[default]
    Target,
    /// Fewer triangles would exceed the error target.
    Error,
    /// The remaining collapses would move a locked vertex.
    Locked,
    /// The remaining collapses would change the topology.
    Topology,
    /// The remaining collapses would flip a face.
    Flips,
    /// The operator has no collapse left that leaves something to draw.
    Minimum,
}

impl StopReason {
    pub fn is_target_met(self) -> bool {
        matches!(self, Self::Target | Self::Error)
    }

    /// The reason as a clause, to follow "because".
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Target => "the target was met",
            Self::Error => "fewer triangles would exceed the error",
            Self::Locked => "the remaining vertices are locked",
            Self::Topology => "the topology is kept",
            Self::Flips => "the remaining steps would turn faces over",
            Self::Minimum => "no step is left that leaves something to draw",
        }
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}
