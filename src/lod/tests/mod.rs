//! Chains of procedural meshes, checked through what they promise.

mod appearance;
mod cases;
mod foliage;
mod properties;
mod proxies;
mod skins;
mod visible_error;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{Chain, Level, build_chains};
use crate::mesh::weld::weld_positions;
use crate::mesh::{Material, Mesh, Model, Vertices, shapes};
use crate::progress::Progress;
use crate::settings::ChainSettings;

/// Settings as a workspace file would give them, with `;` between lines.
fn settings(text: &str) -> ChainSettings {
    toml::from_str(&text.replace(';', "\n")).unwrap()
}

fn model_of(mesh: Mesh) -> Model {
    let named = |name: &str| Material { name: name.into(), ..Material::default() };
    Model::from_mesh("shape", mesh, vec![named("first"), named("second")])
}

/// Builds a chain, and checks what must hold for every chain.
fn chain_for(model: &Model, text: &str) -> Chain {
    let chain = build_chains(model, &settings(text), &Default::default(), &Progress::default())
        .unwrap()
        .remove(0);
    assert!(std::sync::Arc::ptr_eq(&chain.levels[0].mesh, &model.objects[0].levels[0]));
    for [finer, coarser] in chain.levels.array_windows() {
        assert!((1..finer.mesh.triangles.len()).contains(&coarser.mesh.triangles.len()), "{text}");
        assert!(finer.error <= coarser.error && coarser.error.is_finite(), "{text}");
        assert!(finer.visible_error <= coarser.visible_error && coarser.visible_error.is_finite());
        assert!(coarser.mesh.vertices.positions.iter().all(|position| position.is_finite()));
        assert_eq!(finer.mesh.parts.len(), coarser.mesh.parts.len());
        assert_morph_is_exact(finer, &coarser.mesh);
    }
    chain
}

fn chain_of(mesh: Mesh, text: &str) -> Chain {
    chain_for(&model_of(mesh), text)
}

/// Asserts that a level's morph starts as that level and ends as the next, apart from degenerate
/// triangles.
fn assert_morph_is_exact(finer: &Level, coarser: &Mesh) {
    let morph = finer.morph.as_ref().unwrap();
    let starts = morph.triangles.iter().map(|t| t.map(|vertex| morph.sources[vertex as usize]));
    assert!(morph.exact && starts.eq(finer.mesh.triangles.iter().copied()));
    let drawn = |vertices: &Vertices, triangles: &[[u32; 3]]| {
        let has_area = |triangle: &&[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| vertices.positions[vertex as usize]);
            a != b && b != c && c != a
        };
        let text = |triangle: &[u32; 3]| format!("{:?}", vertices.gather(triangle));
        let mut drawn: Vec<_> = triangles.iter().filter(has_area).map(text).collect();
        drawn.sort();
        drawn
    };
    for (own, next) in finer.mesh.parts.iter().zip(&coarser.parts) {
        let ends = drawn(&morph.targets, &morph.triangles[own.triangles.clone()]);
        assert!(ends == drawn(&coarser.vertices, &coarser.triangles[next.triangles.clone()]));
    }
}

fn welded_triangles(mesh: &Mesh) -> Vec<[u32; 3]> {
    let points = weld_positions(&mesh.vertices.positions);
    mesh.triangles.iter().map(|triangle| triangle.map(|vertex| points[vertex as usize])).collect()
}

/// How many triangles use each edge, welded by position.
fn edge_uses(mesh: &Mesh) -> FxHashMap<[u32; 2], usize> {
    let mut uses = FxHashMap::default();
    for [a, b, c] in welded_triangles(mesh) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *uses.entry([from.min(to), from.max(to)]).or_default() += 1;
        }
    }
    uses
}

fn open_edges(mesh: &Mesh) -> Vec<[Vec3; 2]> {
    let open = edge_uses(mesh).into_iter().filter(|&(_, uses)| uses == 1);
    open.map(|(edge, _)| edge.map(|vertex| mesh.vertices.positions[vertex as usize])).collect()
}

fn euler_characteristic(mesh: &Mesh) -> isize {
    let points: rustc_hash::FxHashSet<_> = welded_triangles(mesh).into_iter().flatten().collect();
    (points.len() + mesh.triangles.len()) as isize - edge_uses(mesh).len() as isize
}

fn bumpy_sphere(subdivisions: u32) -> Mesh {
    let mut mesh = shapes::icosphere(subdivisions);
    for p in &mut mesh.vertices.positions {
        *p *= 1.0 + 0.1 * (5.0 * p.x).sin() * (4.0 * p.y + 1.0).sin() + 0.04 * (9.0 * p.z).cos();
    }
    mesh
}

/// A closed torus, with a UV seam each way round.
fn torus(columns: u32, rows: u32, thickness: f32) -> Mesh {
    let turn = |share: f32| (share.fract() * std::f32::consts::TAU).sin_cos();
    shapes::sheet(columns, rows, |uv| {
        let (sin_u, cos_u) = turn(uv.x);
        let (sin_v, cos_v) = turn(uv.y);
        Vec3::new(cos_u, sin_u, 0.0) * (1.0 + thickness * cos_v) + Vec3::Z * thickness * sin_v
    })
}
