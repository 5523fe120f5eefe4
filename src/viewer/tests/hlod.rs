//! HLOD through the frame function: cuts, edits and pictures.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use glam::{UVec2, Vec3};

use super::fixtures::{GPU, TestViewer, covered, differing};
use super::gpu_selection::unmatched;
use crate::jobs::Content;
use crate::lod::hlod::ProxyKey;
use crate::measure::FRAME_SECONDS;
use crate::mesh::{Material, Model, shapes};
use crate::pipeline::{Asset, BuildSettings, Library};
use crate::progress::Progress;
use crate::scene::{Camera, Workspace};
use crate::settings::{
    Edit, ErrorModel, Layout, Metric, Policy, Processor, Settings, Transition, ViewMode,
};
use crate::viewer::{FrameInput, FrameStats, RenderBackend, Viewer};

static BALLS: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let ball = shapes::icosphere(2).with_smooth_normals();
    library_of(Model::from_mesh("ball", ball, vec![Material::default()]), settings_of(0, 1))
});

fn library_of(model: Model, settings: Settings) -> Arc<Library> {
    let workspace = Workspace { inputs: vec!["ball".into()], ..settings.into() };
    let build_settings = BuildSettings::of(&workspace);
    let asset =
        Asset::build(model, &build_settings.settings, &Default::default(), &Progress::default())
            .unwrap();
    Arc::new(Library::new(build_settings, vec![asset]))
}

impl From<Settings> for Workspace {
    fn from(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }
}

fn settings_of(seed: u64, instances: u32) -> Settings {
    let mut settings = Settings::default();
    settings.scene.layout = Layout::Field;
    settings.scene.instances = instances;
    settings.scene.seed = seed;
    settings.chain.error_model = ErrorModel::Shape;
    settings.hlod.enabled = true;
    settings.hlod.leaf_size = Some(6);
    settings.hlod.proxy_triangles = 400;
    settings.view.size = UVec2::new(160, 120);
    settings.select.cull_px = 0.0;
    settings.transition.style = Transition::Dither;
    settings.transition.seconds = 0.09;
    settings
}

/// Ranges of dither values, in 255ths.
type DitherRanges = Vec<[u8; 2]>;

/// A viewer that draws nothing.
struct SimulatedScene {
    viewer: Viewer,
    settings: Settings,
}

impl SimulatedScene {
    fn new(settings: Settings) -> Self {
        Self::of(Arc::clone(&BALLS), settings)
    }

    fn of(library: Arc<Library>, settings: Settings) -> Self {
        let content = Content::prepare(library, None, None, &Progress::default()).unwrap();
        let mut viewer =
            Viewer::new(RenderBackend::simulated(1), content, &settings.scene).unwrap();
        viewer.await_proxies(&settings.hlod, &Progress::default());
        Self { viewer, settings }
    }

    fn frame(&mut self, camera: Camera) -> FrameStats {
        let input = FrameInput { camera, seconds: FRAME_SECONDS, ..FrameInput::default() };
        self.viewer.frame(&self.settings, &input).unwrap()
    }

    /// Returns where the instance was and is.
    fn edit(&mut self, random: &mut Rng) -> [Vec3; 2] {
        let scene = self.viewer.scene();
        let edits = &mut self.settings.scene.edits;
        let index = random.usize(..scene.instances.len());
        // Now and then far outside, which makes the tree grow.
        let reach = [3.0, 30.0, 30.0, 900.0][random.usize(..4)];
        let shift = Vec3::from([(); 3].map(|()| random.f32() - 0.5)) * reach;
        let center = scene.instances[index].center;
        let edit = scene.edit_of(index, edits);
        let places = match random.u32(..3) {
            0 => {
                scene.set_edit(
                    index,
                    Edit { offset: edit.offset + shift, turn_deg: 40.0, ..edit },
                    edits,
                );
                [center, center + shift]
            }
            1 => {
                scene.duplicate(index, shift, edits);
                [center + shift; 2]
            }
            _ => {
                scene.delete(index, edits);
                [center; 2]
            }
        };
        self.viewer.set_scene(BALLS.scene(&self.settings.scene).unwrap());
        places
    }

