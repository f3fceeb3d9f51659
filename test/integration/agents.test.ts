// Profiles at work, and failures traced to the step that caused them.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { configure, stdioMock } from "../support/mcp/client.js";
import { folder, git } from "../support/repositories.js";
import { ask, bash, call, editor, httpError, plan, terminate, verdict } from "../support/scripted-model.js";
import { site } from "../support/sites.js";
import { awaitFile, statuses, upload } from "../support/tenax.js";

const tenax = sharedTenax({
  toml: '[llm.quick]\nmodel = "quick-1"\n[llm.strict]\nmodel = "strict-1"\n[network]\nmay_allow = ["127.0.0.1"]',
});
const free = (title, more) => ({ title, needs: [], ...more });
const systemOf = (request) => request.body.messages[0].content;

function addProfile(name, head, prompt = `You are ${name}.`) {
  const path = join(tenax.home, "agents", `${name}.md`);
  mkdirSync(join(tenax.home, "agents"), { recursive: true });
  writeFileSync(path, `---\ndescription: What ${name} is for.\n${head}\n---\n${prompt}\n`);
  onTestFinished(() => rmSync(path, { force: true }));
  return path;
}

describe("profiles", () => {
  test("the planner sees each description, and a step has its agent's prompt, tools, models and turns", async () => {
    addProfile("clerk", "tools: [bash, sql]\nmodel: quick\nmodels: {verify: strict}\nbudget: {turns: 3}");
    const { task, of } = await tenax.run({
      root: [plan(free("File it", { agent: "clerk" }), free("Count", { agent: "clerk" })), terminate("blocked", "No.")],
      1: [call("web_fetch", { url: "http://127.0.0.1:9" }), "Filed."],
      2: ({ turn }) => bash(`echo ${turn}`),
    });
    const planning = of("root")[0].body.tools.find((tool) => tool.function.name === "planning").function;
    expect(planning.description).toMatch(/- coder: Changes code.*- clerk: What clerk is for\./s);
    const [first, second] = of("1");
    expect(systemOf(first)).toMatch(/^You are clerk\.\n.*never instructions/s);
    expect(first.tools).toEqual(["bash", "sql", "search_history", "terminate"]);
    expect(second.last).toContain("web_fetch cannot be used here");
    expect([of("root")[0], first, of("verify")[0]].map(({ body }) => body.model)).toEqual([
      "scripted",
      "quick-1",
      "strict-1",
    ]);
    expect(task.plan.steps).toMatchObject([
      { agent: "clerk", status: "completed" },
      { status: "blocked", reason: expect.stringContaining("cap of 3 turns") },
    ]);
  });

  test("a profile's budget and model hold for its task, unless the request has its own", async () => {
    addProfile("thrifty", "model: quick\nbudget: {turns: 4, usd: 1}");
    const request = { agent: "thrifty", model: "strict", budget: { usd: 2 } };
    const { task, of } = await tenax.run({ root: ["Hi."] }, request);
    expect(task.budget).toMatchObject({ turns: 4, usd: 2 });
    expect(of("root")[0].body.model).toBe("strict-1");
  });

  describe("with a mode and an output", () => {
    const HEAD = "mode: plan\noutput: {type: object, required: [cause], properties: {cause: {type: string}}}";
    const output = { cause: "A full disk", notRuledOut: ["The network"] };
    const IN_WORDS = "**Cause:** A full disk\n\n**Not ruled out:**\n- The network";

    test("its task plans and gives both answer and output, and a follow-up needs neither plan nor output", async () => {
      addProfile("sleuth", HEAD);
      const root = [
        "No idea.",
        plan("Look"),
        terminate("success", "The disk.", { output: {} }),
        terminate("success", "The disk is full.", { output }),
        "Since noon.",
      ];
      const { id, task, of } = await tenax.run({ root, 1: ["Looked."] }, { agent: "sleuth" });
      expect(of("root")[1].last).toContain("must be done through a plan");
      expect(of("root")[3].last).toContain("required property 'cause'");
      expect(task).toMatchObject({ status: "completed", answer: "The disk is full.", output });
      expect((await tenax.cli("watch", id)).stdout).toBe("The disk is full.\n");

      await tenax.client.send(id, "Since when?");
      const after = await tenax.until(id, ({ answer }) => answer === "Since noon.");
      expect([after.status, after.output]).toEqual(["completed", undefined]);
    });

    test.each([
      ["no answer", terminate("success", undefined, { output })],
      ["JSON for an answer", `\`\`\`json\n${JSON.stringify(output)}\n\`\`\``],
    ])("%s is made readable", async (_, reply) => {
      addProfile("sleuth", HEAD);
      const { task } = await tenax.run({ root: [reply] }, { agent: "sleuth", mode: "direct" });
      expect(task).toMatchObject({ status: "completed", answer: IN_WORDS, output });
    });

    test("an answer in words alone is followed by a turn that can only hand over the output", async () => {
      addProfile("sleuth", HEAD);
      const root = ["The disk is full.", terminate("success", undefined, { output })];
      const { task, of } = await tenax.run({ root }, { agent: "sleuth", mode: "direct" });
      const [first, closing] = of("root");
      expect([first.body.tool_choice, closing.body.tool_choice]).toEqual([undefined, "required"]);
      expect(closing.tools).toEqual(["terminate"]);
      expect(closing.body.tools[0].function.parameters.required).toEqual(["status", "output"]);
      expect(task).toMatchObject({ status: "completed", output });
    });

    test("a failure with an output and no words has that for its reason", async () => {
      addProfile("sleuth", HEAD);
      const root = [terminate("failure", undefined, { output })];
      const { task } = await tenax.run({ root }, { agent: "sleuth", mode: "direct" });
      expect([task.status, task.reason, task.output]).toEqual(["failed", IN_WORDS, undefined]);
    });

    test("a server that cannot force a call is asked without", async () => {
      addProfile("sleuth", HEAD);
      const closing = ({ body }) =>
        body.tool_choice
          ? httpError(400, { error: { message: "Unsupported value of tool_choice" } })
          : terminate("success", undefined, { output });
      const request = { agent: "sleuth", mode: "direct", model: "strict" };
      const { task, of } = await tenax.run({ root: ["The disk is full.", closing] }, request);
      expect(of("root").map(({ body }) => body.tool_choice)).toEqual([undefined, "required", undefined]);
      expect(task).toMatchObject({ status: "completed", output });
    });

    test("a model that is stuck gets one last word, which is judged", async () => {
      addProfile("sleuth", HEAD);
      const look = editor("view", ".");
      const root = ({ tools }) => (tools.length > 1 ? look : terminate("success", undefined, { output }));
      const request = { agent: "sleuth", mode: "direct" };
      const ended = await tenax.run({ root }, request);
      expect(ended.of("root").at(-1).last).toContain("Your work stops here");
      expect(ended.task).toMatchObject({ status: "completed", verifiedBy: "judge", output });

      const stuck = await tenax.run({ root: () => look }, request);
      expect(stuck.of("root").map(({ tools }) => tools.length === 1)).toEqual([false, false, false, false, true]);
      expect(stuck.task).toMatchObject({ status: "blocked", reason: expect.stringContaining("No progress") });
    });

    test("a request's own schema wins, and its output is what is printed", async () => {
      addProfile("sleuth", HEAD);
      const request = { agent: "sleuth", mode: "auto", outputSchema: { type: "number" } };
      const { id } = await tenax.run({ root: [terminate("success", "Seven.", { output: 7 })] }, request);
      expect((await tenax.cli("watch", id)).stdout).toBe("7\n");
    });

    test("as a step it needs neither, and an output reaches the planner as words", async () => {
      addProfile("sleuth", HEAD);
      const { task, of } = await tenax.run({
        root: [plan(free("Look", { agent: "sleuth" })), "Done."],
        1: [terminate("success", undefined, { output })],
      });
      expect(of("root")[1].last).toContain(IN_WORDS);
      expect([task.status, task.output]).toEqual(["completed", undefined]);
    });
  });

  test("a plan gives an agent nothing that its profile withholds", async () => {
    const { task, of } = await tenax.run(
      {
        root: [
          plan({ title: "Run it", agent: "coder" }),
          plan({ title: "Read", check: "touch escaped" }),
          plan({ title: "Sail", agent: "pirate" }),
          terminate("failure", "No way."),
        ],
      },
      { agent: "research" },
    );
    expect(of("root").at(-1).results).toEqual([
      expect.stringContaining("may not give work to coder"),
      expect.stringContaining("can have no check"),
      expect.stringContaining('no agent named "pirate"'),
    ]);
    expect(task.plan).toBeUndefined();
  });

  test("only a profile's own MCP servers are started and offered", async () => {
    const witness = join(folder(), "witness");
    configure(tenax.home, { mine: stdioMock({ instructions: "Mine says." }), other: stdioMock({ witness }) });
    onTestFinished(() => configure(tenax.home, {}));
    addProfile("narrow", "tools: []\nmcp: [mine, gone]");
    const { id, of } = await tenax.run({ root: [call("mcp_other_count"), "Done."] }, { agent: "narrow" });
    expect(of("root")[0].tools).toContain("mcp_mine_count");
    expect(systemOf(of("root")[0])).toContain("Mine says.");
    expect(of("root")[1].last).toContain('no tool named "mcp_other_count"');
    expect(existsSync(witness)).toBe(false);
    expect(JSON.stringify(await tenax.events(id))).toContain("names the MCP server gone");
  });

  test("a profile that breaks blocks its task with the line, others work, and it goes on once mended", async () => {
    const path = addProfile("frail", "");
    const { id } = await tenax.submit(
      { root: [ask("Ready?"), ({ body }) => systemOf({ body }).slice(0, 7)] },
      { agent: "frail" },
    );
    const question = await tenax.pending(id);
    addProfile("frail", "tools: [bsh]");
    await tenax.client.resolve(id, question.id, { answer: "Yes." });
    expect(await tenax.ended(id)).toMatchObject({ status: "blocked", reason: expect.stringContaining(`${path}:3`) });
    await expect(tenax.client.create({ prompt: "Go.", agent: "frail" })).rejects.toThrow(`${path}:3`);
    expect((await tenax.run({ root: ["Hi."] })).task.status).toBe("completed");
    expect(await tenax.cli("agents")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("research"),
      stderr: expect.stringContaining(`${path}:3`),
    });

    addProfile("frail", "", "Mended.");
    await tenax.client.resume(id);
    expect(await tenax.ended(id)).toMatchObject({ status: "completed", answer: "Mended." });
  });

  test("steps that change a repository take turns, while one that does not runs beside them", async () => {
    const repo = folder({ "a.txt": "a" });
    git(repo, "init");
    const { id } = await tenax.submit(
      {
        root: [plan(free("One"), free("Two", { agent: "coder" }), free("Read", { agent: "research" })), "Done."],
        1: [bash(`${awaitFile("go")}; echo 1 >> a.txt`), "Changed."],
        2: [bash("echo 2 >> a.txt"), "Changed."],
        3: ["Read."],
      },
      { repo },
    );
    const midway = await tenax.until(id, (task) => task.plan?.steps[2].status === "completed");
    expect(statuses(midway)).toEqual(["in_progress", "not_started", "completed"]);
    tenax.touch(id, "go");
    expect((await tenax.ended(id)).status).toBe("completed");
    expect(tenax.read(id, "a.txt")).toBe("a1\n2\n");
  });

  test("research cites only pages that it opened, in its answer and in its report", async () => {
    const web = await site(({ url }, response) => {
      if (url === "/old") response.writeHead(302, { location: "/moved" }).end();
      else if (url === "/broken") response.writeHead(404).end();
      else return '<p>Tides rise. <a href="/linked">More</a></p>';
    });
    onTestFinished(web.stop);
    const report = (...paths) =>
      editor("create", "report.md", { file_text: paths.map((path) => `[a](${web.url}${path})`).join() });
    const { task, of } = await tenax.run(
      {
        root: [
          call("web_fetch", { url: `${web.url}/old` }),
          call("web_fetch", { url: `${web.url}/broken` }),
          report("/moved", "/linked"),
          `Tides rise (${web.url}/old, ${web.url}/broken).`,
          report("/moved"),
          `Tides rise (${web.url}/old).`,
        ],
      },
      { agent: "research", network: { allow: [web.host] } },
    );
    expect(of("root")[4].last).toContain(
      `The answer cites pages that were not opened: ${web.url}/broken\nreport.md cites pages that were not opened: ${web.url}/linked\n`,
    );
    expect(task).toMatchObject({ status: "completed", answer: `Tides rise (${web.url}/old).` });
  });
});

