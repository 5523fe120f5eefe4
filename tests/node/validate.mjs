// node validate.mjs FILE...: prints the codes of the errors that the Khronos validator finds in each.

import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import validator from "gltf-validator";

const errors = [];
for (const file of process.argv.slice(2)) {
  const { issues } = await validator.validateBytes(new Uint8Array(await readFile(file)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) =>
      new Uint8Array(await readFile(join(dirname(file), decodeURIComponent(uri)))),
  });
  const codes = issues.messages.filter(({ severity }) => severity === 0).map(({ code }) => code);
  errors.push([...new Set(codes)]);
}
console.log(JSON.stringify(errors));
