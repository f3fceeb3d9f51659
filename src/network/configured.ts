import { Agent, type Dispatcher, ProxyAgent, fetch as undiciFetch } from "undici";
import { destinationOf, includes, isLoopbackName } from "../core/hosts.js";
import type { NetworkSettings } from "../settings/network.js";
import { trusting } from "./egress.js";

/**
 * `fetch` for services that the user named in the settings. It honours the company's proxy and authorities, and checks
 * no address, so a model must never choose its host. It has no time limit of its own.
 */
export function configuredFetch({
  proxies,
  certificates,
}: Pick<NetworkSettings, "proxies" | "certificates">): typeof fetch {
  const dispatchers = new Map<string | undefined, Dispatcher>();
  const dispatcherFor = (url: URL) => {
    const destination = destinationOf(url);
    const isDirect = isLoopbackName(destination.host) || proxies.except.some((rule) => includes(rule, destination));
    const uri = isDirect ? undefined : proxies[url.protocol === "https:" ? "https" : "http"];
    const known = dispatchers.get(uri);
    if (known) return known;
    const tls = certificates.length > 0 ? { secureContext: trusting(certificates) } : {};
    const limits = { headersTimeout: 0, bodyTimeout: 0 };
    const made = uri
      ? new ProxyAgent({ ...limits, uri, requestTls: tls, proxyTls: tls })
      : new Agent({ ...limits, connect: tls });
    dispatchers.set(uri, made);
    return made;
  };
  const send = (url: string | URL, init?: object) =>
    undiciFetch(url, { ...init, dispatcher: dispatcherFor(new URL(url)) });
  return send as unknown as typeof fetch;
}
