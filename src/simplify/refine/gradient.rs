//! How one view's difference changes as the level's points move and its normals turn.
//!
//! The difference is a sum of lengths, not of their squares, so it prefers a few wrong pixels to
//! many slightly wrong ones. It is minimised as least squares, with each pixel weighted by the
//! reciprocal of its length.

use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::Corners;
use crate::raster::{Appearance, Comparison, Fragment, Picture, VisibilityBuffer};
use crate::simplify::SourceMesh;
use crate::simplify::quadric::Quadric;

/// A difference below this is weighted as if it were this, or matching pixels would freeze all
/// around them.
const NEGLIGIBLE_DIFFERENCE: f32 = 0.01;
/// The share of an edge's squared contrast that is left after the blur.
const BLURRED_CONTRAST: f32 = 0.2;
/// The weight of the difference at a quarter of the resolution. It keeps the coverage of what is too
/// thin to be matched sample by sample.
const COARSE_WEIGHT: f32 = 0.7;
/// The weight of the whole view's coverage. Without it wires fade, since a wire that is a little out of
/// place differs less from the source the thinner it is. With three times as much, they oscillate.
const COVERAGE_WEIGHT: f32 = 3.0;
/// How far a buried surface is pulled past the one above it, in samples.
const LAYER_GAP: f32 = 0.1;
/// A surface that is buried deeper than this many samples is not brought back on top.
const MAX_BURIED_DEPTH: f32 = 6.0;

pub struct Gradient {
    /// For each point, the difference as a function of its movement, in units of samples.
    pub points: Vec<Quadric>,
    /// For each corner, the gradient by its normal, and in w the curvature.
    pub normals: Vec<Vec4>,
    /// The sum of the pixels' differences.
    pub difference: f32,
}

/// The terms of one view, for each sample.
struct Samples<'a> {
    comparison: &'a Comparison<'a>,
    fragments: Vec<Option<Fragment>>,
    /// The weight of the squared difference.
    weights: Vec<f32>,
    /// The gradient by the sample's appearance.
    gradients: Picture,
}

/// For each pixel of a blurred difference, the weight of its square, and the gradient of the
/// weighted sum by that pixel before the blur.
fn weights_and_gradients(difference: &Picture) -> (Vec<f32>, Picture) {
    let weight = |pixel: &Appearance| (pixel.length() + NEGLIGIBLE_DIFFERENCE).recip();
    let weights: Vec<_> = difference.pixels.iter().map(weight).collect();
    let weighted = difference.pixels.iter().zip(&weights).map(|(&pixel, &weight)| pixel * weight);
    let gradients = Picture { width: difference.width, pixels: weighted.collect() }.blurred();
    (weights, gradients)
}

impl<'a> Samples<'a> {
    fn of(comparison: &'a Comparison<'a>) -> Self {
        let (mut weights, mut gradients) = weights_and_gradients(&comparison.difference);
        let coarse = comparison.difference.halved().halved().blurred();
        let (coarse_weights, coarse_gradients) = weights_and_gradients(&coarse);
        let width = gradients.width;
        for (y, row) in weights.chunks_mut(width).enumerate() {
            for (x, weight) in row.iter_mut().enumerate() {
                let pixel = y / 4 * coarse.width + x / 4;
                *weight += coarse_weights[pixel] * COARSE_WEIGHT / 4.0;
                gradients.pixels[y * width + x] += coarse_gradients.pixels[pixel] * COARSE_WEIGHT;
            }
        }
        let covered =
            |picture: &Picture| picture.pixels.iter().map(|pixel| pixel.color.w).sum::<f32>();
        let wanted = covered(&comparison.source.picture);
        let found = covered(&comparison.level_picture);
        let surplus = (found - wanted) / found.max(wanted).max(1.0);
        for gradient in &mut gradients.pixels {
            gradient.color.w += COVERAGE_WEIGHT * surplus;
        }
        Self { comparison, fragments: comparison.level.fragments(), weights, gradients }
    }
}

impl Gradient {
    pub fn of(
        comparison: &Comparison,
        source: &SourceMesh,
        corners: &Corners,
        point_count: usize,
    ) -> Self {
        let samples = Samples::of(comparison);
        let mut gradient = Self {
            points: vec![Quadric::default(); point_count],
            normals: vec![Vec4::ZERO; corners.mesh.vertices.len()],
            difference: comparison.difference.pixels.iter().map(|pixel| pixel.length()).sum(),
        };
        gradient.add_shading(&samples);
        gradient.add_edges(&samples, &corners.points);
        gradient.add_layer_order(&samples, source, corners);
        gradient
    }

    /// The gradient of the picture's edges alone. `triangles` holds each triangle's points.
    pub fn of_edges(comparison: &Comparison, triangles: &[[u32; 3]], point_count: usize) -> Self {
        let points = vec![Quadric::default(); point_count];
        let mut gradient = Self { points, normals: Vec::new(), difference: 0.0 };
        gradient.add_edges(&Samples::of(comparison), triangles);
        gradient
    }

