//! Fits the texels to pictures of the source.
//!
//! Where the two shapes differ, each view sees another part of the source through a texel, and the
//! mean of them is a blur. So two things are done differently. Only the *blurred* difference between
//! the pictures is corrected, which leaves the rays' fine detail as it is. And the sum of its lengths
//! is minimised, not that of their squares, so a texel takes the value that most views agree on. That
//! is done by iteratively reweighted least squares.

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{Atlas, BakeSource, Layer, Layout, Maps, Texel};
use crate::mesh::{Alpha, Material, Mesh, Poses, Vertices};
use crate::progress::{Cancelled, Progress};
use crate::raster::{
    Fragment, MaterialSamplers, OrthoView, Picture, RasterMesh, SourceViews, VisibilityBuffer,
    view_directions, view_of_turn,
};

const STEPS: usize = 6;
const VIEWS_PER_STEP: usize = 8;
/// The share of the earlier steps' weight that a step keeps, so that the result averages over them.
const MEMORY: f32 = 0.7;
/// A difference below this is weighted as if it were this, or one view that matches would hold a
/// texel against all others.
const NEGLIGIBLE_DIFFERENCE: f32 = 0.02;
/// Coverage has only two values to choose between, so it is matched on average, with this one weight.
const COVERAGE_WEIGHT: f32 = 5.0;
/// The weight that holds a texel at the rays' value, so that it does not follow one grazing view.
const DAMPING: f32 = 3.0;
/// How far behind the nearest surface a texel may seem to be and still be seen, in samples, if that
/// surface is of its own chart and if not. A texel just under another layer would take every
/// correction that is meant for that layer, and run away.
const DEPTH_TOLERANCE: f32 = 1.5;
const DEPTH_TOLERANCE_ACROSS_CHARTS: f32 = 0.2;

/// How the mesh's picture should change in one view.
struct Residual {
    view: OrthoView,
    /// The mesh's positions in this view's pose.
    positions: Vec<Vec3>,
    /// The depth of the mesh, as [`VisibilityBuffer::nearness`] has it.
    nearness: Vec<f32>,
    /// The chart that each sample sees.
    charts: Vec<Option<u32>>,
    /// For each sample, the weighted difference to the source's picture, and its weight.
    differences: Picture<Texel>,
    weights: Picture<Texel>,
}

impl Atlas {
    /// The pictures are about as wide as the atlas.
    pub fn fit_to_pictures(
        &mut self,
        source: &BakeSource,
        views: &SourceViews,
        poses: &Poses,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let spacing = views.clamp_spacing(views.diameter / self.layout.side as f32);
        let directions = view_directions(STEPS * VIEWS_PER_STEP, views.up);
        let mut weights = vec![Texel::default(); self.texels.len()];
        let range = self.range();
        for step in 0..STEPS {
            let model = self.encode(source, Maps::Alpha);
            let materials = MaterialSamplers::new(&model);
            let drawn = RasterMesh::new(&model.objects[0].levels[0], &materials);
            let residual = |index: usize| {
                let index = view_of_turn(directions.len(), VIEWS_PER_STEP, step, index);
                let pose = poses.for_view(index, directions.len());
                let posed = [source.mesh.mesh, drawn.mesh].map(|mesh| posed(poses, pose, mesh));
                let view = views.view(&posed[0], directions[index], spacing);
                self.residual(source, drawn, posed, view, spacing)
            };
            let residuals: Vec<_> = (0..VIEWS_PER_STEP).into_par_iter().map(residual).collect();
            let Self { layout, map, texels } = self;
            let Material { double_sided, alpha, .. } = model.materials[0];
            let update = |(index, (texel, weight)): (usize, (&mut Texel, &mut Texel))| {
                let Some(fragment) = map.fragment(layout, index, Vec2::ZERO) else { return };
                // Pictures would mix a see-through texel with what lies behind it.
                if layout.layers[fragment.triangle as usize].is_see_through() {
                    return;
                }
                let mut difference = Texel::default();
                *weight = *weight * MEMORY;
                for seen in residuals
                    .iter()
                    .filter_map(|r| r.at(layout, drawn.mesh, fragment, double_sided))
                {
                    difference += seen.0;
                    *weight += seen.1;
                }
                let change = difference.zip(*weight, |sum, weight| sum / (weight + DAMPING));
                *texel = corrected(*texel, change, &range, alpha != Alpha::Opaque);
            };
            texels.par_iter_mut().zip(&mut weights).enumerate().for_each(update);
            progress.advance(1.0 / STEPS as f32)?;
        }
        Ok(())
    }

    /// The least and the greatest value of each channel.
    fn range(&self) -> [Texel; 2] {
        let texels = self.texels.iter().copied();
        [Vec4::min, Vec4::max]
            .map(|pick| texels.clone().reduce(|a, b| a.zip(b, pick)).expect("an atlas has texels"))
    }

