//! Writes meshes, with their skins and blend shapes.
//!
//! FBX stores positions, weights and offsets for each *control point*, and all else for each
//! corner. Vertices are welded into control points, so that a modelling tool sees one surface.

use std::collections::BTreeSet;

use glam::{DMat4, Vec3, Vec4};
use rustc_hash::FxHashSet;

use super::record::{ObjectId, Objects, ROOT, Record, numbers, record};
use super::{CENTIMETRES_PER_UNIT, matrix, widen};
use crate::formats::binding::inverse;
use crate::formats::export_scene::{ExportMesh, ExportScene};
use crate::formats::flatten::number_distinct;
use crate::formats::images;
use crate::mesh::weld::position_key;
use crate::mesh::{Joint, Mesh, Model, Node, Vertices};

/// A mesh with its control points.
struct Geometry {
    /// All primitives together, in the node's space.
    mesh: Mesh,
    points: Vertices,
    /// Each triangle's control points.
    triangles: Vec<[u32; 3]>,
}

/// Adds each mesh once, and connects it and its materials to the nodes that draw it.
pub fn add(
    objects: &mut Objects,
    scene: &ExportScene,
    model: &Model,
    nodes: &[ObjectId],
    materials: &[ObjectId],
) {
    let mut written = vec![None; scene.meshes.len()];
    let mut bind_pose = Vec::new();
    let all_bones = super::nodes::bones(scene);
    for (index, own) in scene.nodes.iter().enumerate() {
        let Some(mesh_index) = own.content.mesh else { continue };
        let mesh = &scene.meshes[mesh_index];
        let id = *written[mesh_index].get_or_insert_with(|| {
            let skin = own.content.skin.map(|skin| &scene.skins[skin]);
            let model_from_node = scene.model_from_node(index);
            let mut geometry = Geometry::joined(mesh);
            if skin.is_some() {
                geometry.mesh.transform(inverse(model_from_node).unwrap_or_default());
            }
            geometry.weld();
            let id = objects.add(["Geometry", "Geometry", "Mesh"], &mesh.name, geometry.records());
            if let Some(joints) = skin {
                let world_from_model = DMat4::from_translation(model.origin);
                let in_world = world_from_model * widen(model_from_node);
                let at_rest = |node| world_from_model * widen(scene.model_from_node(node));
                let bone = |joint: &Joint| {
                    let armature =
                        scene.ancestry(joint.node).find(|node| !all_bones.contains(node));
                    Bone::new(
                        joint,
                        nodes,
                        world_from_model,
                        armature.map_or(DMat4::IDENTITY, at_rest),
                    )
                };
                let bones: Vec<_> = joints.iter().map(bone).collect();
                add_skin(objects, id, &geometry.points, in_world, &bones);
                bind_pose.push((nodes[index], in_world));
                bind_pose.extend(bones.iter().map(|bone| (bone.id, bone.world_from_bone)));
                // Importers take a node that the pose does not list to be at the origin.
                let members = joints.iter().map(|joint| joint.node).chain([index]);
                let ancestors: BTreeSet<_> =
                    members.flat_map(|node| scene.ancestry(node)).collect();
                bind_pose.extend(ancestors.into_iter().map(|node| (nodes[node], at_rest(node))));
            }
            if let Some(node) = mesh.weights_node {
                add_blend_shapes(objects, id, &geometry.points, node, &model.rig.nodes[node]);
            }
            id
        });
        objects.connect(id, nodes[index]);
        for material in material_slots(mesh.primitives.iter().map(|own| own.parts[0].material)) {
            objects.connect(materials[material], nodes[index]);
        }
    }
    add_bind_pose(objects, bind_pose);
}

/// Each material once, in the order in which they first come.
fn material_slots(materials: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut seen = FxHashSet::default();
    materials.filter(|&material| seen.insert(material)).collect()
}

pub fn uv_set_name(set: usize) -> String {
    format!("UVChannel_{}", set + 1)
}

fn in_centimetres(positions: impl Iterator<Item = Vec3>) -> Vec<f64> {
    positions.flat_map(|position| (position.as_dvec3() * CENTIMETRES_PER_UNIT).to_array()).collect()
}

impl Geometry {
    fn joined(source: &ExportMesh) -> Self {
        let mut mesh = Mesh::default();
        for primitive in &source.primitives {
            mesh.append(primitive);
        }
        Self { mesh, points: Vertices::default(), triangles: Vec::new() }
    }

