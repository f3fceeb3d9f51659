import { repeatUntil } from "../computer/repeat.js";
import { isOutage, messageOf } from "../core/errors.js";
import type { Log } from "../settings/log.js";
import type { TaskFolders } from "./task-folders.js";

const PAUSE_MS = 60_000;

/** In every process that can make a task or fetch its files. */
export async function tidyFiles({ files, log }: { files: TaskFolders; log: Log }, signal: AbortSignal): Promise<void> {
  await repeatUntil(signal, PAUSE_MS, async () => {
    await files.tidy().catch((error) => {
      if (!signal.aborted && !isOutage(error)) log.warn(`Tasks' files could not be tidied up: ${messageOf(error)}`);
    });
  });
}
