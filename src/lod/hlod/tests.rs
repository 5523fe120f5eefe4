//! Trees and proxies of scenes whose answer can be worked out.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::*;
use crate::atlas::{Atlas, BakeSource, Layer, Maps};
use crate::lod::{Chain, build_chains};
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::mesh::weld::corner_values;
use crate::mesh::{Alpha, Image, Material, Mesh, Model, Sphere, Texture, shapes};
use crate::progress::Progress;
use crate::raster::{MaterialSamplers, RasterMesh};
use crate::scene::{Scene, SceneDimensions};
use crate::settings::{HlodSettings, Layout, ProxyMode, SplitBy};

struct Fixture {
    model: Model,
    chains: Vec<Chain>,
    scene: Scene,
}

impl Fixture {
    fn new(model: Model, places: impl Iterator<Item = Vec3>) -> Self {
        let chains =
            build_chains(&model, &Default::default(), &Default::default(), &Progress::default())
                .unwrap();
        let bounds = Sphere { center: Vec3::ZERO, radius: 100.0 };
        let mut scene = Scene::empty(SceneDimensions::around(Layout::Field, bounds, 1.0, 0.0));
        for place in places {
            scene.push(0, chains[0].sphere, Affine3A::from_translation(place));
        }
        Self { model, chains, scene }
    }

    fn of_balls(count: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(count as u64);
        let ball = Model::from_mesh("ball", shapes::icosphere(2), vec![Material::default()]);
        Self::new(
            ball,
            (0..count)
                .map(|_| Vec3::from([(); 3].map(|()| random.f32())) * Vec3::new(60.0, 9.0, 60.0)),
        )
    }

    fn tree(&self, settings: &HlodSettings) -> Tree {
        Tree::new(&self.scene, self.chains.iter(), settings)
    }

    /// Builds the proxy of each node that has a budget, by node id.
    fn proxies(&self, tree: &Tree, mode: ProxyMode) -> Vec<Option<Arc<Proxy>>> {
        let mut materials = Model::default();
        let sources =
            ProxySources::new([(&self.model, &self.chains[..])].into_iter(), &mut materials);
        let mut proxies = vec![None; tree.nodes.len()];
        for (id, node) in
            tree.nodes.iter().enumerate().rev().filter(|(_, node)| node.budget.is_some())
        {
            let children: Vec<_> =
                node.children.iter().flat_map(|&child| proxies[child].clone()).collect();
            let proxy = Proxy::build(
                tree,
                node,
                &children,
                &self.scene,
                &sources,
                mode,
                &Progress::default(),
            );
            proxies[id] = Some(Arc::new(proxy.unwrap()));
        }
        proxies
    }

    fn root(&self) -> Arc<Proxy> {
        let settings = HlodSettings { mode: ProxyMode::Merge, ..HlodSettings::default() };
        self.proxies(&self.tree(&settings), settings.mode)[0].clone().unwrap()
    }
}

/// The atlas's texel at the proxy's closest point to `point`, with each channel that is near 0 or
/// 255 rounded to that.
fn texel_at(proxy: &Proxy, point: Vec3) -> [u8; 4] {
    let mesh = proxy.mesh();
    let atlas = &proxy.model.images[proxy.model.materials[0].base_color_map.unwrap().image].pixels;
    let closest = TriangleBvh::of(mesh).closest(point).unwrap();
    let uvs = corner_values(&mesh.vertices.uv_sets[0], mesh.triangles[closest.triangle]);
    let uv: Vec2 = (0..3).map(|corner| uvs[corner] * closest.barycentrics[corner]).sum();
    let texel = atlas
        .get_pixel((uv.x * atlas.width() as f32) as u32, (uv.y * atlas.height() as f32) as u32);
    texel.0.map(|code| match code {
        ..48 => 0,
        224.. => 255,
        between => between,
    })
}

fn textured_square(pixels: RgbaImage, tiles: f32, alpha: Alpha) -> Model {
    let mut mesh = shapes::sheet(1, 1, |uv| uv.extend(0.0));
    for uv in &mut mesh.vertices.uv_sets[0] {
        *uv = *uv * tiles - 2.0;
    }
    let material =
        Material { base_color_map: Some(Texture::default()), alpha, ..Material::default() };
    let images = vec![Image::new("image", pixels)];
    Model { images, ..Model::from_mesh("square", mesh, vec![material]) }
}

