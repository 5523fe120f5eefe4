// node compile-wgsl.mjs FILE...: prints the errors that Dawn's compiler, Tint, finds in each.

import { readFile } from "node:fs/promises";
import { create } from "webgpu";

const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();
const errors = [];
for (const file of process.argv.slice(2)) {
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code: await readFile(file, "utf8") });
  const { messages } = await module.getCompilationInfo();
  await device.popErrorScope();
  errors.push(messages.filter(({ type }) => type === "error").map(({ message }) => message));
}
console.log(JSON.stringify(errors));
// Dawn keeps the event loop alive.
process.exit();
