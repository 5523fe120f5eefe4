//! Builds a cluster DAG: rounds of grouping, simplifying, splitting and measuring, up to the roots.

use std::collections::BTreeMap;
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::cluster::{Cluster, snap};
use super::group_simplifier::{GroupSimplifier, SimplifiedGroup};
use super::grouping::{self, GroupMembers};
use super::splitting::split;
use super::{
    CLUSTER_TRIANGLES, Dag, DagInfo, Group, PageCluster, PageFormat, ROOT_ERROR, Store, page,
};
use crate::lod::rules;
use crate::lod::targets::MIN_TRIANGLES;
use crate::mesh::distance::ConnectedSurface;
use crate::mesh::{Aabb, Mesh, Model, Rows, Sphere};
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, SimplifySettings};
use crate::simplify::{PartOptions, SourceMesh};

/// The clusters in a group. With fewer, more of each group is locked border. With more, detail
/// follows the camera less.
const GROUP_CLUSTERS: usize = 16;
/// The most clusters in a group. Groups grow where clusters are small, or where simplification is
/// stuck.
const MAX_GROUP_SIZE: usize = 128;
/// In a mesh of more triangles than this, leaf cards are looked for only if some material has an
/// alpha mask.
const MAX_SEARCHED_FOR_CARDS: usize = 1 << 20;
/// The least factor by which errors and spheres grow towards the root, so that no rounding in a
/// shader can give a group less projected error than one below it.
const GROWTH: f32 = 1.0002;

/// The wall-clock seconds of each phase of a build.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct BuildTimes {
    pub simplify: f64,
    pub cluster: f64,
    pub measure: f64,
    pub encode: f64,
}

struct Builder<'a> {
    simplifier: GroupSimplifier<'a>,
    groups: Vec<Group>,
    pages: Vec<Vec<u8>>,
    /// The DAG's edges, as `(group, parent)`. A parent holds a cluster that was made from the
    /// group.
    links: Vec<(u32, u32)>,
    times: BuildTimes,
}

