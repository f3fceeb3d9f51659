// A task's calls that reached outside, as recordings.
import { ofKind } from "../../core/entries.js";
import type { RecordedCall } from "../../core/evals.js";
import { type JsonObject, objectOf, textOf } from "../../core/json.js";
import { wasMalformed } from "../../core/never-ran.js";
import { redactedJson } from "../../core/secrets.js";
import { count } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tool-definition.js";
import type { JournalReader } from "../../store/reader.js";
import type { OpenHome } from "../../tasks/open-home.js";
import { McpSource } from "../../tools/mcp/source.js";
import type { Tool } from "../../tools/tool.js";
import { definitionOf } from "../../tools/toolbox.js";
import { eventsOf } from "../calls.js";
import type { CaseFiles } from "./files.js";

const LIMITS = { calls: 2000, chars: 2_000_000, fileBytes: 8 * 1024 ** 2 };
const LISTING_MS = 20_000;
const OPEN_PAGES = ["web_fetch", "browser"];
/** How results name the files that their calls wrote. */
const WRITTEN =
  /\.tenax\/(?:web|output)\/[\da-f]+\.\w+|\bmcp\/[\da-f]{12}\.\w+|(?<=Downloaded )downloads\/.+?(?= \(\d)/g;

export interface PastCall {
  tool: string;
  arguments: JsonObject;
  result: string;
  isError: boolean;
  opened?: string[];
  /** That of its result. */
  event: number;
}

/** The calls of all threads that named a tool rightly, in the order of their results. */
export async function pastCalls(journal: JournalReader, taskId: string): Promise<PastCall[]> {
  const asked = new Map<string, object>();
  const calls: PastCall[] = [];
  for await (const { id, event } of eventsOf(journal, taskId)) {
    if (event.type === "tool_call") asked.set(event.data.id, event.data.arguments);
    if (event.type !== "tool_result" || wasMalformed(event.data)) continue;
    const { name: tool, text: result, isError } = event.data;
    const args = objectOf(asked.get(event.data.id));
    const pages = OPEN_PAGES.includes(tool) ? await openedBy(journal, taskId, event.data.id) : [];
    const opened = pages.filter((address) => address !== args.url);
    calls.push({ tool, arguments: args, result, isError, opened: opened.length > 0 ? opened : undefined, event: id });
  }
  return calls;
}

/** Events do not have it. `key` is a `callKey`. */
async function openedBy(journal: JournalReader, taskId: string, key: string): Promise<string[]> {
  const [, thread = "", turn, position] = /^(.*)-(\d+)-(\d+)$/s.exec(key) ?? [];
  const results = ofKind(await journal.turn({ taskId, thread, turn: Number(turn) }), "result");
  return results.find((result) => result.position === Number(position))?.body.opened ?? [];
}

export const isServed = ({ tool }: { tool: string }) => tool.startsWith("mcp_");

/** A browser that only looked at the workspace's own pages must see the trial's. */
export function reachingOutside(calls: PastCall[]): PastCall[] {
  const isOnTheWeb = (call: PastCall) =>
    call.tool === "browser" && (/^https?:/i.test(textOf(call.arguments.url)) || /^Page: .*<https?:/m.test(call.result));
  const tools = ["web_search", "web_fetch", ...(calls.some(isOnTheWeb) ? ["browser"] : [])];
  return calls.filter(
    (call) => tools.includes(call.tool) || isServed(call) || (call.tool === "sql" && call.arguments.connection),
  );
}

/** The journal does not keep what the model was shown of a server's tools, so the servers are asked. */
export async function servedTools({ settings }: OpenHome, taskId: string): Promise<Tool[]> {
  const source = new McpSource(settings);
  try {
    return (await source.list(taskId, AbortSignal.timeout(LISTING_MS))).tools;
  } catch {
    return [];
  } finally {
    await source.close();
  }
}

export async function recordingsOf(
  { journal }: OpenHome,
  calls: PastCall[],
  served: Tool[],
  caseFiles: CaseFiles,
  notes: string[],
): Promise<RecordedCall[]> {
  const recorded: RecordedCall[] = [];
  const room = { ...LIMITS };
  const copies = new Set<string>();
  for (const { event, isError, ...call } of calls) {
    room.chars -= call.result.length + JSON.stringify(call.arguments).length;
    if (room.chars < 0 || recorded.length === LIMITS.calls) {
      notes.push(`A case has no room for the last ${count(calls.length - recorded.length, "call")} of the task.`);
      break;
    }
    const saved = isError ? "" : textOf(call.arguments.saveAs ?? call.arguments.save_as);
    // Every page of a long text names the one copy of it.
    const mentioned = [...new Set(call.result.match(WRITTEN))].filter(
      (path) => !path.startsWith(".tenax/web/") || copies.size < copies.add(path).size,
    );
    const paths = saved && !isServed(call) ? [await caseFiles.resolve(saved)] : mentioned;
    const files = await caseFiles.read(event, paths, room.fileBytes);
    for (const { base64 } of files) room.fileBytes -= Buffer.byteLength(base64, "base64");

    const isFirst = !recorded.some(({ tool }) => tool === call.tool);
    const tool = isFirst ? served.find(({ name }) => name === call.tool) : undefined;
    const { description, parameters }: Partial<ToolDefinition> = tool
      ? JSON.parse(redactedJson(definitionOf(tool), journal.redact))
      : {};
    if (isFirst && !tool && isServed(call))
      notes.push(`No server describes ${call.tool} now. Give its first recording a description.`);
    recorded.push({
      ...{ ...call, isError: isError || undefined },
      ...{ files: files.length > 0 ? files : undefined, description, parameters },
    });
  }
  return recorded;
}
