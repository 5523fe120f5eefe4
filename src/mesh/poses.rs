//! The poses that an object's bounds and errors must cover.

use std::borrow::Cow;

use glam::Vec3;

use super::{Joint, Mesh, Model, Object, Pose, RootMotion, Sphere, Vertices};

/// The most poses sampled from animations. Every pose costs a whole error measurement at each
/// level.
const MAX_ANIMATED_POSES: usize = 24;

/// The sampled poses of an object. There are none if it never deforms.
#[derive(Default)]
pub struct Poses<'a> {
    joints: &'a [Joint],
    samples: Vec<Pose>,
}

impl<'a> Poses<'a> {
    /// Samples the rest pose, times spread over the animations, and each blend shape alone at full
    /// weight. Shapes that were sampled together could cancel each other.
    pub fn of(model: &Model, object: &'a Object) -> Self {
        let rig = &model.rig;
        let shapes = &object.levels[0].vertices.blend_shapes;
        let mut poses = Self { joints: &object.joints, samples: Vec::new() };
        if object.joints.is_empty() && shapes.is_empty() {
            return poses;
        }
        poses.samples.push(rig.rest_pose());
        let root = RootMotion::of(rig, object);
        let times = (MAX_ANIMATED_POSES / rig.animations.len().max(1)).max(1);
        let step = rig.animations.len().div_ceil(MAX_ANIMATED_POSES).max(1);
        for animation in rig.animations.iter().step_by(step) {
            // A looping animation ends as it began, so a single sample is taken at its middle.
            let seconds = |time| animation.seconds() * time as f32 / times.max(2) as f32;
            poses
                .samples
                .extend((1..=times).map(|time| root.pose_in_place(rig, animation, seconds(time))));
        }
        for shape in shapes {
            let mut pose = rig.rest_pose();
            let weights = &mut pose.weights[shape.node];
            weights.resize(weights.len().max(shape.weight + 1), 0.0);
            weights[shape.weight] = 1.0;
            poses.samples.push(pose);
        }
        poses
    }

    pub fn len(&self) -> usize {
        self.samples.len()
    }

    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// The pose for one of `count` views, so that the views share the poses out evenly.
    pub fn for_view(&self, view: usize, count: usize) -> Option<usize> {
        (!self.is_empty()).then(|| view * self.len().max(count) / count % self.len())
    }

    /// A mesh's positions, normals and tangents in a pose, or as they are stored.
    pub fn posed<'m>(&self, pose: Option<usize>, mesh: &'m Mesh) -> Cow<'m, Vertices> {
        let deform = |pose: usize| self.samples[pose].deform(&mesh.vertices, self.joints);
        pose.map_or(Cow::Borrowed(&mesh.vertices), |pose| Cow::Owned(deform(pose)))
    }

    pub fn positions(&self, pose: usize, mesh: &Mesh) -> Vec<Vec3> {
        self.samples[pose].deform(&mesh.vertices, self.joints).positions
    }

    /// The sphere that holds a mesh in all the poses. It is centred on the rest pose's box, which is
    /// where an engine measures distance to.
    pub fn sphere(&self, mesh: &Mesh) -> Sphere {
        let is_used = mesh.used_vertices();
        let used_in = |pose: Option<usize>| {
            let posed = self.posed(pose, mesh);
            let used = posed.positions.iter().zip(&is_used).filter(|&(_, &is_used)| is_used);
            used.map(|(&position, _)| position).collect::<Vec<_>>()
        };
        let Sphere { center, radius } = Sphere::of(used_in(self.for_view(0, 1)).into_iter());
        let others = (1..self.len()).flat_map(|pose| used_in(Some(pose)));
        Sphere { center, radius: others.map(|p| p.distance(center)).fold(radius, f32::max) }
    }
}
