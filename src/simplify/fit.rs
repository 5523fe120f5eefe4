//! Moves a level's points so that it lies closest to the source, in both directions.
//!
//! Each round ties samples on either surface to their closest points on the other, then lowers
//! the ties' weighted squared lengths. A tie that stays among the longest gains weight, as in
//! Lawson's algorithm, which trades a little mean error for much of the maximum.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Source;
use super::quadric::Quadric;
use super::surface::Surface;
use crate::mesh::distance::SurfaceIndex;
use crate::progress::{Cancelled, Progress};

const PARALLEL_TIES: usize = 256;

/// The source's surface, in its frame.
pub struct Reference {
    index: SurfaceIndex,
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    origins: Vec<u32>,
}

impl Reference {
    pub fn new(_source: &Source, surface: &Surface) -> Self {
        let positions: Vec<_> = surface.positions.iter().map(|&position| position.into()).collect();
        let index = SurfaceIndex::new(&positions, &surface.triangles);
        Self {
            index,
            positions,
            triangles: surface.triangles.clone(),
            origins: surface.origins.clone(),
        }
    }
}

/// A place on the level, and the place on the source where it should be.
#[derive(Clone, Copy, Default)]
struct Tie {
    goal: Vec3A,
    /// The tie resists only along this, so that the level can slide over the source.
    direction: Vec3A,
    barycentrics: Vec3A,
    triangle: u32,
    piece: u32,
    length: f32,
    weight: f32,
    /// The weight that it has gained by being long.
    boost: f32,
    importance: f32,
}

pub fn fit(
    source: &Source,
    reference: &Reference,
    surface: &mut Surface,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let rounds = 8.0f32 as usize;
    let start = surface.positions.clone();
    let normals: Vec<_> =
        surface.triangles.iter().map(|&t| surface.normal(t).normalize_or_zero()).collect();
    let pieces: Vec<_> = surface.origins.iter().map(|&origin| source.piece_of(origin)).collect();
    let mut inward = source_samples(source, reference, surface, &pieces);
    let mut outward = level_samples(source, surface, &pieces);
    for round in 0..rounds {
        let positions: Vec<_> = surface.positions.iter().map(|&position| position.into()).collect();
        let level = SurfaceIndex::new(&positions, &surface.triangles);
        inward.par_iter_mut().with_min_len(PARALLEL_TIES).try_for_each(|tie| {
            if let Some(closest) = level.closest_among(tie.goal.into(), |t| pieces[t] == tie.piece)
            {
                (tie.triangle, tie.barycentrics) =
                    (closest.triangle as u32, closest.barycentrics.into());
                tie.aim(surface);
            }
            progress.advance(0.0)
        })?;
        outward.par_iter_mut().with_min_len(PARALLEL_TIES).try_for_each(|tie| {
            let is_own = |t: usize| source.piece_of(reference.origins[t]) == tie.piece;
            if let Some(closest) = reference.index.closest_among(tie.place(surface).into(), is_own)
            {
                tie.goal = closest.position.into();
                tie.aim(surface);
            }
            progress.advance(0.0)
        })?;
        let _ = round;
        reweigh(&mut inward, &mut outward);
        let before = surface.positions.clone();
        relax(surface, &inward, &outward);
        undo_flips(surface, &normals, &before);
        progress.advance(1.0 / rounds as f32)?;
    }
    for ((quadric, &new), old) in surface.quadrics.iter_mut().zip(&surface.positions).zip(start) {
        *quadric = quadric.about(new - old);
    }
    Ok(())
}

impl Tie {
    fn place(&self, surface: &Surface) -> Vec3A {
        let [a, b, c] = surface.corner_positions(surface.triangles[self.triangle as usize]);
        a + (b - a) * self.barycentrics.y + (c - a) * self.barycentrics.z
    }

    fn aim(&mut self, surface: &Surface) {
        let gap = self.goal - self.place(surface);
        self.length = gap.length();
        self.direction = match self.length > 1e-6 {
            true => gap / self.length,
            false => surface.normal(surface.triangles[self.triangle as usize]).normalize_or_zero(),
        };
    }
}

fn spread(index: usize) -> Vec3A {
    let (u, v) = (
        (index as f64 * 0.754_877_666_246_692_7 + 0.3).fract() as f32,
        (index as f64 * 0.569_840_290_998_053_2 + 0.3).fract() as f32,
    );
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    Vec3A::new(1.0 - u - v, u, v)
}

