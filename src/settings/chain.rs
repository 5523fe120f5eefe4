//! How chains are built.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{
    Choice, FitSettings, Heading, ImpostorSettings, LevelPlan, Limits, ProxySettings, Value,
    settings,
};

/// The most levels in a chain, level 0 included.
pub const MAX_LEVELS: usize = 16;
/// The limits of an attribute's weight in the cost of a collapse.
const WEIGHT: Limits<f32> = Limits::new(0.0, 100.0);

settings! {
    /// At most one of `ratios`, `triangles`, `errors` and `fit` is given. It lists a target for each
    /// level after level 0, in place of `ratio`.
    pub struct ChainSettings in settings.chain, invalidates Levels, checked by check_lists {
        /// Each level's share of the triangles of the one before.
        ratio: f32 = 0.25 =>
            range(0.01, 0.9), flag(Heading::Levels, "--ratio R"), exclusive("targets"),
            label("Each level keeps"), unit("%");
        /// The number of levels, level 0 included.
        levels: Option<usize> = None =>
            range(1, MAX_LEVELS), flag(Heading::Levels, "--levels N"),
            default_text("until a few dozen triangles are left"), label("Level count"), suggest(4);
        /// Each level's share of the triangles of level 0.
        ratios: Vec<f32> = Vec::new() =>
            within(Self::SHARE), flag(Heading::Levels, "--ratios R,R"), exclusive("targets");
        /// Each level's triangles.
        triangles: Vec<usize> = Vec::new() =>
            within(Self::TRIANGLES), flag(Heading::Levels, "--triangles N,N"), exclusive("targets");
        /// The most error that each level may have, in the model's units.
        errors: Vec<f32> = Vec::new() =>
            within(Self::ERROR), flag(Heading::Levels, "--errors E,E"), exclusive("targets");
        /// The switch points that levels are built for.
        fit: FitSettings = FitSettings::default();
        /// Ignore authored levels, and generate all from level 0.
        regenerate: bool = false => flag(Heading::Levels, "--regenerate"), label("Replace authored");
        /// Keep authored levels, and generate further ones after them. Listed targets are for those.
        extend: bool = false => flag(Heading::Levels, "--extend"), label("Extend authored");
        /// Reduce level 0 too, to this many triangles. Errors are still measured against the source.
        max_triangles: Option<usize> = None =>
            within(Self::TRIANGLES), flag(Heading::Levels, "--max-triangles N"),
            default_text("level 0 is the source");
        /// From this level on, meshes that never move apart are merged, to save draw calls.
        merge_from: Option<usize> = None =>
            range(1, MAX_LEVELS), flag(Heading::Levels, "--merge-from LEVEL"),
            default_text("2, or the last level if that is 1"), label("Merge from level"), suggest(2);
        /// Which of its two errors a level is built for, and selected by.
        error_model: ErrorModel = ErrorModel::Visible =>
            flag(Heading::Simplifier, "--error-model MODEL"), label("Error model");
        /// The directions for which levels are built, and from which pops are measured.
        views: Views = Views::All => flag(Heading::Simplifier, "--views VIEWS"), label("Seen from");
        /// What becomes of surfaces that cannot be seen from outside.
        hidden: Hidden = Hidden::DropBuried => flag(Heading::Simplifier, "--hidden HIDDEN"), label("Hidden surfaces");
        /// Threads to simplify on; the result is the same for any number.
        threads: Option<usize> = None =>
            range(1, 1024), flag(Heading::Simplifier, "--threads N"), default_text("all cores");
        /// How each level is simplified.
        simplify: SimplifySettings = SimplifySettings::default();
        /// The levels that are baked into one mesh and one material.
        proxies: ProxySettings = ProxySettings::default();
        /// The impostor that may end each chain.
        impostors: ImpostorSettings = ImpostorSettings::default();
        /// Special treatment for named nodes and materials.
        rules: Vec<PartRule> = Vec::new();
        /// The levels of single objects, by name, in place of all that decides their number and size.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        plans: BTreeMap<String, LevelPlan> = BTreeMap::new();
    }
}

impl ChainSettings {
    pub const SHARE: Limits<f32> = Limits::new(1e-7, 1.0);
    pub const TRIANGLES: Limits<usize> = Limits::new(1, 1_000_000_000);
    pub const ERROR: Limits<f32> = Limits::new(0.0, 1e9);

    /// Whether a list gives each level its own target, in place of `ratio`.
    pub fn has_target_list(&self) -> bool {
        !(self.ratios.is_empty() && self.triangles.is_empty() && self.errors.is_empty())
            || self.fit.switch_points().is_some()
    }

