import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type Docker from "dockerode";
import { codeOf, messageOf } from "../../core/errors.js";

const ANSWER_MS = 5000;

export interface Engine {
  socketPath: string;
  docker: Docker;
  /** Its root is the user, so that any other user of a container could not write to the workspace. */
  isRootless: boolean;
  cpus: number;
}

export async function connectTo(socketPath: string): Promise<Docker> {
  const { default: Client } = await import("dockerode");
  // The empty host keeps DOCKER_HOST from being laid over the socket.
  return new Client({ socketPath, host: "" });
}

/** The engine at DOCKER_HOST or in a usual place, or else what is wrong. */
export async function findEngine(dockerHost: string | undefined): Promise<Engine | string> {
  if (dockerHost && !dockerHost.startsWith("unix://"))
    return "DOCKER_HOST is no unix:// socket, and an engine on another machine cannot mount the workspace";
  const own = [".docker/run", ".docker/desktop", ".orbstack/run", ".colima/default"].map((name) =>
    join(homedir(), name),
  );
  const usual = [process.env.XDG_RUNTIME_DIR ?? [], "/var/run", own]
    .flat()
    .map((folder) => join(folder, "docker.sock"));
  const places = dockerHost ? [dockerHost.slice("unix://".length)] : usual;
  let fault = dockerHost ? `there is no socket at ${dockerHost}` : "no engine was found";
  for (const socketPath of places.filter((path) => existsSync(path))) {
    const docker = await connectTo(socketPath);
    try {
      const info = await (docker.info as (options: object) => Promise<{ SecurityOptions?: string[]; NCPU: number }>)({
        abortSignal: AbortSignal.timeout(ANSWER_MS),
      });
      return {
        socketPath,
        docker,
        isRootless: info.SecurityOptions?.includes("name=rootless") ?? false,
        cpus: info.NCPU,
      };
    } catch (error) {
      fault = `the engine at ${socketPath} does not answer: ${codeOf(error) ?? messageOf(error)}`;
    }
  }
  return fault;
}

/** For `.catch`: turns the engine's answers with these statuses into `undefined`. */
export function ignoringStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Error && "statusCode" in error && statuses.includes(Number(error.statusCode)))
      return undefined;
    throw error;
  };
}
