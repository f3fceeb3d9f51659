import { Option } from "commander";
import { type AddCommands, settings } from "./command.js";
import { withTaskOptions } from "./task-options.js";

const schedules = () => import("./schedules.js");
const service = () => import("./service.js");

export const addScheduleCommands: AddCommands = (program, exitWith) => {
  const schedule = program.command("schedule").description("run a task again and again, at set times");
  const command = (usage: string, description: string) =>
    schedule.command(usage).description(description).option("--json", "print JSON");

  const add = command("add <prompt>", 'add a schedule; "-" reads the prompt from standard input')
    .option("--cron <line>", 'minute, hour, day of month, month and day of week, such as "0 7 * * 1-5"')
    .addOption(new Option("--every <interval>", "such as 30s, 15m or 1d, counted from now").conflicts("cron"))
    .option("--timezone <zone>", "such as Europe/Berlin; default: this machine's")
    .option("--keep-workspace", "begin each run with the files that the last one left");
  withTaskOptions(add).action(async (prompt, options) =>
    exitWith(await (await schedules()).add(await settings(), prompt, options)),
  );

  command("ls", "list schedules, each with its next run and its last").action(async (options) =>
    exitWith(await (await schedules()).list(await settings(), options)),
  );

  for (const [verb, description] of [
    ["pause", "start no runs until it is resumed"],
    ["resume", "go on from its next time"],
    ["trigger", "start a run now, and print its task's id"],
  ] as const) {
    command(`${verb} <id>`, description).action(async (id, options) =>
      exitWith(await (await schedules()).control(await settings(), id, verb, options)),
    );
  }

  schedule
    .command("rm <id>")
    .description("remove a schedule and the files that it keeps; its runs stay")
    .action(async (id) => exitWith(await (await schedules()).remove(await settings(), id)));

  const unit = program.command("service").description("have systemd or launchd keep Tenax running");
  unit
    .command("install")
    .description("start Tenax now and after each reboot, with this home and these settings")
    .option("--print", "print the unit, and change nothing")
    .action(async (options) => exitWith((await service()).install(process.env, options)));
  unit
    .command("uninstall")
    .description("stop the service and remove it; tasks and schedules stay")
    .action(async () => exitWith((await service()).uninstall(process.env)));
};
