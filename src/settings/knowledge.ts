// The [knowledge] table of tenax.toml.
import { z } from "zod";

export const knowledgeSchema = z.strictObject({});

export interface KnowledgeSettings {
  secrets: (string | undefined)[];
}

export function readKnowledge(
  _given: z.output<typeof knowledgeSchema>,
  _placeOf: (...path: string[]) => string,
  _env: (name: string) => string | undefined,
  _configPath: string,
): KnowledgeSettings {
  return { secrets: [] };
}
