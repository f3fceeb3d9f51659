// A client of the HTTP API. It loads none of the server's code.

import { createParser } from "eventsource-parser";
import { EvaluationClient } from "./client/evaluations.js";
import { FileClient } from "./client/files.js";
import { KnowledgeClient } from "./client/knowledge.js";
import { McpServerClient } from "./client/mcp-servers.js";
import { MemoryClient } from "./client/memories.js";
import { SessionClient } from "./client/session.js";
import { SettingsClient } from "./client/settings.js";
import { type ClientOptions, queryOf, Transport, taskPath } from "./client/transport.js";
import type { AgentList } from "./core/agents.js";
import type { EventQuery, StoredEvent, StreamedEvent } from "./core/events.js";
import type { NewSchedule, Schedule } from "./core/schedule.js";
import type { Mark, NewTask, Resolution, Task, TaskStatus } from "./core/task.js";

export { ApiError, type ClientOptions } from "./client/transport.js";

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

  constructor(options: ClientOptions) {
    this.transport = new Transport(options);
    this.knowledge = new KnowledgeClient(this.transport);
    this.memories = new MemoryClient(this.transport);
    this.evaluations = new EvaluationClient(this.transport);
    this.session = new SessionClient(this.transport);
    this.settings = new SettingsClient(this.transport);
    this.mcpServers = new McpServerClient(this.transport);
    this.files = new FileClient(this.transport);
  }

  create(task: NewTask, options: Repeatable = {}): Promise<Task> {
    return this.transport.json("POST", "/v1/tasks", task, headersOf(options));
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
  async *events(id: string, { after = 0, signal }: { after?: number; signal?: AbortSignal } = {}) {
    const response = await this.transport.request(taskPath(id, "events"), {
      headers: { "last-event-id": String(after) },
      signal,
    });
    const parsed: StreamedEvent[] = [];
    const parser = createParser({
      onEvent: (message) => parsed.push({ id: Number(message.id) || undefined, event: JSON.parse(message.data) }),
    });
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      parser.feed(text);
      yield* parsed.splice(0);
    }
  }
}

const headersOf = ({ idempotencyKey }: Repeatable): Record<string, string> =>
  idempotencyKey ? { "idempotency-key": idempotencyKey } : {};
