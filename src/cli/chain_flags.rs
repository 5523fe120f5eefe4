//! Flags for how chains are built.

use super::flag::apply;
use crate::settings::{
    ChainSettings, Foliage, Limits, Operator, Order, PartRule, Quality, SimplifySettings, Topology,
    VertexPlacement,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Levels")]
pub struct ChainFlags {
    /// Number of levels, level 0 included [default: until a few dozen triangles are left]
    #[arg(long, value_name = "N", value_parser = ChainSettings::LEVELS.parser())]
    levels: Option<usize>,
    /// Each level's share of the triangles of the one before [default: 0.25]
    #[arg(long, value_name = "R", group = "targets", value_parser = ChainSettings::RATIO.parser())]
    ratio: Option<f32>,
    /// Each level's share of the triangles of level 0
    #[arg(long, value_name = "R,R", group = "targets", value_delimiter = ',')]
    #[arg(value_parser = ChainSettings::SHARE.parser())]
    ratios: Vec<f32>,
    /// Each level's triangles
    #[arg(long, value_name = "N,N", group = "targets", value_delimiter = ',')]
    #[arg(value_parser = ChainSettings::TRIANGLES.parser())]
    triangles: Vec<usize>,
    /// The most error that each level may have, in the model's units
    #[arg(long, value_name = "E,E", group = "targets", value_delimiter = ',')]
    #[arg(value_parser = ChainSettings::ERROR.parser())]
    errors: Vec<f32>,
    /// Ignore authored levels, and generate all from level 0
    #[arg(long)]
    regenerate: bool,
    /// Leave a node or material out from a level on; may be repeated
    #[arg(long, value_name = "NAME=LEVEL", value_parser = named(PartRule::REMOVE_FROM))]
    remove: Vec<(String, usize)>,
    #[command(flatten)]
    simplifier: SimplifierFlags,
}

/// The flags that one simplified model shares with a chain.
#[derive(clap::Args)]
#[command(next_help_heading = "Simplifier")]
pub struct SimplifierFlags {
    /// How hard to work [default: best]
    #[arg(long)]
    quality: Option<Quality>,
    /// What one step merges [default: edge]
    #[arg(long)]
    operator: Option<Operator>,
    /// How the next step is chosen [default: passes]
    #[arg(long)]
    order: Option<Order>,
    /// Where merged vertices go [default: optimal]
    #[arg(long)]
    placement: Option<VertexPlacement>,
    /// Whether holes, tunnels and small parts may go [default: simplify]
    #[arg(long)]
    topology: Option<Topology>,
    /// Whether leaf cards are thinned [default: auto]
    #[arg(long)]
    foliage: Option<Foliage>,
    /// Keep open borders exactly, so that neighbouring tiles still meet
    #[arg(long)]
    lock_border: bool,
    /// Drop normals, tangents, UVs and colours
    #[arg(long)]
    positions_only: bool,
    /// How much a change of shading costs [default: 1]
    #[arg(long, value_name = "W", value_parser = SimplifySettings::WEIGHT.parser())]
    normal_weight: Option<f32>,
    /// How much a sliding texture costs [default: 1]
    #[arg(long, value_name = "W", value_parser = SimplifySettings::WEIGHT.parser())]
    uv_weight: Option<f32>,
    /// How much a change of vertex colour costs [default: 1]
    #[arg(long, value_name = "W", value_parser = SimplifySettings::WEIGHT.parser())]
    color_weight: Option<f32>,
    /// How much a change of skin weights or blend shapes costs [default: 1]
    #[arg(long, value_name = "W", value_parser = SimplifySettings::WEIGHT.parser())]
    skin_weight: Option<f32>,
    /// Count the error of a node or material W times; may be repeated
    #[arg(long, value_name = "NAME=W", value_parser = named(PartRule::IMPORTANCE))]
    importance: Vec<(String, f32)>,
    /// Keep a node or material as it is; may be repeated
    #[arg(long, value_name = "NAME")]
    lock: Vec<String>,
    /// Threads to simplify on; the result is the same for any number [default: all cores]
    #[arg(long, value_name = "N", value_parser = ChainSettings::THREADS.parser())]
    threads: Option<usize>,
}

impl ChainFlags {
    pub fn apply(self, settings: &mut ChainSettings) {
        let lists = self.ratios.len() + self.triangles.len() + self.errors.len();
        // Any kind of target replaces whichever kind the settings had.
        if self.ratio.is_some() || lists > 0 {
            settings.ratios = self.ratios;
            settings.triangles = self.triangles;
            settings.errors = self.errors;
        }
        apply! {
            self.ratio => settings.ratio,
            self.levels => settings.levels,
        }
        settings.regenerate |= self.regenerate;
        for (name, level) in self.remove {
            rule_for(name, settings).remove_from = Some(level);
        }
        self.simplifier.apply(settings);
    }
}

impl SimplifierFlags {
    pub fn apply(self, settings: &mut ChainSettings) {
        let simplify = &mut settings.simplify;
        simplify.lock_border |= self.lock_border;
        simplify.positions_only |= self.positions_only;
        apply! {
            self.quality => simplify.quality,
            self.operator => simplify.operator,
            self.order => simplify.order,
            self.placement => simplify.placement,
            self.topology => simplify.topology,
            self.foliage => simplify.foliage,
            self.normal_weight => simplify.normal_weight,
            self.uv_weight => simplify.uv_weight,
            self.color_weight => simplify.color_weight,
            self.skin_weight => simplify.skin_weight,
            self.threads => settings.threads,
        }
        for (name, importance) in self.importance {
            rule_for(name, settings).importance = importance;
        }
        for name in self.lock {
            rule_for(name, settings).lock = true;
        }
    }
}

fn rule_for(name: String, settings: &mut ChainSettings) -> &mut PartRule {
    match settings.rules.iter().position(|rule| rule.name == name) {
        Some(index) => &mut settings.rules[index],
        None => settings.rules.push_mut(PartRule { name, ..PartRule::default() }),
    }
}

/// Reads `NAME=VALUE`. The name may itself hold an equals sign.
pub(super) fn named<T>(limits: Limits<T>) -> impl Fn(&str) -> Result<(String, T), String> + Clone
where
    T: Copy + PartialOrd + std::fmt::Display + std::str::FromStr,
{
    move |text| {
        let (name, value) = text.rsplit_once('=').ok_or("must be a name, '=' and a number")?;
        Ok((name.into(), limits.parse(value)?))
    }
}
