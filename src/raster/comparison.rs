//! The difference between pictures of a level and of its source, sample by sample.

use glam::Vec3;
use rayon::prelude::*;

use super::{
    OrthoView, Picture, RasterMesh, SourceViews, VisibilityBuffer, view_directions, view_of_turn,
};

/// Compares levels of about one size with their source.
pub struct Comparer<'a> {
    pub views: &'a SourceViews<'a>,
    /// The distance between samples.
    pub spacing: f32,
    references: Vec<Reference>,
}

/// The source in one view.
pub struct Reference {
    view: OrthoView,
    pub picture: Picture,
    /// The triangle that each sample sees.
    pub triangles: Vec<Option<u32>>,
}

/// A level and its source in one view.
pub struct Comparison<'a> {
    pub views: &'a SourceViews<'a>,
    pub source: &'a Reference,
    pub level: VisibilityBuffer<'a>,
    pub level_picture: Picture,
    /// The level's picture less the source's, as the eye blurs it.
    pub difference: Picture,
}

impl<'a> Comparer<'a> {
    /// With fewer views, a level that is fitted to them looks wrong from between them.
    pub const VIEWS: usize = 24;

    pub fn new(views: &'a SourceViews<'a>, spacing: f32) -> Self {
        let reference = |to_eye: Vec3| {
            let view = views.view(&views.source.vertices, to_eye, spacing);
            let buffer = views.draw(views.source, &view);
            let triangle = |sample| buffer.triangle_at(sample).map(|triangle| triangle as u32);
            let triangles = (0..view.sample_count()).map(triangle).collect();
            Reference { view, picture: Picture::of(&buffer), triangles }
        };
        let references = view_directions(Self::VIEWS, views.up).into_par_iter().map(reference);
        Self { views, spacing, references: references.collect() }
    }

    /// Compares a level in `count` of the views, spread from pole to pole, and returns what `judge`
    /// makes of each. Successive `turn`s take different views.
    pub fn compare<T: Send>(
        &self,
        level: RasterMesh,
        count: usize,
        turn: usize,
        judge: impl Fn(&Comparison) -> T + Sync,
    ) -> Vec<T> {
        let in_view = |index: usize| {
            let source = &self.references[view_of_turn(Self::VIEWS, count, turn, index)];
            let level = VisibilityBuffer::draw(level, &source.view);
            let level_picture = Picture::of(&level);
            let difference = level_picture.minus(&source.picture).blurred();
            judge(&Comparison { views: self.views, source, level, level_picture, difference })
        };
        (0..count).into_par_iter().map(in_view).collect()
    }
}
