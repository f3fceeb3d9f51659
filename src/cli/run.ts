import { hasEnded, type Task } from "../core/task.js";
import type { Settings } from "../settings/settings.js";
import { type Connection, connect, connectOrServe, connectToRun } from "./connection.js";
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
  const connection = await connectToRun(settings, { detach, namesModel: request.model !== undefined });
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
