//! Debug views of chains, as vertex colours: the simplifier's vertex classes, where either error
//! lies, and what is hidden.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::lod::{self, Chain, Level, ModelLods, VertexClass, Visibility};
use crate::mesh::Material;
use crate::pipeline::Asset;
use crate::raster::MaterialSamplers;
use crate::settings::{ChainSettings, ViewMode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugColors {
    Constraints,
    Deviation,
    VisibleError,
    Hidden,
}

const SEEN: Vec3 = Vec3::splat(0.35);
const ENCLOSED: Vec3 = Vec3::new(1.0, 0.75, 0.02);
const BURIED: Vec3 = Vec3::new(1.0, 0.02, 0.02);

/// The colour ramp from no error to the level's whole error.
const HEAT: [Vec3; 5] = [
    Vec3::new(0.02, 0.05, 0.5),
    Vec3::new(0.02, 0.55, 0.7),
    Vec3::new(0.15, 0.7, 0.1),
    Vec3::new(0.95, 0.7, 0.02),
    Vec3::new(0.9, 0.03, 0.02),
];

impl DebugColors {
    pub fn for_view(mode: ViewMode) -> Option<Self> {
        match mode {
            ViewMode::Constraints => Some(Self::Constraints),
            ViewMode::Deviation => Some(Self::Deviation),
            ViewMode::VisibleError => Some(Self::VisibleError),
            ViewMode::Hidden => Some(Self::Hidden),
            _ => None,
        }
    }

    /// Each colour of the view, in linear RGB, with its label.
    pub fn legend(self) -> Vec<(&'static str, Vec3)> {
        match self {
            Self::Constraints => [
                ("free", VertexClass::Interior),
                ("border", VertexClass::Border),
                ("seam", VertexClass::Seam),
                ("locked", VertexClass::Locked),
            ]
            .map(|(name, class)| (name, class_color(class)))
            .into(),
            Self::Deviation => ["0", "¼ ε", "½ ε", "¾ ε", "ε"].into_iter().zip(HEAT).collect(),
            Self::VisibleError => {
                vec![("the same", HEAT[0]), ("slight", HEAT[2]), ("obvious", HEAT[4])]
            }
            Self::Hidden => vec![("seen", SEEN), ("enclosed", ENCLOSED), ("buried", BURIED)],
        }
    }

    /// A copy of the asset's chains in these colours, or `None` if its objects are not chains.
    pub(super) fn apply(self, asset: &Asset, settings: &ChainSettings) -> Option<ModelLods> {
        let ModelLods::Chains(chains) = &asset.lods else { return None };
        let materials = &MaterialSamplers::new(&asset.model);
        let paint_chain = |(object, chain): (usize, &Chain)| {
            let paint_level = |level: &Level| match self {
                _ if level.impostor.is_some() => level.clone(),
                Self::Constraints => {
                    let classes = lod::vertex_classes(&asset.model, object, &level.mesh, settings);
                    recolored(level, classes.into_iter().map(class_color))
                }
                Self::Deviation => {
                    let deviations = lod::vertex_deviations(&chain.levels[0].mesh, &level.mesh);
                    let share = |deviation: f32| {
                        if level.error > 0.0 { deviation / level.error } else { 0.0 }
                    };
                    recolored(level, deviations.into_iter().map(share).map(heat))
                }
                Self::VisibleError => {
                    let source = &chain.levels[0].mesh;
                    let shares =
                        lod::vertex_differences(materials, object, source, level, settings.views);
                    recolored(level, shares.into_iter().map(heat))
                }
                Self::Hidden => {
                    let visibilities =
                        lod::triangle_visibilities(materials, object, &level.mesh, settings.views);
                    cut_away(level, &visibilities, &asset.model.materials)
                }
            };
            Chain::new(chain.sphere, chain.levels.par_iter().map(paint_level).collect())
        };
        Some(ModelLods::Chains(chains.par_iter().enumerate().map(paint_chain).collect()))
    }
}

fn class_color(class: VertexClass) -> Vec3 {
    match class {
        VertexClass::Interior => Vec3::splat(0.35),
        VertexClass::Border => Vec3::new(0.02, 0.25, 1.0),
        VertexClass::Seam => Vec3::new(1.0, 0.75, 0.02),
        VertexClass::Locked => Vec3::new(1.0, 0.02, 0.02),
    }
}

fn heat(share: f32) -> Vec3 {
    let position = share.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
    HEAT[position as usize].lerp(HEAT[position.ceil() as usize], position.fract())
}

/// A level in the colours of its triangles' visibility. Those that are seen are turned over, so that
/// the near side is culled, or left out if they have two sides.
fn cut_away(level: &Level, visibilities: &[Visibility], materials: &[Material]) -> Level {
    let mut colors = vec![SEEN; level.mesh.vertices.len()];
    for (triangle, visibility) in level.mesh.triangles.iter().zip(visibilities) {
        let color = match visibility {
            Visibility::Seen(_) => continue,
            Visibility::Enclosed => ENCLOSED,
            Visibility::Buried => BURIED,
        };
        for &vertex in triangle {
            colors[vertex as usize] = color;
        }
    }
    let cut = |triangles: &mut [[u32; 3]]| {
        for (index, [a, b, c]) in triangles.iter_mut().enumerate() {
            let is_double_sided = materials[level.mesh.part_of(index).material].double_sided;
            match visibilities[index] {
                Visibility::Seen(_) if is_double_sided => *b = *a,
                Visibility::Seen(_) => std::mem::swap(b, c),
                Visibility::Enclosed | Visibility::Buried => {}
            }
        }
    };
    let mut cutaway = recolored(level, colors.into_iter());
    cut(&mut Arc::make_mut(&mut cutaway.mesh).triangles);
    if let Some(morph) = &mut cutaway.morph {
        cut(&mut morph.triangles);
    }
    cutaway
}

fn recolored(level: &Level, colors: impl Iterator<Item = Vec3>) -> Level {
    let colors: Vec<Vec4> = colors.map(|color| color.extend(1.0)).collect();
    let mut level = level.clone();
    if let Some(morph) = &mut level.morph {
        morph.targets.color_sets =
            vec![morph.sources.iter().map(|&vertex| colors[vertex as usize]).collect()];
    }
    Arc::make_mut(&mut level.mesh).vertices.color_sets = vec![colors];
    level
}
