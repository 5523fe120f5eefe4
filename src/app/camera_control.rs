//! The editor camera, with the controls that Unity, Unreal and Godot share.

use std::collections::HashSet;

use egui::{Key, PointerButton, Pos2, Rect};
use glam::Vec3;

use crate::scene::{Camera, SceneDimensions, View};
use crate::settings::ViewSettings;

pub const CONTROLS: [(&str, &str); 7] = [
    ("Right drag", "look"),
    ("W A S D", "move; Shift is faster"),
    ("Q E", "down, up"),
    ("Wheel or pinch", "dolly; while looking, speed"),
    ("Left or Alt drag", "orbit"),
    ("Middle or Shift drag", "pan"),
    ("Click, F", "inspect, frame"),
];

/// The keys that fly, by their place on a QWERTY keyboard, and where each goes in the camera's space.
const FLY_KEYS: [(Key, Vec3); 6] = [
    (Key::W, Vec3::NEG_Z),
    (Key::S, Vec3::Z),
    (Key::A, Vec3::NEG_X),
    (Key::D, Vec3::X),
    (Key::Q, Vec3::NEG_Y),
    (Key::E, Vec3::Y),
];

pub fn is_fly_key(physical_key: Key) -> bool {
    FLY_KEYS.iter().any(|&(key, _)| key == physical_key)
}

const DEGREES_PER_POINT: f32 = 0.2;
const SHIFT_SPEEDUP: f32 = 4.0;
/// The points of scrolling that double a speed or a distance.
pub const SCROLL_POINTS_PER_DOUBLING: f32 = 200.0;

#[derive(Default)]
pub struct CameraControl {
    /// The flying speed, in scene units a second.
    pub speed: f32,
    /// The distance ahead of the point that the camera orbits and dollies towards.
    pivot_distance: f32,
    /// The lowest height that the keys fly to. It is set in scattered layouts, where a camera below
    /// the ground would see nothing.
    floor: Option<f32>,
    /// Where the window should move the pointer, when a drag leaves the picture.
    pointer_warp: Option<Pos2>,
    /// The physical keys that are down. egui itself tracks only the letters that keys type.
    held_keys: HashSet<Key>,
}

impl CameraControl {
    pub fn over(dimensions: &SceneDimensions, camera: &Camera) -> Self {
        let to_center = camera.position.distance(dimensions.bounds.center);
        let (speed, nearest) =
            if dimensions.layout.is_scattered() { (5.0, 6.0) } else { (1.5, 0.1) };
        // On terrain the speed follows the terrain's size, which is far larger than the models'.
        let wide =
            if dimensions.center_elevation > 0.0 { dimensions.bounds.radius / 25.0 } else { 0.0 };
        Self {
            speed: wide.max(speed * dimensions.unit),
            pivot_distance: to_center.max(nearest * dimensions.unit),
            floor: dimensions
                .layout
                .is_scattered()
                .then_some(dimensions.ground_height + 0.1 * dimensions.unit),
            ..Self::default()
        }
    }

    /// Moves the pivot to this distance ahead.
    pub fn focus(&mut self, distance: f32) {
        self.pivot_distance = distance;
    }

