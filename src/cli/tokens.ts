// `tenax token` and `tenax approvals`.
import {
  type Approval,
  type ApprovalPlace,
  type ApprovalQuery,
  hasExpired,
  type NewToken,
  type Token,
} from "../core/access-tokens.js";
import { changesTasks, describeActor } from "../core/callers.js";
import { Refusal } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { checkIsTokenName } from "./inputs.js";
import { outputColors as colors, localTime, print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";
import { describeOutcome } from "./views.js";

interface Output {
  json?: boolean;
}

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const APPROVES: Record<ApprovalPlace, string> = {
  api: "may approve through /v1 and the page, but not over MCP or A2A",
  everywhere: "may approve everywhere, also over MCP and A2A",
  nowhere: "may not approve",
};

export function add(
  settings: Settings,
  name: string,
  { json, expires, ...options }: Output & Omit<NewToken, "name"> & { expires?: string },
): Promise<number> {
  const request = { ...options, name, expiresAt: expires === undefined ? undefined : timeOf(expires) };
  return withClient(settings, async (client) => {
    const issued = await client.tokens.add(request);
    if (json) return printJson(issued);
    const { token, role, user, approves, expiresAt } = issued;
    print(token);
    say("Copy it now: it is not shown again.");
    if (changesTasks(role)) say(`It has the role ${role}, stands for ${user}, and ${APPROVES[approves]}.`);
    if (role === "read-only") say("It reads every user's tasks, and changes nothing.");
    if (role === "webhook") say("It only posts alerts, to /v1/hooks/alertmanager or /v1/hooks/hertzbeat.");
    if (expiresAt) say(`It expires at ${localTime(expiresAt)}.`);
    if (role !== "webhook") say(`For a link to the page: tenax web --token ${name}`);
  });
}

export function list(settings: Settings, { json }: Output): Promise<number> {
  return withClient(settings, async (client) => {
    const tokens = await client.tokens.list();
    if (json) return printJson({ tokens });
    if (tokens.length === 0) return say("No named tokens. Make one with `tenax token add NAME`.");
    const head = ["NAME", "ROLE", "USER", "APPROVES", "EXPIRES"];
    const rows = [head, ...tokens.map(rowOf)];
    const widths = head.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
    for (const row of rows)
      print(
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join("  ")
          .trimEnd(),
      );
  });
}

export function revoke(settings: Settings, name: string): Promise<number> {
  checkIsTokenName(name);
  return withClient(settings, async (client) => {
    await client.tokens.revoke(name);
    say(`Revoked ${name}. Its user's tasks, schedules and memories stay.`);
  });
}

export function listApprovals(settings: Settings, { json, ...query }: Output & ApprovalQuery): Promise<number> {
  return withClient(settings, async (client) => {
    const page = await client.tokens.approvals(query);
    if (json) return printJson(page);
    if (page.approvals.length === 0) return say("No approvals or denials.");
    print(page.approvals.map(describeApproval).join("\n"));
    if (page.next) say("There are more: raise --limit.");
  });
}

function timeOf(when: string): string {
  const [, amount, unit = ""] = /^(\d{1,5})([mhdw])$/.exec(when) ?? [];
  const isDate = /^\d{4}-\d\d-\d\d/.test(when);
  const time = isDate ? Date.parse(when) : Date.now() + Number(amount) * Number(UNIT_MS[unit]);
  if (Number.isNaN(time)) throw new Refusal("invalid", "--expires takes a time such as 12h, 30d or 2030-01-31.");
  return new Date(time).toISOString();
}

function rowOf(token: Token): string[] {
  const { name, role, user, approves, expiresAt } = token;
  return [name, role, user, approves, hasExpired(token) ? "expired" : expiresAt ? localTime(expiresAt) : "never"];
}

function describeApproval({ at, task, text, approved, resolution, by }: Approval): string {
  const outcome = (approved ? colors.green : colors.red)(describeOutcome(resolution));
  return `${localTime(at)}  ${task}  ${outcome} by ${printable(describeActor(by))}\n  ${printable(oneLine(text, 200))}`;
}
