import { messageOf } from "../core/errors.js";
import type { Finding } from "../core/findings.js";
import { OPS_KINDS, type OpsKind } from "../core/ops.js";
import { oneLine } from "../core/text.js";
import { type Connection, Connections } from "../ops/connection.js";
import { CONNECTORS } from "../ops/source.js";
import type { Settings } from "../settings/settings.js";

const { signal } = new AbortController();

/** All at once, because each that is down may take its whole time-out. */
export function checkOpsServers(settings: Settings): Promise<Finding[]> {
  const kinds = OPS_KINDS.filter((kind) => settings.opsServers.some((server) => server.kind === kind));
  return Promise.all(kinds.flatMap((kind) => new Connections(kind, settings).all.map((each) => check(kind, each))));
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
