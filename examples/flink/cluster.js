// A Flink session cluster in a temporary folder, with every port on the loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { freePort, LOOPBACK } from "../../dist/computer/ports.js";

const SOURCE = fileURLToPath(new URL("Pipelines.java", import.meta.url));
const PATIENCE_MS = 5 * 60_000;
/** The quick compiler and the plain collector take the least CPU. */
const LIGHT = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx768m", "-Djava.net.preferIPv4Stack=true"];
const OPENS = ["java.lang", "java.util", "java.time"].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`);

const LOGGING = `rootLogger.level = INFO
rootLogger.appenderRef.file.ref = file
appender.file.name = file
appender.file.type = File
appender.file.fileName = \${sys:log.file}
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %d{yyyy-MM-dd HH:mm:ss,SSS} %-5p %-60c %x - %m%n
`;

const configOf = (folder, restPort, rpcPort) => ({
  "rest.address": LOOPBACK,
  "rest.bind-address": LOOPBACK,
  "rest.port": restPort,
  "jobmanager.rpc.address": LOOPBACK,
  "jobmanager.bind-host": LOOPBACK,
  "jobmanager.rpc.port": rpcPort,
  "taskmanager.host": LOOPBACK,
  "taskmanager.bind-host": LOOPBACK,
  "web.submit.enable": false,
  "io.tmp.dirs": folder,
  "web.tmpdir": folder,
  "jobstore.expiration-time": 7 * 24 * 3600,
  // With the default of 10 s, a busy machine adds failures of its own.
  "pekko.ask.timeout": "2 min",
  "taskmanager.slot.timeout": "2 min",
  // These four make things show in seconds. Small buffers fill soon, and then press back.
  "cluster.registration.error-delay": 500,
  "heartbeat.interval": 2000,
  "metrics.fetcher.update-interval": 1000,
  "taskmanager.memory.segment-size": "4kb",
  // Flink's start scripts would work these out. The package has none.
  "taskmanager.numberOfTaskSlots": 16,
  "taskmanager.cpu.cores": 2,
  "taskmanager.memory.framework.heap.size": "128m",
  "taskmanager.memory.framework.off-heap.size": "128m",
  "taskmanager.memory.task.heap.size": "640m",
  "taskmanager.memory.task.off-heap.size": "0b",
  "taskmanager.memory.managed.size": "16m",
  "taskmanager.memory.network.min": "32m",
  "taskmanager.memory.network.max": "32m",
  "taskmanager.memory.jvm-metaspace.size": "256m",
  "taskmanager.memory.jvm-overhead.min": "192m",
  "taskmanager.memory.jvm-overhead.max": "192m",
});

export class Cluster {
  #children = new Set();
  #workers = 0;
  /** Fires when the cluster is stopped, or one of its programs fails. */
  #ended = new AbortController();

  /** `lib` is the folder of Flink's jars, and `jdk` that of `java`. */
  constructor(lib, jdk) {
    this.lib = lib;
    this.jdk = jdk;
  }

  get signal() {
    return this.#ended.signal;
  }

  get checkpoints() {
    return join(this.folder, "checkpoints");
  }

  async start() {
    this.folder = await realpath(await mkdtemp(join(tmpdir(), "tenax-flink-")));
    this.port = await freePort(0);
    this.url = `http://${LOOPBACK}:${this.port}`;
    const config = Object.entries(configOf(this.folder, this.port, await freePort(0)));
    await writeFile(join(this.folder, "config.yaml"), config.map(([key, value]) => `${key}: ${value}\n`).join(""));
    await writeFile(join(this.folder, "log4j.properties"), LOGGING);
    await this.#finish(this.#run("javac", "javac", ["-proc:none", "-cp", join(this.lib, "*"), "-d", ".", SOURCE]));
    this.#serve("jobmanager", "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint");
  }

  /** Gives a function that kills it, as the loss of its machine would. */
  async addWorker() {
    const id = `taskmanager-${++this.#workers}`;
    const main = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner";
    const child = this.#serve(id, main, "-D", `taskmanager.resource-id=${id}`);
    await this.until(`${id} to register`, async () =>
      (await this.get("/taskmanagers")).taskmanagers.some((each) => each.id === id),
    );
    return () => child.kill("SIGKILL");
  }

  submit(jobs) {
    return this.#finish(this.#java("client", "Pipelines", this.port, pathToFileURL(this.checkpoints), ...jobs));
  }

  async get(path) {
    const response = await fetch(this.url + path);
    const text = await response.text();
    const reply = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
    if (response.ok) return reply;
    const { status } = response;
    throw new Error(`${path} answered ${status}: ${text.slice(0, 200)}`, { cause: { status, errors: reply.errors } });
  }

  /** An error counts as not yet, since routes answer with errors while things start. */
  async until(what, holds) {
    let cause;
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(500)) {
      this.signal.throwIfAborted();
      try {
        if (await holds()) return;
      } catch (error) {
        cause = error;
      }
    }
    throw new Error(`Gave up waiting for ${what}.${cause ? ` The last error was: ${cause.message}` : ""}`);
  }

  /** Waits until one of its programs fails, and throws why. */
  async failure() {
    if (!this.signal.aborted) await once(this.signal, "abort");
    throw this.signal.reason;
  }

  async stop() {
    this.#ended.abort(new Error("The cluster was stopped."));
    await Promise.all([...this.#children].map((child) => child.kill("SIGKILL") && once(child, "close")));
    if (this.folder) await rm(this.folder, { recursive: true, force: true });
  }

  #serve(name, main, ...args) {
    return this.#java(name, main, "--configDir", this.folder, ...args);
  }

  #java(name, ...args) {
    const classes = [this.folder, join(this.lib, "*")].join(delimiter);
    const files = [
      `-Dlog.file=${join(this.folder, `${name}.log`)}`,
      "-Dlog4j.configurationFile=log4j.properties",
      `-Djava.io.tmpdir=${this.folder}`,
    ];
    return this.#run(name, "java", [...LIGHT, ...OPENS, ...files, "-cp", classes, "Pipelines$Launcher", ...args]);
  }

  #run(name, program, args) {
    this.signal.throwIfAborted();
    // Flink logs some variables, so it gets none. In a group of its own, it is ended by `stop` and not by Ctrl-C.
    const child = spawn(join(this.jdk, program), args, {
      cwd: this.folder,
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
    });
    this.#children.add(child);
    let errors = "";
    child.stderr.on("data", (text) => {
      errors = `${errors}${text}`.slice(-3000);
    });
    child.on("error", (error) => this.#ended.abort(error));
    child.on("close", async (code) => {
      this.#children.delete(child);
      if (code === 0 || child.killed) return;
      const log = await readFile(join(this.folder, `${name}.log`), "utf8").catch(() => "");
      this.#ended.abort(new Error(`${name} failed.\n${log.slice(-3000)}${errors}`));
    });
    return child;
  }

  async #finish(child) {
    const [code] = await once(child, "close");
    if (code !== 0) await this.failure();
  }
}
