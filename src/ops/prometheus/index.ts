import { z } from "zod";
import { oneLine } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import type { Tool } from "../../tools/tool.js";
import { type Connection, Connections } from "../connection.js";
import { activeAlerts } from "./alerts.js";
import { ask } from "./api.js";
import { metricNames } from "./metrics.js";
import { instantQuery, rangeQuery } from "./queries.js";

export function createTools(settings: Settings): Tool[] {
  const connections = new Connections("prometheus", settings);
  return [instantQuery, rangeQuery, metricNames, activeAlerts].map((create) => create(connections));
}

/** For the doctor: what answers there, such as its version. It throws what is wrong. */
export async function probe(connection: Connection, signal: AbortSignal): Promise<string> {
  const { data } = await ask(connection, "status/buildinfo", { signal }, z.object({ version: z.string() }));
  return `version ${oneLine(data.version, 50)}`;
}
