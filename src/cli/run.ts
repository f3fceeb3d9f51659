import { statSync } from "node:fs";
import { SetupError } from "../core/errors.js";
import { hasEnded, type Task } from "../core/task.js";
import { describeModel } from "../settings/models.js";
import { NO_MODEL_ADVICE, type Settings } from "../settings/settings.js";
import { type Connection, connect, connectOrServe, connectOrSpawn } from "./connection.js";
import { EXIT } from "./exit.js";
import { Follower } from "./follow.js";
import { newTaskOf } from "./new-task.js";
import type { TaskOptions } from "./task-options.js";
import { progressColors as colors, print, printJson, say } from "./terminal.js";

export interface RunOptions extends TaskOptions {
  key?: string;
  detach?: boolean;
  json?: boolean;
}

export async function run(
  settings: Settings,
  prompt: string,
  { key, detach, json, ...options }: RunOptions,
): Promise<number> {
  const request = await newTaskOf(prompt, options);
  const requireModel = () => {
    if (settings.models.length === 0) throw new SetupError(NO_MODEL_ADVICE);
  };
  const connection = await (detach ? connectOrSpawn : connectOrServe)(settings, requireModel);
  warnOfStaleServer(settings, request.model !== undefined);
  const task = await closingOnError(connection, () => connection.client.create(request, { idempotencyKey: key }));
  announce(task);
  if (!detach) return new Follower(settings, connection, task.id, { json, leavesIfAsked: true }).follow();
  if (json) printJson(task);
  else print(task.id);
  return EXIT.ok;
}

export async function watch(settings: Settings, id: string, { json }: { json?: boolean }): Promise<number> {
  let connection = await connect(settings);
  const get = () => closingOnError(connection, () => connection.client.get(id));
  if (connection.kind === "offline" && !hasEnded((await get()).status)) {
    await connection.close();
    connection = await connectOrServe(settings);
  }
  announce(await get());
  return new Follower(settings, connection, id, { json }).follow();
}

/** Someone who changed a model or a budget must not find out later that it did not hold. */
function warnOfStaleServer({ model, home, server, configPath }: Settings, namesModel: boolean): void {
  const note = server.url ? undefined : home.readNote("server");
  const warn = (what: string) => say(colors.yellow(`The running server ${what}. Restart it to change that.`));
  if (!note) return;
  if (!namesModel && model && note.model && note.model !== describeModel(model))
    warn(`uses ${note.model}, not ${describeModel(model)}`);
  else if ((statSync(configPath, { throwIfNoEntry: false })?.mtimeMs ?? 0) > note.startedAt)
    warn(`has not read the latest ${configPath}`);
}

function announce({ id, temporalUrl }: Task): void {
  say(`Task ${colors.bold(id)}${temporalUrl ? `  ${colors.dim(temporalUrl)}` : ""}`);
}

async function closingOnError<T>(connection: Connection, use: () => Promise<T>): Promise<T> {
  try {
    return await use();
  } catch (error) {
    await connection.close();
    throw error;
  }
}
