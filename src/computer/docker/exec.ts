// Stands on the host for one program in a container, with its streams and its exit code. So a job in Docker is claimed,
// spooled, attached to and killed like any other.
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import type { Launch } from "../computer.js";
import { connectTo } from "./engine.js";
import { execute } from "./streams.js";

export interface Execution extends Launch {
  socketPath: string;
  container: string;
  isServer?: boolean;
}

const KILLED = 137;
const NOT_STARTED = 125;
/** A container's programs are killed a moment before the engine says that it has stopped. */
const STOP_LAG_MS = 1000;

const { socketPath, container, argv, env, isServer }: Execution = JSON.parse(process.env.TENAX_EXECUTION ?? "");
const docker = await connectTo(socketPath);
const program = { argv, env: { ...env, TENAX_JOB: process.env.TENAX_JOB ?? "" } };
const { exec, stream } = await execute(docker, container, program, process.stdout, process.stderr).catch((error) => {
  console.error(`[The command was not started: ${messageOf(error)}]`);
  process.exit(NOT_STARTED);
});
const ended = once(stream, "end");
if (isServer) process.stdin.pipe(stream);
else stream.write(Buffer.concat([await buffer(process.stdin), Buffer.from([0])]));

const code = await ended.then(exitCode).catch(() => undefined);
if (code === undefined && !isServer) {
  console.error("[The container or its engine was stopped during the command. The files in the workspace are kept.]");
  // With its wrapper gone and no exit code written, the job counts as lost.
  process.kill(process.ppid, "SIGKILL");
}
process.stdout.write("", () => process.exit(code ?? 1));

async function exitCode(): Promise<number | undefined> {
  let state = await exec.inspect();
  for (; state.Running; state = await exec.inspect()) await sleep(10);
  if (state.ExitCode !== KILLED) return state.ExitCode ?? undefined;
  return Promise.race([
    sleep(STOP_LAG_MS, KILLED),
    docker
      .getContainer(container)
      .wait()
      .then(() => undefined),
  ]);
}
