// What an OpenAI-compatible server says of its models.
import { countOf, objectOf, objectsOf, textOf } from "../core/json.js";
import type { ListedModel } from "../core/model-list.js";

/** Nothing if no such server answers. */
export async function listModels(baseUrl: string, apiKey?: string): Promise<ListedModel[] | undefined> {
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : undefined;
  const body = await fetch(`${baseUrl}/models`, { headers, signal: AbortSignal.timeout(3000) })
    .then((response) => (response.ok ? response.json() : undefined))
    .catch(() => undefined);
  const { object, data } = objectOf(body);
  if (object !== "list" && !Array.isArray(data)) return undefined;
  return objectsOf(data).map(({ id, meta, max_model_len, context_length }) => ({
    name: textOf(id),
    // As llama.cpp, vLLM and OpenRouter call it.
    window: countOf(objectOf(meta).n_ctx ?? max_model_len ?? context_length) || undefined,
  }));
}
