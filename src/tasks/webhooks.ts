import type { NewTask } from "../core/task.js";
import type { Settings } from "../settings/settings.js";

export async function checkWebhook(_settings: Settings, _url: string, _network: NewTask["network"]): Promise<void> {}
