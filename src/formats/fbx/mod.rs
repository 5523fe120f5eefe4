//! FBX. ASCII and binary files are read through ufbx, and binary ones are written.

mod animation;
mod materials;
mod meshes;
mod write;

use std::rc::Rc;

use glam::{Affine3A, DQuat, DVec3, Vec3};
use rustc_hash::FxHashMap;
use ufbx::{ErrorType, PropType};

use super::error::{Fault, invalid, quoted};
use super::legacy_material;
use super::limits::{self, Limit};
use super::source::{AuthoredChain, ChainLevel, Draw, SourceFile};
use crate::diagnostic::Code;
use crate::mesh::{Joint, Node, NodePassthrough};
use crate::settings::UpAxis;
pub use write::{SUPPORTED_FEATURES, write};

/// The user properties by which an export ties an object's `LodGroup`s together. They mean what
/// `extras.lodscope.object` and `share` do in a GLB.
const OBJECT_PROPERTY: &str = "lodscope_object";
const SHARE_PROPERTY: &str = "lodscope_share";

pub fn read(bytes: &[u8], source: &mut SourceFile) -> Result<(), Fault> {
    let scene = load(bytes, source)?;
    materials::read(&scene, source);
    let (nodes, levels) = read_nodes(&scene, source)?;

    let mut geometries = FxHashMap::default();
    for node in &scene.nodes {
        let Some(mesh) = &node.mesh else { continue };
        let id = node.element.typed_id as usize;
        let materials: Vec<_> =
            node.materials.iter().map(|m| m.element.typed_id as usize).collect();
        let key = (mesh.element.typed_id, materials);
        if !geometries.contains_key(&key) {
            let own = meshes::read(mesh, &key.1, source)
                .map_err(|fault| fault.at(format_args!("mesh {}", quoted(&node.element.name))))?;
            let geometry = source.add_geometry(&node.element.name, own)?;
            let skin =
                mesh.skin_deformers.first().map(|skin| add_skin(skin, &nodes, nodes[id], source));
            geometries.insert(key.clone(), (geometry, skin.transpose()?));
        }
        let own = &mut source.model.rig.nodes[nodes[id]];
        (own.weight_names, own.weights) = meshes::blend_channels(mesh)
            .map(|channel| (channel.element.name.to_string(), channel.weight as f32))
            .unzip();
        let (geometry, skin) = &geometries[&key];
        source.draws.push(Draw {
            skin: *skin,
            level: levels[id],
            ..Draw::new(nodes[id], Rc::clone(geometry))
        });
    }
    animation::read(&scene, &nodes, source);
    legacy_material::infer_material_flags(source);

    let curves = scene.line_curves.len() + scene.nurbs_curves.len() + scene.nurbs_surfaces.len();
    source.inputs.warn_left_out(
        Code::NonTriangleGeometry,
        curves,
        "lines, curves and NURBS surfaces",
    );
    source.inputs.warn_left_out(Code::CameraOrLight, scene.cameras.len(), "cameras");
    source.inputs.warn_left_out(Code::CameraOrLight, scene.lights.len(), "lights");
    source.inputs.warn_left_out(
        Code::UnsupportedDeformer,
        scene.cache_deformers.len(),
        "geometry caches",
    );
    source.inputs.warn_left_out(Code::UnsupportedDeformer, scene.constraints.len(), "constraints");
    for warning in &scene.metadata.warnings {
        source.inputs.warn(
            Code::IrregularFile,
            format_args!("the file is irregular: {}", warning.description),
        );
    }
    Ok(())
}

fn allocator(source: &SourceFile) -> ufbx::AllocatorOpts {
    let memory_limit = Limit::on_decoding(source.inputs.bytes_read).max as usize;
    ufbx::AllocatorOpts { memory_limit, ..Default::default() }
}

fn load(bytes: &[u8], source: &SourceFile) -> Result<ufbx::SceneRoot, Fault> {
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(source),
        result_allocator: allocator(source),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: limits::NODE_DEPTH.max as u32,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        target_unit_meters: 1.0,
        // Unset axes leave the file's as they are, so that the user's up axis applies to those.
        target_axes: match source.settings.up {
            UpAxis::Auto => ufbx::CoordinateAxes::right_handed_y_up(),
            _ => ufbx::CoordinateAxes::default(),
        },
        // The next three options reduce FBX's transforms to the plain hierarchy that glTF has.
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let without_mark = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    ufbx::load_memory(without_mark, options).map_err(|error| match error.type_ {
        ErrorType::TruncatedFile | ErrorType::Io => {
            Fault::Truncated("it ends in the middle of a record".into())
        }
        ErrorType::BadIndex => invalid!("an index is out of range: {}", error.info()),
        ErrorType::MemoryLimit => invalid!("it claims more data than a file of its size can hold"),
        ErrorType::NodeDepthLimit => {
            invalid!("its nodes are nested past the limit of {}", limits::NODE_DEPTH.max)
        }
        _ => invalid!("it is damaged, truncated or not an FBX file ({})", error.description),
    })
}

