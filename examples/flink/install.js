// Flink's jars and a JDK, from conda-forge, kept in Tenax's cache.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { findConda, INSTALL_MS, installFromCondaForge, onPath } from "../../dist/computer/programs.js";
import { lockWithin } from "../../dist/store/sqlite.js";

export const RELEASES = { "1.20": "1.20.1", 2.2: "2.2.0" };

/** Gives the folder of the jars. */
export function installFlink(cacheDir, version, say) {
  const release = RELEASES[version];
  const lib = join(cacheDir, `flink-${release}`);
  return once(lib, `Flink ${release}`, say, async (conda) => {
    const scratch = await mkdtemp(`${lib}.`);
    try {
      const prefix = join(scratch, "env");
      await installFromCondaForge(conda, prefix, `apache-flink-libraries=${release}`);
      const jar = (await readdir(prefix, { recursive: true })).find((path) =>
        path.endsWith(`flink-dist-${release}.jar`),
      );
      await rename(join(prefix, dirname(jar)), lib);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  });
}

/** Gives the folder of `java` and `javac`. Both Flinks run on Java 11 to 21. */
export async function installJdk(cacheDir, say) {
  const javac = onPath("javac");
  const { stdout = "" } = javac ? await promisify(execFile)(javac, ["-version"]).catch(() => ({})) : {};
  const major = Number(/javac (\d+)/.exec(stdout)?.[1]);
  if (major >= 11 && major <= 21) return dirname(javac);
  const prefix = join(cacheDir, "openjdk-17");
  const link = await once(
    join(prefix, "bin/javac"),
    "Java 17",
    say,
    (conda) => installFromCondaForge(conda, prefix, "openjdk=17"),
    prefix,
  );
  return dirname(link);
}

async function once(target, name, say, install, place = target) {
  if (existsSync(target)) return target;
  const conda = findConda();
  if (!conda) throw new Error(`${name} comes from conda-forge. Put micromamba, mamba or conda on your PATH.`);
  await mkdir(dirname(place), { recursive: true });
  say(`Installing ${name} in ${place}, once...`);
  const unlock = await lockWithin(`${place}.lock`, INSTALL_MS);
  try {
    if (!existsSync(target)) await install(conda);
  } finally {
    unlock?.();
  }
  return target;
}
