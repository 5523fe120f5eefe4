//! Baking a model as a cluster file.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::formats;
use crate::lod::clusters::{BuildTimes, Dag};
use crate::mesh::Object;
use crate::pipeline::{Asset, Error};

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
pub fn write(asset: &Asset, input: &Path, output: &Path) -> Result<Vec<DagReport>, Error> {
    if formats::is_cluster_file(input) {
        return Err(Error::AlreadyClusters(input.into()));
    }
    let dags: Vec<&Dag> = asset.lods.cluster_dags().iter().map(|dag| &**dag).collect();
    formats::create_folder_of(output)?;
    formats::write_clusters(output, &asset.model, &dags)?;
    let report = |(object, dag): (&Object, &Dag)| {
        let clusters: u64 = dag.groups.iter().map(|group| u64::from(group.clusters)).sum();
        let triangles: u64 = dag.groups.iter().map(|group| u64::from(group.triangles)).sum();
        DagReport {
            input: input.display().to_string(),
            name: object.name.clone(),
            triangles: dag.summary.triangles,
            clusters,
            triangles_per_cluster: triangles as f64 / clusters as f64,
            pages: dag.groups.len(),
            page_bytes: dag.page_bytes(),
            depth: dag.roots().map(|root| root.depth).max().unwrap_or(0),
            root_clusters: dag.roots().map(|root| u64::from(root.clusters)).sum(),
            root_triangles: dag.roots().map(|root| u64::from(root.triangles)).sum(),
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
