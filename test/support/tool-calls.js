// Calls a tool as a task would, with no Temporal around it.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { TaskFiles } from "../../src/computer/task-files.js";
import { Egress } from "../../src/network/egress.js";
import { policyOf } from "../../src/network/policy.js";
import { loadSettings } from "../../src/settings/settings.js";
import { Toolbox } from "../../src/tools/toolbox.js";
import { tempDir } from "./tenax.js";

/** Stops a server when the test ends. */
export async function owned(starting) {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}

export function settingsOf(toml = "", env = {}, files = {}) {
  const home = tempDir();
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [name, text] of Object.entries({ "tenax.toml": toml, ...files })) writeFileSync(join(home, name), text);
  return loadSettings({ TENAX_HOME: home, ...env });
}

/** `call(args)` gives the observation. What the tool throws is one too. No name is ever looked up. */
export async function caller(tool, { settings = settingsOf(), network, maxChars = 16_000 } = {}) {
  const machine = new TaskFiles(settings.home.file("tasks"), "task");
  await machine.create();
  const notices = [];
  const context = {
    machine,
    maxChars,
    egress: new Egress(policyOf(settings.network, network), () => Promise.reject(new Error("unknown"))),
    signal: new AbortController().signal,
    notice: async (text) => notices.push(text),
  };
  let turn = 0;
  const call = async (args) => {
    const checked = new Toolbox([tool]).check({ name: tool.name, arguments: args }, [tool.name]);
    if (checked.fault) return { isError: true, text: checked.fault };
    return tool
      .run(checked.args, { ...context, call: { thread: "root", turn: ++turn, position: 0 } })
      .catch((error) => ({ isError: true, text: error.message }));
  };
  return { call, notices, workspace: machine.workspace };
}

export const failure = (pattern) => ({ isError: true, text: expect.stringMatching(pattern) });
