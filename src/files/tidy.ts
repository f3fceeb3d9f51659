import { setTimeout as sleep } from "node:timers/promises";
import { isOutage, messageOf } from "../core/errors.js";
import type { Log } from "../settings/log.js";
import type { TaskFolders } from "./task-folders.js";

const PAUSE_MS = 60_000;

/** In every process that can make a task or fetch its files. */
export async function tidyFiles({ files, log }: { files: TaskFolders; log: Log }, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await files.tidy().catch((error) => {
      if (!signal.aborted && !isOutage(error)) log.warn(`Tasks' files could not be tidied up: ${messageOf(error)}`);
    });
    await sleep(PAUSE_MS, undefined, { signal }).catch(() => {});
  }
}
