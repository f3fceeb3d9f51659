import type { Computer, TaskDirs } from "./computer.js";
import { type Exposure, ownHome } from "./environment.js";

const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/System",
  "/Library",
  "/Applications/Xcode.app",
  "/opt/homebrew",
  "/opt/local",
  "/private/etc",
  "/private/var/db",
  "/private/var/select",
  "/dev",
];

/** Later rules win. Paths come in as parameters, so that no character in one is read as part of the profile. */
function profile(readable: string[], hidden: string[], gatewayPort?: number): string {
  const subpaths = (prefix: string, paths: string[]) =>
    paths.map((_, index) => `(subpath (param "${prefix}${index}"))`).join(" ");
  return [
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)",
    "(allow signal process-info* (target same-sandbox))",
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
    `(allow file-read* (literal "/") ${subpaths("READ", readable)})`,
    ...(hidden.length > 0 ? [`(deny file-read-data ${subpaths("HIDE", hidden)})`] : []),
    '(allow file-read-data file-read* file-write* (subpath (param "WORKSPACE")) (subpath (param "SCRATCH")))',
    '(allow file-read-data (subpath (param "TRUST")) (subpath (param "SHARED")))',
    ...(gatewayPort ? [`(allow network-outbound (remote ip "localhost:${gatewayPort}"))`] : []),
    '(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))',
  ].join("\n");
}

export function seatbelt(exposure: Exposure): Computer {
  const readable = [...SYSTEM, ...exposure.readable];
  const parameters = ({ workspace, scratch, trust }: TaskDirs) => [
    `WORKSPACE=${workspace}`,
    `SCRATCH=${scratch}`,
    `TRUST=${trust}`,
    `SHARED=${exposure.shared}`,
    ...readable.map((path, index) => `READ${index}=${path}`),
    ...exposure.hidden.map((path, index) => `HIDE${index}=${path}`),
  ];
  return {
    kind: "seatbelt",
    description:
      "Commands run in a macOS sandbox. Only the workspace and $TMPDIR can be written, and pip install works.",
    asksFirst: false,
    paths: (dirs) => ({ ...dirs, shared: exposure.shared }),
    open: async (dirs) => ({
      doorway: { kind: "loopback" },
      wrap: ({ argv, env, gatewayPort }) => ({
        argv: [
          ...["/usr/bin/sandbox-exec", "-p", profile(readable, exposure.hidden, gatewayPort)],
          ...parameters(dirs).flatMap((each) => ["-D", each]),
          ...argv,
        ],
        env: { TMPDIR: dirs.scratch, ...ownHome(dirs.scratch, exposure.env), ...env },
      }),
    }),
  };
}
