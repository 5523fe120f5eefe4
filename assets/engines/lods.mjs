// Loads this folder's asset, and gives its levels their switch distances. Written by lodscope.
//
// Importer: three's own GLTFLoader.
// The distances hold for a vertical field of view of {{fov_deg}} degrees, a viewport {{height_px}} pixels
// high, and the model at its own scale. They carry the hysteresis; three.js has no cross-fade.
//
//     import { loadLods } from "./lods.mjs";
//     const asset = await loadLods();
//     scene.add(asset);
//     new AnimationMixer(asset).clipAction(asset.animations[0]).play();

import { LOD, Matrix4, Mesh, Object3D, PlaneGeometry, Quaternion, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/**
 * @typedef {{distance: number, hysteresis: number}} Switch
 * @typedef {{center: number[], nodes: string[]}} Group The levels of one of the asset's nodes.
 * @typedef {object} Placement
 * @property {number[]} translation
 * @property {number[]} rotation
 * @property {number[]} scale
 * @property {number} reach The factor on every distance.
 * @property {Group[]} groups
 */

/**
 * @typedef {object} Impostor
 * @property {string} color
 * @property {string} normal_depth
 * @property {string} layout
 * @property {number} grid
 * @property {number} view_px
 * @property {number[]} center
 * @property {number} half_side
 * @property {number} metallic
 * @property {number} roughness
 * @property {Switch} switch
 */

/**
 * @typedef {object} Chain
 * @property {string} name
 * @property {number} culled_beyond Zero if it never is.
 * @property {Switch[]} levels
 * @property {Impostor} [impostor]
 * @property {Placement[]} placements
 */

/**
 * @param {string | URL} [folder] Where this folder is served, with a closing slash.
 * @param {GLTFLoader} [loader] For KTX2 textures, give one that has a KTX2Loader.
 * @returns {Promise<import("three").Group>} The asset with its own hierarchy and animations. Each
 *   node that had a mesh has a LOD as its child.
 */
export async function loadLods(folder = import.meta.url, loader = new GLTFLoader()) {
  const base = new URL(folder, globalThis.location?.href);
  const response = await fetch(new URL("lods.json", base));
  if (!response.ok) throw new Error(`cannot load ${response.url}: ${response.status}`);
  /** @type {{file: string, collision_meshes: string[], objects: Chain[]}} */
  const data = await response.json();
  const { scene, animations } = await loader.loadAsync(new URL(data.file, base).href);
  scene.animations = animations;

  // The loader changes some characters of a node's name, and keeps the file's in its user data.
  /** @type {Map<string, Object3D>} */
  const nodes = new Map();
  const collisionMeshes = new Set(data.collision_meshes);
  scene.traverse((node) => {
    nodes.set(node.userData.name, node);
    if (collisionMeshes.has(node.userData.name)) node.visible = false;
  });
  for (const chain of data.objects) {
    const quad = chain.impostor && (await impostorQuad(chain.impostor, base));
    for (const placement of chain.placements) {
      const lods = placement.groups.map((group) => makeLod(chain, placement.reach, group, nodes));
      if (quad && chain.impostor) addImpostor(lods, quad.clone(), chain.impostor, placement);
    }
  }
  return scene;
}

/**
 * Moves a group's nodes into a LOD, which takes their place.
 * @param {Chain} chain
 * @param {number} reach
 * @param {Group} group
 * @param {Map<string, Object3D>} nodes
 * @returns {LOD}
 */
function makeLod(chain, reach, group, nodes) {
  const levels = group.nodes.map((name) => nodes.get(name) ?? new Object3D());
  const lod = new LOD();
  lod.userData.object = chain.name;
  // three.js measures to a LOD's origin, so that goes to the centre of the bounding sphere.
  lod.position.fromArray(group.center);
  levels[0].parent?.add(lod);
  levels.forEach((level, index) => {
    level.position.sub(lod.position);
    lod.addLevel(level, chain.levels[index].distance * reach, chain.levels[index].hysteresis);
  });
  if (chain.culled_beyond > 0) lod.addLevel(new Object3D(), chain.culled_beyond * reach);
  return lod;
}

/**
 * @param {Impostor} impostor
 * @param {URL} folder
 * @returns {Promise<Mesh>}
 */
async function impostorQuad(impostor, folder) {
  const { impostorMaterial } = await import("./impostor.mjs");
  return new Mesh(new PlaneGeometry(2, 2), await impostorMaterial(impostor, folder));
}

/**
 * Ends a placement's LODs with its impostor, which the first of them draws.
 * @param {LOD[]} lods
 * @param {Mesh} quad
 * @param {Impostor} impostor
 * @param {Placement} placement
 */
function addImpostor(lods, quad, impostor, placement) {
  const vector = (/** @type {number[]} */ xyz) => new Vector3().fromArray(xyz);
  const rotation = new Quaternion().fromArray(placement.rotation);
  const sceneFromQuad = new Matrix4()
    .compose(vector(placement.translation), rotation, vector(placement.scale))
    .multiply(new Matrix4().makeTranslation(vector(impostor.center)))
    .scale(new Vector3().setScalar(impostor.half_side));
  lods[0].updateWorldMatrix(true, false);
  quad.matrix.copy(lods[0].matrixWorld).invert().multiply(sceneFromQuad);
  quad.matrixAutoUpdate = false;
  const { distance, hysteresis } = impostor.switch;
  lods.forEach((lod, index) => {
    lod.addLevel(index === 0 ? quad : new Object3D(), distance * placement.reach, hysteresis);
  });
}
