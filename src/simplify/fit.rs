//! Moves a level's points so that it lies closest to the source, in both directions.
//!
//! Each round ties samples on either surface to their closest points on the other, then lowers
//! the ties' weighted squared lengths. A tie that stays among the longest gains weight, as in
//! Lawson's algorithm, which trades a little mean error for much of the maximum.

use glam::Vec3A;

use super::Source;
use super::lineage::Lineage;
use super::planes::Planes;
use super::quadric::Quadric;
use super::surface::Surface;
use super::ties::{Sheet, Tie, Ties};
use crate::progress::{Cancelled, Progress};

const ROUNDS: usize = 10;
/// The rounds before which peaks are sought. Once is too few, since lowering some raises others.
const PEAK_ROUNDS: [usize; 2] = [3, 6];
const SWEEPS_PER_ROUND: usize = 3;
/// A tie longer than this many mean lengths may be a stuck walk, so a search checks it.
const DOUBT: f32 = 3.0;
/// A point moves at most this share of its longest tie in a round. Ties do not resist sliding,
/// so with more, points slide off ridges and the maximum error rises.
const REACH: f32 = 0.5;
/// What is left of that after each round from the first search for peaks on. Late long moves
/// would make new peaks that nothing sees.
const COOLING: f32 = 0.85;
/// A share of a point's stiffness that holds it back in every direction.
const DAMPING: f32 = 0.02;
/// The sweeps' steps are too cautious by a factor of one to four, so they are lengthened.
const OVERRELAXATION: f32 = 1.5;
/// 60°: how far a face may turn in the whole fit.
const MIN_TURN_COSINE: f32 = 0.5;

pub fn fit(
    source: &Source,
    reference: &Sheet,
    surface: &mut Surface,
    lineage: &mut Lineage,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let mut level = Sheet::new(surface);
    let start = Start::new(source, surface, &level);
    let mut ties = Ties::new(source, reference, &level, surface, lineage);
    ties.renew(source, reference, &level, f32::INFINITY, progress)?;
    ties.prune(2 * surface.triangles.len() + 500);

    let (mut least, mut best) = (f32::INFINITY, start.positions.clone());
    for round in 0..=ROUNDS {
        if PEAK_ROUNDS.contains(&round) {
            ties.add_peaks(source, reference, &level, progress)?;
            least = f32::INFINITY;
        }
        ties.renew(source, reference, &level, ties.mean_length() * DOUBT, progress)?;
        let longest = ties.all.iter().map(|tie| tie.length).fold(1e-12, f32::max);
        if longest * ties.mean_length() < least {
            least = longest * ties.mean_length();
            best.clone_from(&surface.positions);
        }
        if round < ROUNDS {
            boost_longest(&mut ties.all, longest, surface.triangles.len());
            let before = surface.positions.clone();
            relax(surface, &ties.all, &start);
            let reach = REACH * COOLING.powi(round.saturating_sub(PEAK_ROUNDS[0]) as i32);
            rein_in(surface, &ties.all, &before, reach);
            undo_flips(surface, &start.normals, &before);
            level.follow(surface);
            progress.advance(1.0 / ROUNDS as f32)?;
        }
    }
    surface.positions = best;
    for ((quadric, &new), old) in
        surface.quadrics.iter_mut().zip(&surface.positions).zip(start.positions)
    {
        *quadric = quadric.about(new - old);
    }
    Ok(())
}

/// The level before the fit.
struct Start {
    positions: Vec<Vec3A>,
    normals: Vec<Vec3A>,
    /// What ties cannot see: the cost to seams and attributes of leaving `positions`, if any.
    appearance: Vec<Quadric>,
}