    fn keys(&self) -> BTreeSet<ProxyKey> {
        self.viewer.hlod().unwrap().tree.nodes.iter().map(|node| node.key).collect()
    }

    /// For each instance, the dither values of each proxy that stands for it, and then its own.
    fn dither_ranges(&self) -> Vec<(DitherRanges, DitherRanges)> {
        let hlod = self.viewer.hlod().unwrap();
        let instances = &self.viewer.scene().instances;
        let mut dither_ranges = vec![(Vec::new(), Vec::new()); instances.len()];
        let proxies = &self.viewer.scene_renderer.techniques.hlod.as_ref().unwrap().draw_list;
        for (bucket, drawn) in proxies.buckets.iter().zip(&proxies.instances) {
            for &member in hlod.tree.members(&hlod.tree.nodes[bucket.object]) {
                dither_ranges[member as usize]
                    .0
                    .push([drawn.dither_ranges[0], drawn.dither_ranges[1]]);
            }
        }
        for drawn in &self.viewer.chain_selector().draw_list().instances {
            let place = Vec3::new(drawn.row_x.w, drawn.row_y.w, drawn.row_z.w);
            let index =
                instances.iter().position(|one| one.center.abs_diff_eq(place, 1e-3)).unwrap();
            dither_ranges[index].1.push([drawn.dither_ranges[0], drawn.dither_ranges[1]]);
        }
        dither_ranges
    }
}

fn from_afar(distance: f32, yaw_deg: f32) -> Camera {
    Camera { pitch_deg: 30.0, yaw_deg, ..Camera::default() }.facing(Vec3::ZERO, distance)
}

#[test]
fn every_instance_is_represented_exactly_once_whatever_the_camera_and_the_edits() {
    let mut fades = 0;
    let mut whole_proxies = 0;
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let mut settings = settings_of(seed, random.u32(20..150));
        settings.select.frustum_culling = seed % 2 == 0;
        settings.select.metric = [Metric::Error, Metric::Size, Metric::Distance][seed as usize % 3];
        settings.select.threshold_display = settings.lod_display();
        settings.select.policy =
            [Policy::Static, Policy::Reactive, Policy::Predictive][seed as usize / 4];
        settings.control.target_triangles = Some(random.u32(1000..4000));
        let mut simulated = SimulatedScene::new(settings);
        let mut distance = 100.0f32;
        for frame in 0..200 {
            distance = (distance * (1.2 * random.f32() - 0.6).exp()).clamp(5.0, 2000.0);
            match random.u32(..40) {
                0 => drop(simulated.edit(random)),
                1..4 => {
                    simulated.viewer.await_proxies(&simulated.settings.hlod, &Progress::default())
                }
                _ => {}
            }
            let camera = from_afar(distance, frame as f32);
            let stats = simulated.frame(camera);
            while simulated.viewer.timed(&simulated.settings, false).is_some() {}
            let view = simulated.viewer.lod_view(&camera, &simulated.settings);
            for (index, (proxies, own)) in simulated.dither_ranges().into_iter().enumerate() {
                let case = format!("seed {seed}, frame {frame}: {proxies:?} and {own:?}");
                let is_seen =
                    view.sphere_in_frustum(simulated.viewer.scene().instances[index].center, 0.0);
                if simulated.settings.select.frustum_culling && !is_seen {
                    continue;
                }
                let mut all = [&proxies[..], &own[..]].concat();
                all.sort_unstable();
                assert!(all[0][0] == 0 && all[all.len() - 1][1] == 255, "{case}");
                assert!(all.array_windows().all(|[a, b]| a[1] == b[0]), "{case}");
                let sides = proxies.len() + usize::from(!own.is_empty());
                assert!(sides <= 2, "{case}");
                fades += usize::from(sides == 2);
                whole_proxies += usize::from(sides == 1 && own.is_empty());
            }
            if simulated.settings.select.policy == Policy::Predictive
                && stats.selection.shortfall.is_none()
            {
                let limit = simulated.settings.control.target_triangles.unwrap();
                assert!(
                    stats.selection.drawn.triangles <= limit.into(),
                    "seed {seed}, frame {frame}"
                );
            }
        }
    }
    assert!(fades > 5000 && whole_proxies > 5000, "{fades} and {whole_proxies}");
}

