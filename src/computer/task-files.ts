import { execFile } from "node:child_process";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { type TaskDirs, taskDirs } from "./computer.js";
import { Jobs } from "./jobs.js";
import { Workspace } from "./workspace.js";

/** What a task keeps on its host. It needs no sandbox, so the API can use it too. */
export class TaskFiles {
  readonly dirs: TaskDirs;
  readonly workspace: Workspace;
  readonly jobs: Jobs;

  constructor(tasksDir: string, taskId: string) {
    this.dirs = taskDirs(tasksDir, taskId);
    this.workspace = new Workspace(this.dirs.workspace);
    this.jobs = new Jobs(this.dirs.jobs);
  }

  async create(): Promise<void> {
    const { workspace, scratch } = this.dirs;
    for (const dir of [workspace, join(scratch, "home")]) await mkdir(dir, { recursive: true });
  }

  /** Needs no computer: whatever serves the box ends by itself once its folder is gone. */
  dropBox(): Promise<void> {
    return rm(this.dirs.box, { recursive: true, force: true, maxRetries: 3 });
  }

  async remove(): Promise<void> {
    await this.jobs.stop();
    await this.dropBox();
    const removeAll = () => rm(this.dirs.root, { recursive: true, force: true, maxRetries: 3 });
    await removeAll().catch(async () => {
      // Tools such as Go leave folders that even their owner cannot write to.
      await promisify(execFile)("chmod", ["-R", "u+rwX", this.dirs.root]);
      await removeAll();
    });
  }
}

/** Where Tenax is root, gives the folders that commands write to the user that they run as. */
export async function handTo(owner: string, { workspace, scratch }: TaskDirs): Promise<void> {
  await promisify(execFile)("chown", ["-hR", owner, workspace, scratch]);
}
