// Each edit is written down, with the hashes before and after, before the file is touched. A retry can then tell
// whether it happened, and the same records are the thread's undo stack.

import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../computer/hash.js";
import { Workspace } from "../computer/workspace.js";
import { Refusal, unlessGone } from "../core/errors.js";
import type { Observation, ToolContext } from "./tool.js";

export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** A missing hash stands for a file that does not exist. */
interface EditRecord {
  path: string;
  before?: string;
  after?: string;
  isUndo?: boolean;
  report: string;
}

export interface Edit {
  content: Buffer | undefined;
  report: string;
  isUndo?: boolean;
}

type Make = (current: Buffer | undefined) => Promise<Edit>;

const diffOf = async (path: string, before?: Buffer, after?: Buffer) =>
  (await import("./edit-diff.js")).diffOf(path, before, after);

const hashOf = (content: Buffer | undefined) => content && sha256(content);

/** Parallel steps take turns at a file, so that neither overwrites the other's edit. */
const turns = new Map<string, Promise<unknown>>();

export class EditLog {
  private readonly dir: string;
  private readonly store: Workspace;

  constructor(private readonly context: Pick<ToolContext, "call" | "machine">) {
    this.dir = join(context.machine.dirs.edits, context.call.thread);
    this.store = new Workspace(this.dir);
  }

  async apply(givenPath: string, make: Make): Promise<Observation> {
    const { workspace } = this.context.machine;
    const path = await workspace.resolve(givenPath);
    const key = join(workspace.root, path);
    const run = () => this.applyNow(path || ".", make);
    const mine = (turns.get(key) ?? Promise.resolve()).then(run, run);
    turns.set(key, mine);
    return mine.finally(() => turns.get(key) === mine && turns.delete(key));
  }

  /** The diff that `apply` would give now, unless that is only a part of the change. It writes nothing. */
  async preview(givenPath: string, make: Make): Promise<string | undefined> {
    const { workspace } = this.context.machine;
    const path = await workspace.resolve(givenPath);
    const current = await workspace.read(path, MAX_FILE_BYTES).catch(unlessGone);
    const { text, isWhole } = await diffOf(path, current, (await make(current)).content);
    return isWhole ? text : undefined;
  }

  /** The edit that takes back this thread's latest one that still stands. */
  async undo(givenPath: string, current: Buffer | undefined): Promise<Edit> {
    const path = await this.context.machine.workspace.resolve(givenPath);
    const stack: EditRecord[] = [];
    for (const name of (await readdir(this.dir)).filter((each) => each.endsWith(".json")).sort()) {
      const record: EditRecord = JSON.parse(await readFile(join(this.dir, name), "utf8"));
      if (record.path === path && record.isUndo) stack.pop();
      else if (record.path === path) stack.push(record);
    }
    const last = stack.at(-1);
    if (!last) throw new Refusal("invalid", `You have no edit of ${path} to undo.`);
    if (last.after !== hashOf(current))
      throw new Refusal("conflict", `${path} has changed since your last edit, and an undo would lose that change.`);
    const content = await this.contentBefore(last);
    return {
      content,
      isUndo: true,
      report: content ? `Undid the last edit of ${path}.` : `Removed ${path}, which you had created.`,
    };
  }

  private async contentBefore({ before }: EditRecord): Promise<Buffer | undefined> {
    return before === undefined ? undefined : readFile(join(this.dir, before));
  }

  private async applyNow(path: string, make: Make): Promise<Observation> {
    const { machine, call } = this.context;
    const name = `${String(call.turn).padStart(9, "0")}-${String(call.position).padStart(3, "0")}.json`;
    await mkdir(this.dir, { recursive: true });
    // The file is read first: if another attempt has changed it, that attempt's record is there to be found.
    const current = await machine.workspace.read(path, MAX_FILE_BYTES).catch(unlessGone);
    const before = hashOf(current);
    const written = await this.store.read(name, MAX_FILE_BYTES).catch(unlessGone);
    const earlier: EditRecord | undefined = written && JSON.parse(String(written));
    if (earlier && earlier.after === before)
      return { text: earlier.report, diff: (await diffOf(path, await this.contentBefore(earlier), current)).text };
    if (earlier && earlier.before !== before) {
      return {
        isError: true,
        text: `Outcome unknown: this edit was interrupted, and ${path} has changed since. View it before you go on.`,
      };
    }

    const { content, report, isUndo } = await make(current);
    if (current && before) await this.store.write(before, current);
    await this.store.write(
      name,
      JSON.stringify({ path, before, after: hashOf(content), isUndo, report } satisfies EditRecord),
    );
    await (content ? machine.workspace.write(path, content) : machine.workspace.remove(path));
    return { text: report, diff: (await diffOf(path, current, content)).text };
  }
}
