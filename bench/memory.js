// What a lesson costs a long task, and what many memories cost a first turn.
import { join } from "node:path";
import { findRecovery } from "../dist/activities/lessons.js";
import { memoryBriefing } from "../dist/activities/memory.js";
import { Journal } from "../dist/store/journal.js";
import { Memories } from "../dist/store/memories.js";
import { median, secondsOf } from "./measure.js";

const [TURNS, FEW, MANY, ROUNDS] = [10_000, 100, 10_000, 7];

export async function memory({ home }) {
  const journal = await Journal.open(join(home, "memory-bench.db"), (text) => text);
  try {
    return [...(await lesson(journal)), ...(await briefing(journal))];
  } finally {
    await journal.close();
  }
}

async function lesson(journal) {
  await journal.create("t", { prompt: "Go.", labels: {}, inputs: [] });
  const root = { taskId: "t", thread: "root" };
  const { task } = await journal.change("t", async (change) => {
    for (let turn = 1; turn <= TURNS; turn++) {
      const call = { name: "bash", arguments: { command: `grep ${turn} log` } };
      await change.append("root", { turn, kind: "reply", position: 0, body: { calls: [call] } });
      change.emit({ type: "tool_call", data: call });
      await change.appendResult({ ...root, turn, position: 0 }, "bash", {
        text: "x".repeat(2000),
        isError: turn % 10 === 0,
      });
    }
  });
  const finding = await millisecondsOf(() => findRecovery(journal, task));
  const reading = await millisecondsOf(() => journal.entries(root));
  return [
    { name: `Looking for a lesson in ${TURNS.toLocaleString("en")} turns`, value: finding, unit: "ms" },
    { name: "That, against reading them", value: finding / reading, unit: "x" },
  ];
}

async function briefing(journal) {
  const request = { prompt: "The consumer of orders-7 is late", maxTokens: 2000 };
  const brief = () => memoryBriefing({ journal }, request, { canRecall: true, seesUnreviewed: true });
  const fill = (from, to) =>
    new Memories(journal.access).write(async (memories) => {
      for (let number = from; number < to; number++) {
        const text = `When the consumer of orders-${number} is late, look at partition ${number % 64} first.`;
        await memories.add({ text, about: [`orders-${number}`], origin: number % 2 ? "person" : "remembered" });
      }
    });
  await fill(0, FEW);
  const few = await millisecondsOf(brief);
  await fill(FEW, MANY);
  const many = await millisecondsOf(brief);
  return [
    { name: `A briefing from ${MANY.toLocaleString("en")} memories that all match`, value: many, unit: "ms" },
    { name: `That, against one from ${FEW}`, value: many / few, unit: "x" },
  ];
}

async function millisecondsOf(work) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await secondsOf(work));
  return median(times) * 1000;
}
