// Stays with a task to its end, for `run` and `watch`.
import { ApiError } from "../client.js";
import { hasEnded, type PendingItem, type Task } from "../core/task.js";
import type { Settings } from "../settings/settings.js";
import { type Connection, reconnect } from "./connection.js";
import { EXIT, exitCodeOf, onInterrupt } from "./exit.js";
import { Progress } from "./progress.js";
import { askInPlace, describePending, howToAnswer } from "./prompts.js";
import { progressColors as colors, print, printable, printJson, say } from "./terminal.js";
import { describeEnding } from "./views.js";

const QUEUED_MS = 5000;

export interface FollowOptions {
  json?: boolean;
  /** With no terminal to ask in, leave instead of waiting for someone to answer from elsewhere. */
  leavesIfAsked?: boolean;
}

export class Follower {
  private readonly progress = new Progress();
  private lastEvent = 0;
  private isLeaving = false;

  constructor(
    private readonly settings: Settings,
    private connection: Connection,
    private readonly taskId: string,
    private readonly options: FollowOptions,
  ) {}

  /** Gives the exit code, and closes the connection. */
  async follow(): Promise<number> {
    const interrupted = onInterrupt();
    this.connection.allowHandOver?.();
    const wondering = setTimeout(() => this.explainQueue().catch(() => {}), QUEUED_MS);
    try {
      const task = await Promise.race([this.untilOver(), interrupted]);
      this.progress.clearLive();
      if (typeof task !== "number") return this.conclude(task);
      const state = this.connection.kind === "own" ? "is kept, and waits for you" : "goes on";
      say(
        `\nThe task ${state}. Pick it up with \`tenax watch ${this.taskId}\`, or stop it with \`tenax cancel ${this.taskId}\`.`,
      );
      this.isLeaving = true;
      return task;
    } finally {
      clearTimeout(wondering);
      await this.connection.close();
    }
  }

  private async explainQueue(): Promise<void> {
    if ((await this.connection.client.get(this.taskId)).status !== "queued") return;
    say(colors.dim("It is still queued: no worker is running, or limits.running_tasks are at work already."));
  }

  private async untilOver(): Promise<Task> {
    for (;;) {
      try {
        const needsSomeone = await this.readEvents();
        const task = await this.connection.client.get(this.taskId);
        if (needsSomeone || hasEnded(task.status)) return task;
      } catch (error) {
        if (this.isLeaving) return new Promise(() => {});
        if (error instanceof ApiError || this.connection.kind === "own") throw error;
        this.progress.clearLive();
        if (this.connection.kind !== "handed over")
          say(colors.dim("The server has gone. Picking the task up again..."));
        this.connection = await reconnect(this.settings, this.connection);
      }
    }
  }

  /** True if it stopped at something that only a person can settle. */
  private async readEvents(): Promise<boolean> {
    for await (const { id, event } of this.connection.client.events(this.taskId, { after: this.lastEvent })) {
      if (this.isLeaving) continue;
      this.progress.show(event);
      if (event.type === "pending" && !(await this.settle(event.data))) return true;
      this.lastEvent = id ?? this.lastEvent;
    }
    return false;
  }

  private async settle(item: PendingItem): Promise<boolean> {
    const { client } = this.connection;
    say(colors.yellow(describePending(item)));
    if (!(await client.get(this.taskId)).pending.some(({ id }) => id === item.id)) return true;
    if (process.stdin.isTTY && (await askInPlace(client, this.taskId, item))) return true;
    say(`Respond with: ${howToAnswer(this.taskId, item)}`);
    return !this.options.leavesIfAsked;
  }

  private conclude(task: Task): number {
    if (this.options.json) printJson(task);
    else if (task.output !== undefined && !task.isOutputOfAgent) printJson(task.output);
    else if (task.answer) print(process.stdout.isTTY ? `\n${printable(task.answer)}\n` : task.answer);
    if (!hasEnded(task.status)) {
      say(`Then pick the task up with: tenax watch ${task.id}`);
      return EXIT.needsPerson;
    }
    say(describeEnding(colors, task, this.settings));
    return exitCodeOf(task.status);
  }
}
