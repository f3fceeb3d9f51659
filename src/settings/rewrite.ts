// Replaces a settings file in one step, with its encoding and line ends as its owner saved them.
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { codeOf, SetupError } from "../core/errors.js";

/** `setting` is the variable that names another file. With no `mode`, a file that exists keeps its own. */
export function rewrite(path: string, text: string, setting: string, mode?: number): void {
  try {
    const exists = existsSync(path);
    const target = exists ? realpathSync(path) : path;
    const draft = `${target}.${process.pid}`;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(draft, encodedLike(exists ? readFileSync(path) : Buffer.alloc(0), text), {
      mode: mode ?? (exists ? statSync(target).mode : 0o600),
      flush: true,
    });
    replace(target, draft);
  } catch (error) {
    throw new SetupError(`Cannot write ${path} (${codeOf(error)}). Set ${setting} to a file that you can write.`);
  }
}

function replace(target: string, draft: string): void {
  try {
    renameSync(draft, target);
  } catch (error) {
    // A file that is mounted by itself, as in a container, can be written and cannot be replaced.
    if (codeOf(error) !== "EBUSY") throw error;
    writeFileSync(target, readFileSync(draft), { flush: true });
  } finally {
    rmSync(draft, { force: true });
  }
}

function encodedLike(old: Buffer, text: string): Buffer {
  const mark = /^(fffe|feff|efbbbf)/.exec(old.toString("hex", 0, 3))?.[0];
  const lines = `${mark ? "\ufeff" : ""}${text}`.split("\n");
  const end = old.includes("\r") ? "\r\n" : "\n";
  if (mark?.length === 4) {
    const bytes = Buffer.from(lines.join(end), "utf16le");
    return mark === "feff" ? bytes.swap16() : bytes;
  }
  // A line that is not UTF-8, such as a comment in GBK, gets its own bytes back. Latin-1 has a character for each byte.
  const originals = old.toString("latin1").split(/\r\n?|\n/);
  const encoded = lines.map((line) => {
    const at = line.includes("\ufffd") ? originals.findIndex((each) => `${Buffer.from(each, "latin1")}` === line) : -1;
    return at < 0 ? Buffer.from(line).toString("latin1") : originals.splice(at, 1)[0];
  });
  return Buffer.from(encoded.join(end), "latin1");
}
