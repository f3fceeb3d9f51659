// The files as they were handed over, byte for byte, in a git directory that commands cannot reach. It names no other
// folder, so it can be copied or moved.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../core/errors.js";
import type { FileChange } from "../../core/repository.js";
import { formatBytes } from "../../core/text.js";
import type { TaskDirs } from "../computer.js";
import { readSetUp } from "../set-up.js";
import { bytesOf, fieldsOf, fromByteString, git, toByteString, withTempDir } from "./git.js";
import { type OuterRules, withIgnoreRules } from "./ignore-rules.js";
import { objectIdOf, type ScannedFile, scan } from "./scan.js";

const BRANCH = "refs/heads/baseline";
const RULES_FILE = "rules.json";
const MAX_PATCH_BYTES = 256 * 1024 ** 2;

/** A file's mode, size and object id, with a space between them. */
type Version = string;
const versionOf = async (file: ScannedFile): Promise<Version> => `${file.mode} ${file.size} ${await objectIdOf(file)}`;

/** With no `file`, it was deleted. */
type Difference = { path: string; file?: ScannedFile };

export async function recordBaseline(dirs: TaskDirs, paths: string[], rules: OuterRules): Promise<void> {
  await initBare(dirs.baseline);
  await writeFile(join(dirs.baseline, RULES_FILE), JSON.stringify(rules));
  await importCommit(dirs.baseline, async function* () {
    for await (const file of scan(dirs.workspace, paths)) yield* writing(rules.prefix, file);
  });
}

export class Baseline {
  private constructor(
    private readonly dirs: TaskDirs,
    private readonly rules: OuterRules,
    private readonly files: Map<string, Version>,
  ) {}

  static async open(dirs: TaskDirs): Promise<Baseline> {
    const rules: OuterRules = JSON.parse(await readFile(join(dirs.baseline, RULES_FILE), "utf8"));
    const files = new Map<string, Version>();
    for (const line of fieldsOf(await git(["--git-dir", dirs.baseline, "ls-tree", "-r", "-l", "-z", BRANCH]))) {
      const tab = line.indexOf("\t");
      const [mode, , id, size] = line.slice(0, tab).split(/ +/);
      files.set(line.slice(tab + 1 + rules.prefix.length), `${mode} ${size} ${id}`);
    }
    return new Baseline(dirs, rules, files);
  }

  /** A file's text as it was handed over. */
  async text(path: string, maxBytes: number): Promise<string | undefined> {
    const [, size, id] = this.files.get(toByteString(path))?.split(" ") ?? [];
    if (!id || Number(size) > maxBytes) return undefined;
    return String(await git(["--git-dir", this.dirs.baseline, "cat-file", "blob", id]));
  }

  changes(): Promise<FileChange[]> {
    return this.compare(async (differences) => {
      const changes: FileChange[] = [];
      for await (const { path, file } of differences) changes.push({ path: fromByteString(path), size: file?.size });
      return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
    });
  }

  /** How the files that differ now stand, so that they can be left out for as long as they stay so. */
  versions(): Promise<[string, Version | null][]> {
    return this.compare(async (differences) => {
      const versions: [string, Version | null][] = [];
      for await (const { path, file } of differences) versions.push([path, file ? await versionOf(file) : null]);
      return versions;
    });
  }

  patch(): Promise<Buffer> {
    const { prefix } = this.rules;
    return withTempDir(async (gitDir) => {
      await initBare(gitDir);
      await mkdir(join(gitDir, "objects/info"), { recursive: true });
      await writeFile(join(gitDir, "objects/info/alternates"), `${join(this.dirs.baseline, "objects")}\n`);
      const base = String(await git(["--git-dir", this.dirs.baseline, "rev-parse", BRANCH])).trim();
      const unchanged = new Map(this.files);
      await this.compare((differences) =>
        importCommit(gitDir, async function* () {
          let bytes = 0;
          for await (const { path, file } of differences) {
            unchanged.delete(path);
            if (!file) continue;
            bytes += file.size;
            if (bytes > MAX_PATCH_BYTES) throw tooLarge(path);
            yield* writing(prefix, file);
          }
          for (const [path, version] of unchanged) {
            const [mode, , id] = version.split(" ");
            yield bytesOf(`M ${mode} ${id} ${quoted(prefix + path)}\n`);
          }
        }),
      );
      return git(["--git-dir", gitDir, "diff-tree", "--patch", "--binary", "--find-renames", base, BRANCH]);
    });
  }

  private async compare<T>(use: (differences: AsyncIterable<Difference>) => Promise<T>): Promise<T> {
    const { files, dirs } = this;
    const leftBySetUp = new Map((await readSetUp(dirs))?.files);
    return withIgnoreRules(this.rules, (rules) => {
      async function* differences(): AsyncGenerator<Difference> {
        const missing = new Set(files.keys());
        for await (const file of scan(dirs.workspace, files.keys(), rules)) {
          const { path, mode, size } = file;
          missing.delete(path);
          const alike = [files.get(path), leftBySetUp.get(path)].filter((each) => each?.startsWith(`${mode} ${size} `));
          if (alike.length === 0 || !alike.includes(await versionOf(file))) yield { path, file };
        }
        for (const path of missing) if (leftBySetUp.get(path) !== null) yield { path };
      }
      return use(differences());
    });
  }
}

const tooLarge = (path: string) =>
  new Refusal(
    "too_large",
    `With ${JSON.stringify(fromByteString(path))}, the changed files are over the limit of ${formatBytes(MAX_PATCH_BYTES)} for a patch. Have the task delete or ignore the large ones.`,
  );

const initBare = (gitDir: string) => git(["init", "--quiet", "--bare", "--template=", "--object-format=sha1", gitDir]);

/** Git's fast-import takes content as it is: no filter or attribute has a say. */
async function importCommit(gitDir: string, commands: () => AsyncIterable<Buffer>): Promise<void> {
  async function* input() {
    yield bytesOf(`commit ${BRANCH}\ncommitter Tenax <> 0 +0000\ndata 0\n`);
    yield* commands();
    yield bytesOf("\ndone\n");
  }
  await git(["--git-dir", gitDir, "fast-import", "--quiet", "--done", "--depth=0"], {
    input: input(),
    config: [
      ["core.compression", "1"],
      ["core.ignoreCase", "false"],
    ],
  });
}

async function* writing(prefix: string, file: ScannedFile): AsyncGenerator<Buffer> {
  yield bytesOf(`M ${file.mode} inline ${quoted(prefix + file.path)}\ndata ${file.size}\n`);
  yield* file.chunks();
}

const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
