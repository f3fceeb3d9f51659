import type { Briefing, BriefingRequest } from "../core/briefing.js";
import type { CallRef } from "../core/entries.js";
import type { TaskRecord } from "../core/task-record.js";
import type { MemoryAccess } from "../tools/memory-access.js";
import type { Dependencies } from "./dependencies.js";

export async function memoryBriefing(_dependencies: Dependencies, _request: BriefingRequest): Promise<Briefing> {
  return { used: [] };
}

export function memoryFor(_dependencies: Dependencies, _task: TaskRecord, _call: CallRef): MemoryAccess {
  return {};
}
