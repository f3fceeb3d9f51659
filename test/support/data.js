// Calls the data tools as a task does, on a workspace of their own.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Workspace } from "../../dist/computer/workspace.js";
import { chart } from "../../dist/tools/chart.js";
import { compare } from "../../dist/tools/compare.js";
import { sql } from "../../dist/tools/sql.js";
import { Toolbox } from "../../dist/tools/toolbox.js";
import { tempDir } from "./tenax.js";

export function workspaceWith(files, onFinished) {
  const root = tempDir();
  onFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** Gives the result's text. That of a failure starts with "Error: ". */
export async function callTool(root, name, args, { databases = [], ...more } = {}) {
  const checked = new Toolbox([sql(databases), chart(databases), compare]).check({ name, arguments: args }, [name]);
  if (checked.fault) return `Error: ${checked.fault}`;
  const context = {
    machine: { workspace: new Workspace(root) },
    maxChars: 16_000,
    signal: new AbortController().signal,
  };
  return checked.tool.run(checked.args, { ...context, ...more }).then(
    ({ text, isError }) => (isError ? `Error: ${text}` : text),
    (error) => `Error: ${error.message}`,
  );
}
