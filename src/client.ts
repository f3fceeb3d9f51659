// `tenax/client`, a client of the HTTP API. It loads none of the server's code, and runs in a browser too.

import { EvaluationClient } from "./client/evaluations.js";
import { FileClient } from "./client/files.js";
import { Following, type FollowOptions, readEvents, type WaitOptions } from "./client/following.js";
import { newTaskOf, type TaskRequest } from "./client/inputs.js";
import { KnowledgeClient } from "./client/knowledge.js";
import { McpServerClient } from "./client/mcp-servers.js";
import { MemoryClient } from "./client/memories.js";
import { SessionClient } from "./client/session.js";
import { SettingsClient } from "./client/settings.js";
import { TokenClient } from "./client/tokens.js";
import { type ClientOptions, queryOf, Transport, taskPath } from "./client/transport.js";
import type { AgentList } from "./core/agents.js";
import type { EventQuery, StoredEvent, StreamedEvent } from "./core/events.js";
import type { NewSchedule, Schedule } from "./core/schedule.js";
import type { Mark, Resolution, Task, TaskStatus } from "./core/task.js";

export type { FollowOptions, WaitOptions } from "./client/following.js";
export type { InputFile, TaskRequest } from "./client/inputs.js";
export { ApiError, type ClientOptions } from "./client/transport.js";
export type { Approval, IssuedToken, NewToken, Token } from "./core/access-tokens.js";
export type { Budget } from "./core/budget.js";
export type { StoredEvent, StreamedEvent, TaskEvent } from "./core/events.js";
export type { NewSchedule, Schedule } from "./core/schedule.js";
export {
  type FileInfo,
  hasEnded,
  type NewTask,
  type PendingItem,
  type Resolution,
  type Step,
  type StepStatus,
  type Task,
  type TaskStatus,
} from "./core/task.js";
export type { Usage } from "./core/usage.js";

export interface TaskQuery {
  status?: TaskStatus[];
  /** Each as name:value. */
  label?: string[];
  /** Words that are all in the prompt or the id, in any case. */
  q?: string;
  /** Only tasks that wait with a pending item. */
  pending?: boolean;
  limit?: number;
  next?: string;
}

/** A request with the same key takes effect once. */
interface Repeatable {
  idempotencyKey?: string;
}

export class TenaxClient {
  private readonly transport: Transport;
  readonly knowledge: KnowledgeClient;
  readonly memories: MemoryClient;
  readonly evaluations: EvaluationClient;
  readonly session: SessionClient;
  readonly settings: SettingsClient;
  readonly mcpServers: McpServerClient;
  readonly files: FileClient;
  readonly tokens: TokenClient;

  constructor(options: ClientOptions) {
    this.transport = new Transport(options);
    this.knowledge = new KnowledgeClient(this.transport);
    this.memories = new MemoryClient(this.transport);
    this.evaluations = new EvaluationClient(this.transport);
    this.session = new SessionClient(this.transport);
    this.settings = new SettingsClient(this.transport);
    this.mcpServers = new McpServerClient(this.transport);
    this.files = new FileClient(this.transport);
    this.tokens = new TokenClient(this.transport);
  }

  /** Submits a task, and returns as soon as it is stored. */
  async create(task: TaskRequest, options: Repeatable = {}): Promise<Task> {
    return this.transport.json("POST", "/v1/tasks", await newTaskOf(task), headersOf(options));
  }

  get(id: string): Promise<Task> {
    return this.transport.json("GET", taskPath(id));
  }

  list(query: TaskQuery = {}): Promise<{ tasks: Task[]; next?: string }> {
    return this.transport.json("GET", `/v1/tasks?${queryOf(query)}`);
  }