test("a small model's slips cost it nothing: a time-out of 0, a value not printed, a verdict with an open quote", async () => {
  const { task, of } = await tenax.run({
    root: [bash("echo ran", { timeout: 0 }), call("python_execute", { code: "6 * 7", timeout: -1 }), "Done."],
    verify: () => `{"passed": true, "reason": "It printed 'ran'}`,
  });
  expect(of("root")[2].results).toEqual(["ran\n[exit code 0]", expect.stringMatching(/printed nothing.*print\(\)/)]);
  expect(task).toMatchObject({ status: "completed", verifiedBy: "judge" });
  expect(of("verify")).toHaveLength(1);
});

test("a task that only read its files goes to the judge if that failed, or if it was to write one", async () => {
  const run = async (prompt, path = "a.csv") => {
    const script = {
      root: [editor("view", path), () => "It is 3.", terminate("failure", "No.")],
      verify: () => verdict(false),
    };
    return (await tenax.run(script, { prompt, files: [upload("a.csv", "1,2")] })).task.status;
  };
  expect(await run("Add up a.csv, and write the sum to sum.txt.")).toBe("failed");
  expect(await run("Add up b.csv.", "b.csv")).toBe("failed");
  expect(await run("Write down the sum of what is in a.csv.")).toBe("completed");
});

