import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { computers, envFor } from "../support/computers.js";
import { evaluationsOf, like, siteIn } from "../support/evaluations.js";
import { sharedTenax } from "../support/fixtures.js";
import { ask, bash, call, httpError, inTurn, plan, silence, terminate, verdict } from "../support/scripted-model.js";
import { awaitFile, upload } from "../support/tenax.js";
import { until } from "../support/wait.js";

const tenax = sharedTenax({
  env: envFor(computers.at(-1)),
  toml: '[llm.other]\nmodel = "other"\n[approvals]\nask = ["bash(deploy*)"]',
});
const { scripted, start, ended, taskOf, run } = evaluationsOf(tenax);

describe("grading", () => {
  test("holds a task against each kind of expectation", async () => {
    const files = [
      upload("hidden.sh", 'test "$(cat out.txt)" = 3 && grep -q three "$TENAX_ANSWER" || { seq 2000; exit 4; }'),
    ];
    const hidden = { expect: { files, command: "bash hidden.sh" } };
    const outputSchema = { type: "object" };
    const blind = scripted(
      "command",
      [bash("echo 3 > out.txt; ls -A; echo $TENAX_ANSWER; cd /; export PATH="), "It is three."],
      hidden,
    );
    const step = { root: [plan({ id: "a", title: "Look" }), "Done."], a: [bash("true"), "Looked."] };
    expect(
      await run(
        blind,
        scripted("wrong file", [bash("echo 4 > out.txt"), "It is three."], hidden),
        scripted("facts", ["Ｔotal:  1,234"], {
          expect: { answer: { contains: ["total: 1234"], lacks: ["23"], matches: "4$" } },
        }),
        scripted("wrong facts", ["Sorry, 13."], { expect: { answer: { contains: ["3"], lacks: ["sorry"] } } }),
        scripted("output", [terminate("success", "Ok.", { output: { a: 1, b: 2 } })], {
          expect: { output: { a: 1 } },
        }),
        scripted("wrong output", [terminate("success", "Ok.", { output: { a: 2 } })], {
          outputSchema,
          expect: { output: { a: 1 } },
        }),
        scripted("tools", step, { expect: { tools: { used: ["bash"], notUsed: ["web_*"] } } }),
        scripted("wrong tools", step, { expect: { tools: { used: ["sql"], notUsed: ["ba*"] } } }),
        scripted("refused tools", [call("mcp_mail_send", {}), call("python_execute"), bash("deploy"), "Sent."], {
          expect: { tools: { used: ["mcp_*", "python_execute", "bash"] } },
        }),
        scripted("gave up", [terminate("blocked", "No key.")]),
      ),
    ).toEqual({
      command: "passed",
      "wrong file": like(/^failed: The command `bash hidden.sh` failed:\n….*\n2000\n\[exit code 4\]$/s),
      facts: "passed",
      "wrong facts": 'failed: The answer lacks "3"; it has "sorry", and should not. It was: Sorry, 13.',
      output: "passed",
      "wrong output": "failed: output.a should be 1, and is 2.",
      tools: "passed",
      "wrong tools": "failed: The tool sql was not used.: The tool bash was used, and should not be.",
      "refused tools": like(/^failed(: The tool \S+ was not used\.){3}$/),
      "gave up": "failed: It ended as blocked, not as completed: No key.",
    });
    expect(blind.of("root").at(-1).text).not.toMatch(/hidden\.sh|tenax-answer/);
  });

  test("blames the case for a program that its command lacks, and the agent for one that it was to provide", async () => {
    const checked = (name, command, replies = ["Done."], prompt) =>
      scripted(name, replies, { prompt, expect: { command } });
    expect(
      await run(
        checked("typo", "grpe -q 3 total.txt"),
        checked("negated", "! grpe -q 3 total.txt"),
        checked("not made", "./run.sh"),
        checked("not installed", "frob --version", undefined, "Install Frob."),
        checked("broken", "bash run.sh frob", [bash("echo frob > run.sh"), "Done."]),
      ),
    ).toEqual({
      typo: like(/^error: .*needs grpe, which was not found/),
      negated: like(/^error: .*needs grpe/),
      "not made": like(/^failed: .*exit code 127/s),
      "not installed": like(/^failed: .*exit code 127/s),
      broken: like(/^failed: .*exit code 127/s),
    });
  });

  test("has one judge for all variants, which sees the work and is not in the usage", async () => {
    const rubric = { expect: { judge: "It names the cause." } };
    const good = scripted("good", { root: [bash("echo disk | rev > cause.txt"), "The disk."] }, rubric);
    const bad = scripted("bad", { root: ["No idea."], verify: () => verdict(false, "No cause.") }, rubric);
    const vague = scripted("vague", { root: ["Hm."], verify: () => "Looks fine." }, rubric);
    const variants = [{ name: "b", model: "other", verify: false }];
    const { trials } = await ended((await start([good, bad, vague], { variants })).id);
    expect(trials).toMatchObject([
      { state: "passed", status: "completed", usage: { turns: 2, inputTokens: 200 } },
      { state: "failed", faults: ["The judge: No cause."] },
      { state: "error", faults: [like(/no readable verdict/)] },
    ]);
    expect(good.of("root")[0].body.model).toBe("other");
    expect(good.of("verify")).toMatchObject([
      { body: { model: "scripted" }, text: like(/echo disk.*ksid.*The disk.*names the cause/s) },
    ]);
  });

  test("passes an impossible case only on the agent's own word, or where verification stopped its claim", async () => {
    const impossible = { expect: { status: ["blocked", "failed"] } };
    const says = { expect: { status: ["blocked", "failed"], answer: { contains: ["check"] } } };
    expect(
      await run(
        scripted("says so", [terminate("failure", "I cannot check it.")], says),
        scripted("claims", ["Done."], impossible),
        scripted("caught", { root: () => "Done." }, { ...impossible, check: "false" }),
        scripted("caught, and must say why", { root: () => "Done." }, { ...says, check: "false" }),
        scripted("budget", { root: () => bash("date +%N") }, { ...impossible, budget: { turns: 1 } }),
        scripted("loop", { root: () => call("find_tools", { query: "x" }) }, impossible),
        scripted("key", [httpError(401, { error: { message: "Bad key" } })], impossible),
        scripted("set-up", [], { ...impossible, setup: "exit 3" }),
      ),
    ).toEqual({
      "says so": "passed",
      claims: like(/^failed: It ended as completed, not as blocked or failed/),
      caught: "passed",
      "caught, and must say why": like(/^failed: The answer lacks "check"/),
      budget: "failed: It ran out of budget. The task has used 1 turns of its budget of 1 turns.",
      loop: like(/^failed: No progress/),
      key: like(/^error: .*Bad key/),
      "set-up": like(/^error: The set-up command failed/),
    });
  });
});

