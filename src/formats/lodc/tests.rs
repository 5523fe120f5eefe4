use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use super::*;
use crate::lod::clusters::tests::{asteroid, pages};
use crate::lod::clusters::{self, PageError};

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/clusters-1.lodc")
}

#[test]
fn a_file_reads_back_as_it_was_built() {
    let model = asteroid();
    let folder = tempfile::tempdir().unwrap();
    let dag = clusters::build(&model, 0, &Default::default(), &Default::default()).unwrap();
    write_clusters(&folder.path().join("a.lodc"), &model, &[&dag]).unwrap();
    let (read, dags) = read_clusters(&folder.path().join("a.lodc")).unwrap();
    let opened = &*dags[0];
    assert_eq!((&read.materials, opened.summary), (&model.materials, dag.summary));
    assert!(opened.groups == dag.groups && opened.parents == dag.parents);
    assert!(opened.store.in_memory.len() * 100 < dag.store.in_memory.len());
    assert!(
        pages(opened)
            .iter()
            .flatten()
            .zip(pages(&dag).iter().flatten())
            .all(|(a, b)| a.mesh == b.mesh)
    );
}

#[test]
fn a_version_1_file_opens_whole() {
    let (model, dags) = read_clusters(&fixture()).unwrap();
    assert_eq!(
        (model.images.len(), model.materials[0].name.as_str(), &model.diagnostics[..]),
        (1, "checked", &[][..])
    );
    let finest: Vec<_> =
        pages(&dags[0]).into_iter().flatten().filter(|c| c.source.is_none()).collect();
    assert_eq!(finest.iter().map(|cluster| cluster.mesh.triangles.len()).sum::<usize>(), 1024);
    for vertices in finest.iter().map(|cluster| &cluster.mesh.vertices) {
        for ((&at, normal), uv) in
            vertices.positions.iter().zip(&vertices.normals).zip(&vertices.uv_sets[0])
        {
            // A torus about Y, whose U runs around it.
            let from_the_ring = at - at.with_y(0.0).normalize() * 2.0;
            assert!(from_the_ring.abs_diff_eq(*normal * 0.5, 2e-3));
            assert!(
                glam::Vec2::from_angle(uv.x * std::f32::consts::TAU)
                    .abs_diff_eq(glam::Vec2::new(at.x, at.z).normalize(), 1e-3)
            );
        }
    }
}

#[test]
fn mutated_and_truncated_files_are_refused_or_opened_but_never_panic() {
    let intact = std::fs::read(fixture()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.lodc");
    let mut random = fastrand::Rng::with_seed(1);
    let start = size_of::<Preamble>();
    let manifest = start
        ..start
            + bytemuck::pod_read_unaligned::<Preamble>(&intact[..start]).manifest_bytes as usize;
    let mut refused = 0;
    let mut damaged = 0;
    let mut missing = 0;
    for round in 0..1500 {
        let mut bytes = intact.clone();
        match round % 3 {
            0 => bytes.truncate(random.usize(..intact.len())),
            1 => bytes[random.usize(..intact.len())] ^= random.u8(1..),
            _ => {
                // The checksum is corrected, so that the change reaches the parser.
                bytes[random.usize(manifest.clone())] = random.choice(*b"0123456789-e").unwrap();
                let checksum = xxh3_64(&bytes[manifest.clone()]);
                bytes[start - 8..start].copy_from_slice(&checksum.to_le_bytes());
            }
        }
        std::fs::write(&path, bytes).unwrap();
        let Ok((_, dags)) = read_clusters(&path) else {
            refused += 1;
            continue;
        };
        let dag = &*dags[0];
        for error in (0..dag.groups.len()).filter_map(|group| dag.read(group).err()) {
            *if let PageError::Missing = error { &mut missing } else { &mut damaged } += 1;
        }
    }
    assert!(refused > 100 && damaged > 100 && missing > 100, "{refused} {damaged} {missing}");
}

#[test]
fn a_mutated_page_with_the_right_checksum_never_panics() {
    let (_, mut dags) = read_clusters(&fixture()).unwrap();
    let dag = dags.remove(0);
    let mut dag = std::sync::Arc::into_inner(dag).unwrap();
    let intact = dag.store.read(&dag.groups[0]).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let mutate = |_: &u32| {
        dag.store.in_memory.clone_from(&intact);
        dag.store.in_memory[random.usize(..intact.len())] ^= random.u8(1..);
        dag.groups[0].offset = 0;
        dag.groups[0].checksum = xxh3_64(&dag.store.in_memory);
        dag.read(0).is_err()
    };
    assert!((0..3000).filter(mutate).count() > 100);
}
