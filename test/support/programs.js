import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** For what takes long to fetch or build, and for pictures to look at. */
export const TEST_CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "tenax-test");
mkdirSync(TEST_CACHE, { recursive: true });

/** Whether a command works here. In CI it must; elsewhere the tests that need it are skipped, with a word. */
export function works(command, ...args) {
  if (spawnSync(command, args, { stdio: "ignore" }).status === 0) return true;
  if (process.env.CI) throw new Error(`${command} does not work here, and CI needs it.`);
  console.warn(`Skipping the tests that need ${command}, which does not work here.`);
  return false;
}

export const hasBubblewrap = () =>
  process.platform === "linux" && works("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true");
export const hasPython = () => works("python3", "-c", "");
export const hasChromium = () => works("chromium", "--version");
