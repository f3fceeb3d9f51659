import { count } from "../core/text.js";
import { writeCase } from "../evals/from-task/writer.js";
import { loadSuite } from "../evals/suites/load.js";
import type { Settings } from "../settings/settings.js";
import { print, printable, progressColors, say } from "./terminal.js";
import { withClient } from "./verbs.js";

export function add(settings: Settings, taskId: string, { to, name }: { to: string; name?: string }): Promise<number> {
  return withClient(settings, async (client) => {
    const { case: made, notes } = await client.evaluations.caseOf(taskId);
    const named = { ...made, name: name?.replace(/\.ya?ml$/i, "") ?? made.name };
    const path = await writeCase(to, named, [`From the task ${taskId}.`, ...notes]);
    print(path);
    say(
      `Added ${named.name}, with ${count(made.files?.length ?? 0, "file")} and ${count(made.recorded?.length ?? 0, "recorded call")}.`,
    );
    const { faults } = await loadSuite(path);
    for (const note of [...notes, ...faults]) say(`${progressColors.yellow("Note:")} ${printable(note)}`);
  });
}
