// A command that outlives the worker that started it. All that is known of it is in its folder:
//   claim   a link to the wrapper's process id, made by the wrapper itself, atomically
//   alive.N a FIFO that wrapper N holds open, which tells life from death without trusting a process id
//   stdout, stderr, exit, stopped
import { spawn } from "node:child_process";
import { closeSync, constants, existsSync, lstatSync, openSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ignoring } from "../core/errors.js";
import { sha256 } from "./hash.js";
import { kill, killMarked } from "./processes.js";

const WRAPPER = `
job=$1; shift
mkfifo "$job/alive.$$" && exec 9<>"$job/alive.$$" && ln -s $$ "$job/claim" || exit 0
"$@" <"$job/stdin" >"$job/stdout" 2>"$job/stderr" 9>&-
echo $? >"$job/exit"`;

/** Claims a job so that it can never start. */
const NOBODY = "nobody";

export type StopReason = "timeout" | "cancelled" | "killed" | "flood";

export type JobState =
  | { phase: "unclaimed" }
  | { phase: "running" }
  | { phase: "exited"; code: number }
  | { phase: "stopped"; reason: StopReason }
  /** Its wrapper died without a word, as when the machine goes down. */
  | { phase: "lost" };

export interface JobCommand {
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  stdin: string;
}

export class Job {
  /** Settles when a wrapper that this process started ends, which spares short commands the polling. */
  private wrapperEnded?: Promise<void>;

  constructor(readonly dir: string) {}

  get id(): string {
    return basename(this.dir);
  }

  spool(stream: "stdout" | "stderr"): string {
    return join(this.dir, stream);
  }

  get outputBytes(): number {
    const size = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    return size(this.spool("stdout")) + size(this.spool("stderr"));
  }

  get startedAt(): number | undefined {
    return lstatSync(join(this.dir, "claim"), { throwIfNoEntry: false })?.mtimeMs;
  }

  get state(): JobState {
    if (this.startedAt === undefined) return { phase: "unclaimed" };
    // Life is looked at first: a wrapper writes the exit code before it dies.
    const alive = this.isAlive();
    const reason = this.read("stopped");
    if (reason) return alive ? { phase: "running" } : { phase: "stopped", reason: reason as StopReason };
    const code = this.read("exit");
    if (code) return { phase: "exited", code: Number(code) };
    return { phase: alive ? "running" : "lost" };
  }

  /** Starts the job unless it was claimed. Of any number of callers, in any processes, one wins. `confirm` may refuse. */
  async start({ argv, env, cwd, stdin }: JobCommand, confirm?: () => Promise<void>): Promise<void> {
    if (this.startedAt !== undefined) return;
    await mkdir(this.dir, { recursive: true });
    // Every caller has the same input. Writing over it in place never shows a running job a shorter one.
    await writeFile(join(this.dir, "stdin"), stdin, { flag: constants.O_CREAT | constants.O_WRONLY });
    await confirm?.();
    const wrapper = spawn("/bin/sh", ["-c", WRAPPER, "tenax-job", this.dir, ...argv], {
      cwd,
      env: { ...env, TENAX_JOB: `${markOf(dirname(this.dir))}${this.id}` },
      detached: true,
      stdio: "ignore",
    });
    wrapper.unref();
    let ended = false;
    this.wrapperEnded = new Promise<void>((resolve, reject) =>
      wrapper.once("exit", () => resolve()).once("error", reject),
    ).finally(() => {
      ended = true;
      this.wrapperEnded = undefined;
    });
    while (this.startedAt === undefined) {
      if (ended) throw new Error(`The wrapper of job ${this.id} could not start.`);
      await this.pause(2);
    }
  }

  /** Waits for `ms`, or less if the job is seen to end. */
  async pause(ms: number, signal?: AbortSignal): Promise<void> {
    const nap = sleep(ms, undefined, { signal }).catch(ignoring("ABORT_ERR"));
    await (this.wrapperEnded ? Promise.race([nap, this.wrapperEnded]) : nap);
  }

  /** Makes sure that a job which has not started never will. */
  async forbid(): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    await symlink(NOBODY, join(this.dir, "claim")).catch(ignoring("EEXIST"));
  }

  /** Kills the job and all that it started. */
  async stop(reason: StopReason): Promise<void> {
    await this.forbid();
    if (this.state.phase !== "running") return;
    await writeFile(join(this.dir, "stopped"), reason, { flag: "wx" }).catch(ignoring("EEXIST"));
    // The tree goes first, while parents still lead to children that cleared their environment.
    await killMarked(`TENAX_JOB=${markOf(dirname(this.dir))}${this.id} `);
    kill(-Number(this.owner));
    while (this.isAlive()) await sleep(5);
  }

  private get owner(): string {
    return readlinkSync(join(this.dir, "claim"));
  }

  private isAlive(): boolean {
    try {
      closeSync(openSync(join(this.dir, `alive.${this.owner}`), constants.O_WRONLY | constants.O_NONBLOCK));
      return true;
    } catch (error) {
      return ignoring("ENXIO", "ENOENT")(error) ?? false;
    }
  }

  private read(name: string): string | undefined {
    const path = join(this.dir, name);
    return existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
  }
}

/** Every process of a job inherits a variable that starts with its task's mark, even one that leaves its group. */
export function markOf(jobsDir: string): string {
  return `${sha256(jobsDir).slice(0, 16)}.`;
}
