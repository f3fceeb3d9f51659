// A network with nothing but a loopback, which all of a task's commands share. An idle process keeps it alive.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readlink, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { kill } from "./processes.js";

const HOLD = 'echo $$; exec >&- 2>&-; while [ -d "$0" ]; do sleep 5; done';

const namespaceOf = (pid: number) => readlink(`/proc/${pid}/ns/net`).catch(() => undefined);

export const joining = (pid: number) => [
  "nsenter",
  "--preserve-credentials",
  "--user",
  "--net",
  "--target",
  String(pid),
  "--",
];

/** The holder's process id. Its namespace is noted with it, because ids are used again. */
async function findHolder(boxDir: string): Promise<number | undefined> {
  const [pid, namespace] = (await readlink(join(boxDir, "holder")).catch(() => "")).split(" ");
  return namespace && namespace === (await namespaceOf(Number(pid))) ? Number(pid) : undefined;
}

export async function holdNetwork(boxDir: string): Promise<number> {
  const found = await findHolder(boxDir);
  if (found) return found;
  const args = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c", HOLD, boxDir];
  const child = spawn("bwrap", args, {
    cwd: "/",
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const failed = once(child, "exit").then(async () => Promise.reject(new Error((await text(child.stderr)).trim())));
  const pid = Number(String(await Promise.race([once(child.stdout, "data"), failed])));
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  child.unref();
  await rm(join(boxDir, "holder"), { force: true });
  await symlink(`${pid} ${await namespaceOf(pid)}`, join(boxDir, "holder"));
  return pid;
}

export async function releaseNetwork(boxDir: string): Promise<void> {
  const pid = await findHolder(boxDir);
  if (pid) kill(pid);
}
