// What a lesson costs a long task, and what many memories cost a first turn. Run: npm run build && node bench/memory.js
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findRecovery } from "../dist/activities/lessons.js";
import { memoryBriefing } from "../dist/activities/memory.js";
import { Journal } from "../dist/store/journal.js";
import { Memories } from "../dist/store/memories.js";

const TURNS = 10_000;
const MEMORIES = 10_000;
const RUNS = 7;

async function median(run) {
  const times = [];
  for (let count = 0; count < RUNS; count++) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[Math.floor(RUNS / 2)];
}

function report(what, ms, against, againstMs) {
  console.log(
    `${what}: ${ms.toFixed(1)} ms, ${(ms / againstMs).toFixed(2)} times ${against} (${againstMs.toFixed(1)} ms)`,
  );
}

const dir = mkdtempSync(join(tmpdir(), "tenax-bench-"));
const journal = await Journal.open(join(dir, "journal.db"), (text) => text);
try {
  await journal.create("t", { prompt: "Go.", labels: {} });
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
  const finding = await median(() => findRecovery(journal, task));
  report(`Looking for a lesson in ${TURNS} turns`, finding, "reading them", await median(() => journal.entries(root)));

  const brief = () => memoryBriefing({ journal }, { prompt: "The consumer of orders-7 is late", maxTokens: 2000 });
  const fill = (from, to) =>
    new Memories(journal.access).write(async (memories) => {
      for (let number = from; number < to; number++) {
        const text = `When the consumer of orders-${number} is late, look at partition ${number % 64} first.`;
        await memories.add({ text, about: [`orders-${number}`], origin: number % 2 ? "person" : "remembered" });
      }
    });
  await fill(0, 100);
  const few = await median(brief);
  await fill(100, MEMORIES);
  report(`A briefing from ${MEMORIES} memories that all match`, await median(brief), "one from 100", few);
} finally {
  await journal.close();
  rmSync(dir, { recursive: true });
}
