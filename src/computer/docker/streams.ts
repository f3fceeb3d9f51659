import type { Duplex, Writable } from "node:stream";
import type Docker from "dockerode";

/** Starts a program in a container. The stream is its input, and closes when its output has ended. */
export async function execute(
  docker: Docker,
  container: string,
  { argv, env = {} }: { argv: string[]; env?: Record<string, string> },
  stdout: Writable,
  stderr: Writable,
): Promise<{ exec: Docker.Exec; stream: Duplex }> {
  const exec = await docker.getContainer(container).exec({
    Cmd: argv,
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    ...{ AttachStdin: true, AttachStdout: true, AttachStderr: true },
  });
  const stream = await exec.start({ hijack: true, stdin: true });
  docker.modem.demuxStream(stream, stdout, stderr);
  return { exec, stream };
}