fn source_samples(
    source: &Source,
    reference: &Reference,
    surface: &Surface,
    pieces: &[u32],
) -> Vec<Tie> {
    let present: FxHashSet<_> = pieces.iter().copied().collect();
    let mut ties = Vec::new();
    let corners = |t: &[u32; 3]| t.map(|p| Vec3A::from(reference.positions[p as usize]));
    let area = |t: &[u32; 3]| {
        let [a, b, c] = corners(t);
        (b - a).cross(c - a).length() / 2.0
    };
    let total: f32 = reference.triangles.iter().map(|t| f64::from(area(t))).sum::<f64>() as f32;
    let count = surface.triangles.len() as f32 * 3.0f32;
    let mut seen = vec![false; reference.positions.len()];
    let mut owed = 0.5;
    for (triangle, &origin) in reference.triangles.iter().zip(&reference.origins) {
        let piece = source.piece_of(origin);
        if !present.contains(&piece) {
            continue;
        }
        let importance = source.weight(origin).sqrt();
        let [a, b, c] = corners(triangle);
        let tie = Tie { piece, importance, ..Tie::default() };
        owed += area(triangle) / total * count;
        while owed >= 1.0 {
            owed -= 1.0;
            let w = spread(ties.len());
            ties.push(Tie { goal: a * w.x + b * w.y + c * w.z, weight: 0.5 / count, ..tie });
        }
        for &point in triangle {
            if !std::mem::replace(&mut seen[point as usize], true) {
                ties.push(Tie {
                    goal: reference.positions[point as usize].into(),
                    weight: 0.5 / reference.positions.len() as f32,
                    ..tie
                });
            }
        }
    }
    ties
}

fn level_samples(source: &Source, surface: &Surface, pieces: &[u32]) -> Vec<Tie> {
    let total: f32 = surface.triangles.iter().map(|&t| surface.normal(t).length()).sum();
    let mut ties = Vec::new();
    let mut seen = vec![false; surface.positions.len()];
    for (index, &triangle) in surface.triangles.iter().enumerate() {
        let share = surface.normal(triangle).length() / total.max(1e-30);
        let importance = source.weight(surface.origins[index]).sqrt();
        let tie = Tie {
            triangle: index as u32,
            piece: pieces[index],
            importance,
            weight: share * 0.3,
            ..Tie::default()
        };
        ties.push(Tie { barycentrics: Vec3A::splat(1.0 / 3.0), weight: share * 0.5, ..tie });
        for corner in 0..3 {
            if triangle[corner] < triangle[(corner + 1) % 3] {
                ties.push(Tie {
                    barycentrics: (Vec3A::AXES[corner] + Vec3A::AXES[(corner + 1) % 3]) / 2.0,
                    ..tie
                });
            }
            if !std::mem::replace(&mut seen[triangle[corner] as usize], true) {
                ties.push(Tie { barycentrics: Vec3A::AXES[corner], weight: share * 0.15, ..tie });
            }
        }
    }
    ties
}

fn reweigh(inward: &mut [Tie], outward: &mut [Tie]) {
    let longest =
        inward.iter().chain(&*outward).map(|tie| tie.length * tie.importance).fold(1e-12, f32::max);
    let unit = 1.0 / inward.len().min(outward.len()) as f32;
    for tie in inward.iter_mut().chain(outward) {
        let excess = (tie.length * tie.importance / longest - 0.5f32).max(0.0) / (1.0 - 0.5f32);
        tie.boost += excess * (unit * 2.0f32 + tie.boost * 0.5f32);
    }
}

fn relax(surface: &mut Surface, inward: &[Tie], outward: &[Tie]) {
    let ties = || inward.iter().chain(outward);
    let weight = |tie: &Tie| (tie.weight + tie.boost) * tie.importance * tie.importance;
    let mut stiffness = vec![Quadric::default(); surface.positions.len()];
    for tie in ties() {
        let plane = Quadric::square_of(tie.direction, 0.0, weight(tie));
        for (point, share) in
            surface.triangles[tie.triangle as usize].into_iter().zip(tie.barycentrics.to_array())
        {
            stiffness[point as usize] += plane.scaled(share);
        }
    }
    for _ in 0..3.0f32 as usize {
        let mut slopes = vec![Vec3A::ZERO; surface.positions.len()];
        for tie in ties() {
            let pull =
                tie.direction * (weight(tie) * tie.direction.dot(tie.place(surface) - tie.goal));
            for (point, share) in surface.triangles[tie.triangle as usize]
                .into_iter()
                .zip(tie.barycentrics.to_array())
            {
                slopes[point as usize] += pull * share;
            }
        }
        for (point, position) in
            surface.positions.iter_mut().enumerate().filter(|(p, _)| !surface.locked[*p])
        {
            *position +=
                stiffness[point].with_linear(slopes[point]).minimum(Vec3A::ZERO, 0.02f32) * 1.5f32;
        }
    }
}

fn undo_flips(surface: &mut Surface, normals: &[Vec3A], before: &[Vec3A]) {
    loop {
        let mut has_undone = false;
        for (index, &normal) in normals.iter().enumerate() {
            let triangle = surface.triangles[index];
            let now = surface.normal(triangle);
            if now.dot(normal) < 0.5f32 * now.length() {
                for point in triangle.map(|point| point as usize) {
                    has_undone |= surface.positions[point] != before[point];
                    surface.positions[point] = before[point];
                }
            }
        }
        if !has_undone {
            return;
        }
    }
}
