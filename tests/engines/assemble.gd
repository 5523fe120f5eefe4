# An editor plug-in that runs the export's script, as File > Run does, and then quits.
@tool
extends EditorPlugin


func _ready() -> void:
	if "assemble" not in OS.get_cmdline_user_args():
		return
	await get_tree().process_frame
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	load("res://out_godot/assemble_lods.gd").new()._run()
	get_tree().quit()
