// The material of an impostor, for lods.mjs. Written by lodscope.

import { DoubleSide, MeshStandardMaterial, SRGBColorSpace, TextureLoader } from "three";

const VARYINGS = "varying vec3 quad_point;\nvarying vec3 quad_facing;";

const TURN_QUAD = `
  quad_facing = impostor_facing((inverse(modelMatrix) * vec4(cameraPosition, 1.0)).xyz, is_hemisphere);
  quad_point = impostor_axes(quad_facing) * position;
  vec3 transformed = quad_point;`;

const SAMPLE = `
  vec3 impostor_albedo, impostor_normal;
  bool is_covered = sample_impostor(
    color_map, normal_depth_map, grid, view_px, is_hemisphere, quad_point, quad_facing,
    gl_FragCoord.xy, impostor_albedo, impostor_normal);
  if (!is_covered) discard;
  diffuseColor.rgb *= impostor_albedo;`;

/**
 * A standard material for a quad from -1 to 1, which it turns to the eye.
 * @param {import("./lods.mjs").Impostor} impostor
 * @param {URL} folder
 * @returns {Promise<MeshStandardMaterial>}
 */
export async function impostorMaterial(impostor, folder) {
  const load = (/** @type {string} */ file) => new TextureLoader().loadAsync(new URL(file, folder).href);
  const [color, normalDepth, sampling] = await Promise.all([
    load(impostor.color),
    load(impostor.normal_depth),
    fetch(new URL("impostor.glsl", folder)).then((response) => response.text()),
  ]);
  color.colorSpace = SRGBColorSpace;
  color.flipY = normalDepth.flipY = false;

  const { metallic: metalness, roughness } = impostor;
  const material = new MeshStandardMaterial({ metalness, roughness, side: DoubleSide });
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, {
      color_map: { value: color },
      normal_depth_map: { value: normalDepth },
      grid: { value: impostor.grid },
      view_px: { value: impostor.view_px },
      is_hemisphere: { value: impostor.layout === "hemisphere" },
    });
    // Only a fragment shader has derivatives.
    shader.vertexShader = [
      "#define dFdx(value) (value)\n#define dFdy(value) (value)",
      "uniform bool is_hemisphere;",
      VARYINGS,
      sampling,
      shader.vertexShader.replace("#include <begin_vertex>", TURN_QUAD),
    ].join("\n");
    shader.fragmentShader = [
      "uniform sampler2D color_map, normal_depth_map;",
      "uniform float grid, view_px;",
      "uniform bool is_hemisphere;",
      "uniform mat3 normalMatrix;",
      VARYINGS,
      sampling,
      shader.fragmentShader
        .replace("#include <map_fragment>", SAMPLE)
        .replace("#include <normal_fragment_maps>", "normal = normalize(normalMatrix * impostor_normal);"),
    ].join("\n");
  };
  return material;
}
