// node dolly.mjs FOLDER: runs a three.js export, and prints where its levels are and where they switch.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { AnimationMixer, Box3, PerspectiveCamera, Vector3 } from "three";
import { loaded } from "./browser.mjs";

// The script lies outside this package, so its imports of three are resolved from here.
const folder = process.argv[2];
const script = (await readFile(join(folder, "lods.mjs"), "utf8")).replaceAll(
  /from "(three[^"]*)"/g,
  (_, module) => `from "${import.meta.resolve(module)}"`,
);
const { loadLods } = await import(`data:text/javascript,${encodeURIComponent(script)}`);
const root = await loadLods(pathToFileURL(join(folder, "/")));
root.updateMatrixWorld(true);

/** The distances at which a camera that moves in steps of 0.1% sees the level change. */
function switches(lod, inwards) {
  const [camera, center] = [new PerspectiveCamera(), lod.getWorldPosition(new Vector3())];
  const distances = [];
  for (let distance = 1e-3; distance < 1e6; distance *= 1.001) distances.push(distance);
  const found = [];
  let last;
  for (const distance of inwards ? distances.reverse() : distances) {
    camera.position.set(0.6, 0, 0.8).multiplyScalar(distance).add(center);
    camera.updateMatrixWorld();
    lod.update(camera);
    if (lod.getCurrentLevel() !== (last ?? lod.getCurrentLevel())) found.push(distance);
    last = lod.getCurrentLevel();
  }
  return inwards ? found.reverse() : found;
}

/** One level of all the LODs of a placement. */
function describe(lods, level) {
  const [box, meshes] = [new Box3(), []];
  for (const { object } of lods.map((lod) => lod.levels[level])) {
    box.expandByObject(object, true);
    object.traverse((mesh) => mesh.isMesh && meshes.push(mesh));
  }
  const triangles = meshes.reduce((sum, mesh) => sum + mesh.geometry.index.count / 3, 0);
  return { triangles, draws: meshes.length, bounds: [...box.min, ...box.max] };
}

const nodes = {};
root.traverse((node) => {
  const position = [...node.getWorldPosition(new Vector3())];
  nodes[node.userData.name] = { position, visible: node.visible, parent: node.parent?.userData.name };
});

const data = JSON.parse(await readFile(join(folder, "lods.json"), "utf8"));
const lodOf = ({ nodes: [name] }) => root.getObjectByName(name).parent;
const all = data.objects.flatMap((chain) => chain.placements);
const lodsOfPlacements = all.slice(0, 4).map(({ groups }) => groups.map(lodOf));
const levelsOf = (lods) => lods[0].levels.map((_, level) => describe(lods, level));
const placements = lodsOfPlacements.map((lods) => ({
  name: lods[0].userData.object,
  center: [...lods[0].getWorldPosition(new Vector3())],
  levels: levelsOf(lods),
  coming_in: switches(lods[0], true),
  going_out: switches(lods[0], false),
}));

// One mixer plays the first clip to 0.9 s.
let posed;
if (root.animations.length > 0) {
  const mixer = new AnimationMixer(root);
  mixer.clipAction(root.animations[0]).play();
  mixer.setTime(0.9);
  root.updateMatrixWorld(true);
  posed = levelsOf(lodsOfPlacements[0]);
}
console.log(JSON.stringify({ count: all.length, images: loaded.images, placements, nodes, posed }));
