import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { Snapshots, snapshotWorkspace } from "../../src/computer/snapshots/snapshots.js";
import { bytesUnder, contentsOf } from "../support/folders.js";
import { tempDir } from "../support/tenax.js";

const MIB = 1024 ** 2;
const top = tempDir();
afterAll(() => {
  execFileSync("chmod", ["-R", "u+rwX", top]);
  fs.rmSync(top, { recursive: true });
});

function folder() {
  const base = fs.mkdtempSync(join(top, "case-"));
  const root = join(base, "workspace");
  fs.mkdirSync(root);
  const snapshots = new Snapshots(join(base, "snapshots"));
  const restored = async (id, move?) => {
    const to = fs.mkdtempSync(join(base, "copy-"));
    await snapshots.restore(id, to, move);
    return to;
  };
  const sh = (script) => execFileSync("bash", ["-ec", script], { cwd: root });
  return { base, root, snapshots, restored, sh, take: async () => (await snapshots.take(root)).id };
}

test("hidden files, empty folders, modes, times, links and odd names come back, and no link is followed", async () => {
  const { base, root, sh, take, restored } = folder();
  sh(`mkdir -p .git/refs node_modules/a empty closed ../outside; echo secret > ../outside/key
    echo x > .git/HEAD; echo y > node_modules/a/index.js; : > nothing; echo z > closed/in; chmod 555 closed
    echo run > run.sh; chmod 751 run.sh; touch -t 202001020304 run.sh; echo n > $'two\\nlines 文'
    ln -s ../outside out; ln -s loop loop; ln -s "$PWD/run.sh" absolute; mkfifo pipe`);
  if (process.platform === "linux") sh("mkdir $'caf\\xe9'; echo e > $'caf\\xe9/\\xff'");
  const id = await take();
  fs.rmSync(join(root, "pipe"));
  const copy = await restored(id);
  expect(contentsOf(copy)).toEqual(contentsOf(root));
  expect(fs.statSync(join(copy, "run.sh")).mtimeMs).toBe(fs.statSync(join(root, "run.sh")).mtimeMs);
  expect(fs.readFileSync(join(base, "snapshots", `${id}.pack`), "latin1")).not.toContain("secret");
  const moved = await restored(id, { from: root, to: "/elsewhere" });
  expect(fs.readlinkSync(join(moved, "absolute"))).toBe("/elsewhere/run.sh");
});

test("an edit of the same size is seen, however soon it comes and whatever time it claims", async () => {
  const { root, take, restored } = folder();
  const ids = [];
  for (let round = 10; round < 50; round++) {
    fs.writeFileSync(join(root, "count"), String(round));
    fs.utimesSync(join(root, "count"), 1, 1);
    ids.push(await take());
  }
  for (const [index, id] of ids.entries())
    expect(fs.readFileSync(join(await restored(id), "count"), "utf8")).toBe(String(index + 10));
});

test("no change costs nothing; a move, a touch and an append cost little; a hole is not stored", async () => {
  const { root, snapshots, sh, take, restored } = folder();
  fs.writeFileSync(join(root, "big"), randomBytes(16 * MIB));
  const first = await take();
  const size = bytesUnder(snapshots.dir);
  expect(await take()).toBe(first);
  expect(bytesUnder(snapshots.dir)).toBe(size);
  sh("mkdir in; mv big in/; touch in/big; echo more >> in/big; : > sparse");
  fs.truncateSync(join(root, "sparse"), 64 * MIB);
  const copy = await restored(await take());
  expect(bytesUnder(snapshots.dir) - size).toBeLessThan(8192);
  expect(contentsOf(copy)).toEqual(contentsOf(root));
  expect(fs.statSync(join(copy, "sparse")).blocks * 512).toBeLessThan(MIB);
});

test("any series of changes can be had back at every point", async () => {
  const path = fc.constantFrom("a", "b", "a/a", "a/b", "b/a", "a/a/a");
  const change = fc.tuple(fc.constantFrom("file", "folder", "link", "remove"), path, fc.constantFrom("", "x", "y"));
  const property = fc.asyncProperty(fc.array(change, { minLength: 25, maxLength: 40 }), async (changes) => {
    const { root, take, restored } = folder();
    const seen = [];
    for (const [kind, name, text] of changes) {
      const at = join(root, name);
      if (!fs.existsSync(join(at, "..")) || !fs.lstatSync(join(at, "..")).isDirectory()) continue;
      fs.rmSync(at, { recursive: true, force: true });
      if (kind === "file") fs.writeFileSync(at, text);
      if (kind === "folder") fs.mkdirSync(at);
      if (kind === "link") fs.symlinkSync(`to-${text}`, at);
      seen.push([await take(), contentsOf(root)]);
    }
    for (const [id, contents] of seen) expect(contentsOf(await restored(id))).toEqual(contents);
  });
  await fc.assert(property, { seed: 5, numRuns: 10 });
});

test("a file over the limit is named, and a failure is a value", async () => {
  const { base, root, sh } = folder();
  sh("echo a > small; : > huge");
  fs.truncateSync(join(root, "huge"), 5 * 1024 * MIB);
  const dirs = { root: base, workspace: root };
  expect(await snapshotWorkspace(dirs, true)).toMatchObject({ leftOut: "huge (over 4 GiB)" });
  fs.rmSync(join(base, "snapshots"), { recursive: true });
  fs.writeFileSync(join(base, "snapshots"), "");
  expect(await snapshotWorkspace(dirs, true)).toEqual({ fault: expect.stringContaining("ENOTDIR") });
});

test("damage is found on reading, and a damaged listing does not spoil later snapshots", async () => {
  const { root, snapshots, sh, take, restored } = folder();
  sh("echo hello > file");
  const id = await take();
  const pack = join(snapshots.dir, `${id}.pack`);
  fs.writeFileSync(pack, "J", { flag: "r+" });
  await expect(restored(id)).rejects.toThrow("is damaged");
  fs.truncateSync(pack, 20);
  expect(contentsOf(await restored(await take()))).toEqual(contentsOf(root));
});
