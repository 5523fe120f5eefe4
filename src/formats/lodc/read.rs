//! Opens a cluster file: its directory, its textures and the pages of its roots.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use xxhash_rust::xxh3::xxh3_64;

use super::{MAGIC, Manifest, ObjectEntry, Preamble, Section, VERSION};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::error::{Fault, ReadError, invalid, quoted};
use crate::formats::images::ImageDecoder;
use crate::formats::inputs::Inputs;
use crate::formats::limits;
use crate::lod::clusters::{
    CLUSTER_TRIANGLES, Dag, DagInfo, Group, MAX_GROUP_CLUSTERS, PageFormat, Store,
};
use crate::mesh::{Mesh, Model, Object, Placement, Rows, Sphere};

/// Opens a cluster file. The meshes of the model's objects are only their bounding boxes.
pub fn read_clusters(path: &Path) -> Result<(Model, Vec<Arc<Dag>>), ReadError> {
    read(path).map_err(|fault| ReadError { path: path.into(), fault })
}

struct ClusterFileReader {
    file: Arc<Mutex<File>>,
    /// The file position that section offsets count from.
    start: u64,
    /// The bytes of the file after `start`.
    bytes: u64,
}

fn read(path: &Path) -> Result<(Model, Vec<Arc<Dag>>), Fault> {
    let (reader, manifest) = ClusterFileReader::open(path)?;
    let Manifest {
        name,
        triangles,
        copyright,
        origin,
        mut materials,
        images,
        objects,
        placements,
        bytes,
    } = manifest;
    let mut inputs = Inputs::new(path);
    if reader.bytes < bytes {
        let missing = bytes - reader.bytes;
        inputs.warn(
            Code::TruncatedFile,
            format_args!(
                "the file is truncated by {missing} bytes, so some of its finest detail is missing"
            ),
        );
    }
    let dags = objects.iter().map(|object| reader.dag(object).map(Arc::new));
    let dags: Vec<_> = dags.collect::<Result<_, _>>()?;

    let decoder = ImageDecoder::default();
    let mut decoded = Vec::new();
    let decode = |(name, section): &(String, Section)| {
        let image = reader.section(*section, "it").and_then(|bytes| decoder.decode(name, &bytes));
        decoded.push(
            image
                .map_err(|fault| {
                    let message = format!("the texture {} is left out: {fault}", quoted(name));
                    inputs.record(Diagnostic::new(Code::UnreadableTexture, message).texture(name))
                })
                .ok()?,
        );
        Some(decoded.len() - 1)
    };
    let numbers: Vec<_> = images.iter().map(decode).collect();
    for material in materials.iter_mut() {
        material.remap_images(|image| *numbers.get(image)?);
    }

    limits::INSTANCES.check(placements.len())?;
    let is_placed = |&(object, at): &(usize, glam::Affine3A)| {
        dags.get(object).is_some_and(|dag| is_valid(dag.summary.sphere.transformed(at)))
    };
    if materials.is_empty() || placements.is_empty() || !placements.iter().all(is_placed) {
        return Err(invalid!("its list of materials and placements is damaged"));
    }
    let object = |(entry, dag): (ObjectEntry, &Arc<Dag>)| Object {
        name: entry.name,
        levels: vec![Arc::new(Mesh::of_box(dag.summary.bounds))],
        ..Object::default()
    };
    let (files, diagnostics) = inputs.into_files_and_diagnostics();
    let model = Model {
        name,
        objects: objects.into_iter().zip(&dags).map(object).collect(),
        placements: placements
            .into_iter()
            .map(|(object, model_from_object)| Placement { object, model_from_object, node: None })
            .collect(),
        materials,
        images: decoded,
        diagnostics,
        files,
        authored_triangles: triangles,
        copyright,
        origin,
        ..Model::default()
    };
    Ok((model, dags))
}

fn is_valid(sphere: Sphere) -> bool {
    sphere.radius >= 0.0 && sphere.center.length() + sphere.radius <= 4.0 * limits::MAX_COORDINATE
}

