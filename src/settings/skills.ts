// The skills in the user's folders, as the files now stand.
import { readdirSync, realpathSync, type Stats } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../core/errors.js";
import { formatBytes } from "../core/text.js";
import { readText } from "./read-text.js";
import { parseSkill, type Skill } from "./skill-file.js";
import { stampOf, statOf } from "./stamps.js";

const MAX_DEPTH = 6;
const MAX_FOLDERS = 2000;
const MAX_FILE_BYTES = 1024 ** 2;
const NEVER_SKILLS = /^(\.git|\.?venv|node_modules|__pycache__|__MACOSX)$/;
/** A file's clock ticks coarsely, so a second change this soon after the first may leave no trace. */
const TICK_MS = 20;
/** With more files than this to watch, a look is good for a while. */
const MANY = { files: 50, restMs: 1000 };

export interface Shelf {
  /** By name. */
  skills: Skill[];
  /** Why each of the others did not load. */
  faults: string[];
}

export class Skills {
  private last?: Search;

  /** The first folder need not exist. Of two skills with one name, the earlier is used. */
  constructor(private readonly folders: string[]) {}

  /** The same object, at a stat for each skill, until something changes. */
  read(): Shelf {
    if (!this.last?.isCurrent()) this.last = new Search(this.folders);
    return this.last.shelf;
  }
}

class Search {
  readonly shelf: Shelf;
  private readonly stamps: [path: string, stamp: string | undefined][] = [];
  private readonly visited = new Set<string>();
  private readonly byName = new Map<string, Skill>();
  private readonly faults: string[] = [];
  private lookedAt = performance.now();

  /** The home's folder, which holds nothing but skills. */
  private readonly own?: string;

  constructor(roots: string[]) {
    [this.own] = roots;
    for (const [index, root] of roots.entries()) {
      if (this.watch(root)?.isDirectory()) this.search(root);
      else if (index > 0) this.faults.push(`${root}: there is no such folder. Correct folders under [skills].`);
    }
    this.shelf = { skills: [...this.byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), faults: this.faults };
  }

  isCurrent(): boolean {
    if (this.stamps.length > MANY.files && performance.now() < this.lookedAt + MANY.restMs) return true;
    this.lookedAt = performance.now();
    return this.stamps.every(([path, stamp]) => stampOf(statOf(path)) === stamp);
  }

  /** Shallow ones first. What lies in a skill's folder is that skill's, and is not searched. */
  private search(root: string): void {
    const folders = [{ path: root, depth: 0 }];
    for (const [index, { path, depth }] of folders.entries()) {
      if (index === MAX_FOLDERS) {
        this.faults.push(`${root}: only its first ${MAX_FOLDERS} folders were searched. Name those that hold skills.`);
        return;
      }
      try {
        const inner = this.visit(path, depth === 0);
        if (depth < MAX_DEPTH) folders.push(...inner.map((each) => ({ path: each, depth: depth + 1 })));
      } catch (error) {
        this.watch(path);
        this.faults.push(`${path}: it cannot be read (${codeOf(error) ?? messageOf(error)}).`);
      }
    }
  }

  /** Gives the folders to search next. */
  private visit(folder: string, isRoot: boolean): string[] {
    const real = realpathSync(folder);
    if (this.visited.has(real)) return [];
    this.visited.add(real);
    const entries = readdirSync(folder, { withFileTypes: true });
    const file = entries.find((entry) => /^skill\.md$/i.test(entry.name) && !entry.isDirectory());
    if (file) this.load(join(folder, file.name));
    if (file && !isRoot) return [];
    if (!isRoot) this.watch(folder);
    const loose =
      folder === this.own && !file
        ? entries.filter(({ name }) => /^(?!\.|(readme|skill)\.md$).+\.md$/i.test(name))
        : [];
    for (const { name } of loose)
      this.faults.push(
        `${join(folder, name)}:1: a skill is a folder. Move it to ${join(name.slice(0, -3), "SKILL.md")}.`,
      );
    return entries
      .filter((entry) => (entry.isDirectory() || entry.isSymbolicLink()) && !NEVER_SKILLS.test(entry.name))
      .map(({ name }) => join(folder, name))
      .filter((path) => statOf(path)?.isDirectory() ?? true)
      .sort();
  }

  private load(path: string): void {
    const stats = this.watch(path);
    try {
      if (!stats?.isFile()) throw new Error(`${path}:1: it is no file, or a link to one that is not there.`);
      if (stats.size > MAX_FILE_BYTES)
        throw new Error(
          `${path}:1: it is over the limit of ${formatBytes(MAX_FILE_BYTES)}. Move parts to other files.`,
        );
      const skill = parseSkill(path, readText(path, undefined) ?? "");
      const first = this.byName.get(skill.name);
      if (first) first.warnings.push(`${path}:1: it is not used, because ${first.path} has the same name.`);
      else this.byName.set(skill.name, skill);
    } catch (error) {
      this.faults.push(messageOf(error));
    }
  }

  private watch(path: string): Stats | undefined {
    const stats = statOf(path);
    const isFresh = stats && Math.abs(Date.now() - stats.ctimeMs) < TICK_MS;
    this.stamps.push([path, isFresh ? undefined : stampOf(stats)]);
    return stats;
  }
}
