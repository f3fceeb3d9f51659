import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { testAlone as test } from "../support/fixtures.js";
import { hasBubblewrap, works } from "../support/programs.js";
import { bash, call, plan } from "../support/scripted-model.js";
import { site } from "../support/sites.js";
import { awaitFile, BIN, processesWith, ROOT } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const sleep = (seconds) => call("sleep", { seconds });
const asleep = (tenax, id) => tenax.until(id, ({ reason }) => reason?.startsWith("Sleeping"));

test("the example looks, sleeps across a kill and looks again, which is no loop", async ({ tenax, onTestFinished }) => {
  const page = await site(() => `<p>${page.requests.length > 4 ? "Version 2.0 is out" : "Nothing yet"}</p>`);
  onTestFinished(page.stop);
  writeFileSync(join(tenax.home, "tenax.toml"), '[network]\nmay_allow = ["127.0.0.1"]');
  await tenax.start();
  const root = ({ turn, last }) =>
    turn % 2 === 0
      ? call("web_fetch", { url: page.url })
      : last.includes("2.0 is out")
        ? "It is out."
        : sleep(turn === 1 ? 6 : 0.2);
  const { prompt, of } = tenax.model.script({ root }, "version 2.0");
  mkdirSync(join(tenax.home, "bin"));
  symlinkSync(BIN, join(tenax.home, "bin/tenax"));
  const env = { PATH: `${tenax.home}/bin:${process.env.PATH}` };
  const id = (
    await tenax.spawn([join(ROOT, "examples/wait-for-a-release.sh"), page.url, prompt, "--allow-host", page.host], {
      env,
    }).done
  ).stdout.trim();
  await until("the first sleep", () => of("root").length >= 2);
  const { reason } = await asleep(tenax, id);
  await tenax.kill();
  await tenax.start();
  expect(await tenax.ended(id)).toMatchObject({ status: "completed", answer: "It is out.", usage: { turns: 10 } });
  const timeIn = (text) => Date.parse(/\d{4}-\S+Z/.exec(text)[0]);
  expect(timeIn(of("root")[2].last)).toBeGreaterThanOrEqual(timeIn(reason));
  const { events } = await (await tenax.temporal()).workflow.getHandle(id).fetchHistory();
  expect(events.filter((event) => event.timerStartedEventAttributes).length).toBeGreaterThanOrEqual(4);
});

test.runIf(hasBubblewrap())(
  "a month's sleep holds nothing but a job that still runs, and a message wakes it",
  async ({ tenax }) => {
    tenax.env.TENAX_SANDBOX = "bubblewrap";
    await tenax.start();
    const month = sleep(30 * 86_400);
    const idle = await tenax.submit({
      root: [plan("Wait"), "Go on.", "Done."],
      1: [bash("X=kept"), month, bash("echo $X"), "Ok."],
    });
    const busy = await tenax.submit({ root: [bash(`${awaitFile("go")}; echo > went`, { background: true }), month] });
    for (const { id } of [idle, busy]) await asleep(tenax, id);
    await until(
      "its processes' end",
      async () => (await processesWith(idle.id)).length === 0 && !existsSync(join(tenax.home, "boxes", idle.id)),
    );
    tenax.touch(busy.id, "go");
    await tenax.written(busy.id, "went");
    await tenax.client.send(idle.id, "It is there.");
    expect((await tenax.ended(idle.id)).status).toBe("completed");
    expect(idle.of("1").at(-1).results.slice(1)).toEqual([
      expect.stringMatching(/^A message woke you after \d+ of 2592000 s/),
      "kept\n[exit code 0]",
    ]);
    expect((await tenax.client.cancel(busy.id)).status).toBe("cancelled");
  },
);

const mayMount = process.platform === "linux" && works("unshare", "--mount", "true");

test.runIf(mayMount)("on a full disk tasks wait and say why, and go on whole when there is room", async ({ tenax }) => {
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=96m", "tmpfs", tenax.home]);
  try {
    await tenax.start();
    await until("the reserve", () => existsSync(join(tenax.home, "reserve")));
    const filled = gate();
    const long = "word ".repeat(20_000);
    const reply = () => filled.opened.then(() => ({ ...bash("echo ran >> log"), text: long }));
    const { id, of } = await tenax.submit({ root: [reply, "Done."] });
    await until("the request", () => of("root").length > 0);
    const filler = join(tenax.home, "filler");
    expect(() => writeFileSync(filler, Buffer.alloc(100 * 1024 ** 2))).toThrow("ENOSPC");
    filled.open();
    const task = await tenax.until(id, ({ usage }) => usage.turns === 1);
    expect(task).toMatchObject({ status: "waiting", reason: expect.stringMatching(/disk of .* is full/) });
    await expect(tenax.client.create({ prompt: "More." })).rejects.toMatchObject({ status: 507 });
    await until(
      "the wait to be stored",
      async () => (await tenax.client.list({ status: ["waiting"] })).tasks.length === 1,
    );
    expect(tenax.read(id, "log")).toBeUndefined();
    rmSync(filler);
    expect((await tenax.ended(id)).status).toBe("completed");
    expect([
      tenax.read(id, "log"),
      of("root").map(({ turn }) => turn),
      of("root")[1].text.includes(long.trim()),
    ]).toEqual(["ran\n", [0, 1], true]);
    const events = await tenax.events(id);
    expect(events.map((event) => event.id)).toEqual(events.map((_, at) => at + 1));
  } finally {
    await tenax.kill();
    execFileSync("umount", ["--lazy", tenax.home]);
  }
});
