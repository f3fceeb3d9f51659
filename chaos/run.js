// `npm run chaos -- [--seed N] [--faults N] [--without SAFEGUARD]`. Exits 1 if a promise was broken.
import { randomInt } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { setup } from "../test/support/global-setup.js";
import { CHECKS, lateRequests, startedTwice } from "./checks.js";
import { Dice } from "./dice.js";
import { FAULTS } from "./faults.js";
import { environmentWithout, SAFEGUARDS } from "./safeguards.js";
import { User } from "./user.js";
import { World } from "./world.js";

const USERS = 4;
const FAULTS_AT_ONCE = 2;
const KINDS = ["started twice", ...Object.keys(CHECKS), "crashed"];

function count(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const { seed, faults, without } = new Command("npm run chaos --")
  .option("--seed <number>", "decides the tasks and the faults", count, randomInt(1e6))
  .option("--faults <number>", "how many", count, 2 * FAULTS.length)
  .addOption(
    new Option("--without <safeguard>", "take it out, and stop at what is found").choices(Object.keys(SAFEGUARDS)),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const world = new World(without && environmentWithout(without));
const tally = new Map();
const add = (name, more = 1) => tally.set(name, (tally.get(name) ?? 0) + more);
const startedAt = Date.now();
const seconds = () => Math.round((Date.now() - startedAt) / 1000);
let [tasks, isCalm] = [0, false];

/** In rounds that each have every kind, so that a short run has them all. */
function* schedule() {
  for (let round = 0, number = 0; ; round++) {
    for (const fault of new Dice(seed, "round", round).shuffled(FAULTS)) {
      if (++number > faults || world.findings.some(({ kind }) => kind === SAFEGUARDS[without]?.shows)) return;
      yield { ...fault, number };
    }
  }
}

const stricken = new Map();

async function wreak(faultsLeft) {
  for (const { name, victim: choose, strike, number } of faultsLeft) {
    const dice = new Dice(seed, "fault", number);
    const victim = choose(world, dice);
    const striking = Promise.resolve(stricken.get(victim)).then(async () => {
      await sleep(dice.between(0, 3000));
      console.error(`${seconds()} s: fault ${number}, ${name}${victim.name ? ` (${victim.name})` : ""}`);
      await strike(victim, dice, world);
    });
    stricken.set(victim, striking);
    await striking;
    add(`Faults in which ${name}`);
  }
}

let twice = 0;

function checkCommands() {
  const found = startedTwice(world.commandsStarted);
  for (const name of found.slice(twice)) world.find("started twice", `the command ${name}`);
  twice = found.length;
}

async function work() {
  const absencesOf = (name) => world.workers.find((each) => each.name === name).absences;
  do {
    const user = new User(world, seed, ++tasks);
    const known = await user.run();
    const before = world.findings.length;
    for (const [kind, check] of Object.entries(CHECKS))
      for (const text of check(known, absencesOf))
        world.find(kind, `task ${known.job.number}, ${known.task.id}: ${text}`);
    checkCommands();
    if (world.findings.length > before)
      writeFileSync(join(world.folder, `task-${known.job.number}.json`), JSON.stringify(known, null, 1));
    const results = known.history.flatMap(({ event }) => (event.type === "tool_result" ? event.data.text : []));
    add(`Tasks that ended ${known.task.status}`);
    add("Messages", known.messages.length);
    add("Events", known.history.length);
    add("Model requests", known.requests.length);
    add("Model requests that crossed a stored reply", lateRequests(known).length);
    add("Commands whose outcome was unknown", results.filter((text) => /outcome.*unknown/i.test(text)).length);
    user.script.forget();
  } while (!isCalm);
}

console.error(`Seed ${seed}. Logs and what is found go to ${world.folder}.`);
await setup();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => world.stop().finally(() => process.exit(2)));
try {
  await world.start();
  const faultsLeft = schedule();
  const havoc = Promise.all(Array.from({ length: FAULTS_AT_ONCE }, () => wreak(faultsLeft))).finally(() => {
    isCalm = true;
  });
  await Promise.all([havoc, ...Array.from({ length: USERS }, work)]);
  checkCommands();
  add("Commands", world.commandsStarted.length);
} finally {
  await world.stop();
}

const found = KINDS.map((kind) => [`Found: ${kind}`, world.findings.filter((each) => each.kind === kind).length]);
const rows = [["Seed", seed], ["Seconds", seconds()], ...[...tally].sort(), ...found];
for (const [name, value] of rows) console.log(name.padEnd(52) + String(value).padStart(8));
if (world.findings.length === 0) rmSync(world.folder, { recursive: true });
process.exit(world.findings.length === 0 ? 0 : 1);