    /// Whether nothing is said of how many levels there are, or how large.
    pub fn has_default_targets(&self) -> bool {
        self.levels.is_none() && self.ratio == Self::default().ratio && !self.has_target_list()
    }

    /// Whether levels are built to look like level 0, rather than to lie near it.
    pub fn builds_by_appearance(&self) -> bool {
        self.error_model_in_force() == ErrorModel::Visible
            && self.simplify.quality == Quality::Best
            && self.errors.is_empty()
    }

    /// A level of positions alone never looks like its source, so it is judged by its shape.
    pub fn error_model_in_force(&self) -> ErrorModel {
        if self.simplify.positions_only { ErrorModel::Shape } else { self.error_model }
    }

    pub fn has_proxies(&self) -> bool {
        let mut planned = self.plans.values().flat_map(|plan| &plan.0);
        self.proxies.is_enabled() || planned.any(|level| level.proxy)
    }

    /// The proxy settings of one object, whose plan may name its proxies.
    pub fn proxies_of(&self, object: &str) -> ProxySettings {
        let Some(LevelPlan(plan)) = self.plans.get(object) else { return self.proxies.clone() };
        let levels = (0..plan.len()).filter(|&level| plan[level].proxy).collect();
        ProxySettings { from: None, levels, ..self.proxies.clone() }
    }

    /// Clears every list of targets and every plan, which leaves the levels to `ratio`.
    pub fn clear_targets(&mut self) {
        self.plans.clear();
        self.fit = FitSettings::default();
        self.ratios.clear();
        self.triangles.clear();
        self.errors.clear();
    }

    fn check_lists(&self) -> Result<(), String> {
        let lists = [
            ("ratios", self.ratios.len(), self.ratios.is_sorted_by(|a, b| a > b), "fall"),
            ("triangles", self.triangles.len(), self.triangles.is_sorted_by(|a, b| a > b), "fall"),
            ("errors", self.errors.len(), self.errors.is_sorted_by(|a, b| a < b), "rise"),
        ];
        for (key, len, is_in_order, direction) in lists {
            if len >= MAX_LEVELS {
                return Err(format!("{key} may list at most {} levels", MAX_LEVELS - 1));
            } else if !is_in_order {
                return Err(format!("{key} must {direction} from each level to the next"));
            }
        }
        if self.extend && self.regenerate {
            return Err("extend keeps the authored levels, which regenerate drops; give one".into());
        }
        if self.proxies.is_enabled() && !self.errors.is_empty() {
            return Err("a proxy cannot keep within errors; give triangles or ratios".into());
        }
        if self.has_proxies() && self.simplify.positions_only {
            return Err("a proxy has UVs and normals, which positions_only drops".into());
        }
        let is_fitted = self.fit.switch_points().is_some();
        if lists.iter().filter(|list| list.1 > 0).count() + usize::from(is_fitted) > 1 {
            return Err("give only one of ratios, triangles, errors and fit".into());
        }
        Ok(())
    }
}

settings! {
    #[derive(Copy)]
    pub struct SimplifySettings in settings.chain.simplify, invalidates Levels {
        /// How hard the simplifier works.
        quality: Quality = Quality::Best =>
            flag(Heading::Simplifier, "--quality QUALITY"), label("Quality");
        /// What one step merges.
        operator: Operator = Operator::Edge =>
            flag(Heading::Simplifier, "--operator OPERATOR"), label("Operator");
        /// How the next step is chosen.
        order: Order = Order::Passes => flag(Heading::Simplifier, "--order ORDER"), label("Order");
        /// Where merged vertices go.
        placement: VertexPlacement = VertexPlacement::Optimal =>
            flag(Heading::Simplifier, "--placement PLACEMENT"), label("Placement");
        /// Whether holes, tunnels and small parts may go.
        topology: Topology = Topology::Simplify =>
            flag(Heading::Simplifier, "--topology TOPOLOGY"), label("Topology");
        /// Whether leaf cards are thinned.
        foliage: Foliage = Foliage::Auto =>
            flag(Heading::Simplifier, "--foliage FOLIAGE"), label("Foliage");
        /// Keep open borders exactly, so that neighbouring tiles still meet.
        lock_border: bool = false =>
            flag(Heading::Simplifier, "--lock-border"), label("Lock borders");
        /// Drop normals, tangents, UVs and colours.
        positions_only: bool = false => flag(Heading::Simplifier, "--positions-only");
        /// How much a change of shading costs.
        normal_weight: f32 = 1.0 =>
            within(WEIGHT), flag(Heading::Simplifier, "--normal-weight W"), label("Normal weight"), unit("×");
        /// How much a sliding texture costs.
        uv_weight: f32 = 1.0 =>
            within(WEIGHT), flag(Heading::Simplifier, "--uv-weight W"), label("UV weight"), unit("×");
        /// How much a change of vertex colour costs.
        color_weight: f32 = 1.0 =>
            within(WEIGHT), flag(Heading::Simplifier, "--color-weight W"), label("Colour weight"), unit("×");
        /// How much a change of skin weights or blend shapes costs.
        skin_weight: f32 = 1.0 =>
            within(WEIGHT), flag(Heading::Simplifier, "--skin-weight W"), label("Skin weight"), unit("×");
    }
}

