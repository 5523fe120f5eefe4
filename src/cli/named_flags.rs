//! Flags that set one property of a named node, material or object.

use std::fmt::Display;
use std::str::FromStr;

use crate::settings::{ChainSettings, Heading, Limits, ObjectSettings, PartRule, Settings};

/// The rules for parts that `simplify` takes too.
#[derive(clap::Args)]
#[command(next_help_heading = Heading::Simplifier.title())]
pub struct PartFlags {
    /// Count the error of a node or material W times; may be repeated
    #[arg(long, value_name = "NAME=W", value_parser = named(PartRule::IMPORTANCE))]
    importance: Vec<(String, f32)>,
    /// Keep a node or material as it is; may be repeated
    #[arg(long, value_name = "NAME")]
    lock: Vec<String>,
}

#[derive(clap::Args)]
pub struct NamedFlags {
    /// Predictive: multiply an object's benefit; may be repeated
    #[arg(long, value_name = "OBJECT=W", value_parser = named(ObjectSettings::IMPORTANCE))]
    #[arg(help_heading = Heading::Selection.title())]
    object_importance: Vec<(String, f32)>,
    /// Leave a node or material out from a level on; may be repeated
    #[arg(long, value_name = "NAME=LEVEL", value_parser = named(PartRule::REMOVE_FROM))]
    #[arg(help_heading = Heading::Levels.title())]
    remove: Vec<(String, usize)>,
    #[command(flatten)]
    parts: PartFlags,
}

impl PartFlags {
    pub fn apply(self, chain: &mut ChainSettings) {
        for (name, importance) in self.importance {
            rule_for(name, chain).importance = importance;
        }
        for name in self.lock {
            rule_for(name, chain).lock = true;
        }
    }
}

impl NamedFlags {
    pub fn apply(self, settings: &mut Settings) {
        for (name, importance) in self.object_importance {
            settings.select.objects.entry(name).or_default().importance = importance;
        }
        for (name, level) in self.remove {
            rule_for(name, &mut settings.chain).remove_from = Some(level);
        }
        self.parts.apply(&mut settings.chain);
    }
}

fn rule_for(name: String, chain: &mut ChainSettings) -> &mut PartRule {
    match chain.rules.iter().position(|rule| rule.name == name) {
        Some(index) => &mut chain.rules[index],
        None => chain.rules.push_mut(PartRule { name, ..PartRule::default() }),
    }
}

/// Parses `NAME=VALUE`. The name may itself hold an equals sign.
fn named<T>(limits: Limits<T>) -> impl Fn(&str) -> Result<(String, T), String> + Clone
where
    T: Copy + PartialOrd + Display + FromStr,
{
    move |text| {
        let (name, value) = text.rsplit_once('=').ok_or("must be a name, '=' and a number")?;
        Ok((name.into(), limits.parse(value)?))
    }
}
