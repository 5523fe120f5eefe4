// node refine.mjs TILESET PIXELS...: has 3d-tiles-renderer refine a tileset to each screen-space error,
// from a camera that sees all of it, and prints what it then shows.

import { pathToFileURL } from "node:url";
import { TilesRenderer } from "3d-tiles-renderer/three";
import { Box3, PerspectiveCamera, Sphere } from "three";
import "./browser.mjs";

// It warns of every tileset of version 1.1.
console.warn = () => {};

const url = pathToFileURL(process.argv[2]).href;
globalThis.window = { location: { href: url }, addEventListener() {}, removeEventListener() {} };
const tiles = new TilesRenderer(url);
tiles.addEventListener("load-error", ({ error }) => console.error(error));
tiles.lruCache.maxBytesSize = Infinity;
const camera = new PerspectiveCamera(60, 1, 0.01, 1e7);
tiles.setCamera(camera);
tiles.setResolution(camera, 1000, 1000);

async function settle() {
  for (let idle = 0; idle < 10; idle = tiles.root && tiles.loadProgress === 1 ? idle + 1 : 0) {
    tiles.update();
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

tiles.errorTarget = 1e9;
await settle();
const sphere = new Sphere();
tiles.getBoundingSphere(sphere);
camera.position.copy(sphere.center).setZ(sphere.center.z + 3 * sphere.radius);
camera.updateMatrixWorld();

const shown = [];
for (const pixels of process.argv.slice(3)) {
  tiles.errorTarget = Number(pixels);
  await settle();
  let triangles = 0;
  const box = new Box3();
  for (const scene of tiles.group.children) {
    scene.traverse((mesh) => (triangles += mesh.isMesh ? mesh.geometry.index.count / 3 : 0));
    box.expandByObject(scene, true);
  }
  shown.push({ triangles, bounds: [...box.min, ...box.max] });
}
console.log(JSON.stringify(shown));
process.exit(0);
