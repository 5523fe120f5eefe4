//! What each level-of-detail technique combines with.
//!
//! Conflicts, warnings about flags that have no effect, and the window's disabled controls all
//! come from the [`Compatibility`] of each technique, which is stated here and nowhere else.

use super::{
    AnySetting, ChainSettings, FitSettings, GeometrySettings, HlodSettings, Layout, Processor,
    ProxySettings, Representation, SelectSettings, Settings, ShadingSettings, SimplifySettings,
    SubdivisionSettings, TerrainSettings, TransitionSettings, ViewMode, ViewSettings,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Technique {
    Chain,
    Progressive,
    Subdivision,
    Clusters,
    Hlod,
    Terrain,
}

/// What one technique combines with. It supports whatever it neither refuses nor ignores.
struct Compatibility {
    /// Whether what it draws has a fixed list of levels, with switches between them.
    has_levels: bool,
    /// The features that are an error together with it, each with the reason.
    refuses: &'static [(Feature, &'static str)],
    /// The settings that have an effect only while it, or another owner of them, is in use.
    owns: &'static [SettingSet],
    /// The settings that have no effect while it is in use.
    ignores: &'static [SettingSet],
    /// The debug views that show something only while it, or another owner of them, is in use.
    views: &'static [ViewSet],
}

const CHAIN: Compatibility = Compatibility {
    has_levels: true,
    refuses: &[],
    owns: &[
        LEVEL_SETTINGS,
        FITTING,
        CHAIN_TARGETS,
        SettingSet::new(
            &[
                &ProxySettings::from,
                &ProxySettings::levels,
                &ProxySettings::atlas,
                &ProxySettings::influences,
                &ProxySettings::joints,
            ],
            "Only chains have proxy levels",
        )
        .warning("proxy levels apply only to --geometry chain"),
        SettingSet::new(&[&ViewSettings::animation], "Only chains are animated"),
        SettingSet::new(
            &[&ChainSettings::error_model, &ChainSettings::hidden],
            "Only chains are built by how they look",
        ),
    ],
    ignores: &[],
    views: &[
        LEVEL_VIEWS,
        ViewSet {
            modes: &[ViewMode::VisibleError, ViewMode::Hidden],
            reason: "the visible-error and hidden views need chains",
        },
    ],
};

const SUBDIVISION: Compatibility = Compatibility {
    has_levels: true,
    refuses: &[],
    owns: &[
        LEVEL_SETTINGS,
        SettingSet::new(
            &[
                &SubdivisionSettings::scheme,
                &SubdivisionSettings::depth,
                &SubdivisionSettings::sharp_angle_deg,
            ],
            "The geometry is not subdivided",
        )
        .warning("--scheme, --depth and --sharp-angle apply only to --geometry subdivision"),
    ],
    ignores: &[
        SettingSet::new(COLLAPSE_METHOD, NOT_SIMPLIFIED),
        SettingSet::new(COLLAPSE_COSTS, NOT_SIMPLIFIED),
    ],
    views: &[LEVEL_VIEWS],
};

const PROGRESSIVE: Compatibility = Compatibility {
    has_levels: false,
    refuses: &[
        (Feature::ScatteredLayout, SHARES_ONE_COUNT),
        (Feature::LineupLayout, SHARES_ONE_COUNT),
        (Feature::GpuSelection, REFINED_ON_THE_CPU),
        (Feature::OcclusionCulling, REFINED_ON_THE_CPU),
        (Feature::Hlod, MADE_FROM_LEVELS),
        (Feature::Impostors, MADE_FROM_LEVELS),
    ],
    owns: &[SettingSet::new(
        &[&GeometrySettings::forced_triangles],
        "The geometry is not a progressive mesh",
    )
    .warning("--progressive-triangles applies only to --geometry progressive")],
    ignores: &[SettingSet::new(COLLAPSE_METHOD, "A progressive mesh has its own")
        .warning("a progressive mesh has its own --operator, --order, --placement and --foliage")],
    views: &[],
};

