import { Argument, Option } from "commander";
import { type AddCommands, collect, settings } from "./command.js";

const memories = () => import("./memory.js");

const ABOUT = ["--about <subject>", "a job, host or service that it concerns; repeat for more", collect] as const;
const ALWAYS = ["--always", "put it before every task, whatever the request"] as const;

export const addMemoryCommands: AddCommands = (program, exitWith) => {
  const memory = program.command("memory").description("review what tasks have remembered and learned");
  const command = (usage: string, description: string) =>
    memory.command(usage).description(description).option("--json", "print JSON");
  const listing = (usage: string, description: string) =>
    command(usage, description)
      .option("--proposed", "only those that nobody has accepted")
      .addOption(new Option("--accepted", "only accepted ones").conflicts("proposed"))
      .option("--about <subject>", "only those about this job, host or service")
      .option("--task <id>", "only those from this task")
      .option("--limit <number>", "how many", "30");

  listing("ls", "list memories, newest first").action(async (options) =>
    exitWith(await (await memories()).list(await settings(), options)),
  );
  listing("search <words...>", "find memories, best first").action(async (words, options) =>
    exitWith(await (await memories()).list(await settings(), { ...options, q: words.join(" ") })),
  );
  command("show <id>", "show a memory, with its source").action(async (id, options) =>
    exitWith(await (await memories()).show(await settings(), id, options)),
  );
  command("add <text>", 'add a memory, which counts as accepted; "-" reads it from standard input')
    .option(...ABOUT)
    .option(...ALWAYS)
    .action(async (text, options) => exitWith(await (await memories()).add(await settings(), text, options)));
  command("edit <id> [text]", 'change a memory\'s text or subjects; --about "" leaves it none')
    .option(...ABOUT)
    .option(...ALWAYS)
    .option("--no-always", "put it only before the tasks that it matches")
    .option("--team", "make a user's memory the team's; for admins")
    .action(async (id, text, options) => exitWith(await (await memories()).edit(await settings(), id, text, options)));
  command("accept <id...>", "have the tasks that a memory matches follow it")
    .option(...ALWAYS)
    .action(async (ids, options) => exitWith(await (await memories()).accept(await settings(), ids, options)));
  memory
    .command("rm <id...>")
    .description("delete memories")
    .action(async (ids) => exitWith(await (await memories()).remove(await settings(), ids)));

  program
    .command("mark <id>")
    .description("say whether an ended task's result was right")
    .addArgument(new Argument("<verdict>").choices(["right", "wrong"]))
    .argument("[note...]", 'why; with "wrong", it proposes a lesson')
    .option("--json", "print JSON")
    .action(async (id, verdict, note, options) =>
      exitWith(await (await memories()).mark(await settings(), id, verdict === "right", note.join(" "), options)),
    );
};
