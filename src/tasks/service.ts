import { setTimeout as sleep } from "node:timers/promises";
import type { FileTree } from "../computer/file-tree.js";
import { type Actor, actorOf, type Caller, checkMayChange, checkMayRead, scopeOf } from "../core/callers.js";
import { Refusal, unlessOver } from "../core/errors.js";
import type { EventQuery, StoredEvent, StreamedEvent } from "../core/events.js";
import type { StepControl } from "../core/steering.js";
import { type FileInfo, hasEnded, type Mark, type NewTask, type Resolution, type Task } from "../core/task.js";
import { publicTask, type TaskRecord } from "../core/task-record.js";
import { waitAtMost } from "../core/time-limit.js";
import { noSuchTask, type TaskFilter } from "../store/reader.js";
import type { TaskChange } from "../store/task-change.js";
import {
  markTask,
  onceFor,
  pause,
  requestCancel,
  requestNewPlan,
  resolvePending,
  resume,
  saidKeyOf,
  sendMessage,
  steerStep,
} from "./controls.js";
import { type Additions, createTask } from "./create.js";
import { type Dispatcher, isBeingCancelled } from "./dispatcher.js";
import { type Following, streamEvents } from "./event-stream.js";
import { type ForkRequest, forkTask } from "./fork.js";
import type { OpenHome } from "./open-home.js";
import { budgetOfFork, checkMayRequest, checkMayResolve, requesterOf } from "./permissions.js";

/** How long a worker gets to stop a task in good order. */
const CANCEL_MS = 5000;
/** A request does not wait longer than this for Temporal: what it asked for is stored by then. */
const DELIVERY_MS = 1000;

/** The one way to tasks, for every front end. Its arguments have been checked against ./requests.ts. */
export class TaskService {
  constructor(
    private readonly home: OpenHome,
    private readonly dispatcher: Dispatcher,
    private readonly temporalUrl: (taskId: string) => string | undefined,
    private readonly beforeRemoval: (taskId: string) => Promise<void>,
    /** Absent for Tenax itself. */
    private readonly caller?: Caller,
  ) {}

  /** The same service, held to what the caller may see and do. Another user's task is one that does not exist. */
  as(caller: Caller): TaskService {
    checkMayRead(caller);
    return new TaskService(this.home, this.dispatcher, this.temporalUrl, this.beforeRemoval, caller);
  }

  async create(request: NewTask, idempotencyKey?: string, additions: Additions = {}): Promise<Task> {
    const { home, caller } = this;
    if (caller) checkMayRequest(home, caller, request);
    const task = await this.load(
      await createTask(home, request, idempotencyKey, { ...(caller && requesterOf(caller, request)), ...additions }),
    );
    await this.deliver(task.id);
    return this.present(task);
  }

  async fork(id: string, request: ForkRequest): Promise<Task> {
    const { spec } = await this.loadToChange(id);
    const { user: owner = spec.owner, mayApprove = true } = this.caller ?? {};
    const budget = budgetOfFork(this.home, this.caller, spec);
    const task = await this.load(await forkTask(this.home, id, request, { owner, budget, keepsGrants: mayApprove }));
    await this.deliver(task.id);
    return this.present(task);
  }

  async get(id: string): Promise<Task> {
    return this.present(await this.load(id));
  }

  /** Newest first. `next` is the `before` of the following page. */
  async list(filter: TaskFilter): Promise<{ tasks: Task[]; next?: string }> {
    const found = await this.home.journal.list({
      ...filter,
      owner: this.scope ?? filter.owner,
      limit: filter.limit + 1,
    });
    const tasks = found.slice(0, filter.limit).map((task) => this.present(task));
    return { tasks, next: found.length > filter.limit ? tasks.at(-1)?.id : undefined };
  }

  async *events(id: string, following: Following): AsyncGenerator<StreamedEvent[]> {
    if (this.scope !== undefined) await this.load(id);
    yield* streamEvents(this.home.journal, id, following);
  }

  async history(id: string, query: EventQuery & { limit: number }): Promise<StoredEvent[]> {
    await this.load(id);
    return this.home.journal.findEvents(id, query);
  }

  send(id: string, text: string, idempotencyKey?: string): Promise<Task> {
    return this.control(id, (change) => onceFor(change, idempotencyKey, text, () => sendMessage(change, text)));
  }

  /** Whether the task has taken a message or a response with this key. */
  async hasHeard(id: string, idempotencyKey: string): Promise<boolean> {
    await this.load(id);
    return this.home.journal.hasApplied(id, saidKeyOf(idempotencyKey));
  }

