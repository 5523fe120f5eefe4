//! The command-line flag of a declared setting: how its value is parsed and its default shown.

use clap::builder::{EnumValueParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, ValueEnum};
use glam::{UVec2, Vec2};

use super::limits::TIMES;
use super::{Choice, Environment, LevelFile, Setting, TextureLink, Value, name_of};

/// A section of `--help`. A command takes the flags of whole sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Scene,
    Camera,
    Thresholds,
    Selection,
    Look,
    Geometry,
    Heightmaps,
    LargeScenes,
    Hlod,
    Levels,
    Proxies,
    Simplifier,
    Import,
    Pops,
}

impl Heading {
    pub fn title(self) -> &'static str {
        match self {
            Self::Scene => "Scene",
            Self::Camera => "Camera",
            Self::Thresholds => "Thresholds",
            Self::Selection => "Selection",
            Self::Look => "Look",
            Self::Geometry => "Geometry",
            Self::Heightmaps => "Heightmaps",
            Self::LargeScenes => "Large scenes",
            Self::Hlod => "Hierarchical LOD",
            Self::Levels => "Levels",
            Self::Proxies => "Proxies",
            Self::Simplifier => "Simplifier",
            Self::Import => "Import",
            Self::Pops => "Pops",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Flag {
    pub heading: Heading,
    /// The flag and the name of its value, if it takes one: `--tau PX`.
    pub(super) usage: &'static str,
    pub(super) exclusive_group: Option<&'static str>,
    pub(super) ignore_case: bool,
}

impl Flag {
    /// The argument's id is the setting's.
    pub(super) fn arg<T: FlagValue>(&self, setting: &Setting<T>) -> Arg {
        let info = &setting.info;
        let arg = Arg::new(info.id).help_heading(self.heading.title()).groups(self.exclusive_group);
        let usage = self.usage.trim_start_matches("--");
        let Some((name, value_name)) = usage.split_once(' ') else {
            return arg.long(usage).help(info.help()).action(ArgAction::SetTrue);
        };
        let default = info.default_text.map(String::from);
        let help = match default.or_else(|| setting.default_value().text()) {
            Some(default) => format!("{} [default: {default}]", info.help()),
            None => info.help().into(),
        };
        let arg = arg.long(name).value_name(value_name).help(help).ignore_case(self.ignore_case);
        T::add_parser(arg, setting)
    }
}

/// A type that a flag can give.
pub trait FlagValue: Value + Send + Sync {
    /// Makes `arg` parse this type, within the limits of `setting`.
    fn add_parser<T: Value<Number = Self::Number>>(arg: Arg, setting: &Setting<T>) -> Arg;

    /// The parsed value, if the flag was given.
    fn read(matches: &ArgMatches, id: &str) -> Option<Self> {
        let is_given = matches.value_source(id) == Some(ValueSource::CommandLine);
        matches.get_one(id).filter(|_| is_given).cloned()
    }

    /// The value as it would be typed, for `[default: …]`.
    fn text(&self) -> Option<String> {
        None
    }
}

impl<C: Choice> FlagValue for C {
    fn add_parser<T: Value>(arg: Arg, _: &Setting<T>) -> Arg {
        arg.value_parser(EnumValueParser::<C>::new())
    }

    fn text(&self) -> Option<String> {
        Some(name_of(*self))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum OnOff {
    On,
    Off,
}

impl FlagValue for bool {
    fn add_parser<T: Value>(arg: Arg, _: &Setting<T>) -> Arg {
        arg.value_parser(EnumValueParser::<OnOff>::new().map(|value| value == OnOff::On))
    }

    fn text(&self) -> Option<String> {
        Some(name_of(if *self { OnOff::On } else { OnOff::Off }))
    }
}

impl FlagValue for String {
    fn add_parser<T: Value>(arg: Arg, _: &Setting<T>) -> Arg {
        arg.value_parser(clap::value_parser!(String))
    }
}

/// A number, and a list of them with commas between.
macro_rules! numeric_flags {
    ($($number:ty => $text:expr;)+) => {$(
        impl FlagValue for $number {
            fn add_parser<T: Value<Number = Self>>(arg: Arg, setting: &Setting<T>) -> Arg {
                arg.value_parser(setting.limits().parser())
            }

            fn text(&self) -> Option<String> {
                Some($text(self))
            }
        }

        impl FlagValue for Vec<$number> {
            fn add_parser<T: Value<Number = $number>>(arg: Arg, setting: &Setting<T>) -> Arg {
                <$number>::add_parser(arg, setting).action(ArgAction::Append).value_delimiter(',')
            }

            fn read(matches: &ArgMatches, id: &str) -> Option<Self> {
                Some(matches.get_many(id)?.copied().collect())
            }
        }
    )+};
}

numeric_flags! {
    f32 => short_decimal;
    u32 => u32::to_string;
    u64 => u64::to_string;
    usize => usize::to_string;
}

/// Rounds a value that has no short form, such as 1000 / 60, to one decimal.
fn short_decimal(value: &f32) -> String {
    let is_short = *value < 1.0 || (value * 100.0).fract() == 0.0;
    if is_short { value.to_string() } else { format!("{value:.1}") }
}

impl FlagValue for UVec2 {
    fn add_parser<T: Value<Number = u32>>(arg: Arg, setting: &Setting<T>) -> Arg {
        arg.value_parser(setting.limits().size_parser())
    }

    fn text(&self) -> Option<String> {
        Some(format!("{}x{}", self.x, self.y))
    }
}

/// Two lengths, or one that stands for both.
impl FlagValue for Vec2 {
    fn add_parser<T: Value<Number = f32>>(arg: Arg, setting: &Setting<T>) -> Arg {
        let limits = setting.limits();
        arg.value_parser(move |text: &str| {
            if text.contains(TIMES) {
                limits.parse_pair(text).map(Vec2::from)
            } else {
                limits.parse(text).map(Vec2::splat)
            }
        })
    }
}

impl FlagValue for Environment {
    fn add_parser<T: Value>(arg: Arg, _: &Setting<T>) -> Arg {
        arg.value_parser(str::parse::<Self>)
    }

    fn text(&self) -> Option<String> {
        Some(self.clone().into())
    }
}

impl FlagValue for Vec<LevelFile> {
    fn add_parser<T: Value>(arg: Arg, _: &Setting<T>) -> Arg {
        arg.value_parser(str::parse::<LevelFile>).action(ArgAction::Append)
    }

    fn read(matches: &ArgMatches, id: &str) -> Option<Self> {
        Some(matches.get_many(id)?.cloned().collect())
    }
}

impl FlagValue for Vec<TextureLink> {
    fn add_parser<T: Value>(arg: Arg, _: &Setting<T>) -> Arg {
        arg.value_parser(str::parse::<TextureLink>).action(ArgAction::Append)
    }

    fn read(matches: &ArgMatches, id: &str) -> Option<Self> {
        Some(matches.get_many(id)?.cloned().collect())
    }
}

impl<V: FlagValue> FlagValue for Option<V> {
    fn add_parser<T: Value<Number = V::Number>>(arg: Arg, setting: &Setting<T>) -> Arg {
        V::add_parser(arg, setting)
    }

    fn read(matches: &ArgMatches, id: &str) -> Option<Self> {
        V::read(matches, id).map(Some)
    }

    fn text(&self) -> Option<String> {
        self.as_ref()?.text()
    }
}
