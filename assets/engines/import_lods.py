"""Imports this folder's asset with each level under its own node. Written by lodscope.

Importer: Blender's own glTF importer. Blender does not switch levels, so each coarse level goes
into a hidden collection: LOD1, LOD2 and so on. A level's `begins_at` property is its distance for a
vertical field of view of {{fov_deg}} degrees and a viewport {{height_px}} pixels high.

Open this file under Scripting and choose Run Script, or run `blender --python import_lods.py`.
"""

import json
from pathlib import Path

import bpy


def own_folder() -> Path:
    """In the text editor, `__file__` names the text block, which knows its own file."""
    text = bpy.data.texts.get(Path(__file__).name)
    return Path(bpy.path.abspath(text.filepath) if text else __file__).resolve().parent


def move_to_hidden_collection(level: bpy.types.Object, name: str) -> None:
    collection = bpy.data.collections.get(name) or bpy.data.collections.new(name)
    if name not in bpy.context.scene.collection.children:
        bpy.context.scene.collection.children.link(collection)
    for other in level.users_collection:
        other.objects.unlink(level)
    collection.objects.link(level)
    collection.hide_render = True
    bpy.context.view_layer.layer_collection.children[name].hide_viewport = True


def main() -> None:
    folder = own_folder()
    data = json.loads((folder / "lods.json").read_text(encoding="utf-8"))
    before = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(folder / data["file"]))
    imported = set(bpy.data.objects) - before
    # Blender numbers a name that is taken, as in Rock_LOD1.001. No level's own name has a dot.
    levels = {own.name.split(".")[0]: own for own in imported}
    for own in imported:
        if any(own.name.startswith(name) for name in data["collision_meshes"]):
            own.hide_render = True
            own.display_type = "WIRE"
    for chain in data["objects"]:
        for placement in chain["placements"]:
            for group in placement["groups"]:
                for number, name in enumerate(group["nodes"]):
                    begins_at = chain["levels"][number]["begins_at"] * placement["reach"]
                    levels[name]["begins_at"] = begins_at
                    if number > 0:
                        move_to_hidden_collection(levels[name], f"LOD{number}")


if __name__ == "__main__":
    main()
