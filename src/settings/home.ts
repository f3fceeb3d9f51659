// The folder that holds all state. This file loads quickly, because every command needs it.
import {
  accessSync,
  constants,
  linkSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, SetupError } from "../core/errors.js";
import { tryParseJson } from "../core/json.js";

/** What running processes leave in the home, so that others can find them. */
interface Notes {
  server: {
    pid: number;
    url: string;
    model?: string;
    startedAt: number;
    /** When it last wrote the settings file itself, and so had all of it. */
    savedAt?: number;
    /** It lives inside a command, and steps down on SIGUSR2. */
    isTemporary?: boolean;
    hasWorker?: boolean;
  };
  temporal: { port: number; uiPort: number };
}

/** Another process runs this home's embedded Temporal server. */
export class HomeInUse extends SetupError {
  constructor(home: Home) {
    const where = home.readNote("server")?.url;
    super(
      `Tenax is already running in ${home.path}${where ? `, at ${where}` : ""}. Use that one, or set TENAX_HOME to another folder.`,
    );
  }
}

export class Home {
  readonly path: string;

  constructor(path: string | undefined) {
    this.path = resolve(path?.replace(/^~(?=\/|$)/, homedir()) || join(homedir(), ".tenax"));
  }

  file(...names: string[]): string {
    return join(this.path, ...names);
  }

  /** Without symlinks, because sandboxes and the workspace's own checks compare real paths. */
  get tasksDir(): string {
    return join(realpathSync(this.path), "tasks");
  }

  create(): void {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      accessSync(this.path, constants.W_OK);
      mkdirSync(this.tasksDir, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new SetupError(
        `Cannot write to the home ${this.path} (${codeOf(error)}). Set TENAX_HOME to a folder that you can write to.`,
      );
    }
  }

  generated(name: "token" | "host-id" | "gateway-key", bytes: number): string {
    return this.madeOnce(name, () => crypto.getRandomValues(Buffer.alloc(bytes)).toString("hex"));
  }

  /** A private file that is made once, even when two processes ask at the same moment. */
  madeOnce(name: string, make: () => string): string {
    const known = this.read(name);
    if (known) return known;
    const draft = this.file(`${name}.${process.pid}`);
    writeFileSync(draft, `${make()}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, this.file(name));
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    } finally {
      rmSync(draft);
    }
    return this.read(name) ?? "";
  }

  /** A private file, in one step. */
  write(name: string, text: string): void {
    const draft = this.file(`${name}.${process.pid}`);
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, this.file(name));
  }

  read(name: string): string | undefined {
    try {
      return readFileSync(this.file(name), "utf8").trim();
    } catch {
      return undefined;
    }
  }

  readNote<K extends keyof Notes>(name: K): Notes[K] | undefined {
    return tryParseJson(this.read(`${name}.json`) ?? "") as Notes[K] | undefined;
  }

  writeNote<K extends keyof Notes>(name: K, note: Notes[K]): void {
    this.write(`${name}.json`, JSON.stringify(note));
  }

  removeNote(name: keyof Notes): void {
    rmSync(this.file(`${name}.json`), { force: true });
  }
}
