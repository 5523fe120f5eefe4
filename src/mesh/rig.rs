//! The node hierarchy and its animations, and the poses that they give.

use glam::{Affine3A, Mat3, Quat, Vec3, Vec4};

use super::vertices::normal_matrix;
use super::{NodePassthrough, Vertices};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub animations: Vec<Animation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// The weights of the node's blend shapes in the rest pose.
    pub weights: Vec<f32>,
    /// The names of the node's blend shapes, if the file gives them.
    pub weight_names: Vec<String>,
    /// The level of an authored chain that this node and its descendants are.
    pub level: Option<usize>,
    pub passthrough: NodePassthrough,
}

/// A node that moves vertices: a bone, or an animated node whose parts follow it rigidly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    pub node: usize,
    /// The inverse bind matrix. An object with joints is placed at the model's origin.
    pub node_from_object: Affine3A,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
    /// The author's own properties, which an export passes on.
    pub extras: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// The keyframe times in seconds, ascending. There is at least one.
    pub times: Vec<f32>,
    /// The property's components for each time; for a spline, in-tangent, value and out-tangent.
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    CubicSpline,
}

/// Every node's transform and blend shape weights at one time.
#[derive(Clone, Debug)]
pub struct Pose {
    pub model_from_node: Vec<Affine3A>,
    pub weights: Vec<Vec<f32>>,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            name: String::new(),
            parent: None,
            translation: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
            weights: Vec::new(),
            weight_names: Vec::new(),
            level: None,
            passthrough: NodePassthrough::default(),
        }
    }
}

impl Node {
    /// Decomposes a matrix into translation, rotation and scale, dropping any shear.
    pub fn from_matrix(parent_from_node: Affine3A) -> Self {
        let linear = parent_from_node.matrix3;
        let axes = [linear.x_axis, linear.y_axis, linear.z_axis].map(Vec3::from);
        let mut scale = Vec3::from(axes.map(Vec3::length));
        if linear.determinant() < 0.0 {
            scale.x = -scale.x;
        }
        // An axis of zero scale has no direction, and takes the cross product of the other two.
        let unit = [0, 1, 2].map(|axis| (axes[axis] * scale[axis].signum()).normalize_or_zero());
        let or_crossed = |axis: usize| {
            let crossed = unit[(axis + 1) % 3].cross(unit[(axis + 2) % 3]);
            if scale[axis] == 0.0 { crossed } else { unit[axis] }
        };
        let x = or_crossed(0).normalize_or(Vec3::X);
        let y = or_crossed(1).reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
        let rotation = Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize();
        let translation = parent_from_node.translation.into();
        Self { translation, rotation, scale, ..Self::default() }
    }

    pub fn parent_from_node(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

impl Rig {
    /// A node, its parent, and so on up to a root.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    pub fn rest_pose(&self) -> Pose {
        self.pose(&Animation::default(), 0.0)
    }

    pub fn pose(&self, animation: &Animation, seconds: f32) -> Pose {
        let mut local: Vec<_> =
            self.nodes.iter().map(|n| (n.scale, n.rotation, n.translation)).collect();
        let mut weights: Vec<_> = self.nodes.iter().map(|node| node.weights.clone()).collect();
        for channel in &animation.channels {
            let value = channel.sample(seconds);
            let (scale, rotation, translation) = &mut local[channel.node];
            match channel.property {
                Property::Translation => *translation = Vec3::from_slice(&value),
                Property::Rotation => *rotation = unit_rotation(&value),
                Property::Scale => *scale = Vec3::from_slice(&value),
                Property::Weights => weights[channel.node] = value,
            }
        }
        let mut model_from_node: Vec<Affine3A> = Vec::with_capacity(local.len());
        for (node, (scale, rotation, translation)) in self.nodes.iter().zip(local) {
            let own = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            model_from_node.push(node.parent.map_or(own, |parent| model_from_node[parent] * own));
        }
        Pose { model_from_node, weights }
    }
}

impl Animation {
    pub fn seconds(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }
}

impl Channel {
    /// The value at a time, by the formulas of glTF 2.0, appendix C.
    fn sample(&self, seconds: f32) -> Vec<f32> {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (seconds - self.times[from]) / span } else { 0.0 };
        let stride = self.values.len() / self.times.len();
        let [a, b] = [from, to].map(|key| &self.values[key * stride..][..stride]);
        match self.interpolation {
            Interpolation::Step => a.to_vec(),
            Interpolation::Linear if self.property == Property::Rotation => {
                unit_rotation(a).slerp(unit_rotation(b), t).to_array().to_vec()
            }
            Interpolation::Linear => a.iter().zip(b).map(|(a, b)| a + (b - a) * t).collect(),
            Interpolation::CubicSpline => {
                let width = stride / 3;
                let ease = t * t * (3.0 - 2.0 * t);
                let hermite = |i: usize| {
                    let tangents = (1.0 - t) * a[2 * width + i] - t * b[i];
                    a[width + i]
                        + (b[width + i] - a[width + i]) * ease
                        + span * t * (1.0 - t) * tangents
                };
                (0..width).map(hermite).collect()
            }
        }
    }
}

