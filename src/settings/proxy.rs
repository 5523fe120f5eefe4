//! Proxy levels: one mesh with one baked material.

use super::{Heading, Limits, MAX_LEVELS, settings};

settings! {
    pub struct ProxySettings in settings.chain.proxies, invalidates Levels {
        /// Bake this level and those after it: each becomes one mesh with one material.
        from: Option<usize> = None =>
            range(1, MAX_LEVELS - 1), flag(Heading::Levels, "--proxy-from LEVEL"),
            default_text("none"), label("Proxies from level"), suggest(2);
        /// Bake just these levels.
        levels: Vec<usize> = Vec::new() =>
            range(1, MAX_LEVELS - 1), flag(Heading::Levels, "--proxy-levels LEVEL,LEVEL");
        /// The most texels along a side of a proxy's maps.
        atlas: Option<u32> = None =>
            within(Self::ATLAS), flag(Heading::Proxies, "--atlas N"),
            default_text("twice the pixels at which the level begins"), label("Largest atlas"),
            unit("px"), suggest(256);
        /// The most joints that move one vertex, for each proxy in turn; the last number goes on.
        influences: Vec<usize> = vec![4] =>
            range(1, 8), flag(Heading::Proxies, "--proxy-influences N,N");
        /// The most joints that a proxy uses, for each in turn; the last number goes on.
        joints: Vec<usize> = Vec::new() =>
            range(1, 65_535), flag(Heading::Proxies, "--proxy-joints N,N"), default_text("all");
    }
}

impl ProxySettings {
    pub const ATLAS: Limits<u32> = Limits::new(16, 2048);

    pub fn is_enabled(&self) -> bool {
        self.from.is_some() || !self.levels.is_empty()
    }

    pub fn includes(&self, level: usize) -> bool {
        self.from.is_some_and(|first| first <= level) || self.levels.contains(&level)
    }

    /// The limits on a level's influences and joints.
    pub fn skin_limits(&self, level: usize) -> (usize, usize) {
        let earlier = (1..level).filter(|&other| self.includes(other)).count();
        let limit =
            |list: &[usize]| list.get(earlier).or(list.last()).copied().unwrap_or(usize::MAX);
        (limit(&self.influences), limit(&self.joints))
    }
}
