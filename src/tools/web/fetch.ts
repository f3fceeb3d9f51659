// Gets what is at an address, within limits, and reads it as what it is or saves it.
import { STATUS_CODES } from "node:http";
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import { MAX_IMAGE_BYTES, mediaTypeOf, TOO_LARGE_TO_SHOW } from "../../core/images.js";
import { createRedactor } from "../../core/secrets.js";
import { clip, formatBytes, oneLine, paragraphs } from "../../core/text.js";
import { type Download, download } from "../../network/download.js";
import { referenceTo, standInFor } from "../../network/secrets.js";
import { VERSION } from "../../settings/version.js";
import { documentText, isDocument, MAX_DOCUMENT_BYTES } from "../documents/index.js";
import { runIsolated } from "../isolated.js";
import type { Observation, ToolContext } from "../tool.js";
import { readBody } from "./body.js";
import type { Page, PageInput } from "./page.js";

/** Sizes count after unpacking. */
export const LIMITS = {
  pageBytes: 10 * 1024 * 1024,
  savedBytes: 1024 * 1024 * 1024,
  readSeconds: 60,
  saveSeconds: 600,
  /** Without an answer, or without another byte. */
  silentSeconds: 30,
};
export type FetchLimits = typeof LIMITS;

const PARSE_SECONDS = 60;
const MAX_REFRESHES = 3;
const ERROR_BYTES = 256 * 1024;
const HEADERS = {
  "user-agent": `Mozilla/5.0 (compatible; Tenax/${VERSION})`,
  accept: "text/html,application/xhtml+xml,*/*;q=0.8",
};
const SAVE_IT = "Download it with saveAs, and read it with bash or python_execute.";

interface Request {
  url: string;
  headers: Record<string, string>;
  limits: FetchLimits;
}

type Response = Omit<Download, "body"> & { body: AsyncIterable<Buffer> };

export async function readUrl(request: Request, context: ToolContext, refreshes = 0): Promise<Observation> {
  const { limits } = request;
  const limitFor = (start: Buffer) => (isDocument(start) ? MAX_DOCUMENT_BYTES : limits.pageBytes);
  const { response, bytes, isWhole } = await get(request, limits.readSeconds, context, async (response) => ({
    response,
    ...(await readBody(response.body, limitFor)),
  }));
  const { url, headers } = response;
  const name = clip(withoutSecrets(url.href, context), 300);
  if (!isWhole)
    throw new Refusal(
      "too_large",
      `${name} is over the limit of ${formatBytes(limitFor(bytes))}, and was stopped. ${SAVE_IT}`,
    );
  if (bytes.length === 0) return { text: `${name} answered HTTP ${response.status} with nothing in it.` };
  const mediaType = mediaTypeOf(bytes);
  if (mediaType && bytes.length > MAX_IMAGE_BYTES)
    throw new Refusal("too_large", `The image ${name} ${TOO_LARGE_TO_SHOW}. Download it with saveAs.`);
  if (mediaType)
    return { text: `${name} is an image (${formatBytes(bytes.length)}).`, images: [{ name, mediaType, bytes }] };
  if (isDocument(bytes)) {
    const text = await documentText(name, bytes, context.signal).catch((error) => {
      throw error instanceof Refusal
        ? new Refusal(error.kind, `${error.message} To have the file, use saveAs.`)
        : error;
    });
    return { text: `URL: ${name}\n\n${withoutSecrets(text, context)}`, opened: [name] };
  }
  const page = await parse(response, bytes, context);
  if (!page)
    throw new Refusal("invalid", `${name} is not text (${typeOf(headers)}, ${formatBytes(bytes.length)}). ${SAVE_IT}`);
  if (page.refresh) {
    if (refreshes === MAX_REFRESHES) throw new Refusal("invalid", `${name} keeps forwarding to other pages.`);
    // The page chose this address, so it may name no secret, and another site gets none of the headers.
    const isSameSite = URL.canParse(request.url) && new URL(page.refresh).origin === new URL(request.url).origin;
    const next = { limits, url: page.refresh.replaceAll("${", "%24%7B"), headers: isSameSite ? request.headers : {} };
    return readUrl(next, context, refreshes + 1);
  }
  const head = [page.title && `Title: ${page.title}`, `URL: ${name}`].filter(Boolean).join("\n");
  const advice =
    page.needsScripts &&
    "[This page seems to need JavaScript. If something is missing, open it with the `browser` tool.]";
  return {
    text: withoutSecrets(paragraphs(head, advice, page.text || "[The page has no text.]"), context),
    opened: [name],
  };
}

