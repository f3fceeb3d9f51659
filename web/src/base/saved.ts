// What the browser keeps across reloads. Its storage may be full or switched off, and the page works without.
import { tryParseJson } from "@tenax/core/json";

export function readSaved(name: string): unknown {
  try {
    return tryParseJson(localStorage.getItem(`tenax.${name}`) ?? "");
  } catch {
    return undefined;
  }
}

export function save(name: string, value: unknown): void {
  try {
    if (value === undefined) localStorage.removeItem(`tenax.${name}`);
    else localStorage.setItem(`tenax.${name}`, JSON.stringify(value));
  } catch {}
}
