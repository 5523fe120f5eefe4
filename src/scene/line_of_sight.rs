//! A rough test of whether one of many scattered instances can be seen from a point.

use glam::Vec3;

use super::Scene;

impl Scene {
    /// Whether the line from `eye` to an instance's centre passes within `radius_of` another's.
    /// Instances that overlap it, as the parts of one model do, do not count.
    pub fn is_hidden_from(
        &self,
        eye: Vec3,
        instance: usize,
        radius_of: impl Fn(usize) -> f32,
    ) -> bool {
        let target = self.instances[instance].center;
        let (direction, length) = (target - eye).normalize_and_length();
        self.instances.iter().enumerate().any(|(index, other)| {
            let nearest = eye + direction * (other.center - eye).dot(direction).clamp(0.0, length);
            let radius = radius_of(index);
            nearest.distance(other.center) < radius && target.distance(other.center) > 2.0 * radius
        })
    }
}
