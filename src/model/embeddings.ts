// Texts as vectors, from an OpenAI-compatible endpoint or from a model file under llama.cpp.
import { once } from "node:events";
import { statSync } from "node:fs";
import { basename } from "node:path";
import { messageOf, rootCause } from "../core/errors.js";
import { countOf, objectOf, objectsOf, textOf, tryParseJson } from "../core/json.js";
import { oneLine, sliceText } from "../core/text.js";
import { configuredFetch } from "../network/configured.js";
import type { EmbeddingSettings } from "../settings/knowledge.js";
import type { Settings } from "../settings/settings.js";
import { LocalServer } from "./local-server.js";

const SHORTEST_CUT = 100;
const TOO_LARGE = /too (large|long)|exceed|context (size|length)/i;

/** The endpoint works, and will not take these texts: they are too many, too long, or against its rules. */
class Rejected extends Error {}

export class Embedder {
  readonly description: string;
  private readonly local?: LocalServer;
  private readonly fetch: typeof fetch;

  constructor(
    private readonly model: EmbeddingSettings,
    settings: Settings,
  ) {
    if ("file" in model) this.local = new LocalServer(model.file, "embeddings", settings);
    this.fetch = this.local ? fetch : configuredFetch(settings.network);
    this.description = `${model.model} ${"file" in model ? "under llama.cpp" : `at ${new URL(model.url).origin}`}`;
  }

  /** It changes with whatever changes the vectors, and not with an endpoint's address or a file's folder. */
  get identity(): string {
    const { model } = this;
    const file = "file" in model && [basename(model.file), statSync(model.file, { throwIfNoEntry: false })?.size];
    return JSON.stringify([model.model, file, model.dimensions, model.queryPrefix, model.passagePrefix]);
  }

  /** A text that is too long for the model is cut. One that the endpoint will not take at all has no vector. */
  async embed(kind: "query" | "passage", texts: string[], signal: AbortSignal): Promise<(Float32Array | undefined)[]> {
    const prefix = kind === "query" ? this.model.queryPrefix : this.model.passagePrefix;
    try {
      return await this.request(
        texts.map((text) => prefix + text),
        signal,
      );
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
    }
    const [text = ""] = texts;
    if (texts.length > 1) {
      const half = Math.ceil(texts.length / 2);
      const first = await this.embed(kind, texts.slice(0, half), signal);
      return [...first, ...(await this.embed(kind, texts.slice(half), signal))];
    }
    if (text.length > SHORTEST_CUT) return this.embed(kind, [sliceText(text, 0, text.length * 0.6)], signal);
    // If this is refused too, the fault is not the text's.
    await this.request(["test"], signal);
    return [undefined];
  }

  async close(): Promise<void> {
    await this.local?.stop();
  }

  private async request(input: string[], signal: AbortSignal): Promise<(Float32Array | undefined)[]> {
    const { url, apiKey } = await this.address(signal);
    const { model, dimensions } = this.model;
    const [{ ok, status }, text] = await this.fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model, input, dimensions, encoding_format: "float" }),
      signal,
    })
      .then(async (response) => [response, await response.text()] as const)
      .catch((error) => {
        throw new Error(`${this.description} did not answer (${oneLine(messageOf(rootCause(error)), 200)}).`);
      });
    const body = objectOf(tryParseJson(text));
    if (!ok) {
      const said = oneLine(textOf(objectOf(body.error).message) || text, 200);
      const isRejected = [400, 413, 422].includes(status) || (status === 500 && TOO_LARGE.test(said));
      throw new (isRejected ? Rejected : Error)(`${this.description} answered ${status} (${said}).`);
    }
    const vectors = objectsOf(body.data)
      .sort((a, b) => countOf(a.index) - countOf(b.index))
      .map(({ embedding }) => (Array.isArray(embedding) && embedding.every(Number.isFinite) ? embedding : []));
    if (vectors.length !== input.length || vectors.some(({ length }) => length === 0 || length !== vectors[0]?.length))
      throw new Error(`${this.description} did not answer with one vector for each text.`);
    return vectors.map(unitVector);
  }

  private async address(signal: AbortSignal): Promise<{ url: string; apiKey?: string }> {
    if ("url" in this.model) return this.model;
    const left = new AbortController();
    const late = once(signal, "abort", left).then(() => undefined);
    const found = await Promise.race([this.local?.address(), late]).finally(() => left.abort());
    if (!found) throw new Error(`${this.description} is still starting.`);
    return { url: `${found.baseUrl}/embeddings`, apiKey: found.apiKey };
  }
}

function unitVector(values: number[]): Float32Array | undefined {
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
  return length > 0 ? Float32Array.from(values, (value) => value / length) : undefined;
}
