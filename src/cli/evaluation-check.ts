import { Refusal } from "../core/errors.js";
import type { Settings } from "../settings/settings.js";

export async function check(_settings: Settings, _suite: string, _options: { only?: string[] }): Promise<number> {
  throw new Refusal("invalid", "Not built yet.");
}
