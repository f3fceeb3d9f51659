// Telling cheaply whether a file has changed.
import { type Stats, statSync } from "node:fs";

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const stampOf = (stats: Stats | undefined) => (stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "");