  send(id: string, text: string, options: Repeatable = {}): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "messages"), { text }, headersOf(options));
  }

  resolve(id: string, pendingId: string, resolution: Resolution, options: Repeatable = {}): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "pending", pendingId), resolution, headersOf(options));
  }

  answer(id: string, pendingId: string, answer: string): Promise<Task> {
    return this.resolve(id, pendingId, { answer });
  }

  /** Says yes to a call, to a plan, or to as much budget again. */
  approve(id: string, pendingId: string, { always }: { always?: boolean } = {}): Promise<Task> {
    return this.resolve(id, pendingId, { approve: true, always });
  }

  deny(id: string, pendingId: string, reason?: string): Promise<Task> {
    return this.resolve(id, pendingId, { approve: false, reason });
  }

  cancel(id: string): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "cancel"));
  }

  resume(id: string): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "resume"));
  }

  pause(id: string): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "pause"));
  }

  retryStep(id: string, stepId: string): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "steps", stepId, "retry"));
  }

  skipStep(id: string, stepId: string): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "steps", stepId, "skip"));
  }

  replan(id: string, text?: string): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "replan"), { text });
  }

  /** Says whether an ended task's result was right. */
  mark(id: string, mark: Omit<Mark, "at">): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "mark"), mark);
  }

  /** The tasks that have all these labels, each as name:value. */
  cancelAll(labels: string[]): Promise<{ cancelled: string[] }> {
    return this.transport.json("POST", `/v1/tasks/cancel?${queryOf({ label: labels })}`);
  }

  fork(id: string, from: { afterEvent?: number; prompt?: string }): Promise<Task> {
    return this.transport.json("POST", taskPath(id, "fork"), from);
  }

  /** Bytes, because a patch keeps the encoding of the files that it changes. */
  async diff(id: string): Promise<Uint8Array> {
    return new Uint8Array(await (await this.transport.request(taskPath(id, "diff"))).arrayBuffer());
  }

  async export(id: string, format: "markdown" | "jsonl"): Promise<string> {
    return (await this.transport.request(`${taskPath(id, "export")}?format=${format}`)).text();
  }

  /** The same as it arrives, for a task too long to hold in memory. */
  async *exportParts(id: string, format: "markdown" | "jsonl"): AsyncGenerator<string> {
    const { body } = await this.transport.request(`${taskPath(id, "export")}?format=${format}`);
    yield* body?.pipeThrough(new TextDecoderStream()) ?? [];
  }

  listAgents(): Promise<AgentList> {
    return this.transport.json("GET", "/v1/agents");
  }

  createSchedule(schedule: NewSchedule): Promise<Schedule> {
    return this.transport.json("POST", "/v1/schedules", schedule);
  }

  listSchedules(): Promise<{ schedules: Schedule[] }> {
    return this.transport.json("GET", "/v1/schedules");
  }

  controlSchedule(id: string, verb: "pause" | "resume" | "trigger"): Promise<Schedule> {
    return this.transport.json("POST", `/v1/schedules/${encodeURIComponent(id)}/${verb}`);
  }

  async removeSchedule(id: string): Promise<void> {
    await this.transport.request(`/v1/schedules/${encodeURIComponent(id)}`, { method: "DELETE" });
  }

  async remove(id: string): Promise<void> {
    await this.transport.request(taskPath(id), { method: "DELETE" });
  }

  /** A file or, with no path, the workspace as a zip. Read it with `text()`, `json()` or `blob()`, or stream its `body`. */
  download(id: string, path?: string): Promise<Response> {
    return this.transport.request(path === undefined ? taskPath(id, "archive") : taskPath(id, "files", path));
  }

  async readFile(id: string, path: string): Promise<Uint8Array> {
    return new Uint8Array(await (await this.transport.request(taskPath(id, "files", path))).arrayBuffer());
  }

  async writeFile(id: string, path: string, content: string | Uint8Array): Promise<void> {
    await this.transport.request(taskPath(id, "files", path), { method: "PUT", body: content });
  }

  /** A page of stored events, oldest first. */
  async history(id: string, query: EventQuery = {}): Promise<StoredEvent[]> {
    const path = `${taskPath(id, "history")}?${queryOf(query)}`;
    return (await this.transport.json<{ events: StoredEvent[] }>("GET", path)).events;
  }

  /** The events after the one with the id `after`, until the task has ended. It throws if the connection breaks. */
  events(id: string, options: Pick<FollowOptions, "after" | "signal"> = {}): AsyncGenerator<StreamedEvent, void> {
    return readEvents(this.transport, id, options);
  }

  /** The same, but it reconnects, and gives each stored event once. It throws for a refusal. */
  follow(id: string, options: FollowOptions = {}): AsyncGenerator<StreamedEvent, void> {
    return new Following(this.transport, id, options).events(options.after);
  }

  /** The task, once it has ended or has a pending item. It reconnects as `follow` does. */
  wait(id: string, options: WaitOptions = {}): Promise<Task> {
    return new Following(this.transport, id, options).wait(options.until);
  }
}

const headersOf = ({ idempotencyKey }: Repeatable): Record<string, string> =>
  idempotencyKey ? { "idempotency-key": idempotencyKey } : {};
