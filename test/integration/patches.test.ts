// A copy of a repository and its patch, with real git and no server.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, renameSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Baseline } from "../../dist/computer/repository/baseline.js";
import { copyRepository, handOver } from "../../dist/computer/repository/hand-over.js";
import { TaskFiles } from "../../dist/computer/task-files.js";
import { loadSettings } from "../../dist/settings/settings.js";
import { apply, contents, folder, git, put, repository, stamps } from "../support/repositories.js";

async function handed(repo, home = folder()) {
  const settings = loadSettings({ TENAX_HOME: home });
  const files = new TaskFiles(settings.home.tasksDir, "task");
  await files.create();
  await handOver(files, await copyRepository(files, settings, repo), []);
  const { dirs } = files;
  const changed = async () => (await (await Baseline.open(dirs)).changes()).map(({ path }) => path);
  return { dirs, copy: dirs.workspace, changed, patch: async () => (await Baseline.open(dirs)).patch() };
}

async function expectRoundTrip(original, changes, applyIn = original) {
  const { copy, patch } = await handed(original);
  expect(contents(copy)).toEqual(contents(original));
  put(copy, changes);
  apply(applyIn, await patch());
  expect(contents(original)).toEqual(contents(copy));
  return copy;
}

const LONG = "A line that stays.\n".repeat(50);

test("the copy has uncommitted changes and history, and nothing ignored or secret, and the original is only read", async () => {
  const ran = join(folder(), "ran");
  const original = repository(
    { ".gitignore": "*.log\n.env\n", "kept.log": "tracked", a: "1", b: "1", gone: "1", "was/folder": "1" },
    {
      a: "staged",
      ".env": "KEY",
      "new.txt": "untracked",
      "x.log": "",
      private: "",
      gone: null,
      was: { link: folder({ folder: "outside" }) },
    },
  );
  git(original, "add", "a");
  const noting = { program: `#!/bin/sh\ntouch ${ran}` };
  put(original, { b: { program: "unstaged" }, ".git/info/exclude": "private", ".git/hooks/post-index-change": noting });
  git(original, "remote", "add", "origin", "https://ann:hunter2@example.test/app");
  git(original, "config", "core.fsmonitor", join(original, ".git/hooks/post-index-change"));
  const before = stamps(original);

  const { copy, patch, changed } = await handed(original);
  const { ".env": _env, "x.log": _log, private: _private, ...expected } = contents(original);
  expect(contents(copy)).toEqual(expected);
  expect(await patch()).toHaveLength(0);
  put(copy, { ".tenax/todo.md": "", private: "", "y.log": "", "kept.log": "changed", "node_modules/a/b.js": "" });
  expect(await changed()).toEqual(["kept.log"]);
  expect(git(copy, "log", "--format=%s")).toBe("Begin\n");
  expect(git(copy, "status", "--short")).toMatch(/^ M a\n M b\n D gone\n/);
  expect(git(copy, "status", "--short")).not.toMatch(/tenax|private/);
  expect(readFileSync(join(copy, ".git/config"), "utf8")).not.toMatch(/hunter2|fsmonitor|remote/);
  expect(stamps(original)).toEqual(before);
  expect(existsSync(ran)).toBe(false);
});

test("a patch carries every kind of change", async () => {
  const odd = ["with space", 'a "quote"\\', "tab\tand\nline", "-dash", ":colon", "*", "ünï/日本語"];
  const original = repository(
    {
      text: "1\n",
      moved: LONG,
      gone: "1",
      mode: "1",
      link: { link: "text" },
      file: "1",
      "folder/a": "1",
      bin: Buffer.from([0, 1]),
    },
    {
      text: "1\n2\n",
      untracked: "u\n",
      latin: Buffer.from("caf\xe9\n", "latin1"),
      ...Object.fromEntries(odd.map((name) => [name, "1"])),
    },
  );
  await expectRoundTrip(original, {
    ...{
      text: "1\n2\n3",
      untracked: "v\n",
      moved: null,
      "to/there": LONG,
      gone: null,
      mode: { program: "1" },
      empty: "",
    },
    ...{ link: "no link now", out: { link: "/nowhere" }, file: null, "file/inner": "2", folder: "a file now" },
    ...{
      bin: Buffer.from([0, 2, 255]),
      "new.bin": Buffer.alloc(3_000_000, 0),
      latin: Buffer.from("th\xe9\n", "latin1"),
    },
    ...Object.fromEntries(
      odd.flatMap((name) => [
        [name, "2"],
        [`${name}.new`, "3"],
      ]),
    ),
  });
});

test("any tree can be patched into any other", async () => {
  const content = fc.constantFrom<unknown>(
    "",
    "a\n",
    "a\r\nb",
    LONG,
    `${LONG}more`,
    Buffer.from([0]),
    { link: "elsewhere" },
    { program: LONG },
  );
  const tree = fc
    .dictionary(fc.constantFrom("a", "b", "c", "a/a", "a/b", "b/a", "b/a/c"), content, { minKeys: 1 })
    .filter((files) => Object.keys(files).every((path, _, all) => !all.some((other) => other.startsWith(`${path}/`))));
  const property = fc.asyncProperty(tree, tree, async (from, to) => {
    await expectRoundTrip(repository(from), {
      a: null,
      b: null,
      c: null,
      ...Object.fromEntries(Object.entries(to).map(([path, each]) => [`./${path}`, each])),
      marker: "new",
    });
  });
  await fc.assert(property, { seed: 5, numRuns: 12, endOnFailure: true });
});