fn unit_rotation(components: &[f32]) -> Quat {
    Quat::from_vec4(Vec4::from_slice(components).normalize_or(Vec4::W))
}

impl Pose {
    /// Each joint's transform from the object's space to the model's.
    pub fn palette(&self, joints: &[Joint]) -> Vec<Affine3A> {
        joints
            .iter()
            .map(|joint| self.model_from_node[joint.node] * joint.node_from_object)
            .collect()
    }

    /// The positions, normals and tangents of `vertices` in this pose: blend shapes, then skin.
    pub fn deform(&self, vertices: &Vertices, joints: &[Joint]) -> Vertices {
        let mut posed = Vertices {
            positions: vertices.positions.clone(),
            normals: vertices.normals.clone(),
            tangents: vertices.tangents.clone(),
            ..Vertices::default()
        };
        for shape in &vertices.blend_shapes {
            let weight = self.weights[shape.node].get(shape.weight).copied().unwrap_or(0.0);
            if weight != 0.0 {
                for (position, offset) in posed.positions.iter_mut().zip(&shape.positions) {
                    *position += *offset * weight;
                }
                for (normal, offset) in posed.normals.iter_mut().zip(&shape.normals) {
                    *normal += *offset * weight;
                }
                for (tangent, offset) in posed.tangents.iter_mut().zip(&shape.tangents) {
                    *tangent += (*offset * weight).extend(0.0);
                }
            }
        }
        let palette = self.palette(joints);
        for vertex in 0..posed.len() {
            let skin = vertices.blended_joint(vertex, &palette);
            posed.positions[vertex] = skin.transform_point3(posed.positions[vertex]);
            if let Some(normal) = posed.normals.get_mut(vertex) {
                *normal = (normal_matrix(skin.matrix3) * *normal).normalize_or_zero();
            }
            if let Some(tangent) = posed.tangents.get_mut(vertex) {
                *tangent =
                    (skin.matrix3 * tangent.truncate()).normalize_or_zero().extend(tangent.w);
            }
        }
        posed
    }
}

impl Vertices {
    /// The weighted sum of a vertex's joint matrices; the identity for a rigid vertex.
    pub fn blended_joint(&self, vertex: usize, palette: &[Affine3A]) -> Affine3A {
        let mut sum = Affine3A::ZERO;
        let mut rigid = true;
        for influences in self.influence_sets.iter().map(|set| set[vertex]) {
            for (joint, weight) in influences.joints.into_iter().zip(influences.weights) {
                if weight != 0.0 {
                    sum.matrix3 += palette[usize::from(joint)].matrix3 * weight;
                    sum.translation += palette[usize::from(joint)].translation * weight;
                    rigid = false;
                }
            }
        }
        if rigid { Affine3A::IDENTITY } else { sum }
    }
}
