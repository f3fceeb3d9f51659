import { clip } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { Skills } from "../settings/skills.js";
import { EXIT } from "./exit.js";
import { outputColors, print, printable, printJson, progressColors, say } from "./terminal.js";

export function list({ skillFolders }: Settings, { json }: { json?: boolean }): number {
  const { skills, faults } = new Skills(skillFolders).read();
  const code = faults.length > 0 ? EXIT.failed : EXIT.ok;
  if (json) {
    const shown = skills.map(({ name, description, path, warnings }) => ({ name, description, path, warnings }));
    printJson({ skills: shown, faults });
    return code;
  }
  const width = Math.max(0, ...skills.map(({ name }) => name.length));
  const room = Math.max((process.stdout.columns || 160) - width - 2, 40);
  for (const { name, description } of skills)
    print(`${outputColors.bold(name.padEnd(width))}  ${printable(clip(description, room))}`);
  for (const warning of skills.flatMap(({ warnings }) => warnings))
    say(`${progressColors.yellow("Warning:")} ${printable(warning)}`);
  for (const fault of faults) say(`${progressColors.red("Not loaded:")} ${printable(fault)}`);
  if (skills.length + faults.length === 0) say(`No skills. Put a folder with a SKILL.md in ${skillFolders[0]}.`);
  return code;
}
