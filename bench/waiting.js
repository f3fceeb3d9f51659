// What 1,000 sleeping tasks cost the server and its Temporal, over what they cost with none.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses } from "../dist/computer/processes.js";
import { call } from "../test/support/scripted-model.js";
import { until } from "../test/support/wait.js";

const TASKS = 1000;
const WARM_UP_TASKS = 100;
const SETTLE_SECONDS = 60;
const WATCH_SECONDS = 20;

async function measure(tenax) {
  await sleep(SETTLE_SECONDS * 1000);
  const { pid } = tenax.server.child;
  const pids = [pid, ...(await listProcesses()).filter(({ parent }) => parent === pid).map((each) => each.pid)];
  const read = (id, name) => readFileSync(`/proc/${id}/${name}`, "utf8");
  const ticksOf = (id) =>
    read(id, "stat")
      .split(") ")[1]
      .split(" ")
      .slice(11, 13)
      .reduce((sum, each) => sum + Number(each), 0);
  const ticks = () => pids.reduce((sum, id) => sum + ticksOf(id), 0);
  const before = ticks();
  await sleep(WATCH_SECONDS * 1000);
  const [own, ...others] = pids.map((id) => Number(/VmRSS:\s+(\d+)/.exec(read(id, "status"))[1]) / 1000);
  return { own, temporal: others.reduce((sum, each) => sum + each, 0), percent: (ticks() - before) / WATCH_SECONDS };
}

async function submit(tenax, count, seconds) {
  const { prompt } = tenax.model.script({ root: [call("sleep", { seconds }), "Done."] });
  for (let made = 0; made < count; made++) await tenax.client.create({ prompt });
  const status = seconds > 1 ? ["queued", "running"] : ["queued", "running", "waiting"];
  await until("all to settle", async () => (await tenax.client.list({ status, limit: 1 })).tasks.length === 0, 900_000);
}

export async function waiting(tenax) {
  await tenax.start();
  await submit(tenax, WARM_UP_TASKS, 0.1);
  const none = await measure(tenax);
  await submit(tenax, TASKS, 30 * 86_400);
  const many = await measure(tenax);
  const { length } = (await tenax.client.list({ status: ["waiting"], limit: TASKS })).tasks;
  return [
    { name: "waiting: tasks asleep", value: length, unit: "", atLeast: TASKS },
    { name: "waiting: memory added to Tenax", value: many.own - none.own, unit: "MB" },
    {
      name: "waiting: memory added to Tenax and Temporal",
      value: many.own + many.temporal - none.own - none.temporal,
      unit: "MB",
      atMost: 150,
    },
    { name: "waiting: share of a core with none", value: none.percent, unit: "%" },
    {
      name: "waiting: share of a core that they add",
      value: Math.max(0, many.percent - none.percent),
      unit: "%",
      atMost: 1,
    },
  ];
}