#[test]
fn an_edit_rebuilds_only_the_way_to_the_root_and_as_a_fresh_build_would() {
    for seed in 0..4 {
        let mut simulated = SimulatedScene::new(settings_of(seed, 200));
        let random = &mut Rng::with_seed(seed);
        for _ in 0..12 {
            let before = simulated.keys();
            let built = simulated.viewer.hlod().unwrap().built;
            let places = simulated.edit(random);
            // No stale proxy is left to be drawn in the meantime.
            let hlod = simulated.viewer.hlod().unwrap();
            let nodes = hlod.tree.nodes.iter().zip(hlod.proxies());
            assert!(
                nodes
                    .into_iter()
                    .all(|(node, proxy)| proxy.is_some() == before.contains(&node.key))
            );

            simulated.viewer.await_proxies(&simulated.settings.hlod, &Progress::default());
            let hlod = simulated.viewer.hlod().unwrap();
            let nodes = &hlod.tree.nodes;
            let is_new = |id: usize| !before.contains(&nodes[id].key);
            assert_eq!(hlod.built - built, (0..nodes.len()).filter(|&id| is_new(id)).count());
            // The rebuilt nodes are two paths down from the root, and the parts of a leaf that had
            // to be split.
            let inner: Vec<_> = (0..nodes.len())
                .filter(|&id| is_new(id) && !nodes[id].children.is_empty())
                .collect();
            let ends = inner
                .iter()
                .filter(|&&id| nodes[id].children.iter().all(|child| !inner.contains(child)));
            assert!(ends.count() <= 2 && hlod.built - built <= inner.len() + 8, "{places:?}");
        }
        let fresh = SimulatedScene::new(simulated.settings.clone());
        let [edited, fresh] =
            [&simulated, &fresh].map(|simulated| simulated.viewer.hlod().unwrap());
        assert_eq!(edited.tree.nodes.len(), fresh.tree.nodes.len());
        for (a, b) in edited.proxies().zip(fresh.proxies()).map(|(a, b)| (a.unwrap(), b.unwrap())) {
            assert!(a.mesh() == b.mesh() && a.model.images == b.model.images && a.error == b.error);
        }
    }
}

#[test]
fn a_proxy_waits_for_its_members_and_its_own_error_and_does_not_flicker() {
    for metric in [Metric::Error, Metric::Distance] {
        let mut settings = settings_of(1, 300);
        settings.transition.style = Transition::Hard;
        settings.select.metric = metric;
        // These switches are far later than the levels' errors need.
        settings.select.thresholds.distances = vec![20.0, 400.0];
        let mut simulated = SimulatedScene::new(settings.clone());
        settings.hlod.enabled = false;
        let mut plain = SimulatedScene::new(settings);
        let mut visited = Vec::new();
        for step in 0..60 {
            let camera = from_afar(30.0 * 1.1f32.powi(step), 0.0);
            let selection = simulated.frame(camera).selection;
            let _ = plain.frame(camera);
            assert!(selection.proxies.max_error_px <= 1.0);
            for (index, (proxies, _)) in simulated.dither_ranges().into_iter().enumerate() {
                let level = plain.viewer.chain_selector().fractional_level(index);
                assert!(proxies.is_empty() || level.is_none_or(|level| level == 2.0), "{level:?}");
            }
            visited.push(selection.proxies.nodes_visited);
            if selection.proxies.switches > 0 {
                simulated.frame(from_afar(29.9 * 1.1f32.powi(step), 0.0));
                assert_eq!(simulated.frame(camera).selection.proxies.switches, 0);
            }
        }
        // Once all is in view, receding only ever shortens the traversal.
        assert!(visited[20..].is_sorted_by(|a, b| a >= b) && visited[59] == 1, "{visited:?}");
    }
}

