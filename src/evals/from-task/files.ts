// The files of a case that is made from a task, as the task's snapshots have them.

import { isUtf8 } from "node:buffer";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "../../computer/shell.js";
import { bytesOf, type FileNode, sizeOf, type TreeNode } from "../../computer/snapshots/pack.js";
import type { EvalCase } from "../../core/evals.js";
import type { TaskRecord } from "../../core/task-record.js";
import { formatBytes, oneLine } from "../../core/text.js";
import type { OpenSnapshot } from "../../files/task-folders.js";
import type { OpenHome } from "../../tasks/open-home.js";
import { FILE_LIMITS } from "../suites/files.js";

type Files = NonNullable<EvalCase["files"]>;
type Nodes = Map<string, TreeNode>;

const OWN = /^\.tenax(\/|$)|(^|\/)\.git(\/|$)/;

const named = (paths: string[]) => oneLine(paths.join(", "), 300);

/** What a person should know of the files goes to `notes`. */
export class CaseFiles {
  constructor(
    private readonly home: OpenHome,
    private readonly task: TaskRecord,
    private readonly notes: string[],
  ) {}

  /** A repository is copied if it fits, because the real one will soon have the task's own work in it. */
  async inputs(): Promise<Pick<EvalCase, "files" | "repo" | "setup">> {
    const { inputs, repo, setup } = this.task.spec;
    const given = inputs.map(({ path }) => path);
    const all = await this.snapshotAt(1);
    const nodes = new Map([...(all?.tree ?? [])].filter(([path, { kind }]) => kind !== "folder" && !OWN.test(path)));
    const bytes = [...nodes.values()].reduce((sum, node) => sum + sizeOf(node), 0);
    if (!all || nodes.size > FILE_LIMITS.files || bytes > FILE_LIMITS.bytes) {
      if (repo)
        this.notes.push(
          `The repository is not copied, because it ${all ? "is too large" : "has no snapshot"}. A trial gets ${repo.source} as it is then: point repo at a copy that lacks this task's work.`,
        );
      const files = await this.read(1, given.slice(0, FILE_LIMITS.files), FILE_LIMITS.bytes);
      return { files, repo: repo?.source, setup };
    }

    if (repo) this.notes.push("The repository's files are copied as they were handed over, without their git history.");
    const pathsOf = (holds: (node: TreeNode) => boolean) =>
      [...nodes].flatMap(([path, node]) => (holds(node) ? path : []));
    const files = await this.readNodes(all, nodes);
    // A case's files have no modes, and none is a link.
    const programs = pathsOf((node) => node.kind === "file" && (node.mode & 0o100) > 0);
    const restoring = [
      ...(programs.length > 0 ? [`chmod +x ${programs.map((path) => quote(`./${path}`)).join(" ")}`] : []),
      ...(setup === undefined ? [] : [setup]),
    ];
    const links = pathsOf(({ kind }) => kind === "link");
    if (links.length > 0) this.notes.push(`These links are left out, so make them in setup: ${named(links)}.`);
    return { files, setup: restoring.join("\n") || undefined };
  }

  /** These files as they were at an event, as far as `room` goes. Where no snapshot has one, it is as it is now. */
  async read(event: number, paths: string[], room: number): Promise<Files> {
    const snapshot = paths.length > 0 ? await this.snapshotAt(event) : undefined;
    const workspace = await this.home.files.workspace(this.task.id);
    const files: Files = [];
    let left = room;
    for (const path of paths) {
      const node = snapshot?.tree.get(path);
      const now = node ? undefined : await workspace.stat(path).catch(() => undefined);
      const size = node ? sizeOf(node) : now?.size;
      if (size === undefined || size > left) {
        const cause = size === undefined ? "is gone" : `has ${formatBytes(size)}, which is more than there is room for`;
        this.notes.push(`${path} is left out, because it ${cause}.`);
        continue;
      }
      left -= size;
      if (snapshot && node) files.push(...(await this.readNodes(snapshot, new Map([[path, node]]))));
      else files.push(...this.masked(path, await workspace.read(path, size)));
      if (now && (event > 1 ? !snapshot : now.modifiedAt > Date.parse(this.task.spec.createdAt) + 1))
        this.notes.push(`${path} has no snapshot, and is as the task left it. Undo what the task changed in it.`);
    }
    return files;
  }

  /** A path that a model wrote, as a snapshot has it. */
  async resolve(path: string): Promise<string> {
    return (await this.home.files.workspace(this.task.id)).resolve(path).catch(() => path);
  }

  /** Its paths are text. */
  private async snapshotAt(event: number): Promise<OpenSnapshot | undefined> {
    const snapshot = await this.home.journal.historyOf(this.task.id).snapshotAt(event);
    const kept = snapshot && "id" in snapshot && (await this.home.files.snapshot(this.task.id, snapshot.id));
    if (!kept) return undefined;
    return { ...kept, tree: new Map([...kept.tree].map(([path, node]) => [String(bytesOf(path)), node])) };
  }

  private async readNodes(snapshot: OpenSnapshot, nodes: Nodes): Promise<Files> {
    const wanted = [...nodes].filter((each): each is [string, FileNode] => each[1].kind === "file");
    const folder = await mkdtemp(join(tmpdir(), "tenax-case-"));
    try {
      const flat = new Map(wanted.map(([, node], index) => [String(index), { ...node, mode: 0o600 }]));
      await snapshot.unpack(flat, folder);
      const files: Files = [];
      for (const [index, [path]] of wanted.entries())
        files.push(...this.masked(path, await readFile(join(folder, String(index)))));
      return files;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** A workspace, unlike the journal, is not masked. */
  private masked(path: string, bytes: Buffer): Files {
    const encoding = isUtf8(bytes) ? "utf8" : "latin1";
    const text = bytes.toString(encoding);
    const masked = this.home.journal.redact(text);
    if (masked !== text) this.notes.push(`A secret in ${path} is masked, so the file is not as it was.`);
    return [{ path, base64: Buffer.from(masked, encoding).toString("base64") }];
  }
}
