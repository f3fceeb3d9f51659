// What 10,000 sleeping tasks cost the server and its Temporal, over what they cost with none.
import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses } from "../dist/computer/processes.js";
import { call } from "../test/support/scripted-model.js";
import { until } from "../test/support/wait.js";
import { cpuSecondsUnder, median, megabytesOf, secondsOf } from "./measure.js";

const TASKS = 10_000;
const MONTH_SECONDS = 30 * 86_400;
const WARM_UP_TASKS = 100;
const SETTLE_SECONDS = 60;
const WATCH_SECONDS = 20;

async function measure(tenax) {
  await sleep(SETTLE_SECONDS * 1000);
  const { pid } = tenax.server.child;
  const pids = [pid, ...(await listProcesses()).filter(({ parent }) => parent === pid).map((each) => each.pid)];
  const before = await cpuSecondsUnder(pid);
  await sleep(WATCH_SECONDS * 1000);
  const percent = (100 * ((await cpuSecondsUnder(pid)) - before)) / WATCH_SECONDS;
  const [own, ...others] = pids.map((id) => megabytesOf(id));
  return { own, temporal: others.reduce((sum, each) => sum + each, 0), percent };
}

async function submit(tenax, count, seconds) {
  const { prompt, requests } = tenax.model.script({ root: [call("sleep", { seconds }), "Done."] });
  for (let made = 0; made < count; made++) await tenax.client.create({ prompt });
  const status = seconds > 1 ? ["queued", "running"] : ["queued", "running", "waiting"];
  const haveSettled = async () => {
    requests.length = 0;
    await sleep(1000);
    return (await tenax.client.list({ status, limit: 1 })).tasks.length === 0;
  };
  await until("all to settle", haveSettled, 3600_000);
}

/** Against reading one task, turn and turn about, so that the machine's speed at that hour cancels out. */
async function listing({ client }) {
  const query = { status: ["waiting"], limit: 50 };
  const [{ id }] = (await client.list(query)).tasks;
  const ratios = [];
  while (ratios.length < 300)
    ratios.push((await secondsOf(() => client.list(query))) / (await secondsOf(() => client.get(id))));
  return median(ratios);
}

async function countWaiting({ client }) {
  let [count, next] = [0];
  do {
    const page = await client.list({ status: ["waiting"], limit: 1000, next });
    [count, next] = [count + page.tasks.length, page.next];
  } while (next);
  return count;
}

export async function waiting(tenax) {
  await tenax.start();
  await submit(tenax, WARM_UP_TASKS, 0.1);
  const none = await measure(tenax);
  await submit(tenax, TASKS / 10, MONTH_SECONDS);
  const amongFew = await listing(tenax);
  await submit(tenax, TASKS - TASKS / 10, MONTH_SECONDS);
  const many = await measure(tenax);
  const peak = megabytesOf(tenax.server.child.pid, "VmHWM");
  return [
    { name: "Tasks asleep", value: await countWaiting(tenax), unit: "", atLeast: TASKS },
    { name: "Memory of the worker and API with none", value: none.own, unit: "MB" },
    { name: "Memory of the worker and API with 10,000", value: many.own, unit: "MB", atMost: 500 },
    { name: "The same at its peak, while they began", value: peak, unit: "MB" },
    { name: "Memory of Temporal with 10,000", value: many.temporal, unit: "MB" },
    { name: "Listing at 10,000 against 1,000", value: (await listing(tenax)) / amongFew, unit: "x", atMost: 1.1 },
    { name: "Share of a core with none", value: none.percent, unit: "%" },
    { name: "Share of a core that they add", value: Math.max(0, many.percent - none.percent), unit: "%", atMost: 1 },
  ];
}
