//! How terrain and progressive meshes scale.
//!
//! `LODSCOPE_MODELS=DIR cargo bench --bench continuous -- [terrain] [splits]`

mod common;

use std::time::Instant;

use common::number;

fn main() {
    common::run_sections(&[("terrain", terrain), ("splits", splits)]);
}

/// Draws a small and a large heightmap from one camera. The large one has the same ground in the
/// middle, and more all around.
fn terrain() {
    let source =
        image::open(common::real_model("terrain/white_mountains.png")).unwrap().into_luma16();
    let folder = tempfile::tempdir().unwrap();
    let last = source.width() as i32 - 1;
    let [small, large] = [1025, 8193].map(|side: i32| {
        let mirrored = |at: i32| (last - ((at - side / 2 + last / 2).rem_euclid(2 * last) - last).abs()) as u32;
        let samples = (0..side * side).map(|index| source[(mirrored(index % side), mirrored(index / side))][0]);
        let file = folder.path().join(format!("{side}.r16"));
        std::fs::write(&file, samples.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        [0, 90, 180, 270].map(|yaw| {
            let words = format!("--spacing 80 --distance 0 --yaw {yaw} --pitch 5 --frames 9");
            let report = common::lodscope("bench", Some(&file), &words);
            let [triangles, select, frame] = ["triangles", "select_ms", "frame_ms"].map(|key| number(&report, &format!("/{key}/p50")));
            println!(
                "{side}², yaw {yaw}: {triangles} triangles in {frame:.1} ms, selection {:.2}% of it, on {}",
                100.0 * select / frame,
                report["adapter"]
            );
            triangles
        })
    });
    let ratios = [0, 1, 2, 3].map(|view| large[view] / small[view]);
    println!("8193² against 1025²: {ratios:.2?}");
}

fn splits() {
    let [small, large] = [50_000, 1_000_000].map(|triangles| {
        let (positions, indices) = common::hills(triangles);
        let model = lodscope::Model::from_triangles(&positions, &indices).unwrap();
        let mut mesh = model.build_progressive(&Default::default()).remove(0);
        let mut random = fastrand::Rng::with_seed(1);
        let mut times: Vec<_> = (0..1001)
            .map(|_| {
                // Jumping to a random count first leaves the caches cold.
                let from = random.usize(..mesh.most_splits() - 100);
                mesh.set_splits(from);
                let start = Instant::now();
                mesh.set_splits(from + 100);
                start.elapsed().as_secs_f64() * 1e6
            })
            .collect();
        times.sort_by(f64::total_cmp);
        println!("{} triangles: 100 splits in {:.2} µs (median)", indices.len(), times[500]);
        times[500]
    });
    println!("{:.2} times as long", large / small);
}
