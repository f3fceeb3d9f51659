// `tenax eval`, and its verbs that run and show evaluations.
import { Refusal } from "../core/errors.js";
import type { Evaluation } from "../core/evals.js";
import { reportOf } from "../evals/reports/report.js";
import type { Settings } from "../settings/settings.js";
import { type Connection, connect, connectOrServe, connectToRun } from "./connection.js";
import { EvaluationFollower } from "./evaluation-follow.js";
import { checkReportPaths, deliver, exitCodeOfReport, type ReportOptions } from "./evaluation-output.js";
import type { RequestOptions } from "./evaluation-request.js";
import { describeHeading, describeList } from "./evaluation-views.js";
import { EXIT } from "./exit.js";
import { outputColors, print, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

interface RunOptions extends RequestOptions {
  detach?: boolean;
}

export async function run(settings: Settings, path: string, options: RunOptions): Promise<number> {
  checkReportPaths(options);
  const { EvaluationRequest } = await import("./evaluation-request.js");
  const request = await EvaluationRequest.read(path, options);
  const connection = await connectToRun(settings, { detach: options.detach, namesModel: options.model !== undefined });
  const create = ({ client }: Connection) => request.send(client);
  if (!options.detach) return conclude(await new EvaluationFollower(settings, connection).follow(create), options);
  const evaluation = await create(connection);
  if (options.json) printJson(evaluation);
  else print(evaluation.id);
  say(`Follow it with \`tenax eval watch ${evaluation.id}\`.`);
  return evaluation.faults?.length ? EXIT.usage : EXIT.ok;
}

export async function watch(settings: Settings, id: string, options: ReportOptions): Promise<number> {
  checkReportPaths(options);
  const get = ({ client }: Connection) => client.evaluations.get(id);
  const connection = await connect(settings);
  const evaluation = await get(connection).finally(connection.close);
  if (evaluation.status !== "running") return conclude(evaluation, options);
  return conclude(await new EvaluationFollower(settings, await connectOrServe(settings)).follow(get), options);
}

function conclude(end: Evaluation | number, options: ReportOptions): number {
  if (typeof end === "number") return end;
  const report = reportOf([end], options.threshold);
  deliver(report, options);
  return exitCodeOfReport(report);
}

export async function show(settings: Settings, ids: string[], options: ReportOptions): Promise<number> {
  if (ids[0] === ids[1]) throw new Refusal("invalid", "Give two different evaluations to compare.");
  checkReportPaths(options);
  const { client, kind, close } = await connect(settings);
  const evaluations = await Promise.all(ids.map((id) => client.evaluations.get(id))).finally(close);
  const report = reportOf(evaluations, options.threshold);
  deliver(report, options);
  if (kind === "offline") warnIfStalled(evaluations);
  return report.gate ? exitCodeOfReport(report) : EXIT.ok;
}

export function list(settings: Settings, { json }: { json?: boolean }): Promise<number> {
  return withClient(settings, async (client, isOffline) => {
    const { evaluations } = await client.evaluations.list();
    if (json) printJson({ evaluations });
    else if (evaluations.length > 0) print(describeList(outputColors, evaluations));
    else say("No evaluations. Try: tenax eval starter");
    if (isOffline) warnIfStalled(evaluations);
  });
}

export function cancel(settings: Settings, id: string): Promise<number> {
  return withClient(settings, async (client) =>
    print(describeHeading(outputColors, await client.evaluations.cancel(id))),
  );
}

export function remove(settings: Settings, ids: string[]): Promise<number> {
  return withClient(settings, async (client) => {
    // A slip in one id removes nothing.
    for (const id of ids) await client.evaluations.get(id);
    for (const id of new Set(ids)) {
      await client.evaluations.remove(id);
      say(`Removed ${id}, with its tasks.`);
    }
  });
}

function warnIfStalled(evaluations: Evaluation[]): void {
  const open = evaluations.find(({ status }) => status === "running");
  if (open) say(`Tenax is not running, so no trial runs. Go on with \`tenax eval watch ${open.id}\`.`);
}
