//! Levels that live in other files: siblings named `_LOD1` and on, and those that a user names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Affine3A;
use rustc_hash::FxHashMap;

use super::binding::Skeleton;
use super::error::{Fault, ReadError, invalid, quoted};
use super::level_names::LevelName;
use super::{extension, flatten, read_one_file};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::{Influences, Joint, Mesh, Model, Object};
use crate::settings::{ImportSettings, LevelFile, MAX_LEVELS};
use crate::units::printable;

/// If `path` is named as level 0, adds the files beside it that are named as further levels.
pub fn add_siblings(
    model: &mut Model,
    path: &Path,
    settings: &ImportSettings,
) -> Result<(), ReadError> {
    let Some(LevelName { chain, level: 0 }) = LevelName::parse(&model.name) else { return Ok(()) };
    if model.objects.iter().any(|object| object.levels.len() > 1) {
        return Ok(());
    }
    let siblings = siblings(path, &chain);
    for (number, sibling) in (1..MAX_LEVELS).zip(&siblings) {
        let file_name = quoted(&sibling.file_name().unwrap_or_default().to_string_lossy());
        let other = match read_one_file(sibling, settings) {
            Ok(other) => other,
            Err(error) => {
                model.files.push(sibling.clone());
                let message = format!("the chain ends at level {}: {error}", number - 1);
                let unreadable = Diagnostic::new(Code::UnreadableLevel, message);
                model.diagnostics.push(unreadable.in_file(sibling).level(number));
                break;
            }
        };
        let mut importer = LevelImporter::new(model, other, &file_name);
        for index in 0..model.objects.len() {
            let level = importer
                .level_for(model, index)
                .map_err(|fault| ReadError { path: sibling.clone(), fault })?;
            let is_alone = model.objects.len() == 1;
            let levels = &mut model.objects[index].levels;
            // A chain that is shorter than the others repeats its last level.
            let is_new =
                |level: &Mesh| levels.last().is_some_and(|last| !same_surface(last, level));
            match level {
                Some(level) if is_alone || is_new(&level) => levels.push(Arc::new(level)),
                Some(_) => {}
                None => {
                    let name = &model.objects[index].name;
                    let message =
                        printable(&format!("{file_name} has no level for {}", quoted(name)));
                    let absent = Diagnostic::new(Code::ObjectNotInLevel, message);
                    model.diagnostics.push(absent.in_file(sibling).object(name).level(number));
                }
            }
        }
    }
    if !siblings.is_empty() && !chain.is_empty() {
        for o in model.objects.iter_mut().filter(|o| o.name == model.name) {
            o.name = chain.clone();
        }
        model.name = chain;
    }
    for object in model.objects.iter_mut().filter(|object| object.levels.len() > 1) {
        object.screen_coverage.clear();
        object.level_errors.clear();
    }
    Ok(())
}

/// For a file that is named as a level: its path without the level, which all files of its chain
/// share, and its level.
pub fn chain_of_file(path: &Path) -> Option<(PathBuf, usize)> {
    let LevelName { chain, level } = LevelName::parse(path.file_stem()?.to_str()?)?;
    Some((path.with_file_name(format!("{chain}.{}", extension(path))), level))
}

/// The files of further levels that are read with a model.
pub fn level_files_of(path: &Path) -> Vec<PathBuf> {
    match LevelName::parse(&path.file_stem().unwrap_or_default().to_string_lossy()) {
        Some(LevelName { chain, level: 0 }) => siblings(path, &chain),
        _ => Vec::new(),
    }
}

fn same_surface(a: &Mesh, b: &Mesh) -> bool {
    a.triangles == b.triangles && a.vertices.positions == b.vertices.positions
}

