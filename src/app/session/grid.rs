//! The pictures of the grid of levels. They are drawn in the background, and again on any change.

use std::sync::{Arc, Mutex};

use glam::Vec3;
use image::RgbaImage;

use super::Session;
use crate::jobs::Job;
use crate::scene::Camera;
use crate::settings::{Layout, Settings, ViewSettings};
use crate::viewer::{FrameInput, ObjectViewer};

#[derive(Clone, PartialEq)]
pub struct GridRequest {
    pub object: usize,
    /// The level in each picture, and the camera's distance from it.
    pub pictures: Vec<(usize, f32)>,
    /// The camera's direction.
    pub camera: Camera,
    pub view: ViewSettings,
    pub animation_seconds: f32,
}

#[derive(Default)]
pub struct LevelGrid {
    pub is_open: bool,
    /// The pictures of the last request that was finished.
    pub pictures: Vec<Arc<RgbaImage>>,
    started: Option<GridRequest>,
    job: Option<Job<Vec<Arc<RgbaImage>>>>,
    /// It is made by the first job, and dropped with the content that it draws.
    viewer: Arc<Mutex<Option<ObjectViewer>>>,
}

impl LevelGrid {
    /// Call when the content or the device has changed.
    pub fn forget_content(&mut self) {
        *self = Self { is_open: self.is_open, ..Self::default() };
    }
}

impl Session {
    /// Whether the grid takes the place of the picture. It is how the window shows a lineup.
    pub fn shows_grid(&self) -> bool {
        let is_lineup = self.workspace.settings.scene.layout == Layout::Lineup;
        (self.grid.is_open || is_lineup) && self.lod_info().is_some()
    }

    pub fn show_grid(&mut self, is_open: bool) {
        self.grid.is_open = is_open;
        let layout = &mut self.workspace.settings.scene.layout;
        if !is_open && *layout == Layout::Lineup {
            *layout = Layout::Single;
        }
    }

    /// Takes in the pictures that are finished, and starts on `request` if they are not of that.
    pub fn update_grid(&mut self, request: GridRequest) {
        let (grid, Some(open)) = (&mut self.grid, &self.open) else { return };
        if let Some(outcome) = grid.job.as_mut().and_then(Job::poll) {
            grid.job = None;
            match outcome {
                Ok(pictures) => grid.pictures = pictures,
                Err(error) => self.messages.show_error(error),
            }
        }
        if grid.job.is_some() || grid.started.as_ref() == Some(&request) {
            return;
        }
        grid.started = Some(request.clone());
        let gpu = self.gpu.clone();
        let content = open.viewer.content().clone();
        let viewer = Arc::clone(&grid.viewer);
        grid.job = Some(Job::spawn(move |progress| {
            let GridRequest { object, pictures, camera, view, animation_seconds } = request;
            let settings = Settings { view, ..Settings::default() };
            let mut viewer = viewer.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            let viewer = viewer.get_or_insert_with(|| ObjectViewer::new(&gpu, content));
            let draw = |(level, distance): (usize, f32)| {
                progress.advance(0.0)?;
                let camera = camera.facing(Vec3::ZERO, distance);
                let input = FrameInput { camera, animation_seconds, ..FrameInput::default() };
                Ok(Arc::new(viewer.draw(object, level as f32, &settings, &input)?))
            };
            pictures.into_iter().map(draw).collect()
        }));
    }
}
