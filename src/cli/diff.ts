import { hasEnded } from "../core/task.js";
import type { Settings } from "../settings/settings.js";
import { printable, progressColors, say } from "./terminal.js";
import { withClient } from "./verbs.js";
import { describeCheckFiles } from "./views.js";

export function diff(settings: Settings, id: string): Promise<number> {
  return withClient(settings, async (client) => {
    const task = await client.get(id);
    const patch = await client.diff(id);
    process.stdout.write(process.stdout.isTTY ? printable(Buffer.from(patch).toString()) : patch);
    if (patch.length === 0) say("The task has changed nothing.");
    if (!hasEnded(task.status)) say(`The task is ${task.status}, so there may be more to come.`);
    const warning = describeCheckFiles(progressColors, task);
    if (warning) say(warning);
  });
}
