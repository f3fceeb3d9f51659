// The one way out for what a model chose. A name is resolved once, and the address that was checked is the one dialled.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { type ClientRequest, request as httpRequest, type OutgoingHttpHeaders } from "node:http";
import { connect, type LookupFunction, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { connect as connectTls, createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { codeOf, messageOf } from "../core/errors.js";
import {
  type Destination,
  describeHost,
  destinationOf,
  includes,
  isAddress,
  isLoopbackName,
  mayReach,
  scopeOf,
} from "../core/hosts.js";
import type { Policy } from "./policy.js";

const CONNECT_MS = 20_000;

/** The rules forbid the destination. */
export class Blocked extends Error {
  override readonly name = "Blocked";
}

export type Resolve = (host: string) => Promise<string[]>;

const systemResolve: Resolve = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);

export class Egress {
  constructor(
    readonly policy: Policy,
    private readonly resolve: Resolve = systemResolve,
  ) {}

  /** A connection that carries any bytes. */
  async tunnel(destination: Destination, signal?: AbortSignal): Promise<Socket> {
    const proxy = this.proxyFor(destination, "https");
    const addresses = await this.check(destination);
    if (!proxy) return dial(destination, addresses, signal);
    const path = describeHost(destination);
    const socket = await this.dialProxy(proxy, signal);
    const headers = { host: path, ...credentialsOf(proxy) };
    const request = httpRequest({ method: "CONNECT", path, headers, createConnection: () => socket, signal });
    const [{ statusCode }, , head] = await inTime(socket, once(request.end(), "connect"));
    if (statusCode === 200) {
      socket.unshift(head);
      return socket;
    }
    socket.destroy();
    throw new Error(`The proxy ${proxy.host} answered ${statusCode} when asked for ${path}.`);
  }

  /** A connection to a URL's server, with TLS if it asks for that. */
  async connect(url: URL, signal?: AbortSignal): Promise<Socket> {
    const destination = destinationOf(url);
    const socket = await this.tunnel(destination, signal);
    return url.protocol === "https:" ? this.secure(socket, destination.host) : socket;
  }

  /** A request on a connection of its own. The caller writes its body and ends it. */
  async request(url: URL, method: string, given: OutgoingHttpHeaders, signal?: AbortSignal): Promise<ClientRequest> {
    const destination = destinationOf(url);
    const send = (socket: Socket, path: string, more?: OutgoingHttpHeaders) =>
      // The host is always the one that was checked, so that a secret cannot be sent to a neighbour at its address.
      httpRequest({
        method,
        path,
        headers: { ...given, ...more, host: url.host },
        createConnection: () => socket,
        signal,
      });
    const path = url.pathname + url.search;
    if (url.protocol === "https:") return send(await this.connect(url, signal), path);
    const proxy = this.proxyFor(destination, "http");
    const addresses = await this.check(destination, proxy !== undefined);
    if (!proxy) return send(await dial(destination, addresses, signal), path);
    return send(await this.dialProxy(proxy, signal), url.origin + path, credentialsOf(proxy));
  }

  /** The destination's addresses. It throws unless all of them may be reached. */
  async check(
    destination: Destination,
    isProxied = this.proxyFor(destination, "https") !== undefined,
  ): Promise<string[]> {
    const { host } = destination;
    const shown = describeHost(destination);
    if (this.policy.isClosed && !this.policy.allowed.some((rule) => includes(rule, destination)))
      throw new Blocked(`${shown} is closed: this task has no network.`);
    const addresses = isAddress(host)
      ? [host]
      : isLoopbackName(host)
        ? ["127.0.0.1", "::1"]
        : await this.resolve(host).catch((error) => {
            // Behind a company's proxy, often only the proxy can resolve public names.
            if (isProxied && host.includes(".")) return [];
            throw new Error(`The name ${host} was not found (${codeOf(error) ?? messageOf(error)}).`);
          });
    const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
    for (const address of addresses) {
      const scope = own.some((host) => includes({ host }, { host: address })) ? "loopback" : scopeOf(address);
      if (this.policy.reachesAll || mayReach(this.policy.allowed, destination, address, scope)) continue;
      throw new Blocked(
        `${shown} is closed: ${address === host ? "it" : address} is a ${scope} address. Only the user can open it, with network.allow.`,
      );
    }
    return addresses;
  }

  private proxyFor(destination: Destination, scheme: "http" | "https"): URL | undefined {
    const proxy = proxyOf(this.policy.proxies, destination, scheme);
    return proxy ? new URL(proxy) : undefined;
  }

  private async dialProxy(proxy: URL, signal?: AbortSignal): Promise<Socket> {
    const destination = destinationOf(proxy);
    const socket = await dial(destination, undefined, signal);
    return proxy.protocol === "https:" ? this.secure(socket, destination.host) : socket;
  }

  private async secure(socket: Socket, host: string): Promise<Socket> {
    const secureContext = trusting(this.policy.certificates);
    const secured = connectTls({ socket, host, servername: isAddress(host) ? undefined : host, secureContext });
    await inTime(secured, once(secured, "secureConnect")).catch((error) => {
      const isTrust = /SELF_SIGNED|UNABLE_TO/.test(codeOf(error) ?? "");
      const advice = isTrust ? " If a company signs it, the user can set network.ca_file." : "";
      throw new Error(`No secure connection to ${host}: ${messageOf(error).trim()}.${advice}`);
    });
    return secured;
  }
}

/** The company's proxy, unless the destination is reached directly. */
export function proxyOf(
  proxies: Policy["proxies"],
  destination: Destination,
  scheme: "http" | "https",
): string | undefined {
  const isDirect = isLoopbackName(destination.host) || proxies.except.some((rule) => includes(rule, destination));
  return isDirect ? undefined : proxies[scheme];
}

let lastTrusted: { key: string; context: SecureContext } | undefined;

/** Reading the authorities takes tens of milliseconds, so it is done once. */
export function trusting(certificates: string[]): SecureContext {
  const key = certificates.join();
  if (lastTrusted?.key !== key)
    lastTrusted = { key, context: createSecureContext({ ca: [...rootCertificates, ...certificates] }) };
  return lastTrusted.context;
}

async function dial(destination: Destination, addresses: string[] | undefined, signal?: AbortSignal): Promise<Socket> {
  const checked: LookupFunction = (_host, _options, found) =>
    found(
      null,
      (addresses ?? []).map((address) => ({ address, family: address.includes(":") ? 6 : 4 })),
    );
  // Node gives each address a quarter of a second, which is less than a far server needs.
  const socket = connect({
    host: destination.host,
    port: destination.port,
    lookup: addresses && checked,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 2000,
    allowHalfOpen: true,
    noDelay: true,
  });
  await inTime(socket, once(socket, "connect", { signal })).catch((error) => {
    signal?.throwIfAborted();
    throw new Error(`${describeHost(destination)} could not be reached (${codeOf(error) ?? messageOf(error)}).`);
  });
  return socket;
}

async function inTime<T>(socket: Socket, step: Promise<T>): Promise<T> {
  const timer = setTimeout(() => socket.destroy(new Error(`no answer in ${CONNECT_MS / 1000} s`)), CONNECT_MS);
  try {
    return await step;
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function credentialsOf({ username, password }: URL): OutgoingHttpHeaders {
  const pair = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return username ? { "proxy-authorization": `Basic ${pair.toString("base64")}` } : {};
}
