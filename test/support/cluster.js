// A real cluster on one machine: PostgreSQL, Temporal, and servers and workers that each have a home of their own.
import { join } from "node:path";
import { freePort, isListening } from "../../dist/computer/ports.js";
import { loadSettings } from "../../dist/settings/settings.js";
import { serverArguments } from "../../dist/temporal/embedded.js";
import { temporalProgram } from "../../dist/temporal/program.js";
import { startPostgres } from "./databases.js";
import { Tenax } from "./tenax.js";
import { until } from "./wait.js";

/** After `kill()`, `start()` brings it back on the same port and data. */
class TemporalServer {
  #owner = new Tenax();
  #ports;
  #run;

  get port() {
    return this.#ports.port;
  }

  get pid() {
    return this.#run.child.pid;
  }

  get address() {
    return `127.0.0.1:${this.port}`;
  }

  async start() {
    const { home, env } = this.#owner;
    const program = await temporalProgram(loadSettings(env), console.error);
    this.#ports ??= { port: await freePort(0), uiPort: await freePort(0) };
    this.#run = this.#owner.spawn([program, ...serverArguments(join(home, "temporal.db"), this.#ports)]);
    await this.#run.said(/^(Temporal )?Server: /m);
    await until("Temporal", () => isListening(this.port));
    return this;
  }

  kill() {
    return this.#owner.kill(this.#run);
  }

  stop() {
    return this.#owner.dispose();
  }
}

/** `tenax worker`. Like a server, it has `server` for its process, `kill()` and `restart()`. */
class Worker extends Tenax {
  async start() {
    this.server = this.command(["worker"]);
    await this.server.said(/The worker is ready/);
    return this;
  }

  restart() {
    return this.start();
  }
}

export class Cluster {
  members = [];

  /** `env` and `toml` are for every member. `postgres` and `temporal` each have `port`, `kill()` and `start()`. */
  static async start(model, { env, toml } = {}) {
    const [postgres, temporal] = await Promise.all([startPostgres(), new TemporalServer().start()]);
    const databaseUrl = await postgres.newDatabase();
    return Object.assign(new Cluster(), { model, env, toml, postgres, temporal, databaseUrl });
  }

  /** The variables for a member that reaches the two on other ports of the loopback, such as a proxy's. */
  addresses({ postgresPort = this.postgres.port, temporalPort = this.temporal.port } = {}) {
    const url = Object.assign(new URL(this.databaseUrl), { port: postgresPort });
    return { TENAX_DATABASE_URL: url.href, TEMPORAL_ADDRESS: `127.0.0.1:${temporalPort}` };
  }

  /** A machine with nothing started on it. */
  member({ env, toml = this.toml } = {}, Kind = Tenax) {
    const member = new Kind(this.model, { env: { ...this.addresses(), ...this.env, ...env }, toml });
    this.members.push(member);
    return member;
  }

  /** `tenax serve --no-worker`, or with `worker: true` plain `tenax serve`. */
  server({ worker = false, ...options } = {}) {
    return this.member(options).start(...(worker ? [] : ["--no-worker"]));
  }

  idleWorker(options) {
    return this.member(options, Worker);
  }

  worker(options) {
    return this.idleWorker(options).start();
  }

  async dispose() {
    await Promise.all(this.members.map((member) => member.dispose()));
    await Promise.all([this.temporal.stop(), this.postgres.stop()]);
  }
}
