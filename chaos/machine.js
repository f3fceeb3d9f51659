// A member of the cluster, with a home and wires of its own, and a supervisor that keeps starting it.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../test/support/wait.js";
import { Wire } from "./wire.js";

export class Machine {
  wires = { database: new Wire(), temporal: new Wire(), model: new Wire() };
  /** The times at which it was frozen or cut off, each as `{from, to}`. */
  absences = [];
  #isMeantToRun = false;

  /** `kind` is `server` or `worker`. The model knows the machine by its name, which is its key. */
  constructor(world, kind, name) {
    Object.assign(this, { world, kind, name });
  }

  /** With an empty home, as a host that nobody has seen before. */
  async install() {
    const { cluster, env } = this.world;
    const model = new URL(cluster.model.url);
    this.env ??= {
      ...env,
      ...cluster.addresses({
        postgresPort: await this.wires.database.to(cluster.postgres.port),
        temporalPort: await this.wires.temporal.to(cluster.temporal.port),
      }),
      OPENAI_BASE_URL: Object.assign(model, { port: await this.wires.model.to(Number(model.port)) }).href,
      OPENAI_API_KEY: `key-of-${this.name}`,
    };
    this.member = this.kind === "worker" ? cluster.idleWorker({ env: this.env }) : cluster.member({ env: this.env });
    await this.start();
  }

  /** It refuses to start while the database or Temporal is down. */
  async start() {
    const flags = this.kind === "server" ? ["--no-worker"] : [];
    const attempt = () => this.member.start(...flags).catch(() => sleep(500));
    await until(() => `${this.name} to start:\n${this.member.server.stderr}`, attempt, 300_000);
    this.#isMeantToRun = true;
    const run = this.member.server;
    void run.done.then(({ code, stderr }) => {
      this.world.keepLog(this.name, stderr);
      if (this.#isMeantToRun && run === this.member.server)
        this.world.find("crashed", `${this.name} exited by itself with ${code}: ${stderr.slice(-2000)}`);
    });
  }

  signal(name) {
    const { child } = this.member.server;
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, name);
  }

  /** Gives the exit code. Commands are detached, and run on. */
  async stop(signal) {
    this.#isMeantToRun = false;
    this.signal(signal);
    return (await this.member.server.done).code;
  }

  /** The process, its commands and its disk. */
  async destroy() {
    await this.stop("SIGKILL");
    await this.member.dispose();
  }

  async beAbsent(ms, leave, comeBack) {
    const absence = { from: Date.now(), to: Number.POSITIVE_INFINITY };
    this.absences.push(absence);
    leave();
    await sleep(ms);
    comeBack();
    absence.to = Date.now();
  }
}
