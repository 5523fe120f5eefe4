//! How a setting is declared, and what can be done with a declaration.

use std::sync::LazyLock;

use clap::{Arg, ArgMatches};

use super::flag::{Flag, FlagValue, Heading};
use super::{Limits, Settings, Value};

/// Declares a group of settings: a struct, its place in [`Settings`], and what a change to one of
/// its fields invalidates. `checked by` names a method for rules that span several fields.
///
/// A field is `key: Type = default => properties;`. Its doc comment is its help and its tooltip,
/// and the properties are calls to the builder methods of [`Setting`].
///
/// Each field also gets a constant of the same name, such as `SelectSettings::tau_px`, which is
/// its [`Setting`].
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $group:ident in settings $(.$path:ident)*,
        invalidates $invalidates:ident $(, checked by $check:ident)? {
            $(
                $(#[doc = $help:literal])+
                $(#[serde $serde:tt])?
                $key:ident: $type:ty = $default:expr $(=> $($property:ident $arguments:tt),+)?;
            )+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $group {
            $($(#[doc = $help])+ $(#[serde $serde])? pub $key: $type,)+
        }

        impl Default for $group {
            fn default() -> Self {
                Self { $($key: $default,)+ }
            }
        }

        #[allow(non_upper_case_globals)]
        impl $group {
            $(pub const $key: super::Setting<$type> = super::Setting::<$type>::new(
                concat!(stringify!($group), "::", stringify!($key)),
                concat!($($help),+),
                super::Invalidates::$invalidates,
                |settings| &Self::of(settings).$key,
                |settings| &mut Self::of_mut(settings).$key,
            )$($(.$property $arguments)+)?;)+

            fn of(settings: &super::Settings) -> &Self {
                &(*settings)$(.$path)*
            }

            fn of_mut(settings: &mut super::Settings) -> &mut Self {
                &mut (*settings)$(.$path)*
            }

            /// Returns an error that names the first invalid key, or the first conflict.
            pub fn check(&self) -> Result<(), String> {
                $(Self::$key.check(&self.$key)?;)+
                $(self.$check()?;)?
                Ok(())
            }
        }

        impl super::Value for $group {
            type Number = ();
            const MEMBERS: &[&dyn super::AnySetting] = &[$(&Self::$key),+];

            fn validate(&self, _: &str, _: Option<super::Limits<()>>) -> Result<(), String> {
                self.check()
            }
        }
    };
}
pub(super) use settings;

/// What must be built again when a setting changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalidates {
    /// The next frame reads the new value.
    Nothing,
    /// The placement of instances.
    Scene,
    /// The HLOD tree and its proxies.
    Proxies,
    /// The terrain, if it comes from a heightmap.
    Heightmap,
    /// The imported models, and their levels or clusters.
    Levels,
}

/// The part of a declaration that does not depend on the setting's type.
pub struct SettingInfo {
    /// `Group::key`, which is unique.
    pub id: &'static str,
    doc: &'static str,
    pub invalidates: Invalidates,
    /// The name of its row in the window.
    pub label: &'static str,
    /// The unit that the window shows. Under `%`, it shows a hundred times the value.
    pub unit: &'static str,
    /// Describes a default that depends on other things.
    pub default_text: Option<&'static str>,
    /// Whether the program sets it as it runs, so that it is neither validated nor undone.
    pub is_transient: bool,
    pub flag: Option<Flag>,
}

impl SettingInfo {
    /// The name of the field, and of its key in a workspace file.
    pub fn key(&self) -> &'static str {
        self.id.rsplit_once("::").map_or(self.id, |(_, key)| key)
    }

    /// The doc comment without its full stop, for `--help` and tooltips.
    pub fn help(&self) -> &'static str {
        self.doc.trim().trim_end_matches('.')
    }
}

