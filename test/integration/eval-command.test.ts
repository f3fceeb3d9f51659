import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash, ScriptedModel } from "../support/scripted-model.js";
import { Tenax } from "../support/tenax.js";

let model: ScriptedModel;
let tenax: Tenax;

beforeAll(async () => {
  model = await ScriptedModel.start();
  tenax = new Tenax(model);
});

afterAll(async () => {
  await tenax.dispose();
  await model.stop();
});

function write(name, text) {
  writeFileSync(join(tenax.home, name), text);
  return join(tenax.home, name);
}

/** One case to a line. */
const suite = (name, ...cases) => write(name, cases.map((each) => `- ${JSON.stringify(each)}\n`).join(""));
const scripted = (root) => model.script({ root }).prompt;

function heldReply() {
  const held = {};
  const released = new Promise((resolve) => {
    held.release = () => resolve("Done.");
  });
  held.asked = new Promise((resolve) => {
    held.reply = () => {
      resolve();
      return released;
    };
  });
  return held;
}

test("bad usage starts no server", async () => {
  const path = suite("usage.yaml", { prompt: "Go.", expect: { answer: "x" } });
  for (const [flags, message] of [
    [["--html", join(path, "report.html")], "a file is in the place of its folder"],
    [["--threshold", "80"], "such as 80%"],
    [["--budget", "turns=0"], "tenax: --budget: turns"],
    [["--repeat", "500"], "tenax: repeats"],
    [["--only", "other"], 'No case has the name or tag "other"'],
  ]) {
    expect(await tenax.cli("eval", path, ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(existsSync(join(tenax.home, "temporal.json"))).toBe(false);
});

test("a run outlives Ctrl-C in its own server, and the death of another", async () => {
  const held = heldReply();
  const path = suite("long.yaml", { prompt: scripted([held.reply]), expect: { answer: "done" } });
  const first = tenax.command(["eval", path]);
  await held.asked;
  first.child.kill("SIGINT");
  const { code, stderr } = await first.done;
  expect(code).toBe(130);
  const [, id] = /tenax eval watch ([\w-]+)/.exec(stderr);

  await tenax.start();
  const watcher = tenax.command(["eval", "watch", id, "--threshold", "100%"]);
  await watcher.said(/running/);
  await tenax.kill();
  held.release();
  expect(await watcher.done).toMatchObject({ code: 0, stdout: expect.stringContaining("passed 1 of 1 trial") });
  await tenax.start();
});

test("two prompts are compared, in every kind of report, and a later run with the first", async () => {
  const careful = ({ text }) => (text.includes("Be careful.") ? "It is 42." : "It is 41.");
  const path = suite(
    "compare.yaml",
    { name: "算术", tags: ["sums"], prompt: scripted([careful]), expect: { answer: "42" } },
    { name: "file", prompt: scripted([bash("touch a"), "Done."]), expect: { command: "test -f a" } },
  );
  const [html, junit, prompt] = [write("r.html", ""), write("r.xml", ""), write("p.md", "Be careful.")];
  const flags = ["--prompt", prompt, "--prompt", "default", "--html", html, "--junit", junit, "--threshold", "0.8"];
  const { code, stdout, stderr } = await tenax.cli("eval", path, "--repeat", "2", ...flags);
  expect(code, stderr).toBe(1);
  expect(stderr.match(/^\[\d\/8\]/gm)).toHaveLength(8);
  expect(stderr).toMatch(/false completion {2}算术 \(default prompt; trial 2\) {2}\S+ {2}.*42/);
  expect(stdout).toMatch(/Pass rate +100% \(4\/4\) +50% \(2\/4\)\n.*\nFalse completions +0 +2\n/);
  expect(stdout).toMatch(/within noise.*Worse: +算术.*Did not reach the threshold of 80%/s);
  expect(readFileSync(html, "utf8")).toContain("2 false completions");
  expect(readFileSync(junit, "utf8")).toContain('<testsuites name="compare" tests="8" failures="2" errors="0"');

  const later = JSON.parse((await tenax.cli("eval", "run", path, "--only", "sums", "--json")).stdout);
  expect(later.summary.variants).toMatchObject([{ trials: 1, passRate: 0, falseCompletions: 1 }]);
  const both = await tenax.cli("eval", "show", /compare {2}([\w-]+)/.exec(stdout)[1], later.id, "--json");
  expect(JSON.parse(both.stdout).summary.comparisons.at(-1)).toMatchObject({ variant: later.id, worse: ["算术"] });
});

test("a profile's copy gives its prompt, a report gets its folder, and a trial is known as one", async () => {
  const { prompt, of } = model.script({ root: ["Done."] });
  const path = suite("copy.yaml", { name: "greeting", prompt, expect: { answer: "done" } });
  const copy = write("copy.md", "\ufeff---\r\ndescription: Zyxwv\r\n---\r\nBe brief.\r\n");
  const html = join(tenax.home, "out/new/r.html");
  const { stdout, stderr } = await tenax.cli("eval", path, "--prompt", copy, "--html", html, "--json");
  expect(stderr.match(/front matter of .* is not used/g)).toHaveLength(1);
  expect(of("root")[0].text).toContain("Be brief.");
  expect(of("root")[0].text).not.toContain("Zyxwv");
  expect(existsSync(html)).toBe(true);
  const [{ taskId }] = JSON.parse(stdout).trials;
  expect((await tenax.cli("ls")).stdout).toMatch(new RegExp(`${taskId} .* \\[eval greeting\\] `));
  expect((await tenax.cli("mark", taskId, "wrong")).stderr).toContain("neither its grade nor the pass rate");
});

test("broken cases show in the exit code and in JUnit, and the others run", async () => {
  const good = { prompt: scripted(["Done."]), expect: { answer: "done" } };
  const path = suite(
    "broken.yaml",
    { ...good, expct: {} },
    good,
    { ...good, agent: "nobody" },
    { ...good, name: "a\nb" },
  );
  const junit = write("broken.xml", "");
  const { code, stdout } = await tenax.cli("eval", path, "--junit", junit, "--threshold", "1");
  expect(code).toBe(2);
  expect(stdout).toMatch(/100% \(1\/1\).*broken.yaml:1: expct.*broken.yaml:4: name.*broken.yaml:3: .*nobody/s);
  expect(readFileSync(junit, "utf8")).toContain('tests="4" failures="0" errors="3"');
  expect((await tenax.cli("eval", "watch", /broken {2}(\S+)/.exec(stdout)[1])).code).toBe(2);
});

test("a cancel is answered, though it ends the command whose server it reaches", async () => {
  const held = heldReply();
  const running = tenax.cli("eval", suite("own.yaml", { prompt: scripted([held.reply]), expect: { answer: "done" } }));
  await held.asked;
  const [, id] = /(\S+) +running .* own/.exec((await tenax.cli("eval", "ls")).stdout);
  expect(await tenax.cli("eval", "cancel", id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("cancelled"),
  });
  expect((await running).code).toBe(1);
});

test("a detached run is listed, cancelled and removed, and passes no gate", async () => {
  const held = heldReply();
  const path = suite("held.yaml", { prompt: scripted([held.reply]), expect: { answer: "done" } });
  const id = (await tenax.cli("eval", path, "--detach")).stdout.trim();
  await held.asked;
  expect((await tenax.cli("eval", "ls")).stdout).toMatch(new RegExp(`${id} +running .* held +0/1`));
  expect((await tenax.cli("eval", "cancel", id)).stdout).toContain("cancelled");
  expect((await tenax.cli("eval", "watch", id, "--threshold", "0")).code).toBe(1);
  expect((await tenax.cli("eval", "rm", id)).code).toBe(0);
  expect((await tenax.cli("eval", "show", id)).code).toBe(2);
});