/// The coarse levels' files, finest first.
fn siblings(finest: &Path, chain: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(finest.with_file_name(".")).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .map(|entry| finest.with_file_name(entry.file_name()))
        .filter(|path| extension(path) == extension(finest))
        .filter_map(|path| Some((LevelName::parse(path.file_stem()?.to_str()?)?, path)))
        .filter(|(name, _)| name.chain == chain && name.level > 0)
        .map(|(name, path)| (name.level, path))
        .collect();
    found.sort();
    found.dedup_by_key(|(level, _)| *level);
    found.into_iter().map(|(_, path)| path).collect()
}

pub fn add_replacements(
    model: &mut Model,
    path: &Path,
    settings: &ImportSettings,
) -> Result<(), ReadError> {
    for LevelFile { object, level, file } in &settings.replace_levels {
        let index = find_object(model, object.as_deref())
            .map_err(|fault| ReadError { path: path.to_owned(), fault })?;
        let in_file = |fault| ReadError { path: file.clone(), fault };
        let mut importer = LevelImporter::new(
            model,
            read_one_file(file, settings)?,
            &quoted(&file.to_string_lossy()),
        );
        let mesh = match importer.level_for(model, index).map_err(in_file)? {
            Some(mesh) => mesh,
            None => importer.whole_model(model, index).map_err(in_file)?,
        };
        let object = &mut model.objects[index];
        let mesh = Arc::new(mesh);
        object.level_errors.clear();
        if let Some(own) = object.levels.get_mut(*level) {
            *own = mesh.clone();
        }
        object.replacements.extend((*level > 0).then_some((*level, mesh)));
    }
    Ok(())
}

fn find_object(model: &Model, name: Option<&str>) -> Result<usize, Fault> {
    let names = || {
        let first: Vec<_> =
            model.objects.iter().take(10).map(|object| quoted(&object.name)).collect();
        first.join(", ")
    };
    match name {
        None if model.objects.len() == 1 => Ok(0),
        None => {
            Err(invalid!("say whose level to replace, as OBJECT:LEVEL=FILE; it has {}", names()))
        }
        Some(name) => (model.objects.iter().position(|object| object.name == name))
            .ok_or_else(|| invalid!("it has no object {}, only {}", quoted(name), names())),
    }
}

/// Moves meshes from a level file's model into the main model, which the methods call `ours`.
struct LevelImporter {
    model: Model,
    file_name: String,
    /// For each of the level file's materials, its index in the main model, once it is needed.
    materials: Vec<Option<usize>>,
    /// For each of the level file's nodes, the matching node of the main model.
    nodes: Vec<Option<usize>>,
}

impl LevelImporter {
    fn new(ours: &mut Model, mut model: Model, file_name: &str) -> Self {
        ours.files.append(&mut model.files);
        for diagnostic in std::mem::take(&mut model.diagnostics) {
            if ours.diagnostics.iter().all(|own| own.message != diagnostic.message) {
                ours.diagnostics.push(diagnostic.prefixed(printable(file_name)));
            }
        }

        let key = |name: &str| LevelName::parse(name).map_or(name.to_owned(), |name| name.chain);
        let by_name: FxHashMap<_, _> = ours
            .rig
            .nodes
            .iter()
            .enumerate()
            .rev()
            .map(|(index, node)| (key(&node.name), index))
            .collect();
        let nodes = model.rig.nodes.iter().enumerate().map(|(index, node)| {
            let is_same_index = ours.rig.nodes.get(index).is_some_and(|own| own.name == node.name);
            if is_same_index { Some(index) } else { by_name.get(&key(&node.name)).copied() }
        });
        let nodes = nodes.collect();
        let materials = vec![None; model.materials.len()];
        Self { model, file_name: file_name.into(), materials, nodes }
    }