/// One setting's declaration, with access to its field in [`Settings`].
pub struct Setting<T: Value> {
    pub info: SettingInfo,
    pub get: fn(&Settings) -> &T,
    pub get_mut: fn(&mut Settings) -> &mut T,
    limits: Option<Limits<T::Number>>,
    /// The value that an optional number starts at when its box is ticked.
    pub suggestion: Option<T::Number>,
    parser: Option<FlagParser<T>>,
}

/// The [`FlagValue`] methods of a setting that has a flag. Other settings need not have them.
struct FlagParser<T: Value> {
    arg: fn(&Flag, &Setting<T>) -> Arg,
    read: fn(&ArgMatches, &str) -> Option<T>,
}

/// The properties of a declaration.
impl<T: Value> Setting<T> {
    pub const fn range(self, min: T::Number, max: T::Number) -> Self {
        self.within(Limits { min, max })
    }

    /// As [`Self::range`], for limits that are shared.
    pub const fn within(mut self, limits: Limits<T::Number>) -> Self {
        self.limits = Some(limits);
        self
    }

    /// `usage` is as in `--tau PX`. A `bool` with no value name is on when its flag is present.
    pub const fn flag(mut self, heading: Heading, usage: &'static str) -> Self
    where
        T: FlagValue,
    {
        self.info.flag = Some(Flag { heading, usage, exclusive_group: None, ignore_case: false });
        self.parser = Some(FlagParser { arg: Flag::arg, read: T::read });
        self
    }

    /// At most one of the flags in `group` may be given.
    pub const fn exclusive(mut self, group: &'static str) -> Self {
        self.info.flag.as_mut().expect("declare the flag first").exclusive_group = Some(group);
        self
    }

    pub const fn ignore_case(mut self) -> Self {
        self.info.flag.as_mut().expect("declare the flag first").ignore_case = true;
        self
    }

    pub const fn default_text(mut self, text: &'static str) -> Self {
        self.info.default_text = Some(text);
        self
    }

    pub const fn label(mut self, label: &'static str) -> Self {
        self.info.label = label;
        self
    }

    pub const fn unit(mut self, unit: &'static str) -> Self {
        self.info.unit = unit;
        self
    }

    pub const fn suggest(mut self, value: T::Number) -> Self {
        self.suggestion = Some(value);
        self
    }

    /// Overrides what the group invalidates.
    pub const fn invalidates(mut self, what: Invalidates) -> Self {
        self.info.invalidates = what;
        self
    }

    pub const fn transient(mut self) -> Self {
        self.info.is_transient = true;
        self
    }
}

impl<T: Value> Setting<T> {
    pub(super) const fn new(
        id: &'static str,
        doc: &'static str,
        invalidates: Invalidates,
        get: fn(&Settings) -> &T,
        get_mut: fn(&mut Settings) -> &mut T,
    ) -> Self {
        let info = SettingInfo {
            id,
            doc,
            invalidates,
            label: "",
            unit: "",
            default_text: None,
            is_transient: false,
            flag: None,
        };
        Self { info, get, get_mut, limits: None, suggestion: None, parser: None }
    }

    pub const fn limits(&self) -> Limits<T::Number> {
        self.limits.expect("the setting declares a range")
    }

    pub fn default_value(&self) -> T {
        (self.get)(&Settings::default()).clone()
    }

    pub(super) fn check(&self, value: &T) -> Result<(), String> {
        if self.info.is_transient { Ok(()) } else { value.validate(self.info.key(), self.limits) }
    }
}

/// A [`Setting`] of any type.
pub trait AnySetting: Sync {
    fn info(&self) -> &SettingInfo;
    /// The settings within it, if it is a group.
    fn members(&self) -> &'static [&'static dyn AnySetting];
    fn differs(&self, a: &Settings, b: &Settings) -> bool;
    fn copy(&self, from: &Settings, to: &mut Settings);
    /// Its flag, if it has one.
    fn arg(&self) -> Option<Arg>;
    /// Stores its flag's value in `settings`. Returns whether the flag was given.
    fn read_flag(&self, matches: &ArgMatches, settings: &mut Settings) -> bool;
}

