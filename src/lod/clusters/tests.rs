//! The invariants of a DAG, on cuts that the CPU makes. They are the reference for the GPU's.

use glam::Vec3;

use super::*;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Material, Mesh, Model, Part, shapes};
use crate::scene::builtin;
use crate::settings::{ChainSettings, Quality};

/// A closed mesh of 20,480 triangles, with two materials and some hard edges.
pub fn asteroid() -> Model {
    let mut mesh = shapes::icosphere(5);
    let height = |at: Vec3| {
        1.0 + 0.2 * builtin::noise(at * 2.0, 256) + 0.03 * builtin::noise(at * 11.0, 256)
    };
    for at in &mut mesh.vertices.positions {
        *at *= height(*at);
    }
    mesh.compute_creased_normals(20.0, None);
    let part = |triangles, material| mesh.extract(&Part { triangles, material, ..Part::default() });
    let mut both = part(0..7000, 0);
    both.append(&part(7000..20_480, 1));
    let red = Material { base_color: glam::Vec4::new(0.8, 0.2, 0.1, 1.0), ..Material::default() };
    Model::from_mesh("asteroid", both, vec![Material::default(), red])
}

fn dag_of(model: &Model) -> Dag {
    let mut settings = ChainSettings::default();
    settings.simplify.quality = Quality::Fast;
    build(model, 0, &settings, &Default::default()).unwrap()
}

pub fn pages(dag: &Dag) -> Vec<Vec<PageCluster>> {
    (0..dag.groups.len()).map(|group| dag.read(group).unwrap()).collect()
}

/// The clusters that are drawn, where `px_per_unit` gives the scale at a distance from the eye.
pub fn cut<'a>(
    dag: &Dag,
    pages: &'a [Vec<PageCluster>],
    is_resident: &[bool],
    (eye, px_per_unit): (Vec3, impl Fn(f32) -> f32),
    tau_px: f32,
) -> Vec<&'a Mesh> {
    let is_open = |group: usize| {
        let Group { sphere, error, .. } = dag.groups[group];
        is_resident[group]
            && error * px_per_unit(sphere.center.distance(eye) - sphere.radius) > tau_px
    };
    let candidates =
        (0..pages.len()).filter(|&group| is_open(group)).flat_map(|group| &pages[group]);
    let chosen =
        candidates.filter(|cluster| !cluster.source.is_some_and(|source| is_open(source as usize)));
    chosen.map(|cluster| &cluster.mesh).collect()
}

fn check_cuts(model: &Model, cuts: usize) {
    let dag = dag_of(model);
    let source = &model.objects[0].levels[0];
    let pages = pages(&dag);
    let index = TriangleBvh::of(source);
    let mut random = fastrand::Rng::with_seed(1);
    let corners = |mesh: &Mesh| mesh.triangles.iter().map(|&t| mesh.corners(t)).collect::<Vec<_>>();
    let is_closed = shapes::open_edges(corners(source).into_iter()) == 0;
    for number in 0..cuts {
        let Sphere { center, radius } = dag.summary.sphere;
        let direction = (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
        let eye = center + direction * radius * 0.5 * 100f32.powf(random.f32());
        let px_per_unit = |distance: f32| 620.0 / distance.max(1e-3 * radius);
        let tau_px = 0.5 * 64f32.powf(random.f32());
        let is_whole = number % 10 == 0;
        let mut is_resident = vec![true; pages.len()];
        for group in
            (0..pages.len()).rev().filter(|&group| !is_whole && !dag.groups[group].is_root())
        {
            is_resident[group] =
                random.f32() < 0.9 && dag.parents[group].iter().all(|&p| is_resident[p as usize]);
        }
        let mut drawn = Mesh::default();
        for mesh in cut(&dag, &pages, &is_resident, (eye, px_per_unit), tau_px) {
            drawn.append(mesh);
        }
        assert!(!is_closed || shapes::open_edges(corners(&drawn).into_iter()) == 0, "cut {number}");

        let drawn_index = is_whole.then(|| TriangleBvh::of(&drawn));
        for (from, to) in
            drawn_index.iter().flat_map(|drawn_index| [(&drawn, &index), (source, drawn_index)])
        {
            for _ in 0..3000 {
                let [a, b, c] = from.corners(from.triangles[random.usize(..from.triangles.len())]);
                let point = a.lerp(b.lerp(c, random.f32()), random.f32().sqrt());
                // The finest clusters are the source snapped to the grid, so they deviate by up to
                // a step.
                let deviation = to.closest(point).unwrap().distance;
                let error_px = deviation * px_per_unit(point.distance(eye));
                assert!(
                    error_px <= tau_px || deviation < dag.summary.grid_step,
                    "{error_px} px for {tau_px} in cut {number}"
                );
            }
        }
    }
}

#[test]
fn no_cut_of_a_closed_mesh_opens_an_edge_or_passes_tau() {
    check_cuts(&asteroid(), 1000);
}

#[test]
fn errors_and_spheres_grow_towards_the_root_whatever_the_threads() {
    let model = asteroid();
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| dag_of(&model))
    };
    let dag = on(1);
    let other = on(3);
    assert!(dag.groups == other.groups && dag.store.in_memory == other.store.in_memory);
    for (group, parents) in dag.groups.iter().zip(dag.parents.iter()) {
        assert_eq!(parents.is_empty(), group.is_root());
        for parent in parents.iter().map(|&parent| &dag.groups[parent as usize]) {
            let reach = parent.sphere.center.distance(group.sphere.center) + group.sphere.radius;
            assert!(
                parent.error > group.error
                    && parent.sphere.radius > reach
                    && parent.depth > group.depth
            );
        }
    }
    let finest = pages(&dag).into_iter().flatten().filter(|cluster| cluster.source.is_none());
    assert_eq!(finest.map(|cluster| cluster.mesh.triangles.len()).sum::<usize>(), 20_480);
    assert!(dag.roots().map(|root| root.clusters).sum::<u32>() <= 2);
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn real_models_reduce_to_their_roots_in_full_clusters() {
    let read = |name: &str| {
        crate::formats::read_model(&crate::formats::real_model(name), &Default::default()).unwrap()
    };
    let sum = |groups: &mut dyn Iterator<Item = &Group>| {
        groups.fold((0, 0), |sum, g| (sum.0 + g.clusters, sum.1 + g.triangles))
    };
    for name in
        ["boat.obj", "cycloidal.ply", "hammer.obj", "pizza.obj", "plane_holes.obj", "scorpion.obj"]
    {
        let model = read(&format!("scans/{name}"));
        let dag = dag_of(&model);
        let (clusters, triangles) = sum(&mut dag.groups.iter());
        assert!(
            sum(&mut dag.roots()).0 == 1 && triangles >= 110 * clusters,
            "{name}: {triangles} in {clusters}"
        );
        check_cuts(&model, 100);
    }
    for name in ["assets/flight_helmet/FlightHelmet.gltf", "assets/bell_tower.glb"] {
        let dag = dag_of(&read(name));
        assert!(u64::from(sum(&mut dag.roots()).1) * 50 <= dag.summary.triangles, "{name}");
    }
}
