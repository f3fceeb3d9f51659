// Git decides what is ignored, in a folder of Tenax's own that holds nothing but copies of the rules.
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { bytesOf, git, startGit, toByteString, withTempDir } from "./git.js";

/** The rules that are not among the workspace's files, as byte strings. */
export interface OuterRules {
  /** Where the workspace lies in its repository: nothing, or a folder with a slash at its end. */
  prefix: string;
  /** The user's global rules, and the repository's info/exclude. */
  excludes: string;
  /** The .gitignore of each folder above the workspace. */
  above: Record<string, string>;
}

export interface IgnoreRules {
  /** A folder's rules must be added before anything in it is asked about. */
  add(folder: string, rules: Buffer): Promise<void>;
  ignored(entries: { path: string; isFolder: boolean }[]): Promise<Set<string>>;
}

const FIELDS_AN_ANSWER = 4;

export function withIgnoreRules<T>(outer: OuterRules, use: (rules: IgnoreRules) => Promise<T>): Promise<T> {
  return withTempDir(async (cwd) => {
    const at = (path: string) => bytesOf(`${toByteString(cwd)}/${path}`);
    const write = async (folder: string, name: string, rules: Buffer) => {
      await mkdir(at(folder), { recursive: true });
      await writeFile(at(folder + name), rules);
    };
    await git(["init", "--quiet", "--template="], { cwd });
    await write(".git/info/", "exclude", bytesOf(outer.excludes));
    for (const [folder, rules] of Object.entries(outer.above)) await write(folder, ".gitignore", bytesOf(rules));

    const child = startGit(["check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching"], { cwd });
    const closed = once(child, "close");
    child.stdin.on("error", () => {});
    child.stderr.resume();
    const output = child.stdout.setEncoding("latin1")[Symbol.asyncIterator]();
    const ignored: IgnoreRules["ignored"] = async (entries) => {
      // A rule that ends in a slash holds only for what git finds to be a folder.
      for (const { path, isFolder } of entries) if (isFolder) await mkdir(at(outer.prefix + path), { recursive: true });
      child.stdin.write(bytesOf(entries.map(({ path }) => `./${outer.prefix}${path}\0`).join("")));
      const fields = [""];
      while (fields.length <= entries.length * FIELDS_AN_ANSWER) {
        const { done, value } = await output.next();
        if (done) throw new Error("git check-ignore ended early.");
        fields.push(...`${fields.pop()}${value}`.split("\0"));
      }
      const isIgnored = (index: number) => /^[^!]/.test(fields[index * FIELDS_AN_ANSWER + 2] ?? "");
      return new Set(entries.filter((_, index) => isIgnored(index)).map(({ path }) => path));
    };
    try {
      return await use({ add: (folder, rules) => write(outer.prefix + folder, ".gitignore", rules), ignored });
    } finally {
      child.stdout.destroy();
      child.kill();
      await closed;
    }
  });
}