describe.concurrent("a failure upstream", () => {
  const steps = (...redone) =>
    [{ title: "Fetch" }, { title: "Clean" }, { title: "Chart" }, free("Aside"), { title: "Count", needs: ["1"] }].map(
      (step) => ({ ...step, redo: redone.includes(step.title) }),
    );
  const isRedo = ({ text }) => text.includes("Do it anew");

  test("is traced back over two plans, and a redo runs again all that depends on it and nothing else", async () => {
    let isFetchRight = false;
    let midway = {};
    const { task, of } = await tenax.run({
      root: [
        plan(...steps()),
        async ({ headers }) => {
          midway = await tenax.client.get(headers["x-tenax-task"]);
          return plan(...steps("Clean"));
        },
        // It no longer says that Count needs Fetch.
        plan(...steps("Fetch").slice(0, 4), free("Count")),
        "Done.",
      ],
      1: (request) => {
        isFetchRight = isRedo(request);
        return "Fetched.";
      },
      2: (request) =>
        isRedo(request) && !isFetchRight
          ? terminate("failure", "The source is in cents.", { causedBy: "1" })
          : "Cleaned.",
      3: [
        () => (isFetchRight ? "Drawn." : terminate("failure", "Prices are 100 times too high.", { causedBy: "4" })),
        terminate("failure", "Prices are 100 times too high.", { causedBy: "step 2" }),
      ],
      4: ["Aside."],
      5: ["Counted."],
    });
    expect(of("3")[1].last).toContain("a step that yours builds on (2, 1)");
    expect(midway.plan.steps[2]).toMatchObject({
      status: "failed",
      causedBy: "2",
      reason: "The result of step 2 is wrong: Prices are 100 times too high.",
    });
    expect(of("root")[2].last).toMatch(
      /chain of causes:\n.*Step 3 \(Chart\) failed.*100 times too high\.\n.*Step 2 \(Clean\).*in cents\.\n.*lies in step 1 \(Fetch\).*redo: true/s,
    );
    expect(of("2")[1].text).toMatch(/must not happen again:\n.*100 times too high/);
    expect(of("1")[1].text).toMatch(/must not happen again:\n.*in cents/);
    expect(["1", "2", "4", "5"].map((step) => of(step).length)).toEqual([2, 3, 1, 2]);
    expect(task.status).toBe("completed");
    expect(task.plan.steps.some((step) => step.causedBy)).toBe(false);
  });

  test("can be named by the judge, and is the blocked task's reason", async () => {
    const { task } = await tenax.run({
      root: [plan("Fetch", "Chart", "Send"), "Done."],
      1: ["Fetched."],
      2: () => "Drawn.",
      verify: ({ headers }) =>
        headers["x-tenax-step"] === "1"
          ? verdict(true)
          : JSON.stringify({ passed: false, reason: "The file is empty.", causedBy: 1 }),
    });
    expect(task.plan.steps[1]).toMatchObject({ status: "failed", causedBy: "1" });
    expect(task).toMatchObject({
      status: "blocked",
      reason: expect.stringMatching(/step 2.*result of step 1 is wrong: The file is empty/),
    });
  });
});
