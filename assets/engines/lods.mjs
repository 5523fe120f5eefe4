// Assembles this folder's level files into three.js LOD objects. Written by lodscope.
//
// Importer: three's own GLTFLoader.
// The distances hold for a vertical field of view of {{fov_deg}} degrees, a viewport {{height_px}} pixels
// high, and the model at its own scale. They carry the hysteresis; three.js has no cross-fade.
//
//     import { loadLods } from "./lods.mjs";
//     scene.add(await loadLods());

import { Group, LOD, Object3D, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";

/**
 * @typedef {import("three/addons/loaders/GLTFLoader.js").GLTF} GLTF
 * @typedef {{file: string, distance: number, hysteresis: number}} Level
 * @typedef {{translation: number[], rotation: number[], scale: number[], reach: number}} Placement
 * @typedef {object} Chain
 * @property {string} name
 * @property {number[]} center
 * @property {number} culled_beyond Zero if it never is.
 * @property {Level[]} levels
 * @property {Placement[]} placements
 */

/**
 * @param {string | URL} [folder] Where this folder is served, with a closing slash.
 * @returns {Promise<Group>} A child for each placement of each object, which holds its LOD.
 */
export async function loadLods(folder = import.meta.url) {
  const base = new URL(folder, globalThis.location?.href);
  const response = await fetch(new URL("lods.json", base));
  if (!response.ok) throw new Error(`cannot load ${response.url}: ${response.status}`);
  /** @type {{name: string, objects: Chain[]}} */
  const data = await response.json();

  const loader = loaderThatSharesTextures();
  /** @param {Level} level */
  const load = (level) => loader.loadAsync(new URL(level.file, base).href);
  const files = await Promise.all(data.objects.map((chain) => Promise.all(chain.levels.map(load))));
  const root = new Group();
  root.name = data.name;
  data.objects.forEach((chain, index) => {
    for (const placement of chain.placements) root.add(place(chain, files[index], placement));
  });
  return root;
}

/**
 * @param {Chain} chain
 * @param {GLTF[]} files
 * @param {Placement} placement
 * @returns {Group}
 */
function place(chain, files, placement) {
  // three.js measures to a LOD's origin, so that goes to the centre of the bounding sphere.
  const center = new Vector3().fromArray(chain.center);
  const lod = new LOD();
  lod.position.copy(center);
  chain.levels.forEach((level, index) => {
    const model = clone(files[index].scene);
    model.animations = files[index].animations;
    model.position.sub(center);
    lod.addLevel(model, level.distance * placement.reach, level.hysteresis);
  });
  if (chain.culled_beyond > 0) lod.addLevel(new Object3D(), chain.culled_beyond * placement.reach);

  const pivot = new Group();
  pivot.name = chain.name;
  pivot.position.fromArray(placement.translation);
  pivot.quaternion.fromArray(placement.rotation);
  pivot.scale.fromArray(placement.scale);
  return pivot.add(lod);
}

/**
 * A plain loader would upload a texture again for each file that names it.
 * @returns {GLTFLoader}
 */
function loaderThatSharesTextures() {
  /** @type {Map<string, Promise<import("three").Texture>>} */
  const textures = new Map();
  return new GLTFLoader().register((parser) => ({
    name: "lodscope_shared_textures",
    loadTexture(index) {
      const { source, sampler } = parser.json.textures[index];
      const key = JSON.stringify([parser.json.images[source].uri, parser.json.samplers[sampler]]);
      const texture = textures.get(key) ?? parser.loadTexture(index);
      textures.set(key, texture);
      return texture;
    },
  }));
}
