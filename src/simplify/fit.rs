//! Moves a level's points to minimise its two-sided distance to the source, after Hoppe et al.
//! 1993, "Mesh Optimization".
//!
//! Each round pairs samples on either surface with their closest points on the other, then lowers
//! the pairs' weighted squared lengths. A pair that stays among the longest gains weight, as in
//! Lawson's algorithm, which trades a little mean error for much of the maximum.

use glam::Vec3A;

use super::SourceMesh;
use super::correspondences::{Correspondence, Correspondences, QuerySurface};
use super::history::CollapseHistory;
use super::plane_quadrics::QuadricBuilder;
use super::quadric::Quadric;
use super::surface::WorkingSurface;
use crate::progress::{Cancelled, Progress};

const ROUNDS: usize = 10;
/// The rounds before which pairs are added at peaks of the distance. Once is too few, since
/// lowering some peaks raises others.
const PEAK_ROUNDS: [usize; 2] = [3, 6];
const SWEEPS_PER_ROUND: usize = 3;
/// A pair longer than this many mean lengths may come from a stuck walk, so a BVH search checks it.
const SEARCH_BEYOND_MEANS: f32 = 3.0;
/// In a round, a point moves at most this fraction of its longest pair. Pairs do not resist
/// sliding, so with more, points slide off ridges and the maximum error rises.
const MAX_STEP: f32 = 0.5;
/// The factor on [`MAX_STEP`] for each round after the first search for peaks. Late long moves would
/// make new peaks that no sample sees.
const STEP_DECAY: f32 = 0.85;
/// The fraction of a point's stiffness that resists movement in every direction.
const DAMPING: f32 = 0.02;
/// The sweeps' steps are too cautious by a factor of one to four, so they are lengthened.
const OVERRELAXATION: f32 = 1.5;
/// A round is not kept if its longest pair is over this many times the longest before the fit, as when
/// a wire swells into blades. It is above 1 because the first samples miss the peaks.
const MAX_GROWTH: f32 = 1.15;
/// The cosine of 60°, the most that a face may rotate in the whole fit.
const MIN_ROTATION_COSINE: f32 = 0.5;

/// Fits `surface` to `reference`, and keeps the round with the least product of mean and maximum
/// error. Returns the greatest distance that was sampled before the fit.
pub fn fit(
    source: &SourceMesh,
    reference: &QuerySurface,
    surface: &mut WorkingSurface,
    history: &mut CollapseHistory,
    progress: &Progress,
) -> Result<f32, Cancelled> {
    let mut level = QuerySurface::new(surface);
    let start = InitialLevel::new(source, surface, &level);
    let mut pairs = Correspondences::new(source, reference, &level, surface, history);
    pairs.update_closest_points(source, reference, &level, f32::INFINITY, progress)?;
    let plausible = pairs.estimate_max_length(source, reference, &level, progress)?;
    pairs.prune(2 * surface.triangles.len() + 500);

    let mut distance = 0.0;
    let mut max_longest = 0.0;
    let mut best_score = f32::INFINITY;
    let mut best = start.positions.clone();
    for round in 0..=ROUNDS {
        if PEAK_ROUNDS.contains(&round) {
            pairs.add_peaks(source, reference, &level, progress)?;
            best_score = f32::INFINITY;
            best.clone_from(&start.positions);
        }
        let search_beyond = (SEARCH_BEYOND_MEANS * pairs.mean_length()).min(plausible);
        pairs.update_closest_points(source, reference, &level, search_beyond, progress)?;
        let longest = pairs.max_length();
        if round == 0 {
            let lengths = pairs.all.iter().map(|pair| pair.length / pair.importance);
            distance = lengths.fold(0.0, f32::max);
            max_longest = MAX_GROWTH * longest;
        }
        if longest <= max_longest && longest * pairs.mean_length() < best_score {
            best_score = longest * pairs.mean_length();
            best.clone_from(&surface.positions);
        }
        if round < ROUNDS {
            boost_longest(&mut pairs.all, longest, surface.triangles.len());
            let before = surface.positions.clone();
            relax(surface, &pairs.all, &start);
            let max_step = MAX_STEP * STEP_DECAY.powi(round.saturating_sub(PEAK_ROUNDS[0]) as i32);
            clamp_steps(surface, &pairs.all, &before, max_step);
            undo_flips(surface, &start.normals, &before);
            level.refit(surface);
            progress.advance(1.0 / ROUNDS as f32)?;
        }
    }
    surface.positions = best;
    for ((quadric, &new), old) in
        surface.quadrics.iter_mut().zip(&surface.positions).zip(start.positions)
    {
        *quadric = quadric.recentered(new - old);
    }
    Ok(distance)
}

