import { Refusal } from "../core/errors.js";
import type { Settings } from "../settings/settings.js";

export async function add(
  _settings: Settings,
  _taskId: string,
  _options: { to: string; name?: string },
): Promise<number> {
  throw new Refusal("invalid", "Not built yet.");
}
