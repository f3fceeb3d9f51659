// The home in which a suite is checked. It has the user's sandbox, and none of their models, keys or data.
import { mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TaskFiles } from "../../computer/task-files.js";
import { loadSettings, type Settings } from "../../settings/settings.js";

/** So large that nothing is summarized, because the scripted model counts the replies in a request. */
const CONTEXT_WINDOW = "1000000";

export async function inScratchHome<T>(
  user: Settings,
  modelUrl: string,
  use: (settings: Settings) => Promise<T>,
): Promise<T> {
  const path = await realpath(await mkdtemp(join(tmpdir(), "tenax-check-")));
  const plain = loadSettings({
    TENAX_HOME: path,
    TENAX_MODEL: "reference",
    OPENAI_BASE_URL: modelUrl,
    TENAX_CONTEXT_WINDOW: CONTEXT_WINDOW,
    TENAX_PORT: "0",
  });
  try {
    return await use({
      ...plain,
      cacheDir: user.cacheDir,
      sandbox: user.sandbox,
      // Not the user's own browser, which has their logins.
      browser: { program: user.browser.program, isVisible: false },
      network: { ...user.network, secrets: [] },
      search: { ...plain.search, providers: [] },
      temporal: { program: user.temporal.program, port: 0, uiPort: 0 },
      privatePaths: [user.home.path, ...user.privatePaths],
    });
  } finally {
    // A command may still run in a task.
    const { tasksDir } = plain.home;
    for (const id of await readdir(tasksDir).catch(() => [])) await new TaskFiles(tasksDir, id).remove();
    await rm(path, { recursive: true, force: true, maxRetries: 5 });
  }
}
