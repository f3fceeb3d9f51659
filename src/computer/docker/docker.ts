// A container for each task. It has no network but its loopback, on which the gateway listens.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContainerCreateOptions, MountSettings } from "dockerode";
import { formatBytes } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import { BROWSER_POLICY_DIRS, type Computer, LINUX_PATHS as PATHS, type Progress, type TaskDirs } from "../computer.js";
import { type Exposure, hiddenIn, ownHome } from "../environment.js";
import { guarded } from "../guard.js";
import { handTo } from "../task-files.js";
import { type Engine, ignoringStatus } from "./engine.js";
import type { Execution } from "./exec.js";
import { defaultImage, Images } from "./image.js";

const EXEC = fileURLToPath(new URL("../../../dist/computer/docker/exec.js", import.meta.url));
/** For an image that has no Node of its own. */
const LENT_NODE = "/opt/tenax-node/node";
const STAND_IN_FOR_ROOT = "65532:65532";
/** As process 1, bash collects orphans and cannot be killed from inside. It ends when the box's folder is gone. */
const WAIT = `exec 8<> <(:); while [ -e ${PATHS.trust}/ca.pem ]; do read -r -t 0.5 -u 8; done`;
const WITH_NODE = ["bash", "-c", `exec "$(command -v node || echo ${LENT_NODE})" "$@"`, "node"];

export function docker(engine: Engine, exposure: Exposure, { sandbox, network }: Settings): Computer {
  const { docker: client, socketPath } = engine;
  const { homeId, processes } = exposure;
  const images = new Images(client, network.proxies);
  const usualImage = sandbox.image ?? defaultImage();
  const nameOf = (taskId: string) => `tenax-${homeId}-${taskId}`;
  const own = `${process.getuid?.()}:${process.getgid?.()}`;
  const user = engine.isRootless ? "0:0" : own.startsWith("0:") ? STAND_IN_FOR_ROOT : own;
  const noteOfKill = `[Killed, most likely for using more than the sandbox's ${formatBytes(sandbox.memory)} of memory.]`;

  const optionsOf = (dirs: TaskDirs, image: string): ContainerCreateOptions => {
    const bind = (Source: string, Target: string, ReadOnly = true): MountSettings => ({
      Type: "bind",
      Source,
      Target,
      ReadOnly,
    });
    return {
      name: nameOf(dirs.taskId),
      Image: image,
      Entrypoint: ["bash", "-c", WAIT],
      User: user,
      WorkingDir: PATHS.workspace,
      Labels: { "tenax.home": homeId, "tenax.task": dirs.taskId },
      Healthcheck: { Test: ["NONE"] },
      HostConfig: {
        AutoRemove: true,
        NetworkMode: "none",
        ReadonlyRootfs: true,
        CapDrop: ["ALL"],
        SecurityOpt: ["no-new-privileges"],
        Memory: sandbox.memory,
        MemorySwap: sandbox.memory,
        NanoCpus: Math.round(Math.min(sandbox.cpus, engine.cpus) * 1e9),
        PidsLimit: processes,
        ShmSize: 256 * 1024 ** 2,
        Mounts: [
          bind(dirs.workspace, PATHS.workspace, false),
          bind(dirs.scratch, PATHS.scratch, false),
          bind(dirs.trust, PATHS.trust),
          bind(exposure.shared, PATHS.shared),
          ...BROWSER_POLICY_DIRS.map((path) => bind(join(dirs.trust, "policies"), path)),
          ...(process.platform === "linux" ? [bind(process.execPath, LENT_NODE)] : []),
          ...exposure.mounts.map((path) => bind(path, path)),
          ...hiddenIn(exposure.mounts, exposure.hidden).map(
            ({ path, isFolder }): MountSettings =>
              isFolder ? { Type: "tmpfs", Source: "", Target: path } : bind("/dev/null", path),
          ),
        ],
      },
    };
  };

  const remove = async (taskId: string) => {
    const container = client.getContainer(nameOf(taskId));
    await container.remove({ force: true, v: true }).catch(ignoringStatus(404, 409));
    await container.wait({ condition: "removed" }).catch(ignoringStatus(404));
  };

  const start = async (dirs: TaskDirs, progress: Progress, image: string) => {
    const found = await client.getContainer(nameOf(dirs.taskId)).inspect().catch(ignoringStatus(404));
    // One that was started for an earlier folder of the box is about to end.
    const boxId = String((await stat(join(dirs.trust, "policies"))).mtimeMs);
    if (found?.State.Running && found.Config.Labels["tenax.box"] === boxId) return found;
    if (found) await remove(dirs.taskId);
    await images.provide(image, progress);
    if (user === STAND_IN_FOR_ROOT) await handTo(user, dirs);
    const options = optionsOf(dirs, image);
    const container = await client.createContainer({ ...options, Labels: { ...options.Labels, "tenax.box": boxId } });
    await container.start().catch((error) => {
      throw /"bash": executable file not found/.test(String(error))
        ? new Error(`The image ${image} has no bash, which commands need.`)
        : error;
    });
    return container.inspect();
  };

  return {
    kind: "docker",
    description:
      "Commands run in a Linux container, without root. Only /workspace and /tmp can be written, and pip install works.",
    asksFirst: false,
    paths: () => PATHS,
    async open(dirs, progress, image = usualImage) {
      const { Id: container, Config } = await start(dirs, progress, image);
      const PATH = Config.Env?.find((line) => line.startsWith("PATH="))?.slice(5) ?? "/usr/local/bin:/usr/bin:/bin";
      const env = ownHome(PATHS.scratch, { PATH, USER: "tenax", ...exposure.portableEnv });
      return {
        doorway: { kind: "container", socketPath, container, node: WITH_NODE },
        node: WITH_NODE,
        wrap({ argv, isServer, env: more }) {
          const execution: Execution = {
            ...{ socketPath, container, isServer },
            argv: isServer ? argv : guarded(argv, { processes, hasLifeline: true, noteOfKill }),
            env: { ...env, ...more },
          };
          // In the environment, because any user of the machine can read a command line.
          return {
            argv: [process.execPath, EXEC],
            env: { TENAX_EXECUTION: JSON.stringify(execution), PATH: exposure.env.PATH ?? "" },
          };
        },
      };
    },
    close: ({ taskId }) => remove(taskId),
    async leftovers() {
      const found = await client.listContainers({ all: true, filters: { label: [`tenax.home=${homeId}`] } });
      return found.flatMap(({ Labels }) => Labels["tenax.task"] ?? []);
    },
  };
}
