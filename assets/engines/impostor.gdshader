// Draws an impostor on a quad from -1 to 1, which it turns to the eye. Written by lodscope.
//
// The quad casts a shadow but takes none, since it would lie across its own.
shader_type spatial;
render_mode cull_disabled, shadows_disabled;

#include "impostor.gdshaderinc"

uniform sampler2D color_map : source_color, filter_linear_mipmap, repeat_disable;
uniform sampler2D normal_depth_map : filter_linear_mipmap, repeat_disable;
uniform float grid;
uniform float view_px;
uniform bool is_hemisphere;
uniform float metallic;
uniform float roughness;

varying vec3 quad_point;
varying vec3 quad_facing;

void vertex() {
	bool is_orthographic = PROJECTION_MATRIX[3][3] != 0.0;
	vec4 eye = is_orthographic ? INV_VIEW_MATRIX[2] : INV_VIEW_MATRIX[3];
	quad_facing = impostor_facing((inverse(MODEL_MATRIX) * eye).xyz, is_hemisphere);
	VERTEX = impostor_axes(quad_facing) * VERTEX;
	quad_point = VERTEX;
}

void fragment() {
	vec3 albedo;
	vec3 normal;
	bool is_covered = sample_impostor(
		color_map, normal_depth_map, grid, view_px, is_hemisphere, quad_point, quad_facing,
		FRAGCOORD.xy, albedo, normal
	);
	if (!is_covered) {
		discard;
	}
	ALBEDO = albedo;
	METALLIC = metallic;
	ROUGHNESS = roughness;
	NORMAL = normalize(mat3(VIEW_MATRIX) * MODEL_NORMAL_MATRIX * normal);
}
