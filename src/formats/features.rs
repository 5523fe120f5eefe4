//! What a model may have, and a format other than GLB may lack.

use glam::{DVec3, Vec4};

use super::flatten::{is_authored, point_normals, weld_points};
use crate::mesh::{Material, Model, NodePassthrough, Texture, UvTransform, Vertices, Wrap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    CoarseLevels,
    Hierarchy,
    Instancing,
    Helpers,
    CamerasAndLights,
    NodeExtras,
    OtherExtras,
    Skins,
    MorphTargets,
    Animations,
    Normals,
    SplitNormals,
    Tangents,
    Uvs,
    Colors,
    ColorAlpha,
    FurtherSets,
    Materials,
    TextureMapping,
    MaterialDetails,
    Variants,
    Ktx2,
    FarOrigin,
}

impl Feature {
    fn name(self) -> &'static str {
        match self {
            Self::CoarseLevels => "coarse levels",
            Self::Hierarchy => "the node hierarchy",
            Self::Instancing => "instancing (every copy is written)",
            Self::Helpers => "collision meshes",
            Self::CamerasAndLights => "cameras and lights",
            Self::NodeExtras => "custom properties of nodes",
            Self::OtherExtras => "custom properties of the file, its meshes and its materials",
            Self::Skins => "skins",
            Self::MorphTargets => "morph targets",
            Self::Animations => "animations",
            Self::Normals => "smooth normals",
            Self::SplitNormals => "normals with hard edges",
            Self::Tangents => "tangents",
            Self::Uvs => "UVs",
            Self::Colors => "vertex colours",
            Self::ColorAlpha => "vertex alpha",
            Self::FurtherSets => "further UV and colour sets",
            Self::Materials => "materials and textures",
            Self::TextureMapping => "clamped, offset and scaled textures",
            Self::MaterialDetails => {
                "occlusion maps, mirrored or rotated textures, and material extensions"
            }
            Self::Variants => "material variants",
            Self::Ktx2 => "KTX2 compression (such textures become PNG)",
            Self::FarOrigin => "precision far from the origin",
        }
    }
}

/// The names of some of the features that the model has.
pub fn names(model: &Model, is_listed: impl Fn(&Feature) -> bool) -> Vec<&'static str> {
    let features = [of_scene(model), of_vertices(model), of_materials(model)].concat();
    let listed = features.into_iter().filter(|(feature, has)| *has && is_listed(feature));
    listed.map(|(feature, _)| feature.name()).collect()
}

fn of_scene(model: &Model) -> Vec<(Feature, bool)> {
    let nodes = &model.rig.nodes;
    let any = |has: &dyn Fn(&NodePassthrough) -> bool| nodes.iter().any(|n| has(&n.passthrough));
    let file = &model.passthrough;
    let of_meshes = nodes.iter().filter_map(|node| node.passthrough.mesh_extras.as_deref());
    let of_materials = model.materials.iter().map(|material| &material.passthrough.extras);
    let is_authors = |extras: &serde_json::Value| match extras.as_object() {
        Some(keys) => keys.keys().any(|key| key != "targetNames" && key != "lodscope"),
        None => !extras.is_null(),
    };
    let of_file = [&file.asset_extras, &file.root_extras, &file.scene_extras];
    vec![
        (Feature::CoarseLevels, model.objects.iter().any(|object| object.levels.len() > 1)),
        (Feature::Hierarchy, nodes.iter().any(|node| node.parent.is_some_and(|p| p > 0))),
        (Feature::Instancing, model.placements.len() > model.objects.len()),
        (Feature::Helpers, !model.helpers.is_empty()),
        (Feature::CamerasAndLights, any(&|node| node.camera.is_some() || node.light.is_some())),
        (Feature::NodeExtras, any(&|node| !node.extras.is_empty())),
        (Feature::OtherExtras, of_meshes.chain(of_materials).chain(of_file).any(is_authors)),
        (Feature::Animations, !model.rig.animations.is_empty()),
        (Feature::FarOrigin, model.origin != DVec3::ZERO),
    ]
}

fn of_vertices(model: &Model) -> Vec<(Feature, bool)> {
    let any =
        |has: &dyn Fn(&Vertices) -> bool| model.objects.iter().any(|o| has(&o.levels[0].vertices));
    let has_normals = !model.computed_normals && any(&|v| !v.normals.is_empty());
    let has_hard_edges = has_normals && any(&|v| point_normals(v, &weld_points(v)).is_none());
    let is_translucent = |color: &Vec4| color.w < 1.0;
    vec![
        (Feature::Skins, any(&|v| !v.influence_sets.is_empty())),
        (Feature::MorphTargets, any(&|v| !v.blend_shapes.is_empty())),
        (Feature::Normals, has_normals && !has_hard_edges),
        (Feature::SplitNormals, has_hard_edges),
        (Feature::Tangents, any(&|v| !v.tangents.is_empty())),
        (Feature::Uvs, any(&|v| !v.uv_sets.is_empty())),
        (Feature::Colors, any(&|v| !v.color_sets.is_empty())),
        (Feature::ColorAlpha, any(&|v| v.color_sets.iter().take(1).flatten().any(is_translucent))),
        (Feature::FurtherSets, any(&|v| v.uv_sets.len() > 1 || v.color_sets.len() > 1)),
    ]
}

fn of_materials(model: &Model) -> Vec<(Feature, bool)> {
    let any = |has: &dyn Fn(&Material) -> bool| model.materials.iter().any(has);
    let is_mapped = |texture: &Texture| {
        (texture.uv_set, texture.transform, texture.wrap)
            != (0, UvTransform::default(), [Wrap::Repeat; 2])
    };
    let is_special = |texture: &Texture| {
        texture.wrap.contains(&Wrap::Mirror) || texture.transform.rotation != 0.0
    };
    let has_details = |material: &Material| {
        material.occlusion_map.is_some()
            || material.unlit
            || !material.extensions.is_empty()
            || material.textures().any(is_special)
    };
    vec![
        (Feature::Materials, any(&is_authored)),
        (Feature::TextureMapping, any(&|material| material.textures().any(is_mapped))),
        (Feature::MaterialDetails, any(&has_details)),
        (Feature::Variants, any(&|material| !material.passthrough.variants.is_empty())),
        (Feature::Ktx2, model.images.iter().any(|image| image.ktx2.is_some())),
    ]
}
