//! Profiles as TOML files: the built-in ones, the user's own, and any that a path names.

use std::io;
use std::path::{Path, PathBuf};

use super::{WriteError, create_folder_of, inputs, write_atomically};
use crate::settings::Profile;

macro_rules! built_in {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../assets/profiles/", $name, ".toml")))),+]
    };
}

const BUILT_IN: &[(&str, &str)] = &built_in!("desktop", "mobile", "vr", "web", "vrchat-mobile");

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("there is no profile {:?}; name a .toml file, or one of: {}", .0, .1.join(", "))]
    Unknown(String, Vec<String>),
    #[error("cannot read the profile {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, String),
}

/// Where the profiles are that the user has saved.
pub fn user_profile_folder() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("lodscope").join("profiles"))
}

/// The names of the built-in profiles, and then of those in `folder`.
pub fn profile_names(folder: Option<&Path>) -> Vec<String> {
    let entries = folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let files = entries.map(|entry| entry.path()).filter(|file| super::extension(file) == "toml");
    let mut own: Vec<_> =
        files.filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect();
    own.retain(|name| built_in(name).is_none());
    own.sort();
    BUILT_IN.iter().map(|(name, _)| name.to_string()).chain(own).collect()
}

/// Reads a built-in profile, one of that name in `folder`, or else the file at that path.
pub fn read_profile(name: &Path, folder: Option<&Path>) -> Result<Profile, ProfileError> {
    if let Some(text) = built_in(&name.to_string_lossy()) {
        return Ok(parse(text).expect("the built-in profiles are valid"));
    }
    let saved = folder.map(|folder| folder.join(name).with_added_extension("toml"));
    let file = saved.filter(|file| file.is_file()).unwrap_or(name.into());
    if file.extension().is_none() && !file.exists() {
        return Err(ProfileError::Unknown(name.display().to_string(), profile_names(folder)));
    }
    let bytes = std::fs::read(&file).map_err(|error| error.to_string());
    bytes
        .and_then(|bytes| parse(&inputs::text(&bytes)))
        .map_err(|cause| ProfileError::Unreadable(file, cause))
}

/// Saves a profile under a name, and returns its file. Budgets and accepted findings that the file
/// has already are kept, since the window cannot set them.
pub fn save_profile(name: &str, folder: &Path, profile: Profile) -> Result<PathBuf, WriteError> {
    let file = folder.join(super::safe_file_name(name)).with_added_extension("toml");
    create_folder_of(&file)?;
    write_atomically(&file, |out| {
        if built_in(name).is_some() {
            return Err(io::Error::other("a built-in profile has that name"));
        }
        let earlier = file.exists().then(|| read_profile(&file, None)).transpose();
        let Profile { description, budgets, accept, .. } =
            earlier.map_err(io::Error::other)?.unwrap_or_default();
        let merged = Profile { description, budgets, accept, ..profile };
        out.write_all(toml::to_string(&merged).map_err(io::Error::other)?.as_bytes())
    })?;
    Ok(file)
}

fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, text)| *text)
}

fn parse(text: &str) -> Result<Profile, String> {
    let profile: Profile = toml::from_str(text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().unwrap_or_default().start)];
        format!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })?;
    profile.check().map(|()| profile)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn a_saved_profile_is_listed_and_read_by_its_name_and_keeps_its_budgets() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        std::fs::write(folder.join("ours.toml"), "\u{feff}[[budgets]]\r\ndraws = 2\r\n").unwrap();
        let mut settings = Settings::default();
        read_profile("Mobile".as_ref(), None).unwrap().apply(&mut settings);
        save_profile("ours", folder, Profile::of(&settings)).unwrap();
        assert!(save_profile("VR", folder, Profile::default()).is_err());

        let names = profile_names(Some(folder));
        let profiles: Vec<_> =
            names.iter().map(|name| read_profile(name.as_ref(), Some(folder)).unwrap()).collect();
        assert_eq!(names.last().unwrap(), "ours");
        let ours = profiles.last().unwrap();
        assert_eq!((&ours.chain, ours.budgets[0].draws), (&profiles[1].chain, Some(2)));
    }

    #[test]
    fn a_fault_is_named() {
        assert!(parse("\n[[budgets]]\ntris = 1").unwrap_err().starts_with("line 3: unknown field"));
        assert!(parse("[[budgets]]\nbelow = -1.0").unwrap_err().starts_with("below must be"));
        assert!(read_profile("phone".as_ref(), None).unwrap_err().to_string().contains("mobile"));
    }
}
