import { Client, Connection, type ConnectionOptions } from "@temporalio/client";
import { msToTs } from "@temporalio/common";
import { LOOPBACK } from "../computer/ports.js";
import { messageOf, rootCause, SetupError } from "../core/errors.js";
import { AGENT_ATTRIBUTE, STATUS_ATTRIBUTE } from "../core/protocol.js";
import { oneLine } from "../core/text.js";
import type { Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { adviceOn } from "./advice.js";
import { type EmbeddedTemporal, startEmbedded } from "./embedded.js";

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
/** It stops the embedded server when it is closed, also one that was `started` for it. */
export async function openTemporal(
  settings: Settings,
  log: Log,
  say: (line: string) => void,
  started?: EmbeddedTemporal,
): Promise<Temporal> {
  const embedded = settings.temporal.address ? undefined : (started ?? (await startEmbedded(settings, log, say)));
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

/** For a worker alone. It is tried with a client first, whose errors say more than a worker's. */
export async function findTemporal(settings: Settings, embeddedPort: number | undefined): Promise<TemporalTarget> {
  const target = await targetOf(settings, embeddedPort);
  await (await connect(target)).close();
  return target;
}

async function targetOf(
  { temporal, environment }: Settings,
  embeddedPort: number | undefined,
): Promise<TemporalTarget> {
  if (temporal.address) return (await import("./outside.js")).outsideTarget(temporal.address, environment);
  if (embeddedPort) return { options: { address: `${LOOPBACK}:${embeddedPort}` }, namespace: "default" };
  throw new SetupError("There is no Temporal server to work for. Run `tenax serve` first, or set TEMPORAL_ADDRESS.");
}

/** A call that fails, and does not hang, where Temporal is away. */
export function inTime<T>({ client }: Temporal, use: (client: Client) => Promise<T>): Promise<T> {
  return client.withDeadline(Date.now() + DEADLINE_MS, () => use(client));
}

export function unreachable({ options }: TemporalTarget, error: unknown): SetupError {
  const cause = messageOf(rootCause(error));
  return new SetupError(
    `Cannot use Temporal at ${options.address} (${oneLine(cause.replace(/^.*Last error: (Error: )?| Resolution note:.*$/gs, ""), 200)}). ${adviceOn(cause, options)}`,
  );
}

async function connect(target: TemporalTarget): Promise<Connection> {
  let connection: Connection | undefined;
  try {
    connection = Connection.lazy(target.options);
    await connection.ensureConnected().catch(async (error) => {
      await askOnce(target);
      throw error;
    });
    await connection.workflowService.describeNamespace({ namespace: target.namespace });
    return connection;
  } catch (error) {
    await connection?.close();
    throw unreachable(target, error);
  }
}

/** Waiting for a connection ends with "the deadline has passed". Only a call fails with the reason. */
async function askOnce({ options }: TemporalTarget): Promise<void> {
  // A channel that is shared with the failed connection would not try again yet, and so would know no reason.
  const channelArgs = { "grpc.use_local_subchannel_pool": 1 };
  const connection = Connection.lazy({ ...options, channelArgs, interceptors: [] });
  await connection
    .withDeadline(Date.now() + DEADLINE_MS, () => connection.workflowService.getSystemInfo({}))
    .finally(() => connection.close());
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