const CLUSTERS: Compatibility = Compatibility {
    has_levels: false,
    refuses: &[
        (Feature::CpuSelection, "clusters are selected only on the GPU"),
        (Feature::LineupLayout, "a lineup shows levels, which only chains and subdivision have"),
        (Feature::Hlod, MADE_FROM_LEVELS),
        (Feature::Impostors, MADE_FROM_LEVELS),
    ],
    owns: &[
        FITTING,
        SettingSet::new(&[&GeometrySettings::pool_mib], "The geometry is not clusters")
            .warning("--pool applies only to --geometry clusters"),
    ],
    ignores: &[SettingSet::new(
        &[&TransitionSettings::style, &TransitionSettings::seconds, &SelectSettings::hysteresis],
        "Clusters switch at once, by less than τ",
    )],
    views: &[ViewSet {
        modes: &[ViewMode::Clusters, ViewMode::Triangles, ViewMode::Residency],
        reason: "the clusters, triangles and residency views need clusters",
    }],
};

const HLOD: Compatibility = Compatibility {
    // The members of a leaf that is not drawn as a proxy keep their levels.
    has_levels: true,
    refuses: &[],
    owns: &[SettingSet::new(
        &[
            &HlodSettings::mode,
            &HlodSettings::split_by,
            &HlodSettings::leaf_size,
            &HlodSettings::proxy_triangles,
            &HlodSettings::memory_mib,
        ],
        "HLOD is off",
    )],
    ignores: &[],
    views: &[ViewSet { modes: &[ViewMode::Proxies], reason: "the proxies view needs HLOD" }],
};

const TERRAIN: Compatibility = Compatibility {
    has_levels: false,
    refuses: &[],
    owns: &[SettingSet::new(
        &[&TerrainSettings::cracks],
        "Open a heightmap, or choose the terrain layout",
    )],
    ignores: &[],
    views: &[],
};

pub const NO_LEVELS: &str = "Only chains and subdivision have levels";
const NOT_SIMPLIFIED: &str = "Subdivision simplifies nothing";
const SHARES_ONE_COUNT: &str =
    "all copies of a progressive mesh share one triangle count, so it needs the single layout";
const REFINED_ON_THE_CPU: &str = "a progressive mesh is refined on the CPU, so it has no selection on the GPU and no occlusion culling";
const MADE_FROM_LEVELS: &str =
    "HLOD and impostors are made from levels, which only chains and subdivision have";

const CHAIN_TARGETS: SettingSet = SettingSet {
    settings: &[
        &ChainSettings::levels,
        &ChainSettings::ratio,
        &ChainSettings::ratios,
        &ChainSettings::triangles,
        &ChainSettings::errors,
        &FitSettings::distances,
        &FitSettings::screen_sizes,
        &ChainSettings::regenerate,
        &SimplifySettings::positions_only,
    ],
    reason: "The geometry is not a chain",
    warning: Some(
        "--levels, its targets, --regenerate, --remove and --positions-only apply only to --geometry chain",
    ),
    changed_in_part: |settings| {
        let removes_parts = settings.chain.rules.iter().any(|rule| rule.remove_from.is_some());
        removes_parts.then_some(&ChainSettings::rules)
    },
};

const LEVEL_SETTINGS: SettingSet = SettingSet::new(
    &[
        &SelectSettings::metric,
        &SelectSettings::caster_level,
        &ShadingSettings::enabled,
        &TransitionSettings::band,
    ],
    NO_LEVELS,
);

const FITTING: SettingSet =
    SettingSet::new(&[&SimplifySettings::quality], "Only chains and clusters are fitted");

const COLLAPSE_METHOD: &[&dyn AnySetting] = &[
    &SimplifySettings::operator,
    &SimplifySettings::order,
    &SimplifySettings::placement,
    &SimplifySettings::foliage,
];

const COLLAPSE_COSTS: &[&dyn AnySetting] = &[
    &SimplifySettings::topology,
    &SimplifySettings::lock_border,
    &SimplifySettings::normal_weight,
    &SimplifySettings::uv_weight,
    &SimplifySettings::color_weight,
    &SimplifySettings::skin_weight,
];

const LEVEL_VIEWS: ViewSet = ViewSet {
    modes: &[ViewMode::Constraints, ViewMode::Deviation],
    reason: "the constraints and deviation views need levels",
};

/// Something that the settings can ask for and a technique can refuse.
#[derive(Clone, Copy)]
enum Feature {
    ScatteredLayout,
    LineupLayout,
    CpuSelection,
    GpuSelection,
    OcclusionCulling,
    Hlod,
    Impostors,
}

impl Feature {
    fn is_on(self, settings: &Settings) -> bool {
        match self {
            Self::ScatteredLayout => settings.scene.layout.is_scattered(),
            Self::LineupLayout => settings.scene.layout == Layout::Lineup,
            Self::CpuSelection => settings.select.processor == Processor::Cpu,
            Self::GpuSelection => settings.select.processor == Processor::Gpu,
            Self::OcclusionCulling => settings.select.occlusion_culling,
            Self::Hlod => settings.hlod.enabled,
            Self::Impostors => settings.chain.impostors.enabled,
        }
    }

