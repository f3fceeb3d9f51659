import { existsSync, lstatSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { BROWSER_POLICY_DIRS, type Computer, LINUX_PATHS as PATHS, type Program, type TaskDirs } from "./computer.js";
import { type Exposure, hiddenIn, isWithin, ownHome } from "./environment.js";
import { guarded } from "./guard.js";
import { holdNetwork, joining, releaseNetwork } from "./network-namespace.js";
import { ProcessLimit } from "./process-limit.js";
import { handTo } from "./task-files.js";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];
// The rest of /etc has password hashes, private keys and services' settings.
const ETC =
  `alternatives ca-certificates chromium.d fonts group java-17-openjdk java-21-openjdk ld.so.cache ld.so.conf ld.so.conf.d
  localtime matplotlibrc mime.types nsswitch.conf os-release passwd perl pki/ca-trust pki/tls/certs protocols python3
  services ssl/certs ssl/openssl.cnf terminfo timezone hosts`.split(/\s+/);

export function bubblewrap({ env, readable, hidden, shared, homeId, processes }: Exposure): Computer {
  const limit = new ProcessLimit(`tenax-${homeId}-`, processes);
  const mountsOf = (folders: string[]) => {
    const extra = folders.filter((folder) => !SYSTEM.some((system) => isWithin(system, folder)));
    return [
      ...SYSTEM.flatMap(systemMount),
      ...[...ETC.map((name) => `/etc/${name}`), ...extra].flatMap((path) => ["--ro-bind-try", path, path]),
      // pyenv fails every pip install if it cannot rewrite its shims.
      ...extra
        .map((folder) => join(folder, "pyenv-rehash"))
        .flatMap((path) => (existsSync(path) ? ["--ro-bind", "/bin/true", path] : [])),
      ...hiddenIn([...SYSTEM, ...extra], hidden).flatMap(({ path, isFolder }) =>
        isFolder ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path],
      ),
    ];
  };
  const commandOf = (dirs: TaskDirs, { argv, isServer, reads = [] }: Program) => [
    // Without --die-with-parent, killing a job would leave its children running.
    ...[
      "bwrap",
      "--unshare-all",
      "--share-net",
      "--die-with-parent",
      "--cap-drop",
      "ALL",
      "--proc",
      "/proc",
      "--dev",
      "/dev",
    ],
    ...["--bind", dirs.scratch, PATHS.scratch, "--bind", dirs.workspace, PATHS.workspace],
    ...["--ro-bind", dirs.trust, PATHS.trust, "--ro-bind", shared, PATHS.shared],
    ...(isServer ? BROWSER_POLICY_DIRS.flatMap((path) => ["--ro-bind", join(dirs.trust, "policies"), path]) : []),
    ...mountsOf([...readable, ...reads]),
    ...["--remount-ro", "/", "--chdir", PATHS.workspace, "--"],
    ...limit.inside,
    ...(isServer ? argv : guarded(argv, { processes })),
  ];
  return {
    kind: "bubblewrap",
    description: "Commands run in a Linux sandbox. Only /workspace and /tmp can be written, and pip install works.",
    asksFirst: false,
    paths: () => PATHS,
    async open(dirs) {
      // The task ran in Docker before, and a box has no right to write another user's files.
      if (process.getuid?.() === 0 && statSync(dirs.workspace).uid !== 0) await handTo("0:0", dirs);
      const pid = await holdNetwork(dirs.box);
      return {
        doorway: { kind: "namespace", pid },
        wrap: (program) => ({
          argv: [...limit.outside(dirs.taskId), ...joining(pid), ...commandOf(dirs, program)],
          env: { ...ownHome(PATHS.scratch, env), ...program.env },
        }),
      };
    },
    async close({ box, taskId }) {
      await releaseNetwork(box);
      await limit.remove(taskId);
    },
    leftovers: () => limit.taskIds(),
  };
}

function systemMount(path: string): string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  return stats.isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path];
}
