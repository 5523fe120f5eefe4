//! Describing a file: its objects, authored levels and materials.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::Error;
use crate::diagnostic::{self, Diagnostic};
use crate::formats;
use crate::lod::Origin;
use crate::lod::clusters::Dag;
use crate::mesh::{Aabb, Alpha, HeightField, Model, Sphere};
use crate::settings::Settings;

/// Reads a model, a cluster file or a heightmap, and builds nothing.
pub fn describe(path: &Path, settings: &Settings) -> Result<InfoReport, Error> {
    if formats::is_heightmap(path) {
        let (field, diagnostics) = formats::read_heightmap(path, &settings.terrain.heightmap)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(InfoReport::of_heightmap(name, &field, diagnostics))
    } else if formats::is_cluster_file(path) {
        let (model, dags) = formats::read_clusters(path)?;
        Ok(InfoReport::of_clusters(&model, &dags))
    } else {
        Ok(InfoReport::of_model(&formats::read_model(path, &settings.import)?))
    }
}

#[derive(Default, Serialize)]
pub struct InfoReport {
    name: String,
    triangles: u64,
    radius: f32,
    bounds: Bounds,
    /// A heightmap's columns and rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<[u32; 2]>,
    objects: Vec<ObjectInfo>,
    materials: Vec<MaterialInfo>,
    images: Vec<ImageInfo>,
    animations: Vec<AnimationInfo>,
    #[serde(flatten, serialize_with = "diagnostic::serialize_with_warnings")]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Default, Serialize)]
struct Bounds {
    min: [f32; 3],
    max: [f32; 3],
}

#[derive(Serialize)]
struct ObjectInfo {
    name: String,
    placements: usize,
    joints: usize,
    morph_targets: usize,
    levels: Vec<LevelInfo>,
}

#[derive(Serialize)]
struct LevelInfo {
    origin: Origin,
    triangles: usize,
    vertices: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    screen_coverage: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<f32>,
}

#[derive(Serialize)]
struct MaterialInfo {
    name: String,
    base_color: [f32; 4],
    alpha: &'static str,
    double_sided: bool,
    textures: usize,
}

#[derive(Serialize)]
struct ImageInfo {
    name: String,
    width: u32,
    height: u32,
}

#[derive(Serialize)]
struct AnimationInfo {
    name: String,
    seconds: f32,
}

impl InfoReport {
    fn of_heightmap(name: String, field: &HeightField, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            name,
            triangles: field.triangles(),
            radius: field.bounds.size().length() / 2.0,
            bounds: Bounds { min: field.bounds.min.into(), max: field.bounds.max.into() },
            samples: Some(field.size.into()),
            diagnostics,
            ..Self::default()
        }
    }

    /// A cluster file's meshes are only bounding boxes, so the counts come from its DAGs.
    fn of_clusters(model: &Model, dags: &[Arc<Dag>]) -> Self {
        let spheres = model
            .placements
            .iter()
            .map(|placed| dags[placed.object].summary.sphere.transformed(placed.model_from_object));
        let mut info = Self { radius: Sphere::around(spheres).radius, ..Self::of_model(model) };
        for (object, dag) in info.objects.iter_mut().zip(dags) {
            let finest = dag.groups.iter().filter(|group| group.depth == 0);
            object.levels[0].triangles = dag.summary.triangles as usize;
            object.levels[0].vertices = finest.map(|group| group.vertices as usize).sum();
        }
        info
    }

