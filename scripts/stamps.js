// A stamp holds the hash of the inputs that an install or a build was made from.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const INSTALL = { stamp: "node_modules/.tenax-stamp", inputs: ["package-lock.json"] };
export const BUILD = { stamp: "dist/.stamp", inputs: ["package.json", "tsconfig.json", "src", "web"] };

function filesIn(path) {
  if (!existsSync(join(root, path))) return [];
  if (!statSync(join(root, path)).isDirectory()) return [path];
  return readdirSync(join(root, path)).flatMap((name) => filesIn(join(path, name)));
}

function digest(inputs) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesIn).sort()) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

export function isCurrent({ stamp, inputs }) {
  return existsSync(join(root, stamp)) && readFileSync(join(root, stamp), "utf8") === digest(inputs);
}

export function markCurrent({ stamp, inputs }) {
  writeFileSync(join(root, stamp), digest(inputs));
}