impl Start {
    fn new(source: &Source, surface: &Surface, level: &Sheet) -> Self {
        let edge = surface.typical_edge();
        let (mut appearance, _) =
            Planes { source, surface, fans: level.fans(), edge }.of_appearance();
        // Quadrics count the area three times over. The ties' weights sum to two.
        let area = (edge * edge * surface.triangles.len() as f32 / 2.0).max(1e-20);
        appearance.iter_mut().for_each(|quadric| *quadric = quadric.scaled(2.0 / (3.0 * area)));
        let normals = surface.triangles.iter().map(|&t| surface.normal(t).normalize_or_zero());
        Self { positions: surface.positions.clone(), normals: normals.collect(), appearance }
    }
}

/// Ties of over half the greatest length gain weight, and faster the more they have gained.
fn boost_longest(ties: &mut [Tie], longest: f32, triangle_count: usize) {
    let unit = 0.7 / triangle_count as f32;
    for tie in ties {
        tie.boost += (2.0 * tie.length / longest - 1.0).max(0.0) * (unit + tie.boost / 2.0);
    }
}

/// A few Jacobi sweeps. Charging each corner for a tie by its barycentric share overestimates
/// the curvature, so that the steps cannot diverge although all points move at once.
fn relax(surface: &mut Surface, ties: &[Tie], start: &Start) {
    let weight = |tie: &Tie| (tie.weight + tie.boost) * tie.importance * tie.importance;
    let active = || ties.iter().filter(|tie| weight(tie) > 0.0);
    let mut stiffness = start.appearance.clone();
    stiffness.resize(surface.positions.len(), Quadric::default());
    for tie in active() {
        let plane = Quadric::square_of(tie.direction, 0.0, weight(tie));
        for (corner, point) in surface.triangles[tie.triangle as usize].into_iter().enumerate() {
            stiffness[point as usize] += plane.scaled(tie.barycentrics[corner]);
        }
    }
    for _ in 0..SWEEPS_PER_ROUND {
        let mut slopes = vec![Vec3A::ZERO; surface.positions.len()];
        for (point, quadric) in start.appearance.iter().enumerate() {
            slopes[point] = quadric.times(surface.positions[point] - start.positions[point]);
        }
        for tie in active() {
            let points = surface.triangles[tie.triangle as usize];
            let [a, b, c] = surface.corner_positions(points);
            let gap = a - tie.goal + (b - a) * tie.barycentrics.y + (c - a) * tie.barycentrics.z;
            let slope = tie.direction * (weight(tie) * tie.direction.dot(gap));
            for (corner, point) in points.into_iter().enumerate() {
                slopes[point as usize] += slope * tie.barycentrics[corner];
            }
        }
        for point in (0..slopes.len()).filter(|&point| !surface.locked[point]) {
            let step = stiffness[point].with_linear(slopes[point]).minimum(DAMPING);
            surface.positions[point] += step * OVERRELAXATION;
        }
    }
}

fn rein_in(surface: &mut Surface, ties: &[Tie], before: &[Vec3A], share: f32) {
    let mut longest = vec![0f32; before.len()];
    for tie in ties {
        let length = tie.length / tie.importance;
        for point in surface.triangles[tie.triangle as usize] {
            longest[point as usize] = longest[point as usize].max(length);
        }
    }
    for ((position, &before), longest) in surface.positions.iter_mut().zip(before).zip(longest) {
        // What fits to within rounding stays exactly where it is.
        let reach = if longest > 1e-6 { longest * share } else { 0.0 };
        *position = before + (*position - before).clamp_length_max(reach);
    }
}

/// Puts back the points of faces that have turned too far from how they lay before the fit.
fn undo_flips(surface: &mut Surface, normals: &[Vec3A], before: &[Vec3A]) {
    let mut has_undone = true;
    while std::mem::take(&mut has_undone) {
        for (&triangle, &normal) in surface.triangles.iter().zip(normals) {
            let now = surface.normal(triangle);
            if now.dot(normal) < MIN_TURN_COSINE * now.length() {
                for point in triangle.map(|point| point as usize) {
                    has_undone |= surface.positions[point] != before[point];
                    surface.positions[point] = before[point];
                }
            }
        }
    }
}
