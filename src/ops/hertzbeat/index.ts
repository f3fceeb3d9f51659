import type { Settings } from "../../settings/settings.js";
import type { Tool } from "../../tools/tool.js";
import type { Connection } from "../connection.js";

export function createTools(_settings: Settings): Tool[] {
  return [];
}

/** For the doctor: what answers there, such as its version. It throws what is wrong. */
export async function probe(_connection: Connection, _signal: AbortSignal): Promise<string> {
  return "";
}
