// `tenax schedule`.
import { Refusal, SetupError } from "../core/errors.js";
import type { Lapse, NewSchedule, Schedule } from "../core/schedule.js";
import { count, oneLine } from "../core/text.js";
import { checkedZone, describeTime } from "../core/zones.js";
import { noModelAdvice, type Settings } from "../settings/settings.js";
import { newTaskOf } from "./new-task.js";
import type { TaskOptions } from "./task-options.js";
import { outputColors as colors, paintStatus, print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

interface Output {
  json?: boolean;
}

export async function add(
  settings: Settings,
  prompt: string,
  { cron, every, timezone, keepWorkspace, json, ...options }: Output & TaskOptions & Omit<NewSchedule, "task">,
): Promise<number> {
  if (cron === undefined && every === undefined)
    throw new Refusal("invalid", 'Say when, such as --cron "0 7 * * 1-5" or --every 15m.');
  const request = { cron, every, timezone: timezone ?? ownZone(), keepWorkspace };
  const task = await newTaskOf(prompt, options);
  return withClient(settings, async (client, isOffline) => {
    const schedule = await client.createSchedule({ ...request, task });
    if (json) printJson(schedule);
    else print(schedule.id);
    say(`The first run is on ${describeTime(schedule.nextRunAt ?? "", schedule.timezone)}, ${schedule.timezone} time.`);
    warnIfStopped(settings, isOffline);
    if (isOffline && settings.models.length === 0) say(noModelAdvice(settings));
  });
}

export function list(settings: Settings, { json }: Output): Promise<number> {
  return withClient(settings, async (client, isOffline) => {
    const { schedules } = await client.listSchedules();
    if (json) printJson({ schedules });
    else if (schedules.length === 0) say("No schedules.");
    else print(schedules.map(describeSchedule).join("\n\n"));
    if (schedules.some(({ paused }) => !paused)) warnIfStopped(settings, isOffline);
  });
}

export function control(settings: Settings, id: string, verb: "pause" | "resume" | "trigger", { json }: Output) {
  return withClient(settings, async (client, isOffline) => {
    const schedule = await client.controlSchedule(id, verb);
    if (json) printJson(schedule);
    else print(verb === "trigger" ? (schedule.lastRun?.taskId ?? "") : describeSchedule(schedule));
    if (verb === "trigger") say(`Follow the run with \`tenax watch ${schedule.lastRun?.taskId}\`.`);
    if (verb !== "pause") warnIfStopped(settings, isOffline);
  });
}

export function remove(settings: Settings, id: string): Promise<number> {
  return withClient(settings, async (client) => {
    await client.removeSchedule(id);
    say(`Removed ${id}. Its runs stay: \`tenax ls --label schedule:${id}\`.`);
  });
}

function ownZone(): string {
  try {
    return checkedZone(new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "");
  } catch {
    throw new SetupError("This machine's time zone has no name that Tenax knows. Give one with --timezone.");
  }
}

function describeSchedule(schedule: Schedule): string {
  const { id, cron, every, timezone, task, keepWorkspace, nextRunAt, lastRun, skipped, superseded } = schedule;
  const when = (time: string) => describeTime(time, timezone);
  const words = (text: string) => printable(oneLine(text, 300));
  const lapse = (noun: string, given?: Lapse) =>
    given && `${count(given.count, noun)}, last on ${when(given.lastAt)}. ${words(given.reason)}`;
  const status = lastRun && (lastRun.status === "deleted" ? lastRun.status : paintStatus(colors, lastRun.status));
  const facts = {
    when: `${words(cron ?? `every ${every}`)}, ${timezone}${keepWorkspace ? ", keeping its workspace" : ""}`,
    next: nextRunAt
      ? `${when(nextRunAt)}${Date.parse(nextRunAt) < Date.now() ? " (due)" : ""}`
      : colors.yellow("paused"),
    "held up": schedule.heldUp && colors.yellow(words(schedule.heldUp)),
    last: lastRun
      ? `${when(lastRun.scheduledAt)}  ${lastRun.taskId}  ${status}${lastRun.reason ? `: ${words(lastRun.reason)}` : ""}`
      : "none yet",
    skipped: lapse("time", skipped),
    cancelled: lapse("run", superseded),
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(10)} ${value}` : []));
  return [`${colors.bold(id)}  ${printable(oneLine(task.prompt, 70))}`, ...lines].join("\n");
}

function warnIfStopped({ home, server }: Settings, isOffline: boolean): void {
  const advice = "Start it with `tenax serve`, or for good with `tenax service install`.";
  if (isOffline) say(`Tenax is not running, and nothing fires until it is. ${advice}`);
  else if (!server.url && home.readNote("server")?.isTemporary)
    say(`Tenax runs only inside another command, and nothing fires once that ends. ${advice}`);
}
