// A hard limit on the processes of a bubblewrap box. `ulimit` does not bind root, who can make a control group instead.
import { existsSync } from "node:fs";
import { readdir, rmdir } from "node:fs/promises";
import { release } from "node:os";
import { join } from "node:path";

const GROUPS = ["/sys/fs/cgroup/pids", "/sys/fs/cgroup"].find((path) => existsSync(join(path, "cgroup.procs")));
const JOIN_GROUP =
  '{ mkdir -p "$0" && echo "$1" >"$0/pids.max" && echo $$ >"$0/cgroup.procs"; } 2>/dev/null; shift; exec "$@"';

export class ProcessLimit {
  private readonly groups = process.getuid?.() === 0 ? GROUPS : undefined;

  /** `prefix` tells this home's groups from others. */
  constructor(
    private readonly prefix: string,
    private readonly limit: number,
  ) {}

  /** What goes before the command that enters the box. */
  outside(taskId: string): string[] {
    return this.groups
      ? ["/bin/sh", "-c", JOIN_GROUP, join(this.groups, this.prefix + taskId), String(this.limit)]
      : [];
  }

  /** What goes before the command in the box. Before Linux 5.14 it would count all of the user's processes. */
  get inside(): string[] {
    const countsByBox = release().localeCompare("5.14", "en", { numeric: true }) >= 0;
    return countsByBox ? ["bash", "-c", 'ulimit -u "$0" 2>/dev/null; exec "$@"', String(this.limit)] : [];
  }

  async taskIds(): Promise<string[]> {
    const names = this.groups ? await readdir(this.groups) : [];
    return names.filter((name) => name.startsWith(this.prefix)).map((name) => name.slice(this.prefix.length));
  }

  /** A group whose last process is still dying stays for the next sweep. */
  async remove(taskId: string): Promise<void> {
    if (this.groups) await rmdir(join(this.groups, this.prefix + taskId)).catch(() => {});
  }
}
