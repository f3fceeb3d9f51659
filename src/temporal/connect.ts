import { Client, Connection, type ConnectionOptions } from "@temporalio/client";
import { msToTs } from "@temporalio/common";
import { LOOPBACK } from "../computer/ports.js";
import { messageOf, rootCause, SetupError } from "../core/errors.js";
import { AGENT_ATTRIBUTE, STATUS_ATTRIBUTE } from "../core/protocol.js";
import { oneLine } from "../core/text.js";
import type { Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { startEmbedded } from "./embedded.js";

const RETENTION = "30 days";
const KEYWORD = 2;
const DEADLINE_MS = 5000;

/** Where a Temporal server is, in the form that both a client and a worker take. */
export interface TemporalTarget {
  options: Pick<ConnectionOptions, "address" | "tls" | "metadata"> & { apiKey?: string };
  namespace: string;
}

export interface Temporal extends TemporalTarget {
  client: Client;
  /** Whether the namespace has Tenax's search attributes. */
  searchable: boolean;
  uiUrl?: string;
  close(): Promise<void>;
}

/** Connects to the server that the settings name, or else starts the embedded one. */
export async function openTemporal(settings: Settings, log: Log, say: (line: string) => void): Promise<Temporal> {
  const embedded = settings.temporal.address ? undefined : await startEmbedded(settings, log, say);
  try {
    const target = await targetOf(settings, embedded?.port);
    const { namespace } = target;
    const connection = await connect(target);
    if (embedded) {
      const config = { workflowExecutionRetentionTtl: msToTs(RETENTION) };
      await connection.workflowService.updateNamespace({ namespace, config });
    }
    return {
      ...target,
      client: new Client({ connection, namespace }),
      searchable: embedded !== undefined || (await addSearchAttributes(connection, namespace, log)),
      uiUrl: settings.temporal.uiUrl?.replace(/\/+$/, "") ?? (embedded && `http://${LOOPBACK}:${embedded.uiPort}`),
      close: () => connection.close().finally(() => embedded?.stop()),
    };
  } catch (error) {
    await embedded?.stop();
    throw error;
  }
}

export async function targetOf({ temporal }: Settings, embeddedPort: number | undefined): Promise<TemporalTarget> {
  if (temporal.address) {
    const { loadClientConnectConfig } = await import("@temporalio/envconfig");
    const { connectionOptions, namespace = "default" } = loadClientConnectConfig();
    return { options: { ...connectionOptions, address: temporal.address }, namespace };
  }
  if (embeddedPort) return { options: { address: `${LOOPBACK}:${embeddedPort}` }, namespace: "default" };
  throw new SetupError("There is no Temporal server to work for. Run `tenax serve` first, or set TEMPORAL_ADDRESS.");
}

/** A call that fails, and does not hang, where Temporal is away. */
export function inTime<T>({ client }: Temporal, use: (client: Client) => Promise<T>): Promise<T> {
  return client.withDeadline(Date.now() + DEADLINE_MS, () => use(client));
}

export function unreachable({ options }: TemporalTarget, error: unknown): SetupError {
  const cause = oneLine(messageOf(rootCause(error)), 200);
  return new SetupError(`Cannot use Temporal at ${options.address} (${cause}). Start it, or correct TEMPORAL_ADDRESS.`);
}

async function connect(target: TemporalTarget): Promise<Connection> {
  const connection = Connection.lazy(target.options);
  try {
    await connection.ensureConnected();
    await connection.workflowService.describeNamespace({ namespace: target.namespace });
    return connection;
  } catch (error) {
    await connection.close();
    throw unreachable(target, error);
  }
}

/** A hosted service lets only its operators add attributes. Tasks run without them. */
async function addSearchAttributes(connection: Connection, namespace: string, log: Log): Promise<boolean> {
  const names = [STATUS_ATTRIBUTE, AGENT_ATTRIBUTE];
  const areKnown = () =>
    connection.workflowService
      .countWorkflowExecutions({ namespace, query: names.map((name) => `${name} = "x"`).join(" AND ") })
      .then(Boolean, () => false);
  if (await areKnown()) return true;
  const searchAttributes = Object.fromEntries(names.map((name) => [name, KEYWORD]));
  await connection.operatorService.addSearchAttributes({ namespace, searchAttributes }).catch(() => {});
  if (await areKnown()) return true;
  log.warn(`To search tasks in Temporal's UI, add the Keyword attributes ${names.join(" and ")}, and restart Tenax.`);
  return false;
}
