import { oneLine } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { EXIT } from "./exit.js";
import { outputColors as colors, print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

export async function listAgents(settings: Settings, { json }: { json?: boolean }): Promise<number> {
  let isSound = true;
  await withClient(settings, async (client) => {
    const { agents, faults } = await client.listAgents();
    isSound = faults.length === 0;
    if (json) return printJson({ agents, faults });
    for (const { name, description, file } of agents)
      print(`${colors.bold(name)}  ${colors.dim(printable(file))}\n  ${printable(oneLine(description, 300))}`);
    for (const fault of faults) say(printable(fault));
  });
  return isSound ? EXIT.ok : EXIT.failed;
}
