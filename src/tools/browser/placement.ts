// Where a browser runs. By default that is in the task's box. One that a person must see, or whose logins commands must
// not read, runs outside it, behind the gateway.
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Launch } from "../../computer/computer.js";
import { Workspace } from "../../computer/workspace.js";
import type { BrowserSettings } from "../../settings/browser.js";
import type { ToolContext } from "../tool.js";
import { CHROMIUM_NAMES, type Chromium, PLAYWRIGHT_MCP } from "./chromium.js";

export type BrowserContext = Pick<
  ToolContext,
  "machine" | "boxes" | "image" | "egress" | "signal" | "notice" | "onOutput"
>;

export interface Placement {
  launch: Launch;
  /** The browser's own files, for downloads and uploads: `root` as Tenax reads it, and `seenAs` as the browser does. */
  desk: { root: Workspace; seenAs: string; folder: string };
  /** Where the gateway notes why a connection failed. */
  boxDir: string;
  /** The workspace as the browser sees it, if it does. */
  workspace?: string;
}

// Chromium's own calls to Google are none of a task's business. WebRTC would go around the proxy.
const QUIET = [
  "--disable-quic",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  ...["gaia-url", "google-base-url", "gcm-checkin-url", "gcm-registration-url", "autofill-server-url"].map(
    (name) => `--${name}=http://127.0.0.1:9`,
  ),
  "--component-updater=url-source=http://127.0.0.1:9",
];
const FOR_A_WINDOW =
  /^(PATH|HOME|LANG|LC_\w+|TZ|TMPDIR|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|DBUS_SESSION_BUS_ADDRESS)$/;

// A lock that a killed browser left would keep the next one out.
const START = `cd "$0" && rm -f profile/Singleton* || exit
: "\${PLAYWRIGHT_MCP_EXECUTABLE_PATH:=$(command -v ${CHROMIUM_NAMES.join(" ")} | head -n 1)}"
[ "$PLAYWRIGHT_MCP_EXECUTABLE_PATH" ] || { echo "The sandbox's image has no Chromium." >&2; exit 1; }
export PLAYWRIGHT_MCP_EXECUTABLE_PATH; exec "$@"`;

export const isSeenByPeople = ({ isVisible, cdpUrl }: BrowserSettings) => isVisible || cdpUrl !== undefined;

export function place(context: BrowserContext, thread: string, chromium: Chromium): Promise<Placement> {
  const { computer, settings } = context.boxes;
  const fitsInBox = computer.kind === "docker" || computer.kind === "bubblewrap";
  const isOwn = isSeenByPeople(settings.browser) || settings.browser.profile !== undefined;
  return (fitsInBox && !isOwn ? inBox : outside)(context, `.browser/${thread}`, chromium);
}

function configOf(browser: object, more?: object): string {
  return JSON.stringify({
    browser: { browserName: "chromium", ...browser },
    ...{ outputDir: "out", snapshot: { mode: "none" }, codegen: "none", webmcp: false, ignoreRoots: true },
    timeouts: { navigation: 30_000, action: 10_000, idle: 0 },
    ...more,
  });
}

const contextOptions = { viewport: { width: 1280, height: 800 } };

async function inBox(context: BrowserContext, folder: string, chromium: Chromium): Promise<Placement> {
  const { boxes, machine, egress } = context;
  const program = boxes.computer.kind === "docker" ? undefined : await chromium.program(context);
  const { paths, fittings } = await boxes.open(machine.dirs, egress.policy, context, context.image);
  const desk = { root: new Workspace(machine.dirs.scratch), seenAs: paths.scratch, folder };
  const proxy = { server: `http://127.0.0.1:${fittings.gatewayPort}`, bypass: "localhost,127.0.0.1,[::1]" };
  // The box is the sandbox: Chromium's own needs rights that the box does not give.
  const launchOptions = { headless: true, chromiumSandbox: false, proxy, args: QUIET };
  const config = configOf(
    { userDataDir: "profile", launchOptions, contextOptions },
    { allowUnrestrictedFileAccess: true },
  );
  await desk.root.write(`${folder}/config.json`, config);
  const server = [
    ...fittings.node,
    `${paths.shared}/${await chromium.sharedPlaywright()}/cli.js`,
    "--config",
    "config.json",
  ];
  const launch = fittings.wrap({
    argv: ["bash", "-c", START, `${paths.scratch}/${folder}`, ...server],
    env: { PLAYWRIGHT_MCP_EXECUTABLE_PATH: program ?? "" },
    isServer: true,
    reads: [process.execPath, ...(program ? [dirname(program)] : [])],
  });
  return { launch, desk, boxDir: machine.dirs.box, workspace: paths.workspace };
}

async function outside(context: BrowserContext, folder: string, chromium: Chromium): Promise<Placement> {
  const { boxes, machine, egress } = context;
  const {
    browser: { profile, isVisible, cdpUrl },
    home,
  } = boxes.settings;
  const { root } = machine.dirs;
  const desk = { root: new Workspace(root), seenAs: root, folder };
  const { boxDir, proxy } = await boxes.outsideProxy(machine.dirs, egress.policy);
  const userDataDir = profile ? home.file("browser-profiles", profile) : join(root, folder, "profile");
  if (!cdpUrl) await mkdir(userDataDir, { recursive: true, mode: 0o700 });
  const launchOptions = cdpUrl
    ? undefined
    : {
        executablePath: await chromium.program(context),
        // As root, Chromium does not start with its sandbox on.
        ...{ headless: !isVisible, chromiumSandbox: process.getuid?.() !== 0, proxy, args: QUIET },
      };
  await desk.root.write(
    `${folder}/config.json`,
    configOf(cdpUrl ? { cdpEndpoint: cdpUrl } : { userDataDir, launchOptions, contextOptions }),
  );
  const env = Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (value && FOR_A_WINDOW.test(name) ? [[name, value]] : [])),
  );
  const server = [process.execPath, join(PLAYWRIGHT_MCP, "cli.js"), "--config", "config.json"];
  return {
    launch: { argv: ["/bin/sh", "-c", 'cd "$0" && exec "$@"', join(root, folder), ...server], env },
    desk,
    boxDir,
  };
}
