//! What each engine can take, and the warnings about what it cannot.

use super::{ObjectSwitches, units, unreal};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::features::{self, Feature};
use crate::formats::helper_names::has_godot_hint;
use crate::mesh::{Model, Object};
use crate::settings::{Engine, MAX_LEVELS, Transition, TransitionSettings, name_of};

/// A file of `assets/engines`: its name, and its text with `{{placeholders}}`.
pub type Template = (&'static str, &'static str);

macro_rules! template {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../assets/engines/", $name)))
    };
}

pub struct EngineSupport {
    pub script: Template,
    /// The files that draw impostors. Without any, the chains end with their last mesh.
    pub impostor_files: &'static [Template],
    pub max_levels: usize,
    pub reads_ktx2: bool,
    /// Whether its importer's own materials cross-fade well. No engine geomorphs, so that decides
    /// what the default transition becomes.
    fades_by_default: bool,
}

const IMPOSTOR_SAMPLING: &str = include_str!("../../../assets/engines/impostor.glsl");

impl EngineSupport {
    pub fn of(engine: Engine) -> Self {
        let usual = |script| Self {
            script,
            impostor_files: &[],
            max_levels: MAX_LEVELS,
            reads_ktx2: true,
            fades_by_default: false,
        };
        match engine {
            Engine::Unity => Self { max_levels: 8, ..usual(template!("AssembleLods.cs")) },
            Engine::Unreal => Self {
                max_levels: 8,
                reads_ktx2: false,
                fades_by_default: true,
                ..usual(template!("assemble_lods.py"))
            },
            Engine::Godot => Self {
                impostor_files: &[
                    template!("impostor.gdshader"),
                    ("impostor.gdshaderinc", IMPOSTOR_SAMPLING),
                ],
                ..usual(template!("assemble_lods.gd"))
            },
            Engine::Three => Self {
                impostor_files: &[template!("impostor.mjs"), ("impostor.glsl", IMPOSTOR_SAMPLING)],
                ..usual(template!("lods.mjs"))
            },
            Engine::Bevy => {
                Self { reads_ktx2: false, fades_by_default: true, ..usual(template!("lods.rs")) }
            }
            Engine::Blender => Self { reads_ktx2: false, ..usual(template!("import_lods.py")) },
        }
    }

    pub fn cross_fades(&self, transition: TransitionSettings) -> bool {
        let is_wanted = match transition.style {
            Transition::Hard => false,
            Transition::Dither | Transition::Blend => true,
            Transition::Morph => self.fades_by_default,
        };
        is_wanted && (transition.band.is_some() || transition.seconds > 0.0)
    }
}

/// What an engine's files cannot keep of a model that holds its chains.
pub fn losses(
    model: &Model,
    all_switches: &[ObjectSwitches],
    engine: Engine,
    transition: TransitionSettings,
) -> Vec<Diagnostic> {
    let support = EngineSupport::of(engine);
    let name = name_of(engine);
    let mut losses = Vec::new();
    let mut warn_if = |applies: bool, code: Code, message: &str| {
        losses.extend(applies.then(|| Diagnostic::new(code, message)));
    };

    let max = support.max_levels;
    warn_if(
        model.objects.iter().any(|object| object.levels.len() > max),
        Code::EngineLevelLimit,
        &format!("{name} takes at most {max} levels, so the coarser ones are left out"),
    );
    warn_if(
        support.impostor_files.is_empty() && all_switches.iter().any(|own| own.impostor.is_some()),
        Code::FormatLoss,
        &format!("the {name} script has no impostor shader, so each chain ends with its last mesh"),
    );
    warn_if(
        !support.reads_ktx2 && model.images.iter().any(|image| image.ktx2.is_some()),
        Code::FormatLoss,
        &format!("{name} reads no KTX2 textures in glTF, so it gets them as PNG"),
    );
    warn_if(
        model.placements.iter().any(|placement| units::is_sheared(placement.model_from_object)),
        Code::ShearedPlacement,
        "a placement is sheared, which an engine's transform can only come near to",
    );
    let fades = support.cross_fades(transition);
    match engine {
        Engine::Unity => warn_if(
            fades,
            Code::EngineTransition,
            "none of glTFast's shaders cross-fades, so give the materials one that does",
        ),
        Engine::Three | Engine::Blender => warn_if(
            fades,
            Code::EngineTransition,
            &format!("{name} has no cross-fade, so its levels switch at once"),
        ),
        Engine::Godot => warn_if(
            model.rig.nodes.iter().any(|node| has_godot_hint(&node.name, "rigid")),
            Code::FormatLoss,
            "Godot's -rigid hint needs one mesh, and so makes no body of a node with levels",
        ),
        Engine::Unreal => {
            warn_if(
                model.objects.iter().any(Object::is_animated),
                Code::RestPoseOnly,
                "the Unreal script builds static meshes in the rest pose; an FBX file keeps the skin",
            );
            let unplaced = [Feature::Hierarchy, Feature::CamerasAndLights, Feature::NodeExtras];
            let unplaced = features::names(model, |feature| unplaced.contains(feature)).join(", ");
            warn_if(
                !unplaced.is_empty(),
                Code::FormatLoss,
                &format!("the Unreal script places whole objects, and leaves out {unplaced}"),
            );
            warn_if(
                model.helpers.iter().any(|helper| unreal::object_of_hull(model, helper).is_none()),
                Code::FormatLoss,
                "Unreal gets only the collision meshes that are named as its own, such as UCX_Rock \
                 for Rock",
            );
        }
        Engine::Bevy => {}
    }
    losses
}
