//! The switches that have just happened in view, and going back to one of them.

use glam::Vec3;

use super::Session;
use crate::scene::Camera;
use crate::select::InstanceSwitch;
use crate::viewer::Viewer;

pub const FLASH_SECONDS: f32 = 0.8;
/// In a large scene, hundreds of specks switch in every frame. Only this many are followed, the
/// largest first.
const MAX_FLASHES: usize = 24;
/// The share of an instance's radius that is taken to hide what is behind it.
const SOLID_SHARE: f32 = 0.4;
/// For this long, a smaller switch does not take the place of a larger one as the last. It is about
/// the time that it takes to see a pop and press a key.
const REACTION_SECONDS: f32 = 1.5;

#[derive(Default)]
pub struct SeenSwitches {
    pub flashes_are_on: bool,
    /// Each with the seconds since it happened.
    pub flashes: Vec<(InstanceSwitch, f32)>,
    last: Option<LastSwitch>,
    /// Where the camera was before it went to loop the last switch.
    camera_before_loop: Option<Camera>,
}

#[derive(Clone, Copy)]
struct LastSwitch {
    switch: InstanceSwitch,
    eye: Vec3,
    age_seconds: f32,
}

impl SeenSwitches {
    /// Takes in the switches of the frame that the viewer has just drawn from `eye`.
    pub fn update(&mut self, viewer: &Viewer, eye: Vec3, seconds: f32, is_looping: bool) {
        self.flashes.retain_mut(|(_, age)| {
            *age += seconds;
            *age < FLASH_SECONDS
        });
        let mut seen: Vec<_> = viewer.switches().collect();
        seen.sort_by(|a, b| b.size_px.total_cmp(&a.size_px));
        seen.truncate(MAX_FLASHES);
        seen.retain(|switch| !viewer.is_hidden_from(eye, switch.instance, SOLID_SHARE));
        self.flashes.extend(seen.iter().map(|&switch| (switch, 0.0)));
        self.flashes.sort_by(|a, b| b.0.size_px.total_cmp(&a.0.size_px));
        self.flashes.truncate(MAX_FLASHES);
        if is_looping {
            return;
        }
        self.camera_before_loop = None;
        let largest = seen.first().copied();
        let outranks = |last: LastSwitch, new: &InstanceSwitch| {
            last.age_seconds < REACTION_SECONDS && last.switch.size_px > new.size_px
        };
        if let Some(switch) =
            largest.filter(|new| !self.last.is_some_and(|last| outranks(last, new)))
        {
            self.last = Some(LastSwitch { switch, eye, age_seconds: 0.0 });
        } else if let Some(last) = &mut self.last {
            last.age_seconds += seconds;
        }
    }

    /// Call when the instances have changed.
    pub fn forget(&mut self) {
        *self = Self { flashes_are_on: self.flashes_are_on, ..Self::default() };
    }

    pub fn is_looping(&self) -> bool {
        self.camera_before_loop.is_some()
    }
}

impl Session {
    /// Goes back to the last switch and rocks across it, or else ends that and returns.
    pub fn loop_last_switch(&mut self) {
        if let Some(camera) = self.seen.camera_before_loop.take() {
            self.flights.stop();
            self.camera = camera;
            // The jump back switches instances too, which the user has not seen pop.
            if let Some(open) = &mut self.open {
                open.viewer.restart();
            }
            return;
        }
        let (Some(LastSwitch { switch, eye, .. }), Some(open)) = (self.seen.last, &self.open)
        else {
            return self
                .messages
                .show_info("No switch has been seen yet. Fly with W, A, S and D first.");
        };
        let scene = open.viewer.scene();
        let towards = scene.instances[switch.instance].center - eye;
        let direction =
            scene.world_from_object(switch.instance).inverse().transform_vector3(towards);
        let camera = self.camera;
        self.select_instance(Some(switch.instance));
        // Of a jump over several levels, the last step shows the most.
        self.rock(switch.from.max(switch.to) - 1, Some(direction));
        self.seen.camera_before_loop = self.flights.rocked_switch().map(|_| camera);
    }
}
