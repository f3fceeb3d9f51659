// The MCP client as the worker uses it, without Temporal around it.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Workspace } from "../../../dist/computer/workspace.js";
import { loadSettings } from "../../../dist/settings/settings.js";
import { PATIENCE } from "../../../dist/tools/mcp/pool.js";
import { McpSource } from "../../../dist/tools/mcp/source.js";
import { Toolbox } from "../../../dist/tools/toolbox.js";
import { API_KEY, tempDir } from "../tenax.js";

export const configure = (home, mcpServers) => writeFileSync(join(home, "mcp.json"), JSON.stringify({ mcpServers }));

export const stdioMock = (options = {}, entry = {}) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "stdio.js"), JSON.stringify(options)],
  ...entry,
});

function scratch() {
  const folder = tempDir();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A file in which a mock notes each message that it gets. */
export function witnessFile() {
  const path = join(scratch(), "witness");
  const lines = () => (existsSync(path) ? readFileSync(path, "utf8").split("\n") : []);
  return { path, count: (line) => lines().filter((each) => each === line).length };
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function mcpClient(servers, { patience, env, home = scratch() } = {}) {
  configure(home, servers);
  mkdirSync(join(home, "workspace"));
  const settings = loadSettings({ PATH: process.env.PATH, TENAX_HOME: home, OPENAI_API_KEY: API_KEY, ...env });
  const source = new McpSource(settings, { ...PATIENCE, ...patience });
  const workspace = new Workspace(join(home, "workspace"));
  const notices = [];
  onTestFinished(() => source.close());
  const list = (taskId = "task") => source.list(taskId, new AbortController().signal);
  const names = async (taskId) => (await list(taskId)).tools.map(({ name }) => name);
  async function call(name, args = {}, { taskId = "task", ...more } = {}) {
    const { tools } = await list(taskId);
    const checked = new Toolbox(tools).check(
      { name, arguments: args },
      tools.map((tool) => tool.name),
    );
    if (checked.fault) return { isError: true, text: checked.fault };
    const context = {
      call: { taskId },
      machine: { workspace },
      signal: new AbortController().signal,
      onOutput() {},
      ...more,
    };
    const history = { search: async () => [] };
    return checked.tool.run(checked.args, {
      ...context,
      history,
      callable: tools,
      notice: async (text) => notices.push(text),
    });
  }
  const text = async (...given) => (await call(...given)).text;
  return { home, settings, source, workspace, notices, list, names, call, text };
}
