//! The flags that come from the declarations in [`crate::settings`].

use std::marker::PhantomData;

use clap::{ArgMatches, Command};

use crate::settings::{AnySetting, Heading, Setting, Settings, Value, all_settings};

/// The sections of flags that a command takes, in the order of its help.
pub trait Sections {
    const HEADINGS: &[Heading];
}

/// The settings that were given by the flags under `S::HEADINGS`.
pub struct DeclaredFlags<S> {
    values: Settings,
    /// The ids of the settings in `values` that were given.
    given: Vec<&'static str>,
    sections: PhantomData<S>,
}

impl<S: Sections> DeclaredFlags<S> {
    fn settings() -> impl Iterator<Item = &'static dyn AnySetting> {
        S::HEADINGS.iter().flat_map(|&heading| {
            all_settings()
                .filter(move |setting| setting.info().flag.is_some_and(|f| f.heading == heading))
        })
    }

    /// The value of `setting`'s flag, if it was given.
    pub fn get<T: Value>(&self, setting: Setting<T>) -> Option<T> {
        self.given.contains(&setting.info.id).then(|| (setting.get)(&self.values).clone())
    }

    pub fn has<T: Value>(&self, setting: Setting<T>) -> bool {
        self.given.contains(&setting.info.id)
    }

    /// Acts as if `setting`'s flag had this value, unless it was given.
    pub fn imply<T: Value>(&mut self, setting: Setting<T>, value: T) {
        if !self.given.contains(&setting.info.id) {
            self.given.push(setting.info.id);
            *(setting.get_mut)(&mut self.values) = value;
        }
    }

    /// Overwrites each setting whose flag was given.
    pub fn apply(&self, settings: &mut Settings) {
        settings.copy_from(&self.values, |info| self.given.contains(&info.id));
    }

    /// The defaults, overridden by the flags.
    pub fn into_settings(self) -> Settings {
        self.values
    }
}

impl<S: Sections> clap::Args for DeclaredFlags<S> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::settings().filter_map(AnySetting::arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Sections> clap::FromArgMatches for DeclaredFlags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags =
            Self { values: Settings::default(), given: Vec::new(), sections: PhantomData };
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for setting in Self::settings() {
            if setting.read_flag(matches, &mut self.values) {
                self.given.push(setting.info().id);
            }
        }
        Ok(())
    }
}
