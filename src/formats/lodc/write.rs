//! Writes a cluster file. All that is needed to open it comes before the pages that are streamed.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::{MAGIC, Manifest, ObjectEntry, Preamble, Section, VERSION};
use crate::formats::{WriteError, images, refuse_overwriting, write_atomically};
use crate::lod::clusters::Dag;
use crate::mesh::Model;

/// Writes a cluster file. `dags` has a DAG for each object, with all its pages in memory.
pub fn write_clusters(path: &Path, model: &Model, dags: &[&Dag]) -> Result<(), WriteError> {
    refuse_overwriting(path, &model.files)?;
    let mut head = Vec::<u8>::new();
    let mut section = |bytes: &[u8]| {
        let offset = head.len() as u64;
        head.extend(bytes);
        Section { offset, bytes: bytes.len() as u64, checksum: xxh3_64(bytes) }
    };
    let mut objects = Vec::new();
    let mut pages = Vec::new();
    for (object, dag) in model.objects.iter().zip(dags) {
        let (roots, rest) =
            dag.store.in_memory.split_at(dag.roots().map(|root| root.bytes as usize).sum());
        let links = (0..)
            .zip(dag.parents.iter())
            .flat_map(|(group, own)| own.iter().map(move |&parent| [group, parent]));
        objects.push(ObjectEntry {
            name: object.name.clone(),
            summary: dag.summary,
            groups: section(bytemuck::cast_slice(&dag.groups)),
            links: section(bytemuck::cast_slice(&links.collect::<Vec<[u32; 2]>>())),
            root_pages: section(roots),
            pages: 0,
        });
        pages.push(rest);
    }
    let images = model
        .images
        .iter()
        .map(|image| (image.name.clone(), section(&images::encode(image).bytes)))
        .collect();
    let mut bytes = head.len() as u64;
    for (object, pages) in objects.iter_mut().zip(&pages) {
        object.pages = bytes;
        bytes += pages.len() as u64;
    }
    let manifest = Manifest {
        name: model.name.clone(),
        triangles: model.authored_triangles,
        copyright: model.copyright.clone(),
        origin: model.origin,
        materials: model.materials.clone(),
        images,
        objects,
        placements: model
            .placements
            .iter()
            .map(|placed| (placed.object, placed.model_from_object))
            .collect(),
        bytes,
    };
    write_atomically(path, |out| {
        let manifest = serde_json::to_vec(&manifest)?;
        let preamble = Preamble {
            magic: MAGIC,
            version: VERSION,
            manifest_bytes: manifest.len() as u64,
            manifest_checksum: xxh3_64(&manifest),
        };
        [bytemuck::bytes_of(&preamble), &manifest, &head]
            .into_iter()
            .chain(pages)
            .try_for_each(|part| out.write_all(part))
    })
}
