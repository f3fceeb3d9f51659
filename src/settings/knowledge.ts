// The [knowledge] table of tenax.toml.
import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { SetupError } from "../core/errors.js";
import { parseBaseUrl } from "./addresses.js";

const text = z.string().trim().min(1);

export const knowledgeSchema = z.strictObject({
  budget_tokens: z.int().min(0).default(2000),
  rewrite_queries: z.boolean().default(false),
  embeddings: z
    .strictObject({
      model: text,
      base_url: text,
      api_key: text,
      api_key_env: text.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, and not the key itself"),
      file: text,
      dimensions: z.int().positive(),
      query_prefix: z.string(),
      passage_prefix: z.string(),
    })
    .partial()
    .optional(),
});

export type EmbeddingSettings = {
  model: string;
  /** Asked of a model that can shorten its vectors. */
  dimensions?: number;
  queryPrefix: string;
  passagePrefix: string;
} & ({ file: string } | { url: string; apiKey?: string });

export interface KnowledgeSettings {
  budgetTokens: number;
  rewriteQueries: boolean;
  embeddings?: EmbeddingSettings;
  secrets: (string | undefined)[];
}

export function readKnowledge(
  given: z.output<typeof knowledgeSchema>,
  placeOf: (...path: string[]) => string,
  env: (name: string) => string | undefined,
  configPath: string,
): KnowledgeSettings {
  const { budget_tokens: budgetTokens, rewrite_queries: rewriteQueries, embeddings: table } = given;
  if (!table) return { budgetTokens, rewriteQueries, secrets: [] };
  const { model, base_url, api_key, api_key_env, file, dimensions } = table;
  const setting = (...key: string[]) =>
    `${placeOf("knowledge", "embeddings", ...key)}: ${["knowledge.embeddings", ...key].join(".")}`;
  const common = { dimensions, queryPrefix: table.query_prefix ?? "", passagePrefix: table.passage_prefix ?? "" };
  if (file && !base_url) {
    const embeddings = { ...common, model: model ?? basename(file), file: resolve(dirname(configPath), file) };
    return { budgetTokens, rewriteQueries, embeddings, secrets: [] };
  }
  if (file || !model || !base_url) throw new SetupError(`${setting()} needs either model and base_url, or file.`);
  const apiKey = api_key_env ? env(api_key_env) : api_key;
  if (api_key_env && !apiKey)
    throw new SetupError(`${setting("api_key_env")} needs the variable ${api_key_env}. Export it.`);
  const url = parseBaseUrl(base_url, setting("base_url"));
  url.pathname = `${url.pathname.replace(/(\/embeddings)?\/*$/, "") || "/v1"}/embeddings`;
  return { budgetTokens, rewriteQueries, embeddings: { ...common, model, url: url.href, apiKey }, secrets: [apiKey] };
}
