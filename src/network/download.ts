// A GET on behalf of a task. Every hop is checked, and secrets are filled in for each hop anew.
import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { unescape as unescapeUrl } from "node:querystring";
import { pipeline, type Readable, type Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { Refusal } from "../core/errors.js";
import { destinationOf } from "../core/hosts.js";
import { formsOf } from "../core/secrets.js";
import { clip } from "../core/text.js";
import type { Secret } from "../settings/network.js";
import type { Egress } from "./egress.js";
import { masking } from "./masking.js";
import { fillSecrets, isBound, mentionsSecret, replaceReferences, standInFor } from "./secrets.js";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const FOR_ANY_SITE = /^(user-agent|accept|accept-language)$/;
/** These shape the exchange itself. An answer in an encoding that is not unpacked could not be masked. */
const RESERVED = /^(host|connection|upgrade|expect|te|content-length|transfer-encoding|accept-encoding|proxy-.*)$/;

export interface Download {
  /** After redirects, with stand-ins where it has secrets. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** Unpacked, with secrets masked, and of any length. The caller reads it to a limit, or destroys it. */
  body: Readable;
}

export async function download(
  egress: Egress,
  address: string,
  { headers = {}, signal }: { headers?: Record<string, string>; signal?: AbortSignal } = {},
): Promise<Download> {
  const { secrets } = egress.policy;
  const first = destinationOf(webUrl(replaceReferences(address, secrets, ({ name }) => standInFor(name))));
  if (first.host.includes("tenax-secret-")) throw new Refusal("invalid", "A secret cannot be part of a host's name.");
  let url = webUrl(fillSecrets(address, secrets, first, encodeURIComponent));
  const { origin } = url;
  const given = checked(headers);
  const cookies = new Map<string, Map<string, string>>();
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const destination = destinationOf(url);
    const bound = secrets.filter((secret) => isBound(secret, destination));
    const sent: Record<string, string> = { "accept-encoding": "gzip, br" };
    const jar = cookies.get(url.origin) ?? new Map<string, string>();
    if (jar.size > 0) sent.cookie = [...jar.values()].join("; ");
    const login = url.username && Buffer.from(unescapeUrl(`${url.username}:${url.password}`)).toString("base64");
    if (login) sent.authorization = `Basic ${login}`;
    for (const [name, value] of given) {
      if (url.origin === origin || (FOR_ANY_SITE.test(name) && !mentionsSecret(value)))
        sent[name] = fillSecrets(value, secrets, destination);
    }
    if (sent.range && bound.length > 0)
      throw new Refusal(
        "invalid",
        `${url.host} has a secret, so it takes no Range header: a part could not be masked.`,
      );
    const request = await egress.request(url, "GET", sent, signal);
    const [response] = (await once(request.end(), "response")) as [IncomingMessage];
    // From here on, the body reports what goes wrong.
    request.on("error", (error) => response.destroy(error));
    const { statusCode: status = 0, headers: received } = response;
    if (!REDIRECTS.includes(status) || !received.location) {
      const masked = [...bound.flatMap(({ value }) => formsOf(value)), ...(login && bound.length > 0 ? [login] : [])];
      return { url: withStandIns(url, bound), status, headers: received, body: bodyOf(response, masked) };
    }
    response.destroy();
    // Some sites set a cookie and redirect to themselves until they get it back.
    for (const [pair = ""] of received["set-cookie"]?.map((line) => line.split(";")) ?? [])
      jar.set(pair.split("=")[0] ?? "", pair);
    cookies.set(url.origin, jar);
    url = webUrl(Buffer.from(received.location, "latin1").toString(), url);
    const { href } = url;
    const leaked = bound.find(
      (each) => !isBound(each, destinationOf(url)) && formsOf(each.value).some((form) => href.includes(form)),
    );
    if (leaked)
      throw new Refusal(
        "invalid",
        `The page redirects to another host with the secret ${leaked.name}, which may not go there.`,
      );
  }
  throw new Refusal("invalid", `The page redirects more than ${MAX_REDIRECTS} times.`);
}

function checked(headers: Record<string, string>): [name: string, value: string][] {
  return Object.entries(headers).flatMap(([name, value]): [string, string][] => {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~]/.test(value))
      throw new Refusal(
        "invalid",
        `The header ${JSON.stringify(clip(name, 80))} needs a plain name, and one line of ASCII.`,
      );
    return RESERVED.test(name.toLowerCase()) ? [] : [[name.toLowerCase(), value]];
  });
}

function withStandIns(url: URL, secrets: Secret[]): URL {
  let { href } = url;
  for (const secret of secrets)
    for (const form of formsOf(secret.value)) href = href.replaceAll(form, standInFor(secret.name));
  return new URL(href);
}

function webUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Refusal("invalid", `${JSON.stringify(clip(text, 200))} is not an http or https address.`);
}

function bodyOf(response: IncomingMessage, masked: string[]): Readable {
  const stages = [...unpackersOf(response), masking(masked)];
  // Servers also put a charset or "none" there, which means that nothing is packed.
  const packing = response.headers["content-encoding"] ?? "";
  if (/zstd|compress|,/i.test(packing)) {
    response.destroy();
    throw new Refusal("invalid", `The answer is packed as ${clip(packing, 40)}, which was not asked for.`);
  }
  pipeline([response, ...stages], () => {});
  return stages.at(-1) ?? response;
}

export function unpackersOf({ headers }: IncomingMessage): Transform[] {
  // Like browsers, these take a stream that lacks its last bytes.
  const encoding = headers["content-encoding"]?.toLowerCase() ?? "";
  if (/^(x-)?gzip$|^deflate$/.test(encoding)) return [createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })];
  return encoding === "br" ? [createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })] : [];
}
