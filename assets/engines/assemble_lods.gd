# Assembles this folder's level files into lods.tscn. Written by lodscope.
#
# Importer: Godot 4's own glTF importer.
# The distances hold for a vertical field of view of {{fov_deg}} degrees, a viewport
# {{height_px}} pixels high, and the model at its own scale. Margins are a cross-fade (Forward+
# only), or for a hard transition the hysteresis.
#
# Copy the folder into the project, open this script, and choose File > Run.
@tool
extends EditorScript

# Keeps the levels that Godot's importer makes from replacing the tuned ones.
const LOD_BIAS: float = 128.0


func _run() -> void:
	var folder: String = get_script().resource_path.get_base_dir()
	var text: String = FileAccess.get_file_as_string(folder.path_join("lods.json"))
	var data: Dictionary = JSON.parse_string(text)
	var root: Node3D = Node3D.new()
	root.name = _node_name(data["name"])
	for chain: Dictionary in data["objects"]:
		var models: Array[PackedScene] = []
		for level: Dictionary in chain["levels"]:
			models.append(load(folder.path_join(level["file"])))
		for placement: Dictionary in chain["placements"]:
			_place(root, chain, models, placement, data["cross_fade"])
	for node: Node in root.find_children("*", "", true, false):
		node.owner = root

	var scene: PackedScene = PackedScene.new()
	var error: Error = scene.pack(root)
	if error == OK:
		error = ResourceSaver.save(scene, folder.path_join("lods.tscn"))
	if error != OK:
		push_error("cannot save lods.tscn: " + error_string(error))
	root.free()


func _place(
	root: Node3D, chain: Dictionary, models: Array[PackedScene], placement: Dictionary, fades: bool
) -> void:
	var pivot: Node3D = Node3D.new()
	var turn: Array = placement["rotation"]
	pivot.name = _node_name(chain["name"]) + "_" + str(root.get_child_count())
	pivot.position = _vector(placement["translation"])
	pivot.quaternion = Quaternion(turn[0], turn[1], turn[2], turn[3])
	pivot.scale = _vector(placement["scale"])
	root.add_child(pivot)

	var levels: Array = chain["levels"]
	var reach: float = placement["reach"]
	var finer: Array[Node] = []
	for index: int in levels.size():
		var model: Node3D = models[index].instantiate()
		# As an instance of another scene, its meshes' ranges would not be saved.
		model.scene_file_path = ""
		model.name = "LOD" + str(index)
		pivot.add_child(model)
		var meshes: Array[Node] = model.find_children("*", "MeshInstance3D", true, false)
		for mesh: MeshInstance3D in meshes:
			mesh.lod_bias = LOD_BIAS
			mesh.custom_aabb = _shared_box(chain, mesh, pivot)
			mesh.visibility_range_begin = levels[index]["begin"] * reach
			mesh.visibility_range_begin_margin = levels[index]["margin"] * reach
			if index + 1 == levels.size():
				mesh.visibility_range_end = chain["culled_beyond"] * reach
			if fades:
				mesh.visibility_range_fade_mode = GeometryInstance3D.VISIBILITY_RANGE_FADE_SELF
		for mesh: MeshInstance3D in finer:
			_hand_over(mesh, meshes[0], fades)
		finer = meshes


func _hand_over(finer: MeshInstance3D, coarser: MeshInstance3D, fades: bool) -> void:
	if fades:
		finer.visibility_range_end = coarser.visibility_range_begin
		finer.visibility_range_end_margin = coarser.visibility_range_begin_margin
	else:
		# With a range each, neither would show to a camera that starts within the margin.
		finer.visibility_parent = finer.get_path_to(coarser)


# Godot measures to the centre of each mesh's box, so every level gets the sphere's.
func _shared_box(chain: Dictionary, mesh: Node3D, pivot: Node3D) -> AABB:
	var pivot_from_mesh: Transform3D = Transform3D.IDENTITY
	var node: Node3D = mesh
	while node != pivot:
		pivot_from_mesh = node.transform * pivot_from_mesh
		node = node.get_parent()
	var half: Vector3 = Vector3.ONE * chain["radius"]
	return pivot_from_mesh.affine_inverse() * AABB(_vector(chain["center"]) - half, 2.0 * half)


func _node_name(text: String) -> String:
	return "Model" if text.is_empty() else text.validate_node_name()


func _vector(xyz: Array) -> Vector3:
	return Vector3(xyz[0], xyz[1], xyz[2])
