// Which requests of a browser come from Tenax's own page. A browser sends the cookie for other pages too.
import { isIP } from "node:net";
import { clip } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";

type Own = Pick<Settings["server"], "host" | "publicUrl">;

/** A stranger can point a name at this machine, and their page then counts as its own. An address they cannot. */
export function faultOfHost({ host, publicUrl }: Own, url: URL): string | undefined {
  const name = url.hostname.replace(/^\[|\]$/g, "");
  const known = ["localhost", host.toLowerCase(), publicUrl && new URL(publicUrl).hostname];
  if (isIP(name) || known.includes(name)) return undefined;
  return `The web page is not served under the name ${clip(name, 200)}. Set TENAX_PUBLIC_URL to the address that people use.`;
}

/** SameSite is not enough: every port of a host is one site, and the agent's own servers run on some. */
export function faultOfOrigin(own: Own, { url, headers }: Pick<Request, "url" | "headers">): string | undefined {
  const target = new URL(url);
  const origin = headers.get("origin");
  const isOwnOrigin = origin === null || [target.origin, `https://${target.host}`, own.publicUrl].includes(origin);
  const isOwnPage = ["same-origin", "none"].includes(headers.get("sec-fetch-site") ?? "none");
  if (isOwnOrigin && isOwnPage) return faultOfHost(own, target);
  return `The request comes from another page (${clip(origin ?? "no origin", 200)}). If that is Tenax's own address, set TENAX_PUBLIC_URL to it.`;
}
