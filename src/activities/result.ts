// What a task hands back: its answer and its files.

import { Baseline } from "../computer/repository/baseline.js";
import { readSetUp } from "../computer/set-up.js";
import type { Workspace } from "../computer/workspace.js";
import { checkFilesAmong } from "../core/check-files.js";
import { ROOT_THREAD } from "../core/entries.js";
import { messageOf } from "../core/errors.js";
import { tryParseJson } from "../core/json.js";
import { outputInWords } from "../core/output.js";
import type { Outcome } from "../core/protocol.js";
import type { FileInfo } from "../core/task.js";
import type { TaskRecord, TaskState } from "../core/task-record.js";
import { outputOfTask } from "../settings/output-schema.js";
import { isDiskFull } from "../store/disk.js";
import { claimOf } from "./briefs.js";
import type { Dependencies } from "./dependencies.js";
import { tell } from "./notices.js";

const MAX_FILES = 200;
const MAX_LOOKED_AT = 50_000;
const MAX_SCRIPT_BYTES = 256 * 1024;
const NO_MORE_CALLS = "No more calls came. The next one goes on with these files.";
const FEW_LINES = 10;
const FEW_LINES_CHARS = 1500;

export async function resultOf(
  dependencies: Dependencies,
  task: TaskRecord,
  outcome: Outcome,
): Promise<Pick<TaskState, "answer" | "output" | "hasGivenOutput" | "files" | "checkFilesChanged">> {
  const { journal, machine } = dependencies;
  const { workspace, dirs } = machine(task.id);
  const claim = await claimOf(journal, task.id, ROOT_THREAD, outcome.claimTurn);
  const { changed, checkFilesChanged } = task.spec.repo
    ? await repositoryChanges(dependencies, task)
    : {
        changed: newerThan(workspace, Math.max(Date.parse(task.spec.createdAt), (await readSetUp(dirs))?.endedAt ?? 0)),
        checkFilesChanged: undefined,
      };
  const files = await filesOf(workspace, claim?.files ?? [], changed);
  if (outcome.status !== "completed") return { answer: claim?.answer, files, checkFilesChanged };
  if (task.spec.isDirected) return { answer: NO_MORE_CALLS, files };

  const found = claim && outputOfTask(task, claim);
  if (found && "output" in found) {
    const { output } = found;
    if (!task.spec.isOutputOfAgent)
      return { answer: claim.answer ?? JSON.stringify(output), output, files, checkFilesChanged };
    const answer = claim.answer && !isOnlyJson(claim.answer) ? claim.answer : outputInWords(output);
    return { answer, output, hasGivenOutput: true, files, checkFilesChanged };
  }

  const lastStep = task.state.plan?.steps.at(-1);
  const answer =
    claim?.answer ??
    (lastStep && (await claimOf(journal, task.id, lastStep.thread, lastStep.claimTurn)))?.answer ??
    (files.length > 0 ? `Done. See ${files[0]?.path}.` : "Done.");
  const isLong = answer.split("\n").length > FEW_LINES || answer.length > FEW_LINES_CHARS;
  if (isLong && !claim?.files?.length && !task.spec.repo) {
    const saved = await saveAnswer(workspace, `${answer}\n`);
    return { answer, files: [saved, ...files.filter(({ path }) => path !== saved.path)] };
  }
  return { answer, files, checkFilesChanged };
}

const isOnlyJson = (text: string) => typeof tryParseJson(text.trim().replace(/^```\w*|```$/g, "")) === "object";

/** The named files first, then whatever else the task made or changed. */
async function filesOf(
  workspace: Workspace,
  named: string[],
  changed: Iterable<FileInfo> | AsyncIterable<FileInfo>,
): Promise<FileInfo[]> {
  const sizes = new Map<string, number>();
  for (const path of named) {
    const entry = await workspace.stat(path).catch(() => undefined);
    if (entry) sizes.set(entry.path, entry.size);
  }
  for await (const { path, size } of changed) {
    if (sizes.size >= MAX_FILES) break;
    sizes.set(path, size);
  }
  return [...sizes].map(([path, size]) => ({ path, size }));
}

async function* newerThan(workspace: Workspace, since: number): AsyncGenerator<FileInfo> {
  let looked = 0;
  for await (const entry of workspace.walk()) {
    if (++looked > MAX_LOOKED_AT) return;
    if (!entry.isFolder && entry.modifiedAt > since + 1) yield entry;
  }
}

async function repositoryChanges(
  { journal, machine }: Dependencies,
  task: TaskRecord,
): Promise<{ changed: FileInfo[]; checkFilesChanged?: string[] }> {
  const { workspace, dirs } = machine(task.id);
  const { check } = task.spec;
  try {
    const baseline = await Baseline.open(dirs);
    const changes = await baseline.changes();
    const changed = changes.flatMap(({ path, size }) => (size === undefined ? [] : { path, size }));
    if (check === undefined) return { changed };
    const found = await checkFilesAmong(
      changes.map(({ path }) => path),
      check,
      {
        before: (path) => baseline.text(path, MAX_SCRIPT_BYTES),
        after: (path) => workspace.read(path, MAX_SCRIPT_BYTES).then(String, () => undefined),
      },
    );
    return { changed, checkFilesChanged: found.slice(0, MAX_FILES) };
  } catch (error) {
    if (isDiskFull(error)) throw error;
    // The task must be able to end, whatever it has made of its workspace.
    await tell(journal, task, ROOT_THREAD, [`The changes to the repository could not be listed. ${messageOf(error)}`]);
    return { changed: [] };
  }
}

/** Never over another file, and never twice. */
async function saveAnswer(workspace: Workspace, text: string): Promise<FileInfo> {
  const content = Buffer.from(text);
  for (let number = 1; ; number++) {
    const path = number === 1 ? "answer.md" : `answer-${number}.md`;
    const isFree = await workspace.stat(path).then(
      (entry) => !entry,
      () => false,
    );
    if (isFree) await workspace.write(path, content);
    const isThere =
      isFree ||
      (await workspace.read(path, content.length).then(
        (found) => found.equals(content),
        () => false,
      ));
    if (isThere) return { path, size: content.length };
  }
}