    fn residual(
        &self,
        source: &BakeSource,
        drawn: RasterMesh,
        [source_posed, own_posed]: [Vertices; 2],
        view: OrthoView,
        spacing: f32,
    ) -> Residual {
        let posed_source = RasterMesh { posed: &source_posed, ..source.mesh };
        let wanted = draw_opaque(posed_source, &source.layers, &view);
        let own = RasterMesh { posed: &own_posed, ..drawn };
        let found = draw_opaque(own, &self.layout.layers, &view);
        let fragments = wanted.fragments().into_iter().zip(found.fragments());
        let chart_at = |sample| Some(self.layout.charts[found.triangle_at(sample)?]);
        let charts = (0..view.sample_count()).map(chart_at).collect();
        let nearness = found.nearness;
        let positions = own_posed.positions;
        let footprint = spacing * spacing;
        let difference = |pair: (Option<Fragment>, Option<Fragment>)| match pair {
            (Some(wanted), Some(found)) => {
                let mut wanted = source.texel_at(wanted, footprint);
                wanted.normal = wanted.normal.normalize_or_zero();
                let mut found = self.sample(drawn.mesh, found);
                found.color.w = 1.0;
                found.normal = found.normal.with_w(0.0).normalize_or_zero();
                wanted - found
            }
            (wanted, found) => {
                let coverage = f32::from(wanted.is_some()) - f32::from(found.is_some());
                Texel { color: Vec4::W * coverage, ..Texel::default() }
            }
        };
        let pixels = fragments.map(difference);
        let mut differences = Picture { width: view.width, pixels: pixels.collect() }.blurred();

        let weight = |difference: Vec4| {
            let length = difference.truncate().length();
            Vec3::splat((length + NEGLIGIBLE_DIFFERENCE).recip()).extend(COVERAGE_WEIGHT)
        };
        let weights: Vec<_> = differences.pixels.iter().map(|pixel| pixel.map(weight)).collect();
        for (pixel, &weight) in differences.pixels.iter_mut().zip(&weights) {
            *pixel = pixel.zip(weight, |difference, weight| difference * weight);
        }
        Residual {
            view,
            positions,
            nearness,
            charts,
            differences: differences.blurred(),
            weights: Picture { width: view.width, pixels: weights }.blurred(),
        }
    }

    /// The texels at a point of the mesh, filtered bilinearly.
    fn sample(&self, mesh: &Mesh, fragment: Fragment) -> Texel {
        let side = self.map.side;
        let uv = fragment.interpolate(mesh, &mesh.vertices.uv_sets[0]);
        let at = (uv * side as f32 - 0.5).clamp(Vec2::ZERO, Vec2::splat(side as f32 - 1.001));
        let first = at.as_uvec2();
        let share = at - first.as_vec2();
        let row = |y: u32| {
            let left = y as usize * side + first.x as usize;
            self.texels[left] * (1.0 - share.x) + self.texels[left + 1] * share.x
        };
        let texel = row(first.y) * (1.0 - share.y) + row(first.y + 1) * share.y;
        if fragment.is_front { texel } else { texel.flipped() }
    }
}

impl Residual {
    /// The weighted difference at a point of the mesh, and its weight, if this view sees the point.
    fn at(
        &self,
        layout: &Layout,
        mesh: &Mesh,
        fragment: Fragment,
        is_two_sided: bool,
    ) -> Option<(Texel, Texel)> {
        let corners = mesh.triangles[fragment.triangle as usize];
        let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
        let facing = (b - a).cross(c - a).normalize_or_zero().dot(self.view.to_eye);
        if facing <= 0.0 && !is_two_sided {
            return None;
        }
        let projected = self.view.project(fragment.interpolate(mesh, &self.positions));
        let (x, y) = ((projected.x + 0.5) as usize, (projected.y + 0.5) as usize);
        if x >= self.view.width || y >= self.view.height {
            return None;
        }
        let sample = y * self.view.width + x;
        let cosine = facing.abs();
        let is_own_chart = self.charts[sample] == Some(layout.charts[fragment.triangle as usize]);
        let tolerance = if is_own_chart { DEPTH_TOLERANCE } else { DEPTH_TOLERANCE_ACROSS_CHARTS };
        if (self.nearness[sample] - projected.z) * cosine > tolerance {
            return None;
        }
        let difference = self.differences.pixels[sample] * cosine;
        let difference = if facing > 0.0 { difference } else { difference.flipped() };
        Some((difference, self.weights.pixels[sample] * cosine))
    }
}

/// A mesh with its positions in a pose. Its normals stay as they are stored, which is the space that
/// texels hold them in.
fn posed(poses: &Poses, pose: Option<usize>, mesh: &Mesh) -> Vertices {
    let stored = || mesh.vertices.positions.clone();
    Vertices::from_positions(pose.map_or_else(stored, |pose| poses.positions(pose, mesh)))
}

fn draw_opaque<'a>(
    mesh: RasterMesh<'a>,
    layers: &[Layer],
    view: &OrthoView,
) -> VisibilityBuffer<'a> {
    VisibilityBuffer::draw_where(mesh, view, |_, triangle| !layers[triangle].is_see_through())
}

/// A texel after a step. It stays within the `range` that the rays found, or it could take a colour that
/// the source does not have, to make up for a neighbour.
fn corrected(texel: Texel, step: Texel, [min, max]: &[Texel; 2], is_masked: bool) -> Texel {
    let moved = (texel + step).zip(*min, Vec4::max).zip(*max, Vec4::min);
    let alpha = if is_masked { moved.color.w } else { texel.color.w };
    Texel {
        color: moved.color.with_w(alpha),
        normal: moved.normal.truncate().normalize_or_zero().extend(texel.normal.w),
        ..moved
    }
}
