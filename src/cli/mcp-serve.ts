import type { Settings } from "../settings/settings.js";

export function serveMcp(_settings: Settings, _options: { tools?: boolean }): Promise<number> {
  throw new Error("Not built.");
}
