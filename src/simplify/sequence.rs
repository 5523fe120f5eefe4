//! Every collapse of a mesh, in order.

use super::Source;
use super::lineage::Lineage;
use super::rounds::Reducer;
use crate::progress::{Cancelled, Progress};

/// The least that is still a solid.
const MIN_TRIANGLES: usize = 4;

/// Points and wedges are named after vertices of the source, as everywhere in the simplifier.
pub struct Sequence {
    /// Each removed point, and the one that took it in.
    pub merges: Vec<[u32; 2]>,
    /// These three are by vertex.
    pub points: Vec<u32>,
    pub wedges: Vec<u32>,
    pub faceted: Vec<bool>,
}

impl Sequence {
    pub fn of(source: Source, progress: &Progress) -> Result<Self, Cancelled> {
        let mut lineage = Lineage::new(&source);
        lineage.journal = Some(Vec::new());
        Reducer::new(&source, |_| true, false).reduce(MIN_TRIANGLES, &mut lineage, progress)?;
        let Source { points, wedges, faceted, .. } = source;
        Ok(Self { merges: lineage.journal.unwrap_or_default(), points, wedges, faceted })
    }
}
