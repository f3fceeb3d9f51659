import { hasEnded } from "../core/task.js";
import { count, formatBytes } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { EXIT } from "./exit.js";
import { textOrStdin } from "./inputs.js";
import { print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

export async function fork(
  settings: Settings,
  id: string,
  given: string | undefined,
  { after, json }: { after?: number; json?: boolean },
): Promise<number> {
  const prompt = given && (await textOrStdin(given));
  return withClient(settings, async (client, isOffline) => {
    const task = await client.fork(id, { afterEvent: after, prompt });
    if (json) printJson(task);
    else print(task.id);
    const next = hasEnded(task.status)
      ? `It is ${task.status}, as the original was. Go on with: tenax send ${task.id} TEXT`
      : `${isOffline ? "Tenax is not running. Run" : "Follow"} it with: tenax watch ${task.id}`;
    say(`Forked after event ${task.forkedFrom?.afterEvent}. ${next}`);
  });
}

export function exportTask(settings: Settings, id: string, format: "markdown" | "jsonl"): Promise<number> {
  return withClient(settings, async (client) => {
    const { stdout } = process;
    for await (const text of client.exportParts(id, format))
      await new Promise((done) => stdout.write(stdout.isTTY ? printable(text) : text, done));
  });
}

export async function backUp(settings: Settings, given: string): Promise<number> {
  const { file, bytes, tasks, leftOut } = await (await import("../backup/backup.js")).backUp(settings, given);
  if (leftOut) say(`Left out: ${printable(leftOut)}.`);
  print(
    `Backed up ${count(tasks, "task")} to ${file} (${formatBytes(bytes)}). It has the home's keys: keep it private.`,
  );
  return EXIT.ok;
}

export async function restore(settings: Settings, file: string): Promise<number> {
  const { createdAt, tasks, open } = await (await import("../backup/restore.js")).restore(settings, file, say);
  print(`Restored ${count(tasks, "task")} to ${settings.home.path}, as of ${createdAt}.`);
  if (open > 0) say(`\`tenax serve\` goes on with the ${open} that had not ended.`);
  return EXIT.ok;
}

export async function move(settings: Settings): Promise<number> {
  const moved = await (await import("../backup/move.js")).moveHome(settings, say);
  if (!moved) {
    print("The database has this home already. Nothing was copied.");
    return EXIT.ok;
  }
  const { tasks, open, schedules, documents, memories, tokens } = moved;
  const counts = [
    ...[count(tasks, "task"), count(schedules, "schedule"), count(documents, "document")],
    ...[memories === 1 ? "1 memory" : `${memories} memories`, count(tokens, "token")],
  ];
  print(`Moved ${counts.join(", ")}.`);
  if (open > 0) say(`The cluster goes on with the ${open} that had not ended, once a server and a worker run.`);
  return EXIT.ok;
}