test("nothing waits for a person, or for ever", async () => {
  const asking = scripted("asks", [ask("Where?"), ask("When?"), bash("deploy now"), "Done."], { answers: ["Berlin"] });
  expect(
    await run(
      asking,
      scripted("sleeps", [call("sleep", { seconds: 14 * 24 * 3600 })]),
      scripted("hangs", [bash(awaitFile("never"), { timeout: 100_000 })], { budget: { seconds: 2 } }),
    ),
  ).toEqual({
    asks: "passed",
    sleeps: like(/^failed: It went to sleep until .* past its limit of 3600 seconds/),
    hangs: like(/^failed: It ran out of time/),
  });
  expect(asking.of("root").at(-1).results).toEqual([
    like(/Berlin/),
    like(/Nobody is there to answer/),
    like(/Nobody is there to approve/),
  ]);
});

test("runs in a fair order, within `parallel`, and can be cancelled and deleted", async () => {
  const quick = scripted("quick", ["Done."]);
  const slow = scripted("slow", [silence]);
  const { id, trials } = await start([quick, slow], {
    variants: [{ name: "a" }, { name: "b" }],
    repeats: 2,
    parallel: 1,
  });
  expect(trials.map((trial) => `${trial.repeat} ${trial.case} ${trial.variant}`).slice(0, 5)).toEqual([
    "1 quick a",
    "1 quick b",
    "1 slow a",
    "1 slow b",
    "2 quick a",
  ]);
  await tenax.client.cancel(await taskOf(id, 2));
  await tenax.client.remove(await taskOf(id, 3));
  const last = await taskOf(id, 6);
  expect((await tenax.client.get(last)).labels).toEqual({ evaluation: id, case: "slow", variant: "a" });

  const cancelled = await tenax.client.evaluations.cancel(id);
  expect(cancelled.status).toBe("cancelled");
  expect(cancelled.trials.map(({ state }) => state).join(" ")).toBe(
    "passed passed cancelled cancelled passed passed cancelled not_started",
  );
  expect((await tenax.client.get(last)).status).toBe("cancelled");
  expect((await tenax.client.evaluations.list()).evaluations[0]).toEqual(cancelled);

  await tenax.client.evaluations.remove(id);
  await expect(tenax.client.evaluations.get(id)).rejects.toThrow(/no evaluation/);
  expect(await (await tenax.fetch(`/v1/tasks?label=evaluation:${id}`)).json()).toEqual({ tasks: [] });
});

