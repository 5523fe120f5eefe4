//! `lodscope bake --clusters`.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::formats;
use crate::jobs::Asset;
use crate::lod::clusters::{BuildTimes, Dag, Group};

#[derive(Serialize)]
pub struct DagReport {
    input: String,
    name: String,
    /// The source's triangles.
    triangles: u64,
    clusters: u64,
    triangles_per_cluster: f64,
    pages: usize,
    page_bytes: u64,
    depth: u32,
    root_clusters: u64,
    root_triangles: u64,
    seconds: BuildTimes,
}

/// Writes the cluster file. Every object of the asset must have been built as clusters.
pub fn write(asset: &Asset, input: &Path, output: &Path) -> anyhow::Result<Vec<DagReport>> {
    let dags: Vec<&Dag> = asset.lods.cluster_dags().iter().map(|dag| &**dag).collect();
    anyhow::ensure!(
        !formats::is_cluster_file(input),
        "{} is a cluster file already",
        input.display()
    );
    formats::create_folder_of(output)?;
    formats::write_clusters(output, &asset.model, &dags)?;
    let report = |(object, dag): (&crate::mesh::Object, &Dag)| {
        let sums = |groups: &mut dyn Iterator<Item = &Group>| {
            groups.fold([0, 0], |[a, b], group| {
                [a + u64::from(group.clusters), b + u64::from(group.triangles)]
            })
        };
        let [clusters, triangles] = sums(&mut dag.groups.iter());
        let [root_clusters, root_triangles] = sums(&mut dag.roots());
        DagReport {
            input: input.display().to_string(),
            name: object.name.clone(),
            triangles: dag.summary.triangles,
            clusters,
            triangles_per_cluster: triangles as f64 / clusters as f64,
            pages: dag.groups.len(),
            page_bytes: dag.page_bytes(),
            depth: dag.roots().map(|root| root.depth).max().unwrap_or(0),
            root_clusters,
            root_triangles,
            seconds: dag.times,
        }
    };
    Ok(asset.model.objects.iter().zip(dags).map(report).collect())
}

impl fmt::Display for DagReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            name,
            triangles,
            clusters,
            triangles_per_cluster,
            pages,
            depth,
            root_clusters,
            root_triangles,
            ..
        } = self;
        let BuildTimes { simplify, cluster, measure, encode } = self.seconds;
        writeln!(f, "{}", name.escape_debug())?;
        writeln!(f, "  triangles  {triangles}, and {root_triangles} after {depth} halvings")?;
        writeln!(
            f,
            "  clusters   {clusters} of {triangles_per_cluster:.1} triangles, {root_clusters} at the root"
        )?;
        writeln!(
            f,
            "  pages      {pages}, at {:.1} bytes a source triangle",
            self.page_bytes as f64 / *triangles as f64
        )?;
        writeln!(
            f,
            "  seconds    {simplify:.2} simplifying, {cluster:.2} clustering, {measure:.2} measuring, {encode:.2} encoding"
        )
    }
}
