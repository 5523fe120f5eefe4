// What a browser has and Node lacks. Images are fetched and counted, but not decoded.

import { readFile } from "node:fs/promises";

export const loaded = { images: 0 };

globalThis.self = globalThis;
globalThis.ProgressEvent = class extends Event {};
globalThis.fetch = async (request) => new Response(await readFile(new URL(request.url ?? request)));
globalThis.createImageBitmap = async () => ({ number: loaded.images++, width: 1, height: 1 });
globalThis.ImageBitmap = class {};
globalThis.requestAnimationFrame = (callback) => setTimeout(callback, 0);
globalThis.cancelAnimationFrame = clearTimeout;