    /// Makes one control point of the vertices that are in one place, and always move together.
    fn weld(&mut self) {
        let vertices = &self.mesh.vertices;
        let key = |vertex: usize| {
            let offsets =
                vertices.blend_shapes.iter().filter_map(|shape| shape.positions.get(vertex));
            let mut motion: Vec<_> =
                offsets.flat_map(|offset| offset.to_array().map(f32::to_bits)).collect();
            motion.extend(vertices.influences(vertex).flat_map(|(j, w)| [j.into(), w.to_bits()]));
            (position_key(vertices.positions[vertex]), motion)
        };
        let (point_of, firsts) = number_distinct((0..vertices.len()).map(key));
        let mut sources: Vec<_> = firsts.into_iter().map(|vertex| vertex as u32).collect();
        // Importers drop a face that repeats a point, or another face's points as the back of a
        // leaf does. Such a face gets points of its own.
        let mut faces = FxHashSet::default();
        for corners in &self.mesh.triangles {
            let mut points = corners.map(|vertex| point_of[vertex as usize]);
            let mut sorted = points;
            sorted.sort_unstable();
            if sorted[0] == sorted[1] || sorted[1] == sorted[2] || !faces.insert(sorted) {
                points = [0, 1, 2].map(|corner| sources.len() as u32 + corner);
                sources.extend(corners);
            }
            self.triangles.push(points);
        }
        self.points = vertices.gather(&sources);
    }

    fn records(&self) -> Vec<Record> {
        // A polygon's last index is stored as its complement.
        let polygons =
            self.triangles.iter().flat_map(|&[a, b, c]| [a as i32, b as i32, !(c as i32)]);
        let mut records = vec![
            record!("Vertices", in_centimetres(self.points.positions.iter().copied())),
            record!("PolygonVertexIndex", polygons.collect::<Vec<_>>()),
            record!("GeometryVersion", 124),
        ];
        let mut layers: Vec<Vec<Record>> = Vec::new();
        for (kind, set, name, data) in self.layer_elements() {
            let mapping =
                if kind == "LayerElementMaterial" { "ByPolygon" } else { "ByPolygonVertex" };
            let is_indexed = data.len() > 1 || kind == "LayerElementMaterial";
            let header = [
                record!("Version", 101),
                record!("Name", name),
                record!("MappingInformationType", mapping),
                record!(
                    "ReferenceInformationType",
                    if is_indexed { "IndexToDirect" } else { "Direct" }
                ),
            ];
            records.push(record!(kind, set as i32).with(header).with(data));
            layers.resize_with(layers.len().max(set + 1), Vec::new);
            let reference = [record!("Type", kind), record!("TypedIndex", set as i32)];
            layers[set].push(record!("LayerElement").with(reference));
        }
        let layer = |(set, elements): (i32, Vec<Record>)| {
            record!("Layer", set).with([record!("Version", 100)]).with(elements)
        };
        records.extend((0i32..).zip(layers).map(layer));
        records
    }

    /// Each attribute's kind of record, set number, name and data.
    fn layer_elements(&self) -> Vec<(&'static str, usize, String, Vec<Record>)> {
        let Mesh { vertices, triangles, parts } = &self.mesh;
        let corners = triangles.as_flattened();
        let indices = || corners.iter().map(|&vertex| vertex as i32).collect::<Vec<_>>();
        let by_corner = |direction: &dyn Fn(usize) -> Vec3| -> Vec<f64> {
            (0..corners.len()).flat_map(|corner| direction(corner).as_dvec3().to_array()).collect()
        };
        // FBX has no way to ask for flat shading.
        let normal = |corner: usize| {
            let own =
                vertices.normals.get(corners[corner] as usize).and_then(|n| n.try_normalize());
            own.unwrap_or_else(|| {
                self.mesh.area_normal(triangles[corner / 3]).normalize_or(Vec3::Y)
            })
        };
        let normals = record!("Normals", by_corner(&normal));
        let mut elements = vec![("LayerElementNormal", 0, String::new(), vec![normals])];
        if !vertices.tangents.is_empty() {
            let frame = |corner: usize| vertices.tangents[corners[corner] as usize];
            let tangent = |corner| frame(corner).truncate();
            let binormal = |corner| normal(corner).cross(tangent(corner)) * frame(corner).w;
            let binormals = record!("Binormals", by_corner(&binormal));
            elements.push(("LayerElementBinormal", 0, uv_set_name(0), vec![binormals]));
            let tangents = record!("Tangents", by_corner(&tangent));
            elements.push(("LayerElementTangent", 0, uv_set_name(0), vec![tangents]));
        }
        for (set, colors) in vertices.color_sets.iter().enumerate() {
            let srgb = |color: &Vec4| {
                color.truncate().map(images::srgb_from_linear).extend(color.w).as_dvec4().to_array()
            };
            let colors: Vec<_> = colors.iter().flat_map(srgb).collect();
            let data = vec![record!("Colors", colors), record!("ColorIndex", indices())];
            elements.push(("LayerElementColor", set, format!("colorSet{}", set + 1), data));
        }
        for (set, uvs) in vertices.uv_sets.iter().enumerate() {
            let uvs: Vec<_> =
                uvs.iter().flat_map(|uv| [uv.x.into(), 1.0 - f64::from(uv.y)]).collect();
            let data = vec![record!("UV", uvs), record!("UVIndex", indices())];
            elements.push(("LayerElementUV", set, uv_set_name(set), data));
        }
        let slots = material_slots(parts.iter().map(|part| part.material));
        let slot_of_faces = parts.iter().flat_map(|part| {
            let slot = slots.iter().position(|&material| material == part.material).unwrap_or(0);
            std::iter::repeat_n(slot as i32, part.triangles.len())
        });
        let materials = record!("Materials", slot_of_faces.collect::<Vec<_>>());
        elements.push(("LayerElementMaterial", 0, String::new(), vec![materials]));
        elements
    }
}

