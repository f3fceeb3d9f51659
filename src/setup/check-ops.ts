import { messageOf } from "../core/errors.js";
import type { Finding } from "../core/findings.js";
import { OPS_KINDS, type OpsKind } from "../core/ops.js";
import { oneLine } from "../core/text.js";
import { type Connection, Connections } from "../ops/connection.js";
import { CONNECTORS } from "../ops/source.js";
import { Profiles } from "../settings/profiles.js";
import type { Settings } from "../settings/settings.js";

const { signal } = new AbortController();

/** All at once, because each that is down may take its whole time-out. */
export async function checkOpsServers(settings: Settings): Promise<Finding[]> {
  const kinds = OPS_KINDS.filter((kind) => settings.opsServers.some((server) => server.kind === kind));
  const servers = kinds.flatMap((kind) => new Connections(kind, settings).all.map((each) => check(kind, each)));
  return [...(await Promise.all(servers)), ...checkAlertAgents(settings)];
}

/** Otherwise a misspelt one shows only when its alert fires. */
function checkAlertAgents(settings: Settings): Finding[] {
  const { rules, otherwise } = settings.alerts;
  const roster = new Profiles(settings).read();
  return [...new Set([otherwise, ...rules].map(({ task }) => task.agent))].flatMap((name) => {
    const found = roster.find(name);
    return typeof found === "string" ? { subject: "alerts", level: "problem" as const, text: found } : [];
  });
}

async function check(kind: OpsKind, connection: Connection): Promise<Finding> {
  const { name, url } = connection.server;
  const subject = `${kind} ${name}`;
  try {
    const { probe } = await CONNECTORS[kind]();
    return { subject, level: "ok", text: `${url}: ${oneLine(await probe(connection, signal), 300)}` };
  } catch (error) {
    return { subject, level: "problem", text: oneLine(messageOf(error), 600) };
  }
}
