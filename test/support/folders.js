import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Names are bytes as Latin-1, so that those which are not UTF-8 count too. */
function* entriesUnder(root, prefix = "") {
  const bytes = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  for (const name of readdirSync(bytes(prefix), "latin1")) {
    const path = prefix + name;
    const stats = lstatSync(bytes(path), { throwIfNoEntry: false });
    if (stats) yield { path, place: bytes(path), stats };
    if (stats?.isDirectory()) yield* entriesUnder(root, `${path}/`);
  }
}

/** Each path's kind, mode and content. */
export function contentsOf(root) {
  const describe = ({ place, stats }) => {
    if (stats.isSymbolicLink()) return `link to ${readlinkSync(place)}`;
    const content = stats.isFile() ? createHash("md5").update(readFileSync(place)).digest("hex") : "";
    return `${stats.mode.toString(8)} ${content}`;
  };
  return Object.fromEntries([...entriesUnder(root)].map((entry) => [entry.path, describe(entry)]));
}

export const bytesUnder = (root) =>
  [...entriesUnder(root)].reduce((sum, { stats }) => sum + (stats.isFile() ? stats.size : 0), 0);
