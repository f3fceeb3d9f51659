import { Agent, Dispatcher, ProxyAgent, fetch as undiciFetch } from "undici";
import { destinationOf } from "../core/hosts.js";
import type { NetworkSettings } from "../settings/network.js";
import { proxyOf, trusting } from "./egress.js";

type Ways = Pick<NetworkSettings, "proxies" | "certificates">;

/**
 * `fetch` for services that the user named in the settings. It honours the company's proxy and authorities, and checks
 * no address, so a model must never choose its host. It has no time limit of its own.
 */
export function configuredFetch(ways: Ways): typeof fetch {
  const dispatcher = configuredDispatcher(ways);
  const send = (url: string | URL, init?: object) => undiciFetch(url, { ...init, dispatcher });
  return send as unknown as typeof fetch;
}

/** The same for a WebSocket. */
export function configuredDispatcher({ proxies, certificates }: Ways): Dispatcher {
  const dispatchers = new Map<string | undefined, Dispatcher>();
  const dispatcherFor = (url: URL) => {
    const uri = proxyOf(proxies, destinationOf(url), url.protocol === "https:" ? "https" : "http");
    const known = dispatchers.get(uri);
    if (known) return known;
    const tls = certificates.length > 0 ? { secureContext: trusting(certificates) } : {};
    const limits = { headersTimeout: 0, bodyTimeout: 0 };
    // Proxies commonly open tunnels only for HTTPS.
    const made = uri
      ? new ProxyAgent({ ...limits, uri, proxyTunnel: false, requestTls: tls, proxyTls: tls })
      : new Agent({ ...limits, connect: tls });
    dispatchers.set(uri, made);
    return made;
  };
  // The way is chosen for each hop, because a redirect may lead to the other side of the proxy.
  return Object.assign(new Dispatcher(), {
    dispatch: (options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler) =>
      dispatcherFor(new URL(options.origin ?? "")).dispatch(options, handler),
  });
}
