import { type AddCommands, settings } from "./command.js";

export const addRepositoryCommands: AddCommands = (program, exitWith) => {
  program
    .command("diff <id>")
    .description("print what a task changed in its repository, as a patch for git apply")
    .action(async (id) => exitWith(await (await import("./diff.js")).diff(await settings(), id)));
};
