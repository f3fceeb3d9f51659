import { ask, bash, call, editor, plan, silence, terminate, together } from "../support/scripted-model.js";
import { site } from "../support/sites.js";
import { awaitFile, upload } from "../support/tenax.js";
import { chat, expect, messageBox, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const fenced = (language, value) =>
  `\`\`\`${language}\n${typeof value === "string" ? value : JSON.stringify(value)}\n\`\`\``;
const BARS = {
  title: "Sales by region",
  data: {
    values: [
      { region: "North", sales: 120 },
      { region: "South", sales: 80 },
      { region: "华东", sales: 150 },
    ],
  },
  mark: "bar",
  encoding: { x: { field: "region", axis: { labelAngle: 0 } }, y: { field: "sales", type: "quantitative" } },
};

test("an approval shows the exact command or diff, and nothing runs before it is given", async ({ page, tenax }) => {
  const command = "echo ran >> log.txt # \u202esafe\nwc -l log.txt";
  const { id, of } = await tenax.submit(
    {
      root: [
        bash(command),
        editor("str_replace", "app.toml", { old_str: "retries = 1", new_str: "retries = 5" }),
        "Left as it was.",
      ],
    },
    {
      prompt: "Raise the retries, and log the change.",
      approvals: "ask",
      files: [upload("app.toml", 'name = "shop"\nretries = 1\ntimeout = 30\n')],
    },
  );
  await open(page, tenax, `/tasks/${id}`);
  const approval = page.getByRole("region", { name: "Approve this?" });
  await expect(approval.locator("pre")).toHaveText("echo ran >> log.txt # U+202Esafe\nwc -l log.txt");
  await expect(page).toHaveTitle(/^● Raise the retries/);
  await inspect(page, "approval-command");
  expect(tenax.read(id, "log.txt")).toBeUndefined();
  await approval.getByRole("button", { name: "Approve", exact: true }).press("Enter");

  await expect(approval).toContainText(/retries = 1.*retries = 5/s);
  await approval.getByRole("textbox").fill("Three is enough.");
  await inspect(page, "approval-diff");
  await approval.getByRole("button", { name: "Deny" }).click();
  await expect(chat(page).getByText("Left as it was.")).toBeVisible();
  await expect(chat(page).getByRole("button", { name: /^(Run|Edit) / })).toHaveText([/Approved$/, /Denied$/]);
  await expect(chat(page).getByText("Three is enough.")).toBeVisible();
  await expect(messageBox(page)).toBeFocused();
  await expect(chat(page).getByRole("link", { name: "Review it" })).toBeVisible();
  expect(of("root").at(-1).last).toContain("Three is enough.");
  expect([tenax.read(id, "log.txt"), tenax.read(id, "app.toml")]).toEqual([
    "ran\n",
    expect.stringContaining("retries = 1"),
  ]);
});

test("a second click does not approve the request that slides under the pointer", async ({ page, tenax }) => {
  const steps = ["a", "b", "c"].map((id) => ({ id, title: `Clean ${id}`, needs: [] }));
  const threads = Object.fromEntries(steps.map(({ id }) => [id, [bash(`rm -r ${id}`), silence]]));
  const { id } = await tenax.submit({ root: [plan(...steps)], ...threads }, { approvals: "ask" });
  await open(page, tenax, `/tasks/${id}`);
  await expect(chat(page).getByText("3 of 3 waiting")).toBeVisible();
  await inspect(page, "approvals-together");
  await page.evaluate(() => {
    window.takesClicks = new Promise((resolve) =>
      new MutationObserver(() => {
        const cards = document.querySelectorAll("[data-pending]");
        if (cards.length === 2) resolve(getComputedStyle(cards[1].querySelector("textarea")).pointerEvents !== "none");
      }).observe(document.body, { subtree: true, childList: true }),
    );
  });
  const approve = chat(page).getByRole("button", { name: "Approve", exact: true });
  await approve.last().click();
  expect(await page.evaluate("window.takesClicks")).toBe(false);
  await approve.last().click();
  await expect(approve).toHaveCount(1);
  await tenax.client.cancel(id);
});

test("questions and a request for more budget are answered in place", async ({ page, tenax }) => {
  const { id, of } = await tenax.submit(
    { root: [ask("Which **quarter** should the report cover?"), ask("And in which currency?"), "Q3, in euros."] },
    { prompt: "Write the sales report.", budget: { turns: 2 } },
  );
  await open(page, tenax, `/tasks/${id}`);
  await page.getByRole("textbox", { name: "Your answer" }).fill("The third");
  await page.reload();
  await expect(page.getByRole("textbox", { name: "Your answer" })).toHaveValue("The third");
  await inspect(page, "question");
  await page.getByRole("textbox", { name: "Your answer" }).press("Enter");
  await expect(page.getByRole("region", { name: "A question for you" })).toContainText("currency");
  await messageBox(page).fill("Euros");
  await messageBox(page).press("Enter");

  await page.getByLabel("New limit of turns").fill("1");
  await page.getByRole("button", { name: "Allow more" }).click();
  await expect(page.getByRole("alert")).toContainText("A budget is a total");
  await inspect(page, "budget");
  await page.getByLabel("New limit of turns").fill("7");
  await page.getByRole("button", { name: "Allow more" }).click();
  await expect(chat(page).getByText("Q3, in euros.")).toBeVisible();
  expect(of("root").at(-1).results).toEqual([expect.stringContaining("The third"), expect.stringContaining("Euros")]);
  expect((await tenax.client.get(id)).budget.turns).toBe(7);
});

test("a running task is steered, and an ended one is followed up with a file", async ({ page, tenax }) => {
  const report = [
    "## Sales\n**华东：**最高。See [the notes](notes.txt).",
    "| Region | Sales |\n|---|--:|\n| North | 120 |\n| South | 80 |",
    fenced("python", 'print(sum(row["sales"] for row in rows))'),
    fenced("vega-lite", BARS),
  ].join("\n\n");
  const { id, of } = await tenax.submit(
    {
      root: [
        bash(awaitFile("go")),
        { text: report, reasoning: "A table will do." },
        terminate("blocked", "The new notes name no region."),
      ],
    },
    { prompt: "Sum up the sales.", files: [upload("notes.txt", "first"), upload(".env", "mine")] },
  );
  await open(page, tenax, `/tasks/${id}`);
  await expect(chat(page).getByRole("button", { name: /until \[ -e go/ })).toBeVisible();
  await messageBox(page).fill("By region, please.");
  await messageBox(page).press("Enter");
  await expect(messageBox(page)).toHaveValue("");
  tenax.touch(id, "go");

  await expect(chat(page).getByRole("cell", { name: "120" })).toBeVisible();
  await expect(chat(page).getByRole("img", { name: "Chart: Sales by region" })).toBeVisible();
  await expect(chat(page).locator("strong")).toHaveText("华东：");
  expect(of("root")[1].last).toContain("By region, please.");
  await expect(page.getByText("A table will do.")).toBeHidden();
  await chat(page).getByText("Reasoning").click();
  await expect(page.getByText("A table will do.")).toBeVisible();
  await inspect(page, "conversation");
  await chat(page).getByRole("link", { name: "the notes" }).click();
  await expect(page.getByRole("tabpanel", { name: "Files" })).toContainText("first");

  await chat(page)
    .locator("input[type=file]")
    .setInputFiles(
      ["notes.txt", ".env"].map((name) => ({ name, mimeType: "text/plain", buffer: Buffer.from("second") })),
    );
  await messageBox(page).fill("Add these.");
  await messageBox(page).press("Enter");
  await expect(chat(page).getByRole("button", { name: "Resume" })).toBeInViewport();
  expect(of("root").at(-1).last).toContain("Add these.\n\nAttached: notes-2.txt, .env-2");
  expect([tenax.read(id, "notes.txt"), tenax.read(id, "notes-2.txt"), tenax.read(id, ".env")]).toEqual([
    "first",
    "second",
    "mine",
  ]);
  await inspect(page, "blocked");
});

test("script in a prompt, a reply or a tool's output stays text, and nothing leaves for another host", async ({
  page,
  tenax,
}) => {
  const outside = await site(() => "Got it.");
  const script = `<script>window.ran = 1</script><img src="${outside.url}/tag" onerror="window.ran = 1">`;
  const reply = [
    script,
    `![secret](${outside.url}/?data=1) ![](//${outside.host}/2) [run](javascript:window.ran=1) [api](/v1/../../v1/session)`,
    fenced("vega-lite", { ...BARS, data: { url: `${outside.url}/data.json` } }),
    fenced("vega-lite", { ...BARS, title: script }),
    `${">".repeat(3000)} deep`,
  ];
  const { id } = await tenax.run(
    { root: [{ ...bash("cat page.txt"), text: reply.at(-1) }, reply.slice(0, -1).join("\n\n")] },
    { prompt: script, files: [upload("page.txt", script)] },
  );
  await open(page, tenax, `/tasks/${id}`);
  await expect(page.getByRole("tabpanel", { name: "Computer" })).toContainText(script);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("<script>");
  await expect(chat(page).getByText("secret · An image from outside")).toBeVisible();
  await expect(chat(page).getByText("A chart may load nothing")).toBeVisible();
  await expect(chat(page).getByRole("img", { name: `Chart: ${script}` })).toBeVisible();
  await expect(page.locator("#root :is(script, [onerror], [href^=javascript], [src*='//127'])")).toHaveCount(0);

  // Should anything get into the page after all, the policy stops it.
  const refused = await page.evaluate(async (url) => {
    document.body.insertAdjacentHTML(
      "beforeend",
      `<img id="beacon" alt="" src="${url}/image" onerror="window.ran = 1">`,
    );
    await new Promise((resolve) => document.getElementById("beacon").addEventListener("error", resolve));
    return fetch(`${url}/fetch`, { mode: "no-cors" }).catch(() => "refused");
  }, outside.url);
  expect([refused, await page.evaluate("window.ran"), outside.requests]).toEqual(["refused", undefined, []]);
  await outside.stop();
});

test("a long task opens at its end, and scrolls back to its prompt with no jump", async ({ page, tenax }) => {
  const LINES = 256;
  const view = (line) => editor("view", `line-${line}.txt`);
  const turn = (number) => together(...Array.from({ length: 64 }, (_, index) => view(number * 64 + index)));
  const { id } = await tenax.run(
    { root: [turn(0), turn(1), turn(2), turn(3), "The end."] },
    { prompt: "The beginning." },
  );
  await open(page, tenax, `/tasks/${id}`);
  await expect(chat(page).getByText("The end.")).toBeInViewport();
  await expect(chat(page).getByText("The beginning.")).toHaveCount(0);

  // The first row that is in view, frame by frame. A jump when earlier rows arrive would show as a large step.
  const firsts = await chat(page)
    .locator("[data-virtuoso-scroller]")
    .evaluate(async (list) => {
      const lines = [];
      while (lines.at(-1) !== 0) {
        list.scrollBy(0, -100);
        await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
        const row = [...list.querySelectorAll("button")].find(
          (each) => each.getBoundingClientRect().top >= list.getBoundingClientRect().top,
        );
        lines.push(Number(/line-(\d+)/.exec(row?.textContent)?.[1]));
      }
      return lines;
    });
  expect(firsts[0]).toBeGreaterThan(LINES - 30);
  expect(
    firsts.filter((line, frame) => frame > 0 && !(Math.abs(firsts[frame - 1] - line) <= 10)),
    String(firsts),
  ).toEqual([]);
  await expect(chat(page).getByText("The beginning.")).toBeVisible();
  await page.getByRole("button", { name: "Go to the latest" }).click();
  await expect(chat(page).getByText("The end.")).toBeInViewport();
});

test("charts of every shape are readable, and the conversation has the room that the computer does not need", async ({
  page,
  tenax,
}) => {
  const facets = {
    ...BARS,
    title: "By region",
    encoding: { y: BARS.encoding.y, column: { field: "region" } },
    width: 300,
  };
  const { id } = await tenax.run(
    {
      root: [fenced("vega-lite", facets), call("chart", { file: "sales.csv", kind: "pie", title: "Shares" }), "Drawn."],
    },
    { files: [upload("sales.csv", "region,sales\nNorth,120\nSouth,80\nEast,150\n")] },
  );
  await open(page, tenax, `/tasks/${id}`);
  await expect(chat(page).getByRole("img", { name: "Chart: By region" })).toBeVisible();
  await expect(page.getByRole("tabpanel")).toHaveCount(0);
  await inspect(page, "chat-alone");
  await tenax.client.send(id, "As a pie.");
  await expect(page.getByRole("tabpanel", { name: "Computer" })).toContainText("Shares");
  await expect(chat(page).getByRole("img", { name: "Chart: Shares" })).toBeVisible();
  await inspect(page, "pie");
  await page.getByRole("button", { name: "Fold this panel away" }).click();
  await expect(page.getByRole("tabpanel")).toHaveCount(0);
  await page.getByRole("tab", { name: "Files" }).click();
  await expect(page.getByRole("tabpanel", { name: "Files" })).toContainText("sales.csv");

  await page.setViewportSize({ width: 320, height: 640 });
  const menu = page.getByRole("button", { name: "Open the menu" });
  const [button, status] = [
    await menu.boundingBox(),
    await page.getByRole("img", { name: "Completed" }).first().boundingBox(),
  ];
  expect(button.x + button.width).toBeLessThanOrEqual(status.x);
  await menu.click();
  await inspect(page, "menu");
});
