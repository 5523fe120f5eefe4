//! The instance and object in focus, and moving the camera to them.

use glam::Vec3;

use super::Session;
use crate::scene::Camera;
use crate::select::{LodInfo, LodThresholds, Switch};
use crate::settings::{Policy, ViewSettings};
use crate::viewer::Inspection;

#[derive(Default)]
pub struct Focus {
    /// The instance that was clicked.
    pub instance: Option<usize>,
    /// The object whose levels the panels show.
    pub object: usize,
    /// While rocking: the user's field of view, and the one that rocking has set in its place.
    pub rocking_fov_deg: Option<[f32; 2]>,
}

impl Session {
    pub fn select_instance(&mut self, instance: Option<usize>) {
        self.focus.instance = instance;
        if let Some(inspection) = instance.and_then(|index| self.inspect(index)) {
            self.focus.object = inspection.object;
        }
    }

    /// The LOD metadata of the object in focus, if it has levels.
    pub fn lod_info(&self) -> Option<&LodInfo> {
        let library = self.open.as_ref()?.viewer.library();
        library
            .lod_infos
            .get(self.focus.object)
            .filter(|_| library.build_settings.representation().has_levels())
    }

    /// Where the levels of the object in focus begin.
    pub fn switches(&self) -> Vec<Switch> {
        let select = &self.workspace.settings.select;
        self.lod_info().map_or_else(Vec::new, |lod_info| lod_info.switches(select).collect())
    }

    /// The clicked instance, or else the first of the object in focus.
    pub fn subject(&self) -> Option<(usize, Inspection)> {
        let instances = &self.open.as_ref()?.viewer.scene().instances;
        let is_one = |index: &usize| {
            instances
                .get(*index)
                .is_some_and(|instance| instance.object as usize == self.focus.object)
        };
        let index =
            self.focus.instance.filter(is_one).or_else(|| (0..instances.len()).find(is_one))?;
        Some((index, self.inspect(index)?))
    }

    fn inspect(&self, index: usize) -> Option<Inspection> {
        let viewer = &self.open.as_ref()?.viewer;
        viewer.inspect(
            index,
            &self.frozen.unwrap_or_else(|| viewer.lod_view(&self.camera, &self.workspace.settings)),
        )
    }

    /// How far from the subject the camera is when it makes this switch.
    pub fn switch_distance(&self, switch: &Switch, subject: &Inspection) -> f32 {
        let Some(lod_info) = self.lod_info() else { return switch.distance };
        let follows_scale =
            LodThresholds::new(lod_info, &self.workspace.settings.select).follows_scale();
        switch.distance
            * if follows_scale { subject.sphere.radius / lod_info.placed_radius() } else { 1.0 }
    }

    /// Frames the clicked instance; or else a single model, or the instance straight ahead.
    pub fn frame_subject(&mut self) {
        let Some(open) = &self.open else { return };
        let dimensions = &open.viewer.scene().dimensions;
        let lens = &self.workspace.settings.view;
        let ahead = || {
            dimensions
                .layout
                .is_scattered()
                .then(|| open.viewer.pick((self.camera.position, self.camera.forward())))?
        };
        let instance = self.focus.instance.or_else(ahead).and_then(|index| self.inspect(index));
        let sphere = instance.map_or(dimensions.framed_sphere(lens), |instance| instance.sphere);
        self.camera = self.camera.framing(sphere, lens);
        self.camera_control.focus(self.camera.position.distance(sphere.center));
        self.stop_camera_motion();
        let height = &mut self.workspace.settings.view.ortho_height;
        *height = height.map(|_| 2.1 * sphere.radius);
    }

    /// Moves the camera to this distance from the subject, on the side that it is on.
    pub fn look_from_distance(&mut self, distance: f32) {
        let Some((_, subject)) = self.subject() else { return };
        let towards =
            (subject.sphere.center - self.camera.position).normalize_or(self.camera.forward());
        self.camera = Camera::looking_along(towards).facing(subject.sphere.center, distance);
        self.camera_control.focus(distance);
        self.stop_camera_motion();
    }

    /// Restarts rocking if its switch has been moved. Once rocking ends, restores the field of
    /// view.
    pub fn follow_rocked_switch(&mut self) {
        let Some((from, distance)) = self.flights.rocked_switch() else {
            let fov_deg = &mut self.workspace.settings.view.fov_deg;
            if let Some([own, _]) =
                self.focus.rocking_fov_deg.take().filter(|[_, set]| set == fov_deg)
            {
                *fov_deg = own;
            }
            return;
        };
        match self.switches().get(from) {
            Some(switch) if (switch.distance / distance - 1.0).abs() < 0.01 => {}
            Some(_) => self.rock(from, None),
            None => self.flights.stop(),
        }
    }

    /// Rocks the camera across the switch from level `from`, with the subject as many pixels
    /// wide as on the target display. `direction` is in the object's space.
    pub fn rock(&mut self, from: usize, direction: Option<Vec3>) {
        let Some((index, subject)) = self.subject() else { return };
        let Some(switch) = self.switches().get(from).copied() else { return };
        let Some(open) = &self.open else { return };
        if !open.viewer.scene().pinned_levels.is_empty() {
            return self.messages.show_info("In a lineup no level switches. Close the grid first.");
        }
        self.grid.is_open = false;
        let distance = self.switch_distance(&switch, &subject);
        let is_among_many = open.viewer.scene().instances.len() > 1;
        if let Some(direction) = direction {
            let along = open.viewer.scene().world_from_object(index).transform_vector3(direction);
            self.camera = Camera::looking_along(along).facing(subject.sphere.center, distance);
        }
        // The camera rises until no other instance is in its way.
        let is_blocked = |camera: Camera| {
            let eye = camera.facing(subject.sphere.center, 1.5 * distance).position;
            open.viewer.is_hidden_from(eye, index, 0.9)
        };
        while self.camera.pitch_deg < 80.0 && is_blocked(self.camera) {
            self.camera.pitch_deg += 10.0;
        }
        self.look_from_distance(distance);
        self.frozen = None;
        self.focus.instance = is_among_many.then_some(index);

        let settings = &mut self.workspace.settings;
        settings.select.policy = Policy::Static;
        settings.select.forced_level = None;
        settings.view.ortho_height = None;
        // The field of view that is set here must not move the switch.
        settings.select.target_display = Some(settings.lod_display());
        let limits = ViewSettings::fov_deg.limits();
        let own = self.focus.rocking_fov_deg.map_or(settings.view.fov_deg, |[own, _]| own);
        settings.view.fov_deg = settings
            .lod_display()
            .matching_fov_deg(settings.view.size.y)
            .clamp(limits.min, limits.max);
        self.focus.rocking_fov_deg = Some([own, settings.view.fov_deg]);
        let beyond = 1.0 - settings.transition.band.unwrap_or(0.0).max(settings.select.hysteresis);
        self.flights.rock(
            (from, switch.distance),
            self.camera,
            subject.sphere.center,
            [0.98 * distance, 1.02 * distance / beyond],
            settings.transition.seconds,
        );
    }
}