export function saveUrl(request: Request, path: string, context: ToolContext): Promise<string> {
  const { savedBytes, saveSeconds } = request.limits;
  const tooLarge = new Refusal(
    "too_large",
    `The download is over the limit of ${formatBytes(savedBytes)}. Nothing was saved.`,
  );
  return get(request, saveSeconds, context, async ({ headers, body }) => {
    if (Number(headers["content-length"]) > savedBytes) throw tooLarge;
    let size = 0;
    async function* counted() {
      for await (const chunk of body) {
        size += chunk.length;
        if (size > savedBytes) throw tooLarge;
        yield chunk;
      }
    }
    await context.machine.workspace.write(path, counted());
    return `Saved ${path} (${formatBytes(size)}, ${typeOf(headers)}).`;
  });
}

/** Gives a successful response to `use`, and hangs up when that ends or time runs out. */
async function get<T>(
  { url, headers, limits: { silentSeconds } }: Request,
  seconds: number,
  context: ToolContext,
  use: (response: Response) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  const after = (wait: number, cause: string) =>
    setTimeout(
      () => stop.abort(new Refusal("too_large", `${clip(url, 300)} ${cause} ${wait} s, and was stopped.`)),
      wait * 1000,
    );
  const deadline = after(seconds, "was still not complete after");
  const silence = after(silentSeconds, "sent nothing for");
  async function* watched(body: AsyncIterable<Buffer>) {
    try {
      for await (const chunk of body) {
        silence.refresh();
        yield chunk;
      }
    } catch (error) {
      throw new Error(`The answer broke off or is damaged (${messageOf(error)}).`);
    }
    // Where no length was stated, hanging up looks like the end.
    signal.throwIfAborted();
  }
  const signal = AbortSignal.any([context.signal, stop.signal]);
  try {
    const got = await download(context.egress, url, { headers: { ...HEADERS, ...headers }, signal });
    const response = { ...got, body: watched(got.body) };
    if (response.status >= 300) throw new Error(await describeFailure(response, context));
    return await use(response);
  } catch (error) {
    signal.throwIfAborted();
    const isGarbled = /^(HPE_|ECONNRESET|EPIPE)/.test(codeOf(error) ?? "");
    throw isGarbled ? new Error(`${clip(url, 300)} gave no proper answer (${messageOf(error)}).`) : error;
  } finally {
    clearTimeout(deadline);
    clearTimeout(silence);
    stop.abort();
  }
}

async function describeFailure(response: Response, context: ToolContext): Promise<string> {
  const { url, status, headers, body } = response;
  const page = await readBody(body, () => ERROR_BYTES)
    .then(({ bytes }) => (bytes.length > 0 ? parse(response, bytes, context) : undefined))
    .catch(() => undefined);
  const isForPeopleOnly = status === 403 || headers["cf-mitigated"];
  const text = paragraphs(
    `HTTP ${`${status} ${STATUS_CODES[status] ?? ""}`.trim()} from ${clip(url.href, 300)}`,
    page && oneLine(withoutSecrets(page.text || page.title, context), 400),
    headers["retry-after"] && `Retry-After: ${clip(headers["retry-after"], 40)}`,
    isForPeopleOnly && "If the site only refuses programs, the `browser` tool may work.",
  );
  return withoutSecrets(text, context);
}

function parse({ url, headers }: Response, bytes: Buffer, { signal }: ToolContext): Promise<Page | undefined> {
  const input = { bytes, url: url.href, contentType: headers["content-type"] ?? "" };
  return runIsolated<PageInput, Page | undefined>("web/read-page.js", input, {
    subject: "Reading the page",
    seconds: PARSE_SECONDS,
    signal,
  });
}

const typeOf = (headers: Response["headers"]) => oneLine(headers["content-type"] ?? "of no stated type", 100);

/**
 * Addresses name their secrets as the model did, so that they can be fetched as they stand. The body was masked as it
 * came, but decoding can bring out a secret that was escaped, and the text is yet to be cut and copied.
 */
function withoutSecrets(text: string, { egress }: ToolContext): string {
  const { secrets } = egress.policy;
  const masked = createRedactor(secrets.map(({ value }) => value))(text);
  return secrets.reduce((shown, { name }) => shown.replaceAll(standInFor(name), () => referenceTo(name)), masked);
}