    fn turn_off(self, settings: &mut Settings) {
        if !self.is_on(settings) {
            return;
        }
        match self {
            Self::ScatteredLayout | Self::LineupLayout => settings.scene.layout = Layout::Single,
            Self::CpuSelection | Self::GpuSelection => settings.select.processor = Processor::Auto,
            Self::OcclusionCulling => settings.select.occlusion_culling = false,
            Self::Hlod => settings.hlod.enabled = false,
            Self::Impostors => settings.chain.impostors.enabled = false,
        }
    }
}

/// Settings that lose their effect together.
struct SettingSet {
    settings: &'static [&'static dyn AnySetting],
    /// Why they have no effect, for the tooltips of their disabled controls.
    reason: &'static str,
    /// What the command line prints if one of them is changed while it has no effect.
    warning: Option<&'static str>,
    /// Finds a setting of which only a part is in the set, if that part is changed.
    changed_in_part: fn(&Settings) -> Option<&'static dyn AnySetting>,
}

impl SettingSet {
    const fn new(settings: &'static [&'static dyn AnySetting], reason: &'static str) -> Self {
        Self { settings, reason, warning: None, changed_in_part: |_| None }
    }

    const fn warning(self, warning: &'static str) -> Self {
        Self { warning: Some(warning), ..self }
    }

    fn contains(&self, setting: &dyn AnySetting) -> bool {
        self.settings.iter().any(|member| member.info().id == setting.info().id)
    }

    fn first_changed(&self, settings: &Settings) -> Option<&'static dyn AnySetting> {
        let defaults = Settings::default();
        let changed = self.settings.iter().find(|member| member.differs(settings, &defaults));
        changed.copied().or_else(|| (self.changed_in_part)(settings))
    }
}

/// Debug views that need the same technique.
struct ViewSet {
    modes: &'static [ViewMode],
    /// Why they show nothing without it.
    reason: &'static str,
}

impl Technique {
    const ALL: [Self; 6] = [
        Self::Chain,
        Self::Progressive,
        Self::Subdivision,
        Self::Clusters,
        Self::Hlod,
        Self::Terrain,
    ];

    fn compatibility(self) -> &'static Compatibility {
        match self {
            Self::Chain => &CHAIN,
            Self::Progressive => &PROGRESSIVE,
            Self::Subdivision => &SUBDIVISION,
            Self::Clusters => &CLUSTERS,
            Self::Hlod => &HLOD,
            Self::Terrain => &TERRAIN,
        }
    }
}

impl Representation {
    pub fn technique(self) -> Technique {
        match self {
            Self::Chain => Technique::Chain,
            Self::Progressive => Technique::Progressive,
            Self::Subdivision => Technique::Subdivision,
            Self::Clusters => Technique::Clusters,
        }
    }

    /// Whether each object has a fixed list of levels, with switches between them.
    pub fn has_levels(self) -> bool {
        self.technique().compatibility().has_levels
    }
}

/// The techniques that are in use together.
#[derive(Clone, Copy)]
pub struct TechniquesInUse {
    pub representation: Representation,
    pub hlod: bool,
    pub terrain: bool,
}

impl TechniquesInUse {
    /// A heightmap among the inputs also brings terrain, which the settings alone cannot tell.
    pub fn of(settings: &Settings) -> Self {
        Self {
            representation: settings.geometry.kind,
            hlod: settings.hlod.enabled,
            terrain: settings.scene.layout == Layout::Terrain,
        }
    }

    fn contains(self, technique: Technique) -> bool {
        match technique {
            Technique::Hlod => self.hlod,
            Technique::Terrain => self.terrain,
            Technique::Chain
            | Technique::Progressive
            | Technique::Subdivision
            | Technique::Clusters => technique == self.representation.technique(),
        }
    }

