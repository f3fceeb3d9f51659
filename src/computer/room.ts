import type { BoxPaths, Computer, Launch, Program, TaskDirs } from "./computer.js";
import { sha256 } from "./hash.js";
import type { JobCommand } from "./job.js";
import { bashArgv, quote } from "./shell.js";
import { Workspace } from "./workspace.js";

interface Fittings {
  wrap(program: Program): Launch;
  /** Puts a stand-in for each `${secret:NAME}`, which the gateway knows. */
  withStandIns(text: string): string;
  gatewayPort?: number;
  node: string[];
}

/** A task's box, open and with its network. */
export class Room {
  constructor(
    private readonly kind: Computer["kind"],
    private readonly dirs: TaskDirs,
    readonly paths: BoxPaths,
    readonly fittings: Fittings,
  ) {}

  /** `script` in bash. With `thread` it starts from that thread's folder and variables; with `keep` it changes them. */
  bash(script: string, { thread, keep }: { thread?: string; keep?: boolean } = {}): JobCommand {
    // The variables of the machine's programs would be wrong in a container, if the sandbox were changed.
    const state = thread && `${this.paths.scratch}/.${this.kind === "docker" ? "container-" : ""}shell-${thread}`;
    const launch = this.fittings.wrap({ argv: bashArgv({ state, keep }), env: {} });
    return { ...launch, cwd: this.dirs.workspace, stdin: this.fittings.withStandIns(script) };
  }

  /** `code` as a script file, so that tracebacks show its lines. It has the thread's variables, and so its virtualenv. */
  async python(code: string, thread: string): Promise<JobCommand> {
    const name = `.python/${sha256(code).slice(0, 12)}.py`;
    await new Workspace(this.dirs.scratch).write(name, this.fittings.withStandIns(code));
    const { workspace, scratch } = this.paths;
    const script = `cd ${quote(workspace)} && PYTHONPATH=$PWD\${PYTHONPATH:+:$PYTHONPATH} python3 ${quote(`${scratch}/${name}`)}`;
    return this.bash(script, { thread });
  }
}
