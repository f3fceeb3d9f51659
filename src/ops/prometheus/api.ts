// Prometheus's HTTP API: its envelope, and what can come in its place.
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import { type Connection, isRefusal, type OpsRequest } from "../connection.js";

const MAX_WARNINGS = 5;

const envelope = z.object({
  status: z.enum(["success", "error"]),
  data: z.unknown().optional(),
  error: z.string().catch("it gave no reason"),
  warnings: z.array(z.string()).catch([]),
  infos: z.array(z.string()).catch([]),
});

export const labelsSchema = z.record(z.string(), z.string()).catch({});
export type Labels = z.output<typeof labelsSchema>;

export const serverArgument = { server: z.string().optional().describe("needed only if there are several") };

/** `warnings` are lines for the digest. */
export async function ask<Data>(
  connection: Connection,
  path: string,
  request: OpsRequest,
  schema: z.ZodType<Data>,
): Promise<{ data: Data; warnings: string[] }> {
  const { status, text } = await connection.read(`/api/v1/${path}`, request);
  if (isRefusal(status)) throw connection.refusedAccess(status);
  const reply = envelope.safeParse(tryParseJson(text)).data;
  if (reply?.status === "error")
    throw new Refusal("invalid", `${connection.label} gave an error: ${oneLine(reply.error, 500)}`);
  const data = schema.safeParse(reply?.data).data;
  if (!reply || data === undefined) {
    const fix = status < 500 ? " A person should check its url, with any path prefix, and its login." : "";
    throw new Error(
      `${connection.label} did not answer as Prometheus does, so nothing is known (HTTP ${status}: ${JSON.stringify(oneLine(text, 150))}).${fix}`,
    );
  }
  const warnings = [
    ...reply.warnings.map((text) => `Prometheus warns, so this may be incomplete: ${oneLine(text, 300)}`),
    ...reply.infos.map((text) => `Prometheus notes: ${oneLine(text, 300)}`),
  ];
  return { data, warnings: warnings.slice(0, MAX_WARNINGS) };
}

/** As PromQL writes a series, so that it can be pasted into a query. */
export function selectorOf({ __name__: name = "", ...labels }: Labels): string {
  const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
  return name && pairs.length === 0 ? name : `${name}{${pairs.join(", ")}}`;
}

/** The first lines that fit, and a count of the others. */
export function firstLines(lines: string[], max: number, maxChars: number, advice = ""): string[] {
  let room = maxChars;
  const shown = lines.slice(0, max).filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
  return shown.length < lines.length ? [...shown, `… and ${lines.length - shown.length} more.${advice}`] : shown;
}
