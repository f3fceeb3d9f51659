import { describe, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { ask, bash, httpError, inTurn, plan } from "../support/scripted-model.js";
import { statuses } from "../support/tenax.js";

// A scripted call has 100 tokens in and 10 out, and so costs 0.2 dollars.
const tenax = sharedTenax({
  toml: '[llm]\nprice = { input = 1000, output = 10000, cached_input = 100 }\n[llm.unpriced]\nmodel = "other"',
});
const works = (turns) => (request) => (request.turn < turns ? bash(`echo ${request.turn} >> log`) : "Done.");

describe.concurrent("a budget", () => {
  test.each([
    [{ turns: 2 }, /2 turns of its budget of 2 turns/],
    [{ tokens: 200 }, /220 tokens of its budget of 200 tokens/],
    [{ usd: 0.3 }, /\$0\.40 of its budget of \$0\.30/],
  ])("of %j stops the task and asks, and more lets it go on with nothing lost", async (budget, text) => {
    const { id, of } = await tenax.submit({ root: works(4) }, { budget });
    const item = await tenax.pending(id);
    expect(item).toMatchObject({ kind: "budget", text: expect.stringMatching(text) });
    expect((await tenax.client.get(id)).status).toBe("waiting");
    expect(of("root")).toHaveLength(2);
    await expect(tenax.client.resolve(id, item.id, { budget })).rejects.toMatchObject({ status: 400 });
    await tenax.client.resolve(id, item.id, { budget: { turns: 50, tokens: 5000, usd: 5 } });
    expect(await tenax.ended(id)).toMatchObject({
      status: "completed",
      budget: { turns: 50 },
      usage: { turns: 5, modelCalls: 6, usd: 1.2 },
    });
    expect(tenax.read(id, "log")).toBe("0\n1\n2\n3\n");
  });

  test("of seconds counts work", async () => {
    const { id } = await tenax.submit({ root: [bash("sleep 1"), "Done."] }, { budget: { seconds: 1 } });
    expect((await tenax.pending(id)).text).toContain("of its budget of 1 second");
  });

  test("of seconds does not count waiting", async () => {
    const { id } = await tenax.submit({ root: [ask("Go?"), "Done."] });
    const question = await tenax.pending(id);
    const askedAt = Date.now();
    const before = (await tenax.client.get(id)).usage;
    await tenax.until(id, () => Date.now() - askedAt > 3000);
    expect((await tenax.client.get(id)).usage.seconds).toBe(before.seconds);
    await tenax.client.resolve(id, question.id, { answer: "Yes." });
    const { usage, createdAt } = await tenax.ended(id);
    expect(usage.seconds).toBeLessThanOrEqual((Date.now() - Date.parse(createdAt)) / 1000 - 2);
  });

  test("is shared by steps that run at once, which ask once and never go over", async () => {
    const steps = ["A", "B", "C", "D"].map((title) => ({ title, needs: [] }));
    const { id, requests } = await tenax.submit(
      { root: [plan(...steps), "Done."], 1: works(2), 2: works(2), 3: works(2), 4: works(2) },
      { budget: { turns: 7 } },
    );
    const item = await tenax.pending(id);
    expect(requests.filter(({ thread }) => thread !== "verify")).toHaveLength(7);
    await tenax.client.resolve(id, item.id, { approve: true });
    const task = await tenax.ended(id);
    expect(task).toMatchObject({ status: "completed", budget: { turns: 14 }, usage: { turns: 14 } });
    expect((await tenax.events(id)).filter(({ type }) => type === "pending")).toHaveLength(1);
  });

  test("that is denied blocks the task, and resume asks again", async () => {
    const { id } = await tenax.submit(
      { root: [plan("A", "B"), "Done."], 1: works(1), 2: ["Done."] },
      { budget: { turns: 2 } },
    );
    await tenax.client.resolve(id, (await tenax.pending(id)).id, { approve: false });
    const task = await tenax.ended(id);
    expect([task.status, ...statuses(task)]).toEqual(["blocked", "blocked", "blocked"]);
    await tenax.client.resume(id);
    await tenax.pending(id);
    expect((await tenax.cli("answer", id, "--budget", "turns=20", "--budget", "usd=7")).code).toBe(0);
    expect(await tenax.ended(id)).toMatchObject({ status: "completed", budget: { turns: 20, usd: 7 } });
  });
});

describe.concurrent("usage", () => {
  test("counts cached tokens, and is split by step and role", async () => {
    const cached = { text: "Done.", usage: { prompt_tokens_details: { cached_tokens: 50 } } };
    const { id, task } = await tenax.run({ root: [plan("A"), "Done."], 1: [cached] });
    expect(task.usage).toMatchObject({
      ...{ modelCalls: 4, turns: 3, inputTokens: 400, cachedTokens: 50, usd: 0.755 },
      byRole: { plan: { modelCalls: 2, usd: 0.4 }, agent: { modelCalls: 1, usd: 0.155 }, verify: { modelCalls: 1 } },
      byStep: { 1: { modelCalls: 2, cachedTokens: 50 } },
    });
    expect((await tenax.cli("show", id)).stdout).toContain("400 tokens in (50 cached), 40 out, $0.7");
  });

  test("with an unknown price is unknown, and a budget in dollars says so", async () => {
    const { id, task } = await tenax.run({ root: works(1) }, { model: "unpriced", budget: { usd: 1 } });
    expect(task.usage).not.toHaveProperty("usd");
    const notices = (await tenax.events(id)).filter(({ type }) => type === "notice");
    expect(notices).toMatchObject([{ data: { text: expect.stringContaining("price is unknown") } }]);
    expect((await tenax.cli("show", id)).stdout).toContain("cost unknown");
  });

  test("spent credit blocks at once, and resume goes on", async () => {
    const spent = httpError(429, {
      error: { code: "insufficient_quota", message: "You exceeded your current quota." },
    });
    const { id, task, requests } = await tenax.run({ root: inTurn(spent, "Done.") });
    expect([task.status, requests.length]).toEqual(["blocked", 1]);
    expect(task.reason).toContain("Add credit");
    await tenax.client.resume(id);
    expect((await tenax.ended(id)).status).toBe("completed");
  });
});