#[test]
fn each_instance_is_in_one_leaf_and_no_leaf_is_too_full() {
    let fixture = Fixture::of_balls(700);
    for (split_by, leaf_size) in [(SplitBy::Instances, 10), (SplitBy::Triangles, 500)] {
        let tree = fixture.tree(&HlodSettings {
            split_by,
            leaf_size: Some(leaf_size),
            ..Default::default()
        });
        let load = |node: &Node| match split_by {
            SplitBy::Instances => node.members.len() as u32,
            SplitBy::Triangles => node.coarsest_triangles as u32,
        };
        let mut members: Vec<u32> = Vec::new();
        for node in &tree.nodes {
            assert!(node.children.len() != 1 && node.children.len() <= 8);
            assert_eq!(node.children.is_empty(), load(node) <= leaf_size);
            let centers =
                tree.members(node).iter().map(|&at| fixture.scene.instances[at as usize].center);
            assert!(
                centers.into_iter().all(|center| node.bounds.grown(-0.8).distance(center) == 0.0)
            );
            members.extend(tree.members(node).iter().filter(|_| node.children.is_empty()));
        }
        members.sort_unstable();
        assert_eq!(members, (0..700).collect::<Vec<u32>>());
    }
}

#[test]
fn instances_in_one_place_share_a_leaf_whatever_its_size() {
    let fixture = Fixture::new(Fixture::of_balls(1).model, std::iter::repeat_n(Vec3::ONE, 40));
    assert_eq!(
        fixture.tree(&HlodSettings { leaf_size: Some(1), ..Default::default() }).nodes.len(),
        1
    );
}

#[test]
fn errors_bound_the_distance_to_level_0_and_proxies_keep_to_their_budget() {
    let fixture = Fixture::of_balls(300);
    for mode in [ProxyMode::Merge, ProxyMode::Simplify, ProxyMode::Finest] {
        let settings =
            HlodSettings { mode, proxy_triangles: 600, memory_mib: 8, ..Default::default() };
        let tree = fixture.tree(&settings);
        let proxies = fixture.proxies(&tree, mode);
        assert!(proxies.iter().flatten().map(|proxy| proxy.bytes()).sum::<u64>() <= 8 << 20);
        // Merged proxies for every node would not fit in the budget, so the root has none.
        assert_eq!(proxies[0].is_some(), mode != ProxyMode::Merge, "{mode:?}");

        for (node, proxy) in tree.nodes.iter().zip(&proxies) {
            let Some(proxy) = proxy else { continue };
            let mut original = Mesh::default();
            for &member in tree.members(node) {
                let mut mesh = Mesh::clone(&fixture.chains[0].levels[0].mesh);
                mesh.transform(fixture.scene.world_from_object(member as usize));
                original.append(&mesh);
            }
            let [original, own] = [&original, proxy.mesh()].map(TriangleBvh::of);
            let distance = hausdorff_bound(&original, &own, 0.0, &Progress::default()).unwrap();
            assert!(distance <= 1.021 * proxy.error, "{mode:?}: {distance} for {}", proxy.error);
            assert!(
                node.children
                    .iter()
                    .all(|&child| proxies[child].as_ref().unwrap().error <= proxy.error)
            );

            let triangles = proxy.mesh().triangles.len();
            assert!(
                proxy.model.materials.len() == 1 && proxy.bytes() <= node.budget.unwrap().bytes
            );
            assert!(if mode == ProxyMode::Merge {
                triangles as u64 == node.coarsest_triangles
            } else {
                triangles <= 600
            });
        }
    }
}

#[test]
fn a_budget_too_small_for_the_leaves_makes_them_larger() {
    let settings = HlodSettings { leaf_size: Some(1), memory_mib: 1, ..HlodSettings::default() };
    let tree = Fixture::of_balls(2000).tree(&settings);
    assert!(tree.nodes.iter().map(|node| node.budget.unwrap().bytes).sum::<u64>() <= 1 << 20);
}

#[test]
fn a_tiling_texture_repeats_in_the_atlas_with_its_holes() {
    let stripes = RgbaImage::from_fn(12, 1, |x, _| {
        Rgba([[255, 0, 0, 255], [0, 0, 255, 255], [0, 255, 0, 0]][x as usize / 4])
    });
    let places = [Vec3::ZERO, Vec3::Z * 3.0].into_iter();
    let proxy = Fixture::new(textured_square(stripes, 3.0, Alpha::Mask(0.5)), places).root();
    assert_eq!(proxy.model.materials[0].alpha, Alpha::Mask(0.5));
    for stripe in 0..9 {
        let texel = texel_at(&proxy, Vec3::new((stripe as f32 + 0.5) / 9.0, 0.4, 3.0));
        let expected = [[255, 0, 0, 255], [0, 0, 255, 255], [texel[0], texel[1], texel[2], 0]];
        assert_eq!(texel, expected[stripe % 3], "stripe {stripe}");
    }
}

