//! Warnings about flags that are valid, but have no effect.

use crate::diagnostic::{Code, Diagnostic};
use crate::formats;
use crate::pipeline::{BuildSettings, Ground};
use crate::scene::Workspace;
use crate::settings::{
    HeightmapSettings, ImportSettings, ProxySettings, TechniquesInUse, ViewSettings,
};

/// A warning for each group of settings that is changed from its defaults, but applies to no
/// technique in use or to none of the inputs.
pub fn ineffective_flags(workspace: &Workspace) -> Vec<Diagnostic> {
    let settings = &workspace.settings;
    let techniques = TechniquesInUse::of(settings);
    let ineffective = |message| Diagnostic::new(Code::IneffectiveSetting, message);
    let mut warnings: Vec<_> = techniques
        .no_effect_warnings(settings)
        .map(|(setting, message)| ineffective(message).setting(setting.info().key()))
        .collect();

    let BuildSettings { inputs, ground, .. } = BuildSettings::of(workspace);
    if settings.import != ImportSettings::default()
        && inputs.iter().all(|input| formats::is_cluster_file(input))
    {
        warnings.push(ineffective("the import flags apply only to model files").setting("import"));
    }
    if settings.terrain.heightmap != HeightmapSettings::default()
        && !matches!(ground, Ground::Heightmaps(..))
    {
        let message = "the heightmap flags apply only to a heightmap among the inputs";
        warnings.push(ineffective(message).setting("heightmap"));
    }
    let proxies = &settings.chain.proxies;
    if !settings.chain.has_proxies() && *proxies != ProxySettings::default() {
        let message = "--atlas, --proxy-influences and --proxy-joints apply only to proxy levels";
        warnings.push(ineffective(message).setting("proxies"));
    }
    if let Some(reason) = settings.view.mode.why_no_effect(techniques) {
        warnings.push(ineffective(reason).setting(ViewSettings::mode.info.key()));
    }
    warnings
}
