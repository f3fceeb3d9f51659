import { delimiter, join } from "node:path";
import { findConda, installFromCondaForge, isProgram, onPath } from "../../dist/computer/programs.js";
import { loadSettings } from "../../dist/settings/settings.js";
import { temporalProgram } from "../../dist/temporal/program.js";

/** Gives the tear-down, if there is one. */
export async function setup() {
  await installPrograms();
  if (process.env.TENAX_TEST_DATABASE !== "postgres") return undefined;
  const postgres = await (await import("./databases.js")).startPostgres();
  process.env.TENAX_TEST_POSTGRES_URL = postgres.url;
  return postgres.stop;
}

/** Once, before tests that each have their own time limit need them. */
async function installPrograms() {
  // The developer's own tenax.toml has no say in tests.
  const { TENAX_CACHE, XDG_CACHE_HOME, TENAX_TEMPORAL_PROGRAM } = process.env;
  const settings = loadSettings({
    TENAX_CACHE,
    XDG_CACHE_HOME,
    TENAX_TEMPORAL_PROGRAM,
    TENAX_HOME: import.meta.dirname,
  });
  process.env.TENAX_TEMPORAL_PROGRAM = await temporalProgram(settings, console.error);

  const conda = findConda();
  if (process.platform !== "linux" || onPath("bwrap") || !conda) return;
  const prefix = join(settings.cacheDir, "bubblewrap");
  // Without it, the tests that need it say so.
  if (!isProgram(join(prefix, "bin/bwrap")))
    await installFromCondaForge(conda, prefix, "bubblewrap").catch(console.error);
  process.env.PATH += `${delimiter}${join(prefix, "bin")}`;
}
