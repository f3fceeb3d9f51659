import { count } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import type { Tool } from "../../tools/tool.js";
import { type Connection, Connections } from "../connection.js";
import { addMonitor } from "./add-monitor.js";
import { alerts, rules } from "./alerts.js";
import { Api } from "./api.js";
import { dialectOf, monitorsOf } from "./catalogue.js";
import { current } from "./current.js";
import { history } from "./history.js";
import { monitors } from "./monitors.js";
import { setThreshold } from "./set-threshold.js";
import { form, metrics } from "./templates.js";

export function createTools(settings: Settings): Tool[] {
  const servers = new Connections("hertzbeat", settings);
  const { secrets } = settings.network;
  const readers = [monitors, current, history, alerts, rules, metrics, form(secrets)];
  return [...readers.map((create) => create(servers)), addMonitor(servers, secrets), setThreshold(servers)];
}

/** For the doctor: what answers there, such as its version. It throws what is wrong. */
export async function probe(connection: Connection, signal: AbortSignal): Promise<string> {
  const api = new Api(connection, signal);
  const all = await monitorsOf(api);
  return `the API of ${await dialectOf(api, all)}, ${count(all.length, "monitor")}`;
}
