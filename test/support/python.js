import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { TEST_CACHE, works } from "./programs.js";

const run = promisify(execFile);

export const hasVenv = () => works("python3", "-c", "import sys, ensurepip; assert sys.version_info >= (3, 10)");

/** A Python that has this package, installed once. */
export async function pythonWith(name, version) {
  const venv = join(TEST_CACHE, `python-${name}-${version}`);
  const python = join(venv, "bin/python");
  if (!existsSync(join(venv, "complete"))) {
    await run("python3", ["-m", "venv", "--clear", venv]);
    await run(python, ["-m", "pip", "install", "--quiet", `${name}==${version}`]);
    writeFileSync(join(venv, "complete"), "");
  }
  return python;
}
