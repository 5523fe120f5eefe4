//! The visible error: the size of the smallest pixel at which pictures of a level match those of
//! level 0.
//!
//! Both are drawn from the same directions, and the pictures' difference is scored at each
//! resolution of a mip chain. The error is the pixel size at which that score falls to 1. It sees
//! coverage, colour, shading normals, emission and which layer is on top. It does not see what is
//! hidden, and what is far thinner than a pixel counts for little.

mod difference;

use std::sync::OnceLock;

use rayon::prelude::*;

use self::difference::{Difference, MAX_IN_WINDOW, perceived};
use crate::mesh::Mesh;
use crate::mesh::Poses;
use crate::progress::{Cancelled, Progress};
use crate::raster::{
    Comparer, Comparison, OrthoView, Picture, RasterMesh, SourceViews, VisibilityBuffer,
    get_or_build, view_directions,
};

/// An object has a view for each of its poses, within this range.
const MIN_VIEWS: usize = 16;
const MAX_VIEWS: usize = 64;
/// The fewest pixels across the object in the finest mip. Even a box has a bevel.
const MIN_PIXELS_ACROSS: f32 = 64.0;
/// The mip chain ends with about this many, where the blur is as wide as the object.
const COARSEST_PIXELS_ACROSS: f32 = 4.0;
/// A visible error is at least this share of the distance between the surfaces. A camera that is
/// close enough, such as one inside a room, can see what none of the views did.
const MIN_SHARE_OF_SHAPE_ERROR: f32 = 1.0 / 64.0;

/// Measures the levels of one object.
#[derive(Default)]
pub struct VisibleError {
    /// Level 0's pictures. They are drawn on first use, since many objects have no other level.
    references: OnceLock<Vec<Reference>>,
}

struct Reference {
    view: OrthoView,
    pose: Option<usize>,
    picture: Picture,
}

impl VisibleError {
    /// A level's visible error in the object's units, given its distance from level 0.
    pub fn measure(
        &self,
        views: &SourceViews,
        poses: &Poses,
        level: RasterMesh,
        shape_error: f32,
        progress: &Progress,
    ) -> Result<f32, Cancelled> {
        // A pixel of the finest mip holds four samples.
        let pixel_size = (2.0 * views.spacing_for(views.source.triangles.len()))
            .min(views.diameter / MIN_PIXELS_ACROSS);
        let mips =
            1 + ((views.diameter / pixel_size / COARSEST_PIXELS_ACROSS) as usize).max(1).ilog2();
        let references =
            get_or_build(&self.references, || draw_references(views, poses, pixel_size / 2.0));
        let compare = |reference: &Reference| {
            let picture = draw(level, poses, reference.pose, &reference.view);
            let differences = differences_by_mip([reference.picture.clone(), picture], mips);
            progress.advance(1.0 / references.len() as f32).map(|()| differences)
        };
        let by_view: Vec<_> = references.par_iter().map(compare).collect::<Result<_, _>>()?;
        // Views are summed in their order, so that the result does not depend on the threads.
        let total =
            |mip: usize| by_view.iter().fold(Difference::NONE, |sum, view| sum.merge(view[mip]));
        let scores: Vec<_> = (0..mips as usize).map(|mip| total(mip).score()).collect();
        // Engines do not antialias the edges of an alpha mask, so a pixel there averages less away.
        let aliasing = 1.0 + views.masked_share;
        let by_pictures = pixel_size * smallest_matching_pixel(&scores) * aliasing;
        let by_area = views.diameter * pixel_for_area_change(total(0).area_change());
        Ok(by_pictures.max(by_area).max(MIN_SHARE_OF_SHAPE_ERROR * shape_error))
    }
}

