// In a trial, a tool that has recorded results answers from them, and reaches nothing outside.
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { sha256 } from "../computer/hash.js";
import { callKey } from "../core/entries.js";
import type { RecordedCall } from "../core/evals.js";
import { isObject, type JsonObject, objectOf, textOf } from "../core/json.js";
import { termsOf } from "../core/search-terms.js";
import type { TaskRecord } from "../core/task-record.js";
import { clip, paragraphs } from "../core/text.js";
import { EvaluationStore } from "../store/evaluations.js";
import type { Journal } from "../store/journal.js";
import { defineTool, type Observation, type Tool, type ToolContext } from "../tools/tool.js";
import { definitionOf, Toolbox } from "../tools/toolbox.js";

const MAX_LISTED = 30;

/** For the built-in tools, the part of a call's arguments that decides its result. */
const ESSENCE = new Map<string, (args: JsonObject) => unknown>([
  ["web_search", ({ query }) => textOf(query).toLowerCase().split(/\s+/)],
  ["web_fetch", ({ url, page = 1, saveAs }) => [plainUrl(textOf(url)).replace(/\/?(#.*)?$/, ""), saveAs ? 0 : page]],
  [
    "browser",
    ({ url, text, submit, number, ...rest }) => [rest, plainUrl(textOf(url)), text || "", !submit, number || 0],
  ],
  ["sql", ({ connection, query, description, saveAs }) => [connection, wordsOf(query ?? description), !saveAs]],
]);

const plainUrl = (url: string) => (URL.canParse(url) ? new URL(url).href : url);
const wordsOf = (query: unknown) => textOf(query).replace(/;\s*$/, "").match(/\S+/g);

export async function recordingsOf(journal: Journal, { spec: { trial } }: TaskRecord): Promise<RecordedCall[]> {
  if (trial?.recordedIn === undefined) return [];
  return (await new EvaluationStore(journal.access).caseAt(trial.evaluation, trial.recordedIn)).recorded ?? [];
}

export function flinkRecordingOf(journal: Journal, { spec: { trial } }: TaskRecord): ToolContext["flinkRecording"] {
  if (trial?.flinkIn === undefined) return undefined;
  const { evaluation, flinkIn } = trial;
  return async () => {
    const { flink = "" } = await new EvaluationStore(journal.access).caseAt(evaluation, flinkIn);
    return Buffer.from(flink, "base64");
  };
}

export function withRecordings(recorded: RecordedCall[], tools: Tool[]): Tool[] {
  if (recorded.length === 0) return tools;
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  for (const name of new Set(recorded.map(({ tool }) => tool))) {
    const calls = recorded.filter(({ tool }) => tool === name);
    byName.set(name, replaying(byName.get(name) ?? standIn(name, calls), calls));
  }
  return [...byName.values()];
}

function replaying(tool: Tool, calls: RecordedCall[]): Tool {
  const connections = new Set(calls.flatMap((call) => textOf(call.arguments.connection) || []));
  const isOnConnection = tool.name === "sql" && connections.size > 0;
  // The workspace's own tables are queried for real.
  const isRecorded = (args: unknown) => !isOnConnection || Boolean(objectOf(args).connection);
  const unnamed = isOnConnection ? [...connections].filter((name) => !tool.description.includes(`${name} (`)) : [];
  return {
    ...tool,
    description: paragraphs(tool.description, unnamed.length > 0 && `Connections: ${unnamed.join(", ")}.`),
    parameters: definitionOf(tool).parameters,
    replay: "safe",
    isRecorded,
    run: (args, context) => (isRecorded(args) ? replay(tool, calls, objectOf(args), context) : tool.run(args, context)),
  };
}

/** A tool whose server is not there. Where its parameters were not recorded, its calls show them. */
function standIn(name: string, calls: RecordedCall[]): Tool {
  const typeOf = (value: unknown) =>
    Array.isArray(value) ? { type: "array", items: {} } : value === null ? {} : { type: typeof value };
  const seen = calls.flatMap((call) => Object.entries(call.arguments)).map(([key, value]) => [key, typeOf(value)]);
  const tool: Tool = defineTool({
    name,
    description: calls.find((call) => call.description)?.description ?? name.replace(/^mcp_/, "").replaceAll("_", " "),
    group: name.split("_")[1] ?? name,
    parameters: calls.find((call) => call.parameters)?.parameters ?? {
      type: "object",
      properties: Object.fromEntries(seen),
    },
    schema: z.record(z.string(), z.unknown()),
    replay: "safe",
    effect: () => "remote",
    headline: (args) => JSON.stringify(args),
    run: (args, context) => replay(tool, calls, args, context),
  });
  return tool;
}

async function replay(tool: Tool, calls: RecordedCall[], args: JsonObject, context: ToolContext): Promise<Observation> {
  const keyOf = (given: JsonObject) => JSON.stringify(ESSENCE.get(tool.name)?.(given) ?? given, withSortedKeys);
  const toolbox = new Toolbox([tool]);
  const recordings = calls.map((call) => {
    const checked = toolbox.check({ id: "", name: tool.name, arguments: call.arguments }, [tool.name]);
    const read = "args" in checked ? objectOf(checked.args) : call.arguments;
    return { call, args: read, key: keyOf(read) };
  });
  const key = keyOf(args);
  const same = recordings.filter((each) => each.key === key);
  const found = same.length > 1 ? (same[await timesBefore(tool.name + key, context)] ?? same.at(-1)) : same[0];
  if (found) return play(found.call, textOf(found.args.saveAs), textOf(args.saveAs), context);

  const nearest = nearestFirst(calls, args);
  if (tool.name === "web_search" && nearest[0]) {
    const played = await play(nearest[0], "", "", context);
    return { ...played, text: `[Results for ${JSON.stringify(nearest[0].arguments.query)}]\n${played.text}` };
  }
  const known = [...new Set(nearest.map((call) => `- ${clip(JSON.stringify(call.arguments), 1000)}`))];
  const more = known.length > MAX_LISTED ? `\nand ${known.length - MAX_LISTED} more.` : "";
  return {
    isError: true,
    text: `In this task ${tool.name} answers from recordings, and this call has none. These arguments were recorded:\n${known.slice(0, MAX_LISTED).join("\n")}${more}`,
  };
}

/** A file that was saved as `savedAs` goes where this call wants it. */
async function play(call: RecordedCall, savedAs: string, saveAs: string, { machine }: ToolContext) {
  const { result, isError, opened, files = [] } = call;
  const isMoved = savedAs !== "" && saveAs !== "";
  for (const [index, { path, base64 }] of files.entries())
    await machine.workspace.write(isMoved && index === 0 ? saveAs : path, Buffer.from(base64, "base64"));
  if (isMoved && !isError && files.length === 0)
    return { isError: true, text: "This call is answered from a recording, which lacks the file. Nothing was saved." };
  return { isError, opened, text: isMoved ? result.replace(savedAs, () => saveAs) : result };
}

/** How many of the task's calls, in any thread, had this key before. A call that is run again keeps its place. */
async function timesBefore(key: string, { machine, call }: ToolContext): Promise<number> {
  const log = join(machine.dirs.root, `replayed-${sha256(key).slice(0, 16)}`);
  await appendFile(log, `${callKey(call)}\n`);
  return [...new Set((await readFile(log, "utf8")).split("\n"))].indexOf(callKey(call));
}

/** By the share of words that they have in common with `args`. Errors come last. */
function nearestFirst(calls: RecordedCall[], args: JsonObject): RecordedCall[] {
  const termsIn = (given: JsonObject) => new Set(termsOf(clip(JSON.stringify(Object.values(given)), 2000)));
  const wanted = termsIn(args);
  const scored = calls.map((call) => {
    const terms = [...termsIn(call.arguments)];
    const shared = terms.filter((term) => wanted.has(term)).length;
    return { call, score: call.isError ? -1 : shared / (wanted.size + terms.length - shared || 1) };
  });
  return scored.sort((a, b) => b.score - a.score).map(({ call }) => call);
}

const withSortedKeys = (_key: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
