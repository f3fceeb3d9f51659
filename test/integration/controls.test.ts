// What a person can do to a task and its plan while it runs, and after.
import { describe, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { ask, bash, call, inTurn, plan, silence, terminate } from "../support/scripted-model.js";
import { awaitFile, processesWith, statuses } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const tenax = sharedTenax();
const alone = (title) => ({ title, needs: [] });

describe.concurrent("controls", () => {
  test("a pause lets the running command end and nothing else begin, until resume", async () => {
    const { id, of } = await tenax.submit({ root: [bash(`echo > started; ${awaitFile("go")}; echo done`), "Done."] });
    await tenax.written(id, "started");
    expect((await tenax.cli("pause", id)).stdout).toBe(`${id} waiting\n`);
    tenax.touch(id, "go");
    const workflow = (await tenax.temporal()).workflow.getHandle(id);
    await until(
      "the workflow to wait",
      async () => (await workflow.describe()).searchAttributes.TenaxStatus[0] === "waiting",
    );
    expect([of("root").length, (await tenax.client.get(id)).reason]).toEqual([1, expect.stringContaining("Paused")]);
    await tenax.client.resume(id);
    expect((await tenax.ended(id)).status).toBe("completed");
    expect(of("root")[1].last).toBe("done\n[exit code 0]");
    await expect(tenax.client.pause(id)).rejects.toMatchObject({ status: 409 });
  });

  const stuck = {
    root: [
      plan("A", "B", alone("C")),
      terminate("blocked", "A failed."),
      terminate("blocked", "Still."),
      "Done.",
      "Done.",
    ],
    1: [terminate("failure", "No key."), "Ok."],
    2: ["Ok."],
    3: [terminate("failure", "No disk.")],
  };

  test("after the end, a retry runs that step and what needs it, and a skip lets the task complete", async () => {
    const { id, of, task } = await tenax.run({ ...stuck, root: stuck.root.toSpliced(2, 0, "Go on.") });
    expect(statuses(task)).toEqual(["failed", "blocked", "failed"]);
    await expect(tenax.client.retryStep(id, "2")).rejects.toThrow("needs step 1, which is not done");
    await expect(tenax.client.skipStep(id, "9")).rejects.toThrow("Its steps are: 1, 2, 3.");
    await tenax.cli("retry", id, "1");
    const retried = await tenax.ended(id);
    expect([retried.status, ...statuses(retried)]).toEqual(["blocked", "completed", "completed", "failed"]);
    await expect(tenax.client.skipStep(id, "1")).rejects.toMatchObject({ status: 409 });
    await tenax.client.skipStep(id, "3");
    await tenax.ended(id);
    expect(of("root").at(-1).last).toMatch(/Step 3 \(C\): skipped\nThe user skipped it/);
    await tenax.client.resume(id);
    const skipped = await tenax.ended(id);
    expect([skipped.status, ...statuses(skipped), of("3").length]).toEqual([
      "completed",
      "completed",
      "completed",
      "skipped",
      1,
    ]);
  });

  test("while the plan runs, a retry and a skip touch no other step", async () => {
    const { id } = await tenax.submit({
      ...stuck,
      root: [plan("A", "B", alone("C"), "D", alone("E")), "Done."],
      3: [bash("echo > c; sleep 86403")],
      4: ["Ok."],
      5: [bash(`echo ran >> e; ${awaitFile("go")}`), "Ok."],
    });
    await tenax.until(id, (task) => task.plan?.steps[1].status === "blocked" && tenax.read(id, "c"));
    await tenax.client.retryStep(id, "1");
    await tenax.cli("skip", id, "3");
    await tenax.until(id, (task) => statuses(task).join() === "completed,completed,skipped,completed,in_progress");
    expect(await processesWith("sleep 86403 ")).toEqual([]);
    tenax.touch(id, "go");
    expect([(await tenax.ended(id)).status, tenax.read(id, "e")]).toEqual(["completed", "ran\n"]);
  });

  test.for([
    ["asks", ask("What now?")],
    ["sleeps", call("sleep", { seconds: 9999 })],
  ])("a retry goes on while the root %s", async ([, wait]) => {
    const { id } = await tenax.submit({ ...stuck, root: [plan("A", "B"), wait, "Go on.", "Done."] });
    await tenax.until(id, ({ status }) => status === "waiting");
    await tenax.client.retryStep(id, "1");
    const task = await tenax.ended(id);
    expect([task.status, ...statuses(task)]).toEqual(["completed", "completed", "completed"]);
  });

  test("a retry is not lost when the root gives up at that moment", async () => {
    const retried = gate();
    const giveUp = terminate("blocked", "A failed.");
    const { id, of } = await tenax.submit({
      ...stuck,
      root: [plan("A", "B"), () => retried.opened.then(() => giveUp), giveUp, "Done."],
    });
    await until("the root's second turn", () => of("root").length === 2);
    await tenax.client.retryStep(id, "1");
    await tenax.until(id, (task) => task.plan.steps[0].status === "not_started");
    retried.open();
    const task = await tenax.ended(id);
    expect([task.status, ...statuses(task)]).toEqual(["completed", "completed", "completed"]);
  });

  test("a cancel withdraws the request for a new plan", async () => {
    const { id, of } = await tenax.run({ root: ["Hello.", inTurn(silence, "Just this.")] });
    await tenax.client.replan(id);
    await until("the second request", () => of("root").length === 2);
    await tenax.client.cancel(id);
    await tenax.client.send(id, "Never mind.");
    expect(await tenax.ended(id)).toMatchObject({ status: "completed", answer: "Just this." });
  });

  test("a plan waits for approval, and may be refused or edited", async () => {
    const { id, of } = await tenax.submit(
      { root: [plan("Drop it all"), plan("A", "B"), "Done."], x: ["Ok."] },
      { approvePlan: true },
    );
    const first = await tenax.pending(id);
    expect(first).toMatchObject({
      kind: "plan",
      text: expect.stringContaining("1. Drop it all"),
      steps: [{ id: "1" }],
    });
    await tenax.client.resolve(id, first.id, { approve: false, reason: "Too rash." });
    const second = await tenax.pending(id);
    expect(of("root")[1].last).toContain("Too rash.");
    await expect(
      tenax.client.resolve(id, second.id, { approve: true, steps: [{ title: "X", needs: ["y"] }] }),
    ).rejects.toThrow("unknown id");
    await tenax.client.resolve(id, second.id, { approve: true, steps: [{ id: "x", title: "Mine", check: "true" }] });
    expect(await tenax.ended(id)).toMatchObject({
      status: "completed",
      plan: { steps: [{ title: "Mine", verifiedBy: "check" }] },
    });
  });

  test("when a new plan is asked for, the root can do nothing else", async () => {
    const root = [plan("A"), "Done.", bash("echo no > ran"), plan("A", "B"), "Done again."];
    const { id, of } = await tenax.run({ root, 1: ["Ok."], 2: ["Ok."] });
    await tenax.cli("replan", id, "Add B.");
    const task = await tenax.ended(id);
    expect(of("root")[2].last).toBe("Make a new plan. Add B.");
    expect([task.answer, statuses(task), tenax.read(id, "ran"), of("1").length]).toEqual([
      "Done again.",
      ["completed", "completed"],
      undefined,
      1,
    ]);
  });

  test("output that does not fit goes back, from terminate or from a plain answer", async () => {
    const outputSchema = {
      type: "object",
      properties: { n: { type: "integer" }, note: { type: ["string", "null"] } },
      required: ["n"],
    };
    const root = [
      terminate("success", "", { output: { n: "3" } }),
      "Three.",
      call("terminate", { status: "success", output: { n: 3, note: null } }),
    ];
    const { prompt, of } = tenax.model.script({ root });
    const run = () => tenax.cli("run", prompt, "--key", "once", "--output-schema", JSON.stringify(outputSchema));
    const { code, stdout } = await run();
    expect((await run()).stdout).toBe(stdout);
    expect([code, JSON.parse(stdout)]).toEqual([0, { n: 3, note: null }]);
    expect(
      of("root")
        .map(({ last }) => last)
        .slice(1),
    ).toEqual([
      expect.stringContaining("output/n must be integer"),
      expect.stringContaining("needs structured output"),
    ]);
    await expect(tenax.client.create({ prompt, outputSchema: { type: "objekt" } })).rejects.toThrow(/^outputSchema: /);
  });
});
