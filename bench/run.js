// `npm run bench`, or `npm run bench -- NAME...`. Exits 1 if a figure misses its target.

import { setup } from "../test/support/global-setup.js";
import { ScriptedModel } from "../test/support/scripted-model.js";
import { Tenax } from "../test/support/tenax.js";
import { clusterCosts } from "./cluster.js";
import { crowd } from "./crowd.js";
import { length } from "./length.js";
import { longTask } from "./long-task.js";
import { memory } from "./memory.js";
import { overhead } from "./overhead.js";
import { page } from "./page.js";
import { cancel, recovery } from "./recovery.js";
import { retrieval } from "./retrieval.js";
import { searchTime } from "./search.js";
import { snapshots } from "./snapshots.js";
import { startUp } from "./start-up.js";
import { vectorIndex } from "./vector-index.js";
import { waiting } from "./waiting.js";

const BENCHMARKS = {
  overhead,
  "long-task": longTask,
  crowd,
  length,
  recovery,
  cancel,
  waiting,
  "start-up": startUp,
  cluster: clusterCosts,
  snapshots,
  retrieval,
  search: searchTime,
  "vector-index": vectorIndex,
  memory,
  page,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
if (!names.every((name) => Object.hasOwn(BENCHMARKS, name))) {
  console.error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  process.exit(2);
}

await setup();
for (const name of names) {
  const tenax = new Tenax(await ScriptedModel.start());
  const tidyUp = () => Promise.all([tenax.dispose(), tenax.model.stop()]);
  const interrupt = () => tidyUp().finally(() => process.exit(2));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    for (const { name: what, value, unit, atMost = Infinity, atLeast = -Infinity } of await BENCHMARKS[name](tenax)) {
      const isMet = value <= atMost && value >= atLeast;
      const target = atLeast > 0 ? `at least ${atLeast}` : atMost < Infinity && `at most ${atMost}`;
      const verdict = target ? `  ${target}: ${isMet ? "met" : "MISSED"}` : "";
      console.log(`${what.padEnd(56)}${value.toFixed(2).padStart(9)} ${unit.padEnd(2)}${verdict}`);
      if (!isMet) process.exitCode = 1;
    }
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    await tidyUp();
  }
}
