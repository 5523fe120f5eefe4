# Draws the assembled scene from each stop of stops.json, and prints what it holds.
extends SceneTree

# The view is this high at the object, whatever the distance.
const VIEW_HEIGHT: float = 3.2
const TO_CAMERA: Vector3 = Vector3(0.0, 0.28, 0.96)


func _initialize() -> void:
	var scene: Node3D = load("res://out_godot/lods.tscn").instantiate()
	root.add_child(scene)
	var sun: DirectionalLight3D = DirectionalLight3D.new()
	sun.rotation = Vector3(-0.6, 0.7, 0.0)
	root.add_child(sun)
	var camera: Camera3D = Camera3D.new()
	root.add_child(camera)
	await process_frame
	camera.make_current()

	var plan: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://stops.json"))
	var center: Vector3 = Vector3(plan["center"][0], plan["center"][1], plan["center"][2])
	var result: Dictionary = _describe(scene)
	result["triangles"] = []
	DirAccess.make_dir_absolute("res://frames")
	for stop: Array in plan["stops"]:
		camera.look_at_from_position(center + stop[0] * TO_CAMERA, center)
		camera.fov = rad_to_deg(2.0 * atan(VIEW_HEIGHT / 2.0 / stop[0]))
		for player: AnimationPlayer in scene.find_children("*", "AnimationPlayer"):
			player.play(player.get_animation_list()[0], -1.0, 0.0)
			player.seek(stop[1], true)
		for frame: int in 3:
			await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png("res://frames/%d.png" % result["triangles"].size())
		var kind: Viewport.RenderInfo = Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME
		result["triangles"].append(root.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, kind))
	print("RESULT ", JSON.stringify(result))
	quit()


func _describe(scene: Node) -> Dictionary:
	var nodes: Dictionary = {}
	var classes: Dictionary = {}
	var materials: Dictionary = {}
	for node: Node in scene.find_children("*"):
		classes[node.get_class()] = classes.get(node.get_class(), 0) + 1
		if node is Node3D and not nodes.has(node.name):
			var at: Vector3 = node.global_position
			nodes[node.name] = {
				"position": [at.x, at.y, at.z],
				"parent": node.get_parent().name,
				"extras": node.get_meta("extras", {}),
			}
		if node is MeshInstance3D:
			materials[node.get_active_material(0)] = true
	return {"nodes": nodes, "classes": classes, "materials": materials.size()}
