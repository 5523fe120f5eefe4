//! Proxy levels: one mesh with one baked material.

use super::{Heading, MAX_LEVELS, settings};

settings! {
    pub struct ProxySettings in settings.chain.proxies, invalidates Levels {
        /// Bake this level and those after it: each becomes one mesh with one material.
        from: Option<usize> = None =>
            range(1, MAX_LEVELS - 1), flag(Heading::Levels, "--proxy-from LEVEL"),
            default_text("none"), label("Proxies from"), suggest(2);
        /// Bake just these levels.
        levels: Vec<usize> = Vec::new() =>
            range(1, MAX_LEVELS - 1), flag(Heading::Levels, "--proxy-levels LEVEL,LEVEL");
        /// The most texels along a side of a proxy's maps.
        atlas: Option<u32> = None =>
            range(Self::MIN_ATLAS, Self::MAX_ATLAS), flag(Heading::Proxies, "--atlas N"),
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
    pub const MIN_ATLAS: u32 = 16;
    pub const MAX_ATLAS: u32 = 2048;

    pub fn is_enabled(&self) -> bool {
        self.from.is_some() || !self.levels.is_empty()
    }

    pub fn includes(&self, level: usize) -> bool {
        self.from.is_some_and(|first| first <= level) || self.levels.contains(&level)
    }

    /// Switches one level of a chain that has `count`, and leaves the others as they are.
    pub fn set(&mut self, level: usize, is_proxy: bool, count: usize) {
        let wanted = |&other: &usize| if other == level { is_proxy } else { self.includes(other) };
        let levels: Vec<_> = (1..count).filter(wanted).collect();
        self.from = levels.first().copied().filter(|first| first + levels.len() == count);
        self.levels = if self.from.is_some() { Vec::new() } else { levels };
    }

    /// The limits on a level's influences and joints.
    pub fn skin_limits(&self, level: usize) -> (usize, usize) {
        let earlier = (1..level).filter(|&other| self.includes(other)).count();
        let limit =
            |list: &[usize]| list.get(earlier).or(list.last()).copied().unwrap_or(usize::MAX);
        (limit(&self.influences), limit(&self.joints))
    }
}