/// A joint in its bind pose.
struct Bone {
    id: ObjectId,
    world_from_bone: DMat4,
    bone_from_world: DMat4,
    /// Of the node above the skeleton. Without it, Blender misplaces a skin whose armature has a parent.
    world_from_armature: DMat4,
}

impl Bone {
    fn new(
        joint: &Joint,
        nodes: &[ObjectId],
        world_from_model: DMat4,
        world_from_armature: DMat4,
    ) -> Self {
        let model_from_bone = inverse(joint.node_from_object).unwrap_or_default();
        Self {
            id: nodes[joint.node],
            world_from_armature,
            world_from_bone: world_from_model * widen(model_from_bone),
            bone_from_world: widen(joint.node_from_object) * world_from_model.inverse(),
        }
    }
}

fn add_skin(
    objects: &mut Objects,
    geometry: ObjectId,
    points: &Vertices,
    world_from_mesh: DMat4,
    bones: &[Bone],
) {
    let skin = objects.add(["Deformer", "Deformer", "Skin"], "", [record!("Version", 101)]);
    objects.connect(skin, geometry);
    let mut clusters = vec![(Vec::<i32>::new(), Vec::<f64>::new()); bones.len()];
    for point in 0..points.len() {
        for (joint, weight) in points.influences(point) {
            let (indices, weights) = &mut clusters[usize::from(joint)];
            indices.push(point as i32);
            weights.push(weight.into());
        }
    }
    for (bone, (indices, weights)) in bones.iter().zip(clusters) {
        let mut children = vec![record!("Version", 100), record!("UserData", "", "")];
        if !indices.is_empty() {
            children.extend([record!("Indexes", indices), record!("Weights", weights)]);
        }
        children.push(record!("Transform", matrix(bone.bone_from_world * world_from_mesh)));
        children.push(record!("TransformLink", matrix(bone.world_from_bone)));
        children.push(record!("TransformAssociateModel", matrix(bone.world_from_armature)));
        let cluster = objects.add(["Deformer", "SubDeformer", "Cluster"], "", children);
        objects.connect(cluster, skin);
        objects.connect(bone.id, cluster);
    }
}

/// A node that is listed twice has its first transform.
fn add_bind_pose(objects: &mut Objects, mut nodes: Vec<(ObjectId, DMat4)>) {
    nodes.retain(|&(id, _)| id != ROOT);
    nodes.sort_by_key(|&(id, _)| id);
    nodes.dedup_by_key(|&mut (id, _)| id);
    if nodes.is_empty() {
        return;
    }
    let header = [
        record!("Type", "BindPose"),
        record!("Version", 100),
        record!("NbPoseNodes", nodes.len() as i32),
    ];
    let entry = |(id, transform): (ObjectId, DMat4)| {
        record!("PoseNode").with([record!("Node", id), record!("Matrix", matrix(transform))])
    };
    let children = header.into_iter().chain(nodes.into_iter().map(entry));
    objects.add(["Pose", "Pose", "BindPose"], "BindPose", children);
}

/// Adds a channel for each weight of the rig node `owner`, whose index is `node`.
fn add_blend_shapes(
    objects: &mut Objects,
    geometry: ObjectId,
    points: &Vertices,
    node: usize,
    owner: &Node,
) {
    let deformer =
        objects.add(["Deformer", "Deformer", "BlendShape"], "", [record!("Version", 100)]);
    objects.connect(deformer, geometry);
    for (index, &weight) in owner.weights.iter().enumerate() {
        let name = owner.weight_names.get(index).cloned().unwrap_or(format!("shape {index}"));
        let shape = points.blend_shapes.iter().find(|own| (own.node, own.weight) == (node, index));
        let offsets = shape.map_or(&[][..], |shape| &shape.positions);
        // Importers refuse a shape without points, so the first is always listed.
        let offset = |point: i32| offsets.get(point as usize).copied().unwrap_or_default();
        let is_listed = |&point: &i32| point == 0 || offset(point) != Vec3::ZERO;
        let listed: Vec<_> = (0..points.len() as i32).filter(is_listed).collect();
        let moves = in_centimetres(listed.iter().map(|&point| offset(point)));
        let children =
            [record!("Version", 100), record!("Indexes", listed), record!("Vertices", moves)];
        let target = objects.add(["Geometry", "Geometry", "Shape"], &name, children);

        let percent = 100.0 * f64::from(weight);
        let children = [
            record!("Version", 100),
            record!("Properties70").with([numbers("DeformPercent", "Number", &[percent])]),
            record!("DeformPercent", percent),
            record!("FullWeights", vec![100.0f64]),
        ];
        let channel =
            objects.add(["Deformer", "SubDeformer", "BlendShapeChannel"], &name, children);
        objects.connect(channel, deformer);
        objects.connect(target, channel);
    }
}
