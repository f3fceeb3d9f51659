import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../support/tenax.js";

const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** All that a subpath can load, now or later: its packages, and the folders of dist/ that its files are in. */
function reachOf(subpath) {
  const files = new Set([join(ROOT, exports[subpath].default)]);
  const packages = new Set();
  for (const file of files) {
    const imports = readFileSync(file, "utf8").matchAll(
      /(?:^(?:import|export)\b[^;"]*\bfrom |^import |\bimport\()"([^"]+)"/gm,
    );
    for (const [, name] of imports) name.startsWith(".") ? files.add(join(dirname(file), name)) : packages.add(name);
  }
  const parts = [...files].map((file) => relative(join(ROOT, "dist"), file).split("/")[0]);
  return [...new Set([...parts, ...packages])].sort();
}

test.each([
  ["./client", ["client", "client.js", "core", "eventsource-parser"]],
  ["./tool", ["library", "zod"]],
  ["./workflow", ["@temporalio/workflow", "core", "library"]],
  [
    "./activities",
    ["@temporalio/activity", "@temporalio/common", "client", "client.js", "core", "eventsource-parser", "library"],
  ],
])("%s loads none of the server", (subpath, reach) => {
  expect(reachOf(subpath)).toEqual(reach);
});
