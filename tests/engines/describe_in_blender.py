"""Imports a file into Blender, or runs an export's script there, and prints what the scene holds."""

import json
import runpy
import sys

import bpy
from mathutils import Quaternion, Vector


def describe_mesh(own: bpy.types.Object) -> dict[str, object]:
    """Sums are weighted by area, so that they do not depend on how vertices are split."""
    mesh = own.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    mesh.transform(own.matrix_world)
    mesh.calc_loop_triangles()
    points = [vertex.co for vertex in mesh.vertices]
    uv = [0.0, 0.0]
    normal = 0.0
    weights = {group.name: 0.0 for group in own.vertex_groups}
    # From glTF, Blender keeps only one of two triangles that lie back to back.
    distinct = {
        frozenset(points[vertex].to_tuple(5) for vertex in triangle.vertices): triangle
        for triangle in reversed(mesh.loop_triangles)
    }
    for triangle in distinct.values():
        for loop, vertex in zip(triangle.loops, triangle.vertices, strict=True):
            for layer in mesh.uv_layers:
                u, v = layer.uv[loop].vector
                uv = [uv[0] + triangle.area * u * u, uv[1] + triangle.area * v * points[vertex].z]
            normal += triangle.area * mesh.corner_normals[loop].vector.dot(triangle.normal)
            for entry in own.data.vertices[vertex].groups:
                weights[own.vertex_groups[entry.group].name] += triangle.area * entry.weight
    shapes = own.data.shape_keys.key_blocks[1:] if own.data.shape_keys else []
    nodes = [node for slot in own.material_slots for node in slot.material.node_tree.nodes]
    return {
        "triangles": len(mesh.loop_triangles),
        "bounds": [pick(p[axis] for p in points) for pick in (min, max) for axis in range(3)],
        "sums": [*uv, normal],
        "weights": {name: weight for name, weight in weights.items() if weight > 0.0},
        "shapes": [shape.name for shape in shapes],
        "textures": [list(node.image.size) for node in nodes if node.type == "TEX_IMAGE"],
    }


def pose() -> None:
    """From the bind pose, bends every bone named Spine and sets every blend shape."""
    for own in bpy.data.objects:
        own.animation_data_clear()
        for bone in own.pose.bones if own.pose else []:
            bone.matrix_basis.identity()
            if bone.name == "Spine":
                axis = (own.matrix_world @ bone.bone.matrix_local).to_quaternion().inverted()
                bone.rotation_mode = "QUATERNION"
                bone.rotation_quaternion = Quaternion(axis @ Vector((0.0, 1.0, 0.0)), 1.0)
    for key in bpy.data.shape_keys:
        key.animation_data_clear()
        for shape in key.key_blocks[1:]:
            shape.value = 1.0


def main(path: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if path.endswith(".py"):
        runpy.run_path(path, run_name="__main__")
    elif path.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path)
    else:
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)
    pose()
    bpy.context.view_layer.update()
    objects = {}
    for own in bpy.data.objects:
        objects[own.name] = {
            "parent": own.parent and own.parent.name,
            "position": list(own.matrix_world.translation),
            "visible": own.visible_get(),
            "health": own.get("health"),
            "mesh": describe_mesh(own) if own.type == "MESH" else None,
        }
    print("RESULT", json.dumps(objects))


main(sys.argv[1])
