//! Which limits of a budget a level exceeds.

use super::levels::{LevelFacts, MeasuredObject};
use crate::settings::{Budget, Settings};
use crate::units::{self, percent};

/// Small on screen, a draw call costs more than the triangles in it. This budget holds under every
/// profile, for objects that have levels.
pub const FAR_DRAWS: Budget = Budget {
    below: Some(0.05),
    draws: Some(4),
    triangles: None,
    vertices: None,
    texture_mib: None,
    joints: None,
};
/// Files store switch points with few digits, so one may miss a budget's size by this factor.
const SIZE_ROUNDING: f32 = 0.99;

impl Budget {
    pub(super) fn size(&self) -> f32 {
        self.below.unwrap_or(f32::INFINITY)
    }

    /// Whether the object is still within the draw distance when it is small enough for the budget.
    pub(super) fn applies_to(&self, object: &MeasuredObject, settings: &Settings) -> bool {
        let begins = object.size_times_distance / self.size();
        settings.select.draw_distance.is_none_or(|farthest| begins < farthest)
    }

    pub(super) fn texture_bytes(&self) -> Option<u64> {
        self.texture_mib.map(|mib| (f64::from(mib) * f64::from(1 << 20)) as u64)
    }

    /// The first level that is drawn where the budget holds. `sizes` has where each level begins.
    pub(super) fn first_level(&self, sizes: impl Iterator<Item = f32>) -> usize {
        sizes.take_while(|&size| size >= SIZE_ROUNDING * self.size()).count().max(1) - 1
    }

    pub(super) fn allows(&self, level: &LevelFacts) -> bool {
        self.excesses(level).is_empty()
    }

    /// Each limit that the level exceeds, as in "900 triangles, over 500".
    pub(super) fn excesses(&self, level: &LevelFacts) -> Vec<String> {
        let counts = [
            ("triangles", level.triangles, self.triangles),
            ("vertices", level.cost.vertices, self.vertices),
            ("draws", level.cost.draws, self.draws),
            ("joints", level.joints, self.joints),
        ];
        let of_counts = counts.into_iter().filter_map(|(what, own, limit)| {
            limit.filter(|&limit| own > limit).map(|limit| format!("{own} {what}, over {limit}"))
        });
        let bytes = level.cost.texture_bytes();
        let of_textures = self.texture_bytes().filter(|&limit| bytes > limit).map(|limit| {
            format!("{} of textures, over {}", units::bytes(bytes), units::bytes(limit))
        });
        of_counts.chain(of_textures).collect()
    }

    /// Where it holds, to follow a verb.
    pub(super) fn range(&self) -> String {
        self.below.map_or("at any size".into(), |size| {
            format!("below {} of the screen's height", percent(size))
        })
    }
}
