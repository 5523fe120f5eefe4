//! Flags that are valid, but have nothing to act on.

use crate::formats;
use crate::jobs::{BuildSettings, Ground};
use crate::scene::Workspace;
use crate::settings::{ChainSettings, Representation, Settings, SimplifySettings};

/// A warning for each group of settings that is not as usual, and yet has no effect.
pub fn idle_flags(workspace: &Workspace) -> Vec<&'static str> {
    let (settings, usual, build_settings) =
        (&workspace.settings, Settings::default(), BuildSettings::of(workspace));
    let Settings { chain, geometry, import, terrain, .. } = settings;
    let is_not = |kind| geometry.kind != kind;
    let ChainSettings { simplify, threads, impostors, ref rules, .. } = *chain;
    let without_targets =
        ChainSettings { simplify, threads, impostors, rules: rules.clone(), ..usual.chain.clone() };
    let shapes_levels = *chain != without_targets
        || simplify.positions_only
        || rules.iter().any(|rule| rule.remove_from.is_some());
    let method = |s: SimplifySettings| (s.operator, s.order, s.placement, s.foliage);
    let warnings = [
        (
            is_not(Representation::Chain) && shapes_levels,
            "--levels, its targets, --regenerate, --remove and --positions-only apply only to --geometry chain",
        ),
        (
            !is_not(Representation::Progressive)
                && method(simplify) != method(usual.chain.simplify),
            "a progressive mesh has its own --operator, --order, --placement and --foliage",
        ),
        (
            is_not(Representation::Progressive) && geometry.forced_triangles.is_some(),
            "--progressive-triangles applies only to --geometry progressive",
        ),
        (
            is_not(Representation::Subdivision)
                && geometry.subdivision != usual.geometry.subdivision,
            "--scheme, --depth and --sharp-angle apply only to --geometry subdivision",
        ),
        (
            is_not(Representation::Clusters) && geometry.pool_mib != usual.geometry.pool_mib,
            "--pool applies only to --geometry clusters",
        ),
        (
            *import != usual.import
                && build_settings.inputs.iter().all(|input| formats::is_cluster_file(input)),
            "the import flags apply only to model files",
        ),
        (
            terrain.heightmap != usual.terrain.heightmap
                && !matches!(build_settings.ground, Ground::Heightmaps(..)),
            "the heightmap flags apply only to a heightmap among the inputs",
        ),
    ];
    let idle = warnings.into_iter().filter_map(|(holds, warning)| holds.then_some(warning));
    idle.chain(settings.view.mode.why_idle(geometry.kind, settings.hlod.enabled)).collect()
}
