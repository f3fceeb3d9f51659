// `tenax ls`. People run it all day, so with a server at hand it loads neither the client nor all the settings.
import { queryOf } from "../client/transport.js";
import type { TaskQuery } from "../client.js";
import { isObject } from "../core/json.js";
import { hasEnded, type Task } from "../core/task.js";
import { oneLine } from "../core/text.js";
import { glanceAtSettings } from "../settings/whereabouts.js";
import { settings } from "./command.js";
import { EXIT } from "./exit.js";
import { findAddress, getJson } from "./find-server.js";
import { type Colors, localTime, outputColors, paintStatus, print, printable, printJson, say } from "./terminal.js";

interface Page {
  tasks: Task[];
  next?: string;
}

const NEEDS = { question: "an answer", approval: "approval", plan: "approval", budget: "more budget" };

export async function list({
  json,
  search,
  ...rest
}: TaskQuery & { json?: boolean; search?: string }): Promise<number> {
  const query = { ...rest, q: search };
  const page = (await askDirectly(query).catch(() => undefined)) ?? (await askClient(query));
  if (json) printJson(page);
  else {
    for (const row of describeRows(outputColors, page.tasks)) print(row);
    if (page.tasks.length === 0) say("No tasks.");
    if (page.next) say("There are more: raise --limit.");
  }
  return EXIT.ok;
}

async function askDirectly(query: TaskQuery): Promise<Page | undefined> {
  const address = await findAddress(await glanceAtSettings());
  const body =
    address &&
    (await getJson(`${address.url}/v1/tasks?${queryOf(query)}`, { authorization: `Bearer ${address.token}` }));
  return isPage(body) ? body : undefined;
}

const isPage = (body: unknown): body is Page => isObject(body) && Array.isArray(body.tasks);

/** This way works with no server too, and names whatever is wrong. */
async function askClient(query: TaskQuery): Promise<Page> {
  const [{ connect }, { warnIfStalled }] = await Promise.all([import("./connection.js"), import("./verbs.js")]);
  const { client, kind, close } = await connect(await settings());
  const page = await client.list(query).finally(close);
  const open = page.tasks.find(({ status }) => !hasEnded(status));
  if (kind === "offline" && open) warnIfStalled(open);
  return page;
}

/** Owners get a column where they differ. */
export function describeRows(colors: Colors, tasks: Task[]): string[] {
  const owners = tasks.map(({ owner }) => printable(owner ?? "-"));
  const width = Math.max(...owners.map(({ length }) => length));
  const differ = new Set(owners).size > 1;
  return tasks.map((task, at) => describeRow(colors, task, differ ? `${owners[at]?.padEnd(width)}  ` : ""));
}

function describeRow(colors: Colors, { id, status, createdAt, prompt, labels, pending }: Task, owner: string): string {
  const need = pending[0] ? colors.yellow(`  (needs ${NEEDS[pending[0].kind]})`) : "";
  const trial = labels.evaluation && labels.case ? `[eval ${oneLine(labels.case, 40)}] ` : "";
  return `${id}  ${paintStatus(colors, status, status.padEnd(9))}  ${localTime(createdAt)}  ${owner}${printable(oneLine(trial + prompt, 60))}${need}`;
}
