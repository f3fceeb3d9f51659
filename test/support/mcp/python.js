import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { loadSettings } from "../../../dist/settings/settings.js";
import { works } from "../programs.js";

const SDK_VERSION = "2.4.1";
const run = promisify(execFile);

export const NOTES_SERVER = join(import.meta.dirname, "notes.py");
export const hasVenv = () => works("python3", "-c", "import sys, ensurepip; assert sys.version_info >= (3, 10)");

/** A Python that has the MCP SDK, installed once into Tenax's cache. */
export async function pythonWithSdk() {
  const { TENAX_CACHE, XDG_CACHE_HOME } = process.env;
  const { cacheDir } = loadSettings({ TENAX_CACHE, XDG_CACHE_HOME, TENAX_HOME: import.meta.dirname });
  const venv = join(cacheDir, `test-python-mcp-${SDK_VERSION}`);
  const python = join(venv, "bin/python");
  if (!existsSync(join(venv, "complete"))) {
    await run("python3", ["-m", "venv", "--clear", venv]);
    await run(python, ["-m", "pip", "install", "--quiet", `mcp==${SDK_VERSION}`]);
    writeFileSync(join(venv, "complete"), "");
  }
  return python;
}
