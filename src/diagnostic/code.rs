//! Every cause of a diagnostic.

use serde::{Deserialize, Serialize};

use super::Severity;

/// Scripts match on these names, so a released one never changes. `docs/reference.md` lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    // Reading geometry.
    /// Points, lines, curves or NURBS surfaces are left out.
    NonTriangleGeometry,
    /// Faces or indices that make no whole triangle are left out.
    IncompleteFaces,
    /// An attribute of vertices, faces or instances is left out.
    UnsupportedAttribute,
    /// Normals, UVs or colours that are NaN or infinite are reset.
    NonFiniteAttribute,
    /// Vertex colours under a texture are exported, but not drawn.
    UndrawnVertexColors,
    /// An offset is subtracted from the model, and exports add it back.
    FarFromOrigin,
    /// Meshes that are named as collision shapes are exported, but not drawn.
    CollisionMesh,
    /// Scenes other than the default, and meshes outside it, are left out.
    UnusedMesh,

    // Reading a file's structure.
    /// The end of a cluster file is missing.
    TruncatedFile,
    /// Data past what the header lists is left out.
    TrailingData,
    /// Statements or records that are not understood are left out.
    UnknownRecords,
    /// An FBX file breaks its format's rules, and is read all the same.
    IrregularFile,
    /// An FBX file's cameras or lights are left out.
    CameraOrLight,
    /// Custom properties of primitives, skins or textures are left out.
    CustomProperties,
    /// A glTF extension is left out.
    UnsupportedExtension,
    /// A glTF extension is exported, but not drawn.
    UndrawnExtension,

    // Reading materials.
    /// A material is used, but not defined.
    UndefinedMaterial,
    /// A material library is missing or cannot be read.
    UnreadableMaterialLibrary,
    /// A property of a material cannot be parsed.
    InvalidMaterialProperty,
    /// A specular-glossiness material is converted with loss.
    ApproximatedMaterial,
    /// A texture is missing or cannot be decoded.
    UnreadableTexture,
    /// A kind of texture that is not drawn is left out.
    UnsupportedTexture,

    // Reading rigs.
    /// Further skins, in-between blend shapes, geometry caches or constraints are left out.
    UnsupportedDeformer,
    /// Vertices keep only their heaviest joints.
    TooManyInfluences,
    /// An animation, or some of its channels, is left out.
    DamagedAnimation,
    /// The instances of a mesh are not animated one by one.
    UnanimatedInstances,

    // Reading heightmaps.
    /// Only the first channel is read.
    HeightmapChannels,
    /// Samples with no data are filled in.
    HeightmapVoids,
    /// The distance between samples is guessed.
    HeightmapSpacing,
    /// The samples are taken to be big-endian.
    HeightmapByteOrder,

    // Authored levels.
    /// A level's file cannot be read, so the chain ends before it.
    UnreadableLevel,
    /// A level's file has no mesh for an object.
    ObjectNotInLevel,
    /// A level's joints or morph targets are not the model's.
    LevelRigMismatch,
    /// The coarsest levels of a very long chain are left out.
    TooManyLevels,
    /// Levels that stand apart are moved onto level 0.
    DisplacedLevel,
    /// A replacement level moves up to close a gap.
    RenumberedLevel,
    /// A level has more triangles than the one before.
    HeavierLevel,
    /// A file's switch points do not fall level by level, and are ignored.
    InvalidSwitchPoints,
    /// A morph cannot end exactly on the next level, so a dither finishes it.
    InexactMorph,

    // Building levels.
    /// Simplification stopped short of its target.
    MissedTarget,
    /// A level is left out, since simplification could go no further.
    LevelNotBuilt,
    /// A material has no triangles left.
    LostMaterial,
    /// A rule names no node or material.
    UnmatchedRule,
    /// A part that a rule removes is kept, since nothing else is left.
    PartNotRemoved,
    /// A level that was asked for gives way to the next almost at once.
    BriefLevel,
    /// A proxy keeps the morph targets of only one of the meshes that it stands for.
    LostMorphTargets,
    /// A level begins long after it would look right, or level 1 only when the object is tiny.
    LateSwitch,
    /// An object has no area, or would have too many triangles.
    NotSubdivided,
    /// An animated object is built or exported in its rest pose.
    RestPoseOnly,
    /// An animated object gets no impostor.
    AnimatedImpostor,
    /// An impostor takes the place of levels that are less accurate than it.
    ImpostorReplacesLevels,
    /// Some objects get no impostor, since the atlases would pass their memory limit.
    ImpostorMemory,

    // Auditing.
    /// An object has no levels, or too few, where more would pay.
    MissingLevels,
    /// A level costs nearly as much as the one before.
    WeakLevel,
    /// A level begins while it still looks wrong.
    EarlySwitch,
    /// A level is shifted or rescaled, or has lost a material.
    LevelMismatch,
    /// A level that is small on screen takes many draw calls.
    FarDraws,
    /// A level exceeds a budget of the profile.
    OverBudget,
    /// A file cannot be read.
    Unreadable,
    /// The fix of a model could not be built or written.
    NotFixed,

    // Exporting.
    /// The output's format cannot hold all of the model or scene.
    FormatLoss,
    /// The engine takes fewer levels than a chain has.
    EngineLevelLimit,
    /// The engine does not draw the transition that was asked for.
    EngineTransition,
    /// An engine's transform cannot hold a placement's shear.
    ShearedPlacement,

    // Settings and drawing.
    /// A setting is given, but has no effect.
    IneffectiveSetting,
    /// Thresholds are given for an object that does not exist.
    UnknownObject,
    /// The level to draw is past the coarsest.
    UnknownLevel,
    /// Not all instances found room on the terrain.
    UnplacedInstances,
    /// Edits are of instances that the scene does not have.
    SkippedEdits,
    /// A texture is larger than the adapter allows.
    DownscaledTexture,
    /// A material samples a UV set that is not drawn.
    UndrawnUvSet,
    /// The GPU cannot list all clusters, so coarser ones are drawn.
    ClusterBuffersFull,
    /// A page of a cluster file cannot be read.
    UnreadablePage,
    /// A tile cannot be read, and is built again.
    UnreadableTile,
    /// Building HLOD proxies failed.
    MissingProxies,

    // Long lists.
    /// Further diagnostics are counted, but not listed.
    MoreDiagnostics,
}

