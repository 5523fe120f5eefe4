//! The presets that the window offers: the built-in profiles, and those that the user has saved.

use std::path::PathBuf;

use anyhow::Context;

use crate::formats;
use crate::settings::Profile;

pub struct Presets {
    /// Each preset's name, with its profile or why that cannot be read.
    pub entries: Vec<(String, Result<Profile, String>)>,
    folder: Option<PathBuf>,
}

impl Presets {
    pub fn load(folder: Option<PathBuf>) -> Self {
        let read = |name: String| {
            let profile = formats::read_profile(name.as_ref(), folder.as_deref());
            (name, profile.map_err(|error| error.to_string()))
        };
        let entries = formats::profile_names(folder.as_deref()).into_iter().map(read).collect();
        Self { entries, folder }
    }

    pub fn save(&mut self, name: &str, profile: Profile) -> anyhow::Result<String> {
        let folder = self.folder.as_ref().context("this system has no folder for settings")?;
        let file = formats::save_profile(name, folder, profile)?;
        *self = Self::load(self.folder.take());
        Ok(format!("Saved {}.", file.display()))
    }
}
