"""Assembles this folder's level files into static meshes with LODs. Written by lodscope.

Importer: Interchange's glTF importer, in Unreal Engine 5, with the Python Editor Script Plugin.
The screen sizes hold for a vertical field of view of {{fov_deg}} degrees and a viewport {{height_px}}
pixels high. Unreal has no hysteresis, and its dithered transition takes a time of its own.
The file of level 0 holds the collision shapes and the sockets.

Choose this file under Tools > Execute Python Script. It imports into /Game/Lodscope, and
places every object in the open level.
"""

import json
import re
from pathlib import Path
from typing import TypedDict

import unreal

FOLDER = Path(__file__).resolve().parent
CENTIMETRES = 100.0


class Level(TypedDict):
    file: str
    screen_size: float


class Placement(TypedDict):
    translation: list[float]
    rotation: list[float]
    scale: list[float]


class Chain(TypedDict):
    name: str
    radius: float
    levels: list[Level]
    placements: list[Placement]


def import_level(level: Level, destination: str) -> unreal.StaticMesh:
    task = unreal.AssetImportTask()
    task.filename = str(FOLDER / level["file"])
    task.destination_path = destination
    task.automated = True
    task.replace_existing = True
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    for asset in task.get_objects():
        if isinstance(asset, unreal.StaticMesh):
            return asset
    raise RuntimeError(f"{level['file']} gave no mesh: is the Interchange plugin enabled?")


def share_materials(coarse: unreal.StaticMesh, finest: unreal.StaticMesh) -> None:
    """An import may make its own copy of a material, which would get a slot of its own."""
    for index, slot in enumerate(coarse.static_materials):
        namesake = finest.get_material_index(slot.material_slot_name)
        if namesake >= 0:
            coarse.set_material(index, finest.get_material(namesake))


def dither_transitions(mesh: unreal.StaticMesh, destination: str) -> None:
    for slot in mesh.static_materials:
        material = slot.material_interface
        is_ours = material is not None and material.get_path_name().startswith(destination)
        if is_ours and isinstance(material, unreal.MaterialInstanceConstant):
            overrides = material.get_editor_property("base_property_overrides")
            overrides.set_editor_property("override_dithered_lod_transition", True)
            overrides.set_editor_property("dithered_lod_transition", True)
            material.set_editor_property("base_property_overrides", overrides)


def assemble(chain: Chain, destination: str) -> unreal.StaticMesh:
    editor = unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem)
    mesh, *coarser = [import_level(level, destination) for level in chain["levels"]]
    # Nanite would draw level 0 in place of the chain.
    nanite = editor.get_nanite_settings(mesh)
    nanite.set_editor_property("enabled", False)
    editor.set_nanite_settings(mesh, nanite, True)
    for number, coarse in enumerate(coarser, start=1):
        share_materials(coarse, mesh)
        if editor.set_lod_from_static_mesh(mesh, number, coarse, 0, True) < 0:
            raise RuntimeError(f"level {number} of {chain['name']!r} was refused")

    # Unreal projects its own bounding sphere, which is not quite the one that was tuned for.
    growth = mesh.get_bounds().sphere_radius / (CENTIMETRES * chain["radius"])
    sizes = [level["screen_size"] * growth for level in chain["levels"]]
    if not editor.set_lod_screen_sizes(mesh, sizes):
        raise RuntimeError(f"the screen sizes of {chain['name']!r} were refused")
    return mesh


def place(chain: Chain, mesh: unreal.StaticMesh, outliner_folder: str) -> None:
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    for placement in chain["placements"]:
        location = unreal.Vector(*placement["translation"])
        rotation = unreal.Quat(*placement["rotation"]).rotator()
        actor = actors.spawn_actor_from_object(mesh, location, rotation)
        actor.set_actor_scale3d(unreal.Vector(*placement["scale"]))
        actor.set_actor_label(chain["name"])
        actor.set_folder_path(outliner_folder)


def main() -> None:
    data = json.loads((FOLDER / "lods.json").read_text(encoding="utf-8"))
    name = re.sub(r"\W", "_", FOLDER.name)
    destination = f"/Game/Lodscope/{name}"
    for chain in data["objects"]:
        mesh = assemble(chain, destination)
        if data["cross_fade"]:
            dither_transitions(mesh, destination)
        place(chain, mesh, name)
    unreal.EditorAssetLibrary.save_directory(destination)


if __name__ == "__main__":
    main()
