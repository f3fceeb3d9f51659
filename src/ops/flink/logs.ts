// Flink serves a log only whole, so it is searched as it streams by, and little of it is kept.
import { messageOf } from "../../core/errors.js";
import { count, formatBytes, oneLine, paragraphs } from "../../core/text.js";
import { inBatches } from "../batches.js";
import type { Cluster } from "./cluster.js";
import { quoted } from "./digest.js";
import type { Job } from "./jobs.js";
import { JOB_MANAGER, type Process, workersOf } from "./processes.js";
import { deepestCause } from "./stack-trace.js";

const MAX_BYTES = 256 * 1024 * 1024;
const MAX_LINE_CHARS = 2000;
const MAX_ENTRY_LINES = 600;
const MAX_KINDS = 200;
const MAX_SHOWN = 6;
const MAX_WORKERS = 8;
const ENTRY_START = /^(\[?(\d\d|TRACE|DEBUG|INFO|WARN|ERROR)|\{)/;

export interface LogEntry {
  line: string;
  /** The lines that follow it, which are mostly a stack trace. */
  trace: string;
}

/** Gives what kept it from reading to the end, if anything did. */
export async function scanLog(
  cluster: Cluster,
  { name, path }: Process,
  visit: (entry: LogEntry) => void,
): Promise<string[]> {
  let lines: string[] = [];
  const flush = () => {
    if (lines[0]) visit({ line: lines[0], trace: lines.slice(1).join("\n") });
    lines = [];
  };
  const add = (line: string) => {
    if (ENTRY_START.test(line) || lines.length === MAX_ENTRY_LINES) flush();
    lines.push(line.slice(0, MAX_LINE_CHARS));
  };
  const decoder = new TextDecoder();
  let rest = "";
  let bytes = 0;
  try {
    for await (const chunk of await cluster.stream(`${path}/log`)) {
      const whole = (rest + decoder.decode(chunk, { stream: true })).split("\n");
      rest = (whole.pop() ?? "").slice(0, MAX_LINE_CHARS);
      whole.forEach(add);
      bytes += chunk.length;
      if (bytes > MAX_BYTES) throw new Error("It is too long.");
    }
    return [];
  } catch (error) {
    cluster.signal.throwIfAborted();
    return [`the log of the ${name}${bytes > 0 ? ` after its first ${formatBytes(bytes)}` : ""}. ${messageOf(error)}`];
  } finally {
    add(rest);
    flush();
  }
}

/** `text` is taken literally, in any case, and `|` parts alternatives. Without it, warnings and errors are found. */
export async function searchLogs(job: Job, text = ""): Promise<string> {
  const { cluster } = job;
  const needles = text
    .toLowerCase()
    .split("|")
    .flatMap((needle) => needle.trim() || []);
  const fits = ({ line, trace }: LogEntry) => {
    if (needles.length === 0) return /\b(WARN|ERROR|FATAL)\b/.test(line) || trace.includes("\tat ");
    const whole = `${line}\n${trace}`.toLowerCase();
    return needles.some((needle) => whole.includes(needle));
  };
  const workers = await workersOf(job);
  const processes = [JOB_MANAGER, ...workers.slice(0, MAX_WORKERS)];
  const marks = [job.id, ...job.vertices.map(({ name }) => ` ${name} (`)];
  let total = 0;
  const results = await inBatches(processes, async (process) => {
    // Entries that differ only in their numbers are one kind. The map is in the order in which they were last seen.
    const kinds = new Map<string, { times: number; text: string; isOwn: boolean }>();
    const missing = await scanLog(cluster, process, (entry) => {
      if (!fits(entry)) return;
      total++;
      const line = oneLine(entry.line.replace(/\b(?:[a-z]\w*\.){3,}(?=[A-Z])|\[\] |\([0-9a-f_]{60,}\) /g, ""), 240);
      const text = entry.trace.includes("\tat ") ? `${line} Cause: ${deepestCause(entry.trace).text}` : line;
      const isOwn = marks.some((mark) => entry.line.includes(mark));
      const kind = isOwn + text.replace(/[0-9a-f]*\d[0-9a-f]*/g, "0");
      const times = (kinds.get(kind)?.times ?? 0) + 1;
      kinds.delete(kind);
      kinds.set(kind, { times, text, isOwn });
      if (kinds.size > MAX_KINDS) kinds.delete(kinds.keys().next().value ?? "");
    });
    return { process, missing, kinds: [...kinds.values()].reverse().sort((a, b) => Number(b.isOwn) - Number(a.isOwn)) };
  });
  const missing = results.flatMap((result) => result.missing);
  if (workers.length > MAX_WORKERS) missing.push(`the logs of ${workers.length - MAX_WORKERS} more TaskManagers.`);
  const found = results.filter(({ kinds }) => kinds.length > 0);
  const each = Math.ceil(MAX_SHOWN / found.length);
  const sought = needles.length > 0 ? quoted(text) : "a warning or an error";
  const read = count(results.filter((result) => result.missing.length === 0).length, "whole log");
  return paragraphs(
    total > 0
      ? `Found ${sought} ${count(total, "time")} in ${read}. All jobs share these logs: [?] marks an entry that does not name this job or its operators.`
      : `No entry has ${sought}, in ${read}. Rolled-over files were not searched.`,
    missing.map((what) => `Missing: ${what}`).join("\n"),
    ...found.map(({ process, kinds }) =>
      [
        `${process.name}${kinds.length > each ? ` (${each} of ${kinds.length} kinds)` : ""}:`,
        ...kinds
          .slice(0, each)
          .map(({ times, text, isOwn }) => `- ${isOwn ? "" : "[?] "}${times > 1 ? `${times} like: ` : ""}${text}`),
      ].join("\n"),
    ),
  );
}
