import { basename, dirname } from "node:path";
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { clip, count, paragraphs } from "../../core/text.js";
import type { Skill } from "../../settings/skill-file.js";
import { splitText } from "../long-text.js";
import { defineTool, type Tool } from "../tool.js";
import { catalogueOf, describeMatches } from "./catalogue.js";
import { type Copied, copySkill } from "./files.js";

/** What other clients put the skill's folder in place of. */
const OWN_FOLDER = /\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}/g;
const FOOTER_CHARS = 200;
const LIST_SHARE = 0.06;

const schema = z.object({
  name: z.string().trim().min(1).max(200),
  page: z.int().positive().optional().describe("of long instructions"),
});

export function skillTool(skills: Skill[]): Tool {
  return defineTool({
    name: "skill",
    description: `Load a skill: the team's instructions and files for one kind of work. When the work matches one of these, load it first, and follow it.\n${catalogueOf(skills)}`,
    schema,
    replay: "safe",
    effect: () => "read",
    headline: ({ name }) => name,
    normalize: ({ name, skill, page, ...others }) => ({ ...others, name: name ?? skill, page: page || undefined }),
    async run({ name, page = 1 }, { machine, maxChars, notice }) {
      const skill = find(skills, name);
      if (!skill)
        throw new Refusal(
          "not_found",
          `There is no skill named ${JSON.stringify(name)}. ${describeMatches(skills, name)}`,
        );
      const folder = `.tenax/skills/${skill.name}`;
      const copied = await copySkill(dirname(skill.path), machine.workspace, folder);
      const lacking = listOf(copied.leftOut, maxChars);
      if (lacking) await notice(`Some files of the skill ${skill.name} were not copied: ${lacking}.`);

      const whole = paragraphs(
        describeFiles(skill, folder, copied, maxChars),
        lacking && `Not copied: ${lacking}.`,
        skill.body.replace(OWN_FOLDER, folder) || skill.description,
      );
      const pages = splitText(whole, maxChars - FOOTER_CHARS);
      const text = pages[page - 1];
      if (text === undefined)
        throw new Refusal("invalid", `There is no page ${page}: the skill has ${count(pages.length, "page")}.`);
      const next = page < pages.length ? ` The instructions go on: call skill again with page: ${page + 1}.` : "";
      return {
        text: paragraphs(text.trimEnd(), pages.length > 1 && `[Page ${page} of ${pages.length}.${next}]`),
        used: [{ kind: "skill", id: skill.name, title: skill.name, source: skill.path }],
      };
    },
  });
}

/** Other skills' texts may call one by its folder's name. */
function find(skills: Skill[], name: string): Skill | undefined {
  const isMeant = (known: string) => known.toLowerCase() === name.toLowerCase().replaceAll(" ", "-");
  return (
    skills.find((skill) => skill.name === name) ??
    skills.find((skill) => isMeant(skill.name) || isMeant(basename(dirname(skill.path))))
  );
}

function describeFiles({ name, path }: Skill, folder: string, { files }: Copied, maxChars: number): string {
  const others = files.filter((file) => file !== basename(path));
  if (others.length === 0) return `The skill ${name}, from ${folder}/${basename(path)}:`;
  return `The skill ${name}. Its paths are relative to ${folder}/, which has: ${listOf(others, maxChars)}. Save your own results outside that folder.`;
}

function listOf(items: string[], maxChars: number): string {
  const room = Math.floor(maxChars * LIST_SHARE) + 100;
  let chars = 0;
  const shown = items.filter((item, index) => {
    chars += item.length + 2;
    return index === 0 || chars <= room;
  });
  return (
    clip(shown.join(", "), room) + (shown.length < items.length ? `, and ${items.length - shown.length} more` : "")
  );
}
