// Records what a cluster answers, in the form that src/ops/flink/recording.ts replays.
import { writeFile } from "node:fs/promises";
import { homedir, hostname, userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const SAMPLES = 4;
const APART_MS = 12_000;
/** Longer than the cluster's metrics.fetcher.update-interval, and than its cache of a job's graph. */
const REFRESH_MS = 3500;
const IDS_A_REQUEST = 40;
const MAX_LOG_CHARS = 1_000_000;
const UNREAD_METRICS = /Shuffle\.Netty|^(\d+\.)?(mailbox|buffers\.|numBuffers)|PerSecond_|Status\.JVM\.ClassLoader/;

export async function record(cluster, file) {
  const samples = [];
  const known = new Map();
  for (let next = Date.now(); samples.length < SAMPLES; ) {
    await sleep(next - Date.now() - REFRESH_MS);
    // A request starts a refresh, and is itself answered from the old values.
    await cluster.get("/jobmanager/metrics");
    await sleep(REFRESH_MS);
    const at = Date.now();
    next = at + APART_MS;
    const replies = [...(await sample(cluster, samples.length === 0))].filter(([path, reply]) => {
      const before = known.get(path);
      return known.set(path, JSON.stringify(reply)).get(path) !== before;
    });
    samples.push({ at, replies: Object.fromEntries(replies) });
  }
  await writeFile(file, gzipSync(scrub(JSON.stringify({ samples }), cluster), { level: 9 }));
}

async function sample(cluster, withLogs) {
  const replies = new Map();
  const keep = (path, reply) => replies.set(path, reply).get(path);
  const read = async (path) => keep(path, await cluster.get(path));
  const readAll = (base, paths) => Promise.all(paths.map((path) => read(base + path)));
  const readMetrics = async (path) => {
    const ids = (await cluster.get(path))
      .map(({ id }) => id)
      .filter((id) => !UNREAD_METRICS.test(id))
      .sort();
    const values = [];
    for (let from = 0; from < ids.length; from += IDS_A_REQUEST)
      values.push(
        ...(await cluster.get(`${path}?get=${ids.slice(from, from + IDS_A_REQUEST).map(encodeURIComponent)}`)),
      );
    // Flink lists some that it cannot aggregate.
    keep(
      path,
      ids.map((id) => values.find((each) => each.id === id) ?? { id }),
    );
  };

  const { jobs } = await read("/jobs/overview");
  const graphs = await Promise.all(jobs.map(({ jid }) => read(`/jobs/${jid}`)));
  const vertices = graphs.flatMap(({ jid, vertices }) =>
    vertices.map((each) => ({ ...each, path: `/jobs/${jid}/vertices/${each.id}` })),
  );
  // Counters come first, so that they are as near to the sample's time as can be.
  await Promise.all(vertices.map(({ path }) => readMetrics(`${path}/subtasks/metrics`)));
  await Promise.all(vertices.map(({ path }) => readAll(path, ["", "/backpressure", "/watermarks"])));
  for (const { path, parallelism } of vertices) {
    const subtasks = Array.from({ length: parallelism }, (_, index) => `${path}/subtasks/${index}`);
    await Promise.all([path, ...subtasks].map((each) => readMetrics(`${each}/metrics`)));
  }

  for (const { jid, vertices } of graphs) {
    const job = `/jobs/${jid}`;
    await readMetrics(`${job}/metrics`);
    const [{ history, latest }] = await readAll(job, [
      "/checkpoints",
      "/checkpoints/config",
      "/config",
      "/exceptions",
      "/plan",
    ]);
    const ids = new Set([...history, latest.completed, latest.failed].flatMap((each) => each?.id ?? []));
    const details = ["", ...vertices.map(({ id }) => `/subtasks/${id}`)];
    // Flink answers 404 for one that has left its history, and so does the replay for one that is not recorded.
    for (const id of ids)
      await Promise.allSettled(details.map((path) => read(`${job}/checkpoints/details/${id}${path}`)));
  }

  const [{ taskmanagers }] = await readAll("", ["/taskmanagers", "/config", "/overview", "/jobmanager/config"]);
  const workers = taskmanagers.map(({ id }) => `/taskmanagers/${id}`);
  await readAll("", workers);
  for (const process of ["/jobmanager", ...workers]) {
    await readMetrics(`${process}/metrics`);
    await read(`${process}/thread-dump`);
    if (!withLogs) continue;
    // All of the demo's logs are in one folder, where each process of a real cluster has its own.
    const name = `${process.split("/").at(-1)}.log`;
    const { logs } = await cluster.get(`${process}/logs`);
    keep(`${process}/logs`, { logs: logs.filter((log) => log.name === name) });
    const log = (await cluster.get(`${process}/log`)).slice(-MAX_LOG_CHARS);
    for (const path of ["/log", `/logs/${name}`]) keep(process + path, log);
  }
  return replies;
}

function scrub(text, { folder, lib, jdk }) {
  const places = [
    [folder, "/var/flink"],
    [lib, "/opt/flink/lib"],
    [jdk, "/usr/bin"],
    [`${homedir()}/`, "/home/flink/"],
    [`user: ${userInfo().username}`, "user: flink"],
  ];
  const host = new RegExp(`\\b${hostname().replaceAll(".", "\\.")}\\b`, "g");
  return places.reduce((all, [real, shown]) => all.replaceAll(real, shown), text).replace(host, "localhost");
}
