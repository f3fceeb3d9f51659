// The cluster under test, and what has been found wrong with it.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Cluster } from "../test/support/cluster.js";
import { ScriptedModel } from "../test/support/scripted-model.js";
import { tempDir } from "../test/support/tenax.js";
import { Machine } from "./machine.js";

export const LEASE_MS = 5000;
const TOML = `
[llm]
stall_seconds = 5
[cluster]
lease_seconds = ${LEASE_MS / 1000}
drain_seconds = 3
`;

export class World {
  /** Outside every home. */
  folder = tempDir();
  /** Each command adds a line here, before it does anything else. */
  commandLog = join(this.folder, "commands");
  findings = [];
  /** While it is set, it answers in the model's place. */
  modelFault;

  constructor(env) {
    this.env = env;
    const two = (kind) => [1, 2].map((number) => new Machine(this, kind, `${kind}-${number}`));
    this.servers = two("server");
    this.workers = two("worker");
    writeFileSync(this.commandLog, "");
  }

  async start() {
    this.cluster = await Cluster.start(await ScriptedModel.start(), { toml: TOML });
    await Promise.all([...this.servers, ...this.workers].map((machine) => machine.install()));
  }

  get commandsStarted() {
    return readFileSync(this.commandLog, "utf8").split("\n").slice(0, -1);
  }

  find(kind, text) {
    this.findings.push({ kind, text });
    console.error(`FOUND (${kind}) ${text}`);
  }

  keepLog(name, text) {
    appendFileSync(join(this.folder, `${name}.log`), text);
  }

  async stop() {
    for (const machine of [...this.servers, ...this.workers]) {
      if (machine.member?.server) await machine.stop("SIGKILL");
      for (const wire of Object.values(machine.wires)) wire.close();
    }
    await this.cluster?.dispose();
    await this.cluster?.model.stop();
  }
}
