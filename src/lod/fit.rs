//! What error a level may have at a switch point, and whether it begins within the draw distance.

use super::Chain;
use crate::mesh::Model;
use crate::settings::{Metric, Viewing};

/// An object as it is seen: at the scale of its largest placement, on the target display.
#[derive(Clone, Copy)]
pub struct ViewedObject {
    pub viewing: Viewing,
    /// The bounding sphere's radius, in the object's units.
    radius: f32,
    scale: f32,
}

impl ViewedObject {
    pub fn new(viewing: Viewing, model: &Model, object: usize, chain: &Chain) -> Self {
        Self { viewing, radius: chain.sphere.radius, scale: model.largest_scale_of(object) }
    }

    /// The distance to the sphere's centre at a switch point, which is a distance or a screen size.
    pub fn distance_of(&self, metric: Metric, value: f32) -> f32 {
        let display = self.viewing.display;
        match metric {
            Metric::Size => {
                2.0 * self.radius * self.scale * display.focal_px() / (display.height_px() * value)
            }
            _ => value,
        }
    }

    /// The greatest ε that is within τ at this distance, in the object's units.
    pub fn max_error_at(&self, distance: f32) -> f32 {
        let to_surface = (distance / self.scale - self.radius).max(0.0);
        self.viewing.tau_px * to_surface / self.viewing.display.focal_px()
    }

    /// Whether a level of this error is within τ anywhere inside the draw distance.
    pub fn is_ever_drawn(&self, error: f32) -> bool {
        self.viewing.draw_distance.is_none_or(|distance| error < self.max_error_at(distance))
    }
}
