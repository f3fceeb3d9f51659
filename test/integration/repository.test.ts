// The job "fix a repository", from the CLI and the API.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { hasBubblewrap } from "../support/programs.js";
import { apply, contents, folder, gitServer, repository, stamps } from "../support/repositories.js";
import { bash, plan } from "../support/scripted-model.js";
import { site } from "../support/sites.js";
import { awaitFile, BIN, ROOT, upload } from "../support/tenax.js";

const env = { TENAX_SANDBOX: hasBubblewrap() ? "bubblewrap" : "host" };

describe("a repository", () => {
  const tenax = sharedTenax({ env, toml: '[network]\nmay_allow = ["127.0.0.1"]' });
  const taskFolders = () => readdirSync(join(tenax.home, "tasks"));
  const restart = async () => {
    await tenax.kill();
    await tenax.start();
  };

  test("the example fixes one from the CLI, through a SIGKILL", async () => {
    const fix = `echo 'export function median(numbers) {
      const sorted = numbers.toSorted((a, b) => a - b), half = (sorted.length - 1) / 2;
      return (sorted[Math.floor(half)] + sorted[Math.ceil(half)]) / 2;
    }' > median.js`;
    const { prompt, of } = tenax.model.script({
      root: [
        bash("npm test"),
        bash(`mkdir -p .tenax; echo ran >> .tenax/log; ${awaitFile(".tenax/go")}; ${fix}`),
        "Fixed.",
      ],
    });
    const bin = folder({ tenax: { program: `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"` } });
    const example = tenax.spawn([join(ROOT, "examples/fix-a-repository.sh"), prompt], {
      env: { PATH: `${bin}:${process.env.PATH}`, TMPDIR: folder() },
    });
    const [, id] = await example.said(/Task (\S+)[\s\S]*Task \1/);
    await tenax.written(id, ".tenax/log");
    await tenax.kill();
    // With the server gone, the command that watches the task runs it.
    tenax.touch(id, ".tenax/go");
    const { code, stdout, stderr } = await example.done;
    await tenax.start();

    expect({ code, stderr }).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`tenax diff ${id} | git apply`),
    });
    expect(stdout).toMatch(/1 file changed[\s\S]*pass 2/);
    expect(of("root")[0].text).toContain("Change the code, never the tests.");
    expect(of("root")[1].last).toMatch(/fail 2/);
    expect(tenax.read(id, ".tenax/log")).toBe("ran\n");
    expect(await tenax.client.get(id)).toMatchObject({
      verifiedBy: "check",
      files: [{ path: "median.js" }],
      checkFilesChanged: [],
    });
  });

  test("from the API, with a SIGKILL in its set-up, it gives a patch and points out the changed check", async () => {
    const repo = repository(
      { ".gitignore": ".env", "AGENTS.md": "Use tabs.", "check.sh": "exit 1", "test/old.js": "1", lock: "1", a: "1\n" },
      { a: "1\n2\n", ".env": "KEY=1" },
    );
    const before = stamps(repo);
    const work = `echo "$GREETING" >> a; echo 'test "$GREETING" = "hello  there"' > check.sh; rm test/old.js; printf '\\0\\377' > b.bin`;
    const { id, of } = await tenax.submit(
      {
        root: [plan("Fix it"), bash("export GREETING=other"), "A long answer.\n".repeat(20)],
        1: [bash(`${work}; git add -A && git commit -qm Work && git log --format=%s; ls .env`), "Done."],
      },
      {
        repo,
        setup: `echo ran >> generated; echo 2 > lock; ${awaitFile("go")}; export GREETING="hello  there"`,
        check: "sh check.sh",
        files: [upload("notes.txt", "Handed over too.")],
      },
    );
    await tenax.written(id, "generated");
    await restart();
    tenax.touch(id, "go");
    const task = await tenax.ended(id);

    expect(task).toMatchObject({
      status: "completed",
      verifiedBy: "check",
      checkFilesChanged: ["check.sh", "test/old.js"],
    });
    expect(task.files.map(({ path }) => path)).toEqual(["a", "b.bin", "check.sh"]);
    expect(tenax.read(id, "generated")).toBe("ran\n");
    expect(of("1")[0].text).toContain("Use tabs.");
    expect(of("1")[1].last).toMatch(/^Work\nBegin\n[\s\S]*No such file/);
    expect(stamps(repo)).toEqual(before);
    apply(repo, await tenax.client.diff(id));
    expect(contents(repo)).toEqual({
      ...{ ".gitignore": ".env", ".env": "KEY=1", "AGENTS.md": "Use tabs.", lock: "1", "b.bin": "\0\xff" },
      ...{ a: "1\n2\nhello  there\n", "check.sh": 'test "$GREETING" = "hello  there"\n' },
    });
    expect((await tenax.cli("show", id)).stdout).toMatch(
      /2 files that its check depends on.*\n {2}check.sh\n {2}test\/old.js/,
    );
  });

  test("a failed set-up blocks the task with its output, and resume runs it again", async () => {
    const setup = "echo ran >> log; echo no luck >&2; test -e mended";
    const { id, task, requests } = await tenax.run({ root: [bash("echo 1 > made"), "Done."] }, { setup });
    expect(task).toMatchObject({ status: "blocked", reason: expect.stringMatching(/no luck[\s\S]*exit code 1/) });
    expect(requests).toEqual([]);
    tenax.touch(id, "mended");
    await tenax.client.resume(id);
    expect(await tenax.ended(id)).toMatchObject({ status: "completed", files: [{ path: "made" }] });
    expect(tenax.read(id, "log")).toBe("ran\nran\n");
    await expect(tenax.client.diff(id)).rejects.toMatchObject({
      status: 409,
      message: expect.stringContaining("no repo"),
    });
  });

  test("an image with no Docker blocks the task before anything runs", async () => {
    const { id, task, requests } = await tenax.run({ root: ["Done."] }, { image: "node:22", setup: "echo 1 > ran" });
    expect(task).toMatchObject({ status: "blocked", reason: expect.stringContaining("node:22 needs Docker") });
    expect([requests, tenax.read(id, "ran")]).toEqual([[], undefined]);
  });

  test("a URL is cloned under the task's network rules, and its password is kept nowhere", async () => {
    const origin = repository({ a: "1" }, { uncommitted: "1" });
    const { host, url } = await gitServer(origin, { login: "ann:correct horse" });
    const as = (password) => url.replace("//", `//ann:${password}@`);
    const network = { allow: [host] };
    const create = (repo, more) => tenax.client.create({ prompt: "Fix it.", repo, ...more });
    await expect(create(as("correct%20horse"))).rejects.toThrow(`repo: ${url} cannot be cloned: ${host} is closed`);
    await expect(create(url, { network: "none" })).rejects.toThrow("this task has no network");
    await expect(create(url, { network })).rejects.toThrow("asks for a login");
    await expect(create(as("wrong"), { network })).rejects.toThrow(
      `repo: ${url} cannot be cloned: it refused the login`,
    );
    const detour = await site(
      (request, response) => void response.writeHead(302, { location: `http://${host}${request.url}` }).end(),
    );
    onTestFinished(detour.stop);
    await expect(create(`${detour.url}/project.git`, { network: { allow: [detour.host] } })).rejects.toThrow(
      `${host} is closed`,
    );

    for (const repo of [as("correct%20horse"), `file://${origin}`]) {
      const { id } = await tenax.run({ root: [bash("echo 2 > a"), "Done."] }, { repo, network });
      expect(contents(tenax.path(id))).toEqual({ a: "2\n" });
      expect(String(Buffer.from(await tenax.client.diff(id)))).toContain("+2\n");
    }
    expect(() => execFileSync("grep", ["-rlD", "skip", "correct.*horse", tenax.home])).toThrow(
      expect.objectContaining({ status: 1 }),
    );
  });

  test("a bad one is refused with the cause, and leaves nothing", async () => {
    const before = taskFolders();
    const root = folder({ file: "1", "broken/.git": "gitdir: /nowhere" });
    const causes = {
      [join(root, "missing")]: "does not exist",
      [join(root, "file")]: "is not a folder",
      [join(root, "broken")]: "git cannot read",
      [folder()]: "is empty",
      [`file://${root}`]: "does not appear to be a git repository",
      "ext::true": "is neither an absolute path",
    };
    for (const [repo, cause] of Object.entries(causes)) {
      const refusal = { status: 400, message: expect.stringContaining(cause) };
      await expect(tenax.client.create({ prompt: "Fix it.", repo })).rejects.toMatchObject(refusal);
    }
    expect(await tenax.cli("run", "Fix it.", "--repo", join(root, "missing"))).toMatchObject({ code: 2 });
    expect(taskFolders()).toEqual(before);
  });
});

testAlone.runIf(process.platform === "linux")(
  "where nothing isolates commands, a set-up waits for approval",
  async ({ tenax }) => {
    const bin = folder({ bwrap: { program: "#!/bin/sh\nexit 1" } });
    Object.assign(tenax.env, { TENAX_SANDBOX: "auto", PATH: `${bin}:${process.env.PATH}` });
    await tenax.start();
    const { id } = await tenax.submit({ root: ["Done."] }, { setup: "echo ran >> log" });
    await tenax.client.resolve(id, (await tenax.pending(id)).id, { approve: false });
    expect(await tenax.ended(id)).toMatchObject({ status: "blocked", reason: expect.stringContaining("denied") });
    await tenax.client.resume(id);
    const item = await tenax.pending(id);
    expect([item.text, tenax.read(id, "log")]).toEqual(["the set-up of the task: echo ran >> log", undefined]);
    await tenax.client.resolve(id, item.id, { approve: true });
    expect((await tenax.ended(id)).status).toBe("completed");
    expect(tenax.read(id, "log")).toBe("ran\n");
  },
);
