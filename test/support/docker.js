// A real Docker engine of the tests' own, in a network namespace made for it, so that it reaches nothing.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connectTo } from "../../dist/computer/docker/engine.js";
import { defaultImage, hasImage, Images } from "../../dist/computer/docker/image.js";
import { openDoorway } from "../../dist/computer/gateway/doorways.js";
import { holdNetwork, releaseNetwork } from "../../dist/computer/network-namespace.js";
import { policyOf } from "../../dist/network/policy.js";
import { TaskProxy } from "../../dist/network/proxy.js";
import { loadSettings } from "../../dist/settings/settings.js";
import { TEST_CACHE } from "./programs.js";
import { tempDir } from "./tenax.js";
import { until } from "./wait.js";

export const BASE_IMAGE = "debian:trixie-slim";

/** Starts the engine with the default image, which the product builds from its own Dockerfile the first time. */
export async function startEngine() {
  const dir = tempDir();
  const socketPath = join(dir, "docker.sock");
  const pid = await holdNetwork(dir);
  const log = openSync(join(dir, "log"), "a");
  const flags = [
    "--bridge=none",
    "--iptables=false",
    "--data-root",
    join(TEST_CACHE, "docker"),
    "--exec-root",
    join(dir, "x"),
  ];
  const args = [
    `--net=/proc/${pid}/ns/net`,
    // With mounts of its own, it leaves none behind.
    ...["unshare", "--mount", "dockerd"],
    ...flags,
    "--pidfile",
    join(dir, "pid"),
    "-H",
    `unix://${socketPath}`,
  ];
  const engine = spawn("nsenter", args, { stdio: ["ignore", log, log] });
  const ended = once(engine, "exit");
  const stop = async () => {
    engine.kill();
    await ended;
    await releaseNetwork(dir);
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  };
  const docker = await connectTo(socketPath);
  await until(`the engine, whose log is in ${dir}`, () => docker.ping().catch(() => false));
  if (!(await hasImage(docker, BASE_IMAGE))) await importBase(docker);
  if (!(await hasImage(docker, defaultImage()))) await buildImage(docker, dir, pid);
  return { socketPath, pid, stop };
}

/** No registry can be reached, so the base image is made from Debian's packages. */
async function importBase(docker) {
  const archive = join(TEST_CACHE, "trixie.tar");
  if (!existsSync(archive)) {
    const root = tempDir();
    execFileSync("debootstrap", ["--variant=minbase", "trixie", root], { stdio: "ignore" });
    execFileSync("tar", ["-cf", `${archive}.part`, "--mode=a+rX", "--exclude=*.deb", "-C", root, "."]);
    renameSync(`${archive}.part`, archive);
    rmSync(root, { recursive: true });
  }
  const [repo, tag] = BASE_IMAGE.split(":");
  await once((await docker.importImage(archive, { repo, tag })).resume(), "end");
}

/** The build gets its packages through a proxy on the engine's loopback, as it would on a machine with a local one. */
async function buildImage(docker, dir, pid) {
  const policy = policyOf(loadSettings({ ...process.env, TENAX_HOME: dir, TENAX_CONFIG: "" }).network);
  const proxy = new TaskProxy({ policy, onTrouble: console.error });
  const doorway = await openDoorway({ kind: "namespace", pid }, dir, [], (connection) => proxy.accept(connection));
  const progress = { signal: new AbortController().signal, notice: console.error, onOutput() {} };
  await new Images(docker, { http: `http://127.0.0.1:${doorway.port}` })
    .provide(defaultImage(), progress)
    .finally(doorway.close);
}
