// Records what a cluster answers, in the form that src/ops/flink/recording.ts replays.
import { writeFile } from "node:fs/promises";
import { homedir, hostname, userInfo } from "node:os";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const SAMPLES = 4;
const APART_MS = 12_000;
/** Longer than the cluster's metrics.fetcher.update-interval, and than its cache of a job's graph. */
const REFRESH_MS = 3500;
/** Flink takes a request line of 4,096 bytes. */
const IDS_A_REQUEST = 50;
const MAX_LOG_CHARS = 1_000_000;
const UNREAD_METRICS = /Shuffle\.Netty|^(mailbox|buffers\.|numBuffers)|ClassLoader/;

export async function record(cluster, file) {
  const reader = new Reader(cluster);
  // What is slow to read comes before the first sample, which it would otherwise smear over time.
  await reader.sample();
  await reader.logs();
  const samples = [];
  while (samples.length < SAMPLES) {
    await sleep(Math.max((samples.at(-1)?.at ?? 0) + APART_MS - REFRESH_MS - Date.now(), 0));
    // A request starts a refresh, and is itself answered from the old values.
    await cluster.get("/jobmanager/metrics");
    await sleep(REFRESH_MS);
    const at = Date.now();
    await reader.sample();
    samples.push({ at, replies: reader.takeChanged() });
  }
  await writeFile(file, gzipSync(scrub(JSON.stringify({ samples }), cluster), { level: 9 }));
}

class Reader {
  #known = new Map();
  #changed = {};

  constructor(cluster) {
    this.cluster = cluster;
  }

  takeChanged() {
    const changed = this.#changed;
    this.#changed = {};
    return changed;
  }

  async sample() {
    const { jobs } = await this.#read("/jobs/overview");
    const graphs = await Promise.all(jobs.map(({ jid }) => this.#read(`/jobs/${jid}`)));
    const vertices = graphs.flatMap(({ jid, vertices }) => vertices.map(({ id }) => `/jobs/${jid}/vertices/${id}`));
    // Counters come first, so that they are as near to the sample's time as can be.
    await Promise.all(vertices.map((path) => Promise.all([this.#read(path), this.#metrics(`${path}/subtasks`)])));
    await Promise.all(vertices.map((path) => this.#readAll(path, ["/backpressure", "/watermarks"])));
    await Promise.all(graphs.map((graph) => this.#job(graph)));
    await this.#readAll("", ["/config", "/overview", "/jobmanager/config"]);
    for (const process of await this.#processes())
      await Promise.all([this.#metrics(process), this.#read(`${process}/thread-dump`)]);
  }

  async logs() {
    for (const process of await this.#processes())
      this.#keep(`${process}/log`, (await this.cluster.get(`${process}/log`)).slice(-MAX_LOG_CHARS));
  }

  async #processes() {
    const { taskmanagers } = await this.#read("/taskmanagers");
    return ["/jobmanager", ...taskmanagers.map(({ id }) => `/taskmanagers/${id}`)];
  }

  async #job({ jid, vertices }) {
    const job = `/jobs/${jid}`;
    await this.#metrics(job);
    const [{ history, latest }] = await this.#readAll(job, [
      "/checkpoints",
      "/checkpoints/config",
      "/config",
      "/exceptions",
    ]);
    for (const { id } of [...history, latest.completed, latest.failed].filter(Boolean)) {
      const details = `${job}/checkpoints/details/${id}`;
      if (["COMPLETED", "FAILED"].includes(this.#known.get(details)?.status)) continue;
      await this.#readAll(details, ["", ...vertices.map((vertex) => `/subtasks/${vertex.id}`)]);
    }
  }

  async #metrics(owner) {
    const path = `${owner}/metrics`;
    const ids = (await this.cluster.get(path)).map(({ id }) => id).filter((id) => !UNREAD_METRICS.test(id));
    const values = [];
    for (let from = 0; from < ids.length; from += IDS_A_REQUEST) {
      const some = ids.slice(from, from + IDS_A_REQUEST).map(encodeURIComponent);
      values.push(...(await this.cluster.get(`${path}?get=${some}`)));
    }
    // Flink lists some that it cannot aggregate.
    this.#keep(
      path,
      ids.sort().map((id) => values.find((each) => each.id === id) ?? { id }),
    );
  }

  #readAll(base, paths) {
    return Promise.all(paths.map((path) => this.#read(base + path)));
  }

  /** Flink's own errors are replies too, such as 2.2's for the back pressure of a job that has failed. */
  async #read(path) {
    const reply = await this.cluster.get(path).catch((error) => {
      if (error.cause?.status) return error.cause;
      throw error;
    });
    return this.#keep(path, reply);
  }

  #keep(path, reply) {
    if (JSON.stringify(this.#known.get(path)) !== JSON.stringify(reply)) this.#changed[path] = reply;
    this.#known.set(path, reply);
    return reply;
  }
}

function scrub(text, { folder, lib, jdk }) {
  const names = [
    [folder, "/var/flink"],
    [basename(folder), "classes"],
    [lib, "/opt/flink/lib"],
    [jdk, "/usr/bin"],
    [`${homedir()}/`, "/home/flink/"],
    [`user: ${userInfo().username}`, "user: flink"],
  ];
  const host = new RegExp(`\\b${hostname().replaceAll(".", "\\.")}\\b`, "g");
  return names.reduce((all, [real, shown]) => all.replaceAll(real, shown), text).replace(host, "localhost");
}
