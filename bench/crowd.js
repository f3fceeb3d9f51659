// Turns a second with 50 tasks at once, from the first submission to the last end.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bareTemporal, langGraph, withRivals } from "./contenders.js";
import { CALLS } from "./job.js";
import { median, secondsOf } from "./measure.js";

const TASKS = 50;
const TURNS = 20;
const ROUNDS = 3;

export function crowd(tenax) {
  writeFileSync(join(tenax.home, "tenax.toml"), `[limits]\nrunning_tasks = ${TASKS}`);
  const rateOf = async ({ run }, turns) =>
    (TASKS * (turns + 1)) / (await secondsOf(() => run(...Array(TASKS).fill({ turns, call: CALLS.line }))));
  return withRivals(tenax, [bareTemporal, langGraph], async (...contenders) => {
    for (const each of contenders) await rateOf(each, 3);
    const rounds = Array.from({ length: ROUNDS }, () => []);
    for (const rates of rounds) for (const each of contenders) rates.push(await rateOf(each, TURNS));
    const of = (pick) => median(rounds.map(pick));
    return [
      ...contenders.map(({ name }, index) => ({
        name: `Turns a second, 50 tasks at once: ${name}`,
        value: of((rates) => rates[index]),
        unit: "",
      })),
      { name: "Tenax against bare Temporal", value: of(([own, bare]) => (100 * own) / bare), unit: "%", atLeast: 80 },
      { name: "Tenax against LangGraph", value: of(([own, , peer]) => (100 * own) / peer), unit: "%" },
    ];
  });
}
