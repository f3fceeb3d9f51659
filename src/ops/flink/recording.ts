// Replays what a real Flink answered, as examples/flink/record.js wrote it down. Nothing is reached, and nothing waits.
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { z } from "zod";
import { objectOf, objectsOf, textOf } from "../../core/json.js";
import { Connection } from "../connection.js";

const MAX_BYTES = 64 * 1024 * 1024;
const ADDRESS = "http://flink.invalid";

/** A sample has the replies, by path, that differ from those before it. A metrics path has all of its values. */
const sampleSchema = z.object({ at: z.number(), replies: z.record(z.string(), z.unknown()) });
const recordingSchema = z.object({ samples: z.tuple([sampleSchema], sampleSchema) });

export interface Clock {
  now(): number;
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

/** Each sleep, however long, moves to the next sample. The clock shows that sample's time, so rates come out true. */
export async function replay(gzipped: Uint8Array): Promise<{ connection: Connection; clock: Clock }> {
  const [first, ...later] = await samplesIn(gzipped);
  let { at, replies } = first;
  const clock: Clock = {
    now: () => at,
    async sleep() {
      const next = later.shift();
      if (!next) throw new Error("The recording of this Flink has no later sample.");
      at = next.at;
      replies = { ...replies, ...next.replies };
    },
  };
  const server = { kind: "flink" as const, name: "default", url: ADDRESS, headers: {} };
  return { connection: new Connection(server, async (url) => answer(replies, new URL(String(url)))), clock };
}

async function samplesIn(gzipped: Uint8Array) {
  try {
    const text = await promisify(gunzip)(gzipped, { maxOutputLength: MAX_BYTES });
    return recordingSchema.parse(JSON.parse(String(text))).samples;
  } catch (cause) {
    throw new Error("This case's `flink` file is not a recording that `npm run flink-demo -- --record` made.", {
      cause,
    });
  }
}

function answer(replies: Record<string, unknown>, { pathname, searchParams }: URL): Response {
  const reply = replies[decodeURIComponent(pathname)] ?? { status: 404, errors: [`Not found: ${pathname}`] };
  const { status, errors } = objectOf(reply);
  if (errors) return Response.json({ errors }, { status: Number(status) });
  if (typeof reply === "string") return new Response(reply);
  return Response.json(pathname.endsWith("/metrics") ? selectMetrics(reply, searchParams) : reply);
}

function selectMetrics(reply: unknown, query: URLSearchParams): unknown[] {
  const [ids, aggregates] = ["get", "agg"].map((name) => query.get(name)?.split(","));
  const metrics = objectsOf(reply);
  if (!ids) return metrics.map(({ id }) => ({ id }));
  const isWanted = ([key]: [string, unknown]) => !aggregates || ["id", "value", ...aggregates].includes(key);
  return metrics
    .filter(({ id, ...values }) => ids.includes(textOf(id)) && Object.keys(values).length > 0)
    .map((metric) => Object.fromEntries(Object.entries(metric).filter(isWanted)));
}
