import { rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Journal } from "../../src/store/journal.js";
import { tempDir } from "./tenax.js";

export const SPEC = { prompt: "Go.", inputs: [], labels: {} };

/** Each call of what it gives opens the same journal anew, until the test ends. With no `url` it is in SQLite. */
export function journalOpener(url, { places, warn } = {}) {
  const dir = tempDir();
  const opened = [];
  onTestFinished(async () => {
    await Promise.all(opened.map((journal) => journal.close()));
    rmSync(dir, { recursive: true });
  });
  const redact = (text) => text.replaceAll("hunter2", "[secret]");
  return async (through = url) => {
    const journal = await Journal.open(join(dir, "journal.db"), redact, places, through, warn);
    opened.push(journal);
    return journal;
  };
}