/// The level before the fit.
struct InitialLevel {
    positions: Vec<Vec3A>,
    normals: Vec<Vec3A>,
    /// For each point, the cost to seams and attributes of leaving `positions`, which distances do
    /// not measure. Empty for a mesh without either.
    appearance: Vec<Quadric>,
}

impl InitialLevel {
    fn new(source: &SourceMesh, surface: &WorkingSurface, level: &QuerySurface) -> Self {
        let edge = surface.typical_edge();
        let (mut appearance, _) =
            QuadricBuilder { source, surface, adjacency: level.adjacency(), edge }
                .appearance_quadrics();
        // Quadrics count the area three times over, and the pairs' weights sum to two.
        let area = (edge * edge * surface.triangles.len() as f32 / 2.0).max(1e-20);
        for quadric in &mut appearance {
            *quadric = quadric.scaled(2.0 / (3.0 * area));
        }
        let normals = surface.triangles.iter().map(|&t| surface.normal(t).normalize_or_zero());
        Self { positions: surface.positions.clone(), normals: normals.collect(), appearance }
    }
}

/// Adds weight to pairs of over half the greatest length, faster the more they have already gained.
fn boost_longest(pairs: &mut [Correspondence], longest: f32, triangle_count: usize) {
    let unit = 0.7 / triangle_count as f32;
    for pair in pairs {
        pair.boost += (2.0 * pair.length / longest - 1.0).max(0.0) * (unit + pair.boost / 2.0);
    }
}

/// Runs a few Jacobi sweeps. Charging each corner for a pair by its barycentric weight
/// overestimates the curvature, so that the steps cannot diverge although all points move at once.
fn relax(surface: &mut WorkingSurface, pairs: &[Correspondence], start: &InitialLevel) {
    let weight =
        |pair: &Correspondence| (pair.weight + pair.boost) * pair.importance * pair.importance;
    let active = || pairs.iter().filter(|pair| weight(pair) > 0.0);
    let mut stiffness = start.appearance.clone();
    stiffness.resize(surface.positions.len(), Quadric::default());
    for pair in active() {
        let plane = Quadric::square_of(pair.direction, 0.0, weight(pair));
        for (corner, point) in surface.triangles[pair.triangle as usize].into_iter().enumerate() {
            stiffness[point as usize] += plane.scaled(pair.barycentrics[corner]);
        }
    }
    for _ in 0..SWEEPS_PER_ROUND {
        let mut gradients = vec![Vec3A::ZERO; surface.positions.len()];
        for (point, quadric) in start.appearance.iter().enumerate() {
            gradients[point] =
                quadric.apply_matrix(surface.positions[point] - start.positions[point]);
        }
        for pair in active() {
            let points = surface.triangles[pair.triangle as usize];
            let [a, b, c] = surface.corner_positions(points);
            let gap =
                a - pair.target + (b - a) * pair.barycentrics.y + (c - a) * pair.barycentrics.z;
            let gradient = pair.direction * (weight(pair) * pair.direction.dot(gap));
            for (corner, point) in points.into_iter().enumerate() {
                gradients[point as usize] += gradient * pair.barycentrics[corner];
            }
        }
        for point in (0..gradients.len()).filter(|&point| !surface.locked[point]) {
            let step = stiffness[point].with_linear(gradients[point]).minimizer(DAMPING);
            surface.positions[point] += step * OVERRELAXATION;
        }
    }
}

/// Limits each point's move from `before` to `share` of the longest pair on its triangles.
fn clamp_steps(
    surface: &mut WorkingSurface,
    pairs: &[Correspondence],
    before: &[Vec3A],
    share: f32,
) {
    let mut longest = vec![0f32; before.len()];
    for pair in pairs {
        let length = pair.length / pair.importance;
        for point in surface.triangles[pair.triangle as usize] {
            longest[point as usize] = longest[point as usize].max(length);
        }
    }
    for ((position, &before), longest) in surface.positions.iter_mut().zip(before).zip(longest) {
        // A point that fits to within rounding stays exactly where it is.
        let max_step = if longest > 1e-6 { longest * share } else { 0.0 };
        *position = before + (*position - before).clamp_length_max(max_step);
    }
}

/// Restores the points of faces that have rotated too far from their normals before the fit.
fn undo_flips(surface: &mut WorkingSurface, normals: &[Vec3A], before: &[Vec3A]) {
    let mut has_undone = true;
    while std::mem::take(&mut has_undone) {
        for (&triangle, &normal) in surface.triangles.iter().zip(normals) {
            let now = surface.normal(triangle);
            if now.dot(normal) < MIN_ROTATION_COSINE * now.length() {
                for point in triangle.map(|point| point as usize) {
                    has_undone |= surface.positions[point] != before[point];
                    surface.positions[point] = before[point];
                }
            }
        }
    }
}
