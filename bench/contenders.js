// Tenax and its rivals behind one face: `run(jobs)` does them all at once, and `storedBytes()` is what it has kept.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Database from "libsql";
import { upload } from "../test/support/tenax.js";
import { until } from "../test/support/wait.js";
import { FILES, scriptJob } from "./job.js";

const PEER = fileURLToPath(new URL("peer", import.meta.url));

/** The pages in use, whether they are in the file or still in its log. */
function bytesIn(path) {
  const db = new Database(path);
  const pragma = (what) => db.prepare(`pragma ${what}`).get()[what];
  const bytes = (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
  db.close();
  return bytes;
}

function contender(tenax, name, databases, start) {
  return {
    name,
    storedBytes: () => databases.reduce((sum, path) => sum + bytesIn(path), 0),
    /** Gives each job's stamps. */
    async run(...jobs) {
      const scripts = jobs.map((job) => scriptJob(tenax.model, job));
      await start(scripts);
      for (const { stamps, turns } of scripts)
        if (stamps.length !== turns + 1) throw new Error(`${name} took ${stamps.length} turns for ${turns + 1}.`);
      return scripts.map(({ stamps }) => stamps);
    },
  };
}

export function itself(tenax) {
  const files = Object.entries(FILES).map(([name, text]) => upload(name, text));
  const databases = ["journal.db", "temporal.db"].map((name) => join(tenax.home, name));
  const runOne = async ({ prompt, turns, stamps }) => {
    const { id } = await tenax.client.create({ prompt, files, budget: { turns: turns + 1 } });
    // Polling Tenax would slow it down. Temporal can be asked once the task has a workflow.
    await until("its first turn", () => stamps.length > 0);
    await (await tenax.temporal()).workflow.getHandle(id).result();
    const { status, reason } = await tenax.client.get(id);
    if (status !== "completed") throw new Error(`The task ended as ${status}: ${reason}`);
  };
  return contender(tenax, "Tenax", databases, (scripts) => Promise.all(scripts.map(runOne)));
}

/** It ends when this process does, or on `stop`. */
async function startRival(tenax, name, program, { database, ...settings }) {
  const folder = mkdtempSync(join(tenax.home, "rival-"));
  for (const [file, text] of Object.entries(FILES)) writeFileSync(join(folder, file), text);
  const given = {
    ...settings,
    folder,
    modelUrl: tenax.model.url,
    database: database ?? join(folder, "checkpoints.db"),
  };
  // With none of the user's variables, which could turn LangSmith's tracing on.
  const child = fork(new URL(program, import.meta.url), [JSON.stringify(given)], { env: { PATH: process.env.PATH } });
  const exited = once(child, "exit");
  const answer = async () => {
    const [message] = await Promise.race([once(child, "message"), exited.then(() => [])]);
    if (!message) throw new Error(`${name} exited.`);
    return message.result;
  };
  const order = (...words) => child.send(words) && answer();
  await answer();
  const start = (scripts) => order("run", { prompts: scripts.map(({ prompt }) => prompt) });
  return { ...contender(tenax, name, [given.database], start), order, stop: () => child.kill("SIGKILL") && exited };
}

/** On Tenax's own Temporal server, with its worker's settings. */
export const bareTemporal = (tenax) =>
  startRival(tenax, "bare Temporal", "bare/worker.js", {
    temporalAddress: tenax.temporalAddress,
    database: join(tenax.home, "temporal.db"),
  });

export function langGraph(tenax, { isTrimmed = false } = {}) {
  if (!existsSync(join(PEER, "node_modules/better-sqlite3/build/Release/better_sqlite3.node")))
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: PEER, stdio: ["ignore", 2, 2] });
  return startRival(tenax, isTrimmed ? "LangGraph, trimmed" : "LangGraph", "peer/agent.js", { isTrimmed });
}

/** Starts Tenax and the rivals, and stops the rivals after `race`. */
export async function withRivals(tenax, starters, race) {
  await tenax.start();
  const rivals = [];
  try {
    for (const start of starters) rivals.push(await start(tenax));
    return await race(itself(tenax), ...rivals);
  } finally {
    await Promise.all(rivals.map((rival) => rival.stop()));
  }
}
