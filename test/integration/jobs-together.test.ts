import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { testAlone as test } from "../support/fixtures.js";
import { hasBubblewrap } from "../support/programs.js";
import { bash, call } from "../support/scripted-model.js";
import { Tenax, tempDir } from "../support/tenax.js";

test.runIf(hasBubblewrap())(
  "a repository's task keeps its set-up and its patch through a fork and a restore",
  async ({ tenax, onTestFinished }) => {
    const restored = new Tenax(tenax.model, { env: { TENAX_SANDBOX: "bubblewrap" } });
    onTestFinished(() => restored.dispose());
    const dir = tempDir();
    const repo = join(dir, "repo");
    mkdirSync(repo);
    writeFileSync(join(repo, "value"), "1\n");
    execFileSync("git", ["init", "-q"], { cwd: repo });
    tenax.env.TENAX_SANDBOX = "bubblewrap";
    await tenax.start();
    const root = [bash("echo 2 > value"), call("sleep", { seconds: 9999 }), bash("echo $STEP > value"), "Done."];
    const request = { repo, setup: "echo ran >> built; export STEP=3", check: '[ "$(cat value built)" = "3\nran" ]' };
    const { id } = await tenax.submit({ root }, request);
    await tenax.until(id, ({ status }) => status === "waiting");
    await tenax.client.pause(id);
    const patchOf = async ({ client }, of) =>
      Buffer.from(await client.diff(of))
        .toString()
        .match(/^[-+]\w.*/gm);

    const fork = await tenax.client.fork(id, { prompt: "Go on." });
    expect(await tenax.ended(fork.id)).toMatchObject({ status: "completed", verifiedBy: "check" });
    expect([await patchOf(tenax, fork.id), await patchOf(tenax, id)]).toEqual([
      ["-1", "+3"],
      ["-1", "+2"],
    ]);

    const archive = join(dir, "backup.tar.gz");
    onTestFinished(() => rmSync(dir, { recursive: true }));
    expect([(await tenax.cli("backup", archive)).code, (await restored.cli("restore", archive)).code]).toEqual([0, 0]);
    await restored.start();
    await restored.until(id, ({ reason }) => reason?.startsWith("Paused"));
    await restored.client.send(id, "Wake up.");
    await restored.client.resume(id);
    expect((await restored.ended(id)).status).toBe("completed");
    expect(await patchOf(restored, id)).toEqual(["-1", "+3"]);
  },
);
