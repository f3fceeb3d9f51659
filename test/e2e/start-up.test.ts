import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { freePort, isListening } from "../../dist/computer/ports.js";
import { testAlone as test } from "../support/fixtures.js";
import { ask, bash } from "../support/scripted-model.js";
import { awaitFile, processesWith } from "../support/tenax.js";
import { until } from "../support/wait.js";

const oneLine = (pattern) => ({
  code: 2,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^tenax: .*${pattern}.*\n$`)),
});
const temporalsOf = (tenax) => processesWith(`--db-filename ${tenax.home}/`);

describe("serve", () => {
  test("starts with no model, says how to set one, and blocks tasks until there is one", async ({ tenax }) => {
    const { TENAX_MODEL } = tenax.env;
    tenax.env.TENAX_MODEL = "";
    await tenax.start();
    await tenax.server.said(/Temporal UI +http.*^No model is configured: set TENAX_MODEL/ms);
    const { id, task } = await tenax.run({ root: ["Done."] });
    expect(task).toMatchObject({ status: "blocked", reason: expect.stringContaining("TENAX_MODEL") });
    expect(await tenax.cli("serve")).toEqual(oneLine("already running"));

    process.kill(-tenax.server.child.pid, "SIGINT");
    expect((await tenax.server.done).code).toBe(0);
    expect(await temporalsOf(tenax)).toEqual([]);
    tenax.env.TENAX_MODEL = TENAX_MODEL;
    await tenax.start();
    await tenax.client.resume(id);
    expect((await tenax.ended(id)).status).toBe("completed");
  });

  test.runIf(process.platform === "linux")(
    "with no sandbox, commands and the check wait for approval",
    async ({ tenax }) => {
      writeFileSync(join(tenax.home, "bwrap"), "#!/bin/sh\nexit 1", { mode: 0o755 });
      Object.assign(tenax.env, { TENAX_SANDBOX: "auto", PATH: `${tenax.home}:${tenax.env.PATH}` });
      await tenax.start();
      await tenax.server.said(/No sandbox works here/);
      const { id } = await tenax.submit(
        { root: [bash("echo 'touch ran' > test.sh"), "Done."] },
        { check: "sh test.sh" },
      );
      await tenax.client.resolve(id, (await tenax.pending(id)).id, { approve: true });
      const item = await tenax.pending(id);
      expect(item.text).toBe("the check of the task: sh test.sh");
      await tenax.client.resolve(id, item.id, { approve: false });
      expect((await tenax.ended(id)).status).toBe("blocked");
      expect(tenax.read(id, "ran")).toBeUndefined();
    },
  );

  test("makes a private token, which the command line finds", async ({ tenax }) => {
    tenax.env.TENAX_TOKEN = "";
    await tenax.start("--no-worker");
    const path = join(tenax.home, "token");
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(tenax.server.stdout).not.toContain(readFileSync(path, "utf8").trim());
    expect(await tenax.cli("ls")).toMatchObject({ code: 0, stderr: "No tasks.\n" });
  });

  test.for(["TENAX_PORT", "TENAX_TEMPORAL_PORT", "TENAX_TEMPORAL_UI_PORT"])(
    "a port in use is one line that names %s",
    async (setting, { tenax, onTestFinished }) => {
      const other = createServer().listen(0, "127.0.0.1");
      await once(other, "listening");
      onTestFinished(() => other.close());
      tenax.env[setting] = String(other.address().port);
      expect(await tenax.cli("serve")).toEqual(oneLine(`in use.*${setting} `));
    },
  );

  test("a home that cannot be written is one line", async ({ tenax }) => {
    writeFileSync(join(tenax.home, "file"), "");
    tenax.env.TENAX_HOME = join(tenax.home, "file/home");
    expect(await tenax.cli("serve")).toEqual(oneLine("Cannot write.*TENAX_HOME"));
  });

  test("a journal that is not one is one line, and is left as it was", async ({ tenax }) => {
    writeFileSync(join(tenax.home, "journal.db"), "my notes ".repeat(100));
    expect(await tenax.cli("serve")).toEqual(oneLine("Cannot open the journal"));
    expect(readFileSync(join(tenax.home, "journal.db"), "utf8")).toBe("my notes ".repeat(100));
  });
});

describe("with no server", () => {
  test("run needs a model", async ({ tenax }) => {
    tenax.env.TENAX_MODEL = "";
    expect(await tenax.cli("run", "Hello")).toEqual(oneLine("No model is configured"));
  });

  test("run starts what it needs and leaves nothing; the other commands go on from there", async ({ tenax }) => {
    const { prompt } = tenax.model.script({ root: [ask("Which city?"), ({ last }) => `It is ${last}.`] });
    const { code, stdout } = await tenax.cli("run", prompt, "--json");
    const { id } = JSON.parse(stdout);
    expect(code).toBe(4);
    expect(await temporalsOf(tenax)).toEqual([]);
    expect((await tenax.cli("ls")).stdout).toContain("waiting");
    expect(await tenax.cli("answer", id, "Oslo")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("tenax watch"),
    });
    expect(await tenax.cli("watch", id)).toMatchObject({ code: 0, stdout: "It is Oslo.\n" });
    expect(await temporalsOf(tenax)).toEqual([]);
  });

  test("two runs share one server, and the second takes over when the first ends", async ({ tenax }) => {
    const runs = ["First.", "Second."].map((answer) =>
      tenax.command(["run", tenax.model.script({ root: [bash(awaitFile("go")), answer] }).prompt]),
    );
    const ids = [];
    for (const run of runs) ids.push((await run.said(/Task (\S+).*bash: until/s))[1]);
    const { pid } = JSON.parse(readFileSync(join(tenax.home, "server.json"), "utf8"));
    for (const index of runs[0].child.pid === pid ? [0, 1] : [1, 0]) {
      tenax.touch(ids[index], "go");
      expect(await runs[index].done).toMatchObject({ code: 0, stdout: ["First.\n", "Second.\n"][index] });
    }
  });

  test("serve takes over from the server inside a run, which follows its task on", async ({ tenax }) => {
    const run = tenax.command(["run", tenax.model.script({ root: [bash(awaitFile("go")), "Done."] }).prompt]);
    const [, id] = await run.said(/Task (\S+).*bash: until/s);
    await tenax.start();
    tenax.touch(id, "go");
    expect(await run.done).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect((await tenax.run({ root: ["Still here."] })).task.status).toBe("completed");
  });

  test("serve also takes over from one that is still starting", async ({ tenax }) => {
    const port = await freePort(0);
    tenax.env.TENAX_PORT = String(port);
    const run = tenax.command(["run", tenax.model.script({ root: [bash(awaitFile("go")), "Done."] }).prompt]);
    await until("it to take the port", () => isListening(port));
    await tenax.start();
    const [, id] = await run.said(/Task (\S+).*bash: until/s);
    tenax.touch(id, "go");
    expect(await run.done).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect((await tenax.run({ root: ["Still here."] })).task.status).toBe("completed");
  });

  test.for(["worker", "serve"])("%s names the cause when nothing listens for Temporal", async (verb, { tenax }) => {
    tenax.env.TEMPORAL_ADDRESS = `127.0.0.1:${await freePort(0)}`;
    expect((await tenax.cli(verb)).stderr).toMatch(/refused.*Start it, or correct TEMPORAL_ADDRESS/i);
  });

  test("a run says why it may be queued, when no worker takes it up", async ({ tenax }) => {
    await tenax.start("--no-worker");
    const run = tenax.command(["run", tenax.model.script({ root: ["Done."] }).prompt]);
    await run.said(/still queued/);
    tenax.command(["worker"]);
    expect(await run.done).toMatchObject({ code: 0, stdout: "Done.\n" });
  });

  test("run --detach leaves a server running, and says how to stop it", async ({ tenax }) => {
    const { prompt } = tenax.model.script({ root: ["Done."] });
    const { stdout, stderr } = await tenax.cli("run", prompt, "--detach");
    const pid = Number(/kill (\d+)/.exec(stderr)[1]);
    const watched = await tenax.cli("watch", stdout.trim());
    process.kill(pid, "SIGTERM");
    await until("the server to stop", async () => (await temporalsOf(tenax)).length === 0);
    expect(watched).toMatchObject({ code: 0, stdout: "Done.\n" });
  });
});
