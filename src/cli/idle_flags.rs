//! Warnings about flags that are valid, but have no effect.

use crate::formats;
use crate::jobs::{BuildSettings, Ground};
use crate::scene::Workspace;
use crate::settings::{HeightmapSettings, ImportSettings, Techniques};

/// A warning for each group of settings that is changed from its defaults, but applies to no
/// technique in use or to none of the inputs.
pub fn idle_flags(workspace: &Workspace) -> Vec<&'static str> {
    let settings = &workspace.settings;
    let techniques = Techniques::of(settings);
    let mut warnings: Vec<_> = techniques.idle_warnings(settings).collect();

    let BuildSettings { inputs, ground, .. } = BuildSettings::of(workspace);
    if settings.import != ImportSettings::default()
        && inputs.iter().all(|input| formats::is_cluster_file(input))
    {
        warnings.push("the import flags apply only to model files");
    }
    if settings.terrain.heightmap != HeightmapSettings::default()
        && !matches!(ground, Ground::Heightmaps(..))
    {
        warnings.push("the heightmap flags apply only to a heightmap among the inputs");
    }
    warnings.extend(settings.view.mode.why_idle(techniques));
    warnings
}
