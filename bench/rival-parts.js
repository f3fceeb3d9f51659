// What the agents on bare Temporal and on LangGraph have in common. Each runs in a process of its own, as Tenax does.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

export const HEADERS = { "x-tenax-role": "agent" };
/** Beside the prompt, where a conversation is trimmed: 20 calls and their results. */
export const KEPT_MESSAGES = 40;

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const text = { type: "string" };

export const TOOLS = {
  str_replace_editor: {
    description: "Show lines of a file.",
    schema: object({ command: text, path: text, view_range: { type: "array", items: { type: "integer" } } }),
    async run({ path, view_range: [first, last] }, folder) {
      const lines = (await readFile(join(folder, path), "utf8")).split("\n");
      return lines.slice(first - 1, last).join("\n");
    },
  },
  bash: {
    description: "Run a command.",
    schema: object({ command: text }),
    // With a socket for its input, bash would read the user's ~/.bashrc.
    run: async ({ command }, cwd) => (await promisify(execFile)("bash", ["--norc", "-c", command], { cwd })).stdout,
  },
};

export function serveOrders(orders) {
  process.on("message", async ([name, input]) => process.send({ result: await orders[name](input) }));
  process.on("disconnect", () => process.exit());
  process.send({});
}
