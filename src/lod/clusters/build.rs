//! The outline of a build: rounds of grouping, halving, splitting and measuring, up to the roots.

use std::collections::BTreeMap;
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::cluster::{Cluster, snap};
use super::grouping::{self, Members};
use super::halving::{Halved, Halver};
use super::splitting::split;
use super::{CLUSTER_TRIANGLES, Dag, Format, Group, PageCluster, ROOT_ERROR, Store, Summary, page};
use crate::lod::build::MIN_TRIANGLES;
use crate::lod::rules;
use crate::mesh::distance::SurfaceIndex;
use crate::mesh::{Aabb, Mesh, Model, Rows, Sphere};
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, SimplifySettings};
use crate::simplify::{PartControl, Source};

/// With fewer, more of each group is locked border. With more, detail follows the camera less.
const GROUP_CLUSTERS: usize = 16;
/// What groups may grow to where clusters are small, or where nothing else helps.
const LARGEST_GROUP: usize = 128;
/// In a larger mesh, leaf cards are looked for only if some material cuts them out.
const MAX_SEARCHED_FOR_CARDS: usize = 1 << 20;
/// Errors and spheres grow by at least this, so that no rounding in a shader can make a group
/// matter less than one below it.
const GROWTH: f32 = 1.0002;

/// Seconds by the clock, with all cores at work.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct BuildTimes {
    pub simplify: f64,
    pub cluster: f64,
    pub measure: f64,
    pub encode: f64,
}

struct Builder<'a> {
    halver: Halver<'a>,
    groups: Vec<Group>,
    pages: Vec<Vec<u8>>,
    /// Each group with one that holds a cluster made from it.
    links: Vec<(u32, u32)>,
    times: BuildTimes,
}

/// The DAG of one of a model's objects, in its rest pose. No thread count changes it.
pub fn build(
    model: &Model,
    object: usize,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Dag, Cancelled> {
    let mesh = model.at_rest(object, &model.objects[object].levels[0]);
    let (summary, mut times) = (summarise(&mesh), BuildTimes::default());
    let controls = rules::controls(model, object, &mesh, settings);
    let (kinds, mut triangles) =
        timed(&mut times.cluster, || sort_into_kinds(&mesh, controls, settings));
    let source = timed(&mut times.measure, || {
        let solids = kinds.iter().zip(&triangles).filter(|(kind, _)| kind.cards != Some(true));
        let solids: Vec<_> = solids.flat_map(|(_, (_, own))| own.iter().copied()).collect();
        SurfaceIndex::new(&mesh.vertices.positions, &solids)
    });
    let mut pending =
        timed(&mut times.cluster, || first_clusters(&mesh, &kinds, &mut triangles, &summary));
    drop(triangles);

    let settings = SimplifySettings { positions_only: false, ..settings.simplify };
    let (groups, pages, links) = Default::default();
    let mut builder = Builder {
        halver: Halver { settings, summary, kinds: &kinds, source },
        groups,
        pages,
        links,
        times,
    };
    let mut least_size = GROUP_CLUSTERS;
    loop {
        let triangles: usize =
            pending.iter().map(|cluster| cluster.page.mesh.triangles.len()).sum();
        if triangles < 2 * MIN_TRIANGLES {
            break;
        }
        let size = (GROUP_CLUSTERS * CLUSTER_TRIANGLES * pending.len() / triangles)
            .clamp(least_size, LARGEST_GROUP);
        let groups = timed(&mut builder.times.cluster, || grouping::group(pending, size));
        let (may_grow, made_before) =
            (groups.len() > 1 && size < LARGEST_GROUP, builder.groups.len());
        pending = builder
            .round(groups, &progress.stage(0.5 * triangles as f32 / summary.triangles as f32))?;
        match builder.groups.len() - made_before {
            0 if may_grow => least_size = (2 * size).min(LARGEST_GROUP),
            0 => break,
            _ => {}
        }
    }
    Ok(builder.finish(&pending))
}

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *seconds += start.elapsed().as_secs_f64();
    result
}