/// The perceived difference between a level's pictures and the source's, summed over their samples.
pub fn picture_difference(comparer: &Comparer, level: RasterMesh) -> f32 {
    let of_view = |comparison: &Comparison| {
        // At the full resolution, the noise of sampling would outweigh the difference.
        let difference = comparison.difference.halved().blurred();
        difference.pixels.iter().map(|pixel| perceived(pixel.length())).sum::<f32>()
    };
    comparer.compare(level, Comparer::VIEWS, 0, of_view).into_iter().sum()
}

/// For each vertex of a level, how different the picture around it is from level 0's where the level
/// begins. It is 1 where that alone would set the visible error.
pub fn vertex_differences(views: &SourceViews, level: &Mesh, visible_error: f32) -> Vec<f32> {
    let comparer = Comparer::new(views, views.clamp_spacing(visible_error));
    let of_view = |comparison: &Comparison| {
        let samples = comparison.level.fragments().into_iter().zip(&comparison.difference.pixels);
        let seen = samples.filter_map(|(fragment, pixel)| Some((fragment?, pixel.length())));
        seen.collect::<Vec<_>>()
    };
    // The weighted sum of the differences, and of the weights.
    let mut sums = vec![(0.0, f32::MIN_POSITIVE); level.vertices.len()];
    let seen = comparer.compare(views.raster_mesh(level), Comparer::VIEWS, 0, of_view);
    for (fragment, difference) in seen.concat() {
        let vertices = level.triangles[fragment.triangle as usize];
        for (vertex, weight) in vertices.into_iter().zip(fragment.weights.to_array()) {
            sums[vertex as usize].0 += weight * perceived(difference);
            sums[vertex as usize].1 += weight;
        }
    }
    sums.into_iter().map(|(sum, weight)| sum / weight / MAX_IN_WINDOW).collect()
}

fn draw_references(views: &SourceViews, poses: &Poses, spacing: f32) -> Vec<Reference> {
    let count = poses.len().clamp(MIN_VIEWS, MAX_VIEWS);
    let reference = |(index, to_eye)| {
        let pose = poses.for_view(index, count);
        let view = views.view(&poses.posed(pose, views.source), to_eye, spacing);
        Reference { view, pose, picture: draw(views.raster_mesh(views.source), poses, pose, &view) }
    };
    view_directions(count, views.up).into_par_iter().enumerate().map(reference).collect()
}

fn draw(stored: RasterMesh, poses: &Poses, pose: Option<usize>, view: &OrthoView) -> Picture {
    let posed = poses.posed(pose, stored.mesh);
    Picture::of(&VisibilityBuffer::draw(RasterMesh { posed: &posed, ..stored }, view)).halved()
}

fn differences_by_mip(mut pictures: [Picture; 2], mips: u32) -> Vec<Difference> {
    let mut differences = Vec::new();
    for _ in 0..mips {
        differences.push(Difference::between(&pictures[0], &pictures[1]));
        pictures = pictures.each_ref().map(Picture::halved);
    }
    differences
}

/// The pixel size, as a share of the object's diameter, at which this change of its covered or glowing
/// area passes. A fence that fades or a light that goes out is noticed although no one pixel changes
/// much. A quarter passes at 18 pixels, which is as for a disc whose outline moves by one.
fn pixel_for_area_change(change: f32) -> f32 {
    (change * change * 16.0 / 18.0).min(1.0 / 8.0)
}

/// The pixel size from which on the scores of a mip chain are at most 1, in pixels of its finest mip.
fn smallest_matching_pixel(scores: &[f32]) -> f32 {
    let pixel_size = |mip: usize| (1 << mip) as f32;
    match scores.iter().rposition(|&score| score > 1.0) {
        Some(mip) if mip + 1 < scores.len() => {
            let share_to_next = (scores[mip] - 1.0) / (scores[mip] - scores[mip + 1]);
            pixel_size(mip) * (1.0 + share_to_next)
        }
        // Beyond either end of the chain, the score is taken to fall in proportion to the pixel's
        // size, as that of a displaced edge does.
        Some(coarsest) => pixel_size(coarsest) * scores[coarsest],
        None => scores[0],
    }
}