    /// The level for one of the main model's objects: the whole level file, or its object of the
    /// same name or index.
    fn level_for(&mut self, ours: &mut Model, index: usize) -> Result<Option<Mesh>, Fault> {
        let theirs = &self.model.objects;
        let is_placed_once = |model: &Model| model.placements.len() == 1;
        if is_placed_once(ours) && !is_placed_once(&self.model) {
            return self.whole_model(ours, index).map(Some);
        }
        let same_name = theirs.iter().position(|object| object.name == ours.objects[index].name);
        let Some(own) = same_name.or((theirs.len() == ours.objects.len()).then_some(index)) else {
            return Ok(None);
        };
        let Object { levels, joints, .. } = theirs[own].clone();
        self.remap_into_model(ours, index, Mesh::clone(&levels[0]), &joints).map(Some)
    }

    fn whole_model(&mut self, ours: &mut Model, index: usize) -> Result<Mesh, Fault> {
        let (mesh, joints) = match &self.model.objects[..] {
            [only] if self.model.placements.len() == 1 && !only.joints.is_empty() => {
                (Mesh::clone(&only.levels[0]), only.joints.clone())
            }
            _ => (flatten::flatten(&self.model)?, Vec::new()),
        };
        self.remap_into_model(ours, index, mesh, &joints)
    }

    /// Remaps a mesh's origin, materials, nodes and joints to those of the main model.
    fn remap_into_model(
        &mut self,
        ours: &mut Model,
        index: usize,
        mut mesh: Mesh,
        joints: &[Joint],
    ) -> Result<Mesh, Fault> {
        mesh.transform(Affine3A::from_translation((self.model.origin - ours.origin).as_vec3()));
        for part in &mut mesh.parts {
            part.material = self.material(ours, part.material);
            part.node = part.node.and_then(|node| self.nodes[node]);
        }
        let shape_count = mesh.vertices.blend_shapes.len();
        mesh.vertices.blend_shapes.retain_mut(|shape| {
            let node = self.nodes[shape.node]
                .filter(|&node| shape.weight < ours.rig.nodes[node].weights.len());
            node.map(|node| shape.node = node).is_some()
        });
        let mut is_rig_lost = mesh.vertices.blend_shapes.len() < shape_count;

        let object = &mut ours.objects[index];
        let matched: Option<Vec<_>> = joints
            .iter()
            .map(|joint| Some(Joint { node: self.nodes[joint.node]?, ..*joint }))
            .collect();
        if let Some(joints) =
            matched.filter(|joints| !joints.is_empty() && !object.joints.is_empty())
        {
            let mut skeleton = Skeleton::of(std::mem::take(&mut object.joints));
            let slots: Vec<_> =
                joints.into_iter().map(|j| skeleton.slot(j)).collect::<Result<_, _>>()?;
            object.joints = skeleton.joints;
            for Influences { joints, .. } in mesh.vertices.influence_sets.iter_mut().flatten() {
                *joints = joints.map(|joint| slots[usize::from(joint)]);
            }
        } else {
            is_rig_lost |= !joints.is_empty() || !object.joints.is_empty();
            mesh.vertices.influence_sets.clear();
        }
        if is_rig_lost {
            let message = format!(
                "{} is not animated in full: its joints or morph targets are not the model's",
                self.file_name
            );
            let mismatch = Diagnostic::new(Code::LevelRigMismatch, printable(&message));
            ours.diagnostics.push(mismatch.object(&object.name));
        }
        Ok(mesh)
    }

    /// The index of the main model's material that equals the level file's, which is added if there
    /// is none.
    fn material(&mut self, ours: &mut Model, index: usize) -> usize {
        fn find_or_add<T: Clone>(all: &mut Vec<T>, new: &T, same: impl Fn(&T) -> bool) -> usize {
            all.iter().position(same).unwrap_or_else(|| {
                all.push(new.clone());
                all.len() - 1
            })
        }
        *self.materials[index].get_or_insert_with(|| {
            let mut material = self.model.materials[index].clone();
            material.remap_images(|image| {
                let image = &self.model.images[image];
                Some(find_or_add(&mut ours.images, image, |own| own.pixels == image.pixels))
            });
            find_or_add(&mut ours.materials, &material, |own| *own == material)
        })
    }
}
