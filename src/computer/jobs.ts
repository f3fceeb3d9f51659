import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ignoring } from "../core/errors.js";
import { Job, markOf } from "./job.js";
import { killMarked } from "./processes.js";

/** The jobs of one task. A job's id is the key of the call that started it. */
export class Jobs {
  constructor(private readonly dir: string) {}

  job(id: string): Job {
    return new Job(join(this.dir, id));
  }

  /** Background jobs have a list of their own, so that looking for them does not read every job. */
  async noteBackground(id: string): Promise<void> {
    await mkdir(join(this.dir, "background"), { recursive: true });
    await writeFile(join(this.dir, "background", id), "");
  }

  async background(): Promise<Job[]> {
    return (await namesIn(join(this.dir, "background"))).map((id) => this.job(id));
  }

  async isAnyRunning(): Promise<boolean> {
    return (await namesIn(this.dir)).some((id) => this.job(id).state.phase === "running");
  }

  /** Stops the jobs of one thread or of the whole task, with whatever ended jobs left running. */
  async stop(thread?: string): Promise<void> {
    const prefix = thread === undefined ? "" : `${thread}-`;
    const ids = (await namesIn(this.dir)).filter((id) => id.startsWith(prefix) && id !== "background");
    if (ids.length === 0) return;
    const running = ids.map((id) => this.job(id)).filter((job) => job.state.phase === "running");
    await Promise.all(running.map((job) => job.stop("cancelled")));
    await killMarked(`TENAX_JOB=${markOf(this.dir)}${prefix}`);
  }
}

async function namesIn(dir: string): Promise<string[]> {
  // Most tasks have no jobs in the background, and this is asked at every call.
  return (existsSync(dir) && (await readdir(dir).catch(ignoring("ENOENT")))) || [];
}
