import { type Command, InvalidArgumentError, Option } from "commander";
import { type AddCommands, settings } from "./command.js";

const history = () => import("./history.js");

function eventId(text: string): number {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("An event's id is a whole number, as `tenax export ID` shows.");
}

export const addHistoryCommands: AddCommands = (program, exitWith) => {
  program
    .command("fork <id> [prompt]")
    .description("start a task from the conversation, plan and files that another had at an event, and print its id")
    .option("--after <event>", "an id that `tenax export` shows; by default the last", eventId)
    .option("--json", "print JSON")
    .action(async (id, prompt, options) =>
      exitWith(await (await history()).fork(await settings(), id, prompt, options)),
    );

  program
    .command("export <id>")
    .description("print a task and all its events, with their ids")
    .addOption(new Option("--format <format>").choices(["markdown", "jsonl"]).default("markdown"))
    .action(async (id, { format }) => exitWith(await (await history()).exportTask(await settings(), id, format)));

  program
    .command("move")
    .description("move this home's tasks, knowledge and schedules to the database in TENAX_DATABASE_URL")
    .action(async () => exitWith(await (await history()).move(await settings())));

  const addRestore = (parent: Command) =>
    parent
      .command("restore <file>")
      .description("fill an empty home from a backup")
      .action(async (file) => exitWith(await (await history()).restore(await settings(), file)));
  addRestore(program);
  addRestore(
    program
      .command("backup <file>")
      .description("write the whole home to one file, also while tasks run")
      .action(async (file) => exitWith(await (await history()).backUp(await settings(), file))),
  );
};