    fn in_use(self) -> impl Iterator<Item = &'static Compatibility> {
        let in_use = Technique::ALL.into_iter().filter(move |&technique| self.contains(technique));
        in_use.map(Technique::compatibility)
    }

    /// Whether everything that is drawn has a fixed list of levels.
    pub fn all_have_levels(self) -> bool {
        self.in_use().all(|technique| technique.has_levels)
    }

    /// The sets that a technique in use ignores, and those whose owners are all out of use.
    fn ineffective_sets(self) -> impl Iterator<Item = &'static SettingSet> {
        let has_owner = move |setting: &&dyn AnySetting| {
            self.in_use().flat_map(|technique| technique.owns).any(|set| set.contains(*setting))
        };
        Technique::ALL.into_iter().flat_map(move |technique| {
            let is_in_use = self.contains(technique);
            let Compatibility { owns, ignores, .. } = technique.compatibility();
            let sets = if is_in_use { ignores } else { owns };
            sets.iter().filter(move |set| is_in_use || !set.settings.iter().any(has_owner))
        })
    }

    /// Why `setting` has no effect under these techniques, if it has none.
    pub fn why_no_effect(self, setting: &dyn AnySetting) -> Option<&'static str> {
        self.ineffective_sets().find(|set| set.contains(setting)).map(|set| set.reason)
    }

    /// For each set of `settings` that is changed from its defaults but has no effect, a setting
    /// that is changed and the set's warning.
    pub fn no_effect_warnings(
        self,
        settings: &Settings,
    ) -> impl Iterator<Item = (&'static dyn AnySetting, &'static str)> {
        self.ineffective_sets().filter_map(|set| set.first_changed(settings).zip(set.warning))
    }
}

impl ViewMode {
    /// Why the view has nothing to show under `techniques`, if it has nothing.
    pub fn why_no_effect(self, techniques: TechniquesInUse) -> Option<&'static str> {
        let own_set = |technique: &'static Compatibility| {
            technique.views.iter().find(|set| set.modes.contains(&self))
        };
        if techniques.in_use().any(|technique| own_set(technique).is_some()) {
            return None;
        }
        Technique::ALL
            .into_iter()
            .map(Technique::compatibility)
            .find_map(own_set)
            .map(|set| set.reason)
    }
}

impl Settings {
    /// Returns the reason for the first feature that is on although a technique refuses it.
    pub(super) fn check_techniques(&self) -> Result<(), String> {
        let mut refused =
            TechniquesInUse::of(self).in_use().flat_map(|technique| technique.refuses);
        match refused.find(|(feature, _)| feature.is_on(self)) {
            Some(&(_, reason)) => Err(reason.into()),
            None => Ok(()),
        }
    }

    /// Sets the representation, and turns off the features that it refuses.
    pub fn represent_as(&mut self, kind: Representation) {
        self.geometry.kind = kind;
        for (feature, _) in kind.technique().compatibility().refuses {
            feature.turn_off(self);
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn with(kind: Representation) -> TechniquesInUse {
        TechniquesInUse { representation: kind, hlod: false, terrain: false }
    }

    #[test]
    fn changing_the_representation_never_leaves_a_conflict() {
        for &kind in Representation::value_variants() {
            for &layout in Layout::value_variants() {
                for &processor in Processor::value_variants() {
                    let mut settings = Settings::default();
                    settings.scene.layout = layout;
                    settings.select.processor = processor;
                    settings.select.occlusion_culling = processor != Processor::Cpu;
                    settings.hlod.enabled = true;
                    settings.chain.impostors.enabled = true;
                    settings.geometry.kind = kind;
                    assert_eq!(settings.check().is_ok(), kind.has_levels());
                    settings.represent_as(kind);
                    assert_eq!(settings.check(), Ok(()), "{kind:?}, {layout:?}, {processor:?}");
                }
            }
        }
    }

    #[test]
    fn changing_the_representation_keeps_a_processor_that_it_allows() {
        let mut settings = Settings::default();
        settings.select.processor = Processor::Cpu;
        settings.represent_as(Representation::Progressive);
        assert_eq!(settings.select.processor, Processor::Cpu);
    }

    #[test]
    fn a_setting_or_view_with_two_owners_needs_only_one_of_them() {
        let subdivision = with(Representation::Subdivision);
        assert_eq!(subdivision.why_no_effect(&SelectSettings::metric), None);
        assert_eq!(ViewMode::Deviation.why_no_effect(subdivision), None);
        assert_eq!(subdivision.why_no_effect(&SimplifySettings::order), Some(NOT_SIMPLIFIED));

        let clusters = with(Representation::Clusters);
        assert_eq!(clusters.why_no_effect(&SelectSettings::metric), Some(NO_LEVELS));
        assert_eq!(ViewMode::Deviation.why_no_effect(clusters), Some(LEVEL_VIEWS.reason));
        assert_eq!(clusters.why_no_effect(&SimplifySettings::quality), None);
    }
}
