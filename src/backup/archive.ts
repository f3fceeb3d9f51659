// A backup is a gzipped tar of ordinary files with Tenax's own names. Folders are in it as snapshots, which keep what
// tar would trip over, and which can be taken safely while untrusted code runs.
import { createReadStream, createWriteStream } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { create, extract } from "tar";
import { z } from "zod";
import { Snapshots } from "../computer/snapshots/snapshots.js";
import { messageOf, Refusal } from "../core/errors.js";
import { tryParseJson } from "../core/json.js";
import { isDiskFull } from "../store/disk.js";

export const FORMAT = 1;
export const JOURNAL = "journal.db";
export const TEMPORAL = "temporal.db";
const MANIFEST = "tenax-backup.json";
const MEMBER = /^(tenax-backup\.json|(journal|temporal|knowledge)\.db|(home|task-[\w-]+)\/\w+\.pack)$/;

const snapshotId = z.string().regex(/^\w*$/);
const manifestSchema = z.object({
  format: z.literal(FORMAT),
  createdAt: z.string(),
  /** The real path of the home. */
  from: z.string(),
  home: snapshotId,
  /** `ranAhead`: its files may show work that began after the journal was copied. */
  tasks: z.array(z.object({ id: z.string().regex(/^[\w-]+$/), files: snapshotId, ranAhead: z.boolean() })),
});
export type Manifest = z.infer<typeof manifestSchema>;

export const homePart = (dir: string) => new Snapshots(join(dir, "home"));
export const taskPart = (dir: string, id: string) => new Snapshots(join(dir, `task-${id}`));

export async function writeArchive(dir: string, manifest: Manifest, file: string): Promise<void> {
  await writeFile(join(dir, MANIFEST), JSON.stringify(manifest));
  const members = (await readdir(dir, { recursive: true })).filter((name) => MEMBER.test(name));
  await pipeline(
    create({ cwd: dir, portable: true, strict: true }, members),
    createGzip({ level: 1, chunkSize: 1024 ** 2 }),
    createWriteStream(file, { flags: "wx", mode: 0o600 }),
  );
}

/** Reads the whole file, and so checks gzip's checksum. */
export async function readArchive(file: string, dir: string): Promise<Manifest> {
  const refusal = (why: string) => new Refusal("invalid", `${file} is not a whole backup of Tenax (${why}).`);
  const members = extract({
    cwd: dir,
    // Each write is done before the next is read, so that nothing is under way once this has failed.
    sync: true,
    strict: true,
    preserveOwner: false,
    filter: (path, entry) => "type" in entry && entry.type === "File" && MEMBER.test(path),
  });
  await pipeline(createReadStream(file), createGunzip({ chunkSize: 1024 ** 2 }), async (source) => {
    for await (const bytes of source) members.write(bytes);
    members.end();
  }).catch((error) => {
    throw isDiskFull(error) ? error : refusal(messageOf(error));
  });
  const found = tryParseJson(await readFile(join(dir, MANIFEST), "utf8").catch(() => ""));
  if (z.object({ format: z.number().gt(FORMAT) }).safeParse(found).success)
    throw new Refusal("invalid", `${file} was made by a newer Tenax. Upgrade Tenax to restore it.`);
  const manifest = manifestSchema.safeParse(found).data;
  if (!manifest) throw refusal(`it has no ${MANIFEST}`);
  return manifest;
}
