// What a snapshot costs on a workspace of 30,000 files and one of 1 GiB, in time, in room, and to the event loop.
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { Snapshots } from "../dist/computer/snapshots/snapshots.js";
import { bytesUnder } from "../test/support/folders.js";
import { median, secondsOf } from "./measure.js";

const [FOLDERS, FILES_A_FOLDER, FILE_BYTES] = [3000, 10, 2048];
const LARGE_MIB = 1024;
const ROUNDS = 7;

export async function snapshots({ home }) {
  const root = join(home, "workspace");
  for (let number = 0; number < FOLDERS; number++) {
    const folder = join(root, "node_modules", `package-${Math.floor(number / 10)}`, `part-${number % 10}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES_A_FOLDER; file++)
      writeFileSync(join(folder, `${file}.js`), randomBytes(FILE_BYTES));
  }
  const store = new Snapshots(join(home, "snapshots"));
  let longestWaitMs = 0;
  const timed = async (work) => {
    const delay = monitorEventLoopDelay();
    delay.enable();
    const seconds = await secondsOf(work);
    delay.disable();
    longestWaitMs = Math.max(longestWaitMs, delay.max / 1e6);
    return seconds;
  };
  const take = () => timed(() => store.take(root));
  const rounds = async (change) => {
    const before = bytesUnder(store.dir);
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      change?.(round);
      times.push(await take());
    }
    return { ms: median(times) * 1000, kib: (bytesUnder(store.dir) - before) / ROUNDS / 1024 };
  };

  // A file that was written this moment is read once more by the next snapshot.
  await sleep(100);
  const first = await take();
  const unchanged = await rounds();
  const edited = await rounds((round) => writeFileSync(join(root, "notes"), `Round ${round}`));
  const { id } = await store.take(root);
  const fork = await timed(() => store.restore(id, join(home, "fork")));
  for (let part = 0; part < LARGE_MIB; part++) appendFileSync(join(root, "large"), randomBytes(1024 ** 2));
  const firstLarge = await take();
  const large = await rounds();
  return [
    { name: "30,000 files: the first snapshot", value: first, unit: "s" },
    { name: "30,000 files, unchanged: a snapshot", value: unchanged.ms, unit: "ms" },
    { name: "30,000 files, unchanged: stored", value: unchanged.kib, unit: "KiB", atMost: 0 },
    { name: "30,000 files, one changed: a snapshot", value: edited.ms, unit: "ms" },
    { name: "30,000 files, one changed: stored", value: edited.kib, unit: "KiB", atMost: 1 },
    { name: "30,000 files: made again for a fork", value: fork, unit: "s" },
    { name: "1 GiB more: the first snapshot", value: firstLarge, unit: "s" },
    { name: "1 GiB more, unchanged: a snapshot", value: large.ms, unit: "ms" },
    { name: "1 GiB more, unchanged: against without it", value: large.ms / unchanged.ms, unit: "x", atMost: 1.5 },
    { name: "1 GiB more, unchanged: stored", value: large.kib, unit: "KiB", atMost: 0 },
    { name: "The event loop's longest wait", value: longestWaitMs, unit: "ms", atMost: 1000 },
  ];
}
