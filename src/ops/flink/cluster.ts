// One Flink cluster's REST API, for reading only.
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { objectOf, tryParseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import { type Connection, isRefusal, type OpsRequest } from "../connection.js";
import type { Clock } from "./recording.js";
import { deepestCause } from "./stack-trace.js";

const ID = "[0-9a-f]{32}";
const PROCESS = "(jobmanager|taskmanagers/(?!\\.)[\\w.%~-]+)";

/** "GET only" would not do: a GET of a job's `yarn-cancel` ends it. */
const ALLOWED = [
  "config|overview|taskmanagers|jobmanager/config|jobs/overview",
  `${PROCESS}/(metrics|log|thread-dump)`,
  `jobs/${ID}(/exceptions|/metrics)?`,
  `jobs/${ID}/checkpoints(/config|/details/\\d+(/subtasks/${ID})?)?`,
  `jobs/${ID}/vertices/${ID}(/backpressure|/subtasks/metrics)?`,
].map((paths) => new RegExp(`^/(${paths})$`));

export const REAL_CLOCK: Clock = { now: Date.now, sleep: (ms, signal) => setTimeout(ms, undefined, { signal }) };

/** Flink sends numbers, numbers as text, and "NaN". */
export const measured = z
  .union([z.number(), z.string().min(1).transform(Number)])
  .pipe(z.number())
  .optional()
  .catch(undefined);

const settingsSchema = z.array(z.object({ key: z.string(), value: z.string().catch("") }));
const metricsSchema = z.array(z.object({ id: z.string(), value: measured }));

/** It lasts for one tool call. */
export class Cluster {
  private settings?: Promise<z.output<typeof settingsSchema> | undefined>;

  constructor(
    readonly connection: Connection,
    readonly clock: Clock,
    readonly signal: AbortSignal,
  ) {}

  get name(): string {
    return this.connection.server.name;
  }

  async get<T>(path: string, schema: z.ZodType<T>, query?: OpsRequest["query"]): Promise<T> {
    const { status, text } = await this.connection.read(allowed(path), { query, signal: this.signal });
    const value = tryParseJson(text);
    if (status !== 200 || objectOf(value).errors) throw this.failure(path, status, text);
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    throw new Error(
      `${this.connection.label} answered ${path} with something that is not Flink's: ${oneLine(text, 120) || "nothing"}. A person should check its url and login.`,
    );
  }

  /** For logs, which come only whole. */
  async stream(path: string): Promise<AsyncIterable<Uint8Array> | Uint8Array[]> {
    const request = { signal: this.signal, headers: { accept: "*/*" } };
    const response = await this.connection.open(allowed(path), request);
    if (response.status !== 200)
      throw this.failure(path, response.status, await this.connection.text(response, request));
    return response.body ?? [];
  }

  /** Only those that have a value. */
  async metrics(owner: string, ids: string[]): Promise<Map<string, number>> {
    const found = await this.get(`${owner}/metrics`, metricsSchema, { get: ids.join(",") });
    return new Map(found.flatMap(({ id, value }) => (value === undefined ? [] : [[id, value]])));
  }

  /** `undefined` where it has its default, or a proxy hides the configuration. */
  async setting(key: string): Promise<string | undefined> {
    this.settings ??= this.get("/jobmanager/config", settingsSchema).catch(() => undefined);
    return (await this.settings)?.find((each) => each.key === key)?.value;
  }

  /** A request for metrics is answered from the old store, and only starts its refresh. */
  async refreshMetrics(): Promise<void> {
    await this.metrics("/jobmanager", ["numRunningJobs"]);
    await this.clock.sleep(1500, this.signal);
  }

  private failure(path: string, status: number, text: string): Error {
    if (isRefusal(status)) return this.connection.refusedAccess(status);
    const errors = objectOf(tryParseJson(text)).errors;
    const reason = Array.isArray(errors) ? deepestCause(errors.join("\n")).text : oneLine(text, 200);
    const message = `${this.connection.label} answered ${path} with an error (HTTP ${status}): ${reason}`;
    return status === 404 ? new Refusal("not_found", message) : new Error(message);
  }
}

function allowed(path: string): string {
  if (ALLOWED.some((paths) => paths.test(path))) return path;
  throw new Refusal("forbidden", `${oneLine(path, 200)} is not among the paths of Flink that Tenax reads.`);
}
