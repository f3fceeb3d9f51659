// A whole Tenax in this process, on a scripted model and in a home that is thrown away.
import { mkdir, mkdtemp, readdir, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type TaskRequest, TenaxClient } from "../client.js";
import { TaskFiles } from "../computer/task-files.js";
import type { OwnTool } from "../core/own-tool.js";
import type { Task } from "../core/task.js";
import { type Script, ScriptedModel, type Threads } from "./scripted-model.js";

export interface TestOptions {
  /** Your own tools, or the paths of their modules. */
  tools?: (OwnTool | string)[];
  /** Profiles by name, each as the text of its Markdown file. */
  agents?: Record<string, string>;
  /** The text of a tenax.toml. */
  toml?: string;
  /** Variables, such as TENAX_SANDBOX, which is `host` here. Those of this process have no say. */
  env?: Record<string, string>;
}

export interface TestTenax {
  url: string;
  /** An admin's. */
  token: string;
  client: TenaxClient;
  model: ScriptedModel;
  /** Of its own Temporal server, on which your workflows can run too. */
  temporalAddress: string;
  /** Scripts the model, submits a task, and waits until it has ended or needs a person. */
  run(threads: Threads, request?: Partial<TaskRequest>): Promise<Script & { task: Task }>;
  /** Stops all that it runs, and removes its home. */
  stop(): Promise<void>;
}

export async function startTestTenax({
  tools = [],
  agents = {},
  toml = "",
  env,
}: TestOptions = {}): Promise<TestTenax> {
  const [{ startServer }, { loadSettings }] = await Promise.all([
    import("../app.js"),
    import("../settings/settings.js"),
  ]);
  const home = await realpath(await mkdtemp(join(tmpdir(), "tenax-test-")));
  const model = await ScriptedModel.start();
  const discard = async () => {
    await model.stop();
    const tasksDir = join(home, "tasks");
    for (const id of await readdir(tasksDir).catch(() => [])) await new TaskFiles(tasksDir, id).remove();
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    await writeFile(join(home, "tenax.toml"), toml);
    await mkdir(join(home, "agents"));
    for (const [name, text] of Object.entries(agents)) await writeFile(join(home, "agents", `${name}.md`), text);
    const { PATH, HOME, XDG_CACHE_HOME, TENAX_CACHE, TENAX_TEMPORAL_PROGRAM } = process.env;
    const settings = loadSettings({
      ...{ PATH, HOME, XDG_CACHE_HOME, TENAX_CACHE, TENAX_TEMPORAL_PROGRAM },
      ...{ TENAX_MODEL: "scripted", OPENAI_BASE_URL: model.url, TENAX_SANDBOX: "host", TENAX_LOCAL_SERVERS: "" },
      ...{ TENAX_PORT: "0", TENAX_TEMPORAL_PORT: "0", TENAX_TEMPORAL_UI_PORT: "0" },
      ...env,
      TENAX_HOME: home,
    });
    settings.tools.push(...tools.map((tool) => (typeof tool === "string" ? resolve(tool) : tool)));
    // A test's queries go to no service that it has not named.
    if (settings.search.isDefault) settings.search = { ...settings.search, providers: [], isDefault: false };
    const server = await startServer(settings, { say: console.error });
    const { url, token, temporalAddress = "" } = server;
    const client = new TenaxClient({ url, token });
    let stopping: Promise<void> | undefined;
    return {
      ...{ url, token, client, model, temporalAddress },
      async run(threads, request = {}) {
        const script = model.script(threads, request.prompt);
        const { id } = await client.create({ ...request, prompt: script.prompt });
        return { ...script, task: await client.wait(id, { patienceMs: 0 }) };
      },
      stop: () => (stopping ??= server.stop().finally(discard)),
    };
  } catch (error) {
    await discard();
    throw error;
  }
}
