//! How chains are built.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{ImpostorSettings, Limits};

/// The most levels in a chain, level 0 included.
pub const MAX_LEVELS: usize = 16;

/// At most one of `ratios`, `triangles` and `errors` is given. It lists a target for each level
/// after level 0, in place of `ratio`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChainSettings {
    /// Each level's share of the triangles of the one before.
    pub ratio: f32,
    /// The number of levels, level 0 included. Without one, a chain runs until little is left.
    pub levels: Option<usize>,
    /// Shares of the triangles of level 0, falling.
    pub ratios: Vec<f32>,
    /// Triangle counts for each object, falling.
    pub triangles: Vec<usize>,
    /// The most error that each level may have, in the model's units, rising.
    pub errors: Vec<f32>,
    /// Ignore authored levels, and generate all from level 0.
    pub regenerate: bool,
    /// Worker threads. Without a number, every core works.
    pub threads: Option<usize>,
    pub simplify: SimplifySettings,
    pub impostors: ImpostorSettings,
    pub rules: Vec<PartRule>,
}

/// How one mesh is made from another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SimplifySettings {
    pub quality: Quality,
    pub operator: Operator,
    pub order: Order,
    pub placement: VertexPlacement,
    pub topology: Topology,
    pub foliage: Foliage,
    /// Keep every vertex of an open border where it is.
    pub lock_border: bool,
    /// Drop normals, tangents, UVs and colours.
    pub positions_only: bool,
    /// How much a change of each attribute costs, as a multiple of the usual.
    pub normal_weight: f32,
    pub uv_weight: f32,
    pub color_weight: f32,
    /// For skin weights and blend shapes.
    pub skin_weight: f32,
}

/// Special treatment for the triangles of a material, or of a node and all below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PartRule {
    /// The name of a node or a material.
    pub name: String,
    /// Its error counts this many times.
    pub importance: f32,
    /// It is the same in every level.
    pub lock: bool,
    /// The first level that lacks it.
    pub remove_from: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quality {
    /// Collapse by quadric cost alone
    Fast,
    /// Also fit each level to the source surface
    Best,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// Keep every part, hole and tunnel; a manifold stays a manifold
    Keep,
    /// Close holes and tunnels and drop small parts wherever that is the cheapest step
    Simplify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Foliage {
    /// Find leaf cards, thin them out and grow the rest to cover as much
    Auto,
    /// Treat everything as a solid surface
    Off,
}

impl ChainSettings {
    pub const RATIO: Limits<f32> = Limits::new(0.01, 0.9);
    pub const LEVELS: Limits<usize> = Limits::new(1, MAX_LEVELS);
    pub const SHARE: Limits<f32> = Limits::new(1e-7, 1.0);
    pub const TRIANGLES: Limits<usize> = Limits::new(1, 1_000_000_000);
    pub const ERROR: Limits<f32> = Limits::new(0.0, 1e9);
    pub const THREADS: Limits<usize> = Limits::new(1, 1024);

    /// Refuses a value outside its range, or a list out of order. The message names the key.
    pub fn check(&self) -> Result<(), String> {
        Self::RATIO.check_key("ratio", [self.ratio])?;
        Self::LEVELS.check_key("levels", self.levels)?;
        Self::SHARE.check_key("ratios", self.ratios.iter().copied())?;
        Self::TRIANGLES.check_key("triangles", self.triangles.iter().copied())?;
        Self::ERROR.check_key("errors", self.errors.iter().copied())?;
        Self::THREADS.check_key("threads", self.threads)?;
        SimplifySettings::WEIGHT.check_key("normal_weight", [self.simplify.normal_weight])?;
        SimplifySettings::WEIGHT.check_key("uv_weight", [self.simplify.uv_weight])?;
        SimplifySettings::WEIGHT.check_key("color_weight", [self.simplify.color_weight])?;
        SimplifySettings::WEIGHT.check_key("skin_weight", [self.simplify.skin_weight])?;
        for rule in &self.rules {
            PartRule::IMPORTANCE.check_key("importance", [rule.importance])?;
            PartRule::REMOVE_FROM.check_key("remove_from", rule.remove_from)?;
        }
        self.impostors.check()?;
        self.check_lists()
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
        if lists.iter().filter(|list| list.1 > 0).count() > 1 {
            return Err("give only one of ratios, triangles and errors".into());
        }
        Ok(())
    }
}

impl SimplifySettings {
    pub const WEIGHT: Limits<f32> = Limits::new(0.0, 100.0);
}

impl PartRule {
    pub const IMPORTANCE: Limits<f32> = Limits::new(0.01, 100.0);
    pub const REMOVE_FROM: Limits<usize> = Limits::new(1, MAX_LEVELS - 1);
}

impl Default for ChainSettings {
    fn default() -> Self {
        Self {
            ratio: 0.25,
            levels: None,
            ratios: Vec::new(),
            triangles: Vec::new(),
            errors: Vec::new(),
            regenerate: false,
            threads: None,
            simplify: SimplifySettings::default(),
            impostors: ImpostorSettings::default(),
            rules: Vec::new(),
        }
    }
}

impl Default for SimplifySettings {
    fn default() -> Self {
        Self {
            quality: Quality::Best,
            operator: Operator::Edge,
            order: Order::Passes,
            placement: VertexPlacement::Optimal,
            topology: Topology::Simplify,
            foliage: Foliage::Auto,
            lock_border: false,
            positions_only: false,
            normal_weight: 1.0,
            uv_weight: 1.0,
            color_weight: 1.0,
            skin_weight: 1.0,
        }
    }
}

impl Default for PartRule {
    fn default() -> Self {
        Self { name: String::new(), importance: 1.0, lock: false, remove_from: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_key() {
        let refusal = |text| toml::from_str::<ChainSettings>(text).unwrap().check().unwrap_err();
        assert_eq!(refusal("ratio = nan"), "ratio must be a number from 0.01 to 0.9");
        assert_eq!(refusal("ratios = [0.1, 0.5]"), "ratios must fall from each level to the next");
        assert!(refusal("simplify.uv_weight = -1").starts_with("uv_weight must"));
        assert!(refusal("rules = [{ name = 'a', remove_from = 0 }]").starts_with("remove_from"));
        assert!(refusal("errors = [1]\ntriangles = [9]").starts_with("give only one"));
        assert_eq!(ChainSettings::default().check(), Ok(()));
    }
}