/// The grid has 256 steps to a mean edge, and at least 65,536 across the object, as far as an
/// `f32` can hold them.
fn summarise(mesh: &Mesh) -> Summary {
    let positions = mesh.vertices.positions.iter().copied();
    let (bounds, sphere) = (Aabb::of(positions.clone()), Sphere::of(positions));
    let edges =
        mesh.triangles.iter().map(|&t| mesh.corners(t)).map(|[a, b, _]| f64::from(a.distance(b)));
    let mean_edge = (edges.sum::<f64>() / mesh.triangles.len() as f64) as f32;
    let finest = bounds.min.abs().max(bounds.max.abs()).max_element().max(1e-20) / (1 << 22) as f32;
    let step = (mean_edge / 256.0).min(bounds.size().max_element() / 65_536.0).max(finest);
    let (triangles, format) = (mesh.triangles.len() as u64, Format::of(&mesh.vertices));
    Summary { triangles, bounds, sphere, grid_step: step.log2().floor().exp2(), format }
}

/// A material, and its triangles of one kind.
type Sorted = (usize, Vec<[u32; 3]>);

/// Leaf cards are told apart here, since a group is too small to tell by.
fn sort_into_kinds(
    mesh: &Mesh,
    controls: Vec<PartControl>,
    settings: &ChainSettings,
) -> (Vec<PartControl>, Vec<Sorted>) {
    let may_have_cards = mesh.triangles.len() <= MAX_SEARCHED_FOR_CARDS
        || controls.iter().any(|control| control.cutout.is_some());
    let source = may_have_cards.then(|| Source::new(mesh, settings.simplify, controls.clone()));
    let mut kinds = BTreeMap::new();
    for (part, control) in mesh.parts.iter().zip(&controls) {
        for triangle in part.triangles.clone() {
            let cards = source.as_ref().is_some_and(|source| source.is_card(triangle as u32));
            let key = (part.material, control.importance.to_bits(), control.lock, cards);
            let new = || {
                (PartControl { cards: Some(cards), ..control.clone() }, (part.material, Vec::new()))
            };
            kinds.entry(key).or_insert_with(new).1.1.push(mesh.triangles[triangle]);
        }
    }
    kinds.into_values().unzip()
}

fn first_clusters(
    mesh: &Mesh,
    kinds: &[PartControl],
    sorted: &mut [Sorted],
    summary: &Summary,
) -> Vec<Cluster> {
    let of_kind = |(kind, (material, triangles)): (usize, &mut Sorted)| {
        split(&mesh.vertices, triangles, *material).into_par_iter().map(move |mut mesh| {
            let is_solid = kinds[kind].cards != Some(true);
            let witnesses = if is_solid { mesh.vertices.positions.clone() } else { Vec::new() };
            snap(&mut mesh.vertices.positions, summary.grid_step);
            Cluster { page: PageCluster { mesh, source: None }, kind, witnesses }
        })
    };
    sorted.par_iter_mut().enumerate().flat_map(of_kind).collect()
}

