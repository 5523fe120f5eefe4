//! Halving one group, and measuring how far that leaves it from the source.

use std::sync::Arc;

use super::cluster::{Cluster, snap};
use super::grouping::Members;
use super::{CLUSTER_TRIANGLES, Summary};
use crate::mesh::distance::{SurfaceIndex, one_sided_bound};
use crate::mesh::{Mesh, Part};
use crate::progress::{Cancelled, Progress};
use crate::settings::SimplifySettings;
use crate::simplify::{PartControl, Simplifier, Source};

/// A group that keeps more than this share is not worth a step, and is grouped again.
const STUCK: f32 = 0.85;

/// It has a part for each kind among the members.
pub struct Halved {
    pub mesh: Mesh,
    pub kinds: Vec<usize>,
    pub coverage_error: f32,
}

/// What is the same for all of an object's groups.
pub struct Halver<'a> {
    pub settings: SimplifySettings,
    pub summary: Summary,
    /// What the simplifier treats alike: a material under one set of rules, as solids or as cards.
    pub kinds: &'a [PartControl],
    /// Its solids.
    pub source: SurfaceIndex,
}

impl Halver<'_> {
    pub fn halve(
        &self,
        members: &Members,
        progress: &Progress,
    ) -> Result<Option<Halved>, Cancelled> {
        let (mut whole, mut parts, mut kinds) = (Mesh::default(), Vec::new(), Vec::new());
        for alike in members.clusters.chunk_by(|a, b| a.kind == b.kind) {
            let first = whole.triangles.len();
            alike.iter().for_each(|cluster| whole.append(&cluster.page.mesh));
            parts.push(Part {
                triangles: first..whole.triangles.len(),
                ..alike[0].page.mesh.parts[0].clone()
            });
            kinds.push(alike[0].kind);
        }
        whole.parts = parts;
        let controls = kinds.iter().map(|&kind| self.kinds[kind].clone()).collect();
        let source = Source::within(&whole, self.settings, controls, &members.shared);

        // A whole number of clusters, so that none is left nearly empty.
        let count = whole.triangles.len();
        let target = match (count / CLUSTER_TRIANGLES).div_ceil(2) {
            0 | 1 => (count / 2).min(CLUSTER_TRIANGLES),
            clusters => clusters * CLUSTER_TRIANGLES,
        };
        let mut simplifier = Simplifier::new(&source);
        let card_share = simplifier.card_triangle_count() as f32 / count as f32;
        simplifier.reduce(target, card_share, progress)?;
        let mut mesh = Arc::unwrap_or_clone(simplifier.extract().mesh);
        snap(&mut mesh.vertices.positions, self.summary.grid_step);
        let is_worthwhile = (1..=(STUCK * count as f32) as usize).contains(&mesh.triangles.len());
        Ok(is_worthwhile.then(|| Halved {
            mesh,
            kinds,
            coverage_error: simplifier.coverage_error(),
        }))
    }

    /// Returns how far solids are from the source, or `at_least`, and hands the members'
    /// witnesses on to the new clusters.
    ///
    /// Adding up the errors of the halvings would be a bound too, but twice as large, and so
    /// draw twice the triangles. This is the greatest of three distances: from the new clusters
    /// to the source, from the source's vertices to them, and from the members to them.
    pub fn measure(&self, members: &[Cluster], made: &mut [Cluster], at_least: f32) -> f32 {
        let is_solid = |cluster: &&Cluster| self.kinds[cluster.kind].cards != Some(true);
        let has_solids = made.iter().any(|cluster| is_solid(&cluster));
        let (mut corners, mut owners) = (Vec::new(), Vec::new());
        for (index, cluster) in
            made.iter().enumerate().filter(|(_, cluster)| is_solid(cluster) || !has_solids)
        {
            corners.extend(cluster.corners().flatten());
            owners.resize(corners.len() / 3, index);
        }
        let triangles: Vec<_> =
            (0..owners.len() as u32).map(|index| [0, 1, 2].map(|at| 3 * index + at)).collect();
        let index = SurfaceIndex::new(&corners, &triangles);

        let mut error = at_least;
        let witnesses = members.iter().flat_map(|member| member.witnesses.iter().copied());
        for (witness, (triangle, distance)) in
            witnesses.clone().zip(index.closest_to_each(witnesses))
        {
            made[owners[triangle]].witnesses.push(witness);
            error = error.max(distance);
        }
        error = one_sided_bound(
            members.iter().filter(is_solid).flat_map(Cluster::corners),
            &index,
            error,
        );
        one_sided_bound(
            made.iter().filter(is_solid).flat_map(Cluster::corners),
            &self.source,
            error,
        )
    }
}