    /// Applies this frame's input. `viewport` is the picture's response. Returns whether the camera
    /// moved.
    pub fn steer(
        &mut self,
        viewport: &egui::Response,
        camera: &mut Camera,
        view: &View,
        lens: &mut ViewSettings,
    ) -> bool {
        let before = *camera;
        let context = &viewport.ctx;
        let typing = context.egui_wants_keyboard_input();
        let looking = viewport.is_pointer_button_down_on()
            && context.input(|input| input.pointer.secondary_down());
        let drag = self.drag(viewport);
        let pivot = camera.position + camera.forward() * self.pivot_distance;

        let is_shift_drag = viewport.dragged_by(PointerButton::Primary)
            && context.input(|input| input.modifiers.shift);
        if viewport.dragged_by(PointerButton::Middle) || is_shift_drag {
            let units_per_point =
                context.pixels_per_point() / view.px_per_unit(self.pivot_distance);
            camera.position +=
                camera.rotation() * Vec3::new(-drag.x, drag.y, 0.0) * units_per_point;
        } else if drag != egui::Vec2::ZERO {
            camera.yaw_deg -= drag.x * DEGREES_PER_POINT;
            camera.pitch_deg = (camera.pitch_deg + drag.y * DEGREES_PER_POINT).clamp(-90.0, 90.0);
            if !looking {
                *camera = camera.facing(pivot, self.pivot_distance);
            }
        }

        let zoom = if viewport.hovered() || looking {
            context.input(|input| {
                input.zoom_delta()
                    * (input.smooth_scroll_delta.y / SCROLL_POINTS_PER_DOUBLING).exp2()
            })
        } else {
            1.0
        };
        match &mut lens.ortho_height {
            _ if zoom == 1.0 => {}
            _ if looking => self.speed = (self.speed * zoom).clamp(1e-9, 1e9),
            Some(height) => {
                let limits = ViewSettings::ortho_height.limits();
                *height = (*height / zoom).clamp(limits.min, limits.max);
            }
            None => {
                self.pivot_distance =
                    (self.pivot_distance / zoom).clamp(1e-9, ViewSettings::DISTANCE.max);
                *camera = camera.facing(pivot, self.pivot_distance);
            }
        }

        context.input(|input| {
            let keys = self.active_keys(input);
            let flown = FLY_KEYS.iter().filter(|(key, _)| !typing && keys.contains(key));
            let way: Vec3 = flown.map(|(_, way)| way).sum();
            let heading =
                (camera.rotation() * way.with_y(0.0) + Vec3::Y * way.y).normalize_or_zero();
            let speedup = if input.modifiers.shift { SHIFT_SPEEDUP } else { 1.0 };
            let lowest = self.floor.map_or(f32::NEG_INFINITY, |floor| floor.min(camera.position.y));
            camera.position += heading * self.speed * speedup * input.unstable_dt.min(0.25);
            camera.position.y = camera.position.y.max(lowest);
        });
        *camera != before
    }

    /// The physical keys that are down, and those that went down and up again within a slow frame.
    fn active_keys(&mut self, input: &egui::InputState) -> HashSet<Key> {
        // A key's release goes unseen while the picture is hidden, or the window has no focus.
        if input.keys_down.is_empty() {
            self.held_keys.clear();
        }
        let mut tapped = HashSet::new();
        for event in &input.events {
            if let &egui::Event::Key { key, physical_key, pressed, modifiers, .. } = event {
                let key = physical_key.unwrap_or(key);
                if pressed && !modifiers.command {
                    self.held_keys.insert(key);
                    tapped.insert(key);
                } else {
                    self.held_keys.remove(&key);
                }
            }
        }
        &self.held_keys | &tapped
    }

    /// This frame's drag. The pointer wraps around the picture, so that a turn has no end.
    fn drag(&mut self, viewport: &egui::Response) -> egui::Vec2 {
        let inside: Rect = viewport.rect.shrink(4.0);
        if let Some(pointer) =
            viewport.interact_pointer_pos().filter(|_| viewport.dragged() && inside.is_positive())
        {
            let offset = pointer - inside.min;
            let wrapped = inside.min
                + egui::vec2(
                    offset.x.rem_euclid(inside.width()),
                    offset.y.rem_euclid(inside.height()),
                );
            self.pointer_warp = (!inside.contains(pointer)).then_some(wrapped);
        }
        // The wrap arrives as a drag of nearly the picture's size, which is ignored.
        let unwrapped = |delta: f32, size: f32| if delta.abs() > 0.8 * size { 0.0 } else { delta };
        let delta = viewport.drag_delta();
        egui::vec2(unwrapped(delta.x, inside.width()), unwrapped(delta.y, inside.height()))
    }

    pub fn take_pointer_warp(&mut self) -> Option<Pos2> {
        self.pointer_warp.take()
    }
}
