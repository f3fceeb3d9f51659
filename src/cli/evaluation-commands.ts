import { type Command, InvalidArgumentError, Option } from "commander";
import { type AddCommands, collect, join, settings } from "./command.js";

const evaluations = () => import("./evaluations.js");
const ONLY = "only the cases with this name or tag, in which * is any text; may be repeated";

function wholeNumber(given: string): number {
  if (/^[1-9]\d{0,5}$/.test(given)) return Number(given);
  throw new InvalidArgumentError("It must be a whole number, from 1.");
}

function share(given: string): number {
  const [, digits, percent] = /^(\d*\.?\d+) ?(%?)$/.exec(given) ?? [];
  // Not by division, which would put 57.7% a hair above 0.577.
  const value = Number(`${digits}${percent ? "e-2" : ""}`);
  if (value <= 1) return value;
  throw new InvalidArgumentError("It must be from 0 to 1, such as 0.8, or a percentage, such as 80%.");
}

const withReportOptions = (command: Command) =>
  command
    .option("--threshold <rate>", "exit 1 if the last variant passes fewer of its trials, such as 0.8 or 80%", share)
    .option("--html <file>", "write the report as one HTML page")
    .option("--junit <file>", "write the report as JUnit XML")
    .option("--json", "print JSON");

export const addEvaluationCommands: AddCommands = (program, exitWith) => {
  const group = program
    .command("eval")
    .description("measure the agent on a suite of cases, and compare models, profiles and prompts")
    .addHelpText(
      "after",
      "\n`tenax eval SUITE` is short for `tenax eval run SUITE`. See its flags: tenax eval run --help",
    );

  const run = group
    .command("run <suite>", { isDefault: true })
    .description('run a YAML file or a folder of cases; "starter" and "flink" come with Tenax')
    .option("--only <name or tag>", ONLY, collect)
    .option("--repeat <count>", "trials of each case; default: 1", wholeNumber)
    .option("--parallel <count>", "trials at once; default: 4", wholeNumber)
    .option("--model <name>", "one of the configured models; repeat it to compare", collect)
    .option("--agent <name>", "the agent's profile; repeat it to compare", collect)
    .option("--prompt <file>", 'in place of the profile\'s prompt, which is "default"; repeat it to compare', collect)
    .option("--verify <on|off>", "off: take a claim of success on trust; repeat it to compare", collect)
    .option("--budget <limits>", "for each trial, such as turns=20,usd=0.5,seconds=600", join);
  withReportOptions(run)
    .addOption(
      new Option("-d, --detach", "print the evaluation's id and leave it running; `eval watch` reports").conflicts([
        "threshold",
        "html",
        "junit",
      ]),
    )
    .addHelpText(
      "after",
      "\nExit: 0 done, 1 under the threshold, cancelled or nothing graded, 2 bad usage or a broken case.",
    )
    .action(async (suite, options) => exitWith(await (await evaluations()).run(await settings(), suite, options)));

  group
    .command("ls")
    .description("list evaluations, newest first")
    .option("--json", "print JSON")
    .action(async (options) => exitWith(await (await evaluations()).list(await settings(), options)));

  withReportOptions(group.command("show <id> [later-id]"))
    .description("report on an evaluation, or compare two side by side")
    .action(async (id, laterId, options) =>
      exitWith(await (await evaluations()).show(await settings(), laterId ? [id, laterId] : [id], options)),
    );

  withReportOptions(group.command("watch <id>"))
    .description("follow an evaluation to its end, and run it if no server does")
    .action(async (id, options) => exitWith(await (await evaluations()).watch(await settings(), id, options)));

  group
    .command("cancel <id>")
    .description("stop an evaluation; the trials that have ended stay")
    .action(async (id) => exitWith(await (await evaluations()).cancel(await settings(), id)));

  group
    .command("rm <ids...>")
    .description("stop evaluations, and remove them with their tasks")
    .action(async (ids) => exitWith(await (await evaluations()).remove(await settings(), ids)));

  group
    .command("add <task>")
    .description("turn a task that has ended into a case, with its tool results recorded")
    .option("--to <folder>", "the suite to add it to", "./evals")
    .option("--name <name>", "the case's name")
    .action(async (task, options) =>
      exitWith(await (await import("./evaluation-add.js")).add(await settings(), task, options)),
    );

  group
    .command("check <suite>")
    .description("check the cases themselves: each must fail for an idle agent, and pass for its solution")
    .option("--only <name or tag>", ONLY, collect)
    .action(async (suite, options) =>
      exitWith(await (await import("./evaluation-check.js")).check(await settings(), suite, options)),
    );
};
