//! Bakes each texel from the source under it, as seen from straight in front.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::texel_map::nearest_known;
use super::{Atlas, BakeSource, Layer, Layout, Texel, TexelMap};
use crate::mesh::Mesh;
use crate::mesh::distance::{TriangleBvh, closest_on_triangle};
use crate::progress::{Cancelled, Progress};
use crate::raster::Fragment;

/// The rays along each side of a texel.
const RAYS_ACROSS: usize = 2;
/// Rays reach this many times the mean distance between the two surfaces, and at least this many
/// texels, to either side of the mesh.
const REACH_IN_DISTANCES: f32 = 6.0;
const MIN_REACH_IN_TEXELS: f32 = 3.0;
/// The texels at which that mean distance is measured.
const DISTANCE_SAMPLES: usize = 4096;
/// Rays start this share of the way to their triangle's centre, clear of the faces beyond its edges.
const INSET: f32 = 0.01;
/// Where a ray misses, the closest surface serves if its normal has this cosine with the mesh's.
const MIN_AGREEMENT: f32 = 0.2;

impl Atlas {
    pub fn cast_rays(
        layout: Layout,
        source: &BakeSource,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let map = TexelMap::new(&layout, 1);
        let caster = RayCaster {
            reach: reach(&layout, &map, source),
            own_bvh: TriangleBvh::of(&layout.mesh),
            origins: TexelMap::new(&layout, RAYS_ACROSS),
            layout: &layout,
            map: &map,
            source,
        };
        let side = map.side;
        let mut baked = vec![None; side * side];
        baked.par_chunks_mut(side).enumerate().try_for_each(|(y, row)| {
            for (x, texel) in row.iter_mut().enumerate() {
                *texel = caster.bake_texel(y * side + x);
            }
            progress.advance(1.0 / side as f32)
        })?;
        // A hole takes the nearest material, which filtering blends into the edge around it.
        let nearest = nearest_known(side, |texel| baked[texel].is_some());
        let filled = |(own, &nearest): (&Option<Texel>, &u32)| {
            let near = baked[nearest as usize].unwrap_or_default();
            own.unwrap_or(Texel { color: near.color.with_w(0.0), ..near })
        };
        let texels = baked.iter().zip(&nearest).map(filled).collect();
        Ok(Self { layout, map, texels })
    }
}

/// How far to either side of the mesh the source is looked for.
fn reach(layout: &Layout, map: &TexelMap, source: &BakeSource) -> f32 {
    let count = map.side * map.side;
    let distance = |texel: usize| {
        let fragment = map.fragment(layout, texel, Vec2::ZERO)?;
        let is_solid = layout.layers[fragment.triangle as usize] == Layer::Solid;
        let point = fragment.interpolate(&layout.mesh, &layout.mesh.vertices.positions);
        is_solid.then(|| Some(source.bvh.closest(point)?.distance))?
    };
    // An odd stride does not stay in a few columns.
    let distances: Vec<_> =
        (0..count).step_by((count / DISTANCE_SAMPLES) | 1).filter_map(distance).collect();
    let mean = distances.iter().sum::<f32>() / distances.len().max(1) as f32;
    (REACH_IN_DISTANCES * mean).max(MIN_REACH_IN_TEXELS * layout.texel_size())
}

struct RayCaster<'a> {
    layout: &'a Layout,
    map: &'a TexelMap,
    /// A cell for each ray.
    origins: TexelMap,
    own_bvh: TriangleBvh,
    source: &'a BakeSource<'a>,
    reach: f32,
}

