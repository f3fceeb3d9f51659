import { execFile } from "node:child_process";
import { mkdir, rm } from "node:fs/promises";
import { promisify } from "node:util";
import { codeOf, messageOf, SetupError } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { bubblewrap } from "./bubblewrap.js";
import type { Computer } from "./computer.js";
import { docker } from "./docker/docker.js";
import { findEngine } from "./docker/engine.js";
import { defaultImage, hasImage } from "./docker/image.js";
import { exposureOf } from "./environment.js";
import { host } from "./host.js";
import { seatbelt } from "./seatbelt.js";
import { TaskFiles } from "./task-files.js";
import { writeTrust } from "./trust.js";

/** The sandbox that the settings name or, for `auto`, the best one that really works here. */
export async function chooseComputer(settings: Settings): Promise<Computer> {
  const { kind, image, dockerHost } = settings.sandbox;
  const exposure = exposureOf(settings);
  const unusable = (fault: string) =>
    new SetupError(`The ${kind} sandbox does not work here (${fault}). Install it, or set TENAX_SANDBOX to auto.`);
  if (kind === "host") return host(exposure, false);
  await mkdir(exposure.shared, { recursive: true }).catch((error) => {
    throw new SetupError(`Cannot write to ${settings.cacheDir} (${codeOf(error)}). Set TENAX_CACHE to another folder.`);
  });

  const engine = kind === "docker" || kind === "auto" ? await findEngine(dockerHost) : "";
  if (kind === "docker" && typeof engine === "string") throw unusable(engine);
  const container = typeof engine === "string" ? undefined : docker(engine, exposure, settings);
  // On Linux, bubblewrap is ready at once, where building the image would keep a first task waiting for minutes.
  const isReady = async () =>
    typeof engine !== "string" && (image !== undefined || (await hasImage(engine.docker, defaultImage())));
  if (container && (kind === "docker" || process.platform !== "linux" || (await isReady()))) return container;

  const wantsSeatbelt = kind === "seatbelt" || (kind === "auto" && process.platform === "darwin");
  const computer = wantsSeatbelt ? seatbelt(exposure) : bubblewrap(exposure);
  const fault = await faultOf(computer, settings);
  if (!fault) return computer;
  if (kind === "auto") return container ?? host(exposure, true);
  throw unusable(fault);
}

async function faultOf(computer: Computer, { home }: Settings): Promise<string | undefined> {
  const files = new TaskFiles(home.tasksDir, `probe-${process.pid}`);
  const { dirs } = files;
  try {
    await files.create();
    await writeTrust(dirs.trust, []);
    const box = await computer.open(dirs, { signal: new AbortController().signal, notice() {}, onOutput() {} });
    const { argv, env } = box.wrap({ argv: ["/bin/sh", "-c", "true"], env: {}, isServer: true });
    await promisify(execFile)(argv[0] ?? "", argv.slice(1), { env, cwd: dirs.workspace, timeout: 10_000 });
    return undefined;
  } catch (error) {
    if (codeOf(error) === "ENOENT" && error instanceof Error && "path" in error) return `${error.path} was not found`;
    return oneLine(messageOf(error).trim().split("\n").at(-1) || "it failed without a word", 200);
  } finally {
    await computer.close?.(dirs);
    for (const dir of [dirs.box, dirs.root]) await rm(dir, { recursive: true, force: true });
  }
}