    pub fn sum(mut self, other: Self) -> Self {
        for (own, other) in self.points.iter_mut().zip(other.points) {
            *own += other;
        }
        for (own, other) in self.normals.iter_mut().zip(other.normals) {
            *own += other;
        }
        self.difference += other.difference;
        self
    }

    fn add_shading(&mut self, samples: &Samples) {
        for (sample, fragment) in samples.fragments.iter().enumerate() {
            let Some(fragment) = fragment else { continue };
            let sensitivity =
                samples.comparison.level_picture.pixels[sample].shading.truncate().length();
            let signed = if fragment.is_front { sensitivity } else { -sensitivity };
            let curvature = samples.weights[sample] * sensitivity * sensitivity;
            let term = (samples.gradients.pixels[sample].shading * signed).with_w(curvature);
            for (corner, weight) in fragment.weights.to_array().into_iter().enumerate() {
                self.normals[3 * fragment.triangle as usize + corner] += term * weight;
            }
        }
    }

    /// Takes the change between each two neighbouring samples for an edge, which moves with the
    /// nearer of them. That covers silhouettes, creases, textures and alpha masks alike.
    fn add_edges(&mut self, samples: &Samples, triangles: &[[u32; 3]]) {
        let Comparison { level, level_picture, .. } = samples.comparison;
        let view = &level.view;
        for first in 0..view.sample_count() - view.width {
            let right = (first + 1, view.right, Vec2::X);
            for (second, axis, step) in [right, (first + view.width, view.up, Vec2::Y)] {
                let nearer =
                    if level.nearness[first] > level.nearness[second] { first } else { second };
                let Some(fragment) = samples.fragments[nearer] else { continue };
                let contrast = level_picture.pixels[first] - level_picture.pixels[second];
                let weight = samples.weights[first].midpoint(samples.weights[second]);
                let curvature = weight * contrast.dot(contrast) * BLURRED_CONTRAST;
                if curvature > 1e-6 {
                    let gradients = &samples.gradients.pixels;
                    let slope = (gradients[first] + gradients[second]).dot(contrast) / 2.0;
                    // The edge is charged to the side of the triangle that it lies on, or the two
                    // sides of a thin wire would cancel.
                    let at = Vec2::new((first % view.width) as f32, (first / view.width) as f32);
                    let fragment = level.fragment_near(fragment.triangle, at + step / 2.0);
                    self.pull(triangles, fragment, axis, -slope / curvature, curvature);
                }
            }
        }
    }

    /// Where the component that the source shows lies just under another, pulls the two past each
    /// other. Edges cannot do that, since a buried surface has none in the picture.
    fn add_layer_order(&mut self, samples: &Samples, source: &SourceMesh, corners: &Corners) {
        let Comparison { views, level, source: reference, level_picture, .. } = samples.comparison;
        let misplaced = |(sample, fragment): (usize, &Option<Fragment>)| {
            let wanted = source.layer_of(reference.triangles[sample]?);
            (corners.components[fragment.as_ref()?.triangle as usize] != wanted).then_some(wanted)
        };
        let wanted: Vec<_> = samples.fragments.iter().enumerate().map(misplaced).collect();
        if wanted.iter().all(Option::is_none) {
            return;
        }
        let buried = VisibilityBuffer::draw_where(
            views.raster_mesh(&corners.mesh),
            &level.view,
            |sample, triangle| wanted[sample] == Some(corners.components[triangle]),
        );
        let buried_picture = Picture::of(&buried);
        for (sample, (&upper, lower)) in
            samples.fragments.iter().zip(buried.fragments()).enumerate()
        {
            let (Some(upper), Some(lower)) = (upper, lower) else { continue };
            let depth = level.nearness[sample] - buried.nearness[sample];
            let difference = |picture: &Picture| {
                (picture.pixels[sample] - reference.picture.pixels[sample]).length()
            };
            let gain = difference(level_picture) - difference(&buried_picture);
            if gain <= 0.0 || depth > MAX_BURIED_DEPTH {
                continue;
            }
            for (fragment, sign) in [(lower, 1.0), (upper, -1.0)] {
                let corners_of = corners.mesh.triangles[fragment.triangle as usize];
                let normal = corners.mesh.area_normal(corners_of).normalize_or_zero();
                let facing = normal.dot(level.view.to_eye);
                let distance = depth * facing.abs() + LAYER_GAP;
                let curvature = gain / (distance * distance + LAYER_GAP);
                self.pull(
                    &corners.points,
                    fragment,
                    normal * facing.signum() * sign,
                    distance / 2.0,
                    curvature,
                );
            }
        }
    }

    /// Adds a term that is least when the fragment has moved `distance` along `direction`. Each
    /// corner is charged by its barycentric weight, which overestimates the curvature, so that the
    /// steps cannot diverge although all points move at once.
    fn pull(
        &mut self,
        triangles: &[[u32; 3]],
        fragment: Fragment,
        direction: Vec3,
        distance: f32,
        curvature: f32,
    ) {
        let term = Quadric::square_of(Vec3A::from(direction), -distance, curvature);
        let points = triangles[fragment.triangle as usize];
        for (point, weight) in points.into_iter().zip(fragment.weights.to_array()) {
            self.points[point as usize] += term.scaled(weight);
        }
    }
}