  async resolve(id: string, pendingId: string, resolution: Resolution, idempotencyKey?: string): Promise<Task> {
    const { caller } = this;
    if (caller) checkMayResolve(caller, resolution);
    const roster = this.home.profiles.read();
    for (const { agent } of ("steps" in resolution && resolution.steps) || []) {
      const found = agent && roster.find(agent);
      if (found && typeof found === "string") throw new Refusal("invalid", found);
    }
    const said = "answer" in resolution ? resolution.answer : JSON.stringify([pendingId, resolution]);
    return this.control(id, (change) =>
      onceFor(change, idempotencyKey, said, () => resolvePending(change, pendingId, resolution, this.actor)),
    );
  }

  resume(id: string): Promise<Task> {
    return this.control(id, resume);
  }

  pause(id: string): Promise<Task> {
    return this.control(id, async (change) => pause(change));
  }

  steer(id: string, verb: StepControl["verb"], stepId: string): Promise<Task> {
    return this.control(id, (change) => steerStep(change, verb, stepId, this.actor));
  }

  replan(id: string, reason?: string): Promise<Task> {
    return this.control(id, (change) => requestNewPlan(change, reason, this.actor));
  }

  async mark(id: string, mark: Omit<Mark, "at">): Promise<Task> {
    await this.loadToChange(id);
    return this.present((await this.home.journal.change(id, (change) => markTask(change, mark))).task);
  }

  /** Cancels the tasks with all these labels that have not ended, and gives their ids once they have stopped. */
  async cancelAll(labels: TaskFilter["labels"]): Promise<string[]> {
    const { journal } = this.home;
    if (this.caller) checkMayChange(this.caller);
    const found = await journal.list({
      owner: this.scope,
      labels,
      statuses: ["queued", "running", "waiting"],
      limit: Number.MAX_SAFE_INTEGER,
    });
    // The queue is emptied first, or its tasks would take the places of those that stop.
    const queueFirst = found.toSorted((a, b) => Number(b.status === "queued") - Number(a.status === "queued"));
    const ids: string[] = [];
    for (const { id } of queueFirst) if (await journal.change(id, requestCancel).catch(unlessOver)) ids.push(id);
    for (const id of ids) await this.dispatcher.deliver(id);
    await Promise.all(ids.map((id) => this.untilCancelled(id).catch(unlessOver)));
    return ids;
  }

  /** Returns once the task has stopped. */
  async cancel(id: string): Promise<Task> {
    await this.control(id, requestCancel);
    return this.untilCancelled(id);
  }

  private async untilCancelled(id: string): Promise<Task> {
    const { journal } = this.home;
    const deadline = Date.now() + CANCEL_MS;
    for (let task = await journal.load(id); task.state.cancelRow !== undefined; task = await journal.load(id)) {
      if (Date.now() < deadline) await sleep(25);
      else await this.dispatcher.abort(id, "It was cancelled, and no worker stopped it.", isBeingCancelled);
    }
    return this.get(id);
  }

  async remove(id: string): Promise<void> {
    const { journal } = this.home;
    await this.loadToChange(id);
    await this.beforeRemoval(id);
    const task = await journal.load(id);
    if (!hasEnded(task.status)) await this.dispatcher.abort(id, "The task was deleted.");
    await this.home.files.removeTask(id);
  }

  async workspace(id: string): Promise<FileTree> {
    await this.load(id);
    return this.home.files.workspace(id);
  }

  async writeFile(id: string, path: string, bytes: Buffer): Promise<FileInfo> {
    await this.loadToChange(id);
    return this.home.files.write(id, { path, bytes });
  }

  /** One change to the task's journal, of which its workflow is then told. */
  async control(id: string, make: (change: TaskChange) => Promise<void>): Promise<Task> {
    await this.loadToChange(id);
    const { task } = await this.home.journal.change(id, make);
    await this.deliver(id);
    return this.present(task);
  }

  private get actor(): Actor | undefined {
    return this.caller && actorOf(this.caller);
  }

  private get scope(): string | undefined {
    return this.caller && scopeOf(this.caller);
  }

  async load(id: string): Promise<TaskRecord> {
    const task = await this.home.journal.load(id);
    if (this.scope !== undefined && task.spec.owner !== this.scope) throw noSuchTask(id);
    return task;
  }

  private loadToChange(id: string): Promise<TaskRecord> {
    if (this.caller) checkMayChange(this.caller);
    return this.load(id);
  }

  private deliver(id: string): Promise<void> {
    return waitAtMost(DELIVERY_MS, this.dispatcher.deliver(id));
  }

  private present(task: TaskRecord): Task {
    // On a full disk, the reason may not have reached the journal.
    const reason = (task.status === "running" || task.status === "queued") && this.home.journal.disk.shortage;
    return {
      ...publicTask(task),
      ...(reason && { status: "waiting", reason }),
      // Temporal's page shows everybody's tasks.
      temporalUrl: this.scope === undefined ? this.temporalUrl(task.id) : undefined,
    };
  }
}
