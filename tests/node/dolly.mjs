// node dolly.mjs FOLDER: runs a three.js export, and prints where its levels are and where they switch.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Box3, PerspectiveCamera, Vector3 } from "three";

// What a browser has and Node lacks. Images are fetched, but not decoded.
globalThis.self = globalThis;
globalThis.ProgressEvent = class extends Event {};
globalThis.fetch = async (request) => new Response(await readFile(new URL(request.url ?? request)));
let images = 0;
globalThis.createImageBitmap = async () => ({ number: images++ });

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

function describe({ object }) {
  let triangles = 0;
  object.traverse((mesh) => (triangles += mesh.isMesh ? mesh.geometry.index.count / 3 : 0));
  const { min, max } = new Box3().setFromObject(object, true);
  return { triangles, bounds: [...min, ...max] };
}

const placements = root.children.slice(0, 4).map(({ name, children: [lod] }) => ({
  name,
  center: [...lod.getWorldPosition(new Vector3())],
  levels: lod.levels.map(describe),
  coming_in: switches(lod, true),
  going_out: switches(lod, false),
}));
console.log(JSON.stringify({ count: root.children.length, images, placements }));
