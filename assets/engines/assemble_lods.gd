# Makes lods.tscn: this folder's asset, with a visibility range on each level. Written by lodscope.
#
# Importer: Godot 4's own glTF importer. The scene holds an instance of the asset, so a new import
# updates its meshes. Run this again when the levels or their distances change.
# The distances hold for a vertical field of view of {{fov_deg}} degrees, a viewport
# {{height_px}} pixels high, and the model at its own scale. Margins are the hysteresis, or a
# cross-fade (Forward+ only) if the export asked for one.
#
# Copy the folder into the project, open this script, and choose File > Run.
@tool
extends EditorScript

# Keeps the levels that Godot's importer makes from replacing the tuned ones.
const LOD_BIAS: float = 128.0

var _folder: String
var _fades: bool
var _root: Node3D
var _meshes: Dictionary = {}


func _run() -> void:
	_folder = get_script().resource_path.get_base_dir()
	var text: String = FileAccess.get_file_as_string(_folder.path_join("lods.json"))
	var data: Dictionary = JSON.parse_string(text)
	_fades = data["cross_fade"]
	_root = Node3D.new()
	_root.name = "Model" if data["name"].is_empty() else data["name"].validate_node_name()

	var imported: PackedScene = load(_folder.path_join(data["file"]))
	var asset: Node = imported.instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE)
	_add(asset, _root)
	# Changes to an instance's nodes are saved only if it is editable.
	_root.set_editable_instance(asset, true)
	for mesh: Node in asset.find_children("*", "MeshInstance3D", true, false):
		_meshes[String(mesh.name)] = mesh
	for node_name: String in data["collision_meshes"]:
		_make_collider(_meshes.get(node_name.validate_node_name()))
	for chain: Dictionary in data["objects"]:
		var quad: Mesh = _impostor_quad(chain["impostor"]) if chain.has("impostor") else null
		for placement: Dictionary in chain["placements"]:
			_set_ranges(chain, placement, quad)

	var scene: PackedScene = PackedScene.new()
	var error: Error = scene.pack(_root)
	if error == OK:
		error = ResourceSaver.save(scene, _folder.path_join("lods.tscn"))
	if error != OK:
		push_error("cannot save lods.tscn: " + error_string(error))
	_root.free()


# The importer has made colliders of the meshes with its own hints, but not of Unreal's hulls.
func _make_collider(hull: MeshInstance3D) -> void:
	if hull == null:
		return
	hull.visible = false
	var body: StaticBody3D = StaticBody3D.new()
	_add(body, hull)
	var shape: CollisionShape3D = CollisionShape3D.new()
	shape.shape = hull.mesh.create_convex_shape()
	_add(shape, body)


func _set_ranges(chain: Dictionary, placement: Dictionary, quad: Mesh) -> void:
	var switches: Array = chain["levels"].duplicate()
	var levels: Array[Array] = []
	for index: int in switches.size():
		var meshes: Array = placement["groups"].map(
			func(group: Dictionary) -> Node: return _meshes.get(group["nodes"][index])
		)
		levels.append(meshes.filter(func(mesh: Node) -> bool: return mesh != null))
	var root_from_object: Transform3D = _transform(placement)
	if quad != null:
		switches.append(chain["impostor"]["switch"])
		var host: Node3D = levels[0][0].get_parent()
		levels.append([_add_impostor(quad, chain["impostor"], root_from_object, host)])

	var reach: float = placement["reach"]
	for index: int in levels.size():
		for mesh: MeshInstance3D in levels[index]:
			mesh.lod_bias = LOD_BIAS
			mesh.custom_aabb = _shared_box(chain, _root_from(mesh).affine_inverse() * root_from_object)
			_begin(mesh, switches[index], reach)
			if index + 1 < levels.size():
				_hand_over(mesh, levels[index + 1], switches[index + 1], reach)
			else:
				mesh.visibility_range_end = chain["culled_beyond"] * reach


# A margin reaches to both sides of its distance. Godot fades by alpha, so the coarser level fades
# in over the near half, and only then the finer one out: one of them is always opaque.
func _begin(mesh: MeshInstance3D, switch: Dictionary, reach: float) -> void:
	var margin: float = switch["margin"] * reach
	mesh.visibility_range_begin = switch["begin"] * reach - (margin / 2.0 if _fades else 0.0)
	mesh.visibility_range_begin_margin = margin / 2.0 if _fades else margin
	if _fades:
		mesh.visibility_range_fade_mode = GeometryInstance3D.VISIBILITY_RANGE_FADE_SELF


func _hand_over(finer: MeshInstance3D, coarser: Array, switch: Dictionary, reach: float) -> void:
	if _fades:
		finer.visibility_range_end = (switch["begin"] + switch["margin"] / 2.0) * reach
		finer.visibility_range_end_margin = switch["margin"] / 2.0 * reach
		return
	# With a range each, neither level would show to a camera that starts within the margin.
	var beside: Array = coarser.filter(
		func(mesh: Node) -> bool: return mesh.get_parent() == finer.get_parent()
	)
	finer.visibility_parent = finer.get_path_to((beside + coarser)[0])


# Godot measures to the centre of each mesh's box, so every level gets the sphere's.
func _shared_box(chain: Dictionary, mesh_from_object: Transform3D) -> AABB:
	var half: Vector3 = Vector3.ONE * chain["radius"]
	return mesh_from_object * AABB(_vector(chain["center"]) - half, 2.0 * half)


func _impostor_quad(impostor: Dictionary) -> Mesh:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = load(_folder.path_join("impostor.gdshader"))
	for map: String in ["color", "normal_depth"]:
		material.set_shader_parameter(map + "_map", load(_folder.path_join(impostor[map])))
	for key: String in ["grid", "view_px", "metallic", "roughness"]:
		material.set_shader_parameter(key, impostor[key])
	material.set_shader_parameter("is_hemisphere", impostor["layout"] == "hemisphere")
	var quad: QuadMesh = QuadMesh.new()
	quad.size = Vector2(2.0, 2.0)
	quad.material = material
	return quad


func _add_impostor(
	quad: Mesh, impostor: Dictionary, root_from_object: Transform3D, host: Node3D
) -> MeshInstance3D:
	var size: Basis = Basis.from_scale(Vector3.ONE * impostor["half_side"])
	var object_from_quad: Transform3D = Transform3D(size, _vector(impostor["center"]))
	var mesh: MeshInstance3D = MeshInstance3D.new()
	mesh.name = "Impostor"
	mesh.mesh = quad
	mesh.transform = _root_from(host).affine_inverse() * root_from_object * object_from_quad
	_add(mesh, host)
	return mesh


func _add(node: Node, parent: Node) -> void:
	parent.add_child(node, true)
	node.owner = _root


# A node that is outside the scene tree has no global transform.
func _root_from(node: Node3D) -> Transform3D:
	return Transform3D.IDENTITY if node == _root else _root_from(node.get_parent()) * node.transform


func _transform(placement: Dictionary) -> Transform3D:
	var turn: Array = placement["rotation"]
	var rotation: Basis = Basis(Quaternion(turn[0], turn[1], turn[2], turn[3]))
	var scale: Basis = Basis.from_scale(_vector(placement["scale"]))
	return Transform3D(rotation * scale, _vector(placement["translation"]))


func _vector(xyz: Array) -> Vector3:
	return Vector3(xyz[0], xyz[1], xyz[2])
