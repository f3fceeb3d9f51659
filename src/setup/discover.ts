// The models that a machine already has a way to.
import { SetupError } from "../core/errors.js";
import type { ListedModel } from "../core/model-list.js";
import { PROVIDERS } from "../core/providers.js";
import { clip } from "../core/text.js";
import { parseBaseUrl, protocolOf } from "../settings/addresses.js";
import type { ModelTable } from "../settings/schema.js";
import type { Environment } from "../settings/settings.js";
import { listModels } from "./servers.js";

export interface Find {
  /** Such as "ANTHROPIC_API_KEY in the environment". */
  source: string;
  llm: ModelTable;
  /** Whether to write reasoning efforts. An endpoint that refuses them costs one request. */
  reasons?: boolean;
}

export function findKeys(env: Environment, model: string | undefined): Find[] {
  return PROVIDERS.filter(({ variable }) => env[variable]?.trim()).map(
    ({ variable, address, model: suggested, reasons }) => ({
      source: `${variable} in the environment`,
      llm: { model: model ?? suggested, base_url: address, api_key_env: variable },
      reasons,
    }),
  );
}

/** Ollama, LM Studio and llama.cpp. With `wanted`, only those that have that model. */
export async function findLocalServers(env: Environment, wanted: string | undefined): Promise<Find[]> {
  const ollama = env.OLLAMA_HOST?.trim() || "127.0.0.1";
  const usual = [/:\d+|:\/\//.test(ollama) ? ollama : `${ollama}:11434`, "127.0.0.1:1234", "127.0.0.1:8080"];
  const finds = (env.TENAX_LOCAL_SERVERS?.split(",") ?? usual).filter(Boolean).map(async (address) => {
    const baseUrl = baseUrlOf(address);
    return findsIn(baseUrl, (await listModels(baseUrl)) ?? [], wanted);
  });
  return (await Promise.all(finds)).flat();
}

/** It gets OPENAI_API_KEY only if it will not answer without. */
export async function findAtNamedServer(
  address: string,
  wanted: string | undefined,
  env: Environment,
): Promise<Find[]> {
  const baseUrl = baseUrlOf(address);
  const key = env.OPENAI_API_KEY?.trim();
  const listed = (await listModels(baseUrl)) ?? (key ? await listModels(baseUrl, key) : undefined);
  // Not every gateway has a list.
  const finds = findsIn(baseUrl, listed ?? (wanted ? [{ name: wanted }] : []), wanted);
  if (finds.length > 0) return finds;
  if (!listed)
    throw new SetupError(`${baseUrl} gave no list of models. Check that it runs, set OPENAI_API_KEY, or give --model.`);
  const names = clip(listed.map(({ name }) => name).join(", "), 400) || "none";
  throw new SetupError(`${baseUrl} has no ${wanted ? `model ${wanted}` : "chat model"}. It has: ${names}.`);
}

export function baseUrlOf(address: string): string {
  return protocolOf(parseBaseUrl(address.trim(), "The server's address"), "chat", "").baseUrl;
}

export const isChatModel = ({ name }: ListedModel): boolean => !/embed|rerank|whisper|tts/i.test(name);

function findsIn(baseUrl: string, listed: ListedModel[], wanted: string | undefined): Find[] {
  const fitting = listed.filter((each) => (wanted ? each.name === wanted : isChatModel(each)));
  return fitting.map(({ name, window }) => ({
    source: `the server at ${new URL(baseUrl).origin}`,
    llm: { model: name, base_url: baseUrl, context_window: window },
  }));
}