impl ClusterFileReader {
    fn open(path: &Path) -> Result<(Self, Manifest), Fault> {
        // A pipe or a device might never end.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(invalid!("it is not a file"));
        }
        let mut file = File::open(path)?;
        let mut bytes = [0; size_of::<Preamble>()];
        let is_long_enough = file.read_exact(&mut bytes).is_ok();
        let Preamble { magic, version, manifest_bytes, manifest_checksum } =
            bytemuck::pod_read_unaligned(&bytes);
        if !is_long_enough || magic != MAGIC {
            return Err(invalid!("it is not a cluster file"));
        } else if version != VERSION {
            return Err(invalid!(
                "it has version {version}, and this lodscope reads version {VERSION}"
            ));
        }
        let start = bytes.len() as u64;
        let whole = Self {
            file: Arc::new(Mutex::new(file)),
            start,
            bytes: metadata.len().saturating_sub(start),
        };
        let manifest = whole.section(
            Section { offset: 0, bytes: manifest_bytes, checksum: manifest_checksum },
            "its manifest",
        )?;
        let manifest = serde_json::from_slice(&manifest)
            .map_err(|error| invalid!("its manifest is damaged: {error}"))?;
        Ok((
            Self { start: start + manifest_bytes, bytes: whole.bytes - manifest_bytes, ..whole },
            manifest,
        ))
    }

    fn section(&self, section: Section, what: &str) -> Result<Vec<u8>, Fault> {
        if section.offset.saturating_add(section.bytes) > self.bytes {
            return Err(Fault::Truncated(format!("{what} is cut off")));
        }
        limits::FILE_BYTES.check(section.bytes)?;
        let mut file = self.file.lock().expect("never poisoned");
        let mut bytes = vec![0; section.bytes as usize];
        file.seek(SeekFrom::Start(self.start + section.offset))?;
        file.read_exact(&mut bytes)?;
        if xxh3_64(&bytes) == section.checksum {
            Ok(bytes)
        } else {
            Err(invalid!("{what} is damaged"))
        }
    }

    fn records<T: Pod>(&self, section: Section, what: &str) -> Result<Vec<T>, Fault> {
        Ok(self
            .section(section, what)?
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }

    fn dag(&self, object: &ObjectEntry) -> Result<Dag, Fault> {
        let directory = format!("the directory of {}", quoted(&object.name));
        let groups: Vec<Group> = self.records(object.groups, &directory)?;
        let links: Vec<[u32; 2]> = self.records(object.links, &directory)?;
        let is_in_range = |group: &Group| {
            (1..=MAX_GROUP_CLUSTERS).contains(&(group.clusters as usize))
                && (1..=group.clusters * CLUSTER_TRIANGLES as u32).contains(&group.triangles)
                && (1..=3 * group.triangles).contains(&group.vertices)
                && group.bytes <= 1024 + 256 * group.triangles
                && group.error > 0.0
                && is_valid(group.sphere)
        };
        let DagInfo { bounds, sphere, grid_step, format, .. } = object.summary;
        let is_consistent = groups.iter().all(is_in_range)
            && groups.last().is_some_and(Group::is_root)
            && links.iter().all(|&[group, parent]| {
                group < parent
                    && (parent as usize) < groups.len()
                    && !groups[group as usize].is_root()
            })
            && [sphere, Sphere::of([bounds.min, bounds.max].into_iter())].into_iter().all(is_valid)
            && (0.0..1e9).contains(&grid_step)
            && format.uv_sets <= PageFormat::MAX_UV_SETS;
        if !is_consistent {
            return Err(invalid!("{directory} is damaged"));
        }
        let in_memory = self.section(
            object.root_pages,
            &format!("the coarsest page of {}", quoted(&object.name)),
        )?;
        Ok(Dag {
            summary: object.summary,
            parents: Rows::sorted(
                groups.len(),
                links.iter().map(|&[group, parent]| (group, parent)),
            ),
            groups,
            store: Store {
                in_memory,
                on_disk: Some((Arc::clone(&self.file), self.start.saturating_add(object.pages))),
            },
            times: Default::default(),
        })
    }
}
