// What a task hands back: its answer and its files.

import type { Workspace } from "../computer/workspace.js";
import { ROOT_THREAD } from "../core/entries.js";
import { outputOf } from "../core/output.js";
import type { Outcome } from "../core/protocol.js";
import type { FileInfo } from "../core/task.js";
import type { TaskRecord, TaskState } from "../core/task-record.js";
import { claimOf } from "./briefs.js";
import type { Dependencies } from "./dependencies.js";

const MAX_FILES = 200;
const MAX_LOOKED_AT = 50_000;
const FEW_LINES = 10;
const FEW_LINES_CHARS = 1500;

export async function resultOf(
  { journal, machine }: Dependencies,
  task: TaskRecord,
  outcome: Outcome,
): Promise<Pick<TaskState, "answer" | "output" | "files" | "checkFilesChanged">> {
  const { workspace } = machine(task.id);
  const claim = await claimOf(journal, task.id, ROOT_THREAD, outcome.claimTurn);
  const files = await filesOf(workspace, claim?.files ?? [], Date.parse(task.spec.createdAt));
  if (outcome.status !== "completed") return { answer: claim?.answer, files };

  const found = claim && task.spec.outputSchema && (await outputOf(claim, task.spec.outputSchema));
  if (found && "output" in found)
    return { answer: claim.answer ?? JSON.stringify(found.output), output: found.output, files };

  const lastStep = task.state.plan?.steps.at(-1);
  const answer =
    claim?.answer ??
    (lastStep && (await claimOf(journal, task.id, lastStep.thread, lastStep.claimTurn)))?.answer ??
    (files.length > 0 ? `Done. See ${files[0]?.path}.` : "Done.");
  const isLong = answer.split("\n").length > FEW_LINES || answer.length > FEW_LINES_CHARS;
  if (isLong && !claim?.files?.length) {
    const saved = await saveAnswer(workspace, `${answer}\n`);
    return { answer, files: [saved, ...files.filter(({ path }) => path !== saved.path)] };
  }
  return { answer, files };
}

/** The named files first, then whatever else the task made or changed. */
async function filesOf(workspace: Workspace, named: string[], since: number): Promise<FileInfo[]> {
  const sizes = new Map<string, number>();
  for (const path of named) {
    const entry = await workspace.stat(path).catch(() => undefined);
    if (entry) sizes.set(entry.path, entry.size);
  }
  let looked = 0;
  for await (const entry of workspace.walk()) {
    if (sizes.size >= MAX_FILES || ++looked > MAX_LOOKED_AT) break;
    if (!entry.isFolder && entry.modifiedAt > since + 1) sizes.set(entry.path, entry.size);
  }
  return [...sizes].map(([path, size]) => ({ path, size }));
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