test.runIf(process.platform === "linux")("a name need not be UTF-8", async () => {
  const original = repository({ a: "1" });
  const inside = (root) => Buffer.from(`${root}/caf\xe9`, "latin1");
  writeFileSync(inside(original), "1");
  const { copy, patch } = await handed(original);
  writeFileSync(inside(copy), "2");
  apply(original, await patch());
  expect(contents(original)["caf\xe9"]).toBe("2");
});

test.each([
  ["autocrlf", "", "true"],
  ["an eol attribute", "*.txt text eol=crlf", "false"],
  ["no conversion", "", "false"],
])("CRLF files under %s", async (_, attributes, autocrlf) => {
  const original = repository({ ".gitattributes": attributes, "a.txt": "1\r\n2\r\n", "gone.txt": "x\r\n" });
  git(original, "config", "core.autocrlf", autocrlf);
  git(original, "add", "--renormalize", ".");
  await expectRoundTrip(original, { "a.txt": "1\r\n3\r\n", "gone.txt": null, "new.txt": "4\r\n" });
});

test("a filtered file is patched as it is on disk", async () => {
  const original = repository({ ".gitattributes": "a filter=upper", a: "one\n" });
  git(original, "config", "filter.upper.clean", "tr a-z A-Z");
  const { copy, patch } = await handed(original);
  put(copy, { a: "one\ntwo\n" });
  git(original, "--git-dir=/dev/null", "apply", join(folder({ patch: await patch() }), "patch"));
  expect(contents(original)).toEqual(contents(copy));
});

test("a repository with no commit, a detached one, a linked worktree and a plain folder", async () => {
  const unborn = folder({ a: "1" });
  git(unborn, "init");
  const detached = repository({ a: "1" });
  git(detached, "checkout", "--detach");
  const linked = join(folder(), "linked");
  git(repository({ a: "1" }), "worktree", "add", linked);
  for (const original of [unborn, detached, linked, folder({ a: "1" })]) {
    const copy = await expectRoundTrip(original, { a: "2", b: "3" });
    git(copy, "add", "--all");
    git(copy, "commit", "-m", "Work");
    expect(git(copy, "rev-parse", "--absolute-git-dir")).toBe(`${copy}/.git\n`);
  }
});

test("a subfolder keeps the rules above it and none of the rest, and its patch applies there and at the top", async () => {
  for (const applyIn of ["", "apps/web"]) {
    const top = repository({ ".gitignore": "/apps/web/dist/", secret: "1", "apps/web/a": LONG });
    const { copy, patch } = await handed(join(top, "apps/web"));
    expect(git(copy, "log", "--format=", "--name-only")).toBe("a\n");
    put(copy, { a: null, b: LONG, "dist/out": "1" });
    apply(join(top, applyIn), await patch());
    expect(contents(join(top, "apps/web"))).toEqual({ b: LONG });
  }
});

test("the files of submodules and inner repositories are copied and patched", async () => {
  const original = repository({ a: "1" });
  git(original, "submodule", "add", repository({ lib: "1\n" }), "vendor/lib");
  git(original, "commit", "-m", "Add a submodule");
  put(original, { "vendor/lib/lib": "2\n", "inner/file": "1" });
  git(join(original, "inner"), "init");
  await expectRoundTrip(original, { "vendor/lib/lib": "3\n", "vendor/lib/new": "4", "inner/file": "2" });
});

test("Tenax's home is left out of a repository that holds it", async () => {
  const original = repository({ a: "1" }, { "home/token": "secret" });
  expect(contents((await handed(original, join(original, "home"))).copy)).toEqual({ a: "1" });
});

test("nothing that a task does with git, links or FIFOs changes how its patch is made", async () => {
  const outside = folder({ secret: "outside" });
  const original = repository({ a: "1", "sub/secret": "inside" }, { a: "uncommitted" });
  const { copy, patch, changed } = await handed(original);
  put(copy, {
    ".gitattributes": "* filter=noting",
    "inner/new": "1",
    "cache/.gitignore": "*",
    "cache/x": "",
    sub: { link: outside },
  });
  git(copy, "add", "a");
  git(copy, "commit", "-m", "Work");
  git(join(copy, "inner"), "init");
  for (const cwd of [copy, join(copy, "inner")])
    for (const name of ["filter.noting.clean", "core.fsmonitor"]) git(cwd, "config", name, `touch ${outside}/ran`);
  execFileSync("mkfifo", [".gitignore", "pipe"], { cwd: copy });
  expect(await changed()).toEqual([".gitattributes", "inner/new", "sub", "sub/secret"]);
  const first = await patch();
  expect(String(first)).not.toMatch(/^\+outside/m);
  expect(contents(outside)).toEqual({ secret: "outside" });
  put(copy, { ".git": null });
  expect(await patch()).toEqual(first);
});

test("a baseline works after it is moved, with its original gone", async () => {
  const original = repository({ a: "1" });
  const { dirs, copy, patch } = await handed(original);
  put(copy, { a: "2" });
  const expected = await patch();
  const moved = new TaskFiles(folder(), "other").dirs;
  cpSync(dirs.root, moved.root, { recursive: true });
  renameSync(dirs.root, `${dirs.root}-gone`);
  put(original, { ".git": null });
  expect(await (await Baseline.open(moved)).patch()).toEqual(expected);
});

test("too much is refused before it is read", async () => {
  const original = repository({ a: "1" });
  const { copy, patch, changed } = await handed(original);
  for (const root of [original, copy]) truncateSync(join(root, "a"), 100 * 1024 ** 3);
  await expect(handed(original)).rejects.toThrow(/more than 2 GiB of files/);
  await expect(patch()).rejects.toThrow(/"a".*over the limit of 256 MiB/);
  expect(await changed()).toEqual(["a"]);
});
