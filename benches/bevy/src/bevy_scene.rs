//! The exported scene as Bevy entities.

use std::f32::consts::PI;

use anyhow::Result;
use bevy::asset::LoadState;
use bevy::camera::visibility::{NoCpuCulling, VisibilityRange};
use bevy::camera::{Exposure, RenderTarget};
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::cluster::ClusterConfig;
use bevy::prelude::*;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::render_resource::TextureFormat;

use crate::lodscope::{Chain, Export, Level};
use crate::view;

/// lodscope's light, in which white paper that faces a light of 1 shows as 1.
const SUNLIGHT: Color = Color::linear_rgb(1.55, 1.38, 1.12);
const AMBIENT: Color = Color::linear_rgb(0.36, 0.41, 0.50);
const SKY: Color = Color::linear_rgb(0.58, 0.67, 0.76);

/// Bevy as it comes, and with what it offers for large scenes.
#[derive(Clone, Copy, PartialEq)]
pub enum Culling {
    Default,
    /// Ranges and the frustum are tested on the GPU alone.
    Gpu,
    /// Ranges, the frustum and occlusion are tested on the GPU.
    Occlusion,
}

impl Culling {
    pub const ALL: [Self; 3] = [Self::Default, Self::Gpu, Self::Occlusion];

    pub fn label(self) -> &'static str {
        match self {
            Self::Default => "Bevy",
            Self::Gpu => "Bevy, `NoCpuCulling`",
            Self::Occlusion => "Bevy, `NoCpuCulling` and `OcclusionCulling`",
        }
    }

    pub fn picture(self) -> &'static str {
        match self {
            Self::Default => "bevy.png",
            Self::Gpu => "bevy-gpu-culling.png",
            Self::Occlusion => "bevy-occlusion.png",
        }
    }
}

/// Adds the camera and the lights, and returns the image that is drawn into.
pub fn spawn_view(world: &mut World, culling: Culling) -> Handle<Image> {
    let format = TextureFormat::Rgba8UnormSrgb;
    let target =
        world.add_asset(Image::new_target_texture(view::SIZE.x, view::SIZE.y, format, None));
    let mut camera = world.spawn((
        Camera3d::default(),
        Camera { clear_color: SKY.into(), ..default() },
        RenderTarget::from(target.clone()),
        // The visibility ranges, not the far plane, limit the view distance.
        Projection::from(PerspectiveProjection {
            fov: view::FOV_DEG.to_radians(),
            far: 1e6,
            ..default()
        }),
        Transform::from_translation(view::EYE).with_rotation(view::GAZE.rotation()),
        // Bevy should not pay for anything that the picture does not need.
        (Msaa::Off, Tonemapping::None, DebandDither::Disabled, ClusterConfig::Single),
    ));
    if culling == Culling::Occlusion {
        camera.insert((DepthPrepass, OcclusionCulling));
    }

    let unit = Exposure::default().exposure().recip();
    world.spawn((
        DirectionalLight { color: SUNLIGHT, illuminance: PI * unit, ..default() },
        Transform::from_rotation(view::SUN.rotation()),
    ));
    world.insert_resource(GlobalAmbientLight { color: AMBIENT, brightness: unit, ..default() });
    target
}

/// An entity for each level of each placement. They have no parents and share one material,
/// which costs Bevy least.
pub fn spawn_objects(app: &mut App, export: &Export, culling: Culling) -> Result<()> {
    let material = StandardMaterial { perceptual_roughness: view::ROUGHNESS, ..default() };
    let material = MeshMaterial3d::<StandardMaterial>(app.world_mut().add_asset(material));
    // Loading runs frames, and Bevy never draws a `NoCpuCulling` entity that is older than the view.
    let levels = export.objects.iter().flat_map(|c| c.levels.iter().map(move |level| (c, level)));
    let meshes = levels.clone().map(|(_, level)| load(app, level)).collect::<Result<Vec<_>>>()?;
    for ((chain, level), mesh) in levels.zip(meshes) {
        for placed in placements(chain, level) {
            let mut entity =
                app.world_mut().spawn((Mesh3d(mesh.clone()), material.clone(), placed));
            if culling != Culling::Default {
                entity.insert(NoCpuCulling);
            }
        }
    }
    Ok(())
}

fn placements(chain: &Chain, level: &Level) -> impl Iterator<Item = (Transform, VisibilityRange)> {
    chain.placements.iter().map(|placement| {
        let pivot = Transform {
            translation: placement.translation.into(),
            rotation: Quat::from_array(placement.rotation),
            scale: placement.scale.into(),
        };
        let [start, end] = [level.start_margin, level.end_margin].map(|m| m[0] * placement.reach);
        let transform = pivot * Transform::from_translation(chain.center.into());
        (transform, VisibilityRange::abrupt(start, end))
    })
}

fn load(app: &mut App, level: &Level) -> Result<Handle<Mesh>> {
    let assets = app.world().resource::<AssetServer>().clone();
    let primitive = GltfAssetLabel::Primitive { mesh: 0, primitive: 0 };
    let mesh = assets.load(primitive.from_asset(level.file.clone()));
    loop {
        match assets.load_state(&mesh) {
            LoadState::Loaded => return Ok(mesh),
            LoadState::Failed(error) => return Err(error.into()),
            _ => app.update(),
        }
    }
}

/// The triangles of the entities that passed the CPU's culling.
pub fn visible_triangles(world: &mut World) -> usize {
    let mut entities = world.query::<(&Mesh3d, &ViewVisibility)>();
    let meshes = world.resource::<Assets<Mesh>>();
    let visible = entities.iter(world).filter(|(_, visibility)| visibility.get());
    visible.filter_map(|(mesh, _)| Some(meshes.get(mesh)?.indices()?.len() / 3)).sum()
}
