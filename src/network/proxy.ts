// An HTTP proxy under one task's rules. It reads only what goes to a host that a secret is bound to.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { type SecureContext, TLSSocket } from "node:tls";
import { messageOf } from "../core/errors.js";
import { type Destination, describeHost, destinationOf, isLoopbackName } from "../core/hosts.js";
import { contextFor } from "./authority.js";
import { Blocked, Egress } from "./egress.js";
import { forward } from "./forward.js";
import type { Policy } from "./policy.js";
import { isBound } from "./secrets.js";

/** A connection to a port of the loopback does not say by which name it was made. */
const LOOPBACK_NAMES = ["localhost", "127.0.0.1"];
const TLS_HANDSHAKE = 0x16;
const HTTP_REQUEST = /^[A-Z]{3,10} /;
/** In some protocols the server speaks first. */
const FIRST_WORD_MS = 1000;

export interface ProxyOptions {
  policy: Policy;
  token: string;
  authority?: string;
  /** Others than the task can reach it. */
  needsPassword: boolean;
  onTrouble(text: string): void;
}

export class TaskProxy {
  private readonly egress: Egress;
  private readonly connections = new Set<Duplex>();
  /** Where the connections that are read were going. */
  private readonly origins = new WeakMap<Duplex, string>();
  private readonly contexts = new Map<string, SecureContext>();
  private readonly server = createServer({ requestTimeout: 0, requireHostHeader: false, maxHeaderSize: 128 * 1024 })
    .on("request", (request, response) => void this.onRequest(request, response))
    .on("connect", (request, socket, head) => void this.onConnect(request, socket, head))
    .on("upgrade", (request, socket, head) => void this.onUpgrade(request, socket, head));

  constructor(private readonly options: ProxyOptions) {
    this.egress = new Egress(options.policy);
  }

  /** With `port`, the connection is no proxy's client: it is meant for that port of the host's loopback. */
  accept(connection: Duplex, port?: number): void {
    this.connections.add(connection);
    connection.on("error", () => {}).on("close", () => this.connections.delete(connection));
    const { allowed, secrets } = this.options.policy;
    const rules = allowed.filter((each) => each.port === port && isLoopbackName(each.host));
    const rule = rules.find(({ host }) => secrets.some((each) => isBound(each, { host, port: port ?? 0 }))) ?? rules[0];
    if (port === undefined || !rule) this.server.emit("connection", connection);
    else this.carry(connection, { host: rule.host, port }).catch((error) => this.refuse(connection, error));
  }

  close(): void {
    for (const connection of this.connections) connection.destroy();
  }

  private async onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const origin = this.origins.get(request.socket);
    if (!origin && !this.isAuthorized(request)) return void response.writeHead(407, CHALLENGE).end();
    try {
      await forward(this.egress, this.options.token, urlOf(request, origin), request, response);
    } catch (error) {
      if (response.headersSent || response.destroyed) return void response.destroy();
      this.options.onTrouble(messageOf(error));
      response.writeHead(statusOf(error), { "content-type": "text/plain; charset=utf-8" }).end(`${messageOf(error)}\n`);
    }
  }

  private async onConnect(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on("error", () => {});
    if (!this.isAuthorized(request))
      return void client.end(
        `HTTP/1.1 407 Proxy Authentication Required\r\nproxy-authenticate: ${CHALLENGE["proxy-authenticate"]}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`,
      );
    client.unshift(head);
    try {
      await this.carry(client, destinationOf(new URL(`https://${request.url}`)), "HTTP/1.1 200 OK\r\n\r\n");
    } catch (error) {
      this.refuse(client, error, `HTTP/1.1 ${statusOf(error)} ${messageOf(error).replace(/[^ -~]/g, " ")}\r\n\r\n`);
    }
  }

  /** A WebSocket passes as it is, with no secret filled in, because its frames could not be masked. */
  private async onUpgrade(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on("error", () => {});
    const origin = this.origins.get(client);
    try {
      if (!origin && !this.isAuthorized(request)) throw new Blocked("The proxy's password is missing.");
      const url = urlOf(request, origin);
      const server = await this.egress.connect(url);
      const lines = Object.entries({ ...request.headers, host: url.host }).filter(
        ([name]) => !name.startsWith("proxy-"),
      );
      server.write(
        `${request.method} ${url.pathname}${url.search} HTTP/1.1\r\n${lines.map((line) => `${line.join(": ")}\r\n`).join("")}\r\n`,
      );
      server.write(head);
      pipeline(client, server, client, () => {});
    } catch (error) {
      this.refuse(client, error);
    }
  }

  private async carry(client: Duplex, destination: Destination, greeting = ""): Promise<void> {
    const server = await this.egress.tunnel(destination);
    server.on("error", () => client.destroy());
    if (greeting) client.write(greeting);
    const { authority, policy } = this.options;
    const first =
      authority && policy.secrets.some((each) => isBound(each, destination)) ? await peek(client) : undefined;
    const isTls = first?.[0] === TLS_HANDSHAKE;
    if (!authority || !(isTls || HTTP_REQUEST.test(String(first))))
      return void pipeline(client, server, client, () => {});

    server.destroy();
    const secureContext =
      this.contexts.get(destination.host) ??
      contextFor(authority, [destination.host, ...(isLoopbackName(destination.host) ? LOOPBACK_NAMES : [])]);
    this.contexts.set(destination.host, secureContext);
    const inner = isTls
      ? new TLSSocket(client, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] })
      : client;
    this.origins.set(inner, `${isTls ? "https" : "http"}://${describeHost(destination)}`);
    this.server.emit("connection", inner);
  }

  private refuse(client: Duplex, error: unknown, answer = ""): void {
    this.options.onTrouble(messageOf(error));
    client.end(answer).resume();
  }

  private isAuthorized({ headers }: IncomingMessage): boolean {
    const { needsPassword, token } = this.options;
    return !needsPassword || headers["proxy-authorization"] === `Basic ${btoa(`tenax:${token}`)}`;
  }
}

const CHALLENGE = { "proxy-authenticate": 'Basic realm="Tenax"' };

const statusOf = (error: unknown) => (error instanceof Blocked ? 403 : 502);

function urlOf({ url = "" }: IncomingMessage, origin: string | undefined): URL {
  const whole = origin && url.startsWith("/") ? origin + url : url;
  if (/^https?:\/\//i.test(whole) && URL.canParse(whole)) return new URL(whole);
  throw new Blocked("This is the sandbox's proxy, which takes only whole http addresses.");
}

/** The first bytes, which are left to be read. */
async function peek(client: Duplex): Promise<Buffer | undefined> {
  if (client.readableLength === 0)
    await once(client, "readable", { signal: AbortSignal.timeout(FIRST_WORD_MS) }).catch(() => {});
  const first: Buffer | null = client.read();
  if (first) client.unshift(first);
  return first ?? undefined;
}
