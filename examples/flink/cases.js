// Each fault: its job in Pipelines.java, and how to tell that it shows. evals/flink has the questions and the answers.
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";

const hasFailed = async (job) => (await job.get()).state === "FAILED";
const checkpoints = async (job) => (await job.get("/checkpoints")).counts;
const failsToCheckpoint = async (job) => (await checkpoints(job)).failed >= 2;
const hasCheckpointed = async (job) => (await checkpoints(job)).completed >= 2;
const isPressedBack = async (job) => (await job.metric("Source", "backPressuredTimeMsPerSecond")) > 500;

export const CASES = {
  failure: { job: "invoice-export", shows: hasFailed },
  "restart-loop": {
    job: "loyalty-points",
    shows: async (job) => (await job.get("/exceptions")).exceptionHistory.entries.length >= 3,
  },
  "lost-worker": { job: "shipment-tracking", losesWorker: true, shows: hasFailed },
  backlog: { job: "clickstream-enrichment", shows: isPressedBack },
  skew: { job: "seller-rankings", shows: isPressedBack },
  "silent-source": {
    job: "energy-usage",
    // Its topic has 500 rows, and Flink averages a rate over a minute.
    shows: async (job) =>
      (await job.metric("Source", "numRecordsOut")) >= 500 &&
      (await job.metric("Source", "numRecordsOutPerSecond")) === 0,
  },
  "stuck-watermark": {
    job: "ad-spend-report",
    shows: async (job) => (await job.metric("sum-per", "numRecordsIn")) > 200,
  },
  "checkpoint-timeout": {
    job: "fraud-scoring",
    shows: async (job) => (await failsToCheckpoint(job)) && isPressedBack(job),
  },
  "checkpoint-size": { job: "visitor-sessions", shows: failsToCheckpoint },
  "checkpoint-storage": {
    job: "inventory-sync",
    async provoke(job, cluster) {
      await cluster.until("a first checkpoint", async () => (await checkpoints(job)).completed > 0);
      // A file in the folder's place stops root too, which permissions would not.
      const folder = join(cluster.checkpoints, job.id);
      await rename(folder, `${folder}.moved`);
      await writeFile(folder, "");
    },
    shows: failsToCheckpoint,
  },
  healthy: { job: "order-totals", shows: hasCheckpointed },
  // Healthy too, though nothing comes out of it until the day ends.
  "long-window": { job: "daily-refunds", shows: hasCheckpointed },
};

/** Starts the cluster and these cases' jobs, and returns when all of them show. */
export async function provoke(cluster, names, say) {
  await cluster.start();
  const cases = names.map((name) => ({ name, ...CASES[name] }));
  // Its job runs while there is only one worker, so that no other job is on the one that is lost.
  const doomed = cases.find(({ losesWorker }) => losesWorker);
  if (doomed) {
    const kill = await cluster.addWorker();
    await cluster.submit([doomed.job]);
    const job = await find(cluster, doomed.job);
    await cluster.until(`${doomed.job} to run`, async () => (await checkpoints(job)).completed > 0);
    kill();
    await cluster.until("the worker to be missed", async () => (await cluster.get("/overview")).taskmanagers === 0);
  }
  await cluster.addWorker();
  await cluster.submit(cases.filter((each) => each !== doomed).map(({ job }) => job));
  say(`Flink runs at ${cluster.url}. Waiting until each case shows...`);
  await Promise.all(
    cases.map(async (each) => {
      const job = await find(cluster, each.job);
      await each.provoke?.(job, cluster);
      await cluster.until(`${each.name} to show`, async () => (await hasFailed(job)) || each.shows(job));
      if (each.shows !== hasFailed && (await hasFailed(job)))
        throw new Error(`${each.job} failed, which is not its case. The machine may be too busy: try fewer cases.`);
      say(`  ${each.name}`);
    }),
  );
}

async function find(cluster, name) {
  const { jid: id } = (await cluster.get("/jobs/overview")).jobs.find((job) => job.name === name);
  const get = (path = "") => cluster.get(`/jobs/${id}${path}`);
  const metric = async (operator, metric) => {
    const vertex = (await get()).vertices.find((each) => each.name.startsWith(operator));
    return (await get(`/vertices/${vertex.id}/subtasks/metrics?get=${metric}`))[0]?.max;
  };
  return { id, get, metric };
}