impl RayCaster<'_> {
    /// The mean of a texel's rays. It is `None` outside the charts, and in a hole.
    fn bake_texel(&self, texel: usize) -> Option<Texel> {
        let center = self.map.fragment(self.layout, texel, Vec2::ZERO)?;
        let layer = self.layout.layers[center.triangle as usize];
        let chart = self.layout.charts[center.triangle as usize];
        let (x, y) = (texel % self.map.side, texel / self.map.side);
        let footprint = self.layout.texel_area(center.triangle as usize);
        let room = self.room_in_front(center);
        let rays = RAYS_ACROSS * RAYS_ACROSS;
        let mut sum = Texel::default();
        let mut coverage = 0.0;
        for ray in 0..rays {
            let cell = (y * RAYS_ACROSS + ray / RAYS_ACROSS) * self.origins.side
                + (x * RAYS_ACROSS + ray % RAYS_ACROSS);
            // Without jitter, the rays could all fall into the holes of a fine, regular mask.
            let jitter = Vec2::new(noise(2 * cell), noise(2 * cell + 1)) - 0.5;
            let own = self.origins.fragment(self.layout, cell, jitter / 2.0);
            let origin = own.filter(|own| self.layout.charts[own.triangle as usize] == chart);
            if let Some(hit) = self.trace(origin.unwrap_or(center), room, noise(!cell)) {
                let mut sample = self.source.texel_at(hit, footprint / rays as f32);
                sample.color.w = self.source.mesh.opacity_at(hit);
                sum += sample;
                coverage += 1.0 / rays as f32;
            }
        }
        if coverage == 0.0 {
            return None;
        }
        let mut mean = sum * (coverage * rays as f32).recip();
        // Toksvig 2005, "Mipmapping Normal Maps": the more the normals differ, the shorter their mean.
        let length = mean.normal.length().clamp(0.1, 1.0);
        mean.normal = mean.normal.normalize_or_zero().with_w((1.0 - length) / length);
        mean.color.w = match layer {
            Layer::Solid | Layer::Card(_) => dithered(coverage, r2_sequence(x, y)),
            Layer::BlendedCard(_) => coverage,
            Layer::Translucent => mean.color.w,
        };
        Some(mean)
    }

    /// The point of the source that a point of the mesh shows, unless there is a hole. A blended
    /// surface counts as a hole where its alpha is under `cutoff`. The ray starts `room` in front.
    fn trace(&self, origin: Fragment, room: f32, cutoff: f32) -> Option<Fragment> {
        let Layout { mesh, layers, .. } = self.layout;
        let BakeSource { mesh: source, bvh, layers: source_layers, .. } = self.source;
        let triangle = origin.triangle as usize;
        let layer = layers[triangle];
        let (point, outward) = self.point_and_normal(origin);
        let is_card = layer.is_card();

        let agreement = |other: usize| {
            let normal = source.mesh.area_normal(source.mesh.triangles[other]).normalize_or_zero();
            normal.dot(outward)
        };
        let is_drawn = |other: usize, min_agreement: f32| {
            let is_two_sided = is_card || source.material_of(other).double_sided;
            let agreement = if is_two_sided { agreement(other).abs() } else { agreement(other) };
            source_layers[other] == layer && agreement > min_agreement
        };
        let fragment = |other: usize, weights: Vec3| Fragment {
            triangle: other as u32,
            weights,
            is_front: agreement(other) > 0.0,
        };
        let covers = |fragment: &Fragment| {
            layer == Layer::Translucent || source.opacity_at(*fragment) > cutoff
        };
        let crossing = |other: usize| fragment(other, crossing(source.mesh, other, point, outward));

        let (outside, length) = if is_card {
            let size = mesh.corners(mesh.triangles[triangle]).map(|corner| corner.distance(point));
            (size.into_iter().sum(), f32::INFINITY)
        } else {
            (room, room + self.reach)
        };
        let start = point + outward * outside;
        let is_hit = |other: usize| is_drawn(other, 0.0) && covers(&crossing(other));
        match bvh.first_hit(start, -outward, length, is_hit) {
            Some((other, _)) => Some(crossing(other)),
            None if is_card => None,
            None => {
                let facing =
                    bvh.closest_filtered(point, self.reach, |t| is_drawn(t, MIN_AGREEMENT));
                let in_layer = |other: usize| source_layers[other] == layer;
                let closest =
                    facing.or_else(|| bvh.closest_filtered(point, f32::INFINITY, in_layer))?;
                let found = fragment(closest.triangle, closest.barycentrics);
                // The back of a one-sided surface is never seen, so it has no flipped normal.
                let is_front = found.is_front || !source.material_of(closest.triangle).double_sided;
                Some(Fragment { is_front, ..found }).filter(covers)
            }
        }
    }

    fn point_and_normal(&self, origin: Fragment) -> (Vec3, Vec3) {
        let mesh = &self.layout.mesh;
        let weights = origin.weights.lerp(Vec3::splat(1.0 / 3.0), INSET);
        let point = Fragment { weights, ..origin }.interpolate(mesh, &mesh.vertices.positions);
        let face = mesh.area_normal(mesh.triangles[origin.triangle as usize]).normalize_or(Vec3::Y);
        // The BVH takes no direction with a zero in it.
        (point, face.map(|component| component.abs().max(1e-6).copysign(component)))
    }

    /// How far out a ray may start. From beyond halfway to the mesh's next surface, it would bake
    /// that surface's look onto this one.
    fn room_in_front(&self, origin: Fragment) -> f32 {
        let triangle = origin.triangle as usize;
        let (point, outward) = self.point_and_normal(origin);
        let Layout { mesh, layers, .. } = self.layout;
        let is_own_back = |other: usize| {
            let corners = mesh.corners(mesh.triangles[other]);
            corners.iter().all(|corner| mesh.corners(mesh.triangles[triangle]).contains(corner))
        };
        let blocks = |other: usize| layers[other] == layers[triangle] && !is_own_back(other);
        let next = self.own_bvh.first_hit(point, outward, 2.0 * self.reach, blocks);
        next.map_or(self.reach, |(_, distance)| distance / 2.0)
    }
}

/// The barycentric weights at which a line crosses a triangle.
fn crossing(mesh: &Mesh, triangle: usize, point: Vec3, direction: Vec3) -> Vec3 {
    let corners @ [a, b, c] = mesh.corners(mesh.triangles[triangle]);
    let normal = (b - a).cross(c - a);
    let distance = (a - point).dot(normal) / direction.dot(normal);
    closest_on_triangle(point + direction * distance, corners).0
}

/// An alpha that passes a cutoff of ½ if `coverage` passes `threshold`. A fixed threshold would lose
/// wires and leaves that are thinner than a texel.
fn dithered(coverage: f32, threshold: f32) -> f32 {
    let threshold = threshold.clamp(0.01, 0.99);
    if coverage < threshold {
        0.5 * coverage / threshold
    } else {
        0.5 + 0.5 * (coverage - threshold) / (1.0 - threshold)
    }
}

/// Roberts's low-discrepancy dither, from 0 to 1.
fn r2_sequence(x: usize, y: usize) -> f32 {
    (x as f64 * 0.754_877_666 + y as f64 * 0.569_840_291).fract() as f32
}

/// White noise from 0 to 1.
fn noise(seed: usize) -> f32 {
    fastrand::Rng::with_seed(seed as u32 as u64).f32()
}
