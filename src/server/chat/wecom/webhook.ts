// WeCom's group webhooks, which only send. An address holds its key, so no error repeats one.
import { createHash } from "node:crypto";
import { withDeadline } from "../../../core/deadline.js";
import { codeOf, messageOf, rootCause } from "../../../core/errors.js";
import { type JsonObject, objectOf, textOf, tryParseJson } from "../../../core/json.js";
import { configuredFetch } from "../../../network/configured.js";
import type { OpenHome } from "../../../tasks/open-home.js";
import { type Chat, type Place, Undeliverable } from "../chat.js";
import { errorOf, harmless, MB, mediaOf, SPARE_BYTES } from "./service.js";

const MAX_BYTES = 4096;
/** Under 20 a minute. */
const GAP_MS = 3100;
const PATIENCE_MS = 60_000;

/** A place's `chat` is the name of one of `urls`. */
export function openWecomWebhooks(urls: Record<string, string>, home: Pick<OpenHome, "settings" | "log">): Chat {
  const fetch = configuredFetch(home.settings.network);
  const closing = new AbortController();

  function addressOf({ chat }: Place): URL {
    const url = URL.parse(urls[chat] ?? "");
    if (!url) throw new Undeliverable(`wecom.webhooks has no address named ${chat}.`);
    return url;
  }

  async function post(url: URL, type: string, body: string | ArrayBuffer): Promise<JsonObject> {
    const { status, text } = await withDeadline(PATIENCE_MS, [closing.signal], async (signal) => {
      const response = await fetch(url, { method: "POST", headers: { "content-type": type }, body, signal });
      return { status: response.status, text: await response.text() };
    }).catch((error) => {
      const cause = rootCause(error);
      throw new Error(`WeCom's webhook at ${url.host} was not reached (${codeOf(cause) ?? messageOf(cause)}).`);
    });
    const answer = objectOf(tryParseJson(text));
    if (typeof answer.errcode !== "number") throw new Error(`WeCom's webhook answered HTTP ${status} with no code.`);
    if (answer.errcode !== 0) throw errorOf(answer.errcode, textOf(answer.errmsg));
    return answer;
  }

  const send = (place: Place, msgtype: string, content: JsonObject) =>
    post(addressOf(place), "application/json", JSON.stringify({ msgtype, [msgtype]: content }));

  async function upload(place: Place, filename: string, bytes: Uint8Array): Promise<string> {
    const url = addressOf(place);
    url.pathname = url.pathname.replace(/send$/, "upload_media");
    url.searchParams.set("type", "file");
    const form = new FormData();
    form.set("media", new Blob([Buffer.from(bytes)]), filename);
    // The configured fetch does not know the FormData of Node's own.
    const encoded = new Response(form);
    return textOf((await post(url, encoded.headers.get("content-type") ?? "", await encoded.arrayBuffer())).media_id);
  }

  return {
    maxBytes: MAX_BYTES - SPARE_BYTES,
    gapMs: GAP_MS,
    close: async () => closing.abort(),
    async say(place, text) {
      await send(place, "markdown", { content: harmless(text, MAX_BYTES) });
      return {};
    },
    async sendFile(place, file) {
      const { type, filename } = mediaOf(file, 2 * MB);
      const content =
        type === "image"
          ? {
              base64: Buffer.from(file.bytes).toString("base64"),
              md5: createHash("md5").update(file.bytes).digest("hex"),
            }
          : { media_id: await upload(place, filename, file.bytes) };
      await send(place, type, content);
    },
  };
}