    fn of_model(model: &Model) -> Self {
        let mut placements = vec![0; model.objects.len()];
        for placement in &model.placements {
            placements[placement.object] += 1;
        }
        let objects = model.objects.iter().zip(placements).map(|(object, placements)| {
            let levels = object.levels.iter().enumerate().map(|(level, mesh)| LevelInfo {
                origin: if level == 0 {
                    Origin::Source
                } else {
                    Origin::of_coarse_level(model, mesh)
                },
                triangles: mesh.triangles.len(),
                vertices: mesh.vertices.len(),
                screen_coverage: object.screen_coverage.get(level).copied(),
                error: object.level_errors.get(level).copied(),
            });
            ObjectInfo {
                name: object.name.clone(),
                placements,
                joints: object.joints.len(),
                morph_targets: object.levels[0].vertices.blend_shapes.len(),
                levels: levels.collect(),
            }
        });
        let materials = model.materials.iter().map(|material| MaterialInfo {
            name: material.name.clone(),
            base_color: material.base_color.into(),
            alpha: match material.alpha {
                Alpha::Opaque => "opaque",
                Alpha::Mask(_) => "mask",
                Alpha::Blend => "blend",
            },
            double_sided: material.double_sided,
            textures: material.textures().count(),
        });
        let images = model.images.iter().map(|image| ImageInfo {
            name: image.name.clone(),
            width: image.pixels.width(),
            height: image.pixels.height(),
        });
        let animations = model.rig.animations.iter().map(|animation| AnimationInfo {
            name: animation.name.clone(),
            seconds: animation.seconds(),
        });
        let (Aabb { min, max }, sphere) = model.bounds();
        Self {
            name: model.name.clone(),
            triangles: model.authored_triangles,
            radius: sphere.radius,
            bounds: Bounds { min: min.into(), max: max.into() },
            samples: None,
            objects: objects.collect(),
            materials: materials.collect(),
            images: images.collect(),
            animations: animations.collect(),
            diagnostics: model.diagnostics.clone(),
        }
    }
}

/// Names are quoted and escaped, so that none can break a line or steer the terminal.
impl Display for InfoReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = [0, 1, 2].map(|axis| self.bounds.max[axis] - self.bounds.min[axis]);
        write!(f, "triangles  {}", self.triangles)?;
        let of_level_0 =
            |object: &ObjectInfo| (object.placements * object.levels[0].triangles) as u64;
        let finest: u64 = self.objects.iter().map(of_level_0).sum();
        let has_levels = self.objects.iter().any(|object| object.levels.len() > 1);
        if has_levels && finest < self.triangles {
            write!(f, " in all levels together, and {finest} at level 0")?;
        }
        writeln!(f)?;
        writeln!(f, "size       {x} × {y} × {z}")?;
        writeln!(f, "radius     {}", self.radius)?;
        if let Some([columns, rows]) = self.samples {
            writeln!(f, "samples    {columns} × {rows}")?;
        }
        for object in &self.objects {
            write!(f, "\nobject     {:?}", object.name)?;
            note(f, object.placements > 1, format_args!("{} placements", object.placements))?;
            note(f, object.joints > 0, format_args!("{} joints", object.joints))?;
            note(
                f,
                object.morph_targets > 0,
                format_args!("{} morph targets", object.morph_targets),
            )?;
            for (number, level) in object.levels.iter().enumerate() {
                write!(
                    f,
                    "\n  level {number:<2} {} triangles, {} vertices",
                    level.triangles, level.vertices
                )?;
                if let Some(coverage) = level.screen_coverage {
                    write!(f, ", down to {:.2}% of the screen's height", 100.0 * coverage)?;
                }
                if let Some(error) = level.error {
                    write!(f, ", error {}", crate::units::length(error))?;
                }
            }
        }
        writeln!(f)?;
        for material in &self.materials {
            write!(f, "\nmaterial   {:?}, {}", material.name, material.alpha)?;
            note(f, material.double_sided, "double-sided")?;
            note(f, material.textures > 0, format_args!("textures: {}", material.textures))?;
        }
        for image in &self.images {
            write!(f, "\nimage      {:?}, {} × {}", image.name, image.width, image.height)?;
        }
        for animation in &self.animations {
            write!(f, "\nanimation  {:?}, {:.2} s", animation.name, animation.seconds)?;
        }
        Ok(())
    }
}

fn note(f: &mut fmt::Formatter, applies: bool, text: impl Display) -> fmt::Result {
    if applies { write!(f, ", {text}") } else { Ok(()) }
}
