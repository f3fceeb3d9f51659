import type { Finding } from "../core/findings.js";
import { count, oneLine } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { Skills } from "../settings/skills.js";

export async function checkSkills({ skillFolders }: Pick<Settings, "skillFolders">): Promise<Finding[]> {
  const { skills, faults } = new Skills(skillFolders).read();
  const at = (level: Finding["level"]) => (text: string) => ({ subject: "skills", level, text });
  const loaded = `${count(skills.length, "skill")}: ${oneLine(skills.map(({ name }) => name).join(", "), 200)}`;
  return [
    ...(skills.length > 0 ? [at("ok")(loaded)] : []),
    ...skills.flatMap(({ warnings }) => warnings).map(at("warning")),
    ...faults.map(at("problem")),
  ];
}