/// Adds the nodes to the rig. Returns, for each FBX node, its index in the rig and the `LodGroup`
/// level that it belongs to.
fn read_nodes(
    scene: &ufbx::Scene,
    source: &mut SourceFile,
) -> Result<(Vec<usize>, Vec<Option<ChainLevel>>), Fault> {
    let groups: FxHashMap<_, _> = (scene.lod_groups.iter())
        .flat_map(|group| {
            group.element.instances.iter().map(move |node| (node.element.typed_id, group))
        })
        .collect();
    let mut nodes = vec![0; scene.nodes.len()];
    let mut levels = vec![None; scene.nodes.len()];
    let mut stack: Vec<(&ufbx::Node, _, Option<ChainLevel>)> = vec![(&scene.root_node, None, None)];
    while let Some((own, parent, level)) = stack.pop() {
        let mut extras = user_properties(own);
        let object = extras.remove(OBJECT_PROPERTY).and_then(|name| name.as_str().map(Into::into));
        let share = extras.remove(SHARE_PROPERTY).and_then(|share| share.as_f64());
        let is_level =
            own.parent.as_ref().is_some_and(|p| groups.contains_key(&p.element.typed_id));
        let ufbx::Transform { translation, rotation: q, scale } = own.local_transform;
        let node = source.add_node(Node {
            name: if own.is_root {
                source.inputs.model_name()
            } else {
                own.element.name.to_string()
            },
            parent,
            translation: vector(translation),
            rotation: DQuat::from_xyzw(q.x, q.y, q.z, q.w).normalize().as_quat(),
            scale: vector(scale),
            level: level.filter(|_| is_level).map(|at| at.level),
            passthrough: NodePassthrough { extras, ..NodePassthrough::default() },
            ..Node::default()
        })?;
        let id = own.element.typed_id;
        nodes[id as usize] = node;
        levels[id as usize] = level;
        let chain = groups.get(&id).map(|group| {
            let unit = scene.settings.unit_meters * f64::from(source.settings.unit_scale);
            let chain = chain(group, &own.element.name, node, unit, share.unwrap_or(1.0));
            source.add_chain(chain, object)
        });
        for (index, child) in own.children.iter().enumerate().rev() {
            stack.push((
                child,
                Some(node),
                chain.map(|chain| ChainLevel { chain, level: index }).or(level),
            ));
        }
    }
    Ok((nodes, levels))
}

/// The properties that the author added to a node.
fn user_properties(node: &ufbx::Node) -> serde_json::Map<String, serde_json::Value> {
    let entry = |property: &ufbx::Prop| {
        let ufbx::Vec4 { x, y, z, .. } = property.value_vec4;
        let value = match property.type_ {
            PropType::Boolean => (property.value_int != 0).into(),
            PropType::Integer => property.value_int.into(),
            PropType::Number | PropType::Distance => x.into(),
            PropType::Vector | PropType::Color => [x, y, z].into(),
            _ => property.value_str.to_string().into(),
        };
        (property.name.to_string(), value)
    };
    let properties = node.element.props.props.iter();
    properties.filter(|own| own.flags.has_any(ufbx::PropFlags::USER_DEFINED)).map(entry).collect()
}

fn chain(group: &ufbx::LodGroup, name: &str, node: usize, unit: f64, share: f64) -> AuthoredChain {
    let starts = group
        .lod_levels
        .iter()
        .skip(1)
        .map(|level| level.distance)
        .take_while(|&start| start > 0.0);
    let mut chain = AuthoredChain {
        name: name.into(),
        node: Some(node),
        all_in_scene: true,
        ..AuthoredChain::default()
    };
    if group.relative_distances {
        chain.screen_coverage = starts.map(|percent| (percent / 100.0 / share) as f32).collect();
    } else {
        chain.distances = starts.map(|distance| (distance * unit) as f32).collect();
    }
    chain
}

fn add_skin(
    skin: &ufbx::SkinDeformer,
    nodes: &[usize],
    own_node: usize,
    source: &mut SourceFile,
) -> Result<usize, Fault> {
    let joint = |cluster: &ufbx::SkinCluster| Joint {
        node: cluster
            .bone_node
            .as_ref()
            .map_or(own_node, |bone| nodes[bone.element.typed_id as usize]),
        node_from_object: affine(&cluster.geometry_to_bone),
    };
    let joints: Vec<_> = (&skin.clusters).into_iter().map(joint).collect();
    limits::JOINTS.check(joints.len())?;
    if !joints.iter().all(|joint| joint.node_from_object.is_finite()) {
        return Err(invalid!("a skin has a bind matrix that is NaN or infinite"));
    }
    source.skins.push(joints);
    Ok(source.skins.len() - 1)
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns =
        [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|value| value as f32))
}