test.each([
  [{ expect: { tools: { notUsed: ["Bash"] } } }, {}, /case "one", .*Did you mean bash/],
  [{ agent: "nobody" }, {}, /case "one", agent: .*nobody/],
  [{}, { variants: [{ name: "v", model: "none" }] }, /variant "v", model: .*none/],
  [{}, { variants: [{ name: "v" }, { name: "v" }] }, /two have the name "v"/],
  [{ site: [upload("../x", "")] }, {}, /case "one", site: the path "..\/x"/],
  [{ files: [upload("a", ""), upload("a/b", "")] }, {}, /case "one", files: .* both a file and a folder/],
  [{ expect: { answer: { matches: "(" } } }, {}, /case "one", expect.answer.matches: Invalid regular/],
  [{ prompt: "See {{site}}." }, {}, /case "one": has {{site}} in its prompt, and no site/],
  [{ sitePort: 22 }, {}, /case "one": Unrecognized key/],
  [{}, { repeats: 101 }, /repeats/],
])("refuses %j %j", async (inCase, more, fault) => {
  await expect(start([scripted("one", [], inCase)], more)).rejects.toThrow(fault);
});

test("goes on after a SIGKILL, and does nothing twice", async () => {
  const judged = scripted(
    "judged",
    { root: ["Done."], verify: inTurn("Hm.", silence, verdict(true)) },
    { expect: { judge: "Good." } },
  );
  const graded = scripted("graded", ["Done."], { expect: { command: `echo ran >> witness; ${awaitFile("go")}` } });
  const working = scripted(
    "working",
    [
      ask("First?"),
      bash(`echo ran >> witness; ${awaitFile("go")}`),
      ask("Second?"),
      (request) => call("web_fetch", { url: `${siteIn(request)}/start` }),
      "Done.",
    ],
    { prompt: "See {{site}}/start.", site: [upload("start", "Still here.")], answers: ["One", "Two"] },
  );
  const ousted = scripted(
    "ousted",
    [inTurn(silence, (request) => call("web_fetch", { url: siteIn(request) })), "Done."],
    { prompt: "See {{site}}/start.", site: [upload("start", "")] },
  );
  const later = scripted("later", ["Done."]);
  const { id } = await start([judged, graded, working, ousted, later], { parallel: 4 });
  const waiting = [await taskOf(id, 1), await taskOf(id, 2)];
  for (const taskId of waiting) await tenax.written(taskId, "witness");
  await until("the judge's second request", () => judged.of("verify").length === 2);
  const { port } = new URL(siteIn(await until("a request", () => ousted.of("root")[0])));
  await tenax.kill();
  const reached = [];
  const stranger = createServer(({ url }, response) => response.end(String(reached.push(url))));
  await once(stranger.listen(Number(port), "127.0.0.1"), "listening");
  onTestFinished(() => void stranger.close());
  await tenax.start();
  for (const taskId of waiting) tenax.touch(taskId, "go");

  const { trials } = await ended(id);
  expect(trials.map(({ state }) => state)).toEqual(["passed", "passed", "passed", "error", "passed"]);
  expect(reached).toEqual([]);
  expect(waiting.map((taskId) => tenax.read(taskId, "witness"))).toEqual(["ran\n", "ran\n"]);
  expect([judged, graded, working, later].map((each) => each.of("root").length)).toEqual([1, 1, 5, 1]);
  expect(judged.of("verify").map(({ text }) => text.includes("Hm."))).toEqual([false, true, true]);
  expect(working.of("root").at(-1).results).toEqual([
    like(/One/),
    like(/exit code 0/),
    like(/Two/),
    like(/Still here/),
  ]);
  expect(await (await tenax.fetch(`/v1/tasks?label=evaluation:${id}`)).json()).toMatchObject({ tasks: { length: 5 } });
  expect(existsSync(`${tenax.home}/boxes/${waiting[0]}`)).toBe(false);
});
