// Ties a task to the chat that it reports to.
import type { Settings } from "../settings/settings.js";
import type { TaskChange } from "../store/task-change.js";

export function checkChat(_settings: Settings, _chat: string): void {}

export async function reportToChat(_change: TaskChange, _chat: string): Promise<void> {}
