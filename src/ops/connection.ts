// The way to one configured server. Whatever goes wrong is worded for the model, and for the person who can mend it.
import { codeOf, messageOf, Refusal, rootCause } from "../core/errors.js";
import { OPS_NAMES, type OpsKind } from "../core/ops.js";
import { formatBytes } from "../core/text.js";
import { configuredFetch } from "../network/configured.js";
import type { OpsServer } from "../settings/ops.js";
import type { Settings } from "../settings/settings.js";
import { readBody } from "../tools/web/body.js";

const SECONDS = 30;
const MAX_BYTES = 16 * 1024 * 1024;

export interface OpsRequest {
  /** What is undefined is left out, and a list is given as the same name several times. */
  query?: Record<string, string | number | boolean | string[] | undefined>;
  /** Default: GET, or POST with a body. */
  method?: string;
  /** Sent as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal: AbortSignal;
}

/** A redirect is mostly to a login page. */
export const isRefusal = (status: number) => status === 401 || status === 403 || (status >= 300 && status < 400);

export class Connection {
  constructor(
    readonly server: OpsServer,
    private readonly fetch: typeof globalThis.fetch,
  ) {}

  /** Such as `Flink "prod" at http://flink:8081`. */
  get label(): string {
    return `${OPS_NAMES[this.server.kind]} ${JSON.stringify(this.server.name)} at ${this.server.url}`;
  }

  /** Gives an answer of any status. `path` is already encoded. A redirect is not followed, so no key goes astray. */
  async open(path: string, { query = {}, method, body, headers, signal }: OpsRequest): Promise<Response> {
    const { url, token, login } = this.server;
    const pairs = Object.entries(query).flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => `${name}=${encodeURIComponent(value)}`),
    );
    const basic = login && `Basic ${Buffer.from(`${login.user}:${login.password}`).toString("base64")}`;
    const authorization = token ? `Bearer ${token}` : basic;
    // Two spellings of one name would be sent as one header with both values.
    const configured = Object.entries(this.server.headers).map(([name, value]) => [name.toLowerCase(), value]);
    return this.fetch(`${url}${path}${pairs.length > 0 ? `?${pairs.join("&")}` : ""}`, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: {
        accept: "application/json",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(authorization && { authorization }),
        ...Object.fromEntries(configured),
        ...headers,
      },
      body: body === undefined ? undefined : JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(SECONDS * 1000)]),
    }).catch((error) => this.fail(error, signal));
  }

  async read(path: string, request: OpsRequest): Promise<{ status: number; text: string }> {
    const response = await this.open(path, request);
    return { status: response.status, text: await this.text(response, request) };
  }

  /** The body of what `open` gave, within the limit. */
  async text({ body }: Response, { signal }: OpsRequest): Promise<string> {
    const { bytes, isWhole } = await readBody(body ?? [], () => MAX_BYTES).catch((error) => this.fail(error, signal));
    if (!isWhole)
      throw new Refusal("too_large", `${this.label} answered with over ${formatBytes(MAX_BYTES)}. Ask for less.`);
    return String(bytes);
  }

  refusedAccess(status: number): Refusal {
    const { kind, name } = this.server;
    const fix = `A person must put a valid token, or user and password, in [${kind}.${name}] of tenax.toml.`;
    return new Refusal("forbidden", `${this.label} refused access (HTTP ${status}), so nothing is known. ${fix}`);
  }

  private fail(error: unknown, signal: AbortSignal): never {
    signal.throwIfAborted();
    const root = rootCause(error);
    const cause =
      root instanceof Error && root.name === "TimeoutError"
        ? `no answer in ${SECONDS} s`
        : (codeOf(root) ?? messageOf(root));
    const fix = cause === "ERR_SSL_WRONG_VERSION_NUMBER" ? "try http:// in its url" : "check its url, and that it runs";
    throw new Error(
      `${this.label} cannot be reached (${cause}). That says nothing about the health of what runs there. A person should ${fix}.`,
    );
  }
}

/** The configured servers of one kind. */
export class Connections {
  readonly all: Connection[];

  constructor(
    private readonly kind: OpsKind,
    { opsServers, network }: Pick<Settings, "opsServers" | "network">,
  ) {
    const fetch = configuredFetch(network);
    this.all = opsServers.filter((server) => server.kind === kind).map((server) => new Connection(server, fetch));
  }

  /** With one server, its name need not be given, and a wrong one does no harm. */
  pick(name: string | undefined): Connection {
    const { all, kind } = this;
    const found = all.length === 1 ? all[0] : all.find(({ server }) => server.name === name);
    if (found) return found;
    if (all.length === 0)
      throw new Refusal(
        "not_found",
        `No ${OPS_NAMES[kind]} is configured. A person must add [${kind}.NAME] with its url to tenax.toml, or set TENAX_${kind.toUpperCase()}_URL.`,
      );
    throw new Refusal("invalid", `Say which ${OPS_NAMES[kind]}: ${all.map(({ server }) => server.name).join(", ")}.`);
  }
}
