//! Impostors: pictures of an object that serve as its last level.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, settings};

settings! {
    #[derive(Copy)]
    pub struct ImpostorSettings in settings.chain.impostors,
    invalidates Levels, checked by check_view_size {
        /// End each chain with an impostor: pictures of the object.
        enabled: bool = false =>
            flag(Heading::LargeScenes, "--impostors IMPOSTORS"), label("Impostors");
        /// The directions that an impostor is pictured from.
        layout: ImpostorLayout = ImpostorLayout::Sphere =>
            flag(Heading::LargeScenes, "--impostor-layout IMPOSTOR_LAYOUT"), label("Seen from");
        /// The views along each side of an impostor's atlas; with more, it can take over sooner.
        views: u32 = 12 =>
            range(4, 16), flag(Heading::LargeScenes, "--impostor-views N"), label("Views");
        /// The side of each view of an impostor, a power of two.
        view_px: u32 = 64 =>
            range(8, 256), flag(Heading::LargeScenes, "--impostor-size PX"), label("View size"),
            unit("px");
        /// The most that one model's impostor atlases may take.
        memory_mib: u32 = 256 =>
            range(1, 16_384), flag(Heading::LargeScenes, "--impostor-memory MIB"), label("Memory"),
            unit("MiB");
    }
}

impl ImpostorSettings {
    /// The number of views along each side of the atlas.
    pub fn grid(&self) -> u32 {
        if self.layout == ImpostorLayout::Billboard { 1 } else { self.views }
    }

    /// A view's side is a power of two, so that no mip mixes two views.
    fn check_view_size(&self) -> Result<(), String> {
        if self.view_px.is_power_of_two() {
            Ok(())
        } else {
            Err("view_px must be 8, 16, 32, 64, 128 or 256".into())
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImpostorLayout {
    /// Views from all around
    Sphere,
    /// Views from above the horizon only, and so closer together
    Hemisphere,
    /// One view from the front, turned to face the eye
    Billboard,
}

impl Choice for ImpostorLayout {}
