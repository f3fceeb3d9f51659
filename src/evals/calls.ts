import { setImmediate as yieldToOthers } from "node:timers/promises";
import { neverRan } from "../core/never-ran.js";
import { clipMiddle } from "../core/text.js";
import type { JournalReader } from "../store/reader.js";

const BATCH = 200;
const MAX_PART_CHARS = 3000;

export interface SeenCall {
  name: string;
  arguments: string;
  result?: string;
  hasRun?: boolean;
}

export async function* eventsOf(journal: JournalReader, taskId: string) {
  for (let after = 0; ; await yieldToOthers()) {
    const events = await journal.events(taskId, after, BATCH);
    yield* events;
    const last = events[BATCH - 1];
    if (!last) return;
    after = last.id;
  }
}

/** The tool calls of all of a task's threads, in order and shortened. */
export async function callsOf(journal: JournalReader, taskId: string): Promise<SeenCall[]> {
  const calls = new Map<string, SeenCall>();
  for await (const { event } of eventsOf(journal, taskId)) {
    if (event.type === "tool_call") {
      const { name, arguments: given } = event.data;
      calls.set(event.data.id, { name, arguments: clipMiddle(JSON.stringify(given), MAX_PART_CHARS) });
    } else if (event.type === "tool_result") {
      const call = calls.get(event.data.id);
      if (!call) continue;
      call.result = clipMiddle(event.data.text, MAX_PART_CHARS);
      call.hasRun = !neverRan(event.data);
    }
  }
  return [...calls.values()];
}
