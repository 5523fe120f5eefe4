//! How lodscope's levels look beside meshoptimizer's, at equal triangle counts.
//!
//! `cargo bench --bench appearance -- [assets] [picture] [proxies] [baking]` runs the named sections,
//! or all. `picture` draws the one in the README, and the others read `$LODSCOPE_MODELS/assets`.

#[path = "../common/mod.rs"]
mod common;
mod cottage;
mod proxies;
mod sheet;

use std::path::Path;

use image::RgbImage;
use lodscope::{Material, Model, ModelBuilder, Options, Target};
use meshopt::{SimplifyOptions, SimplifyVertex};
use rustc_hash::FxHashMap;

use sheet::{Framing, mean_flip};

const ASSETS: [&str; 7] = [
    "flight_helmet/FlightHelmet.gltf",
    "castle/building_castle_blue.gltf",
    "bell_tower.glb",
    "tree/CommonTree_1.gltf",
    "shoe/MaterialsVariantsShoe.gltf",
    "mannequiny.glb",
    "snapper.glb",
];
/// Each divisor of the triangles, and the pixels across at which the result is judged.
const REDUCTIONS: [(usize, u32); 2] = [(4, 256), (16, 128)];

fn main() {
    common::run_sections(&[
        ("assets", assets),
        ("picture", picture),
        ("proxies", proxies::appearance),
        ("baking", proxies::baking),
    ]);
}

fn assets() {
    println!(
        "{:40}{:>10}{:>8}{:>9}{:>7}{:>10}",
        "", "triangles", "FLIP", "meshopt", "ratio", "vertices"
    );
    let mut rows = Vec::new();
    for name in ASSETS {
        let source = Model::load(common::real_model("assets").join(name)).expect("the model loads");
        for (divisor, pixels) in REDUCTIONS {
            let framing = Framing::of(&source, pixels);
            let [theirs, ours] = reduce_both(&source, divisor, &framing);
            let reference = framing.draw(&source);
            let [own, peer] =
                [&ours, &theirs].map(|level| mean_flip(&reference, &framing.draw(level)));
            let vertices = |model: &Model| model.meshes()[0].positions().len() as f64;
            let row = [own / peer, vertices(&ours) / vertices(&theirs)];
            let triangles = ours.meshes()[0].triangles().len();
            println!(
                "{name:34}1/{divisor:<4}{triangles:10}{own:8.3}{peer:9.3}{:7.2}{:10.2}",
                row[0], row[1]
            );
            rows.push(row);
        }
    }
    let mean = |column: usize| {
        (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp()
    };
    println!("{:67}{:7.2}{:10.2}", "geometric mean", mean(0), mean(1));
}

/// The source, meshoptimizer's level and lodscope's, side by side.
fn picture() {
    const PIXELS: u32 = 256;
    let source = cottage::cottage();
    let framing = Framing::of(&source, PIXELS);
    let [theirs, ours] = reduce_both(&source, 3, &framing);
    let reference = framing.draw(&source);
    let mut picture = RgbImage::new(3 * PIXELS, PIXELS);
    for (column, model) in (0..).zip([&source, &theirs, &ours]) {
        let sheet = framing.draw(model);
        println!(
            "{} triangles, FLIP {:.3}",
            model.meshes()[0].triangles().len(),
            mean_flip(&reference, &sheet)
        );
        image::imageops::replace(
            &mut picture,
            &framing.cell(&sheet, 4),
            column * i64::from(PIXELS),
            0,
        );
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("appearance.png");
    picture.save(&path).expect("the picture is written");
    println!("{}", path.display());
}

/// meshoptimizer's level, and lodscope's for the count that meshoptimizer reached. No one setting of
/// meshoptimizer suits every asset, so it gets the best-looking of four that reach the count.
fn reduce_both(source: &Model, divisor: usize, framing: &Framing) -> [Model; 2] {
    let triangles = source.meshes()[0].triangles().len() / divisor;
    let reference = framing.draw(source);
    let pruning = [SimplifyOptions::None, SimplifyOptions::Prune];
    let seams = [SimplifyVertex::Protect, SimplifyVertex::None];
    let levels = pruning
        .into_iter()
        .flat_map(|options| seams.map(|on_seam| peer(source, triangles, options, on_seam)))
        .filter(|level| level.meshes()[0].triangles().len() <= triangles);
    let scored = levels.map(|level| (mean_flip(&reference, &framing.draw(&level)), level));
    let (_, theirs) = scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("one reaches the count");
    let target = Target::Triangles(theirs.meshes()[0].triangles().len());
    [theirs, source.simplify(target, &Options::default()).expect("a valid target").model]
}

/// `simplify_with_update` with normals and UVs, in permissive mode. The lines between materials are
/// protected, and UV seams get the flag `on_seam`.
fn peer(
    source: &Model,
    triangles: usize,
    options: SimplifyOptions,
    on_seam: SimplifyVertex,
) -> Model {
    let mesh = &source.meshes()[0];
    let parts = mesh.parts();
    let mut part_of = vec![0; mesh.positions().len()];
    for (index, part) in parts.iter().enumerate() {
        for &vertex in mesh.triangles()[part.triangles.clone()].as_flattened() {
            part_of[vertex as usize] = index;
        }
    }
    let uv = |vertex: usize| mesh.uvs().get(vertex).copied().unwrap_or_default();
    let mut firsts = FxHashMap::default();
    let flag = |(vertex, position): (usize, &[f32; 3])| {
        let first = *firsts.entry(position.map(f32::to_bits)).or_insert(vertex);
        if part_of[first] != part_of[vertex] {
            SimplifyVertex::Protect
        } else if uv(first) != uv(vertex) {
            on_seam
        } else {
            SimplifyVertex::None
        }
    };
    let flags: Vec<_> = mesh.positions().iter().enumerate().map(flag).collect();

    let mut indices = mesh.triangles().as_flattened().to_vec();
    let mut positions = mesh.positions().to_vec();
    let row = |(vertex, &[x, y, z]): (usize, &[f32; 3])| [x, y, z, uv(vertex)[0], uv(vertex)[1]];
    let mut rows: Vec<_> = mesh.normals().iter().enumerate().map(row).collect();
    #[rustfmt::skip]
    let count = meshopt::simplify_with_update(
        &mut indices, &mut positions, rows.as_flattened_mut(), &[0.5, 0.5, 0.5, 1.0, 1.0],
        size_of::<[f32; 5]>(), Some(&flags), triangles * 3, f32::MAX, options | SimplifyOptions::Permissive, None,
    );

    let normals: Vec<_> = rows.iter().map(|&[x, y, z, ..]| [x, y, z]).collect();
    let uvs: Vec<_> = rows.iter().map(|&[.., u, v]| [u, v]).collect();
    let builder =
        ModelBuilder::new("peer", &positions).normals(&normals).uvs(&uvs).colors(mesh.colors());
    let materials = source.materials();
    let of_part = |(index, part): (usize, &lodscope::Part)| {
        let all = indices[..count].as_chunks::<3>().0.iter();
        let own = all.filter(|triangle| part_of[triangle[0] as usize] == index);
        (own.copied().collect(), materials[part.material].clone())
    };
    build(builder, parts.iter().enumerate().map(of_part))
}

/// Adds the parts that have any triangles, and builds the model.
fn build(builder: ModelBuilder, parts: impl Iterator<Item = (Vec<[u32; 3]>, Material)>) -> Model {
    let parts = parts.filter(|(triangles, _)| !triangles.is_empty());
    let builder =
        parts.fold(builder, |builder, (triangles, material)| builder.part(&triangles, material));
    builder.build().expect("the arrays are valid")
}
