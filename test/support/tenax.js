// The real product, as a user runs it: its own process group, home and Temporal server.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { TenaxClient } from "../../dist/client.js";
import { listProcesses } from "../../dist/computer/processes.js";
import { TaskFiles } from "../../dist/computer/task-files.js";
import { hasEnded } from "../../dist/core/task.js";
import { until } from "./wait.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "bin/tenax.js");
export const API_KEY = "sk-test-4f9c1d7e2b8a6035";
export const TOKEN = "token-test-91b3e5a7c0d2";

export const tempDir = () => realpathSync(mkdtempSync(join(tmpdir(), "tenax-test-")));

/**
 * No test reaches an outside search service. `fetch` refuses port 9 without dialling it. A test's own address, in its
 * variables or its table, takes the place of this one.
 */
function closedSearch(toml = "") {
  const hasOwn = (name) => new RegExp(`^\\[search\\.${name}\\][^[]*^url\\b`, "m").test(toml);
  const others = ["tavily", "brave", "bocha", "baidu", "exa"].filter((name) => !hasOwn(name));
  return Object.fromEntries(others.map((name) => [`TENAX_${name.toUpperCase()}_URL`, "http://127.0.0.1:9"]));
}

/** With TENAX_TEST_DATABASE=postgres, the global set-up has started a server, and each home gets a database there. */
function ownDatabase() {
  const server = process.env.TENAX_TEST_POSTGRES_URL;
  if (!server) return {};
  const name = `home_${randomBytes(6).toString("hex")}`;
  execFileSync("psql", [server, "-c", `CREATE DATABASE ${name}`]);
  return { TENAX_DATABASE_URL: new URL(name, server).href };
}

export class Tenax {
  home = tempDir();
  #groups = [];
  #temporal;
  #flags = [];

  /** Nothing of the developer's own set-up is passed on. */
  constructor(model, { env, toml } = {}) {
    const { PATH, HOME, TENAX_TEMPORAL_PROGRAM, TENAX_CACHE } = process.env;
    this.env = {
      ...{ PATH, HOME, TENAX_TEMPORAL_PROGRAM, TENAX_CACHE },
      ...{ TENAX_HOME: this.home, TENAX_TOKEN: TOKEN, TENAX_SANDBOX: "host", TENAX_LOCAL_SERVERS: "" },
      DOCKER_HOST: `unix://${this.home}/no-engine.sock`,
      ...{ TENAX_PORT: "0", TENAX_TEMPORAL_PORT: "0", TENAX_TEMPORAL_UI_PORT: "0" },
      ...closedSearch(toml),
      ...ownDatabase(),
      ...env,
    };
    if (toml) writeFileSync(join(this.home, "tenax.toml"), toml);
    if (model) this.use(model);
  }

  use(model) {
    this.model = model;
    this.env = { TENAX_MODEL: "scripted", OPENAI_BASE_URL: model.url, OPENAI_API_KEY: API_KEY, ...this.env };
  }

  /** Starts a program in a group of its own. `done` gives its exit code and output. */
  spawn(argv, { env, cwd } = {}) {
    const child = spawn(argv[0], argv.slice(1), { env: { ...this.env, ...env }, cwd, detached: true });
    const run = { child, stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        run[stream] += text;
      });
    }
    run.done = once(child, "close").then(([code]) => ({ code, stdout: run.stdout, stderr: run.stderr }));
    run.said = (pattern, patienceMs) =>
      until(
        () => `${pattern} in:\n${run.stdout}${run.stderr}`,
        () => {
          const found = pattern.exec(run.stdout + run.stderr);
          if (!found && child.exitCode !== null && child.stdout.closed) throw new Error(`It exited: ${run.stderr}`);
          return found;
        },
        patienceMs,
      );
    this.#groups.push(run);
    return run;
  }

  command(args, options) {
    return this.spawn([process.execPath, BIN, ...args], options);
  }

  cli(...args) {
    const run = this.command(args);
    run.child.stdin.end();
    return run.done;
  }

  async start(...flags) {
    this.#flags = flags;
    this.server = this.command(["serve", ...flags]);
    [, this.url] = await this.server.said(/API +(\S+)/);
    this.link = /Web page +(\S+)/.exec(this.server.stdout)?.[1];
    this.client = new TenaxClient({ url: this.url, token: TOKEN });
    return this;
  }

  /** SIGKILL for the server, its worker and its Temporal, all at once. */
  async kill(run = this.server) {
    await this.#forgetTemporal();
    process.kill(-run.child.pid, "SIGKILL");
    await run.done;
  }

  /** After a kill, on the port that a browser still knows. */
  restart() {
    this.env.TENAX_PORT = new URL(this.url).port;
    return this.start(...this.#flags);
  }

  async dispose() {
    await this.#forgetTemporal();
    for (const run of this.#groups) if (!run.child.stdout.closed) await this.kill(run);
    const tasksDir = join(this.home, "tasks");
    for (const id of existsSync(tasksDir) ? readdirSync(tasksDir) : []) await new TaskFiles(tasksDir, id).remove();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Scripts the model and starts a task. */
  async submit(threads, request = {}) {
    const script = this.model.script(threads, request.prompt);
    const { id } = await this.client.create({ ...request, prompt: script.prompt });
    return { id, ...script };
  }

  /** `submit`, and the task as it ended. */
  async run(threads, request) {
    const started = await this.submit(threads, request);
    return { ...started, task: await this.ended(started.id) };
  }

  until(id, holds) {
    return until(
      async () => `${holds} in ${JSON.stringify(await this.client.get(id))}\n${this.server.stderr}`,
      async () => {
        const task = await this.client.get(id);
        return holds(task) && task;
      },
    );
  }

  ended(id) {
    return this.until(id, (task) => hasEnded(task.status));
  }

  async pending(id) {
    return (await this.until(id, (task) => task.pending.length > 0)).pending[0];
  }

  /** The stored events, once the task has ended. */
  async events(id) {
    const events = [];
    for await (const each of this.client.events(id)) if (each.id) events.push({ id: each.id, ...each.event });
    return events;
  }

  path(id, name = "") {
    return join(this.home, "tasks", id, "workspace", name);
  }

  read(id, name) {
    return existsSync(this.path(id, name)) ? readFileSync(this.path(id, name), "utf8") : undefined;
  }

  written(id, name) {
    return until(`the file ${name}`, () => this.read(id, name));
  }

  /** Lets a command that runs `awaitFile(name)` go on. */
  touch(id, name) {
    writeFileSync(this.path(id, name), "");
  }

  fetch(path, init = {}) {
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...init.headers };
    return fetch(this.url + path, { ...init, headers });
  }

  get temporalAddress() {
    if (this.env.TEMPORAL_ADDRESS) return this.env.TEMPORAL_ADDRESS;
    return `127.0.0.1:${JSON.parse(readFileSync(join(this.home, "temporal.json"), "utf8")).port}`;
  }

  temporal() {
    this.#temporal ??= import("@temporalio/client").then(
      async ({ Client, Connection }) =>
        new Client({ connection: await Connection.connect({ address: this.temporalAddress }) }),
    );
    return this.#temporal;
  }

  async #forgetTemporal() {
    await (await this.#temporal)?.connection.close();
    this.#temporal = undefined;
  }
}

export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
export const statuses = (task) => task.plan.steps.map(({ status }) => status);
export const upload = (path, content) => ({ path, base64: Buffer.from(content).toString("base64") });
export const processesWith = async (text) => (await listProcesses()).filter((each) => each.text.includes(text));
