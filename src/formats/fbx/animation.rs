//! Reads FBX takes, which ufbx bakes into linear keys.

use rustc_hash::FxHashMap;

use super::{allocator, meshes, vector};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::error::quoted;
use crate::formats::source::SourceFile;
use crate::mesh::{Animation, Channel, Interpolation, Property};

/// Adds an animation for each take. `nodes` maps FBX nodes to the rig's.
pub fn read(scene: &ufbx::Scene, nodes: &[usize], source: &mut SourceFile) {
    for stack in &scene.anim_stacks {
        let name = stack.element.name.to_string();
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(source),
            result_allocator: allocator(source),
            trim_start_time: true,
            key_reduction_enabled: true,
            ..Default::default()
        };
        let Ok(baked) = ufbx::bake_anim(scene, &stack.anim, options) else {
            let message = format!("animation {} is damaged, and is left out", quoted(&name));
            source.inputs.record(Diagnostic::new(Code::DamagedAnimation, message).animation(&name));
            continue;
        };
        let mut channels = Vec::new();
        for own in &baked.nodes {
            let node = nodes[own.typed_id as usize];
            let triples = |keys: &[ufbx::BakedVec3]| {
                keys.iter().map(|k| (k.time, vector(k.value).to_array().into())).collect()
            };
            let rotation =
                |ufbx::Quat { x, y, z, w }| [x, y, z, w].map(|value| value as f32).into();
            let rotations =
                own.rotation_keys.iter().map(|key| (key.time, rotation(key.value))).collect();
            let rest = &source.model.rig.nodes[node];
            channels.extend(channel(
                node,
                Property::Translation,
                triples(&own.translation_keys),
                rest.translation.as_ref(),
            ));
            channels.extend(channel(node, Property::Rotation, rotations, rest.rotation.as_ref()));
            channels.extend(channel(
                node,
                Property::Scale,
                triples(&own.scale_keys),
                rest.scale.as_ref(),
            ));
        }

        let percentages: FxHashMap<_, _> = (baked.elements.iter())
            .filter_map(|element| {
                Some((
                    element.element_id,
                    element.props.iter().find(|p| p.name == "DeformPercent")?,
                ))
            })
            .collect();
        for (own, mesh) in scene.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
            let node = nodes[own.element.typed_id as usize];
            let curves: Vec<_> = meshes::blend_channels(mesh)
                .map(|c| percentages.get(&c.element.element_id).map(|p| &*p.keys))
                .collect();
            let rest = &source.model.rig.nodes[node].weights;
            channels.extend(channel(node, Property::Weights, weight_keys(&curves, rest), rest));
        }
        if !channels.is_empty() {
            source.model.rig.animations.push(Animation { name, channels, ..Animation::default() });
        }
    }
}

/// All of a node's weights, at every time that any of them has a key.
fn weight_keys(curves: &[Option<&[ufbx::BakedVec3]>], rest: &[f32]) -> Vec<(f64, Vec<f32>)> {
    let mut times: Vec<_> =
        curves.iter().flatten().copied().flatten().map(|key| key.time).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let weights = |time: f64| {
        let weight = |(keys, &rest): (&Option<&[_]>, &f32)| {
            keys.filter(|keys| !keys.is_empty())
                .map_or(rest, |keys| (ufbx::evaluate_baked_vec3(keys, time).x / 100.0) as f32)
        };
        curves.iter().zip(rest).map(weight).collect()
    };
    times.into_iter().map(|time| (time, weights(time))).collect()
}

/// A channel of these keys, or `None` if they never leave the `rest` value. Exporters key every
/// node of a take, so every mesh would otherwise count as animated.
fn channel(
    node: usize,
    property: Property,
    mut keys: Vec<(f64, Vec<f32>)>,
    rest: &[f32],
) -> Option<Channel> {
    let seconds = |time: f64| time.max(0.0) as f32;
    keys.retain(|(time, values)| {
        seconds(*time).is_finite() && values.iter().all(|value| value.is_finite())
    });
    keys.dedup_by(|next, kept| seconds(next.0) <= seconds(kept.0));
    let rests = |values: &[f32]| {
        values.iter().zip(rest).all(|(a, b)| (a - b).abs() <= 1e-5 * b.abs().max(0.1))
    };
    if keys.iter().all(|(_, values)| rests(values)) {
        return None;
    }
    let times = keys.iter().map(|(time, _)| seconds(*time)).collect();
    let values = keys.into_iter().flat_map(|(_, values)| values).collect();
    Some(Channel { node, property, interpolation: Interpolation::Linear, times, values })
}
