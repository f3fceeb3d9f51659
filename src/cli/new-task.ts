import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../core/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../core/json.js";
import type { NewTask } from "../core/task.js";
import { readText } from "../settings/read-text.js";
import { describeIssues, newTaskSchema } from "../tasks/requests.js";
import { parseBudget, parseLabels, readInputs, textOrStdin } from "./inputs.js";
import type { TaskOptions } from "./task-options.js";

/** Checked here too, so that a slip of the hand starts no server. */
export async function newTaskOf(prompt: string, options: TaskOptions): Promise<NewTask> {
  const { file = [], label = [], budget, allowHost, outputSchema, repo, ...rest } = options;
  const request = {
    ...rest,
    ...(allowHost && { network: { allow: allowHost } }),
    prompt: await textOrStdin(prompt),
    files: await readInputs(file),
    labels: parseLabels(label),
    budget: budget === undefined ? undefined : parseBudget(budget),
    outputSchema: outputSchema === undefined ? undefined : readSchema(outputSchema),
    // The server has another working folder. A URL has a colon before its first slash.
    repo: repo && (existsSync(repo) || !/^[^/]+:/.test(repo)) ? resolve(repo) : repo,
  };
  const checked = newTaskSchema.safeParse(request);
  if (!checked.success) throw new Refusal("invalid", describeIssues(checked.error));
  return request;
}

function readSchema(given: string): JsonObject {
  const schema = tryParseJson(given.trimStart().startsWith("{") ? given : (readText(given, "--output-schema") ?? ""));
  if (isObject(schema)) return schema;
  throw new Refusal("invalid", "--output-schema is not a JSON object. Look for a comment or a stray comma.");
}