/// A small proxy is then fitted to pictures, in which such a mask vanishes as it does in the viewer.
#[test]
fn what_is_finer_than_a_texel_keeps_its_mean_light_and_its_coverage() {
    let speckles =
        RgbaImage::from_fn(4, 4, |x, y| Rgba([255 * (x % 2) as u8, 0, 0, 255 * u8::from(y == 0)]));
    let model = textured_square(speckles, 900.0, Alpha::Mask(0.5));
    let mesh = &model.objects[0].levels[0];
    let materials = MaterialSamplers::new(&model);
    let bvh = TriangleBvh::of(mesh);
    let layers = vec![Layer::Solid; 2];
    let progress = &Progress::default();
    let layout = crate::atlas::Layout::new(mesh, &layers, 128, Maps::Colors, progress).unwrap();
    let source = BakeSource::new(RasterMesh::new(mesh, &materials), &bvh, layers);
    let baked = Atlas::cast_rays(layout, &source, progress).unwrap().encode(&source, Maps::Colors);
    let inner = image::imageops::crop_imm(&*baked.images[0].pixels, 48, 48, 32, 32).to_image();
    let coverage = inner.pixels().filter(|texel| texel[3] >= 128).count() as f32 / 1024.0;
    assert!(
        (coverage - 0.25).abs() < 0.03 && inner.pixels().all(|texel| texel[0].abs_diff(188) <= 1),
        "{coverage}"
    );
}

#[test]
fn the_two_sides_of_a_thin_wall_keep_their_own_colours_when_it_is_simplified() {
    let side = |z: f32, color: Vec3| {
        let mut mesh = shapes::sheet(4, 4, |uv| {
            Vec3::new(uv.x * z.signum(), uv.y, z) - Vec3::X * z.signum() / 2.0
        });
        mesh.vertices.color_sets = vec![vec![color.extend(1.0); 25]];
        mesh
    };
    let mut wall = side(1e-3, Vec3::X);
    wall.append(&side(-1e-3, Vec3::Z));
    let places = (0..4).map(|at| Vec3::X * 2.0 * at as f32);
    let fixture = Fixture::new(Model::from_mesh("wall", wall, vec![Material::default()]), places);
    let settings =
        HlodSettings { mode: ProxyMode::Finest, proxy_triangles: 32, ..Default::default() };
    let proxy = fixture.proxies(&fixture.tree(&settings), settings.mode)[0].clone().unwrap();
    assert!(proxy.mesh().triangles.len() <= 32);
    let colors = [1.0, -1.0].map(|z| texel_at(&proxy, Vec3::new(2.1, 0.4, z)));
    assert_eq!(colors, [[255, 0, 0, 255], [0, 0, 255, 255]]);
}

#[test]
fn a_layer_that_is_dropped_is_painted_on_what_lay_under_it() {
    let layer = |side: f32, z: f32, color: Vec3| {
        let mut mesh = shapes::sheet(1, 1, |uv| ((uv - 0.5) * side).extend(z));
        mesh.vertices.color_sets = vec![vec![color.extend(1.0); 4]];
        mesh
    };
    let mut wall = layer(1.0, 0.0, Vec3::X);
    wall.append(&layer(0.4, 0.01, Vec3::Y));
    let places = (0..15).map(|at| Vec3::X * 2.0 * at as f32);
    let fixture = Fixture::new(Model::from_mesh("wall", wall, vec![Material::default()]), places);
    let settings = HlodSettings { leaf_size: Some(15), proxy_triangles: 32, ..Default::default() };
    let proxy = fixture.proxies(&fixture.tree(&settings), settings.mode)[0].clone().unwrap();
    assert!(proxy.mesh().triangles.len() <= 32);
    for middle in (0..15).map(|at| Vec3::new(2.0 * at as f32, 0.0, 1.0)) {
        let colors = [0.0, 0.4].map(|y| texel_at(&proxy, middle + Vec3::Y * y));
        assert_eq!(colors, [[0, 255, 0, 255], [255, 0, 0, 255]]);
    }
}
