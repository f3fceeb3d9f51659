// What a task and a turn cost each part of a cluster, for sizing one.
import pg from "pg";
import { Cluster } from "../test/support/cluster.js";
import { itself } from "./contenders.js";
import { CALLS } from "./job.js";
import { cpuSecondsUnder, megabytesOf } from "./measure.js";

const AT_ONCE = 20;
const TURNS = 20;

export async function clusterCosts({ model }) {
  const cluster = await Cluster.start(model, { env: { TENAX_SANDBOX: "bubblewrap" } });
  const database = new pg.Client(cluster.databaseUrl);
  try {
    const [server, worker] = await Promise.all([cluster.server(), cluster.worker(), database.connect()]);
    const pids = {
      "the API": server.server.child.pid,
      "the worker": worker.server.child.pid,
      Temporal: cluster.temporal.pid,
      PostgreSQL: cluster.postgres.pid,
    };
    const storedKilobytes = async () => {
      await database.query("vacuum full");
      return (await database.query("select pg_database_size(current_database()) as bytes")).rows[0].bytes / 1000;
    };
    const cpuSeconds = () => Promise.all(Object.values(pids).map(cpuSecondsUnder));
    const costOfTask = async (job, rounds = 1) => {
      const [stored, before] = [await storedKilobytes(), await cpuSeconds()];
      for (let round = 0; round < rounds; round++) await itself(server).run(...Array(AT_ONCE).fill(job));
      const used = (await cpuSeconds()).map((after, at) => [Object.keys(pids)[at], 1000 * (after - before[at])]);
      used.push(["stored", (await storedKilobytes()) - stored]);
      return used.map(([part, value]) => [part, value / AT_ONCE / rounds]);
    };
    const figures = (what, costs) =>
      costs.map(([part, value]) => ({ name: `${what}: ${part}`, value, unit: part === "stored" ? "KB" : "ms" }));

    await costOfTask({ turns: TURNS / 2, call: CALLS.page });
    const base = await costOfTask({ turns: 0 }, 3);
    const costOfTurn = async (call) =>
      (await costOfTask({ turns: TURNS, call })).map(([part, value], at) => [part, (value - base[at][1]) / TURNS]);
    return [
      ...figures("A task that answers at once", base),
      ...figures("A turn that reads 4 KB", await costOfTurn(CALLS.page)),
      ...figures("A turn with a command", await costOfTurn(CALLS.command)),
      ...["the API", "the worker"].map((part) => ({
        name: `Peak memory: ${part}`,
        value: megabytesOf(pids[part], "VmHWM"),
        unit: "MB",
      })),
    ];
  } finally {
    await database.end();
    await cluster.dispose();
  }
}