/// Builds the DAG of an object in its rest pose. The result does not depend on the thread count.
pub fn build(
    model: &Model,
    object: usize,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Dag, Cancelled> {
    let mesh = model.at_rest(object, &model.objects[object].levels[0]);
    let summary = measure_source(&mesh);
    let mut times = BuildTimes::default();
    let part_options = rules::part_options(model, object, &mesh, settings);
    let (kinds, mut triangles) =
        timed(&mut times.cluster, || sort_into_kinds(&mesh, part_options, settings));
    let source = timed(&mut times.measure, || {
        let solids = kinds.iter().zip(&triangles).filter(|(kind, _)| kind.cards != Some(true));
        let solids: Vec<_> = solids.flat_map(|(_, (_, own))| own.iter().copied()).collect();
        ConnectedSurface::new(mesh.vertices.positions.clone(), solids)
    });
    let mut pending =
        timed(&mut times.cluster, || finest_clusters(&mesh, &kinds, &mut triangles, &summary));
    drop(triangles);

    let settings = SimplifySettings { positions_only: false, ..settings.simplify };

    let mut builder = Builder {
        simplifier: GroupSimplifier { settings, summary, kinds: &kinds, source },
        groups: Vec::new(),
        pages: Vec::new(),
        links: Vec::new(),
        times,
    };
    let mut min_size = GROUP_CLUSTERS;
    loop {
        let triangles: usize =
            pending.iter().map(|cluster| cluster.page.mesh.triangles.len()).sum();
        if triangles < 2 * MIN_TRIANGLES {
            break;
        }
        let size = (GROUP_CLUSTERS * CLUSTER_TRIANGLES * pending.len() / triangles)
            .clamp(min_size, MAX_GROUP_SIZE);
        let groups = timed(&mut builder.times.cluster, || grouping::group(pending, size));
        let may_grow = groups.len() > 1 && size < MAX_GROUP_SIZE;
        let made_before = builder.groups.len();
        pending = builder
            .round(groups, &progress.stage(0.5 * triangles as f32 / summary.triangles as f32))?;
        match builder.groups.len() - made_before {
            0 if may_grow => min_size = (2 * size).min(MAX_GROUP_SIZE),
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

/// Measures the source and chooses the position grid. The grid has 256 steps to a mean edge, and at
/// least 65,536 across the object, as far as an `f32` can hold them.
fn measure_source(mesh: &Mesh) -> DagInfo {
    let positions = mesh.vertices.positions.iter().copied();
    let bounds = Aabb::of(positions.clone());
    let sphere = Sphere::of(positions);
    let edges =
        mesh.triangles.iter().map(|&t| mesh.corners(t)).map(|[a, b, _]| f64::from(a.distance(b)));
    let mean_edge = (edges.sum::<f64>() / mesh.triangles.len() as f64) as f32;
    let finest = bounds.min.abs().max(bounds.max.abs()).max_element().max(1e-20) / (1 << 22) as f32;
    let step = (mean_edge / 256.0).min(bounds.size().max_element() / 65_536.0).max(finest);
    let triangles = mesh.triangles.len() as u64;
    let format = PageFormat::of(&mesh.vertices);
    DagInfo { triangles, bounds, sphere, grid_step: step.log2().floor().exp2(), format }
}

/// The material and the triangles of one kind.
type KindTriangles = (usize, Vec<[u32; 3]>);

/// Sorts triangles into kinds by material and options. Leaf cards are detected here, since one
/// group is too small a sample to detect them in.
fn sort_into_kinds(
    mesh: &Mesh,
    part_options: Vec<PartOptions>,
    settings: &ChainSettings,
) -> (Vec<PartOptions>, Vec<KindTriangles>) {
    let may_have_cards = mesh.triangles.len() <= MAX_SEARCHED_FOR_CARDS
        || part_options.iter().any(|options| options.alpha_mask.is_some());
    let source =
        may_have_cards.then(|| SourceMesh::new(mesh, settings.simplify, part_options.clone()));
    let mut kinds = BTreeMap::new();
    for (part, options) in mesh.parts.iter().zip(&part_options) {
        for triangle in part.triangles.clone() {
            let cards = source.as_ref().is_some_and(|source| source.is_card(triangle as u32));
            let key = (part.material, options.importance.to_bits(), options.lock, cards);
            let new = || {
                (PartOptions { cards: Some(cards), ..options.clone() }, (part.material, Vec::new()))
            };
            kinds.entry(key).or_insert_with(new).1.1.push(mesh.triangles[triangle]);
        }
    }
    kinds.into_values().unzip()
}

fn finest_clusters(
    mesh: &Mesh,
    kinds: &[PartOptions],
    sorted: &mut [KindTriangles],
    summary: &DagInfo,
) -> Vec<Cluster> {
    let of_kind = |(kind, (material, triangles)): (usize, &mut KindTriangles)| {
        split(&mesh.vertices, triangles, *material).into_par_iter().map(move |mut mesh| {
            let is_solid = kinds[kind].cards != Some(true);
            let source_vertices =
                if is_solid { mesh.vertices.positions.clone() } else { Vec::new() };
            snap(&mut mesh.vertices.positions, summary.grid_step);
            Cluster { page: PageCluster { mesh, source: None }, kind, source_vertices }
        })
    };
    sorted.par_iter_mut().enumerate().flat_map(of_kind).collect()
}

impl Builder<'_> {
    /// Simplifies and splits each group once. Returns the new clusters, and those of the groups
    /// that were stuck.
    fn round(
        &mut self,
        groups: Vec<GroupMembers>,
        progress: &Progress,
    ) -> Result<Vec<Cluster>, Cancelled> {
        let mut times = self.times;
        let progress = progress.stage(0.5 / groups.len() as f32);
        let simplified: Vec<_> = timed(&mut times.simplify, || {
            groups
                .par_iter()
                .map(|members| self.simplifier.simplify(members, &progress))
                .collect::<Result<_, _>>()
        })?;
        let mut steps = Vec::new();
        let mut pending = Vec::new();
        for (GroupMembers { clusters, .. }, simplified) in groups.into_iter().zip(simplified) {
            match simplified {
                Some(simplified) => steps.push((clusters, simplified)),
                None => pending.extend(clusters),
            }
        }

        let first = self.groups.len();
        let split_again = |(index, (_, simplified)): (usize, &mut (_, SimplifiedGroup))| {
            let Mesh { vertices, mut triangles, parts } = std::mem::take(&mut simplified.mesh);
            let meshes = parts.iter().zip(&simplified.kinds).flat_map(|(part, &kind)| {
                split(&vertices, &mut triangles[part.triangles.clone()], part.material)
                    .into_iter()
                    .map(move |mesh| (mesh, kind))
            });
            let source = Some((first + index) as u32);
            meshes
                .map(|(mesh, kind)| Cluster {
                    page: PageCluster { mesh, source },
                    kind,
                    source_vertices: Vec::new(),
                })
                .collect()
        };
        let mut made: Vec<Vec<Cluster>> = timed(&mut times.cluster, || {
            steps.par_iter_mut().enumerate().map(split_again).collect()
        });

        let error = |((members, simplified), made): (
            &(Vec<Cluster>, SimplifiedGroup),
            &mut Vec<Cluster>,
        )| {
            let below = self
                .sources(members)
                .map(|source| source.error * GROWTH)
                .fold(self.simplifier.summary.grid_step, f32::max);
            // Coverage errors fall in different places each round, so they add in quadrature.
            let error =
                self.simplifier.measure(members, made, below.hypot(simplified.coverage_error));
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

    /// The groups that these clusters were made from.
    fn sources(&self, clusters: &[Cluster]) -> impl Iterator<Item = &Group> + Clone {
        clusters.iter().filter_map(|cluster| Some(&self.groups[cluster.page.source? as usize]))
    }

    /// Adds a group and its page for each set of clusters and its error.
    fn add(&mut self, new: Vec<(&[Cluster], f32)>) {
        let group = |&(members, error): &(&[Cluster], f32)| {
            let meshes = || members.iter().map(|member| &member.page.mesh);
            let own: Vec<_> =
                meshes().map(|mesh| Sphere::of(mesh.vertices.positions.iter().copied())).collect();
            let sphere = Sphere::around(
                own.into_iter().chain(self.sources(members).map(|source| source.sphere)),
            );
            let page =
                page::encode(members.iter().map(|member| &member.page), &self.simplifier.summary);
            let group = Group {
                sphere: Sphere {
                    radius: sphere.radius * GROWTH + 4.0 * self.simplifier.summary.grid_step,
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
        self.add(roots.chunks(MAX_GROUP_SIZE).map(|roots| (roots, ROOT_ERROR)).collect());
        let Self {
            simplifier: GroupSimplifier { summary, .. },
            mut groups,
            pages,
            mut links,
            times,
            ..
        } = self;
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
