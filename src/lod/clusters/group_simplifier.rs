//! Simplifies one group to half its triangles, and measures the result against the source.

use std::sync::Arc;

use super::cluster::{Cluster, snap};
use super::grouping::GroupMembers;
use super::{CLUSTER_TRIANGLES, DagInfo};
use crate::mesh::distance::ConnectedSurface;
use crate::mesh::{Mesh, Part};
use crate::progress::{Cancelled, Progress};
use crate::settings::SimplifySettings;
use crate::simplify::{PartOptions, Simplifier, SourceMesh};

/// A group that keeps more than this fraction of its triangles is stuck, and its clusters are
/// grouped again.
const MAX_KEPT_FRACTION: f32 = 0.85;

/// A simplified group. `mesh` has a part for each of `kinds`.
pub struct SimplifiedGroup {
    pub mesh: Mesh,
    pub kinds: Vec<usize>,
    pub coverage_error: f32,
}

/// Simplifies and measures the groups of one object.
pub struct GroupSimplifier<'a> {
    pub settings: SimplifySettings,
    pub summary: DagInfo,
    /// The options of each kind: a material under one set of rules, as solids or as cards.
    pub kinds: &'a [PartOptions],
    /// The source's triangles, without leaf cards.
    pub source: ConnectedSurface,
}

impl GroupSimplifier<'_> {
    /// Simplifies a group with its shared border locked. Returns `None` if the group is stuck.
    pub fn simplify(
        &self,
        members: &GroupMembers,
        progress: &Progress,
    ) -> Result<Option<SimplifiedGroup>, Cancelled> {
        let mut whole = Mesh::default();
        let mut parts = Vec::new();
        let mut kinds = Vec::new();
        for alike in members.clusters.chunk_by(|a, b| a.kind == b.kind) {
            let first = whole.triangles.len();
            for cluster in alike {
                whole.append(&cluster.page.mesh);
            }
            parts.push(Part {
                triangles: first..whole.triangles.len(),
                ..alike[0].page.mesh.parts[0].clone()
            });
            kinds.push(alike[0].kind);
        }
        whole.parts = parts;
        let part_options = kinds.iter().map(|&kind| self.kinds[kind].clone()).collect();
        let source =
            SourceMesh::with_shared_vertices(&whole, self.settings, part_options, &members.shared);

        // The target is a whole number of clusters, so that none is left nearly empty.
        let count = whole.triangles.len();
        let target = match (count / CLUSTER_TRIANGLES).div_ceil(2) {
            0 | 1 => (count / 2).min(CLUSTER_TRIANGLES),
            clusters => clusters * CLUSTER_TRIANGLES,
        };
        let mut simplifier = Simplifier::new(&source);
        let (reduction, _) = simplifier.reduce(target, progress)?;
        let mut mesh = Arc::unwrap_or_clone(reduction.mesh);
        snap(&mut mesh.vertices.positions, self.summary.grid_step);
        let is_worthwhile =
            (1..=(MAX_KEPT_FRACTION * count as f32) as usize).contains(&mesh.triangles.len());
        Ok(is_worthwhile.then(|| SimplifiedGroup {
            mesh,
            kinds,
            coverage_error: simplifier.coverage_error(),
        }))
    }

    /// Returns the error of the new clusters' solids, or `at_least` if that is greater, and
    /// reassigns the members' `source_vertices` to the new clusters.
    ///
    /// The error is the greatest of three distances: from the new clusters to the source, from the
    /// source's vertices to the new clusters, and from the members to the new clusters. Summing the
    /// errors of all simplifications would be a bound too, but twice as large, and so draw twice
    /// the triangles.
    pub fn measure(&self, members: &[Cluster], made: &mut [Cluster], at_least: f32) -> f32 {
        let is_solid = |cluster: &&Cluster| self.kinds[cluster.kind].cards != Some(true);
        let has_solids = made.iter().any(|cluster| is_solid(&cluster));
        let mut positions = Vec::new();
        let mut triangles = Vec::new();
        let mut owners = Vec::new();
        for (index, cluster) in
            made.iter().enumerate().filter(|(_, cluster)| is_solid(cluster) || !has_solids)
        {
            let mesh = &cluster.page.mesh;
            let first = positions.len() as u32;
            positions.extend(&mesh.vertices.positions);
            triangles.extend(mesh.triangles.iter().map(|own| own.map(|vertex| first + vertex)));
            owners.resize(triangles.len(), index);
        }
        let surface = ConnectedSurface::new(positions, triangles);

        let mut error = at_least;
        let source_vertices =
            members.iter().flat_map(|member| member.source_vertices.iter().copied());
        for (source_vertex, (triangle, distance)) in
            source_vertices.clone().zip(surface.closest_to_each(source_vertices, at_least))
        {
            made[owners[triangle]].source_vertices.push(source_vertex);
            error = error.max(distance);
        }
        let [members, made] =
            [members, made].map(|own| own.iter().filter(is_solid).flat_map(Cluster::corners));
        error = surface.hausdorff_bound_from(members, error);
        self.source.hausdorff_bound_from(made, error)
    }
}
