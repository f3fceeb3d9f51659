import { type AddCommands, settings } from "./command.js";

export const addSkillCommands: AddCommands = (program, exitWith) => {
  program
    .command("skills")
    .description("the Agent Skills that agents are offered")
    .command("ls", { isDefault: true })
    .description("list the skills, and name the file and line of each that does not load")
    .option("--json", "print JSON")
    .action(async (options) => exitWith((await import("./skills.js")).list(await settings(), options)));
};