impl Builder<'_> {
    /// Returns the clusters that are made, and those of the groups that were stuck.
    fn round(
        &mut self,
        groups: Vec<Members>,
        progress: &Progress,
    ) -> Result<Vec<Cluster>, Cancelled> {
        let (mut times, progress) = (self.times, progress.stage(0.5 / groups.len() as f32));
        let halved: Vec<_> = timed(&mut times.simplify, || {
            groups
                .par_iter()
                .map(|members| self.halver.halve(members, &progress))
                .collect::<Result<_, _>>()
        })?;
        let (mut steps, mut pending) = (Vec::new(), Vec::new());
        for (Members { clusters, .. }, halved) in groups.into_iter().zip(halved) {
            match halved {
                Some(halved) => steps.push((clusters, halved)),
                None => pending.extend(clusters),
            }
        }

        let first = self.groups.len();
        let split_again = |(index, (_, halved)): (usize, &mut (_, Halved))| {
            let Mesh { vertices, mut triangles, parts } = std::mem::take(&mut halved.mesh);
            let meshes = parts.iter().zip(&halved.kinds).flat_map(|(part, &kind)| {
                split(&vertices, &mut triangles[part.triangles.clone()], part.material)
                    .into_iter()
                    .map(move |mesh| (mesh, kind))
            });
            let source = Some((first + index) as u32);
            meshes
                .map(|(mesh, kind)| Cluster {
                    page: PageCluster { mesh, source },
                    kind,
                    witnesses: Vec::new(),
                })
                .collect()
        };
        let mut made: Vec<Vec<Cluster>> = timed(&mut times.cluster, || {
            steps.par_iter_mut().enumerate().map(split_again).collect()
        });

        let error = |((members, halved), made): (&(Vec<Cluster>, Halved), &mut Vec<Cluster>)| {
            let below = self
                .sources(members)
                .map(|source| source.error * GROWTH)
                .fold(self.halver.summary.grid_step, f32::max);
            // Changes of coverage fall in different places each time, and so add as noise does.
            let error = self.halver.measure(members, made, below.hypot(halved.coverage_error));
            progress.advance(1.0).map(|()| error)
        };
        let errors: Vec<_> = timed(&mut times.measure, || {
            steps.par_iter().zip(&mut made).map(error).collect::<Result<_, _>>()
        })?;
        timed(&mut times.encode, || {
            self.add(steps.iter().map(|step| &step.0[..]).zip(errors).collect())
        });
        self.times = times;
        pending.extend(made.into_iter().flatten());
        Ok(pending)
    }

    fn sources(&self, clusters: &[Cluster]) -> impl Iterator<Item = &Group> + Clone {
        clusters.iter().filter_map(|cluster| Some(&self.groups[cluster.page.source? as usize]))
    }

    /// Makes a group and its page of each set of members, with this error.
    fn add(&mut self, new: Vec<(&[Cluster], f32)>) {
        let group = |&(members, error): &(&[Cluster], f32)| {
            let meshes = || members.iter().map(|member| &member.page.mesh);
            let own: Vec<_> =
                meshes().map(|mesh| Sphere::of(mesh.vertices.positions.iter().copied())).collect();
            let sphere = Sphere::around(
                own.into_iter().chain(self.sources(members).map(|source| source.sphere)),
            );
            let page =
                page::encode(members.iter().map(|member| &member.page), &self.halver.summary);
            let group = Group {
                sphere: Sphere {
                    radius: sphere.radius * GROWTH + 4.0 * self.halver.summary.grid_step,
                    ..sphere
                },
                error,
                depth: self.sources(members).map(|source| source.depth + 1).max().unwrap_or(0),
                clusters: members.len() as u32,
                triangles: meshes().map(|mesh| mesh.triangles.len() as u32).sum(),
                vertices: meshes().map(|mesh| mesh.vertices.len() as u32).sum(),
                bytes: page.len() as u32,
                offset: 0,
                checksum: xxh3_64(&page),
            };
            (group, page)
        };
        let made: Vec<_> = new.par_iter().map(group).collect();
        for ((members, _), (group, page)) in new.into_iter().zip(made) {
            let sources = members.iter().filter_map(|member| member.page.source);
            self.links.extend(sources.map(|source| (source, self.groups.len() as u32)));
            self.groups.push(group);
            self.pages.push(page);
        }
    }

    fn finish(mut self, roots: &[Cluster]) -> Dag {
        self.add(roots.chunks(LARGEST_GROUP).map(|roots| (roots, ROOT_ERROR)).collect());
        let Self { halver: Halver { summary, .. }, mut groups, pages, mut links, times, .. } = self;
        let mut store = Store::default();
        for (group, page) in groups.iter_mut().zip(pages).rev() {
            group.offset = store.in_memory.len() as u64;
            store.in_memory.extend(page);
        }
        links.sort_unstable();
        links.dedup();
        Dag {
            summary,
            parents: Rows::sorted(groups.len(), links.iter().copied()),
            groups,
            store,
            times,
        }
    }
}