impl<T: Value> AnySetting for Setting<T> {
    fn info(&self) -> &SettingInfo {
        &self.info
    }

    fn members(&self) -> &'static [&'static dyn AnySetting] {
        T::MEMBERS
    }

    fn differs(&self, a: &Settings, b: &Settings) -> bool {
        (self.get)(a) != (self.get)(b)
    }

    fn copy(&self, from: &Settings, to: &mut Settings) {
        (self.get_mut)(to).clone_from((self.get)(from));
    }

    fn arg(&self) -> Option<Arg> {
        Some((self.parser.as_ref()?.arg)(self.info.flag.as_ref()?, self))
    }

    fn read_flag(&self, matches: &ArgMatches, settings: &mut Settings) -> bool {
        let value = self.parser.as_ref().and_then(|parser| (parser.read)(matches, self.info.id));
        let Some(value) = value else { return false };
        *(self.get_mut)(settings) = value;
        true
    }
}

/// Every setting in the order of declaration, with groups replaced by their members.
pub fn all_settings() -> impl Iterator<Item = &'static dyn AnySetting> {
    fn flatten(group: &[&'static dyn AnySetting]) -> Vec<&'static dyn AnySetting> {
        let leaves = |&setting: &&'static dyn AnySetting| match setting.members() {
            [] => vec![setting],
            members => flatten(members),
        };
        group.iter().flat_map(leaves).collect()
    }
    static ALL: LazyLock<Vec<&dyn AnySetting>> = LazyLock::new(|| flatten(Settings::MEMBERS));
    ALL.iter().copied()
}

impl Settings {
    /// Copies from `source` the settings for which `which` holds.
    pub fn copy_from(&mut self, source: &Self, which: impl Fn(&SettingInfo) -> bool) {
        for setting in all_settings().filter(|setting| which(setting.info())) {
            setting.copy(source, self);
        }
    }

    /// The settings that invalidate `what`, with all others at their defaults. Whatever is built
    /// from the result stays valid for as long as the result is the same.
    pub fn affecting(&self, what: Invalidates) -> Self {
        let mut subset = Self::default();
        subset.copy_from(self, |info| info.invalidates == what);
        subset
    }

    /// Whether changing these settings to `new` invalidates `what`.
    pub fn change_invalidates(&self, new: &Self, what: Invalidates) -> bool {
        all_settings()
            .any(|setting| setting.info().invalidates == what && setting.differs(self, new))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{ChainSettings, ControlSettings, SelectSettings, ViewSettings};

    #[test]
    fn a_change_invalidates_only_what_its_declaration_says() {
        let old = Settings::default();
        let mut new = old.clone();
        new.select.tau_px = 4.0;
        new.geometry.pool_mib = 1.0;
        assert_eq!(new.affecting(Invalidates::Levels), old);

        new.chain.simplify.uv_weight = 2.0;
        assert_eq!(new.affecting(Invalidates::Levels).chain, new.chain);
        assert!(old.change_invalidates(&new, Invalidates::Levels));
        assert!(!old.change_invalidates(&new, Invalidates::Scene));
    }

    #[test]
    fn help_ends_with_the_real_default() {
        let help =
            |setting: &dyn AnySetting| setting.arg().unwrap().get_help().unwrap().to_string();
        assert!(help(&SelectSettings::hysteresis).ends_with(" [default: 0.15]"));
        assert!(help(&SelectSettings::frustum_culling).ends_with(" [default: on]"));
        assert!(help(&ControlSettings::target_ms).ends_with(" [default: 16.7]"));
        assert!(help(&ViewSettings::size).ends_with(" [default: 1280x720]"));
        assert!(help(&ChainSettings::threads).ends_with(" [default: all cores]"));
        assert!(!help(&ChainSettings::regenerate).contains("default"));
    }
}