#[test]
fn a_last_level_that_looks_wrong_does_not_keep_proxies_out() {
    let [fine, mut coarse] = [2, 1].map(|depth| shapes::icosphere(depth).with_smooth_normals());
    coarse.parts[0].material = 1;
    let red = Material { base_color: glam::Vec4::new(1.0, 0.0, 0.0, 1.0), ..Material::default() };
    let mut model = Model::from_mesh("ball", fine, vec![Material::default(), red]);
    model.objects[0].levels.push(Arc::new(coarse));
    let [by_shape, by_pictures] = [ErrorModel::Shape, ErrorModel::Visible].map(|error_model| {
        let mut settings = settings_of(1, 100);
        settings.chain.error_model = error_model;
        settings.transition.style = Transition::Hard;
        let mut simulated =
            SimulatedScene::of(library_of(model.clone(), settings.clone()), settings);
        let frame_at = |step| simulated.frame(from_afar(30.0 * 1.3f32.powi(step), 0.0));
        (0..20).map(frame_at).map(|frame| frame.selection.proxies.members).collect::<Vec<_>>()
    });
    assert!(by_shape.iter().zip(&by_pictures).all(|(a, b)| a <= b), "{by_shape:?} {by_pictures:?}");
    assert!(by_pictures[0] < 100 && by_shape[19] == 100, "{by_shape:?} {by_pictures:?}");
}

#[test]
fn the_gpu_leaves_the_same_instances_to_proxies_as_the_cpu() {
    let mut pair = [Processor::Cpu, Processor::Gpu].map(|processor| {
        let mut settings = settings_of(2, 1500);
        settings.select.processor = processor;
        settings.view.shadows = true;
        let mut tester = TestViewer::of(&BALLS, &GPU, settings);
        tester.viewer.await_proxies(&tester.settings.hlod, &Progress::default());
        tester
    });
    let mut fading = 0;
    for step in (0..14).chain((0..14).rev()) {
        let [cpu, gpu] = pair.each_mut().map(|tester| {
            tester.input.camera = from_afar(20.0 * 1.1f32.powi(step), 0.0);
            tester.step().selection
        });
        assert_eq!(cpu.proxies, gpu.proxies);
        let own = gpu.drawn.instances - gpu.proxies.drawn.instances;
        let listed = pair[1].viewer.gpu_draw_list(own);
        assert!(
            unmatched(&pair[0].viewer.chain_selector().draw_list().instances, &listed) <= 3,
            "step {step}"
        );
        assert!(differing(&pair[0].picture(), &pair[1].picture()) < 100, "step {step}");
        fading += gpu.proxies.in_transition;
    }
    assert!(fading > 0);
}

#[test]
fn proxies_cover_and_shadow_what_their_members_do() {
    let mut settings = settings_of(3, 200);
    settings.view.size = UVec2::splat(512);
    settings.select.tau_px = 4.0;
    let mut tester = TestViewer::of(&BALLS, &GPU, settings);
    tester.input.camera = Camera { pitch_deg: 90.0, ..Camera::default() }.facing(Vec3::ZERO, 110.0);
    let [members, proxies] = [false, true].map(|hlod| {
        tester.settings.hlod.enabled = hlod;
        tester.settings.view.mode = ViewMode::Mask;
        let area = covered(&tester.settled_picture());
        tester.settings.view.mode = ViewMode::Shaded;
        let [lit, shadowed] = [false, true].map(|shadows| {
            tester.settings.view.shadows = shadows;
            tester.settled_picture()
        });
        assert_eq!(tester.step().selection.proxies.members, if hlod { 200 } else { 0 });
        // Shadows also change the tier of a proxy's shading, by a few codes.
        let in_shadow =
            lit.pixels().zip(shadowed.pixels()).filter(|(a, b)| a[1].abs_diff(b[1]) > 16);
        [area, in_shadow.count()].map(|pixels| pixels as f32)
    });
    assert!(
        (0..2).all(|at| (proxies[at] / members[at] - 1.0).abs() < 0.25),
        "{proxies:?} for {members:?}"
    );
}
