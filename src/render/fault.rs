//! Faults of real drivers, which tests simulate on an adapter that does not have them.

use super::timestamps::Ticks;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    ZeroTimestamps,
    /// Queries keep the stamps of their first use.
    StaleTimestamps,
    /// Queries hold the stamps of their last use, apart from the first.
    LateTimestamps,
    /// The GPU's clock seems to run a million times too fast.
    AbsurdTimestamps,
    /// The pass that writes the draw list finds more entries than the one that counted them.
    MoreEntriesThanCounted,
    FewerEntriesThanCounted,
}

impl Fault {
    pub(super) fn corrupt(self, ticks: Ticks, mut previous: Ticks) -> Ticks {
        match self {
            Self::ZeroTimestamps => Ticks::default(),
            Self::StaleTimestamps if previous != Ticks::default() => previous,
            Self::LateTimestamps => {
                previous[0][0] = ticks[0][0];
                previous
            }
            Self::AbsurdTimestamps => ticks.map(|pair| pair.map(|tick| tick << 20)),
            _ => ticks,
        }
    }

    /// How often the pass that writes the draw list runs.
    pub(super) fn entry_writes(self) -> usize {
        match self {
            Self::MoreEntriesThanCounted => 2,
            Self::FewerEntriesThanCounted => 0,
            _ => 1,
        }
    }
}
