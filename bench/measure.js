import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { listProcesses } from "../dist/computer/processes.js";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The mean time from one stamp to the next. */
export const paceOf = (stamps) => (stamps.at(-1) - stamps[0]) / (stamps.length - 1);

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** A process's resident size now, or with `VmHWM` at its greatest. */
export const megabytesOf = (pid, field = "VmRSS") =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1000;

/** Of a process and all that it has started, living or not. */
export async function cpuSecondsUnder(pid) {
  const all = await listProcesses();
  const under = (id) => [id, ...all.filter(({ parent }) => parent === id).flatMap((child) => under(child.pid))];
  const stats = await Promise.all(under(pid).map((id) => readFile(`/proc/${id}/stat`, "utf8").catch(() => "")));
  const ticks = stats.flatMap((stat) => stat.split(") ")[1]?.split(" ").slice(11, 15) ?? []);
  return ticks.reduce((sum, each) => sum + Number(each), 0) / 100;
}