/// Special treatment for the triangles of a material, or of a node and all below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PartRule {
    /// The name of a node or a material.
    pub name: String,
    /// Multiplies the part's error.
    pub importance: f32,
    /// Whether the part is the same in every level.
    pub lock: bool,
    /// The first level that leaves the part out.
    pub remove_from: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quality {
    /// Collapse by quadric cost alone
    Fast,
    /// Also refine each level against pictures of the source, or by shape against its surface
    Best,
}

impl Choice for Quality {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorModel {
    /// How different a level looks from level 0, in pictures of both
    Visible,
    /// How far a level's surface is from level 0's, whether or not that shows
    Shape,
}

impl Choice for ErrorModel {}

impl ErrorModel {
    pub fn choose(self, visible_error: f32, shape_error: f32) -> f32 {
        match self {
            Self::Visible => visible_error,
            Self::Shape => shape_error,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Views {
    /// Every direction
    All,
    /// Never from below, as for things that stand on the ground
    Above,
}

impl Choice for Views {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hidden {
    /// Keep them all, as finely as what is seen
    Keep,
    /// Drop those inside solids or under other layers; keep rooms, and what an animation could uncover
    DropBuried,
    /// Drop them all
    Drop,
}

impl Choice for Hidden {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operator {
    /// Merge the two ends of an edge
    Edge,
    /// Merge an edge or two nearby vertices, which can join separate parts
    Pair,
    /// Merge the three corners of a triangle
    Triangle,
    /// Merge the vertices in a cell of a grid
    Cell,
    /// Remove a vertex, and fill the hole with a fan from one of its neighbours
    Vertex,
}

impl Choice for Operator {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// Price everything on all cores, then make the cheapest collapses that do not touch
    Passes,
    /// A priority queue that prices a changed neighbour again when it comes to the front
    Lazy,
    /// A priority queue that prices all neighbours again after each collapse
    Eager,
}

impl Choice for Order {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum VertexPlacement {
    /// Where the quadric error is least
    Optimal,
    /// Halfway between the merged vertices
    Midpoint,
    /// On the cheapest of the merged vertices
    Endpoint,
}

impl Choice for VertexPlacement {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// Keep every part, hole and tunnel; a manifold stays a manifold
    Keep,
    /// Close holes and tunnels and drop small parts wherever that is the cheapest step
    Simplify,
}

impl Choice for Topology {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Foliage {
    /// Find leaf cards, thin them out and grow the rest to cover as much
    Auto,
    /// Treat everything as a solid surface
    Off,
}

impl Choice for Foliage {}

impl PartRule {
    pub const IMPORTANCE: Limits<f32> = Limits::new(0.01, 100.0);
    pub const REMOVE_FROM: Limits<usize> = Limits::new(0, MAX_LEVELS - 1);
}

impl Default for PartRule {
    fn default() -> Self {
        Self { name: String::new(), importance: 1.0, lock: false, remove_from: None }
    }
}

impl Value for PartRule {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        Self::IMPORTANCE.check_key("importance", [self.importance])?;
        Self::REMOVE_FROM.check_key("remove_from", self.remove_from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_key() {
        let error = |text| toml::from_str::<ChainSettings>(text).unwrap().check().unwrap_err();
        assert_eq!(error("ratio = nan"), "ratio must be a number from 0.01 to 0.9");
        assert_eq!(error("ratios = [0.1, 0.5]"), "ratios must fall from each level to the next");
        assert!(error("simplify.uv_weight = -1").starts_with("uv_weight must"));
        assert!(error("rules = [{ name = 'a', remove_from = 16 }]").starts_with("remove_from"));
        assert!(error("errors = [1]\ntriangles = [9]").starts_with("give only one"));
        assert_eq!(ChainSettings::default().check(), Ok(()));
    }
}
