// How soon work goes on after SIGKILL, the restart included, and how soon a cancel takes hold.
import { ask, bash, inTurn, plan, silence } from "../test/support/scripted-model.js";
import { awaitFile, processesWith } from "../test/support/tenax.js";
import { gate, until } from "../test/support/wait.js";
import { secondsOf } from "./measure.js";

const ROUNDS = 3;

/** Each brings a task to its moment, and gives what must happen after the restart for `next` to be asked for. */
const MOMENTS = {
  async "during a model call"(tenax, next) {
    const { requests } = await tenax.submit({ root: inTurn(silence, next) });
    await until("the request", () => requests.length > 0);
  },
  async "during a command"(tenax, next) {
    const { id } = await tenax.submit({ root: [bash(`echo > started; ${awaitFile("go")}`), next] });
    await tenax.written(id, "started");
    return () => tenax.touch(id, "go");
  },
  async "between steps"(tenax, next) {
    const { id } = await tenax.submit({ root: [plan("A", "B"), "Done."], 1: ["Done."], 2: [bash("true"), next] });
    for await (const { event } of tenax.client.events(id)) if (event.data.status === "completed") break;
  },
  async "while waiting"(tenax, next) {
    const { id } = await tenax.submit({ root: [ask("Which?"), next] });
    const item = await tenax.pending(id);
    return () => tenax.client.resolve(id, item.id, { answer: "This." });
  },
};

async function worstOf(measure) {
  const values = [];
  for (let round = 0; round < ROUNDS; round++) values.push(await measure());
  return Math.max(...values);
}

/** `strike` kills, and starts again. */
async function afterKills(tenax, what, { strike, atMost }) {
  const figures = [];
  for (const [moment, reach] of Object.entries(MOMENTS)) {
    const value = await worstOf(async () => {
      const wentOn = gate();
      const goOn = await reach(tenax, () => wentOn.open() ?? "Done.");
      return secondsOf(() => strike().then(() => Promise.all([goOn?.(), wentOn.opened])));
    });
    figures.push({ name: `${what} ${moment}`, value, unit: "s", atMost });
  }
  return figures;
}

export async function recovery(tenax) {
  await tenax.start();
  const whole = await afterKills(tenax, "All is killed and restarted", {
    strike: () => tenax.kill().then(() => tenax.start()),
  });
  await tenax.kill();
  await tenax.start("--no-worker");
  const startWorker = async () => {
    const worker = tenax.command(["worker"]);
    await worker.said(/The worker is ready/);
    return worker;
  };
  let worker = await startWorker();
  const alone = await afterKills(tenax, "The worker is killed and restarted", {
    async strike() {
      await tenax.kill(worker);
      worker = await startWorker();
    },
    atMost: 4,
  });
  return [...alone, ...whole];
}

export async function cancel(tenax) {
  await tenax.start();
  const modelCall = await worstOf(async () => {
    const { id, requests } = await tenax.submit({ root: silence });
    await until("the request", () => requests.length > 0);
    return secondsOf(() => Promise.all([tenax.client.cancel(id), requests[0].closed]));
  });
  const command = await worstOf(async () => {
    const { id } = await tenax.submit({ root: [plan("A")], 1: [bash("sleep 86399 & echo > started; wait")] });
    await tenax.written(id, "started");
    const isGone = async () => (await processesWith("sleep 86399 ")).length === 0;
    return secondsOf(() => Promise.all([tenax.client.cancel(id), until("its death", isGone)]));
  });
  return [
    { name: "A cancel ends a model call", value: modelCall, unit: "s", atMost: 2 },
    { name: "A cancel ends a step's process tree", value: command, unit: "s", atMost: 2 },
  ];
}
