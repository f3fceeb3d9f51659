// Homes that share one PostgreSQL, with the test in the place of their workers.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import type { FileTree } from "../../../src/computer/file-tree.js";
import { TaskFiles } from "../../../src/computer/task-files.js";
import { ROOT_THREAD } from "../../../src/core/entries.js";
import { Cache } from "../../../src/files/cache.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { createTask } from "../../../src/tasks/create.js";
import { forkTask } from "../../../src/tasks/fork.js";
import { closeHome, type OpenHome, openHome } from "../../../src/tasks/open-home.js";
import { hasPostgres, startPostgres } from "../../support/databases.js";
import { contents, folder, put } from "../../support/repositories.js";
import { tempDir, upload } from "../../support/tenax.js";

const HOUR_MS = 3600_000;

describe.runIf(hasPostgres())("shared files", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let [api, a, b]: Required<OpenHome>[] = [];
  beforeAll(async () => {
    postgres = await startPostgres();
    const TENAX_DATABASE_URL = await postgres.newDatabase();
    const open = () =>
      openHome(loadSettings({ TENAX_HOME: tempDir(), TENAX_DATABASE_URL }, "[sandbox]\nsnapshots = false"), "file");
    [api, a, b] = await Promise.all([open(), open(), open()]);
  });
  afterAll(async () => {
    for (const home of [api, a, b])
      await closeHome(home).then(() => rmSync(home.settings.home.path, { recursive: true }));
    await postgres.stop();
  });
  afterEach(() => void vi.useRealTimers());

  const filesOf = ({ settings }: OpenHome, id: string) => new TaskFiles(settings.home.tasksDir, id);
  const folderOf = (home: OpenHome, id: string) => filesOf(home, id).dirs.workspace;
  const objectsOf = (id: string) => api.objects.list(`tasks/${id}/`);
  async function taskOn(host: Required<OpenHome>, files = [upload("given", "given")]) {
    const id = await createTask(api, { prompt: "Go.", files }, undefined);
    await host.sharedFiles.restore(id);
    return id;
  }
  /** Gives the event from which on the task has these files. */
  async function work(host: Required<OpenHome>, id: string, files: object) {
    put(folderOf(host, id), files);
    const snapshot = await host.sharedFiles.record(id);
    const { task } = await host.journal.change(id, async (change) => {
      await change.addSnapshot(snapshot, ROOT_THREAD);
      change.notice(ROOT_THREAD, "Worked.");
    });
    return task.lastEvent;
  }
  async function restored(host: Required<OpenHome>, id: string) {
    await host.sharedFiles.restore(id);
    return contents(folderOf(host, id));
  }

  test("snapshots cannot be turned off", () => {
    const { sandbox, notices } = api.settings;
    expect([sandbox.snapshots, notices]).toEqual([true, [expect.stringContaining("no effect on a cluster")]]);
  });

  test("what an overtaken host uploads late, with a clock that is ahead, is never built on", async () => {
    const id = await taskOn(a);
    await work(a, id, { kept: "a" });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + HOUR_MS });
    put(folderOf(a, id), { kept: "stale", stale: "stale" });
    await a.sharedFiles.record(id);
    vi.useRealTimers();

    expect(await restored(b, id)).toEqual({ given: "given", kept: "a" });
    await work(b, id, { next: "b" });
    expect(await restored(a, id)).toEqual({ given: "given", kept: "a", next: "b" });
    await work(a, id, { kept: null });
    expect(await restored(b, id)).toEqual({ given: "given", next: "b" });
  });

  test("a user's write outlasts a snapshot that was taken before it, and never undoes later work", async () => {
    const id = await taskOn(a);
    put(folderOf(a, id), { blocked: "a file" });
    const before = await a.sharedFiles.record(id);
    for (const path of ["blocked/x", "note"]) await api.files.write(id, { path, bytes: Buffer.from("user") });
    await a.journal.change(id, (change) => change.addSnapshot(before, ROOT_THREAD));
    expect(await restored(b, id)).toEqual({ given: "given", blocked: "a file", note: "user" });
    expect(JSON.stringify(await api.journal.events(id, 0, 100))).toContain("blocked/x did not reach the workspace");
    await work(b, id, { note: "agent" });
    expect((await restored(a, id)).note).toBe("agent");
  });

  test("a workspace reads, and refuses, the same from its snapshot as from its folder", async () => {
    const id = await taskOn(a);
    const root = folderOf(a, id);
    mkdirSync(join(root, "empty"));
    symlinkSync("loop", join(root, "loop"));
    await work(a, id, {
      ...{
        "d/é": "é",
        "d/.hidden": "h",
        "env/pyvenv.cfg": "",
        "node_modules/x": "x",
        zeros: Buffer.alloc(100),
        none: "",
      },
      ...{ near: { link: "d" }, far: { link: join(root, "d/é") }, out: { link: ".." }, dead: { link: "gone" } },
    });
    const paths = [
      "d/é",
      "near/é",
      "far",
      "/workspace/given",
      "zeros",
      "none",
      "d/.hidden",
      "d",
      "empty",
      ".",
      "out/x",
    ];
    paths.push("../x", "loop", "dead", "gone/x", "given/x", "a\0b");
    const outcome = (trying: Promise<unknown>) => trying.then(String, ({ kind, message }) => `${kind}: ${message}`);
    const seenIn = async (tree: FileTree) => {
      const seen: unknown[] = await Promise.all(paths.map((path) => outcome(tree.read(path, 1000))));
      for await (const { path, isFolder, size } of tree.walk()) seen.push([path, isFolder || size]);
      return seen;
    };
    const { workspace } = filesOf(a, id);
    expect(await seenIn(await api.files.workspace(id))).toEqual(await seenIn(workspace));
    for (const path of [...paths, "new/deep/file", "x".repeat(300)]) {
      const bytes = Buffer.from(`to ${path}`);
      const written = [api.files.write(id, { path, bytes }).then(() => {}), workspace.write(path, bytes)];
      const [throughApi, onDisk] = await Promise.all(written.map(outcome));
      expect(throughApi).toBe(onDisk);
    }
    expect(await seenIn(await api.files.workspace(id))).toEqual(await seenIn(workspace));
  });

  test("retention keeps what the last snapshot needs, and its host goes on from there", async () => {
    const id = await taskOn(a);
    const early = await work(a, id, { large: randomBytes(1000) });
    // So many changes make the next listing a whole one, which needs none before it.
    await work(a, id, Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`many/${index}`, ""])));
    await work(a, id, { many: null, large: null });
    const before = await objectsOf(id);
    await api.files.removeSnapshots(id);
    const after = await objectsOf(id);
    expect(before.filter((key) => !after.includes(key))).toHaveLength(2);
    const fork = (afterEvent?: number) => forkTask(api, id, { afterEvent }, { keepsGrants: true });
    await expect(fork(early)).rejects.toThrow("removed by retention");
    await work(a, id, { later: "later" });
    for (const each of [id, await fork()]) expect(await restored(b, each)).toEqual({ given: "given", later: "later" });
  });

  test("objects without a task go at a later sweep, and no others", async () => {
    const [kept, removed] = [await taskOn(a), await taskOn(a)];
    await api.files.removeTask(removed);
    put(folderOf(a, removed), { late: "late" });
    await a.sharedFiles.record(removed);
    let failed = "";
    const alongside = async ({ task }) => {
      failed = task.id;
      throw new Error("not stored");
    };
    await expect(
      createTask(api, { prompt: "Go.", files: [upload("a", "a")] }, undefined, { alongside }),
    ).rejects.toThrow();
    const counts = () => Promise.all([kept, removed, failed].map(async (id) => (await objectsOf(id)).length));
    await b.files.tidy();
    expect(await counts()).toEqual([1, 1, 1]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 7 * HOUR_MS });
    await b.files.tidy();
    expect([await counts(), await api.objects.list("doubtful/")]).toEqual([[1, 0, 0], []]);
  });

  test("a snapshot that the store has lost is named, and never passes for an empty workspace", async () => {
    const id = await taskOn(a);
    await api.objects.removeAll(`tasks/${id}/`);
    for (const use of [() => b.sharedFiles.restore(id), () => api.files.workspace(id)])
      await expect(use()).rejects.toThrow(`the object tasks/${id}/snapshots/`);
  });
});

test("the cache drops what is idle, and the least recently used of what is too much", async () => {
  const dir = folder();
  const cache = new Cache(dir, { bytes: 250, idleMs: 10 * HOUR_MS, sparedMs: HOUR_MS });
  const add = async (taskId: string, hoursAgo: number) => {
    const path = await cache.file(taskId, "f", async (into) => writeFileSync(join(into, "f"), Buffer.alloc(100)));
    utimesSync(path, new Date(), new Date(Date.now() - hoursAgo * HOUR_MS));
    return path;
  };
  for (const [taskId, hoursAgo] of Object.entries({ old: 4, newer: 3, newest: 2, used: 5 }))
    await add(taskId, hoursAgo);
  await cache.using("used", () => cache.trim());
  expect(readdirSync(dir)).toEqual(["newer", "newest", "used"]);
  const idle = await add("newest", 11);
  await cache.trim();
  expect([existsSync(idle), readdirSync(dir)]).toEqual([false, ["newer", "used"]]);
});