impl Code {
    pub fn severity(self) -> Severity {
        match self {
            Self::UndrawnVertexColors
            | Self::FarFromOrigin
            | Self::CollisionMesh
            | Self::UnusedMesh
            | Self::CameraOrLight
            | Self::UndrawnExtension
            | Self::HeightmapByteOrder
            | Self::InexactMorph
            | Self::ImpostorReplacesLevels
            | Self::AnimatedImpostor => Severity::Info,
            Self::TruncatedFile
            | Self::UnreadableLevel
            | Self::UnreadablePage
            | Self::LevelMismatch
            | Self::OverBudget
            | Self::Unreadable
            | Self::NotFixed
            | Self::MissingProxies => Severity::Error,
            _ => Severity::Warning,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn the_reference_lists_every_code_with_its_severity_and_cause() {
        let row = |&code: &Code| {
            let name = serde_json::to_value(code).unwrap();
            let severity = serde_json::to_value(code.severity()).unwrap();
            format!(
                "| `{}` | {} | {} |\n",
                name.as_str().unwrap(),
                severity.as_str().unwrap(),
                code.to_possible_value().unwrap().get_help().unwrap()
            )
        };
        let rows: String = Code::value_variants().iter().map(row).collect();
        let table = format!("| Code | Severity | Cause |\n| --- | --- | --- |\n{rows}\n");
        let page = include_str!("../../docs/reference.md");
        assert!(page.contains(&table), "docs/reference.md should have:\n{table}");
    }
}
